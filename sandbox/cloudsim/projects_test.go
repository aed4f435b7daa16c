package cloudsim_test

import (
	"fmt"
	"strings"
	"testing"

	"kubestead/sandbox/cloudsim"
)

func TestProjectsAreApart(t *testing.T) {
	cloud := cloudsim.New(cloudsim.Options{})
	member, other, admin := login(t, cloud, "sandbox"), login(t, cloud, "sandbox-other"), login(t, cloud, "sandbox-admin")
	network, subnet := member.subnet("10.0.0.0/24")
	port := member.port(network)
	server := member.server("a", `"networks": [{"port": "`+port+`"}], "user_data": "c2VjcmV0"`)
	balancer := member.want(201, "POST "+balancers, `{"loadbalancer": {"vip_subnet_id": %q}}`, subnet).text("loadbalancer.id")

	for path, status := range map[string]int{server: 404, networks + "/" + network: 404, "/network/v2.0/ports/" + port: 404, balancers + "/" + balancer: 403} {
		other.want(status, "GET "+path)
		other.want(status, "DELETE "+path)
		admin.want(200, "GET "+path)
	}
	for key, path := range map[string]string{"servers": "/compute/v2.1/servers", "ports": "/network/v2.0/ports", "loadbalancers": balancers} {
		other.want(200, "GET "+path).has(key+".#", "0")
	}
	other.want(400, "GET /volume/v3/"+cloud.ProjectID("sandbox")+"/volumes")

	member.want(200, "GET "+server).has("server.OS-EXT-SRV-ATTR:user_data", "<nil>")
	admin.want(200, "GET /compute/v2.1/servers/detail").has("servers.#", "0")
	admin.want(200, "GET /compute/v2.1/servers/detail?all_tenants=1&project_id="+cloud.ProjectID("sandbox")).has("servers.0.OS-EXT-SRV-ATTR:user_data", "c2VjcmV0")
	admin.want(200, "GET /compute/v2.1/servers/detail?all_tenants=1&project_id="+cloud.ProjectID("sandbox-other")).has("servers.#", "0")
}

func TestQuotasSetByTheOperator(t *testing.T) {
	cloud := cloudsim.New(cloudsim.Options{})
	member, admin, project := login(t, cloud, "sandbox"), login(t, cloud, "sandbox-admin"), cloud.ProjectID("sandbox")
	network, subnet := member.subnet("10.0.0.0/24")
	const nova, neutron = "/compute/v2.1/os-quota-sets/", "/network/v2.0/quotas/"
	cinder := "/volume/v3/" + cloud.ProjectID("sandbox-admin") + "/os-quota-sets/"
	group := member.want(200, "POST /compute/v2.1/os-server-groups", `{"server_group": {"name": "g", "policy": "affinity"}}`).text("server_group.id")
	server := strings.TrimSuffix(member.serverBody("a", noNetworks), "}") + `, "os:scheduler_hints": {"group": "` + group + `"}}`

	for _, test := range []struct {
		quota, resource, collection, body string
		refusal                           int
	}{
		{nova, "instances", "/compute/v2.1/servers", server, 403},
		{nova, "cores", "/compute/v2.1/servers", server, 403},
		{nova, "ram", "/compute/v2.1/servers", server, 403},
		{nova, "server_group_members", "/compute/v2.1/servers", server, 403},
		{nova, "server_groups", "/compute/v2.1/os-server-groups", `{"server_group": {"name": "g", "policy": "affinity"}}`, 403},
		{neutron, "port", "/network/v2.0/ports", `{"port": {"network_id": "` + network + `"}}`, 409},
		{neutron, "security_group_rule", "/network/v2.0/security-groups", `{"security_group": {}}`, 409},
		{cinder, "volumes", "/volume/v3/" + project + "/volumes", `{"volume": {"size": 1}}`, 413},
		{"/load-balancer/v2/lbaas/quotas/", "load_balancer", balancers, `{"loadbalancer": {"vip_subnet_id": "` + subnet + `"}}`, 403},
	} {
		limit := func(n int) {
			body := fmt.Sprintf(`{"quota": {%q: %d}, "quota_set": {%[1]q: %[2]d}}`, test.resource, n)
			if got := admin.send("PUT", test.quota+project, body); got.Code >= 300 {
				t.Fatalf("%s: %s", test.resource, got.Body)
			}
		}
		limit(0)
		member.want(test.refusal, "POST "+test.collection, "%s", test.body)
		limit(-1)
		if got := member.send("POST", test.collection, test.body); got.Code >= 300 {
			t.Errorf("%s, unlimited: %s", test.resource, got.Body)
		}
	}
}

func TestAddressesFollowTheOrderOfInterfaces(t *testing.T) {
	c := login(t, cloudsim.New(cloudsim.Options{}), "sandbox")
	provider := c.want(200, "GET "+networks+"?name=provider").text("networks.0.id")
	own, _ := c.subnet("10.0.0.0/24")
	body := c.send("GET", c.server("a", fmt.Sprintf(`"networks": [{"uuid": %q}, {"uuid": %q}]`, provider, own)), "").Body.String()
	if !strings.Contains(body, `"addresses":{"provider":[`) || !strings.Contains(body, `],"net":[`) {
		t.Errorf("got %s", body)
	}
}

// The time for each server should not grow with their number: try -benchtime=500x and 5000x.
func BenchmarkServerWithPort(b *testing.B) {
	cloud := cloudsim.New(cloudsim.Options{})
	c, admin, project := login(b, cloud, "sandbox"), login(b, cloud, "sandbox-admin"), cloud.ProjectID("sandbox")
	admin.want(200, "PUT /compute/v2.1/os-quota-sets/"+project, `{"quota_set": {"instances": -1, "cores": -1, "ram": -1}}`)
	admin.want(200, "PUT /network/v2.0/quotas/"+project, `{"quota": {"port": -1}}`)
	network, _ := c.subnet("10.0.0.0/8")
	body := c.serverBody("a", `"networks": [{"port": %q}]`)
	for b.Loop() {
		c.want(202, "POST /compute/v2.1/servers", body, c.port(network))
	}
}
