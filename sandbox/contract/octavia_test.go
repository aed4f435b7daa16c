package contract

import (
	"slices"
	"testing"
)

const balancersPath, balancerKey = "/loadbalancers", "loadbalancer"

func (c *cloud) octaviaWith(provider string) api {
	octavia := c.octavia()
	if !slices.Contains(octavia.get("/providers").is(200).column("providers", "name"), provider) {
		c.t.Skipf("the cloud has no %s provider", provider)
	}
	return octavia
}

func settle(balancer resource) value {
	balancer.t.Helper()
	return balancer.reaches("provisioning_status", "ACTIVE", "ERROR").has("provisioning_status", "ACTIVE")
}

func TestPopulatedAmphoraOnAGivenPort(t *testing.T) {
	c := connect(t)
	octavia, name, group := c.octaviaWith("amphora"), newName(), c.securityGroup()
	network, subnet := c.lan()
	vip := c.port(network, `, "security_groups": [%q]`, group.id)
	balancer := octavia.create(balancersPath, balancerKey, `"name": %q, "provider": "amphora", "vip_port_id": %q, "description": "mark", "tags": [%[1]q],
		"listeners": [{"name": "api", "protocol": "TCP", "protocol_port": 6443, "allowed_cidrs": ["192.0.2.0/24"], "timeout_client_data": 3600000,
			"default_pool": {"name": "api", "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN",
				"healthmonitor": {"type": "HTTPS", "url_path": "/readyz", "delay": 5, "timeout": 3, "max_retries": 2},
				"members": [{"name": "a", "address": "10.77.0.11", "protocol_port": 6443, "subnet_id": %[3]q}]}}]`, name, vip.id, subnet.id)
	balancer.has("provisioning_status", "PENDING_CREATE", "vip_address", vip.text("fixed_ips.0.ip_address"), "vip_subnet_id", subnet.id)
	balancer.update(`"description": "early"`).is(409)
	octavia.delete(balancer.path + "?cascade=true").is(409)
	octavia.post("/listeners", `{"listener": {"loadbalancer_id": %q, "protocol": "TCP", "protocol_port": 80}}`, balancer.id).is(409)

	active := settle(balancer)
	active.hasTime("created_at", "2006-01-02T15:04:05")
	octavia.get(balancersPath+"?tags="+name).is(200).holds("loadbalancers", "id", balancer.id)
	octavia.get(balancersPath+"?limit=1&project_id="+c.project+"&name="+name).is(200).has("loadbalancers.0.description", "mark", "loadbalancers_links.0.rel", "next")
	octavia.get(balancersPath + "?nonsense=1").is(400)
	listener, pool := active.text("listeners.0.id"), active.text("pools.0.id")
	octavia.get("/listeners?loadbalancer_id="+balancer.id).is(200).at("listeners.0").has("id", listener, "default_pool_id", pool,
		"allowed_cidrs", `["192.0.2.0/24"]`, "timeout_client_data", "3600000", "timeout_member_data", "50000", "loadbalancers.0.id", balancer.id)
	pools := octavia.get("/pools?loadbalancer_id=" + balancer.id).is(200)
	pools.has("pools.0.id", pool, "pools.0.listeners.0.id", listener)
	octavia.get("/healthmonitors/"+pools.text("pools.0.healthmonitor_id")).is(200).at("healthmonitor").
		has("url_path", "/readyz", "expected_codes", "200", "http_method", "GET", "max_retries_down", "3", "pools.0.id", pool)

	// What came in the create call stays pending under an ACTIVE balancer, and only an update frees it. A bug of Zed.
	pools.has("pools.0.provisioning_status", "PENDING_CREATE")
	octavia.put("/pools/"+pool+"/members", `{"members": []}`).is(409).says("Pool " + pool + " is immutable")
	octavia.get("/listeners/"+listener).has("listener.provisioning_status", "PENDING_CREATE")
	octavia.put("/pools/"+pool, `{"pool": {"description": ""}}`).is(200)
	settle(balancer)
	octavia.get("/listeners/"+listener).has("listener.provisioning_status", "ACTIVE")
	checkBatchUpdate(balancer, "/pools/"+pool+"/members")

	// Octavia puts a group of its own on the port, and the amphora has a port on the subnet.
	if taken := vip.read().has("device_id", "", "name", vip.text("name")); taken.text("security_groups.0") == group.id || len(taken.list("security_groups")) != 1 {
		t.Errorf("the VIP's port has the groups %s", taken.text("security_groups"))
	}
	if !slices.ContainsFunc(c.neutron().get("/ports?network_id="+network.id).list("ports"), func(p value) bool {
		return p.text("project_id") != c.project && p.text("allowed_address_pairs.0.ip_address") == balancer.text("vip_address")
	}) {
		t.Error("no port of the amphora is on the network")
	}

	balancer.delete().is(400)
	octavia.delete(balancer.path + "?cascade=true").is(204)
	balancer.read().has("provisioning_status", "PENDING_DELETE")
	balancer.remove()
	octavia.get("/pools/" + pool).is(404)
	vip.read().has("security_groups", "[]")
}

func checkBatchUpdate(balancer resource, members string) {
	octavia := balancer.api
	old := octavia.get(members).is(200).text("members.0.id")
	const a, b = `{"name": "renamed", "address": "10.77.0.11", "protocol_port": 6443}`, `{"name": "b", "address": "10.77.0.12", "protocol_port": 6443}`
	octavia.put(members, `{"members": [%s, %s]}`, a, b).is(202)
	settle(balancer)
	octavia.get(members).is(200).holds("members", "name", "renamed", "b")
	octavia.get(members+"/"+old).is(200).has("member.name", "renamed", "member.weight", "1")
	octavia.put(members, `{"members": [%s]}`, b).is(202)
	settle(balancer)
	octavia.get(members).is(200).holds("members", "name", "b")
}

