package openstack

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"kubestead/api"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
)

// Layout says where the cloud's part of the cluster stands, over all rounds.
func (i *Infrastructure) Layout() facts.Layout {
	p := i.planner
	l := facts.Layout{Cluster: p.name, Outside: p.external.Name}
	for _, e := range p.endpoints() {
		l.Gateways = append(l.Gateways, p.endpointGateway(e))
	}
	if i.Entrance != nil {
		ip, _ := p.o.floatingIPs.get(theSSH)
		l.Gateways = append(l.Gateways, facts.Gateway{
			Title: "SSH", Details: []string{publicText(ip.Address), "to " + i.Gateway}, Public: true,
			Parts: []facts.Part{{Kind: kindFloatingIP, Name: p.named(theSSH)}},
		})
	}
	if p.router != nil {
		l.Gateways = append(l.Gateways, facts.Gateway{
			Title: "Router", Details: []string{p.name}, Public: true, Parts: []facts.Part{{Kind: kindRouter, Name: p.name}},
		})
	}

	var segments []*segment
	for _, n := range p.nodesOfAllRounds() {
		at := slices.IndexFunc(segments, n.segment.same)
		if at < 0 {
			at, segments, l.Networks = len(segments), append(segments, n.segment), append(l.Networks, p.networkOf(n.segment))
		}
		l.Networks[at].Nodes = append(l.Networks[at].Nodes, p.placementOf(n))
	}
	return l
}

func publicText(address netip.Addr) string {
	if !address.IsValid() {
		return "a new floating IP"
	}
	return "floating IP " + address.String()
}

func (p *planner) endpointGateway(e *endpoint) facts.Gateway {
	g := facts.Gateway{Title: "Ingress", Public: e.public != nil, Pools: each(e.pools, func(pl *pool) string { return pl.Name })}
	if e.name == theAPI {
		g.Title = "API"
	}
	g.Title += " :" + joined(each(e.services, func(s service) int { return s.port }))

	switch p.spec.API.LoadBalancer {
	case api.BalancerOctavia:
		g.Details = append(g.Details, "Octavia balancer")
	case api.BalancerVIP:
		g.Details = append(g.Details, "VIP, by keepalived")
	default:
		g.Details = append(g.Details, "your own balancer")
	}
	if e.public != nil {
		ip, _ := e.public.Peek()
		g.Details = append(g.Details, publicText(ip.Address))
	}
	addresses := e.addresses
	if len(e.ports) > 0 {
		addresses = slices.Concat(each(e.ports, (*port).plannedAddresses)...)
	}
	g.Details = slices.Concat(g.Details, each(addresses, netip.Addr.String), nonEmpty(e.hostname))

	for _, pt := range e.ports {
		g.Parts = append(g.Parts, facts.Part{Kind: kindPort, Name: pt.name}, facts.Part{Kind: kindBalancer, Name: pt.name})
	}
	g.Parts = append(g.Parts, facts.Part{Kind: kindFloatingIP, Name: p.named(e.name)})
	return g
}

func (p *planner) networkOf(s *segment) facts.Network {
	n := facts.Network{Name: joined(each(s.subnets, func(s rest.Subnet) string { return nameOrID(s) })), Ranges: rangesOf(s.subnets)}
	if p.network != nil && s.same(p.home) {
		n.Name, n.Parts = p.name, []facts.Part{{Kind: kindNetwork, Name: p.name}}
		for _, r := range n.Ranges {
			n.Parts = append(n.Parts, facts.Part{Kind: kindSubnet, Name: p.named(familyOf(r.Addr()).suffix())})
		}
	}
	return n
}

// nodesOfAllRounds adds to this round's nodes those of later ones, and the servers that never joined and are merely swept.
func (p *planner) nodesOfAllRounds() []*node {
	var all []*node
	for _, pl := range p.pools {
		nodes := map[int]*node{}
		for _, id := range p.idsIn(pl) {
			if server, exists := p.o.server(id); exists {
				nodes[id.serial] = p.newNode(pl, id.serial)
				nodes[id.serial].server = server
			}
		}
		for _, r := range pl.later {
			for _, m := range r.added {
				nodes[m.serial] = p.newNode(pl, m.serial)
				nodes[m.serial].domain = m.domain
			}
		}
		for _, n := range slices.Concat(pl.nodes, pl.leaving) {
			nodes[n.serial] = n
		}
		for _, serial := range slices.Sorted(maps.Keys(nodes)) {
			all = append(all, nodes[serial])
		}
	}
	return all
}

func (p *planner) placementOf(n *node) facts.Placement {
	at := facts.Placement{
		Name: n.name, Pool: n.pool.Name, Zone: n.server.Zone, Size: n.server.Flavor.Name,
		Parts: []facts.Part{{Kind: kindServer, Name: n.name}, {Kind: kindPort, Name: n.name}, {Kind: kindVolume, Name: n.name}},
	}
	if n.server.ID == "" || n.isNew() && slices.Contains(n.pool.nodes, n) {
		at.Zone, at.Size = n.pool.domains[n.domain].zone, n.pool.flavor.Name
	}
	port, _ := p.o.ports.get(n.resource())
	if address := cmp.Or(append(p.o.addressesOf(port), n.address)...); address.IsValid() {
		at.Address = address.String()
	}
	return at
}
