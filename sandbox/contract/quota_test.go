package contract

import (
	"strings"
	"testing"
)

// Each test asks for more than the whole quota in one call, so that nothing is made and nobody else runs short.

func (c *cloud) limit(v value, path string) int {
	c.t.Helper()
	limit := v.number(path)
	if limit < 0 {
		c.t.Skipf("%s is unlimited", path)
	}
	return limit
}

func TestNovaQuota(t *testing.T) {
	c := connect(t)
	nova := c.nova("2.67")
	limits := nova.get("/limits").is(200).at("limits.absolute")
	details := nova.get("/os-quota-sets/" + c.project + "/detail").is(200).at("quota_set")
	for resource, name := range map[string]string{
		"instances": "maxTotalInstances", "cores": "maxTotalCores", "ram": "maxTotalRAMSize",
		"server_groups": "maxServerGroups", "server_group_members": "maxServerGroupMembers",
	} {
		details.has(resource+".limit", limits.text(name)).number(resource + ".in_use")
	}
	nova.put("/os-quota-sets/"+c.project, `{"quota_set": {}}`).is(403)
	nova.refuses(403, "/servers", "server", `%s, "networks": "none", "min_count": %d`, c.serverFields(newName()), c.limit(limits, "maxTotalInstances")+1).
		says("Quota exceeded for")
}

func TestNeutronQuota(t *testing.T) {
	c := connect(t)
	neutron, name := c.neutron(), newName()
	c.network()
	details := neutron.get("/quotas/" + c.project + "/details.json").is(200).at("quota")
	limits := neutron.get("/quotas/" + c.project).is(200).at("quota")
	for _, resource := range []string{"network", "subnet", "router", "port", "floatingip", "security_group", "security_group_rule"} {
		details.has(resource+".limit", limits.text(resource)).number(resource + ".reserved")
	}
	if details.number("network.used") < 1 {
		t.Error("the new network is not counted")
	}
	neutron.get("/quotas/0123456789abcdef0123456789abcdef").is(403)

	one := `{"name": "` + name + `"}`
	neutron.post("/networks", `{"networks": [%s]}`, strings.Repeat(one+",", c.limit(limits, "network"))+one).is(409).has("NeutronError.type", "OverQuota")
	neutron.get("/networks?name="+name).is(200).has("networks", "[]")
}

func TestCinderQuota(t *testing.T) {
	c := connect(t)
	cinder := c.cinder()
	limits := cinder.get("/limits").is(200).at("limits.absolute")
	cinder.get("/os-quota-sets/"+c.project+"?usage=true").is(200).at("quota_set").
		has("volumes.limit", limits.text("maxTotalVolumes"), "gigabytes.limit", limits.text("maxTotalVolumeGigabytes")).number("gigabytes.in_use")
	cinder.refuses(413, "/volumes", "volume", `"name": %q, "size": %d`, newName(), c.limit(limits, "maxTotalVolumeGigabytes")+1).has("overLimit.code", "413")
}

func TestOctaviaQuota(t *testing.T) {
	c := connect(t)
	c.octavia().get("/quotas/" + c.project).is(200).number("quota.load_balancer")
	c.octavia().get("/quotas/0123456789abcdef0123456789abcdef").is(403)
}
