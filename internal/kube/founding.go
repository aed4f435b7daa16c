package kube

import (
	"context"
	"maps"
	"net/netip"
	"slices"

	"kubestead/internal/engine"
)

// isFounder leaves out a blank one once etcd runs without it. etcd refuses a first member that has
// started before and lost its data, so it has to join like a later one.
func (p *planner) isFounder(n *Node) bool {
	runs := slices.ContainsFunc(p.Members, func(m Member) bool { return m.Healthy })
	return p.Record.CA == "" || slices.Contains(p.Record.Founders, n.Serial) && (!n.Blank || !runs)
}

// founding reports whether the node is to be among etcd's first members in this run.
func (p *planner) founding(n *Node) bool { return !p.Record.Served && slices.Contains(p.founders, n) }

// planFounding starts etcd's first members together, each with its API server and controllers.
func (p *planner) planFounding(startable, prepared, trusted map[*Node]engine.Need) (served, done engine.Need) {
	of := func(nodes []*Node, needs map[*Node]engine.Need) (all engine.Need) {
		for _, n := range nodes {
			all = engine.All(all, needs[n])
		}
		return all
	}
	// A fingerprint that no node could match would end the cluster, so it is recorded after the CA is handed out. It binds
	// the cluster to its founders, so it also waits for their downloads: if those fail, the servers can just be made anew.
	recorded := p.planRecord("record the CA", false, of(p.controlPlane, trusted), of(p.founders, startable))
	// Controllers give every node pods, and a kubelet that misses an image backs off.
	stocked := of(p.founders, prepared)
	for _, n := range p.founders {
		ready := engine.All(startable[n], trusted[n])
		up := p.planStart(n, p.converge(n, p.foundEtcdPart(ready)), ready, recorded)
		if n == p.leader {
			served = p.planRecord("record that etcd has served", true, up, recorded, stocked, p.planLostFounders(up))
		}
		done = engine.All(done, p.converge(n, p.controllersPart(up, stocked)))
	}
	return served, done
}

// planLostFounders removes the members and Nodes of founders that an earlier run started, and that are gone. Those
// Nodes may lack our marks, so only now, when nobody else can have joined yet, is it certain that they are ours.
func (p *planner) planLostFounders(leaderUp engine.Need) engine.Need {
	if len(p.founders) >= len(p.Record.Founders) {
		return nil
	}
	addresses := addressesOf(p.founders)
	step := engine.Step{Name: "forget the lost founders", Needs: []engine.Need{leaderUp, p.leader.Link, p.authority, addresses}, Waits: true}
	return p.g.Do(step, func(ctx context.Context) error {
		err := p.removeStale(ctx, func(m Member) bool {
			return !slices.ContainsFunc(addresses.Get(), func(a []netip.Addr) bool { return peerURL(a[0]) == m.PeerURL })
		})
		if err != nil {
			return err
		}
		c, err := p.leader.Link.Get().LocalAPI(p.authority.Get(), p.spec.API.BackendPort)
		if err != nil {
			return err
		}
		nodes, err := listNodes(ctx, c)
		if err != nil {
			return err
		}
		for _, n := range p.founders {
			delete(nodes, n.Name)
		}
		return forgetNodes(ctx, c, slices.Collect(maps.Keys(nodes)))
	})
}
