package openstack

import (
	"fmt"
	"net/netip"
	"slices"
	"sync"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
)

// PlanOptions are what planning needs to know beyond the file and the cloud.
type PlanOptions struct {
	// Record is saved if the cluster has none, before any server is made.
	Record facts.Record
	// AuthorizedKeys may log in to new servers.
	AuthorizedKeys []string
	// Refresh resolves image names again, and replaces the servers that have what a name used to mean.
	Refresh bool
	// Hosts are the node addresses of the hosts that stand beside the servers.
	Hosts []netip.Addr
	// Replace names nodes to replace although nothing differs. Names that have no server are ignored.
	Replace []string
	// KeepJoined lets no node that may have joined leave, and makes no successor for one. Leaving and Later are then empty.
	KeepJoined bool
	// Joined says whether a node has ever been part of the cluster, and is true when unsure. Nil is always unsure.
	Joined func(node string) bool
	// Unreachable says that a node was tried and did not answer. Nil is never.
	Unreachable func(node string) bool
}

// Infrastructure is what the planned steps will have made. What exists already is Known.
type Infrastructure struct {
	// Nodes are those that stay in this round, new ones included, the control plane first.
	Nodes []Node
	// Leaving are those that go in this round. No balancer or floating IP leads to them, and Retire deletes them.
	Leaving []Leaver
	// Bypassed is done when the balancers and the SSH address have let go of Leaving.
	Bypassed engine.Need
	// Later are the creations and deletions of servers in all later rounds. It is empty if this is the last.
	Later []engine.Change
	// API is ready as soon as its addresses are known, long before a balancer works.
	API *engine.Value[facts.Endpoint]
	// Ingress is nil without spec.ingress.
	Ingress *engine.Value[facts.Endpoint]
	// Balanced is done when the balancers, their members and their floating IPs are in place.
	Balanced engine.Need
	// Reachable is done when the router, the security rules, the address pairs and a VIP's floating IP are as wanted.
	Reachable engine.Need
	// Entrance is nil unless ssh.access is floatingIP. It is ready once the address leads to its holder's port.
	Entrance *engine.Value[facts.Entrance]
	// Gateway is the name of the node that holds Entrance, which is known while planning.
	Gateway string
	// MTU is that of the network between the nodes.
	MTU *engine.Value[int]
	// Provider is what the cloud controller and Cinder CSI must be told.
	Provider *engine.Value[facts.CloudSettings]
	// Recorded is done once SaveRecord may be called, and a credential made.
	Recorded engine.Need
	// Refounds says that the record's CA and founders are void: the cluster never served, and begins again on new servers.
	Refounds bool

	Warnings []string
	// Open describes each port that is open to the world.
	Open []string
	// Quota has a row for each quota that the plan draws on.
	Quota []QuotaRow
	// Forward is nil unless the balancer is the user's own.
	Forward *Forwarding

	planner *planner
}

// Node is one of the cluster's servers.
type Node struct {
	Name, Pool string
	Serial     int
	// New says that the plan makes the server.
	New bool
	// Addresses are ready once the port exists.
	Addresses *engine.Value[[]netip.Addr]
	// Machine is ready once the server is ACTIVE.
	Machine *engine.Value[facts.Machine]
}