func TestAmphoraBuiltStepByStep(t *testing.T) {
	c := connect(t)
	octavia := c.octaviaWith("amphora")
	network, subnet := c.lan()
	c.slaacSubnet(network)
	balancer := octavia.create(balancersPath, balancerKey, `"name": %q, "provider": "amphora", "vip_subnet_id": %q`, newName(), subnet.id)
	vip := "/ports/" + settle(balancer).has("additional_vips", "[]").text("vip_port_id")
	c.neutron().get(vip).is(200).at("port").has("device_owner", "Octavia", "device_id", "lb-"+balancer.id, "project_id", c.project)
	step := func(got answer, status int) answer {
		t.Helper()
		defer settle(balancer)
		return got.is(status)
	}

	const listenerBody = `{"listener": {"loadbalancer_id": %q, "protocol": "TCP", "protocol_port": 443}}`
	listener := step(octavia.post("/listeners", listenerBody, balancer.id), 201).has("listener.allowed_cidrs", "null").text("listener.id")
	octavia.post("/listeners", listenerBody, balancer.id).is(409)
	allow := func(cidrs string) answer {
		return octavia.put("/listeners/"+listener, `{"listener": {"allowed_cidrs": %s}}`, cidrs)
	}
	allow(`["2001:db8::/32"]`).is(400)
	step(allow(`["192.0.2.7/24"]`), 200)
	octavia.get("/listeners/"+listener).has("listener.allowed_cidrs", `["192.0.2.0/24"]`)
	step(allow(`[]`), 200)
	octavia.get("/listeners/"+listener).has("listener.allowed_cidrs", "null")

	const poolBody = `{"pool": {"listener_id": %q, "protocol": %q, "lb_algorithm": %q}}`
	octavia.post("/pools", poolBody, listener, "UDP", "ROUND_ROBIN").is(400)
	octavia.post("/pools", poolBody, listener, "TCP", "SOURCE_IP_PORT").is(501)
	pool := step(octavia.post("/pools", poolBody, listener, "TCP", "ROUND_ROBIN"), 201).text("pool.id")
	octavia.post("/pools", poolBody, listener, "TCP", "ROUND_ROBIN").is(409)

	const memberBody = `{"member": {"address": "10.77.0.11", "protocol_port": 443}}`
	step(octavia.post("/pools/"+pool+"/members", memberBody), 201)
	octavia.post("/pools/"+pool+"/members", memberBody).is(409)

	const monitorBody = `{"healthmonitor": {"pool_id": %q, "type": "TCP", "delay": 5, "timeout": 3, "max_retries": %s}}`
	octavia.post("/healthmonitors", monitorBody, pool, "11").is(400)
	octavia.post("/healthmonitors", monitorBody, pool, `2, "url_path": "/"`).is(400)
	step(octavia.post("/healthmonitors", monitorBody, pool, "2"), 201)
	octavia.post("/healthmonitors", monitorBody, pool, "2").is(409)

	step(octavia.delete("/listeners/"+listener), 204)
	octavia.get("/pools/"+pool).is(200).has("pool.listeners", "[]")
	subnet.delete().is(409)
	balancer.remove()
	c.neutron().get(vip).is(404)
}

func TestBalancerRequestsAreChecked(t *testing.T) {
	c := connect(t)
	octavia := c.octaviaWith("amphora")
	network, subnet := c.lan()
	c.slaacSubnet(network)
	c.sweepPorts(network)
	for _, fields := range []string{
		`"provider": "amphora"`,
		`"provider": "nonsense", "vip_subnet_id": "` + subnet.id + `"`,
		`"vip_subnet_id": "` + noSuchID + `"`,
		`"vip_port_id": "` + c.port(network, "").id + `"`, // It has two addresses.
	} {
		octavia.refuses(400, balancersPath, balancerKey, `"name": %q, %s`, newName(), fields)
	}

	// A pool needs a name here. The refusal comes after the VIP's port was made, and leaves it behind.
	octavia.refuses(400, balancersPath, balancerKey, `"name": %q, "provider": "amphora", "vip_subnet_id": %q, "listeners":
		[{"protocol": "TCP", "protocol_port": 80, "default_pool": {"protocol": "TCP", "lb_algorithm": "ROUND_ROBIN"}}]`, newName(), subnet.id)
	c.neutron().get("/ports?device_owner=Octavia&network_id="+network.id).is(200).holds("ports", "admin_state_up", "false")
}

func TestOVNProvider(t *testing.T) {
	c := connect(t)
	octavia := c.octaviaWith("ovn")
	network, subnet := c.lan()
	c.sweepPorts(network)
	const fields = `"name": %q, "provider": "ovn", "vip_subnet_id": %q, "listeners": [{"protocol": "TCP", "protocol_port": 6443 %s,
		"default_pool": {"name": "api", "protocol": "TCP", "lb_algorithm": %q, "healthmonitor": {"type": %q, "delay": 5, "timeout": 3, "max_retries": 2}}}]`
	octavia.refuses(501, balancersPath, balancerKey, fields, newName(), subnet.id, "", "ROUND_ROBIN", "TCP")
	octavia.refuses(501, balancersPath, balancerKey, fields, newName(), subnet.id, "", "SOURCE_IP_PORT", "HTTPS")
	octavia.refuses(501, balancersPath, balancerKey, fields, newName(), subnet.id, `, "allowed_cidrs": ["192.0.2.0/24"]`, "SOURCE_IP_PORT", "TCP")
	settle(octavia.create(balancersPath, balancerKey, fields, newName(), subnet.id, "", "SOURCE_IP_PORT", "TCP"))
}
