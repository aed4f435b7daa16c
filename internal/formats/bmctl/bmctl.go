// Package bmctl imports the cluster file of Google Distributed Cloud on bare metal: its header, Cluster and NodePools.
package bmctl

import (
	"encoding/base64"
	"math/bits"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/formats/foreign"
	"kubestead/internal/yamldoc"
)

const (
	group              = "baremetal.cluster.gke.io/"
	externalAnnotation = group + "external-cloud-provider"

	defaultMaxPods = 110
	// mostOrphans bounds how many are reported. Each stops every cluster of the file, since it may be meant for any.
	mostOrphans = 10
)

// stream is a file's documents, by what they are.
type stream struct {
	header           *yamldoc.Node
	clusters, strays []*yamldoc.Node
	// pools are under their cluster's name, and orphans name no cluster of the file.
	pools   map[string][]*yamldoc.Node
	orphans []*yamldoc.Node
}

// Read is a foreign.Format.
func Read(documents []*yamldoc.Node) ([]foreign.Entry, error) {
	first := slices.IndexFunc(documents, inGroup)
	if first < 0 {
		return nil, nil
	}
	s := classify(documents)
	if len(s.clusters) == 0 {
		return nil, api.Problems{documents[first].At.Problem("", "this bmctl file has no document of kind Cluster; put that and its NodePools in one file")}
	}
	entries := make([]foreign.Entry, len(s.clusters))
	for i, cluster := range s.clusters {
		entries[i] = foreign.Entry{Name: nameOf(cluster), At: cluster.At, Convert: func(im *foreign.Import) { s.convert(im, cluster) }}
	}
	return foreign.WithStrays(entries, s.strays), nil
}

func inGroup(d *yamldoc.Node) bool { return strings.HasPrefix(d.Get("apiVersion").String(), group) }

// isCluster takes one with a slip in its kind too, which is then reported as that.
func isCluster(d *yamldoc.Node) bool {
	return inGroup(d) && (d.Get("kind").String() == "Cluster" || d.Get("spec", "controlPlane") != nil)
}

func nameOf(d *yamldoc.Node) string { return d.Get("metadata", "name").String() }

func classify(documents []*yamldoc.Node) *stream {
	s := &stream{pools: map[string][]*yamldoc.Node{}}
	for _, d := range documents {
		if isCluster(d) {
			s.clusters, s.pools[nameOf(d)] = append(s.clusters, d), nil
		}
	}
	for _, d := range documents {
		switch kind := d.Get("kind").String(); {
		case isCluster(d):
		// Pools that were lost to a slip in the first two lines would be taken out of the cluster.
		case kind == "NodePool", d.Get("spec", "nodes") != nil && d.Get("spec", "clusterName") != nil:
			owner := d.Get("spec", "clusterName").String()
			if pools, known := s.pools[owner]; known {
				s.pools[owner] = append(pools, d)
			} else if len(s.orphans) < mostOrphans {
				s.orphans = append(s.orphans, d)
			}
		case s.header == nil && d.Is(yamldoc.Map) && kind == "" && d.Get("apiVersion") == nil:
			s.header = d
		default:
			s.strays = append(s.strays, d)
		}
	}
	return s
}

// importer converts one Cluster.
type importer struct {
	// cluster is the whole document, in is its spec, and out is the spec being written.
	cluster, in *foreign.Value
	out         foreign.Section
	// provider is the one that the cluster ends up with, after any patch.
	provider api.CloudProvider
	blocks   []*block
	// nodes counts those of every pool so far.
	nodes      int
	hasWorkers bool
}

func (s *stream) convert(im *foreign.Import, document *yamldoc.Node) {
	cluster := im.Open(document, "")
	c := &importer{cluster: cluster, in: cluster.Get("spec"), out: im.Spec}
	checkType(cluster, "Cluster")
	im.Root.Copy("metadata.name", cluster.Get("metadata", "name"))
	cluster.Get("metadata", "namespace").Ignore("no admin cluster holds this one")

	c.cloudProvider(im.Spec.Patched("cloudProvider"))
	c.header(im.Open(s.header, ""))
	var pools []*foreign.Value
	for _, pool := range s.pools[nameOf(document)] {
		pools = append(pools, im.Open(pool, ""))
	}
	for _, orphan := range s.orphans {
		pool := im.Open(orphan, "")
		pool.Get("spec", "clusterName").Refuse("must name a Cluster of this file; the metadata.name of that on line %d is %.80q", document.At.Line, nameOf(document))
		if len(s.clusters) == 1 {
			pools = append(pools, pool) // so that its other mistakes are reported now too
		}
	}
	c.machines(pools)
	c.loadBalancer()
	c.network()
	c.access()
	c.unsupported()
}