// Plan adds the steps that make the cloud match the cluster, which is defaulted
// and valid. It calls nothing. All that preflight finds comes as one refusal
// that wraps api.Problems, and g is then of no use.
func (c *Cloud) Plan(g *engine.Graph, cluster *api.Cluster, o *Observed, opts PlanOptions) (*Infrastructure, error) {
	p := newPlanner(c, g, cluster, o, opts)

	c.planUnlock(g, o.Inventory, false)
	p.planNetwork()
	p.resolvePools()
	p.resolveEndpoints()
	p.resolveServicePorts()
	p.checkRanges()
	p.planGroups()
	recorded := engine.All(p.planRecord(), p.planAbandonment())
	ports := p.planPorts()
	nodes, placed := p.planServers(recorded)
	if p.awaitsAmphoraAlone() {
		p.lull = placed
	}
	p.planRouter()
	entrance := p.planFloatingIPs()
	rules := p.planRules()
	balanced := p.planBalancers()
	p.sweeper.plan(engine.All(ports, rules, p.spareLeavers()))
	p.reserveForLater()
	quota := p.checkQuota()
	leaving, later := p.describeRounds()

	if err := p.problems.Err(); err != nil {
		return nil, engine.Refuse(err)
	}
	infra := &Infrastructure{
		planner: p, Leaving: leaving, Later: later, Bypassed: engine.All(balanced, entrance),
		Nodes: nodes, API: p.apiEndpoint.value(), Entrance: entrance, MTU: p.mtu(), Provider: p.cloudSettings(),
		Recorded:  engine.All(recorded, p.groups[theControlPlane]),
		Reachable: engine.All(p.routed, rules, ports), Balanced: balanced, Refounds: p.pools[0].abandoned,
		Warnings: p.warnings, Open: p.openPorts(), Quota: quota, Forward: p.forwarding(),
	}
	if entrance != nil {
		infra.Gateway = p.entranceHolder().name
	}
	if p.ingress != nil {
		infra.Ingress = p.ingress.value()
	}
	for _, e := range p.endpoints() {
		infra.Balanced = engine.All(infra.Balanced, e.attached)
		if p.spec.API.LoadBalancer == api.BalancerVIP {
			infra.Reachable = engine.All(infra.Reachable, e.attached)
		}
	}
	return infra, nil
}

// planner holds one call of Plan. It plans on after a problem, with whatever
// could be resolved, so that one run finds them all and counts the quota.
type planner struct {
	*Cloud
	g       *engine.Graph
	name    string
	spec    *api.Spec
	o       *Observed
	opts    PlanOptions
	sweeper *sweeper
	// These are worked out once from what was observed, since every port needs them.
	oldVIPs        []netip.Addr
	addressHolders func() map[rest.FixedIP]rest.Port

	problems api.Problems
	warnings []string
	needed   map[quota]int

	// Each stage fills in these for the later ones.
	external    rest.Network
	home        *segment                    // where nodes are, unless their pool has a subnet of its own
	network     *engine.Value[rest.Network] // nil on existing subnets, like router
	router      *engine.Value[rest.Router]
	routed      engine.Need
	pools       []*pool
	apiEndpoint *endpoint
	ingress     *endpoint
	groups      map[string]*engine.Value[rest.SecurityGroup]
	// lull holds back what no server needs until it has booted, so that Neutron serves Nova and Octavia first.
	lull engine.Need
	// egress are the public addresses that the nodes' own traffic can come from.
	egress []*engine.Value[netip.Addr]
	// fullestGroup counts the members that the server group with the least room has already.
	fullestGroup int
	// servicePorts hold MetalLB's addresses.
	servicePorts []*port
	// serverGroups are those that new servers join, by resource, and vacated those that only leavers are in.
	serverGroups map[string]*serverGroup
	vacated      []rest.ServerGroup
	// released is done when nothing more is to be done to the leavers' ports, and retired has their deletions by server ID.
	released engine.Need
	retired  map[string]engine.Need
}

func newPlanner(c *Cloud, g *engine.Graph, cluster *api.Cluster, o *Observed, opts PlanOptions) *planner {
	if opts.Joined == nil {
		opts.Joined = func(string) bool { return true }
	}
	if opts.Unreachable == nil {
		opts.Unreachable = func(string) bool { return false }
	}
	return &planner{
		Cloud: c, g: g, name: cluster.Metadata.Name, spec: &cluster.Spec, o: o, opts: opts,
		sweeper: c.newSweeper(g, o.Inventory), needed: map[quota]int{},
		oldVIPs: o.vips(), addressHolders: sync.OnceValue(o.addressHolders),
		serverGroups: map[string]*serverGroup{}, retired: map[string]engine.Need{},
	}
}

func (p *planner) refuse(path, format string, args ...any) {
	if problem := (api.Problem{Path: path, Message: fmt.Sprintf(format, args...)}); !slices.Contains(p.problems, problem) {
		p.problems = append(p.problems, problem)
	}
}

func (p *planner) warn(format string, args ...any) {
	p.warnings = distinct(append(p.warnings, fmt.Sprintf(format, args...)))
}

// named is the name of one of the cluster's objects. Names are for people: nothing is found by them.
func (p *planner) named(what string) string { return p.name + "-" + what }

func (p *planner) markFor(resource string) string {
	return mark{cluster: p.name, resource: resource}.String()
}
