package openstack

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// port is one that the cluster is to have.
type port struct {
	resource, name string
	// path is the field that chooses its addresses.
	path string
	// A port is on a segment, or else on an additional network with whatever addresses that gives.
	segment   *segment
	networkID string
	addresses []netip.Addr
	// groups is nil for a port whose security groups are not ours to keep.
	groups *engine.Value[[]string]
	// holds are the VIPs that the port may take over.
	holds []*port

	old    rest.Port
	exists bool
	made   *engine.Value[rest.Port]
}

// addressesOn returns a port's address on each subnet.
func addressesOn(subnets []rest.Subnet, of rest.Port) []netip.Addr {
	return each(subnets, func(s rest.Subnet) netip.Addr { return of.AddressOn(s.ID) })
}

func (pt *port) addressValue() *engine.Value[[]netip.Addr] {
	return engine.Derive(func() []netip.Addr { return addressesOn(pt.segment.made.Get(), pt.made.Get()) }, pt.made)
}

// plannedAddresses are those that can be known before anything is made.
func (pt *port) plannedAddresses() []netip.Addr {
	if pt.exists {
		return addressesOn(pt.segment.subnets, pt.old)
	}
	return pt.addresses
}

// firstPorts are made beside the VIPs, so that no server waits for those. The rest would
// wait for their turn in any case, and save a call each by starting with their address pairs.
const firstPorts = 24

// planPorts makes every port, and is done when all have their groups and address pairs.
func (p *planner) planPorts() engine.Need {
	all := slices.Clone(p.servicePorts)
	for _, e := range p.endpoints() {
		all = append(all, e.ports...)
	}
	for _, n := range p.nodes() {
		p.describePorts(n)
		all = append(all, n.ports...)
	}
	// A chosen address that Neutron could also hand out is taken before any port asks for one.
	var reserved []engine.Need
	for _, pt := range all {
		switch {
		case pt.exists:
			p.keepPort(pt)
		case p.checkAddresses(pt):
			p.createPort(pt)
			reserved = append(reserved, pt.made)
		}
	}
	chosen := engine.All(reserved...)
	for i, pt := range filter(all, func(pt *port) bool { return pt.made == nil }) {
		after := []engine.Need{chosen}
		if i >= firstPorts {
			after = append(after, each(pt.holds, func(vip *port) engine.Need { return vip.made })...)
		}
		p.createPort(pt, after...)
	}
	return engine.All(each(all, p.planPortSecurity)...)
}

func (p *planner) describePorts(n *node) {
	pl := n.pool
	primary := &port{resource: n.resource(), name: n.name, path: pl.field("addresses"), segment: n.segment}
	primary.old, primary.exists = p.oldPort(n)
	if n.address.IsValid() {
		primary.addresses = []netip.Addr{n.address}
	}
	groups := []string{theNodes}
	if pl.isControlPlane() {
		groups = append(groups, theControlPlane)
	}
	for _, e := range p.endpoints() {
		if !slices.Contains(e.pools, pl) {
			continue
		}
		if e == p.ingress {
			groups = append(groups, theIngress)
		}
		if p.spec.API.LoadBalancer == api.BalancerVIP {
			primary.holds = append(primary.holds, e.ports...)
		}
	}
	if p.hasMetalLB() && slices.Contains(p.frontPools(), pl) {
		groups, primary.holds = append(groups, theServices), append(primary.holds, p.servicePorts...)
	}
	primary.groups = p.groupIDs(pl, groups...)
	n.ports = []*port{primary}

	networks := pl.networks
	if n.kept { // it has the ports that it was made with, until it is replaced
		networks = each(p.o.additionalPorts(n.nodeID), func(port rest.Port) rest.Network {
			network, _ := byID(p.o.project.networks, port.NetworkID)
			return network
		})
	}
	for _, network := range networks {
		pt := &port{resource: n.portOn(network.ID), name: n.name + "-" + network.Name, networkID: network.ID}
		pt.old, pt.exists = p.o.ports.get(pt.resource)
		if network.Filtered() {
			pt.groups = p.groupIDs(pl, theNodes)
		}
		n.ports = append(n.ports, pt)
	}
	if n.kept && p.lostPort(n) {
		p.refuse("", "%s has lost its port, and with it its address; run `kubestead node replace %[1]s`", n.name)
	}
}

func (p *planner) groupIDs(pl *pool, own ...string) *engine.Value[[]string] {
	groups := engine.Gather(each(own, func(resource string) *engine.Value[rest.SecurityGroup] { return p.groups[resource] }))
	return engine.Derive(func() []string { return distinct(idsOf(slices.Concat(groups.Get(), pl.groups))) }, groups)
}

func (p *planner) keepPort(pt *port) {
	p.sweeper.spare(pt.old)
	pt.made = engine.Known(pt.old)
	if pt.segment != nil && !pt.segment.holds(pt.old) {
		p.refuse(pt.path, "%s has the address %s on another subnet than the file gives its nodes, and cannot move", pt.name, joined(addressesIn(nil, pt.old)))
	}
	if p.markOf(pt.old).resource != pt.resource {
		step := stepTo(engine.Update, kindPort, pt.name, "takes over the address of "+pt.old.Name)
		pt.made = p.g.Add(step, func(ctx context.Context) (rest.Port, error) {
			return p.api.Ports.Update(ctx, pt.old.ID, rest.Fields{"name": pt.name, "description": p.markFor(pt.resource)})
		})
	}
}

