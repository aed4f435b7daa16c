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
	// Leaving are all the other machines that the cluster has.
	Leaving []*Leaver
	// Ingress is nil for a cluster without one.
	API, Ingress *engine.Value[facts.Endpoint]

	// Reachable is done when nodes can reach each other and the world, Balanced
	// when the endpoints' balancers exist, Bypassed when those no longer lead to
	// the Leaving, and Recorded when SaveRecord may be called.
	Reachable, Balanced, Bypassed, Recorded engine.Need

	// Authority, State and Members are nil if they could not be observed.
	Authority *Authority
	State     *State
	Members   Membership
	// Sound reports whether a control-plane node's etcd was seen to be well.
	Sound func(node string) bool

	// UpgradeFrom is what the cluster has recorded, if Record's releases are newer.
	UpgradeFrom *versions.Components
	// Restore is nil unless etcd's data is to be replaced. The plan then ends with Joined.
	Restore *Restore
	Drain   DrainOptions

	SaveRecord func(context.Context, facts.Record) error
}

// Node is a machine's place in the cluster.
type Node struct {
	Name   string
	Serial int
	Pool   api.Pool
	// Host is the file's entry for an existing machine, and nil for a server.
	Host *api.Host
	// Joined says that it has been a node.
	Joined bool
	// Blank says that a host was seen to have no member of etcd. If it is a founder, it may have been installed anew.
	Blank     bool
	Addresses *engine.Value[[]netip.Addr]
	// Link is known while planning if the machine has answered.
	Link *engine.Value[*Link]
	// MarkJoined notes for good that it has been a node.
	MarkJoined func(context.Context, facts.Machine) error
}

func (n *Node) controlPlane() bool { return n.Pool.Name == api.ControlPlanePool }

// inService reports whether the node has joined, and its kubelet was seen to run.
func (n *Node) inService() bool {
	link, seen := n.Link.Peek()
	return n.Joined && seen && link.State.active["kubelet"]
}

type clientValue = *engine.Value[*kubeclient.Client]

// Planned is a cluster up to where its add-ons come in. Finish plans the rest.
type Planned struct {
	// Client is ready when the endpoint answers the nodes.
	Client    *engine.Value[*kubeclient.Client]
	Authority *engine.Value[*Authority]
	// Joined is done when everything on the nodes is.
	Joined engine.Need
	// NodesReady follows Joined, and needs the pod network and the cloud controller, if those are ours.
	NodesReady engine.Need

	*planner
	state *engine.Value[*State]
	// direct is a client of the leader's own API server, which needs no balancer.
	direct clientValue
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
	// leader runs what only one control-plane node has to. It need not be etcd's leader.
	leader    *Node
	authority *engine.Value[*Authority]

	stocks    map[*Node]*stock
	relay     *relay
	checksums checksums

	// runtimes restarts containerd on one node at a time.
	runtimes rollout
}

// Plan adds the steps that bring every node to what is wanted. It changes nothing.
func Plan(g *engine.Graph, in Inputs) *Planned {
	p := newPlanner(g, in)
	if p.Restore != nil {
		p.planFences()
	}
	p.authority = p.planAuthority()
	renewed := p.planCertificates(false)
	begun := p.planUpgradeStart()

	packaged, startable, prepared := map[*Node]engine.Need{}, map[*Node]engine.Need{}, map[*Node]engine.Need{}
	var done []engine.Need
	for _, n := range p.Nodes {
		packaged[n], startable[n], prepared[n] = p.planPreparation(n, begun)
		done = append(done, prepared[n], p.planKeys(n))
		if len(p.CloudCA) > 0 {
			done = append(done, p.converge(n, p.cloudCAPart()))
		}
	}
	vips := p.planVIPs(packaged)
	// The dead go first: etcd takes no new member beside them.
	dead := p.planEvictions(false, p.planLeaderClient(renewed), renewed)
	served, controlPlane := p.planControlPlane(startable, prepared, engine.All(renewed, dead))
	direct := p.planLeaderClient(served)
	client := p.planEndpoint(served)
	p.planDeparted(direct)
	// Nothing may be newer than an API server, so in an upgrade all else waits for those.
	if p.State != nil && len(p.State.Behind(p.components.Kubernetes)) > 0 {
		served, client = controlPlane, engine.Derive(client.Get, client, controlPlane)
	}

	register := func(n *Node, after ...engine.Need) {
		marked := p.planMarks(n, direct, after...)
		done = append(done, marked)
		// planKubelets has those that are in service.
		if !n.inService() && p.Restore == nil {
			done = append(done, p.planCordon(n, direct, false, append(after, marked)...))
		}
	}
	for _, n := range p.controlPlane {
		register(n, prepared[n], p.registers(n, controlPlane))
	}
	for _, n := range p.workers {
		kubelet, switched := p.planWorker(n, prepared[n], served, client)
		done = append(done, switched)
		register(n, kubelet)
	}

	planned := &Planned{Client: client, Authority: p.authority, planner: p, direct: direct}
	planned.Joined = engine.All(append(done, vips, controlPlane, dead)...)
	if p.Restore == nil {
		planned.Joined = engine.All(planned.Joined, p.planKubelets(direct, prepared, controlPlane))
		planned.state = p.planState(client)
		planned.configured = planned.planConfiguration(controlPlane)
		planned.NodesReady = planned.planNodesReady()
	}
	return planned
}

