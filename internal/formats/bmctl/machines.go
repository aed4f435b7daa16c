package bmctl

import (
	"net/netip"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/formats/foreign"
)

// balancerPool holds the nodes that bmctl sets aside for its balancers.
const balancerPool = "load-balancers"

// block is a range of nodes to keep drained.
type block struct {
	api.AddressRange
	from *foreign.Value
	used bool
}

func (c *importer) machines(pools []*foreign.Value) {
	c.readBlocks()
	spec := c.in.Get("controlPlane", "nodePoolSpec")
	controlPlane := spec.Get("nodes").Items()
	c.pool(c.out.Section("controlPlane", spec), spec, controlPlane)
	if len(controlPlane) == 0 {
		c.out.Need("controlPlane.hosts", spec.Get("nodes"), "is required")
	}
	for _, pool := range pools {
		c.nodePool(pool)
	}
	c.balancerNodes(controlPlane)
	c.hasWorkers = c.nodes > len(controlPlane) && c.nodes <= api.MaxNodes

	for _, b := range c.blocks {
		if !b.used {
			b.from.Ignore("holds no node of the cluster")
		}
	}
}

func (c *importer) readBlocks() {
	list := c.in.Get("maintenanceBlocks", "cidrBlocks")
	if len(list.Items()) > api.MaxNodes {
		list.Refuse("has more entries than a cluster can have nodes, which is %d", api.MaxNodes)
		return
	}
	for _, item := range list.Items() {
		if text := ""; item.Scan(&text) {
			r, err := api.ParseAddressRange(text)
			if err != nil {
				item.Refuse("%v", err)
				continue
			}
			c.blocks = append(c.blocks, &block{AddressRange: r, from: item})
		}
	}
}

func (c *importer) nodePool(pool *foreign.Value) {
	checkType(pool, "NodePool")
	namespace, ours := pool.Get("metadata", "namespace"), c.cluster.Get("metadata", "namespace").Node().String()
	if text := namespace.Text(); text != "" && ours != "" && text != ours {
		namespace.Refuse("must be that of the Cluster, %.80q", ours)
	}
	spec, out := pool.Get("spec"), c.out.Add("pools", pool)
	out.Copy("name", pool.Get("metadata", "name"))
	nodes := spec.Get("nodes").Items()
	c.pool(out, spec, nodes)

	parallel := spec.Get("upgradeStrategy", "parallelUpgrade")
	concurrent, least := parallel.Get("concurrentNodes"), parallel.Get("minimumAvailableNodes")
	atOnce := max(concurrent.Int(1), 1)
	if spare := len(nodes) - least.Int(0); least.Given() && spare < atOnce {
		atOnce = max(spare, 1)
		least.Change("leaves room for fewer than concurrentNodes, so %d at a time are drained", atOnce)
	}
	out.Set("maxUnavailable", atOnce, concurrent)
}

// balancerNodes makes workers of those that are not in the control plane too.
func (c *importer) balancerNodes(controlPlane []*foreign.Value) {
	spec := c.in.Get("loadBalancer", "nodePoolSpec")
	if !spec.Given() {
		return
	}
	taken := map[string]bool{}
	for _, node := range controlPlane {
		taken[addressOf(node)] = true
	}
	nodes := slices.DeleteFunc(slices.Clone(spec.Get("nodes").Items()), func(node *foreign.Value) bool {
		node.IfUnread("this node is in the control plane")
		return taken[addressOf(node)]
	})
	if len(nodes) == 0 {
		spec.Ignore("has no node outside the control plane")
		return
	}
	out := c.out.Add("pools", spec)
	out.Set("name", balancerPool, spec)
	c.pool(out, spec, nodes)
	spec.Change("becomes the worker pool %s; the control plane holds the API's address, and so must be on that address's network", balancerPool)
}

func addressOf(node *foreign.Value) string {
	return strings.TrimSpace(node.Get("address").Node().String())
}

// pool writes what the three kinds of pool have in common.
func (c *importer) pool(out foreign.Section, spec *foreign.Value, nodes []*foreign.Value) {
	owner, ours := spec.Get("clusterName"), c.cluster.Get("metadata", "name").Node().String()
	if text := owner.Text(); text != "" && text != ours {
		owner.Ignore("the pool stands in the Cluster %.80q", ours)
	}
	out.Copy("labels", spec.Get("labels"))
	for _, taint := range spec.Get("taints").Items() {
		written := out.Add("taints", taint)
		for _, key := range []string{"key", "value", "effect"} {
			written.Copy(key, taint.Get(key))
		}
	}
	spec.Get("kubeletConfig").Ignore("all kubelets have the same settings; see kubernetes.kubelet.extraArgs")

	list := spec.Get("nodes")
	out.Set("hosts", []string{}, list)
	before := c.nodes
	if c.nodes += len(nodes); c.nodes > api.MaxNodes {
		if list.Skip(); before <= api.MaxNodes {
			list.Refuse("with these the cluster has %d nodes; Kubernetes supports at most %d", c.nodes, api.MaxNodes)
		}
		return
	}
	for _, node := range nodes {
		c.host(out.Add("hosts", node), node)
	}
	if c.provider != api.ProviderNone && slices.ContainsFunc(nodes, func(n *foreign.Value) bool { return !n.Get("providerID").Given() }) {
		list.Change("a node without providerID gets it from the cloud controller: OpenStack's refuses bmctl's default, baremetal://ADDRESS")
	}
}

func (c *importer) host(out foreign.Section, node *foreign.Value) {
	address := node.Get("address")
	out.Copy("address", address)
	out.Copy("nodeIP", node.Get("k8sIP"))
	if !out.Copy("providerID", node.Get("providerID")) && c.provider == api.ProviderNone && address.Given() {
		// A wrong address is reported as that, and not once more as this.
		if text := addressOf(node); !strings.ContainsAny(text, " \t<{$\"'\\") {
			out.Set("providerID", "baremetal://"+text, address)
		}
	}
	ip, _ := netip.ParseAddr(addressOf(node))
	nodeIP, _ := netip.ParseAddr(node.Get("k8sIP").Node().String())
	for _, b := range c.blocks {
		if b.Contains(ip) || b.Contains(nodeIP) {
			if b.used = true; out.Text("maintenance") == "" {
				out.Set("maintenance", true, b.from)
			}
		}
	}
}
