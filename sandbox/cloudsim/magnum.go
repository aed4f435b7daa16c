package cloudsim

import (
	"net/http"
	"strings"
)

// Magnum is the service's name in a Call, and its path prefix.
const Magnum = "container-infra"

// magnum follows Magnum 15 (Zed) with a driver that takes any image, and can upgrade and resize.
type magnum struct {
	cloud     *Cloud
	templates table[*clusterTemplate]
	clusters  table[*magnumCluster]
	// faults are the reasons for which the next operation on a cluster is to fail, by name.
	faults map[string]string
}

func newMagnum(c *Cloud) *magnum { return &magnum{cloud: c, faults: map[string]string{}} }

func (m *magnum) service() *service {
	versions := microversions{service: Magnum, path: "/v1", major: 1, oldest: 1, newest: 10}
	s := &service{name: Magnum, codeName: "magnum", catalogType: Magnum, endpoint: versions.path, envelope: magnumEnvelope, admit: versions.negotiate}
	s.handlePublic("GET /{$}", func(r *request) (reply, error) {
		return ok(object{"name": "OpenStack Magnum API", "versions": []object{{
			"id": "v1", "status": "CURRENT", "min_version": "1.1", "max_version": "1.10", "links": []link{{"self", r.root + "/v1/"}},
		}}})
	})
	s.handlePublic("GET /v1", func(r *request) (reply, error) {
		return ok(object{"id": "v1", "links": []link{{"self", r.root + "/v1/"}}})
	})
	s.handle("GET /v1/clustertemplates", m.listTemplates)
	s.handle("GET /v1/clustertemplates/detail", m.listTemplates)
	s.handle("POST /v1/clustertemplates", m.createTemplate)
	s.handle("GET /v1/clustertemplates/{id}", with(m.template, func(_ *request, t *clusterTemplate) (reply, error) { return ok(t) }))
	s.handle("PATCH /v1/clustertemplates/{id}", with(m.template, m.patchTemplate))
	s.handle("DELETE /v1/clustertemplates/{id}", with(m.template, m.deleteTemplate))

	s.handle("GET /v1/clusters", listClusters(m, (*magnumCluster).brief))
	s.handle("GET /v1/clusters/detail", listClusters(m, (*magnumCluster).view))
	s.handle("POST /v1/clusters", m.createCluster)
	s.handle("GET /v1/clusters/{id}", with(m.cluster, showCluster))
	s.handle("DELETE /v1/clusters/{id}", with(m.cluster, m.deleteCluster))
	s.handle("POST /v1/clusters/{id}/actions/resize", from(7, with(m.cluster, m.resize)))
	s.handle("POST /v1/clusters/{id}/actions/upgrade", from(8, with(m.cluster, m.upgrade)))
	s.handle("GET /v1/clusters/{id}/nodegroups", from(9, with(m.cluster, listNodeGroups)))
	s.handle("POST /v1/clusters/{id}/nodegroups", from(9, with(m.cluster, createNodeGroup)))
	s.handle("GET /v1/certificates/{id}", with(m.cluster, showAuthority))
	s.handle("POST /v1/certificates", m.signCertificate)
	return s
}

// from refuses a call before the microversion that brought it.
func from(micro int, h handler) handler {
	return func(r *request) (reply, error) {
		if r.micro < micro {
			return reply{}, fail(http.StatusNotAcceptable, "Version 1.%d was requested but the requested API is not supported for this version.", r.micro)
		}
		return h(r)
	}
}

func magnumEnvelope(e *apiError) any {
	code := "client"
	if e.status >= http.StatusInternalServerError {
		code = "server"
	}
	title, _, _ := strings.Cut(e.message, ".")
	return object{"errors": []object{{"request_id": "", "code": code, "status": e.status, "title": title, "detail": e.message, "links": []link{}}}}
}

// magnumPage answers with one page, whose link to the next is plain text.
func magnumPage[T row, View any](r *request, key string, rows []T, view func(T) View) (reply, error) {
	kept, next, err := page(r, rows, everything)
	if err != nil {
		return reply{}, err
	}
	body := object{key: mapped(kept, view)}
	if next != "" {
		body["next"] = next
	}
	return ok(body)
}

// theOne takes what a name or UUID matched. Magnum's names need not be unique.
func theOne[T any](kind, ref string, matches []T) (none T, _ error) {
	switch len(matches) {
	case 0:
		return none, notFound("%s %s could not be found.", kind, ref)
	case 1:
		return matches[0], nil
	}
	return none, conflict("Multiple %ss exist with same name. Please use the %s uuid instead.", kind, kind)
}

// magnumTime is how Magnum writes times.
const magnumTime = "2006-01-02T15:04:05+00:00"