// registers is what a control-plane node waits for before its Node can be expected. A founder's comes at once.
func (p *planner) registers(n *Node, controlPlane engine.Need) engine.Need {
	if p.founding(n) {
		return nil
	}
	return controlPlane
}

func newPlanner(g *engine.Graph, in Inputs) *planner {
	p := &planner{Inputs: in, g: g, spec: &in.Cluster.Spec, components: in.Record.Components, stocks: map[*Node]*stock{}, relay: newRelay()}
	for _, n := range in.Nodes {
		p.stocks[n] = &stock{}
		if !n.controlPlane() {
			p.workers = append(p.workers, n)
			continue
		}
		p.controlPlane = append(p.controlPlane, n)
		if p.isFounder(n) {
			p.founders = append(p.founders, n)
		}
	}
	p.leader = p.controlPlane[0]
	// The last of these tests that any node passes chooses the leader.
	for _, fit := range []func(*Node) bool{
		p.founding,
		func(n *Node) bool { return in.Record.Served && n.Joined },
		func(n *Node) bool { return in.Record.Served && n.inService() },
		func(n *Node) bool { return in.Record.Served && n.inService() && in.Sound(n.Name) },
		func(n *Node) bool { return in.Restore != nil && n.Name == in.Restore.Node },
	} {
		if at := slices.IndexFunc(p.controlPlane, fit); at >= 0 {
			p.leader = p.controlPlane[at]
		}
	}
	return p
}

// planPreparation plans all that a node needs before it learns of the cluster. A founder
// is startable sooner than it is prepared: it then lacks only packages and images, which etcd and the API server do not need.
func (p *planner) planPreparation(n *Node, after engine.Need) (packaged, startable, prepared engine.Need) {
	system := p.converge(n, p.systemPart())
	site := p.converge(n, p.sitePart())
	tools := engine.All(site, p.converge(n, p.toolsPart(site, p.Reachable)))
	packages := p.converge(n, p.packagesPart(n, tools, p.Reachable))
	programs := p.converge(n, p.programsPart(n, tools, after, p.Reachable))
	containerd := p.runtimes.converge(p, n, p.containerdPart(n, system, tools, after, p.Reachable))
	var firstImages engine.Need
	if p.founding(n) {
		firstImages = p.planFirstImages(n, containerd, after, p.Reachable)
	}
	images := p.converge(n, p.coreImagesPart(n, firstImages, containerd, after, p.Reachable))
	p.stocks[n].done = engine.All(programs, containerd, firstImages, images)
	preflight := p.converge(n, p.preflightPart(n, system, programs, containerd))
	startable = engine.All(after, system, tools, programs, containerd, firstImages, preflight)
	return packages, startable, engine.All(startable, packages, images)
}

// planWorker never holds a kubelet back for a balancer, which may take minutes:
// it starts on the leader's address, and moves when the endpoint answers. A VIP
// is the nodes' own, and is there as soon as they are.
func (p *planner) planWorker(n *Node, prepared, served, answers engine.Need) (kubelet, switched engine.Need) {
	balanced := p.spec.API.LoadBalancer == api.BalancerOctavia || p.spec.API.LoadBalancer == api.BalancerExternal
	server := func(l *Link) string {
		if engine.Pending(answers) && !l.State.has(partEndpoint) {
			return p.localAPI(p.leader.Link.Get())
		}
		return p.API.Get().ForNodes()
	}
	// A host beside the servers is let through to the endpoint, and to no node's own API server.
	if !balanced || !n.mayHoldVIPs(p.spec) {
		served = answers
	}
	// planKubelets has those that are in service.
	if !n.inService() || p.Restore != nil {
		kubelet = p.converge(n, p.kubeletPart(n, server, prepared, served, p.leader.Link))
	}
	if !balanced {
		return kubelet, kubelet
	}
	return kubelet, engine.All(kubelet, p.converge(n, p.endpointPart(n, kubelet, answers)))
}

func addressesOf(nodes []*Node) *engine.Value[[][]netip.Addr] {
	values := make([]*engine.Value[[]netip.Addr], len(nodes))
	for i, n := range nodes {
		values[i] = n.Addresses
	}
	return engine.Gather(values)
}
