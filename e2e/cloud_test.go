//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/imagedata"

	"kubestead/internal/openstack/login"
)

// cloud calls OpenStack behind the product's back.
type cloud struct{ session *login.Session }

// object is any of the cloud's, with the fields that tests look at.
type object struct {
	ID, Name, Description, Status string
	HostID                        string
	Protocol                      string
	Port                          int    `json:"port_range_min"`
	UserData                      string `json:"OS-EXT-SRV-ATTR:user_data"`
	FloatingIP                    string `json:"floating_ip_address"`
	Metadata                      map[string]string
}

type fields = map[string]any

// collection is a path under a service, and the key of its lists.
type collection struct {
	service   login.Service
	path, key string
}

var (
	servers     = collection{login.Compute, "servers/detail", "servers"}
	networks    = collection{login.Network, "networks", "networks"}
	ports       = collection{login.Network, "ports", "ports"}
	subnets     = collection{login.Network, "subnets", "subnets"}
	groups      = collection{login.Network, "security-groups", "security_groups"}
	rules       = collection{login.Network, "security-group-rules", "security_group_rules"}
	floatingIPs = collection{login.Network, "floatingips", "floatingips"}
	balancers   = collection{login.LoadBalancer, "lbaas/loadbalancers", "loadbalancers"}
	volumes     = collection{login.Volume, "volumes/detail", "volumes"}
	diskImages  = collection{login.Image, "images", "images"}
	everything  = []collection{
		servers, networks, subnets, ports, groups, rules, floatingIPs, balancers, volumes,
		{login.Compute, "os-server-groups", "server_groups"}, {login.Network, "routers", "routers"},
	}
)

// openCloud logs in to an entry of the sandbox's clouds.yaml; "" is the user's own.
func openCloud(t *testing.T, name string) cloud {
	t.Helper()
	config, err := login.Resolve(login.Request{Cloud: name})
	must(t, err)
	session, err := config.Connect(t.Context())
	must(t, err)
	return cloud{session}
}

func (c cloud) call(t *testing.T, service login.Service, method, path string, body, result any) {
	t.Helper()
	client, err := c.session.Client(service)
	must(t, err)
	if service == login.Compute {
		client.Microversion = "2.60"
	}
	options := &gophercloud.RequestOpts{JSONBody: body, JSONResponse: result, OkCodes: []int{200, 201, 202, 204}}
	_, err = client.Request(t.Context(), method, client.ServiceURL(path), options) //nolint:bodyclose // Request closes it
	must(t, err)
}

func (c cloud) list(t *testing.T, in collection) []object {
	t.Helper()
	var page map[string]json.RawMessage
	c.call(t, in.service, http.MethodGet, in.path, nil, &page)
	return decode[[]object](t, string(page[in.key]))
}

func (c cloud) named(t *testing.T, in collection, name string) object {
	t.Helper()
	all := c.list(t, in)
	at := slices.IndexFunc(all, func(o object) bool { return o.Name == name })
	if at < 0 {
		t.Fatalf("no %s in %s", name, in.path)
	}
	return all[at]
}

// create makes one of Neutron's objects.
func (c cloud) create(t *testing.T, in collection, with fields) object {
	t.Helper()
	key := strings.TrimSuffix(in.key, "s")
	var made map[string]object
	c.call(t, in.service, http.MethodPost, in.path, fields{key: with}, &made)
	return made[key]
}

// publishImage adds one for all projects. The sandbox boots an image by its name, whatever its bytes.
func (c cloud) publishImage(t *testing.T, name string) {
	t.Helper()
	var made object
	c.call(t, login.Image, http.MethodPost, "images", fields{"name": name, "disk_format": "raw", "container_format": "bare", "visibility": "public"}, &made)
	client, err := c.session.Client(login.Image)
	must(t, err)
	must(t, imagedata.Upload(t.Context(), client, made.ID, strings.NewReader("bytes")).ExtractErr())
}

// act sends a server an action such as os-stop.
func (c cloud) act(t *testing.T, server, action string) {
	t.Helper()
	c.call(t, login.Compute, http.MethodPost, "servers/"+c.named(t, servers, server).ID+"/action", fields{action: nil}, nil)
}

// lose deletes servers, and waits until their guests are gone.
func (c cloud) lose(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		c.call(t, login.Compute, http.MethodDelete, "servers/"+c.named(t, servers, name).ID, nil, nil)
	}
	for _, name := range names {
		eventually(t, func() error { return fails(onGuest(name, "true")) })
	}
}

func (c cloud) credentials() collection {
	return collection{login.Identity, "users/" + c.session.UserID + "/application_credentials", "application_credentials"}
}

// inventory lists every object of the project, one on a line.
func (c cloud) inventory(t *testing.T) string {
	t.Helper()
	var lines []string
	for _, in := range append(everything, c.credentials()) {
		for _, o := range c.list(t, in) {
			lines = append(lines, fmt.Sprintln(in.key, o.ID, o.Name, o.Description))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}
