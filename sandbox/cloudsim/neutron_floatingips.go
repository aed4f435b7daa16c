package cloudsim

import (
	"cmp"
	"net/netip"
	"slices"
)

type floatingIP struct {
	standard
	Address      string   `json:"floating_ip_address"`
	NetworkID    string   `json:"floating_network_id"`
	Status       string   `json:"status"`
	PortID       nullable `json:"port_id"`
	FixedAddress nullable `json:"fixed_ip_address"`
	RouterID     nullable `json:"router_id"`

	// holder keeps the address on the external network.
	holder *port
	// port and subnet are where it leads.
	port   *port
	subnet *subnet
}

type association struct {
	PortID       optional[string] `json:"port_id"`
	FixedAddress netip.Addr       `json:"fixed_ip_address"`
}

func (n *neutron) defineFloatingIPs() {
	n.floatingIPs = collection[*floatingIP]{
		key: "floatingip", title: "FloatingIP",
		create: n.createFloatingIP,
		update: func(r *request, f *floatingIP, body []byte) error {
			var in association
			if err := decodeStrict(body, &in); err != nil {
				return err
			}
			return n.associate(r, f, in)
		},
		destroy: n.destroyFloatingIP,
	}
}

func (n *neutron) createFloatingIP(r *request, base standard, body []byte) (*floatingIP, error) {
	var in struct {
		association
		NetworkID string     `json:"floating_network_id"`
		SubnetID  string     `json:"subnet_id"`
		Address   netip.Addr `json:"floating_ip_address"`
	}
	if err := decodeStrict(body, &in); err != nil {
		return nil, err
	}
	if in.NetworkID == "" {
		return nil, errRequired("floating_network_id")
	}
	if in.Address.IsValid() && !r.admin() {
		return nil, errPolicy("create_floatingip:floating_ip_address")
	}
	net, err := n.externalNetwork(r, in.NetworkID)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(net.subnets, func(s *subnet) bool { return s.IPVersion == 4 })
	if i < 0 {
		return nil, errBadFloatingIPRequest("Network %s does not contain any IPv4 subnet", net.ID)
	}
	want := fixedIP{SubnetID: cmp.Or(in.SubnetID, net.subnets[i].ID), Address: in.Address}
	holder, err := n.addServicePort(net, "", ownerFloatingIP, base.ID, []fixedIP{want})
	if err != nil {
		return nil, err
	}
	holder.Status = "N/A"
	f := &floatingIP{standard: base, Address: holder.FixedIPs[0].Address.String(), NetworkID: net.ID, Status: "DOWN", holder: holder}
	if err := n.associate(r, f, in.association); err != nil {
		n.destroyPort(holder)
		return nil, err
	}
	return n.floatingIPs.add(f), nil
}

func errBadFloatingIPRequest(format string, args ...any) error {
	return badRequest("Bad floatingip request: "+format+".", args...).as("BadRequest")
}

func (n *neutron) associate(r *request, f *floatingIP, in association) error {
	if in.PortID.value == "" {
		if in.PortID.given {
			f.detach()
		}
		return nil
	}
	p, err := n.ports.find(r, in.PortID.value)
	if err != nil {
		return err
	}
	candidates := slices.DeleteFunc(slices.Clone(p.FixedIPs), func(ip fixedIP) bool {
		return !ip.Address.Is4() || in.FixedAddress.IsValid() && ip.Address != in.FixedAddress
	})
	if len(candidates) != 1 {
		return errBadFloatingIPRequest("Port %s has %d fixed IPv4 addresses that fit; it must be one", p.ID, len(candidates))
	}
	ip := candidates[0]
	i := slices.IndexFunc(ip.subnet.routers, func(rt *router) bool { return rt.Gateway != nil && rt.Gateway.NetworkID == f.NetworkID })
	if i < 0 {
		return notFound("External network %s is not reachable from subnet %s.  Therefore, cannot associate Port %s with a Floating IP.",
			f.NetworkID, ip.SubnetID, p.ID).as("ExternalGatewayForFloatingIPNotFound")
	}
	address := nullable(ip.Address.String())
	for _, other := range p.floatingIPs {
		if other != f && other.FixedAddress == address && other.NetworkID == f.NetworkID {
			return conflict("Cannot associate floating IP %s (%s) with port %s using fixed IP %s, as that fixed IP already has a floating IP on external network %s.",
				f.Address, f.ID, p.ID, address, f.NetworkID).as("FloatingIPPortAlreadyAssociated")
		}
	}
	f.detach()
	f.port, f.subnet, p.floatingIPs = p, ip.subnet, append(p.floatingIPs, f)
	f.PortID, f.FixedAddress, f.RouterID, f.Status = nullable(p.ID), address, nullable(ip.subnet.routers[i].ID), "ACTIVE"
	return nil
}

func (f *floatingIP) detach() {
	if f.port != nil {
		f.port.floatingIPs = without(f.port.floatingIPs, f)
	}
	f.port, f.subnet = nil, nil
	f.PortID, f.FixedAddress, f.RouterID, f.Status = "", "", "", "DOWN"
}

func (n *neutron) destroyFloatingIP(f *floatingIP) {
	f.detach()
	n.destroyPort(f.holder)
	n.floatingIPs.remove(f)
}
