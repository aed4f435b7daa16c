package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"kubestead/internal/engine"
	"kubestead/internal/host"
)

// Leaver is a node that is to go. Of its Pool only the name counts, and its Link is nil if it does not answer.
type Leaver struct {
	Node
	Why string
	// Begun says that an earlier run got past Mark.
	Begun bool
	// Mark notes for good that the machine is no node any more, whatever the file comes to say.
	Mark func(context.Context) error
	// Retire plans what becomes of the machine once it has left.
	Retire func(evicted engine.Need) engine.Need
}

// serves reports whether the node still does its work, so that it must wait for its successor.
func (p *planner) serves(l *Leaver) bool {
	return l.Link != nil && !l.Begun && (p.State == nil || p.State.Nodes[l.Name] != nil && !unheard(p.State.Nodes[l.Name]))
}

func (p *planner) leavers(serving, controlPlane bool) []*Leaver {
	return slices.DeleteFunc(slices.Clone(p.Leaving), func(l *Leaver) bool { return p.serves(l) != serving || l.controlPlane() != controlPlane })
}

// planEvictions takes the nodes that serve, or those that do not, out of the
// cluster: each pool's by its maxUnavailable, and etcd's members one at a time.
func (p *planner) planEvictions(serving bool, client clientValue, after engine.Need) engine.Need {
	width := map[string]int{}
	for _, pool := range p.spec.Pools {
		width[pool.Name] = pool.MaxUnavailable
	}
	var all, workersDrained []engine.Need
	gone := map[string][]engine.Need{}
	for _, l := range slices.Concat(p.leavers(serving, false), p.leavers(serving, true)) {
		var turn engine.Need
		if before := len(gone[l.Pool.Name]) - max(1, width[l.Pool.Name]); before >= 0 {
			turn = gone[l.Pool.Name][before]
		}
		evicted := engine.All(after, turn)
		if serving {
			evicted = p.planDrain(l.Name, client, forEviction, l.Why, evicted, p.Bypassed)
			// Pods move with the help of a controller manager, which may be this node's.
			if l.controlPlane() {
				evicted = engine.All(evicted, engine.All(workersDrained...))
			} else {
				workersDrained = append(workersDrained, evicted)
			}
		}
		evicted = p.planEviction(l, evicted)
		gone[l.Pool.Name] = append(gone[l.Pool.Name], evicted)
		// The Node goes last: its pods may start elsewhere only once the machine has stopped,
		// and it is all that remembers a host which has left the file.
		all = append(all, p.g.Do(engine.Step{Name: l.Name + ": delete its Node", Needs: []engine.Need{l.Retire(evicted), client}}, func(ctx context.Context) error {
			return client.Get().Delete(ctx, nodesPath+"/"+l.Name)
		}))
	}
	return engine.All(all...)
}

func (p *planner) planEviction(l *Leaver, after engine.Need) engine.Need {
	step := engine.Step{Name: l.Name + ": leave", Needs: []engine.Need{after, p.Bypassed, l.Link}, Waits: true}
	member := l.controlPlane() && p.Record.Served
	if member {
		step.Changes = engine.Changing(engine.Delete, "etcd-member", l.Name, l.Why)
		step.Needs = append(step.Needs, p.leader.Link, p.authority)
	}
	onNode := func(ctx context.Context, s *host.Script) (err error) {
		if l.Link != nil {
			_, err = l.Link.Get().Host.Run(ctx, s)
		}
		return err
	}
	return p.g.Do(step, func(ctx context.Context) error {
		if member {
			if err := p.passGate(ctx, func(m Membership) error { return m.mayRemove(l.Name) }); err != nil {
				return fmt.Errorf("it stays for now: %w", err)
			}
		}
		if err := l.Mark(ctx); err != nil {
			return err
		}
		if err := onNode(ctx, new(host.Script).Shell(stopVIPs)); err != nil {
			return err
		}
		if member {
			// In good order, so that the controllers' leases and the API's Service are let go of.
			if err := onNode(ctx, stopStaticPods("kube-scheduler", "kube-controller-manager", "kube-apiserver")); err != nil {
				return err
			}
			if err := p.dismiss(ctx, l.Name); err != nil {
				return err
			}
		}
		return onNode(ctx, new(host.Script).Shell(stopKubelet))
	})
}

// dismiss removes a node's member from etcd, if it has one.
func (p *planner) dismiss(ctx context.Context, node string) error {
	return p.withMembers(ctx, gateTime, func(ctx context.Context, members Membership) error {
		own, isMember := members.find(func(m Member) bool { return m.Name == node })
		if !isMember {
			return nil
		}
		if err := members.mayRemove(node); err != nil {
			return engine.Passing(err)
		}
		p.handOver(ctx, members, own)
		return p.removeMember(ctx, own)
	})
}

// departed lists our Nodes that have no machine any more.
func (p *planner) departed(s *State) []string {
	nodes := maps.Clone(s.Nodes)
	for _, n := range p.Nodes {
		delete(nodes, n.Name)
	}
	for _, l := range p.Leaving {
		delete(nodes, l.Name)
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(nodes)), func(name string) bool { return !IsOurs(nodes[name]) })
}

func (p *planner) planDeparted(client clientValue) {
	if p.State == nil {
		return
	}
	for _, name := range p.departed(p.State) {
		step := engine.Step{Name: name + ": delete its Node", Changes: engine.Changing(engine.Delete, "node", name, "its machine is gone"), Needs: []engine.Need{client}}
		p.g.Do(step, func(ctx context.Context) error { return client.Get().Delete(ctx, nodesPath+"/"+name) })
	}
}
