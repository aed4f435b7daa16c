package cloudsim

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
)

type keystone struct {
	cloud *Cloud
	// users never changes.
	users       []*user
	tokens      map[string]*token
	credentials table[*applicationCredential]
}

// named is a domain or a role.
type named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// inDomain is a user or a project.
type inDomain struct {
	named
	Domain named `json:"domain"`
}

type user struct {
	inDomain
	password string
	project  *inDomain
	roles    []named
	admin    bool
}

func newKeystone(c *Cloud) *keystone {
	name := func(name string) named { return named{newHexID(), name} }
	standard := named{"default", "Default"}
	member := []named{name("member"), name("reader"), name("load-balancer_member")}
	account := func(n string, userDomain, projectDomain named) *user {
		return &user{
			inDomain: inDomain{name(n), userDomain}, password: "pw" + rand.Text(),
			project: &inDomain{name(n), projectDomain}, roles: member,
		}
	}
	admin := account("sandbox-admin", standard, standard)
	admin.admin, admin.roles = true, append([]named{name("admin")}, member...)
	owner, colleague := account("sandbox", standard, standard), account("sandbox-colleague", standard, standard)
	colleague.project = owner.project
	return &keystone{cloud: c, tokens: map[string]*token{}, users: []*user{
		owner, admin, account("sandbox-other", name("people"), name("tenants")), colleague,
	}}
}

func (k *keystone) service() *service {
	s := &service{name: Identity, codeName: "keystone", catalogType: "identity", endpoint: "/v3", envelope: keystoneEnvelope}
	s.handlePublic("GET /{$}", func(r *request) (reply, error) {
		return reply{http.StatusMultipleChoices, object{"versions": object{"values": []object{keystoneVersion(r)}}}}, nil
	})
	s.handlePublic("GET /v3", func(r *request) (reply, error) { return ok(object{"version": keystoneVersion(r)}) })
	s.handlePublic("POST /v3/auth/tokens", k.login)
	s.handle("GET /v3/auth/tokens", k.showToken)
	s.handle("DELETE /v3/auth/tokens", k.revokeToken)
	s.handle("GET /v3/auth/catalog", k.showCatalog)
	s.handle("GET /v3/auth/projects", k.listOwnProjects)
	s.handle("GET /v3/users/{user}/projects", k.listOwnProjects)
	s.handle("GET /v3/projects", k.listProjects)
	s.handle("GET /v3/projects/{id}", k.showProject)
	s.handle("GET /v3/domains", k.listDomains)
	s.handle("GET /v3/regions", func(r *request) (reply, error) {
		return keystoneList(r, "regions", []object{{"id": Region, "description": "", "parent_region_id": nil}})
	})
	s.handle("POST /v3/users/{user}/application_credentials", k.createCredential)
	s.handle("GET /v3/users/{user}/application_credentials", k.listCredentials)
	s.handle("GET /v3/users/{user}/application_credentials/{id}", k.showCredential)
	s.handle("DELETE /v3/users/{user}/application_credentials/{id}", k.deleteCredential)
	return s
}

func keystoneEnvelope(e *apiError) any {
	return object{"error": object{"code": e.status, "title": http.StatusText(e.status), "message": e.message}}
}

func keystoneVersion(r *request) object {
	return object{
		"id": "v3.14", "status": "stable", "updated": "2020-04-07T00:00:00Z",
		"links":       []link{{"self", r.root + "/v3/"}},
		"media-types": []object{{"base": "application/json", "type": "application/vnd.openstack.identity-v3+json"}},
	}
}

func keystoneList(r *request, key string, items any) (reply, error) {
	return ok(object{key: items, "links": object{"self": r.root + r.URL.RequestURI(), "next": nil, "previous": nil}})
}

func errNotAuthorized(action string) error {
	return forbidden("You are not authorized to perform the requested action: identity:%s.", action)
}

type catalogEntry struct {
	named
	Type      string     `json:"type"`
	Endpoints []endpoint `json:"endpoints"`
}

type endpoint struct {
	ID        string `json:"id"`
	Interface string `json:"interface"`
	Region    string `json:"region"`
	RegionID  string `json:"region_id"`
	URL       string `json:"url"`
}

func (k *keystone) catalog(r *request, project string) []catalogEntry {
	return mapped(k.cloud.services, func(s *service) catalogEntry {
		url := r.origin + "/" + s.name + strings.ReplaceAll(s.endpoint, "{project}", project)
		return catalogEntry{named{s.codeName, s.codeName}, s.catalogType, mapped([]string{"public", "internal"}, func(face string) endpoint {
			return endpoint{s.codeName + "-" + face, face, Region, Region, url}
		})}
	})
}

func (k *keystone) showCatalog(r *request) (reply, error) {
	if r.token.project == nil {
		return reply{}, forbidden("A project-scoped token is required to produce a service catalog.")
	}
	return keystoneList(r, "catalog", k.catalog(r, r.project()))
}

type projectView struct {
	named
	DomainID    string `json:"domain_id"`
	ParentID    string `json:"parent_id"`
	Description string `json:"description"`
	Enabled     bool   `json:"enabled"`
	IsDomain    bool   `json:"is_domain"`
}

func viewProject(p *inDomain) projectView {
	return projectView{named: p.named, DomainID: p.Domain.ID, ParentID: p.Domain.ID, Enabled: true}
}

func (k *keystone) listOwnProjects(r *request) (reply, error) {
	if id := r.PathValue("user"); id != "" && id != r.token.user.ID {
		return reply{}, errNotAuthorized("list_user_projects")
	}
	return keystoneList(r, "projects", []projectView{viewProject(r.token.user.project)})
}

func (k *keystone) listProjects(r *request) (reply, error) {
	if !r.admin() {
		return reply{}, errNotAuthorized("list_projects")
	}
	projects := []projectView{}
	for _, u := range k.users {
		listed := slices.ContainsFunc(projects, func(p projectView) bool { return p.ID == u.project.ID })
		if !listed && r.wants("name", u.project.Name) && r.wants("domain_id", u.project.Domain.ID) {
			projects = append(projects, viewProject(u.project))
		}
	}
	return keystoneList(r, "projects", projects)
}

func (k *keystone) showProject(r *request) (reply, error) {
	if r.token.project == nil || !r.owns(r.id()) {
		return reply{}, errNotAuthorized("get_project")
	}
	for _, u := range k.users {
		if u.project.ID == r.id() {
			return ok(object{"project": viewProject(u.project)})
		}
	}
	return reply{}, notFound("Could not find project: %s.", r.id())
}

func (k *keystone) listDomains(r *request) (reply, error) {
	if !r.admin() {
		return reply{}, errNotAuthorized("list_domains")
	}
	domains := []named{}
	for _, u := range k.users {
		for _, d := range []named{u.Domain, u.project.Domain} {
			if r.wants("name", d.Name) && !slices.Contains(domains, d) {
				domains = append(domains, d)
			}
		}
	}
	return keystoneList(r, "domains", domains)
}
