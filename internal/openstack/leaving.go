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
	server := s.sweep([]rest.Server{n.server}, func(rest.Server) engine.Step {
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
	done := []engine.Need{server, s.sweepVolumes(volumes, true), s.sweep(ports, deleting[rest.Port](kindPort, server), removing(s.api.Ports))}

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
	if pl.removed || slices.ContainsFunc(slices.Concat(pl.nodes, pl.leaving), higher) || p.o.ledger().highestSerial(pl.Name) >= n.serial {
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
