// Package installconfig imports the install-config.yaml of OpenShift's installer.
package installconfig

import (
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/formats/foreign"
	"kubestead/internal/yamldoc"
)

// defaultReplicas is the size of a pool that gives none.
const defaultReplicas = 3

// Read is a foreign.Format.
func Read(documents []*yamldoc.Node) ([]foreign.Entry, error) {
	var entries []foreign.Entry
	var strays []*yamldoc.Node
	for _, d := range documents {
		if !isInstallConfig(d) {
			strays = append(strays, d)
			continue
		}
		entries = append(entries, foreign.Entry{
			Name: d.Get("metadata", "name").String(), At: d.At,
			Convert: func(im *foreign.Import) { convert(im, d) },
		})
	}
	return foreign.WithStrays(entries, strays), nil
}

func isInstallConfig(d *yamldoc.Node) bool {
	if kind := d.Get("kind").String(); kind != "" || d.Get("spec") != nil {
		return kind == "InstallConfig"
	}
	return slices.ContainsFunc(d.Keys(), func(key string) bool {
		return slices.Contains([]string{"basedomain", "platform", "pullsecret"}, strings.ToLower(key))
	})
}

// importer converts one install-config.
type importer struct {
	file, networking *foreign.Value
	spec             foreign.Section
	// controlPlane and worker are the two pools, whether or not the file gives them.
	controlPlane, worker *foreign.Value
	// domain is NAME.BASEDOMAIN, or empty if either is missing.
	domain string
}

func convert(im *foreign.Import, document *yamldoc.Node) {
	im.FoldCase = true
	file := im.Open(document, "")
	c := &importer{file: file, networking: file.Get("networking"), spec: im.Spec}
	file.Get("kind").Skip()
	file.Get("apiVersion").OneOf("v1", "v1beta3", "v1beta4")
	name := file.Get("metadata", "name")
	im.Root.Copy("metadata.name", name)
	if base := strings.TrimSuffix(file.Get("baseDomain").Text(), "."); base != "" && name.Given() {
		c.domain = strings.ToLower(name.Node().String() + "." + base)
	}
	c.findPools()
	if c.platform() {
		c.podNetwork()
	}
	c.site()
	c.unsupported()
}

func (c *importer) findPools() {
	c.controlPlane = c.file.Get("controlPlane")
	if name := c.controlPlane.Get("name"); name.Text() != "master" {
		name.Ignore("the control plane has no name to choose")
	}
	compute := c.file.Get("compute")
	for _, pool := range compute.Items() {
		switch name := pool.Get("name"); {
		case name.Text() != "worker":
			name.Refuse("must be worker, the one compute pool of an install-config; add other pools with --patch")
		case c.worker != nil:
			name.Refuse("the pool worker is given twice; keep one")
		default:
			c.worker = pool
		}
	}
	if c.worker == nil {
		c.worker = compute.Absent()
	}
	for _, pool := range []*foreign.Value{c.controlPlane, c.worker} {
		pool.Get("hyperthreading").Ignore("the machines keep the threads that they have")
		pool.Get("architecture").Ignore("each node gets the programs of its own architecture")
		pool.IgnoreEach(onlyOpenShift, "diskSetup", "fencing", "management")
	}
}

// platform reports whether it is one that can be built on.
func (c *importer) platform() bool {
	platform := c.file.Get("platform")
	given := slices.DeleteFunc(slices.Clone(platform.Fields()), func(p *foreign.Value) bool {
		// A bare `none:` says what `none: {}` does.
		return p.Node().Is(yamldoc.Null) && !strings.EqualFold(p.Key(), "none")
	})
	if len(given) != 1 {
		platform.Refuse("must hold exactly one of openstack, baremetal and none")
		return false
	}
	switch p := given[0]; strings.ToLower(p.Key()) {
	case "openstack":
		c.onOpenStack(platform.Get(p.Key()))
	case "baremetal":
		c.onBareMetal(platform.Get(p.Key()))
	case "none":
		c.onNoPlatform(platform.Get(p.Key()))
	default:
		p.Refuse("cannot be built on; use openstack or, for machines that exist, none")
		return false
	}
	return true
}

func (c *importer) podNetwork() {
	n := c.networking
	c.spec.NetworkType(n.Either("networkType", "type"))
	c.spec.ClusterNetwork(n.Either("clusterNetwork", "clusterNetworks"), replicas(c.controlPlane)+replicas(c.worker))
	services := n.Either("serviceNetwork", "serviceCIDR")
	if c.spec.Ranges("network.services", services.Items()); !services.Given() {
		c.spec.Append("network.services", "172.30.0.0/16", services)
	}
	n.Get("ovnKubernetesConfig").Ignore("the pod network is not OVN")
	n.Get("clusterNetworkMTU").Ignore("the pods' MTU follows from the nodes'; see network.mtu")
}

