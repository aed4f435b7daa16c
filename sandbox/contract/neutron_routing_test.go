package contract

import "testing"

func TestRouters(t *testing.T) {
	c := connect(t)
	neutron, router := c.neutron(), c.router()
	network, subnet := c.lan()
	router.has("status", "ACTIVE", "external_gateway_info.enable_snat", "true", "routes", "[]")
	if len(router.list("external_gateway_info.external_fixed_ips")) == 0 {
		t.Error("the gateway has no address")
	}
	c.removeInterface(router, subnet).is(404)
	link := c.addInterface(router, subnet).is(200)
	c.addInterface(router, subnet).is(400)

	// The gateway's port is hidden.
	ports := neutron.get("/ports?device_id=" + router.id).is(200)
	ports.has("ports.0.fixed_ips.0.ip_address", "10.77.0.1", "ports.0.device_owner", "network:router_interface").holds("ports", "id", link.text("port_id"))
	router.update(`"external_gateway_info": {"network_id": %q}`, network.id).is(400)
	router.update(`"external_gateway_info": {"network_id": %q, "enable_snat": false}`, c.externalNetwork()).is(403)
	router.update(`"external_gateway_info": {}`).is(200).has("router.external_gateway_info", "null")
	neutron.put(router.path+"/remove_router_interface", `{"port_id": %q}`, link.text("port_id")).is(200)
	neutron.get("/ports/" + link.text("port_id")).is(404)
}

func TestFloatingIPs(t *testing.T) {
	c := connect(t)
	neutron, external, router := c.neutron(), c.externalNetwork(), c.router()
	network, subnet := c.lan()
	first, second := c.port(network, ""), c.port(network, "")
	create := func() resource {
		return neutron.create("/floatingips", "floatingip", `"floating_network_id": %q, "description": %q`, external, newName())
	}
	floating := create()
	floating.has("status", "DOWN", "port_id", "null", "fixed_ip_address", "null", "router_id", "null")
	neutron.refuses(403, "/floatingips", "floatingip", `"floating_network_id": %q, "floating_ip_address": %q`, external, floating.text("floating_ip_address"))
	neutron.refuses(400, "/floatingips", "floatingip", `"floating_network_id": %q`, network.id)
	floating.update(`"port_id": %q`, first.id).is(404).has("NeutronError.type", "ExternalGatewayForFloatingIPNotFound")

	c.addInterface(router, subnet).is(200)
	t.Cleanup(floating.remove) // Before the interface.
	floating.update(`"port_id": %q`, first.id).is(200).
		has("floatingip.fixed_ip_address", first.text("fixed_ips.0.ip_address"), "floatingip.router_id", router.id)
	floating.update(`"description": "contract-kept"`).is(200).has("floatingip.port_id", first.id)
	neutron.get("/floatingips?port_id="+first.id).is(200).holds("floatingips", "id", floating.id)
	create().update(`"port_id": %q`, first.id).is(409).has("NeutronError.type", "FloatingIPPortAlreadyAssociated")
	c.removeInterface(router, subnet).is(409).has("NeutronError.type", "RouterInterfaceInUseByFloatingIP")
	router.update(`"external_gateway_info": {}`).is(409)

	floating.update(`"port_id": null`).is(200).has("floatingip.port_id", "null")
	floating.update(`"port_id": %q, "fixed_ip_address": %q`, first.id, second.text("fixed_ips.0.ip_address")).is(400)
	floating.update(`"port_id": %q, "fixed_ip_address": %q`, first.id, first.text("fixed_ips.0.ip_address")).is(200)
	floating.update(`"port_id": %q`, second.id).is(200).has("floatingip.port_id", second.id)
	second.delete().is(204)
	floating.read().has("port_id", "null")
}
