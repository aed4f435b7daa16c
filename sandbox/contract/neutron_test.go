package contract

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestNeutronExtensions(t *testing.T) {
	neutron := connect(t).neutron()
	have := neutron.get("/extensions").is(200).column("extensions", "alias")
	for _, alias := range []string{"allowed-address-pairs", "net-mtu", "port-security", "quota_details", "revision-if-match", "router", "standard-attr-tag"} {
		if !slices.Contains(have, alias) {
			t.Errorf("no extension %s", alias)
		}
	}
	neutron.get("/extensions/router").is(200).has("extension.alias", "router")
	neutron.get("/extensions/nonsense").is(404)
}

func TestNetworks(t *testing.T) {
	c := connect(t)
	neutron, network := c.neutron(), c.network()
	network.has("status", "ACTIVE", "port_security_enabled", "true", "shared", "false", "router:external", "false",
		"project_id", c.project, "tenant_id", c.project, "subnets", "[]", "tags", "[]", "description", "")
	network.hasTime("created_at", time.RFC3339)
	network.update(`"mtu": 1400, "description": "mark"`).is(200).has("network.mtu", "1400", "network.description", "mark")
	network.update(`"mtu": 100000`).is(400)
	network.update(`"description": %q`, strings.Repeat("x", 256)).is(400)
	neutron.refuses(403, "/networks", "network", `"name": %q, "shared": true`, newName())
	neutron.refuses(400, "/networks", "network", `"name": %q, "nonsense": 1`, newName()).says("Unrecognized attribute(s) 'nonsense'")
	neutron.get("/networks/"+noSuchID).is(404).has("NeutronError.type", "NetworkNotFound")
	if _, err := http.ParseTime(neutron.get(network.path).header.Get("Date")); err != nil {
		t.Errorf("the Date header: %v", err)
	}
}

func TestNeutronTagsInACreateCall(t *testing.T) {
	c := connect(t)
	c.neutron().refuses(400, "/networks", "network", `"name": %q, "tags": ["a"]`, newName())
	c.neutron().refuses(400, "/security-groups", "security_group", `"name": %q, "tags": ["a"]`, newName())
	c.port(c.network(), `, "tags": ["a"]`).read().has("tags", "[]")
}

func TestNeutronTags(t *testing.T) {
	c := connect(t)
	neutron, group, tag := c.neutron(), c.securityGroup(), newName()
	neutron.put(group.path+"/tags", `{"tags": [%q, "a=b:c"]}`, tag).is(200)
	neutron.put(group.path+"/tags/more", "").is(201)
	neutron.put(group.path+"/tags/more", "").is(201)
	neutron.get(group.path + "/tags/more").is(204)
	neutron.get("/security-groups?tags=more,"+tag).is(200).holds("security_groups", "id", group.id)
	neutron.get("/security-groups?tags=other,"+tag).is(200).holds("security_groups", "id")
	neutron.get("/security-groups?tags-any=other,"+tag).is(200).holds("security_groups", "id", group.id)
	neutron.get("/security-groups?not-tags=more&tags="+tag).is(200).holds("security_groups", "id")
	neutron.delete(group.path + "/tags/more").is(204)
	neutron.delete(group.path + "/tags/more").is(404)
	neutron.put(group.path+"/tags/"+strings.Repeat("x", 255), "").is(201)
	neutron.put(group.path+"/tags/"+strings.Repeat("x", 256), "").is(400)
	neutron.delete(group.path + "/tags").is(204)
	group.read().has("tags", "[]")
}

func TestRevisionsGuardASecurityGroup(t *testing.T) {
	c := connect(t)
	neutron, group := c.neutron(), c.securityGroup()
	at := func(revision string) resource {
		guarded := group
		guarded.api = neutron.with("If-Match", "revision_number="+revision)
		return guarded
	}
	revision := func() string { return group.read().text("revision_number") }
	first := revision()
	second := at(first).update(`"description": "mine"`).is(200).text("security_group.revision_number")
	at(first).update(`"description": "theirs"`).is(412).has("NeutronError.type", "RevisionNumberConstraintFailed")
	at(first).update(`"description": "mine"`).is(412)
	at(first).delete().is(412)
	group.read().has("description", "mine", "revision_number", second).hasTime("updated_at", time.RFC3339)

	for what, change := range map[string]func(){
		"the same description again": func() { at(revision()).update(`"description": "mine"`).is(200) },
		"a tag":                      func() { neutron.put(group.path+"/tags/a", "").is(201) },
		"a rule": func() {
			neutron.create("/security-group-rules", "security_group_rule", `"security_group_id": %q, "direction": "ingress"`, group.id)
		},
	} {
		before := revision()
		if change(); revision() == before {
			t.Errorf("%s left the revision at %s", what, before)
		}
	}
	at(revision()).delete().is(204)
}

