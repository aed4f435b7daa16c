package cce

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/managed/reconcile"
)

// Outcome is the reconcile.Result of a CCENode.
type Outcome = reconcile.Outcome[Nodes]

// planner plans one CCENode.
type planner struct {
	*Observed
	*Outcome
	graph   *engine.Graph
	name    string
	spec    *api.CCENodeSpec
	cluster *cluster
	// model is the spec in the API's terms, and floatingIP the address that it names.
	model      Node
	floatingIP floatingIP
}

// Plan adds the steps, and puts each resource's result into results. It makes no call.
func (o *Observed) Plan(g *engine.Graph, results map[api.Managed]reconcile.Result) {
	for _, wanted := range o.wanted {
		p := &planner{Observed: o, Outcome: reconcile.Unchanged[Nodes](nil), graph: g, name: wanted.Metadata.Name, spec: &wanted.Spec}
		p.plan()
		results[wanted] = p.Outcome
	}
}

func (p *planner) plan() {
	absent := p.spec.State == api.Absent
	if _, found, err := reconcile.Find("", p.spec.Cluster, p.clusters); absent && !found && err == nil {
		p.Warnf("there is no CCE cluster %q, and so no node %s", p.spec.Cluster, p.name)
		return
	}
	if p.cluster = p.require("cluster", "CCE cluster", p.spec.Cluster, p.clusters); p.cluster == nil {
		return
	}
	members := p.members()
	if !absent {
		p.resolve()
	}
	if len(p.Problems) > 0 {
		return
	}

	// The lowest numbers stay. A node on its way out counts for nothing, but holds its name until it is gone.
	serials := slices.Sorted(maps.Keys(members))
	staying := slices.DeleteFunc(slices.Clone(serials), func(serial int) bool { return members[serial].deleting() })
	count := max(len(staying), 1)
	if absent {
		count = 0
	} else if p.spec.Count != nil {
		count = *p.spec.Count
	}
	staying = staying[:min(count, len(staying))]
	wanted := slices.Clone(staying)
	for serial := 1; len(wanted) < count; serial++ {
		if !slices.Contains(staying, serial) {
			wanted = append(wanted, serial)
		}
	}
	slices.Sort(wanted)

	gone, all := map[int]engine.Need{}, []engine.Need{}
	for _, serial := range serials {
		if p.Before = append(p.Before, members[serial]); !slices.Contains(staying, serial) {
			gone[serial] = p.remove(members[serial], *p.spec.Wait || slices.Contains(wanted, serial))
			all = append(all, gone[serial])
		}
	}
	var made []*engine.Value[*Node]
	for _, serial := range wanted {
		if slices.Contains(staying, serial) {
			made = append(made, p.keep(members[serial]))
		} else {
			made = append(made, p.create(nodeName(p.name, serial), gone[serial]))
		}
	}
	nodes := engine.Gather(made)
	p.Actual = engine.Derive(func() Nodes { return nodes.Get() }, append(all, nodes)...)
}

// members finds the resource's nodes, by their numbers.
func (p *planner) members() map[int]*Node {
	members, all := map[int]*Node{}, p.nodes[p.cluster.UID]
	var batch []string
	for _, n := range all {
		serial := serialOf(p.name, n.Name)
		if n.UID == p.name {
			serial = 1
		}
		switch {
		case serial > 0 && members[serial] != nil:
			_, _, err := reconcile.Find("CCE node", n.Name, all)
			p.Problems.Add("metadata.name", "%v", err)
		case serial > 0:
			members[serial] = n
		case isBatchName(p.name, n.Name):
			batch = append(batch, n.Name)
		}
	}
	if len(batch) > 0 && len(members) == 0 {
		p.Warnf("the nodes %s are not counted as %s, and are left alone; if another tool made them with a count, manage each under its own name",
			strings.Join(batch, ", "), p.name)
	}
	return members
}

func (p *planner) keep(n *Node) *engine.Value[*Node] {
	p.compare(n)
	p.Expected = append(p.Expected, n)
	state := fmt.Sprintf("%s is %s", n.Name, n.Status.Phase)
	switch {
	case n.failed():
		p.Broken = append(p.Broken, state+"; mend it in CCE's console, or delete it so that it is made again")
	case !n.active():
		p.Unsettled = append(p.Unsettled, state)
		return p.await(n.Name, engine.Known(n), *p.spec.Wait, p.client.built)
	}
	return engine.Known(n)
}

func (p *planner) create(name string, nameFree engine.Need) *engine.Value[*Node] {
	request := p.request(name)
	p.Expected = append(p.Expected, request)
	if api.IsUUID(p.name) {
		p.Problems.Add("metadata.name", "is an ID, and a new node needs a name")
	}
	if p.floatingIP.PortID != "" && nameFree == nil {
		p.Problems.Add("floatingIP", "%s is in use, by the port %s", p.floatingIP.Address, p.floatingIP.PortID)
	}
	detail := fmt.Sprintf("%s in %s, for the cluster %s", request.Spec.Flavor, request.Spec.AZ, p.cluster.Name)
	step := engine.Step{Name: name + ": create node", Changes: engine.Changing(engine.Create, api.KindCCENode, name, detail), Needs: []engine.Need{nameFree}}
	accepted := p.graph.Add(step, func(ctx context.Context) (*Node, error) { return p.client.create(ctx, p.cluster, request) })
	return p.await(name, accepted, *p.spec.Wait, p.client.built)
}

func (p *planner) remove(n *Node, wait bool) engine.Need {
	if n.deleting() {
		p.Unsettled = append(p.Unsettled, n.Name+" is Deleting")
		return p.await(n.Name, engine.Known(n), wait, p.client.gone)
	}
	change := engine.Change{Action: engine.Delete, Kind: api.KindCCENode, Name: n.Name, Disruption: engine.Deletes, Detail: "from the cluster " + p.cluster.Name}
	accepted := p.graph.Add(engine.Step{Name: n.Name + ": delete node", Changes: []engine.Change{change}, Waits: true}, func(ctx context.Context) (*Node, error) {
		// CCE keeps a node locked while a job works on it.
		return reconcile.Await(ctx, p.spec.Patience(), func(ctx context.Context) (*Node, error) { return p.client.remove(ctx, p.cluster, n) })
	})
	return p.await(n.Name, accepted, wait, p.client.gone)
}

// await adds the wait for what CCE is doing to a node, if one is wanted.
func (p *planner) await(name string, node *engine.Value[*Node], wanted bool, ended func(context.Context, *cluster, *Node) (*Node, error)) *engine.Value[*Node] {
	if !wanted {
		return node
	}
	return p.graph.Add(engine.Step{Name: name + ": wait for CCE", Needs: []engine.Need{node}, Waits: true}, func(ctx context.Context) (*Node, error) {
		return reconcile.Await(ctx, p.spec.Patience(), func(ctx context.Context) (*Node, error) { return ended(ctx, p.cluster, node.Get()) })
	})
}
