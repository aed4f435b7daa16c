package hypervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// computeMicroversion shows an administrator the user data (2.3) and others' key pairs (2.10).
const computeMicroversion = "2.60"

// Login says how to reach a cloud.
type Login struct {
	// File is a clouds.yaml; left out, the usual places are searched.
	File string
	// Member and Admin are entries of it. The member's project is served; only an administrator sees user data.
	Member, Admin string
	// Servers, if set, limits the servers that are booted to those whose names it matches.
	Servers *regexp.Regexp
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	// Hosts stand beside the project's servers.
	Hosts Hosts
}

// Cloud reads one project. It changes nothing.
type Cloud struct {
	// Endpoints are the URLs that a member's client may call.
	Endpoints []string

	projectID string
	servers   *regexp.Regexp
	hosts     Hosts
	// volume and octavia are nil where the cloud lacks them.
	compute, network, image, volume, octavia *gophercloud.ServiceClient
}

// Connect logs in.
func Connect(ctx context.Context, login Login) (*Cloud, error) {
	member, _, err := login.authenticate(ctx, login.Member)
	if err != nil {
		return nil, fmt.Errorf("logging in to %q: %w", login.Member, err)
	}
	admin, where, err := login.authenticate(ctx, login.Admin)
	if err != nil {
		return nil, fmt.Errorf("logging in to %q: %w", login.Admin, err)
	}
	token, ok := member.GetAuthResult().(interface {
		ExtractProject() (*tokens.Project, error)
		ExtractServiceCatalog() (*tokens.ServiceCatalog, error)
	})
	if !ok {
		return nil, fmt.Errorf("%q does not log in to Keystone v3", login.Member)
	}
	project, err := token.ExtractProject()
	if err != nil || project == nil {
		return nil, errors.Join(fmt.Errorf("%q names no project", login.Member), err)
	}
	catalog, err := token.ExtractServiceCatalog()
	if err != nil {
		return nil, err
	}
	c := &Cloud{projectID: project.ID, servers: login.Servers, hosts: login.Hosts, Endpoints: []string{member.IdentityEndpoint}}
	for _, entry := range catalog.Entries {
		for _, endpoint := range entry.Endpoints {
			c.Endpoints = append(c.Endpoints, endpoint.URL)
		}
	}
	for _, service := range []struct {
		client   **gophercloud.ServiceClient
		open     func(*gophercloud.ProviderClient, gophercloud.EndpointOpts) (*gophercloud.ServiceClient, error)
		optional bool
	}{
		{&c.compute, openstack.NewComputeV2, false}, {&c.network, openstack.NewNetworkV2, false}, {&c.image, openstack.NewImageV2, false},
		{&c.volume, openstack.NewBlockStorageV3, true}, {&c.octavia, openstack.NewLoadBalancerV2, true},
	} {
		client, err := service.open(admin, where)
		if _, absent := errors.AsType[*gophercloud.ErrEndpointNotFound](err); absent && service.optional {
			continue
		} else if err != nil {
			return nil, err
		}
		*service.client = client
	}
	c.compute.Microversion = computeMicroversion
	return c, nil
}

func (l Login) authenticate(ctx context.Context, name string) (*gophercloud.ProviderClient, gophercloud.EndpointOpts, error) {
	options := []clouds.ParseOption{clouds.WithCloudName(name)}
	if l.File != "" {
		options = append(options, clouds.WithLocations(l.File))
	}
	auth, where, tlsConfig, err := clouds.Parse(options...)
	if err != nil {
		return nil, where, err
	}
	provider, err := openstack.NewClient(auth.IdentityEndpoint)
	if err != nil {
		return nil, where, err
	}
	provider.HTTPClient = http.Client{Timeout: time.Minute, Transport: &http.Transport{DialContext: l.Dial, TLSClientConfig: tlsConfig}}
	auth.AllowReauth = true
	return provider, where, openstack.Authenticate(ctx, provider, auth)
}

