package contract

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
)

func TestPortAddresses(t *testing.T) {
	c := connect(t)
	neutron, network := c.neutron(), c.network()
	subnet := c.subnet(network, "10.77.0.0/24", `, "enable_dhcp": false, "allocation_pools": [{"start": "10.77.0.10", "end": "10.77.0.10"}]`)
	port := c.port(network, "")
	port.has("status", "DOWN", "device_id", "", "fixed_ips.0.ip_address", "10.77.0.10", "fixed_ips.0.subnet_id", subnet.id)
	refuses := func(status int, more string) answer {
		t.Helper()
		return neutron.refuses(status, "/ports", "port", `"name": %q, "network_id": %q %s`, newName(), network.id, more)
	}
	refuses(409, "").has("NeutronError.type", "IpAddressGenerationFailure")
	refuses(409, `, "fixed_ips": [{"ip_address": "10.77.0.10"}]`).has("NeutronError.type", "IpAddressAlreadyAllocated")
	refuses(400, `, "fixed_ips": [{"ip_address": "10.78.0.10"}]`).has("NeutronError.type", "InvalidIpForNetwork")

	outsidePool := c.port(network, `, "fixed_ips": [{"ip_address": "10.77.0.5"}]`)
	neutron.get("/ports?fixed_ips=ip_address%3D10.77.0.5&fixed_ips=subnet_id%3D"+subnet.id).is(200).holds("ports", "id", outsidePool.id)
	c.port(network, `, "fixed_ips": []`).has("fixed_ips", "[]")
	port.delete().is(204)
	c.port(network, "").has("fixed_ips.0.ip_address", "10.77.0.10")
}

func TestPortsOnASLAACSubnet(t *testing.T) {
	c := connect(t)
	network, v4 := c.lan()
	early := c.port(network, "")
	v6 := c.slaacSubnet(network)
	early.read().holds("fixed_ips", "subnet_id", v4.id, v6.id)

	port := c.port(network, `, "fixed_ips": [{"subnet_id": %q}]`, v6.id)
	mac, err := net.ParseMAC(port.text("mac_address"))
	c.check(err)
	eui64 := netip.MustParseAddr(fmt.Sprintf("fd00:c0::%x:%xff:fe%x:%x", []byte{mac[0] ^ 2, mac[1]}, []byte(mac[2:3]), []byte(mac[3:4]), []byte(mac[4:])))
	port.holds("fixed_ips", "ip_address", eui64.String())

	c.port(network, "").holds("fixed_ips", "subnet_id", v4.id, v6.id)
	c.port(network, `, "fixed_ips": [{"subnet_id": %q}]`, v4.id).holds("fixed_ips", "subnet_id", v4.id, v6.id)
	c.neutron().refuses(400, "/ports", "port", `"name": %q, "network_id": %q, "fixed_ips": [{"subnet_id": %q, "ip_address": "fd00:c0::5"}]`, newName(), network.id, v6.id)

	// Its addresses do not keep such a subnet in use.
	v6.delete().is(204)
	early.read().holds("fixed_ips", "subnet_id", v4.id)
}

func TestBulkPorts(t *testing.T) {
	c := connect(t)
	neutron := c.neutron()
	network, _ := c.lan()
	c.sweepPorts(network)
	bulk := func() answer {
		return neutron.post("/ports", `{"ports": [{"name": "contract-a", "network_id": %q}, {"name": "contract-b", "network_id": %[1]q}]}`, network.id)
	}
	bulk().is(201).holds("ports", "name", "contract-a", "contract-b")
	c.slaacSubnet(network)
	bulk().is(500) // A bug of Zed.
}

func TestPortSecurity(t *testing.T) {
	c := connect(t)
	neutron, group := c.neutron(), c.securityGroup()
	network, _ := c.lan()
	standard := neutron.first("/security-groups?name=default&project_id="+c.project, "security_groups")
	port := c.port(network, "")
	port.has("port_security_enabled", "true", "security_groups", `["`+standard.text("id")+`"]`, "allowed_address_pairs", "[]")
	c.port(network, `, "security_groups": []`).has("security_groups", "[]")
	if same := port.update(`"name": %q`, port.text("name")).is(200); same.number("port.revision_number") <= port.number("revision_number") {
		t.Error("an update that changes nothing is not a revision")
	}
	port.update(`"security_groups": [%q]`, noSuchID).is(404)
	port.update(`"security_groups": [%q]`, group.id).is(200)
	neutron.get("/ports?security_groups="+group.id).is(200).holds("ports", "id", port.id)
	port.update(`"port_security_enabled": false`).is(409)

	port.update(`"allowed_address_pairs": [{"ip_address": "10.77.0.5"}, {"ip_address": "10.77.0.6/32"}]`).is(200)
	port.read().has("allowed_address_pairs.0.mac_address", port.text("mac_address")).holds("allowed_address_pairs", "ip_address", "10.77.0.5", "10.77.0.6/32")
	port.update(`"allowed_address_pairs": [{"ip_address": "nonsense"}]`).is(400)
	port.update(`"allowed_address_pairs": [{"ip_address": "10.77.0.5"}, {"ip_address": "10.77.0.5"}]`).is(400)
	var eleven []string
	for i := range 11 {
		eleven = append(eleven, fmt.Sprintf(`{"ip_address": "10.77.1.%d"}`, i+1))
	}
	port.update(`"allowed_address_pairs": [%s]`, strings.Join(eleven, ",")).is(400)
	port.update(`"allowed_address_pairs": []`).is(200).has("port.allowed_address_pairs", "[]")

	open := c.port(network, `, "port_security_enabled": false`)
	open.has("security_groups", "[]")
	open.update(`"allowed_address_pairs": [{"ip_address": "10.77.0.5"}]`).is(409)
	neutron.refuses(400, "/ports", "port", `"name": %q, "network_id": %q, "port_security_enabled": false, "security_groups": [%q]`, newName(), network.id, group.id)
}

func TestPortsOnAnotherProjectsNetwork(t *testing.T) {
	c := connect(t)
	neutron := c.neutron()
	shared := neutron.first("/networks?shared=true&router:external=false", "networks")
	subnet := neutron.first("/subnets?ip_version=4&network_id="+shared.text("id"), "subnets")
	network := resource{id: shared.text("id")}
	port := c.port(network, `, "fixed_ips": [{"subnet_id": %q}]`, subnet.text("id"))
	address := port.text("fixed_ips.0.ip_address")

	for _, fields := range []string{
		`"allowed_address_pairs": [{"ip_address": "` + address + `"}]`,
		`"allowed_address_pairs": []`,
		`"port_security_enabled": false, "security_groups": []`,
		`"fixed_ips": [{"ip_address": "` + address + `"}]`,
	} {
		neutron.refuses(403, "/ports", "port", `"name": %q, "network_id": %q, %s`, newName(), network.id, fields)
		port.update("%s", fields).is(403)
	}
	neutron.refuses(403, "/ports", "port", `"name": %q, "network_id": %q`, newName(), c.externalNetwork())
	neutron.get("/subnets?network_id="+c.externalNetwork()).is(200).has("subnets", "[]")
}
