package contract

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestNovaMicroversions(t *testing.T) {
	c := connect(t)
	c.nova("2.1").get("/").is(200).has("version.id", "v2.1", "version.min_version", "2.1", "version.status", "CURRENT")
	c.nova("2.999").get("/flavors").is(406)
	c.nova("nonsense").get("/flavors").is(400)
	if got := c.nova("2.67").get("/flavors").is(200).header.Get("OpenStack-API-Version"); got != "compute 2.67" {
		t.Errorf("answered as %q", got)
	}
}

func TestFlavorsAndZones(t *testing.T) {
	c := connect(t)
	flavor := c.flavor()
	path := "/flavors/" + flavor.text("id")
	c.nova("2.60").get(path).is(200).has("flavor.name", flavor.text("name"), "flavor.extra_specs", absent)
	c.nova("2.61").get(path).is(200).has("flavor.extra_specs", c.nova("2.1").get(path+"/os-extra_specs").is(200).text("extra_specs"))
	c.nova("2.1").get("/flavors/"+newName()).is(404).has("itemNotFound.code", "404")
	c.nova("2.1").get("/flavors/detail?limit=1").is(200).has("flavors_links.0.rel", "next", "flavors.1", absent)
	c.nova("2.1").get("/os-availability-zone").is(200).has("availabilityZoneInfo.0.zoneState.available", "true", "availabilityZoneInfo.0.hosts", "null")
}

func TestServerGroupPolicies(t *testing.T) {
	c := connect(t)
	const path, key = "/os-server-groups", "server_group"
	const list, single = `"name": %q, "policies": ["soft-anti-affinity"]`, `"name": %q, "policy": "soft-anti-affinity"`
	c.nova("2.14").refuses(400, path, key, list, newName())
	c.nova("2.15").create(path, key, list, newName()).has("policies", `["soft-anti-affinity"]`, "policy", absent, "members", "[]")
	c.nova("2.63").refuses(400, path, key, single, newName())
	c.nova("2.64").refuses(400, path, key, list, newName())
	group := c.nova("2.64").create(path, key, single, newName())
	group.has("policy", "soft-anti-affinity", "policies", absent)
	if !slices.Contains(c.nova("2.64").get(path).is(200).column("server_groups", "id"), group.id) {
		t.Error("the group is not listed")
	}
	// Paging is by offset, with no link to say that there is more.
	c.nova("2.64").get(path+"?limit=1").is(200).has("server_groups.1", absent, "server_groups_links", absent)
	c.nova("2.64").get(path+"?offset=100000").is(200).has("server_groups", "[]")
}

func TestServerRequestsAreChecked(t *testing.T) {
	c := connect(t)
	fields := c.serverFields(newName())
	refuses := func(microversion, more string, args ...any) answer {
		t.Helper()
		return c.nova(microversion).refuses(400, "/servers", "server", `%s, "networks": "none", %s`, fields, fmt.Sprintf(more, args...))
	}
	refuses("2.51", `"tags": ["a"]`)
	for _, tag := range []string{strings.Repeat("x", 61), "a/b", "a,b"} {
		refuses("2.67", `"tags": [%q]`, tag)
	}
	refuses("2.67", `"metadata": {"a": %q}`, strings.Repeat("x", 256))
	refuses("2.67", `"metadata": {"a/b": "c"}`)
	refuses("2.67", `"availability_zone": %q`, newName())
	refuses("2.67", `"key_name": %q`, newName())
	refuses("2.67", `"nonsense": 1`)
	refuses("2.89", `"hostname": "a"`)
	c.nova("2.37").refuses(400, "/servers", "server", "%s", fields).says("'networks' is a required property")
	c.nova("2.67").refuses(400, "/servers", "server", `%s, "networks": [{"port": %q}]`, fields, noSuchID)

	tooLong := base64.StdEncoding.EncodeToString(make([]byte, 49150))
	refuses("2.67", `"user_data": %q`, tooLong).says(tooLong)
}

func TestServerLifecycle(t *testing.T) {
	c := connect(t)
	nova, name := c.nova("2.67"), newName()
	network, _ := c.lan()
	port := c.port(network, "")
	server := nova.create("/servers", "server", `%s, "networks": [{"port": %q}, {"uuid": %q}], "config_drive": true,
		"tags": [%q], "metadata": {"a": "1"}, "user_data": %q`,
		c.serverFields(name), port.id, network.id, strings.Repeat("x", 60), base64.StdEncoding.EncodeToString(make([]byte, 49149)))
	server.has("status", absent, "name", absent)
	server.read().has("status", "BUILD", "addresses", "{}", "metadata.a", "1")
	nova.post(server.path+"/metadata", `{"metadata": {"b": "2"}}`).is(409)

	active := server.reaches("status", "ACTIVE", "ERROR")
	active.has("status", "ACTIVE", "name", name, "tenant_id", c.project, "config_drive", "True", "tags.0", strings.Repeat("x", 60),
		"image.id", c.image().text("id"), "flavor.original_name", c.flavor().text("name"), "flavor.id", absent, "fault", absent,
		"OS-EXT-STS:task_state", "null", "OS-EXT-STS:power_state", "1", "OS-EXT-SRV-ATTR:user_data", absent,
		"addresses."+network.text("name")+".0.addr", port.text("fixed_ips.0.ip_address"),
		"addresses."+network.text("name")+".0.OS-EXT-IPS:type", "fixed")
	active.hasTime("created", time.RFC3339)
	if len(active.text("hostId")) != 56 {
		t.Errorf("hostId is %q", active.text("hostId"))
	}
	c.nova("2.25").get(server.path).is(200).has("server.flavor.id", c.flavor().text("id"), "server.tags", absent)
	port.reaches("status", "ACTIVE").has("device_id", server.id, "device_owner", "compute:"+active.text("OS-EXT-AZ:availability_zone"))
	nova.refuses(409, "/servers", "server", `%s, "networks": [{"port": %q}]`, c.serverFields(newName()), port.id)

	checkLabels(server)
	checkPower(server)

	// The port that was made beforehand outlives the server, and the one that Nova made does not.
	server.delete().is(204)
	server.remove()
	port.read().has("device_id", "", "device_owner", "")
	c.neutron().get("/ports?device_id="+server.id).is(200).holds("ports", "id")
	port.delete().is(204)
	network.delete().is(204)
}