// checkAddresses refuses chosen addresses that a new port cannot have. It reports whether one is in an allocation pool.
func (p *planner) checkAddresses(pt *port) (pooled bool) {
	for _, address := range pt.addresses {
		subnet, ok := first(pt.segment.subnets, func(s rest.Subnet) bool { return s.CIDR.Contains(address) })
		holder, taken := p.addressHolders()[rest.FixedIP{SubnetID: subnet.ID, Address: address}]
		switch {
		case !ok:
			p.refuse(pt.path, "%s is outside the subnet of %s, which is %s", address, pt.name, joined(rangesOf(pt.segment.subnets)))
		case address == subnet.Gateway:
			p.refuse(pt.path, "%s is the subnet's gateway; choose another address", address)
		case taken:
			p.refuse(pt.path, "%s is in use by the port %s; choose another address, or delete that port", address, describePort(holder))
		case subnet.AddressMode == "slaac" || subnet.AddressMode == "dhcpv6-stateless":
			p.refuse(pt.path, "the subnet %s is %s, where an address cannot be chosen; leave %s out", called(subnet), subnet.AddressMode, address)
		}
		pooled = pooled || slices.ContainsFunc(subnet.Pools, func(r rest.Range) bool { return r.Contains(address) })
	}
	return pooled
}

// addressHolders indexes the ports that we can see.
func (o *Observed) addressHolders() map[rest.FixedIP]rest.Port {
	holders := map[rest.FixedIP]rest.Port{}
	for _, port := range slices.Concat(o.project.ports, o.neighbours) {
		for _, ip := range port.FixedIPs {
			holders[ip] = port
		}
	}
	return holders
}

func describePort(port rest.Port) string {
	return strings.TrimSpace(port.Name + " " + port.ID)
}

func (p *planner) createPort(pt *port, after ...engine.Need) {
	step := stepTo(engine.Create, kindPort, pt.name, joined(pt.addresses), append(after, pt.groups)...)
	if pt.segment != nil {
		step.Needs = append(step.Needs, pt.segment.made)
	}
	if risk := p.policyRisk(pt); risk != "" {
		p.warn("%s", risk)
	}
	pt.made = p.create(creation[rest.Port]{
		step: step, in: p.api.Ports, resource: pt.resource, costs: map[quota]int{quotaPorts: 1},
		call: func(ctx context.Context, head rest.Header) (rest.Port, error) {
			made, err := p.api.Ports.Create(ctx, pt.describe(head))
			return made, p.explainPolicy(pt, err)
		},
	})
}

// describe is the port for its create call.
func (pt *port) describe(head rest.Header) rest.Port {
	fresh := rest.Port{Header: head, NetworkID: pt.networkID, Groups: []string{}}
	if pt.groups != nil {
		fresh.Groups = pt.groups.Get()
	}
	if pt.segment == nil {
		return fresh
	}
	for _, subnet := range pt.segment.made.Get() {
		chosen, _ := first(pt.addresses, subnet.CIDR.Contains)
		fresh.NetworkID, fresh.FixedIPs = subnet.NetworkID, append(fresh.FixedIPs, rest.FixedIP{SubnetID: subnet.ID, Address: chosen})
	}
	// The pair of a VIP that is still being made is added later.
	for _, vip := range pt.holds {
		addresses, _ := vip.addressValue().Peek()
		fresh.Pairs = append(fresh.Pairs, each(addresses, pairFor)...)
	}
	return fresh
}

// policyRisk says why Neutron's default policy would forbid a port, or nothing.
// Operators often relax that policy and no call reveals it, so preflight can only warn.
func (p *planner) policyRisk(pt *port) string {
	if pt.segment == nil || len(pt.segment.subnets) == 0 {
		return ""
	}
	network, ok := byID(p.o.project.networks, pt.segment.subnets[0].NetworkID)
	const rule = "the network %s belongs to another project, and by default only its owner may %s; if this cloud forbids that, %s"
	switch {
	case !ok || network.ProjectID == p.api.ProjectID:
	case len(pt.holds) > 0:
		return fmt.Sprintf(rule, called(network), "set the address pairs that a vip needs, as MetalLB does", "destroy the cluster and use octavia or your own balancer")
	case len(pt.addresses) > 0:
		return fmt.Sprintf(rule, called(network), "choose addresses on it", "remove "+pt.path)
	}
	return ""
}

func (p *planner) explainPolicy(pt *port, err error) error {
	if risk := p.policyRisk(pt); risk != "" && rest.Is(err, http.StatusForbidden) {
		return fmt.Errorf("%w: %s", err, risk)
	}
	return err
}

func pairFor(a netip.Addr) rest.AddressPair { return rest.AddressPair{Address: a.String()} }