// observe lists what refers to a thing before the thing itself, so that nothing new is seen without its parts.
func (c *Cloud) observe(ctx context.Context) (*inventory, error) {
	var inv inventory
	r := reader{ctx: ctx}
	own := "?project_id=" + url.QueryEscape(c.projectID)
	r.list(&inv.Servers, c.compute, "servers", "servers/detail"+own+"&all_tenants=1")
	if c.servers != nil {
		inv.Servers = slices.DeleteFunc(inv.Servers, func(s server) bool { return !c.servers.MatchString(s.Name) })
	}
	if c.volume != nil {
		r.list(&inv.Volumes, c.volume, "volumes", "volumes/detail"+own+"&all_tenants=1")
	}
	if c.octavia != nil {
		r.list(&inv.Balancers, c.octavia, "loadbalancers", "lbaas/loadbalancers"+own)
	}
	if len(inv.Balancers) > 0 {
		r.list(&inv.Listeners, c.octavia, "listeners", "lbaas/listeners"+own)
		r.list(&inv.Pools, c.octavia, "pools", "lbaas/pools"+own)
		r.list(&inv.Monitors, c.octavia, "healthmonitors", "lbaas/healthmonitors"+own)
		for i := 0; i < len(inv.Pools) && r.err == nil; i++ {
			r.list(&inv.Pools[i].Members, c.octavia, "members", "lbaas/pools/"+inv.Pools[i].ID+"/members")
			if gophercloud.ResponseCodeIs(r.err, http.StatusNotFound) {
				r.err = nil // The pool was deleted after it was listed, and its members with it.
			}
		}
	}
	r.list(&inv.FloatingIPs, c.network, "floatingips", "floatingips"+own)
	r.list(&inv.Ports, c.network, "ports", "ports"+own)
	r.list(&inv.Routers, c.network, "routers", "routers"+own)
	r.list(&inv.Rules, c.network, "security_group_rules", "security-group-rules"+own)
	// External and provider networks belong to others.
	r.list(&inv.Subnets, c.network, "subnets", "subnets")
	r.list(&inv.Networks, c.network, "networks", "networks")
	if r.err != nil {
		return &inv, r.err
	}
	return &inv, inv.addHosts(c.hosts)
}

// reader makes calls until one fails.
type reader struct {
	ctx context.Context
	err error
}

func (r *reader) get(client *gophercloud.ServiceClient, url string, into any) {
	if r.err == nil {
		_, r.err = client.Get(r.ctx, url, into, nil) //nolint:bodyclose // gophercloud closes it.
	}
}

// list reads all pages of a collection.
func (r *reader) list[T identified](into *[]T, client *gophercloud.ServiceClient, key, path string) {
	for next := client.ServiceURL(path); next != "" && r.err == nil; {
		var page map[string]json.RawMessage
		if r.get(client, next, &page); r.err != nil {
			return
		}
		var items []T
		var links []gophercloud.Link
		r.err = json.Unmarshal(page[key], &items)
		if raw := page[key+"_links"]; raw != nil && r.err == nil {
			r.err = json.Unmarshal(raw, &links)
		}
		if r.err != nil {
			r.err = fmt.Errorf("reading %s: %w", key, r.err)
		}
		*into, next = append(*into, items...), ""
		for _, link := range links {
			if link.Rel == "next" && len(items) > 0 {
				next = link.Href
			}
		}
	}
	slices.SortFunc(*into, func(a, b T) int { return strings.Compare(a.id(), b.id()) })
}

// imageName returns the name of the image that a server, or its root volume, was made from.
func (c *Cloud) imageName(ctx context.Context, s server) (string, error) {
	if s.hostImage != "" {
		return s.hostImage, nil
	}
	r := reader{ctx: ctx}
	var ref object
	if json.Unmarshal(s.Image, &ref) == nil && ref.ID != "" {
		var image struct{ Name string }
		r.get(c.image, c.image.ServiceURL("images", ref.ID), &image)
		return image.Name, r.err
	}
	for _, attached := range s.Volumes {
		var answer struct {
			Volume struct {
				Image struct {
					Name string `json:"image_name"`
				} `json:"volume_image_metadata"`
			}
		}
		r.get(c.volume, c.volume.ServiceURL("volumes", attached.ID), &answer)
		if name := answer.Volume.Image.Name; name != "" || r.err != nil {
			return name, r.err
		}
	}
	return "", errors.New("it has neither an image nor a volume that was made from one")
}

// lastStart identifies the latest request that started, rebooted or cold-migrated a server, if there was one.
func (c *Cloud) lastStart(ctx context.Context, s server) (string, error) {
	if s.hostImage != "" {
		return "", nil
	}
	var answer struct {
		InstanceActions []struct { // newest first
			Action    string `json:"action"`
			RequestID string `json:"request_id"`
		}
	}
	r := reader{ctx: ctx}
	r.get(c.compute, c.compute.ServiceURL("servers", s.ID, "os-instance-actions"), &answer)
	for _, a := range answer.InstanceActions {
		if a.Action == "start" || a.Action == "reboot" || a.Action == "migrate" {
			return a.RequestID, nil
		}
	}
	return "", r.err
}

// publicKeys returns the server's key pair, by name. One that was deleted meanwhile is left out.
func (c *Cloud) publicKeys(ctx context.Context, s server) (map[string]string, error) {
	if s.KeyName == "" {
		return nil, nil
	}
	var answer struct {
		Keypair struct {
			PublicKey string `json:"public_key"`
		}
	}
	r := reader{ctx: ctx}
	r.get(c.compute, c.compute.ServiceURL("os-keypairs", url.PathEscape(s.KeyName))+"?user_id="+url.QueryEscape(s.UserID), &answer)
	if gophercloud.ResponseCodeIs(r.err, http.StatusNotFound) {
		return nil, nil
	}
	return map[string]string{s.KeyName: answer.Keypair.PublicKey}, r.err
}
