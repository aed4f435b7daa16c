// Package kube turns machines that answer SSH into a Kubernetes cluster that
// stock kubeadm goes on working with. Plan is the place to start reading.
package kube

import (
	"context"
	"net/netip"
	"slices"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kubeclient"
	"kubestead/internal/versions"
)

// Inputs are the cluster that is wanted, the machines for it, and what was observed.
type Inputs struct {
	Cluster *api.Cluster
	Record  facts.Record
	// Bundle is nil where nodes download for themselves.
	Bundle *artifacts.Bundle
	// CloudCA is that of the cloud's APIs, if the login names one.
	CloudCA []byte
	Nodes   []*Node
	// Ingress is nil for a cluster without one.
	API, Ingress *engine.Value[facts.Endpoint]

	// Reachable is done when nodes can reach each other and the world, Balanced
	// when the endpoints' balancers exist, and Recorded when SaveRecord may be called.
	Reachable, Balanced, Recorded engine.Need

	// Authority and State are nil if they could not be observed.
	Authority *Authority
	State     *State

	SaveRecord func(context.Context, facts.Record) error
	MarkJoined func(context.Context, facts.Machine) error
}

// Node is a machine's place in the cluster.
type Node struct {
	Name   string
	Serial int
	Pool   api.Pool
	// Host is the file's entry for an existing machine, and nil for a server.
	Host *api.Host
	// Joined says that it has been a node.
	Joined    bool
	Addresses *engine.Value[[]netip.Addr]
	// Link is known while planning if the machine has answered.
	Link *engine.Value[*Link]
}

func (n *Node) controlPlane() bool { return n.Pool.Name == api.ControlPlanePool }

// Planned is a cluster up to where its add-ons come in. Finish plans the rest.
type Planned struct {
	// Client is ready when the endpoint answers the nodes.
	Client    *engine.Value[*kubeclient.Client]
	Authority *engine.Value[*Authority]
	// Joined is done when everything on the nodes is.
	Joined engine.Need

	*planner
	state *engine.Value[*State]
	// configured is kubeadm's cluster-wide setup.
	configured engine.Need
}

type planner struct {
	Inputs
	g          *engine.Graph
	spec       *api.Spec
	components versions.Components

	controlPlane, workers []*Node
	// founders are etcd's first members.
	founders []*Node
	// leader runs what only one control-plane node has to.
	leader    *Node
	authority *engine.Value[*Authority]

	// stocked is done when a node has the images that were planned so far.
	stocked map[*Node]engine.Need

	runtimes, kubelets, apiServers rollout
}

// Plan adds the steps that bring every node to what is wanted. It changes nothing.
func Plan(g *engine.Graph, in Inputs) *Planned {
	p := newPlanner(g, in)
	p.authority = p.planAuthority()

	prepared, packaged := map[*Node]engine.Need{}, map[*Node]engine.Need{}
	var done []engine.Need
	for _, n := range p.Nodes {
		packaged[n], prepared[n] = p.planPreparation(n)
		done = append(done, prepared[n])
		if len(p.spec.SSH.AuthorizedKeys) > 0 && n.Host == nil {
			done = append(done, p.converge(n, p.keysPart()))
		}
		if len(p.CloudCA) > 0 {
			done = append(done, p.converge(n, p.cloudCAPart()))
		}
	}
	vips := p.planVIPs(packaged)
	served, controlPlane := p.planControlPlane(prepared)
	client := p.planEndpoint(served)
	direct := p.planLeaderClient(served)

	for _, n := range p.controlPlane {
		done = append(done, p.planMarks(n, direct, prepared[n]))
	}
	for _, n := range p.workers {
		kubelet, switched := p.planWorker(n, prepared[n], served, client)
		done = append(done, switched, p.planMarks(n, direct, kubelet))
	}

	planned := &Planned{Client: client, Authority: p.authority, planner: p}
	planned.state = p.planState(client)
	planned.configured = planned.planConfiguration()
	planned.Joined = engine.All(append(done, vips, controlPlane)...)
	return planned
}

func newPlanner(g *engine.Graph, in Inputs) *planner {
	p := &planner{Inputs: in, g: g, spec: &in.Cluster.Spec, components: in.Record.Components, stocked: map[*Node]engine.Need{}}
	for _, n := range in.Nodes {
		if !n.controlPlane() {
			p.workers = append(p.workers, n)
			continue
		}
		p.controlPlane = append(p.controlPlane, n)
		if in.Record.CA == "" || slices.Contains(in.Record.Founders, n.Serial) {
			p.founders = append(p.founders, n)
		}
	}
	// In a cluster that serves, the best leader is in service and has answered.
	answered := func(n *Node) bool { return in.Record.Served && n.Joined && !engine.Pending(n.Link) }
	p.leader = p.controlPlane[max(0, slices.IndexFunc(p.controlPlane, answered))]
	return p
}

// planPreparation plans all that a node needs before it learns of the cluster.
func (p *planner) planPreparation(n *Node) (packaged, prepared engine.Need) {
	system := p.converge(n, p.systemPart())
	site := p.converge(n, p.sitePart())
	tools := engine.All(site, p.converge(n, p.toolsPart(site, p.Reachable)))
	packages := p.converge(n, p.packagesPart(n, tools, p.Reachable))
	programs := p.converge(n, p.programsPart(n, tools, p.Reachable))
	containerd := p.runtimes.converge(p, n, p.containerdPart(programs, system, site))
	images := p.converge(n, p.coreImagesPart(n, containerd, p.Reachable))
	p.stocked[n] = engine.All(containerd, images)
	preflight := p.converge(n, p.preflightPart(n, system, packages, programs, containerd))
	return packages, engine.All(system, tools, packages, programs, containerd, images, preflight)
}

// planWorker never holds a kubelet back for a balancer, which may take minutes:
// it starts on the leader's address, and moves when the endpoint answers. A VIP
// is the nodes' own, and is there as soon as they are.
func (p *planner) planWorker(n *Node, prepared, served, answers engine.Need) (kubelet, switched engine.Need) {
	if balancer := p.spec.API.LoadBalancer; balancer != api.BalancerOctavia && balancer != api.BalancerExternal {
		kubelet = p.kubelets.converge(p, n, p.kubeletPart(n, func(*Link) string { return p.API.Get().ForNodes() }, prepared, answers))
		return kubelet, kubelet
	}
	server := func(l *Link) string {
		if engine.Pending(answers) && !l.State.has(partEndpoint) {
			return p.leader.Link.Get().address(p.spec.API.BackendPort)
		}
		return p.API.Get().ForNodes()
	}
	kubelet = p.kubelets.converge(p, n, p.kubeletPart(n, server, prepared, served, p.leader.Link))
	return kubelet, engine.All(kubelet, p.converge(n, p.endpointPart(n, kubelet, answers)))
}

func addressesOf(nodes []*Node) *engine.Value[[][]netip.Addr] {
	values := make([]*engine.Value[[]netip.Addr], len(nodes))
	for i, n := range nodes {
		values[i] = n.Addresses
	}
	return engine.Gather(values)
}
