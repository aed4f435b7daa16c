package openstack

import (
	"maps"
	"net/netip"
	"slices"

	"kubestead/api"
	"kubestead/internal/openstack/rest"
)

// useSubnets makes existing subnets the cluster's home.
func (p *planner) useSubnets(refs []string) {
	const path = "openstack.subnets"
	if len(p.o.networks) > 0 {
		p.refuse(path, "the cluster has a network of its own, and cannot move to other subnets")
	}
	var found []rest.Subnet
	for i, ref := range refs {
		if subnet, ok := p.resolve(api.ItemPath(path, i), "subnet", ref, p.o.project.subnets); ok {
			p.checkSubnet(api.ItemPath(path, i), subnet)
			found = append(found, subnet)
		}
	}
	machines := p.spec.Network.Machines
	slices.SortStableFunc(found, func(a, b rest.Subnet) int { return slices.Index(machines, a.CIDR) - slices.Index(machines, b.CIDR) })
	p.home = existingSegment(found...)
	switch {
	case len(found) < len(refs):
	case len(found) == 2 && found[0].NetworkID != found[1].NetworkID:
		p.refuse(path, "the subnets are on different networks, but a node has both addresses on one port")
	case !slices.Equal(rangesOf(found), machines):
		p.refuse(path, "the subnets have the ranges %s, but the cluster's network.machines is %s; they must be the same, and cannot change once it exists",
			joined(rangesOf(found)), joined(machines))
	}
}

// segmentAround returns the segment of a pool that has a subnet of its own.
// In dual stack, that subnet's network supplies the other family.
func (p *planner) segmentAround(path string, subnet rest.Subnet) *segment {
	if slices.Contains(idsOf(p.home.subnets), subnet.ID) {
		return p.home
	}
	machines := p.spec.Network.Machines
	if len(machines) > 0 && !slices.ContainsFunc(machines, familyOf(subnet.CIDR.Addr()).everyone().Overlaps) {
		p.refuse(path, "the subnet %s is %s, which the cluster does not use", called(subnet), familyOf(subnet.CIDR.Addr()))
		return p.home
	}
	var subnets []rest.Subnet
	for _, r := range machines {
		f := familyOf(r.Addr())
		candidates := filter(p.o.project.subnetsOn(subnet.NetworkID), func(s rest.Subnet) bool { return f.everyone().Overlaps(s.CIDR) })
		if f.everyone().Overlaps(subnet.CIDR) {
			candidates = []rest.Subnet{subnet}
		}
		if len(candidates) != 1 {
			p.refuse(path, "the cluster is dual stack, so the network of %s needs exactly one %s subnet; it has %d", called(subnet), f, len(candidates))
			return p.home
		}
		p.checkSubnet(path, candidates[0])
		subnets = append(subnets, candidates[0])
	}
	return existingSegment(subnets...)
}

// checkSubnet explains what would keep an existing subnet's nodes from working.
func (p *planner) checkSubnet(path string, subnet rest.Subnet) {
	if !subnet.DHCP {
		p.refuse(path, "the subnet %s has no DHCP, so nodes would get no address or DNS servers from it; "+
			"turn it on with `openstack subnet set --dhcp %s`", called(subnet), subnet.ID)
	}
	if network, _ := byID(p.o.project.networks, subnet.NetworkID); !network.Filtered() {
		p.refuse(path, "the network %s has port security off, so no security group could guard etcd and the kubelets; "+
			"turn it on with `openstack network set --enable-port-security %s`", called(network), network.ID)
	}
}

// checkRanges refuses ranges that would hide something that the nodes must reach.
func (p *planner) checkRanges() {
	var near []rest.Subnet
	for _, pool := range p.pools {
		if !pool.segment.same(p.home) {
			near = append(near, pool.segment.subnets...)
		}
		for _, network := range pool.networks {
			near = append(near, p.o.project.subnetsOn(network.ID)...)
		}
	}
	// A cluster that exists cannot change its ranges, and must not be stranded when the cloud changes its own.
	var cloudAddresses []netip.Addr
	if len(p.o.servers) == 0 {
		near, cloudAddresses = append(near, p.o.project.subnetsOn(p.external.ID)...), p.o.cloudAddresses
	}

	ranges := map[string][]netip.Prefix{"network.pods": p.spec.Network.Pods, "network.services": p.spec.Network.Services}
	if p.network != nil {
		ranges["network.machines"] = p.spec.Network.Machines
	}
	for _, path := range slices.Sorted(maps.Keys(ranges)) {
		for _, r := range ranges[path] {
			if subnet, ok := first(near, func(s rest.Subnet) bool { return s.CIDR.Overlaps(r) }); ok {
				p.refuse(path, "%s overlaps %s of the subnet %s, which the nodes must reach; choose another range", r, subnet.CIDR, called(subnet))
			}
			if address, ok := first(cloudAddresses, r.Contains); ok {
				p.refuse(path, "%s covers %s, where the cloud's API answers, so the cluster could not reach it; choose another range", r, address)
			}
		}
	}
	if known := p.o.knownMTU(p.spec); known != 0 && p.spec.Network.MTU > known {
		p.warn("network.mtu: %d is more than the network's %d, so large packets between pods will be lost", p.spec.Network.MTU, known)
	}
}