func checkType(document *foreign.Value, kind string) {
	document.Get("apiVersion").OneOf(group + "v1")
	document.Get("kind").OneOf(kind)
}

func (c *importer) annotation() *foreign.Value {
	return c.cluster.Get("metadata", "annotations", externalAnnotation)
}

func (c *importer) cloudProvider(patched string) {
	annotation := c.annotation()
	if c.provider = api.ProviderNone; annotation.Bool(false) {
		c.provider = api.ProviderExternal
	}
	c.out.Set("cloudProvider", c.provider, annotation)
	if patched != "" {
		c.provider = api.CloudProvider(patched)
	}
}

func (c *importer) network() {
	network := c.in.Get("clusterNetwork")
	c.out.Ranges("network.pods", network.Get("pods", "cidrBlocks").Items())
	c.out.Ranges("network.services", network.Get("services", "cidrBlocks").Items())
	network.IgnoreEach("the pod network is flannel, with one interface for each pod",
		"advancedNetworking", "flatIPv4", "multipleNetworkInterfaces", "sriovOperator")

	density := c.in.Get("nodeConfig", "podDensity", "maxPodsPerNode")
	pods := density.Int(defaultMaxPods)
	if pods < 32 || pods > 250 {
		density.Refuse("must be from 32 to 250, not %d", pods)
		return
	}
	c.out.Set("kubernetes.kubelet.maxPods", pods, density)
	// Each node gets twice as many addresses as it has pods.
	c.out.Set("network.nodePrefix", 32-bits.Len(uint(2*pods-1)), density)
}

func (c *importer) access() {
	if user := c.in.Get("nodeAccess", "loginUser"); !c.out.Copy("ssh.user", user) {
		c.out.Set("ssh.user", "root", user)
	}
	proxy := c.in.Get("proxy")
	c.out.Proxies(proxy.Get("url"), proxy.Get("url"), proxy.Get("noProxy"))
	c.out.Copy("kubernetes.apiServer.extraSANs", c.in.Get("controlPlane", "apiServerCertExtraSANs"))
	if oidc := c.in.Get("authentication", "oidc"); oidc.Given() {
		writeOIDC(c.out.Section("kubernetes.apiServer.oidc", oidc), oidc)
	}
}

func writeOIDC(out foreign.Section, oidc *foreign.Value) {
	out.Copy("issuerURL", oidc.Get("issuerURL"))
	out.Copy("clientID", oidc.Get("clientID"))
	out.Copy("usernameClaim", oidc.Get("username"))
	out.Copy("usernamePrefix", oidc.Get("usernamePrefix"))
	out.Copy("groupsClaim", oidc.Get("group"))
	out.Copy("groupsPrefix", oidc.Get("groupPrefix"))
	oidc.IgnoreEach("is for the program that logs in, and the API server only checks tokens",
		"clientSecret", "scopes", "extraParams", "kubectlRedirectURL", "deployCloudConsoleProxy")
	oidc.Get("proxy").Ignore("the issuer has no proxy of its own")

	if ca := oidc.Get("certificateAuthorityData"); ca.Given() {
		pem, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(ca.Text()), ""))
		if err != nil || api.CheckCertificates(string(pem)) != nil {
			ca.Ignore("is not a PEM certificate in base64, so the issuer is verified with the CAs that the nodes trust")
			return
		}
		out.Set("ca", string(pem), ca)
	}
}

const onlyGoogle = "is for Google Cloud alone"

func (c *importer) unsupported() {
	in := c.in
	in.IgnoreEach("every cluster stands alone, and is upstream Kubernetes", "type", "profile")
	in.Get("anthosBareMetalVersion").Ignore("is a version of Google's product; choose that of Kubernetes in kubernetes.version, with --patch")
	in.IgnoreEach(onlyGoogle, "gkeConnect", "clusterOperations", "gkeOnPremAPI")
	in.Get("storage").Ignore("no provisioner of local volumes is installed; add one under addons")
	in.Get("bypassPreflightCheck").Ignore("the machines are always checked")
	in.Get("periodicHealthCheck").Ignore("nothing runs by itself; `kubestead status` checks the cluster")
	in.Get("osEnvironmentConfig").Ignore("no package repository is ever added")
	in.Get("nodeConfig", "containerRuntime").Ignore("the runtime is always containerd")
	in.IgnoreEach("has no counterpart", "clusterSecurity", "kubevirt", "nodePoolUpgradeStrategy")
}
