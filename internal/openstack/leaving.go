package openstack

import (
	"context"
	"fmt"
	"slices"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
)

// Leaver is a node that goes in this round.
type Leaver struct {
	facts.Machine
	Why string
}

// Retire plans the deletion of one of Leaving, once evicted: its server, root volume and ports, and the server groups
// that are empty without it. A port that its successor needs stays. The steps go into the graph that Plan was given.
func (i *Infrastructure) Retire(name string, evicted engine.Need) engine.Need {
	n, ok := first(i.planner.leavers(), func(n *node) bool { return n.name == name })
	if !ok {
		panic("openstack: " + name + " is not leaving")
	}
	return i.planner.retire(n, engine.All(evicted, i.Bypassed))
}

// leavers lists those of all pools, the control plane first.
func (p *planner) leavers() []*node {
	return slices.Concat(each(p.pools, func(pl *pool) []*node { return pl.leaving })...)
}

func (p *planner) portsOf(n *node) []rest.Port {
	return append(slices.Clone(p.o.ports[n.resource()]), p.o.additionalPorts(n.nodeID)...)
}

// spareLeavers keeps the sweeper from the nodes that still carry pods. It is done when their ports
// have let go of the cluster's security groups that are to be deleted.
func (p *planner) spareLeavers() engine.Need {
	var unwanted []string
	for resource, twins := range p.o.groups {
		if p.groups[resource] == nil {
			unwanted = append(unwanted, idsOf(twins)...)
		}
	}
	var released []engine.Need
	for _, n := range p.leavers() {
		p.sweeper.spare(n.server)
		for _, volume := range p.o.volumes[n.resource()] {
			p.sweeper.spare(volume)
		}
		for _, port := range p.portsOf(n) {
			p.sweeper.spare(port)
			if groups := without(port.Groups, unwanted); len(groups) < len(port.Groups) {
				released = append(released, p.g.Do(stepTo(engine.Update, kindPort, port.Name, "security groups"),
					updating(p.api.Ports, port.ID, rest.Fields{"security_groups": groups})))
			}
		}
	}
	p.released = engine.All(released...)
	return p.released
}

func (p *planner) retire(n *node, evicted engine.Need) engine.Need {
	s, pl := p.sweeper, n.pool
	s.doom(n.server.ID)
	server := sweep(s, []rest.Server{n.server}, func(rest.Server) engine.Step {
		step := slow(stepTo(engine.Delete, kindServer, n.name, "", evicted, p.released, p.spendSerial(n)), true)
		step.Changes[0] = serverDeletion(n.name, n.why)
		return step
	}, s.removeServer)

	ports := p.portsOf(n)
	if primary, ok := p.o.ports.get(n.resource()); ok && p.keepsPorts(pl) && len(pl.nodes) < pl.Count && pl.misfit(primary) == "" {
		ports = ports[1:]
	}
	volumes := p.o.volumes[n.resource()]
	s.doom(slices.Concat(idsOf(ports), idsOf(volumes))...)
	done := []engine.Need{server, s.sweepVolumes(volumes, true), sweep(s, ports, deleting[rest.Port](kindPort, server), removing(s.api.Ports))}

	p.retired[n.server.ID] = server
	for _, group := range p.vacated {
		waits := each(group.Members, func(id string) engine.Need { return p.retired[id] })
		if slices.Contains(group.Members, n.server.ID) && !slices.Contains(waits, nil) {
			s.doom(group.ID)
			done = append(done, s.sweepServerGroups([]rest.ServerGroup{group}, waits...))
		}
	}
	return engine.All(done...)
}

func serverDeletion(name, why string) engine.Change {
	return engine.Change{Action: engine.Delete, Kind: kindServer, Name: name, Disruption: engine.Deletes, Detail: why}
}

// spendSerial notes a serial number that would be used again once its node has left no trace.
func (p *planner) spendSerial(n *node) engine.Need {
	pl := n.pool
	higher := func(other *node) bool { return other.serial > n.serial }
	if pl.removed || slices.ContainsFunc(slices.Concat(pl.nodes, pl.leaving), higher) || p.ledger().highestSerial(pl.Name) >= n.serial {
		return nil
	}
	group := p.groups[theControlPlane]
	return p.g.Do(engine.Step{Name: n.name + ": note serial number", Needs: []engine.Need{group}}, func(ctx context.Context) error {
		l, key := ledger{group.Get()}, serialKey(pl.Name)
		if err := p.note(ctx, l, fmt.Sprintf("%s=%d", key, n.serial)); err != nil {
			return err
		}
		return p.strike(ctx, l, key+"=")
	})
}

func (p *planner) ledger() ledger {
	group, _ := p.o.groups.get(theControlPlane)
	return ledger{group}
}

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
	level, freed := map[quota]int{}, map[quota]int{}
	for q, amount := range p.needed {
		level[q] = amount
	}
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
