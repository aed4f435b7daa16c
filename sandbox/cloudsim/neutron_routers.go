package cloudsim

import (
	"net/netip"
	"slices"
)

type router struct {
	standard
	Name         string             `json:"name"`
	Status       string             `json:"status"`
	AdminStateUp bool               `json:"admin_state_up"`
	Gateway      *gatewayInfo       `json:"external_gateway_info"`
	Routes       array[staticRoute] `json:"routes"`

	gatewayPort *port
	interfaces  []*port
}

type gatewayInfo struct {
	NetworkID string         `json:"network_id"`
	SNAT      *bool          `json:"enable_snat"`
	FixedIPs  array[fixedIP] `json:"external_fixed_ips"`
}

func (n *neutron) defineRouters() {
	n.routers = collection[*router]{
		key: "router", title: "Router",
		create: func(r *request, base standard, body []byte) (*router, error) {
			rt := &router{standard: base, Status: "ACTIVE", AdminStateUp: true}
			if err := n.updateRouter(r, rt, body); err != nil {
				return nil, err
			}
			return n.routers.add(rt), nil
		},
		update: n.updateRouter,
		inUse: func(rt *router) error {
			if len(rt.interfaces) > 0 {
				return conflict("Router %s still has ports", rt.ID).as("RouterInUse")
			}
			return nil
		},
		destroy: func(rt *router) {
			n.dropGateway(rt)
			n.routers.remove(rt)
		},
	}
}

func (n *neutron) updateRouter(r *request, rt *router, body []byte) error {
	var in struct {
		Name         optional[string]             `json:"name"`
		AdminStateUp optional[bool]               `json:"admin_state_up"`
		Gateway      optional[gatewayInfo]        `json:"external_gateway_info"`
		Routes       optional[array[staticRoute]] `json:"routes"`
	}
	if err := decodeStrict(body, &in); err != nil {
		return err
	}
	for _, route := range in.Routes.value {
		if !slices.ContainsFunc(rt.subnets(), func(s *subnet) bool { return s.prefix.Contains(route.NextHop) }) {
			return badRequest("Invalid format for routes: the nexthop %s is not connected with router.", route.NextHop).as("InvalidRoutes")
		}
	}
	if in.Gateway.given {
		if err := n.setGateway(r, rt, in.Gateway.value); err != nil {
			return err
		}
	}
	in.Name.assign(&rt.Name)
	in.AdminStateUp.assign(&rt.AdminStateUp)
	in.Routes.assign(&rt.Routes)
	return nil
}

func (n *neutron) setGateway(r *request, rt *router, want gatewayInfo) error {
	switch {
	case want.SNAT != nil && !r.admin():
		return errPolicy("create_router:external_gateway_info:enable_snat")
	case want.FixedIPs != nil && !r.admin():
		return errPolicy("create_router:external_gateway_info:external_fixed_ips")
	case rt.Gateway != nil && rt.Gateway.NetworkID == want.NetworkID:
		return nil
	case len(n.floatingIPs.where(func(f *floatingIP) bool { return string(f.RouterID) == rt.ID })) > 0:
		return conflict("Gateway cannot be updated for router %s, since a gateway to an external network is required by one or more floating IPs.", rt.ID).
			as("RouterExternalGatewayInUseByFloatingIp")
	case want.NetworkID == "":
		n.dropGateway(rt)
		return nil
	}
	net, err := n.externalNetwork(r, want.NetworkID)
	if err != nil {
		return err
	}
	p, err := n.addServicePort(net, "", ownerRouterGateway, rt.ID, want.FixedIPs)
	if err != nil {
		return err
	}
	n.dropGateway(rt)
	rt.gatewayPort, rt.Gateway = p, &gatewayInfo{net.ID, new(want.SNAT == nil || *want.SNAT), p.FixedIPs}
	return nil
}

func (n *neutron) externalNetwork(r *request, id string) (*network, error) {
	net, err := n.networks.find(r, id)
	if err == nil && !net.External {
		return nil, badRequest("Bad request: Network %s is not a valid external network.", id).as("BadRequest")
	}
	return net, err
}

func (n *neutron) dropGateway(rt *router) {
	if rt.gatewayPort != nil {
		n.destroyPort(rt.gatewayPort)
	}
	rt.gatewayPort, rt.Gateway = nil, nil
}

// subnets are those on the router's inner side.
func (rt *router) subnets() (subnets []*subnet) {
	for _, p := range rt.interfaces {
		for _, ip := range p.FixedIPs {
			subnets = append(subnets, ip.subnet)
		}
	}
	return subnets
}

type interfaceRequest struct {
	SubnetID string `json:"subnet_id"`
	PortID   string `json:"port_id"`
}

func (n *neutron) readInterfaceRequest(r *request) (rt *router, in interfaceRequest, err error) {
	if err := decodeStrict(r.body, &in); err != nil {
		return nil, in, err
	}
	if in.SubnetID == "" && in.PortID == "" {
		return nil, in, errBadRouterRequest("Either subnet_id or port_id must be specified")
	}
	rt, err = n.routers.find(r, r.id())
	return rt, in, err
}

func errBadRouterRequest(format string, args ...any) error {
	return badRequest("Bad router request: "+format+".", args...).as("BadRequest")
}

