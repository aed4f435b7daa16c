package openstack

import (
	"net/netip"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// noteEgress finds the addresses that nodes have when they leave their subnets: their routers', and their own floating IPs.
func (p *planner) noteEgress() {
	gatewayOf := func(r rest.Router) netip.Addr {
		address, _ := first(addressesIn(nil, rest.Port{FixedIPs: r.Gateway.FixedIPs}), netip.Addr.Is4)
		return address
	}
	if p.router != nil {
		p.egress = append(p.egress, engine.Derive(func() netip.Addr { return gatewayOf(p.router.Get()) }, p.router))
	}
	for _, pl := range p.pools {
		for _, subnet := range pl.subnets() {
			for _, id := range routersOn(subnet, p.o.neighbours) {
				router, _ := byID(p.o.project.routers, id)
				p.egress = append(p.egress, engine.Known(gatewayOf(router)))
			}
		}
	}
	for _, ip := range p.o.project.floatingIPs {
		if _, onNode := p.o.portOwners[ip.PortID]; onNode && !p.o.floatingIPs.has(ip.ID) {
			p.egress = append(p.egress, engine.Known(ip.Address))
		}
	}
}

// hairpins are the addresses that the API's allow list needs beside the nodes' own, for a node that uses the public address.
func (p *planner) hairpins() []*engine.Value[netip.Addr] {
	if e := p.apiEndpoint; e.public == nil || isEveryone(ipv4, e.allowed) {
		return nil
	}
	return p.egress
}

// readyRanges returns the addresses that are known by now, as ranges, and counts the others.
func readyRanges(addresses []*engine.Value[netip.Addr]) (ranges []netip.Prefix, pending int) {
	for _, value := range addresses {
		address, ready := value.Peek()
		if address.IsValid() {
			ranges = append(ranges, justAddress(address))
		}
		pending += oneIf(!ready)
	}
	return ranges, pending
}