func checkLabels(server resource) {
	nova, metadata := server.api, server.path+"/metadata"
	nova.post(metadata, `{"metadata": {"b": "2"}}`).is(200).has("metadata", `{"a":"1","b":"2"}`)
	nova.put(metadata+"/c", `{"meta": {"c": "3"}}`).is(200)
	nova.delete(metadata + "/a").is(204)
	nova.delete(metadata + "/a").is(404)
	nova.get(metadata).is(200).has("metadata", `{"b":"2","c":"3"}`)
	nova.put(metadata, `{"metadata": {"d": ""}}`).is(200).has("metadata", `{"d":""}`)

	nova.put(server.path+"/tags", `{"tags": ["a"]}`).is(200)
	nova.put(server.path+"/tags/b", "").is(201)
	nova.put(server.path+"/tags/b", "").is(204)
	nova.delete(server.path + "/tags/a").is(204)
	server.read().has("tags", `["b"]`)
}

func checkPower(server resource) {
	act := func(body string) answer { return server.api.post(server.path+"/action", "%s", body) }
	act(`{"os-start": null}`).is(409)
	act(`{"os-stop": null}`).is(202)
	server.reaches("status", "SHUTOFF").has("OS-EXT-STS:power_state", "4")
	act(`{"os-stop": null}`).is(409)
	act(`{"reboot": {"type": "SOFT"}}`).is(409)
	act(`{"os-start": null}`).is(202)
	server.reaches("status", "ACTIVE")
	act(`{"reboot": {"type": "HARD"}}`).is(202)
	server.reaches("status", "ACTIVE")
	server.api.get(server.path+"/os-instance-actions").is(200).holds("instanceActions", "action", "create", "stop", "start", "reboot")
}

func TestServerLists(t *testing.T) {
	c := connect(t)
	nova, name := c.nova("2.67"), newName()
	first := nova.create("/servers", "server", `%s, "networks": "none", "tags": [%q]`, c.serverFields(name), name)
	first.reaches("status", "ACTIVE")
	second := nova.create("/servers", "server", `%s, "networks": "none"`, c.serverFields(name+"-2"))
	second.reaches("status", "ACTIVE")

	named := "/servers/detail?name=" + name
	nova.get(named).is(200).holds("servers", "id", first.id, second.id)
	nova.get(named+url.QueryEscape("$")).is(200).holds("servers", "id", first.id)
	nova.get(named+"&status=SHUTOFF").is(200).holds("servers", "id")
	c.nova("2.26").get(named+"&tags="+name).is(200).holds("servers", "id", first.id)
	c.nova("2.25").get(named+"&tags="+name).is(200).holds("servers", "id", first.id, second.id)
	c.nova("2.74").get(named + "&nonsense=1").is(200)
	c.nova("2.75").get(named + "&nonsense=1").is(400)
	nova.get(named + "&all_tenants=1").is(403)
	nova.get(named + "&marker=" + noSuchID).is(400)

	// The newest comes first, and a marker still works when its server has gone.
	page := nova.get(named + "&limit=1").is(200)
	page.holds("servers", "id", second.id)
	nova.post(second.path+"/action", `{"forceDelete": null}`).is(202)
	second.remove()
	nova.get(page.text("servers_links.0.href")).is(200).holds("servers", "id", first.id)
	nova.get(named+"&changes-since=2020-01-01T00:00:00Z").is(200).holds("servers", "status", "ACTIVE", "DELETED")
}

func TestAntiAffinityThatCannotBeMet(t *testing.T) {
	c := connect(t)
	nova := c.nova("2.67")
	zone := nova.first("/os-availability-zone", "availabilityZoneInfo").text("zoneName")
	group := nova.create("/os-server-groups", "server_group", `"name": %q, "policy": "anti-affinity"`, newName())
	var hosts []string
	for range 4 {
		server := nova.adopt("/servers", "server", nova.post("/servers", `{"server": {%s, "networks": "none", "availability_zone": %q},
			"os:scheduler_hints": {"group": %q}}`, c.serverFields(newName()), zone, group.id).is(202))
		settled := server.reaches("status", "ACTIVE", "ERROR")
		if settled.text("status") == "ACTIVE" {
			if slices.Contains(hosts, settled.text("hostId")) {
				t.Fatal("two members share a host")
			}
			hosts = append(hosts, settled.text("hostId"))
			continue
		}
		settled.has("hostId", "", "fault.code", "500", "fault.message", "No valid host was found. There are not enough hosts available.")
		nova.put(server.path+"/tags/a", "").is(409)
		nova.post(server.path+"/metadata", `{"metadata": {"a": "1"}}`).is(409)
		if members := group.read().list("members"); len(members) != len(hosts)+1 {
			t.Errorf("the group has %d members, want the failed server among %d", len(members), len(hosts)+1)
		}
		group.delete().is(204) // Members do not keep it.
		return
	}
	t.Skipf("zone %s has too many hosts to fill", zone)
}