func (n *neutron) addRouterInterface(r *request) (reply, error) {
	rt, in, err := n.readInterfaceRequest(r)
	if err != nil {
		return reply{}, err
	}
	var p *port
	if in.PortID != "" {
		p, err = n.interfaceFromPort(r, rt, in.PortID)
	} else {
		p, err = n.interfaceOnSubnet(r, rt, in.SubnetID)
	}
	if err != nil {
		return reply{}, err
	}
	rt.interfaces = append(rt.interfaces, p)
	for _, ip := range p.FixedIPs {
		ip.subnet.routers = append(ip.subnet.routers, rt)
	}
	n.touch(rt)
	return ok(viewInterface(rt, p))
}

func (rt *router) checkNewSubnet(s *subnet) error {
	present := rt.subnets()
	if rt.gatewayPort != nil {
		present = append(present, rt.gatewayPort.network.subnets...)
	}
	for _, other := range present {
		if other == s {
			return errBadRouterRequest("Router already has a port on subnet %s", s.ID)
		}
		if other.prefix.Overlaps(s.prefix) {
			return errBadRouterRequest("Cidr %s of subnet %s overlaps with cidr %s of subnet %s", s.CIDR, s.ID, other.CIDR, other.ID)
		}
	}
	return nil
}

func (n *neutron) interfaceOnSubnet(r *request, rt *router, id string) (*port, error) {
	s, err := n.subnets.find(r, id)
	switch {
	case err != nil:
		return nil, err
	case !r.owns(s.ProjectID):
		return nil, errBadRouterRequest("Cannot add interface to router because subnet %s is not owned by project making the request", id)
	case s.GatewayIP == "":
		return nil, errBadRouterRequest("Subnet for router interface must have a gateway IP")
	case s.RAMode == "" && s.AddressMode != "":
		return nil, errBadRouterRequest("IPv6 subnet %s configured to receive RAs from an external router cannot be added to Neutron Router", id)
	}
	if err := rt.checkNewSubnet(s); err != nil {
		return nil, err
	}
	return n.addServicePort(s.network, rt.ProjectID, ownerRouterInterface, rt.ID, []fixedIP{s.at(netip.MustParseAddr(string(s.GatewayIP)))})
}

func (n *neutron) interfaceFromPort(r *request, rt *router, id string) (*port, error) {
	p, err := n.ports.find(r, id)
	switch {
	case err != nil:
		return nil, err
	case p.DeviceID != "":
		return nil, conflict("Unable to complete operation on port %s. Port already has an attached device %s.", id, p.DeviceID).as("PortInUse")
	case len(p.FixedIPs) == 0:
		return nil, errBadRouterRequest("Router port must have at least one fixed IP")
	}
	for _, ip := range p.FixedIPs {
		if err := rt.checkNewSubnet(ip.subnet); err != nil {
			return nil, err
		}
	}
	p.DeviceID, p.DeviceOwner, p.Status = rt.ID, ownerRouterInterface, "ACTIVE"
	n.touch(p)
	return p, nil
}

func (n *neutron) removeRouterInterface(r *request) (reply, error) {
	rt, in, err := n.readInterfaceRequest(r)
	if err != nil {
		return reply{}, err
	}
	i := slices.IndexFunc(rt.interfaces, func(p *port) bool {
		return p.ID == in.PortID || slices.ContainsFunc(p.FixedIPs, func(ip fixedIP) bool { return ip.SubnetID == in.SubnetID })
	})
	switch {
	case i < 0 && in.PortID != "":
		return reply{}, notFound("Router %s does not have an interface with id %s", rt.ID, in.PortID).as("RouterInterfaceNotFound")
	case i < 0:
		return reply{}, notFound("Router %s has no interface on subnet %s", rt.ID, in.SubnetID).as("RouterInterfaceNotFoundForSubnet")
	}
	p := rt.interfaces[i]
	for _, ip := range p.FixedIPs {
		if err := n.checkInterfaceUnused(rt, ip.subnet); err != nil {
			return reply{}, err
		}
	}
	view := viewInterface(rt, p)
	for _, ip := range p.FixedIPs {
		ip.subnet.routers = without(ip.subnet.routers, rt)
	}
	rt.interfaces = without(rt.interfaces, p)
	n.destroyPort(p)
	n.touch(rt)
	return ok(view)
}

func (n *neutron) checkInterfaceUnused(rt *router, s *subnet) error {
	const refusal = "Router interface for subnet %s on router %s cannot be deleted, as it is required by one or more %s."
	for f := range n.floatingIPs.all() {
		if string(f.RouterID) == rt.ID && f.subnet == s {
			return conflict(refusal, s.ID, rt.ID, "floating IPs").as("RouterInterfaceInUseByFloatingIP")
		}
	}
	if slices.ContainsFunc(rt.Routes, func(route staticRoute) bool { return s.prefix.Contains(route.NextHop) }) {
		return conflict(refusal, s.ID, rt.ID, "routes").as("RouterInterfaceInUseByRoute")
	}
	return nil
}

func viewInterface(rt *router, p *port) object {
	subnets := mapped(p.FixedIPs, func(ip fixedIP) string { return ip.SubnetID })
	return object{
		"id": rt.ID, "tenant_id": rt.ProjectID, "port_id": p.ID, "network_id": p.NetworkID,
		"subnet_id": subnets[0], "subnet_ids": subnets,
	}
}
