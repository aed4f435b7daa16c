package openstack

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// segment is where primary ports live: one subnet for each of the cluster's families, on one network.
type segment struct {
	// subnets are as planned. Those still to be made have no IDs.
	subnets []rest.Subnet
	made    *engine.Value[[]rest.Subnet]
}

func existingSegment(subnets ...rest.Subnet) *segment {
	return &segment{subnets: subnets, made: engine.Known(subnets)}
}

// only narrows the segment to one of its subnets.
func (s *segment) only(i int) *segment {
	return &segment{subnets: s.subnets[i : i+1], made: engine.Derive(func() []rest.Subnet { return s.made.Get()[i : i+1] }, s.made)}
}

func (s *segment) same(other *segment) bool {
	return slices.Equal(idsOf(s.subnets), idsOf(other.subnets))
}

// holds reports whether a port has an address on each of the segment's subnets.
func (s *segment) holds(port rest.Port) bool {
	return !slices.Contains(addressesOn(s.subnets, port), netip.Addr{})
}

// planNetwork settles the cluster's home segment.
func (p *planner) planNetwork() {
	settings := p.spec.OpenStack
	if settings.ExternalNetwork != "" {
		p.external, _ = p.resolve("openstack.externalNetwork", "external network", settings.ExternalNetwork, filter(p.o.project.networks, isExternal))
	}
	if len(settings.Subnets) > 0 {
		p.useSubnets(settings.Subnets)
		return
	}
	p.network = p.ensure(p.o.networks, creation[rest.Network]{
		step: stepTo(engine.Create, kindNetwork, p.name, ""), in: p.api.Networks, resource: theNetwork, costs: map[quota]int{quotaNetworks: 1},
		call: posting(p.api.Networks, func(head rest.Header) rest.Network { return rest.Network{Header: head} }),
	})
	p.home = &segment{}
	var made []*engine.Value[rest.Subnet]
	for _, machines := range p.spec.Network.Machines {
		planned, subnet := p.planSubnet(machines)
		p.home.subnets, made = append(p.home.subnets, planned), append(made, subnet)
	}
	p.home.made = engine.Gather(made)
}

func (p *planner) planSubnet(machines netip.Prefix) (rest.Subnet, *engine.Value[rest.Subnet]) {
	f := familyOf(machines.Addr())
	resource, name := f.resource(theNetwork), p.named(f.suffix())
	dns := filter(p.spec.OpenStack.DNSServers, f.everyone().Contains)
	subnet, exists := p.o.subnets.get(resource)
	switch {
	case !exists:
		gateway := machines.Addr().Next()
		subnet = rest.Subnet{CIDR: machines, IPVersion: 4, DHCP: true, Gateway: gateway, DNSServers: dns, Pools: allocationPools(machines, p.fixedAddresses())}
		if f == ipv6 {
			// Unlike SLAAC, this lets a port have a chosen address.
			subnet.IPVersion, subnet.AddressMode, subnet.RAMode = 6, "dhcpv6-stateful", "dhcpv6-stateful"
		}
	case subnet.CIDR != machines:
		p.refuse("network.machines", "the cluster's subnet is %s, and cannot change", subnet.CIDR)
	case len(dns) > 0 && !slices.Equal(dns, subnet.DNSServers):
		p.g.Do(stepTo(engine.Update, kindSubnet, name, "DNS servers "+joined(dns)), updating(p.api.Subnets, subnet.ID, rest.Fields{"dns_nameservers": dns}))
	}
	return subnet, p.ensure(p.o.subnets, creation[rest.Subnet]{
		step: stepTo(engine.Create, kindSubnet, name, machines.String(), p.network), in: p.api.Subnets, resource: resource, costs: map[quota]int{quotaSubnets: 1},
		call: posting(p.api.Subnets, func(head rest.Header) rest.Subnet {
			fresh := subnet
			fresh.Header, fresh.NetworkID = head, p.network.Get().ID
			return fresh
		}),
	})
}

// fixedAddresses are all that the file chooses.
func (p *planner) fixedAddresses() []netip.Addr {
	fixed := slices.Clone(p.spec.API.Addresses)
	if p.spec.Ingress != nil {
		fixed = append(fixed, p.spec.Ingress.Addresses...)
	}
	for _, pool := range p.spec.AllPools() {
		fixed = append(fixed, pool.Addresses...)
	}
	return append(fixed, p.serviceAddresses()...)
}

