package cloudsim

import (
	"fmt"
	"net/http"
	"strings"
)

// apiVersion is an entry of a version document.
type apiVersion struct {
	ID      string `json:"id"`
	Status  string `json:"status"`
	Newest  string `json:"version,omitempty"`
	Oldest  string `json:"min_version,omitempty"`
	Links   []link `json:"links"`
	Updated string `json:"updated,omitempty"`
}

// microversions are the range that Nova, Cinder or Magnum serves.
type microversions struct {
	// service is the name in the OpenStack-API-Version header, and path is below the prefix.
	service, path         string
	major, oldest, newest int
	// legacyHeader is an older header with the same meaning, if there is one.
	legacyHeader string
}

func (m microversions) text(minor int) string { return fmt.Sprintf("%d.%d", m.major, minor) }

func (m microversions) describe(r *request) apiVersion {
	return apiVersion{
		ID: "v" + m.text(m.oldest), Status: "CURRENT", Newest: m.text(m.newest), Oldest: m.text(m.oldest),
		Links: []link{{"self", r.root + m.path + "/"}}, Updated: "2022-08-31T00:00:00Z",
	}
}

func (m microversions) negotiate(r *request) error {
	asked := r.Header.Get(m.legacyHeader)
	if text, given := strings.CutPrefix(r.Header.Get("OpenStack-API-Version"), m.service+" "); given {
		asked = text
	}
	major := m.major
	switch asked {
	case "":
		r.micro = m.oldest
	case "latest":
		r.micro = m.newest
	default:
		if _, err := fmt.Sscanf(asked, "%d.%d", &major, &r.micro); err != nil {
			return badRequest("API Version String %s is of invalid format. Must be of format MajorNum.MinorNum.", asked)
		}
	}
	if major != m.major || r.micro < m.oldest || r.micro > m.newest {
		return fail(http.StatusNotAcceptable, "Version %s is not supported by the API. Minimum is %s and maximum is %s.",
			asked, m.text(m.oldest), m.text(m.newest))
	}
	r.replyHeader.Set("OpenStack-API-Version", m.service+" "+m.text(r.micro))
	if m.legacyHeader != "" {
		r.replyHeader.Set(m.legacyHeader, m.text(r.micro))
	}
	return nil
}

// since returns v from a microversion on, and before it nil, which leaves the field out of a view.
func since[T any](r *request, micro int, v T) *T {
	if r.micro < micro {
		return nil
	}
	return &v
}

// needs refuses a field that was given before the microversion that brought it.
func (r *request) needs(micro int, field string, given bool) error {
	if given && r.micro < micro {
		return badRequest("Additional properties are not allowed ('%s' was unexpected)", field)
	}
	return nil
}