func replicas(pool *foreign.Value) int { return pool.Get("replicas").Int(defaultReplicas) }

func (c *importer) site() {
	f := c.file
	c.spec.AuthorizedKeys(f.Get("sshKey"))
	c.spec.Proxy(f.Get("proxy"))
	f.Get("pullSecret").Ignore("upstream's images need no login; give any other registry's in registries, with --patch")

	policy := f.Get("additionalTrustBundlePolicy")
	policy.IfUnread("there is no additionalTrustBundle")
	if c.spec.Copy("trustBundle", f.Get("additionalTrustBundle")) && policy.OneOf("Proxyonly", "Always") == "Proxyonly" {
		policy.Change("the nodes trust additionalTrustBundle with or without a proxy, as under Always")
	}
	if f.Get("imageDigestSources").Given() && f.Get("imageContentSources").Given() {
		f.Get("imageContentSources").Refuse("is the old name of imageDigestSources, which is given too; keep one")
	}
	c.spec.ImageMirrors(f.Either("imageDigestSources", "imageContentSources"))
}

const onlyOpenShift = "is for OpenShift alone, and this is upstream Kubernetes"

func (c *importer) unsupported() {
	f := c.file
	if fips := f.Get("fips"); fips.Bool(false) {
		fips.Ignore("the cluster will NOT run in FIPS mode")
	}
	if arbiter := f.Get("arbiter"); arbiter.Given() {
		arbiter.Refuse("every member of etcd is a whole control-plane node here; remove this, and give controlPlane 3 replicas")
	}
	f.IgnoreEach(onlyOpenShift, "capabilities", "featureSet", "featureGates", "cpuPartitioningMode", "osImageStream", "pki",
		"bootstrapInPlace", "operatorPublishingStrategy", "credentialsMode")
	if publish := f.Get("publish"); publish.OneOf("External", "Internal", "Mixed") != "External" {
		publish.Refuse("only External is possible on this platform; limit who may reach the API with api.allowedCIDRs, in --patch")
	}
}

// nameInCertificate lets the API answer to OpenShift's name for it, without waiting for anyone to make that DNS record.
func (c *importer) nameInCertificate() {
	base := c.file.Get("baseDomain")
	if c.domain != "" {
		c.spec.Append("kubernetes.apiServer.extraSANs", "api."+c.domain, base)
		base.Change("%.300q is in the API's certificate, but kubeconfigs use the address; set api.hostname once the name resolves", "api."+c.domain)
	}
}

// endpoints writes the API's and the ingress's balancer and addresses, as OpenStack and bare metal give them.
// It returns the two lists of VIPs, and whether the user balances them.
func (c *importer) endpoints(platform *foreign.Value) (apiVIPs, ingressVIPs *foreign.Value, userManaged bool) {
	kind := platform.Get("loadBalancer", "type")
	balancer := api.BalancerVIP
	if userManaged = kind.OneOf("OpenShiftManagedDefault", "UserManaged") == "UserManaged"; userManaged {
		balancer = api.BalancerExternal
	}
	apiVIPs, ingressVIPs = vips(platform, "apiVIP"), vips(platform, "ingressVIP")
	c.spec.Section("ingress", ingressVIPs)
	c.spec.Copy("api.addresses", apiVIPs)
	c.spec.Copy("ingress.addresses", ingressVIPs)
	for _, list := range []*foreign.Value{apiVIPs, ingressVIPs} {
		if userManaged && !list.Given() {
			list.Refuse("is required with a UserManaged balancer, to say where that is")
		}
	}
	if apiVIPs.Given() || !userManaged {
		c.spec.Set("api.loadBalancer", balancer, kind)
	}
	c.nameInCertificate()
	platform.Get("dnsRecordsType").Ignore("the nodes need no DNS records")
	return apiVIPs, ingressVIPs, userManaged
}

// vips returns the list, or else the single address that older files have.
func vips(platform *foreign.Value, singular string) *foreign.Value {
	list, one := platform.Get(singular+"s"), platform.Get(singular)
	if list.Given() && one.Given() {
		address := one.Text()
		if !slices.ContainsFunc(list.Items(), func(item *foreign.Value) bool { return item.Node().String() == address }) {
			one.Refuse("is the old form of %s, which does not hold it; keep one", list.Key())
		}
	}
	return platform.Either(singular+"s", singular)
}

// renamed returns a field or else its old spelling, and refuses the two if they differ.
func renamed(current, old *foreign.Value) *foreign.Value {
	if !current.Given() && old.Given() {
		return old
	}
	if old.Given() && old.Text() != current.Node().String() {
		old.Refuse("is the old name of %s, which says otherwise; keep one", current.Path())
	}
	return current
}
