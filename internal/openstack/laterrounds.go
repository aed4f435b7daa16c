package openstack

import (
	"maps"
	"slices"

	"kubestead/internal/engine"
)

// describeRounds returns the nodes that go now, and the servers that come and go in later rounds.
func (p *planner) describeRounds() (leaving []Leaver, later []engine.Change) {
	for _, n := range p.leavers() {
		port, _ := p.o.ports.get(n.resource())
		leaving = append(leaving, Leaver{machineOf(p.name, n.nodeID, n.server, p.o.addressesOf(port)), n.why})
	}
	p.eachLaterRound(func(pl *pool, r round) {
		for _, m := range r.added {
			later = append(later, engine.Changing(engine.Create, kindServer, p.newNode(pl, m.serial).name, pl.describe(m.domain))...)
		}
		for _, m := range r.leaving {
			later = append(later, serverDeletion(p.newNode(pl, m.serial).name, pl.whyLeaving(m)))
		}
	}, func() {})
	if !p.opts.KeepJoined {
		return leaving, later
	}
	left := each(leaving, func(l Leaver) string { return l.Name })
	for _, change := range filter(later, func(c engine.Change) bool { return c.Action == engine.Delete }) {
		left = append(left, change.Name)
	}
	if len(left) > 0 {
		p.warn("these nodes are to be replaced or removed, which takes a whole apply: %s", joined(left))
	}
	return nil, nil
}

// eachLaterRound visits the pools' rounds in the order of time. Pools go side by side.
func (p *planner) eachLaterRound(visit func(*pool, round), endOfRound func()) {
	for i := 0; ; i++ {
		busy := filter(p.pools, func(pl *pool) bool { return i < len(pl.later) })
		if len(busy) == 0 {
			return
		}
		for _, pl := range busy {
			visit(pl, pl.later[i])
		}
		endOfRound()
	}
}

// reserveForLater raises what the plan needs of each quota to the most that any of its rounds will.
func (p *planner) reserveForLater() {
	if p.opts.KeepJoined {
		return
	}
	level, freed := maps.Clone(p.needed), map[quota]int{}
	free := func(pl *pool, serial int) {
		id := nodeID{pl.Name, serial}
		server, _ := p.o.server(id)
		freed[quotaInstances]++
		freed[quotaCores] += server.Flavor.VCPUs
		freed[quotaRAM] += server.Flavor.RAM
		freed[quotaPorts] += 1 + len(p.o.additionalPorts(id))
		for _, volume := range p.o.volumes[id.resource()] {
			freed[quotaVolumes]++
			freed[quotaGigabytes] += volume.Size
		}
	}
	endOfRound := func() {
		for q := range quotaCount {
			p.needed[q] = max(p.needed[q], level[q])
			level[q] -= freed[q]
		}
		clear(freed)
	}
	for _, n := range p.leavers() {
		free(n.pool, n.serial)
	}
	endOfRound()
	p.eachLaterRound(func(pl *pool, r round) {
		for _, m := range r.added {
			level[quotaInstances]++
			level[quotaCores] += pl.flavor.VCPUs
			level[quotaRAM] += pl.flavor.RAM
			level[quotaPorts] += 1 + len(pl.networks)
			if pl.RootVolume != nil {
				level[quotaVolumes]++
				level[quotaGigabytes] += pl.RootVolume.Size
			}
			resource := serverGroupResource(pl.Name, pl.ServerGroupPolicy, pl.groupZone(m.domain), 1)
			if _, exists := p.o.serverGroups.get(resource); !exists && p.serverGroups[resource] == nil {
				p.serverGroups[resource] = &serverGroup{}
				level[quotaServerGroups]++
			}
		}
		for _, m := range r.leaving {
			free(pl, m.serial)
		}
	}, endOfRound)

	// The control plane cannot be split, so its group must hold a successor too.
	cp := p.pools[0]
	group, _ := p.o.serverGroups.get(serverGroupResource(cp.Name, cp.ServerGroupPolicy, "", 1))
	sharesGroup := func(n *node) bool { return n.kept && n.why != "" && slices.Contains(group.Members, n.server.ID) }
	if cp.surges && slices.ContainsFunc(cp.nodes, sharesGroup) && cp.Count >= p.fullestGroup+p.needed[quotaMembers] {
		p.fullestGroup = min(len(group.Members), cp.Count)
		p.needed[quotaMembers] = cp.Count + 1 - p.fullestGroup
	}
}
