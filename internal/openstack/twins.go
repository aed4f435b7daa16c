package openstack

import (
	"cmp"
	"slices"

	"kubestead/internal/openstack/rest"
)

// rank orders twins: the one with the most use first, then the oldest.
func (m marked[T]) rank(use func(T) int) {
	for _, twins := range m {
		slices.SortFunc(twins, func(a, b T) int {
			return cmp.Or(cmp.Compare(use(b), use(a)), a.Head().Created.Compare(b.Head().Created.Time), cmp.Compare(a.Head().ID, b.Head().ID))
		})
	}
}

// rankTwins puts first, of each set of twins, the one that the rest of the cluster relies on.
func (i *Inventory) rankTwins() {
	uses := map[string]int{} // by ID or address
	for _, s := range i.project.subnets {
		uses[s.NetworkID]++
	}
	for _, f := range i.project.floatingIPs {
		uses[f.PortID]++
	}
	for _, b := range i.project.balancers {
		uses[b.PortID]++
	}
	for _, p := range i.project.ports {
		uses[p.DeviceID]++
		for _, id := range p.Groups {
			uses[id]++
		}
		for _, pair := range p.Pairs {
			uses[pair.Address]++
		}
		for _, ip := range p.FixedIPs {
			uses[ip.SubnetID]++
		}
	}
	i.networks.rank(func(n rest.Network) int { return uses[n.ID] })
	i.subnets.rank(func(s rest.Subnet) int { return uses[s.ID] })
	i.routers.rank(func(r rest.Router) int { return uses[r.ID] })
	i.ports.rank(func(p rest.Port) int {
		use := uses[p.ID] + oneIf(p.DeviceID != "")
		for _, ip := range p.FixedIPs {
			use += uses[ip.Address.String()]
		}
		return use
	})
	i.floatingIPs.rank(func(f rest.FloatingIP) int { return oneIf(f.PortID != "") })
	i.groups.rank(func(g rest.SecurityGroup) int { return uses[g.ID] + len(g.Tags) + len(g.Rules) })
	i.servers.rank(func(s rest.Server) int {
		return 4*oneIf(hasJoined(s)) + 2*min(uses[s.ID], 1) + oneIf(s.Status != statusError)
	})
	i.serverGroups.rank(func(g rest.ServerGroup) int { return len(g.Members) })
	i.volumes.rank(func(v rest.Volume) int { return len(v.Attachments) })
	i.balancers.rank(func(b rest.Balancer) int { return oneIf(b.Status != statusError) })
}
