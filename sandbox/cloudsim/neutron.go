package cloudsim

import (
	"net/http"
	"net/netip"
	"slices"
)

type neutron struct {
	cloud *Cloud
	quota quota

	networks    collection[*network]
	subnets     collection[*subnet]
	routers     collection[*router]
	ports       collection[*port]
	groups      collection[*securityGroup]
	rules       collection[*rule]
	floatingIPs collection[*floatingIP]

	defaultGroups map[string]*securityGroup
}

func newNeutron(c *Cloud) *neutron {
	n := &neutron{cloud: c, defaultGroups: map[string]*securityGroup{}, quota: newQuota(map[string]int{
		"network": 20, "subnet": 40, "router": 10, "port": 200, "floatingip": 20,
		"security_group": 30, "security_group_rule": 300, "subnetpool": unlimited, "rbac_policy": 10,
	})}
	n.defineNetworks()
	n.defineSubnets()
	n.defineRouters()
	n.definePorts()
	n.defineGroups()
	n.defineRules()
	n.defineFloatingIPs()

	n.seedNetwork(&network{Name: "public", External: true, IsDefault: true}, "203.0.113.0/24", "2001:db8:ffff::/64")
	n.seedNetwork(&network{Name: "provider", Shared: true}, "198.51.100.0/24")
	for _, u := range c.keystone.users {
		if n.defaultGroups[u.project.ID] == nil {
			n.seedDefaultGroup(u.project.ID)
		}
	}
	return n
}

func (n *neutron) seedNetwork(net *network, ranges ...string) {
	net.standard, net.Status = n.newStandard(serviceProject), "ACTIVE"
	net.MTU, net.AdminStateUp, net.PortSecurity = physicalMTU, true, true
	n.networks.add(net)
	for _, cidr := range ranges {
		s := newSubnet(n.newStandard(serviceProject), net, netip.MustParsePrefix(cidr))
		s.Name, s.EnableDHCP = net.Name+map[int]string{4: "-v4", 6: "-v6"}[s.IPVersion], !net.External
		s.Pools = s.defaultPools()
		if net.Shared { // The rest is for machines that the cloud does not know.
			s.Pools[0].End = s.Pools[0].nth(197)
		}
		n.addSubnet(s)
	}
}

func (n *neutron) service() *service {
	s := &service{name: Network, codeName: "neutron", catalogType: "network", envelope: neutronEnvelope}
	s.handlePublic("GET /{$}", func(r *request) (reply, error) {
		return ok(object{"versions": []apiVersion{{ID: "v2.0", Status: "CURRENT", Links: []link{{"self", r.root + "/v2.0/"}}}}})
	})
	s.handle("GET /v2.0/extensions", func(*request) (reply, error) {
		return ok(object{"extensions": mapped(neutronExtensions, viewExtension)})
	})
	s.handle("GET /v2.0/extensions/{id}", func(r *request) (reply, error) {
		if !slices.Contains(neutronExtensions, r.id()) {
			return reply{}, notFound("Extension with alias %s does not exist", r.id())
		}
		return ok(object{"extension": viewExtension(r.id())})
	})
	n.networks.mount(n, s)
	n.subnets.mount(n, s)
	n.routers.mount(n, s)
	n.ports.mount(n, s)
	n.groups.mount(n, s)
	n.rules.mount(n, s)
	n.floatingIPs.mount(n, s)
	s.handle("PUT /v2.0/routers/{id}/add_router_interface", n.addRouterInterface)
	s.handle("PUT /v2.0/routers/{id}/remove_router_interface", n.removeRouterInterface)

	s.handle("GET /v2.0/quotas/{id}", n.quota.show("quota"))
	s.handle("PUT /v2.0/quotas/{id}", n.quota.update("quota", http.StatusOK))
	s.handle("DELETE /v2.0/quotas/{id}", n.quota.reset(http.StatusNoContent))
	details := n.quota.details("quota", "used", n.usage)
	s.handle("GET /v2.0/quotas/{id}/details", details)
	s.handle("GET /v2.0/quotas/{id}/details.json", details)
	return s
}

func (n *neutron) usage(project string) map[string]int {
	return map[string]int{
		"network": n.networks.count(project), "subnet": n.subnets.count(project), "router": n.routers.count(project),
		"port": n.ports.count(project), "floatingip": n.floatingIPs.count(project),
		"security_group": n.groups.count(project), "security_group_rule": n.rules.count(project),
	}
}

func (n *neutron) checkQuota(project, resource string, more int) error {
	if !n.quota.allows(project, resource, n.usage(project)[resource]+more) {
		return conflict("Quota exceeded for resources: ['%s'].", resource).as("OverQuota")
	}
	return nil
}

var neutronExtensions = []string{
	"allowed-address-pairs", "binding", "empty-string-filtering", "ext-gw-mode", "external-net", "extraroute",
	"filter-validation", "net-mtu", "net-mtu-writable", "pagination", "port-security", "port-security-groups-filtering",
	"project-id", "quota_details", "quotas", "revision-if-match", "router", "security-group", "sorting",
	"standard-attr-description", "standard-attr-revisions", "standard-attr-tag", "standard-attr-timestamp",
}

func viewExtension(alias string) object {
	return object{"alias": alias, "name": alias, "description": "", "updated": "2022-10-05T00:00:00-00:00", "links": []link{}}
}

func neutronEnvelope(e *apiError) any {
	kind := e.kind
	if kind == "" {
		kind = map[int]string{
			http.StatusBadRequest: "HTTPBadRequest", http.StatusForbidden: "PolicyNotAuthorized",
			http.StatusNotFound: "HTTPNotFound", http.StatusConflict: "Conflict",
			http.StatusInternalServerError: "HTTPInternalServerError",
		}[e.status]
	}
	return object{"NeutronError": object{"type": kind, "message": e.message, "detail": ""}}
}

func errPolicy(rule string) error { return forbidden("(rule:%s) is disallowed by policy", rule) }

func errInvalidInput(format string, args ...any) error {
	return badRequest("Invalid input for operation: "+format+".", args...).as("InvalidInput")
}
