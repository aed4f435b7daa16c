// Package cloudsim serves the OpenStack APIs from memory, as strictly as the Zed release does.
//
// It follows the real services, never a client: package contract runs one suite against both. What it does not
// simulate, it refuses (an unknown path is 404 and an unknown field is 400), so that nothing passes by being ignored.
//
// Each service's files carry its name. One lock guards all state, and no goroutine runs: whatever takes time
// is queued on a timeline, which each call first brings up to the clock.
package cloudsim

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
)

// The services, as Call.Service names them. Each is served under the path prefix of its name.
const (
	Identity     = "identity"
	Image        = "image"
	Compute      = "compute"
	Network      = "network"
	Volume       = "volume"
	LoadBalancer = "load-balancer"
)

// Region is the only region.
const Region = "RegionOne"

// serviceProject owns what the operator provides: images, flavors and shared networks. Nobody can log in to it.
const serviceProject = "5e71ce00000000000000000000000000"

// Cloud is one OpenStack cloud. The URLs in its catalog and links follow each request's host and scheme.
type Cloud struct {
	opts     Options
	services []*service
	faults   faults
	calls    callLog

	mu       sync.Mutex
	clock    timeline
	keystone *keystone
	glance   *glance
	neutron  *neutron
	cinder   *cinder
	nova     *nova
	octavia  *octavia
	magnum   *magnum
	cce      *cce
}

// New returns a cloud with three projects, which CloudsYAML describes.
func New(opts Options) *Cloud {
	c := &Cloud{opts: opts.withDefaults()}
	c.clock.advance(c.opts.Now())
	c.keystone = newKeystone(c)
	c.glance, c.neutron, c.cinder, c.nova, c.octavia = newGlance(c), newNeutron(c), newCinder(c), newNova(c), newOctavia(c)
	c.services = []*service{c.keystone.service(), c.glance.service(), c.nova.service(), c.neutron.service()}
	if !opts.NoCinder {
		c.services = append(c.services, c.cinder.service())
	}
	if !opts.NoOctavia {
		c.services = append(c.services, c.octavia.service())
	}
	c.magnum, c.cce = newMagnum(c), newCCE(c)
	c.services = append(append(c.services, c.magnum.service()), c.cce.services()...)
	return c
}

// CloudsYAML returns a clouds.yaml for the cloud as served at baseURL. It has these entries:
//
//   - sandbox: an ordinary member, with user and project in the Default domain
//   - sandbox-admin: an administrator, who sees all projects. Calls with its tokens are the operator's: they
//     meet no latency and no hook, and are not in Calls
//   - sandbox-other: a member of a second project; the user's domain is "people" and the project's is "tenants"
//   - sandbox-colleague: a second member of the first project
func (c *Cloud) CloudsYAML(baseURL string) []byte {
	out := []byte("clouds:\n")
	for _, u := range c.keystone.users {
		out = fmt.Appendf(out, `  %s:
    region_name: %s
    auth:
      auth_url: %q
      username: %s
      password: %s
      user_domain_name: %s
      project_name: %s
      project_domain_name: %s
`, u.Name, Region, strings.TrimSuffix(baseURL, "/")+"/identity/v3", u.Name, u.password, u.Domain.Name, u.project.Name, u.project.Domain.Name)
	}
	return out
}

// ProjectID returns the ID of the project that an entry of CloudsYAML logs in to, or "" for an unknown entry.
func (c *Cloud) ProjectID(entry string) string {
	for _, u := range c.keystone.users {
		if u.Name == entry {
			return u.project.ID
		}
	}
	return ""
}

// ServeHTTP answers a call to any of the services.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, path, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	for _, s := range c.services {
		if s.name == name {
			c.serve(w, r, s, "/"+strings.TrimSuffix(path, "/"))
			return
		}
	}
	http.NotFound(w, r)
}

// locked runs f with the state brought up to the clock.
func (c *Cloud) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clock.advance(c.opts.Now())
	f()
}