// allocationPools are a range's host addresses but for the gateway, which is the
// first, and the reserved ones, which DHCP or another port might otherwise take.
func allocationPools(r netip.Prefix, reserved []netip.Addr) []rest.Range {
	free := rest.Range{Start: r.Addr().Next().Next(), End: lastHost(r)}
	var pools []rest.Range
	for _, a := range slices.SortedFunc(slices.Values(reserved), netip.Addr.Compare) {
		if !free.Contains(a) {
			continue
		}
		if a != free.Start {
			pools = append(pools, rest.Range{Start: free.Start, End: a.Prev()})
		}
		free.Start = a.Next()
	}
	if free.Contains(free.Start) {
		pools = append(pools, free)
	}
	return pools
}

// planRouter gives a network of the cluster's own its way out.
func (p *planner) planRouter() {
	if p.network == nil {
		return
	}
	gateway := rest.Gateway{NetworkID: p.external.ID}
	router := p.ensure(p.o.routers, creation[rest.Router]{
		step: stepTo(engine.Create, kindRouter, p.name, "gateway on "+p.external.Name, p.lull), in: p.api.Routers, resource: theRouter, costs: map[quota]int{quotaRouters: 1},
		call: posting(p.api.Routers, func(head rest.Header) rest.Router { return rest.Router{Header: head, Gateway: gateway} }),
	})
	p.router = router
	old, exists := router.Peek()
	switch {
	case !exists || p.external.ID == "" || old.Gateway.NetworkID == p.external.ID:
	case old.Gateway.NetworkID == "":
		p.router = p.g.Add(stepTo(engine.Update, kindRouter, p.name, "gateway on "+p.external.Name), func(ctx context.Context) (rest.Router, error) {
			return p.api.Routers.Update(ctx, old.ID, rest.Fields{"external_gateway_info": gateway})
		})
	default:
		p.refuseOtherExternal(old.Gateway.NetworkID)
	}

	unplugged := func(ports []rest.Port, routerID string, subnets []rest.Subnet) []rest.Subnet {
		return filter(subnets, func(s rest.Subnet) bool { return !slices.Contains(routersOn(s, ports), routerID) })
	}
	p.routed = p.router
	todo := unplugged(p.o.project.ports, old.ID, p.home.subnets)
	if len(todo) == 0 {
		return
	}
	p.needed[quotaPorts] += len(todo)
	step := stepTo(engine.Update, kindRouter, p.name, "interface on "+joined(rangesOf(todo)), p.router, p.home.made)
	step.Name = p.name + ": connect router"
	p.routed = p.g.Do(step, func(ctx context.Context) (err error) {
		routerID, ports := p.router.Get().ID, p.o.project.ports
		if engine.Retried(ctx) {
			if ports, err = p.api.Ports.With("device_id", routerID).List(ctx); err != nil {
				return err
			}
		}
		for _, subnet := range unplugged(ports, routerID, p.home.made.Get()) {
			if err := p.api.AddInterface(ctx, routerID, subnet.ID); err != nil {
				return err
			}
		}
		return nil
	})
}

// routersOn lists the IDs of the routers that have an interface on a subnet.
func routersOn(subnet rest.Subnet, ports []rest.Port) []string {
	interfaces := filter(ports, func(port rest.Port) bool { return port.IsRouterInterface() && port.AddressOn(subnet.ID).IsValid() })
	return each(interfaces, func(port rest.Port) string { return port.DeviceID })
}

func (p *planner) refuseOtherExternal(networkID string) {
	network, _ := byID(p.o.project.networks, networkID)
	p.refuse("openstack.externalNetwork", "the cluster's public addresses are on %q, and cannot change", cmp.Or(network.Name, networkID))
}

// mtu is the file's, or else the least of the networks under the nodes.
func (p *planner) mtu() *engine.Value[int] {
	if mtu := cmp.Or(p.spec.Network.MTU, p.o.knownMTU(p.spec)); mtu != 0 {
		return engine.Known(mtu)
	}
	return engine.Derive(func() int { return leastMTU(append(p.o.existingNetworks(p.spec), p.network.Get())) }, p.network)
}