func TestNeutronLists(t *testing.T) {
	c := connect(t)
	neutron, network := c.neutron(), c.network()
	ports := []resource{c.port(network, `, "description": "odd"`), c.port(network, ""), c.port(network, `, "description": "odd"`)}
	path := "/ports?device_owner=&network_id=" + network.id
	neutron.get(path+"&description=odd").is(200).holds("ports", "id", ports[0].id, ports[2].id)
	neutron.get(path+"&description=od").is(200).holds("ports", "id")
	neutron.get("/ports?id="+ports[0].id+"&id="+ports[1].id).is(200).holds("ports", "id", ports[0].id, ports[1].id)
	neutron.get("/ports?fields=id&id="+ports[0].id).is(200).has("ports", `[{"id":"`+ports[0].id+`"}]`)
	neutron.get("/ports?nonsense=1").is(400)
	neutron.get(path + "&limit=1&marker=" + noSuchID).is(404)

	ids := slices.Sorted(slices.Values([]string{ports[0].id, ports[1].id, ports[2].id}))
	page := neutron.get(path + "&limit=2").is(200)
	page.has("ports.0.id", ids[0], "ports.1.id", ids[1], "ports_links.0.rel", "next")
	last := neutron.get(page.text("ports_links.0.href")).is(200)
	last.holds("ports", "id", ids[2])
	if last.text("ports_links.0.rel") == "next" {
		t.Error("a page that is not full has a next one")
	}
}

func TestSubnets(t *testing.T) {
	c := connect(t)
	neutron := c.neutron()
	network, subnet := c.lan()
	subnet.has("gateway_ip", "10.77.0.1", "enable_dhcp", "true", "allocation_pools", `[{"end":"10.77.0.254","start":"10.77.0.2"}]`,
		"dns_nameservers", "[]", "ipv6_address_mode", "null")
	network.read().has("subnets.0", subnet.id)
	subnet.update(`"dns_nameservers": ["192.0.2.9", "192.0.2.1"]`).is(200).has("subnet.dns_nameservers", `["192.0.2.9","192.0.2.1"]`)
	subnet.update(`"cidr": "10.78.0.0/24"`).is(400)
	c.subnet(network, "10.77.1.0/24", `, "gateway_ip": null`).has("gateway_ip", "null", "allocation_pools.0.start", "10.77.1.1")
	c.slaacSubnet(network).has("gateway_ip", "fd00:c0::", "allocation_pools.0.start", "fd00:c0::1")

	for fields, status := range map[string]int{
		`"ip_version": 4, "cidr": "10.77.0.128/25"`: 400,
		`"ip_version": 6, "cidr": "10.77.9.0/24"`:   400,
		`"ip_version": 4, "cidr": "10.77.9.0/24", "allocation_pools": [{"start": "10.77.9.1", "end": "10.77.9.9"}]`:   409,
		`"ip_version": 4, "cidr": "10.77.9.0/24", "allocation_pools": [{"start": "10.77.9.2", "end": "10.77.9.255"}]`: 400,
		`"ip_version": 6, "cidr": "fd00:c1::/80", "ipv6_ra_mode": "slaac", "ipv6_address_mode": "slaac"`:              400,
		`"ip_version": 6, "cidr": "fd00:c1::/64", "ipv6_address_mode": "slaac", "enable_dhcp": false`:                 400,
	} {
		neutron.refuses(status, "/subnets", "subnet", `"name": %q, "network_id": %q, %s`, newName(), network.id, fields)
	}
}

func TestNeutronRefusesDeletingOutOfOrder(t *testing.T) {
	c := connect(t)
	network, subnet := c.lan()
	group, router := c.securityGroup(), c.router()
	port := c.port(network, `, "security_groups": [%q]`, group.id)
	link := c.addInterface(router, subnet).is(200)
	network.delete().is(409).has("NeutronError.type", "NetworkInUse")
	subnet.delete().is(409).has("NeutronError.type", "SubnetInUse")
	group.delete().is(409).has("NeutronError.type", "SecurityGroupInUse")
	router.delete().is(409).has("NeutronError.type", "RouterInUse")
	c.neutron().delete("/ports/"+link.text("port_id")).is(409).has("NeutronError.type", "ServicePortInUse")

	c.removeInterface(router, subnet).is(200)
	for _, r := range []resource{router, port, group, network} {
		r.delete().is(204)
	}
	subnet.delete().is(404)
}
