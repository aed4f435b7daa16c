// Package siteconfig imports the SiteConfig and the ClusterInstance of zero-touch provisioning, as clusters on
// hosts that already run Linux and SSH. The two kinds spell nearly every field alike.
package siteconfig

import (
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/formats/foreign"
	"kubestead/internal/yamldoc"
	"kubestead/internal/ztp"
)

// Read finds the clusters of SiteConfig and ClusterInstance documents.
func Read(documents []*yamldoc.Node) ([]foreign.Entry, error) {
	var entries []foreign.Entry
	var strays []*yamldoc.Node
	var problems api.Problems
	for _, document := range documents {
		switch {
		case ztp.IsInstance(document):
			entries = append(entries, instance(document))
		case ztp.IsSiteConfig(document):
			clusters := document.Get("spec", "clusters")
			if !clusters.Is(yamldoc.List) || len(clusters.Items) == 0 {
				problems = append(problems, nearest(clusters, document).Problem("spec.clusters", "must be a list of at least one cluster"))
				continue
			}
			networking := ztp.NetworkingOf(document)
			for i := range clusters.Items {
				entries = append(entries, clusterOfSite(document, i, networking))
			}
		default:
			strays = append(strays, document)
		}
	}
	return foreign.WithStrays(entries, strays), problems.Err()
}

func nearest(n, otherwise *yamldoc.Node) yamldoc.Position {
	if n == nil {
		return otherwise.At
	}
	return n.At
}

// importer converts one cluster. In a ClusterInstance, site and cluster are the same.
type importer struct {
	spec          foreign.Section
	site, cluster *foreign.Value
	networking    ztp.Networking
}

func instance(document *yamldoc.Node) foreign.Entry {
	return foreign.Entry{Name: document.Get("spec", "clusterName").String(), At: document.At, Convert: func(im *foreign.Import) {
		spec := openDocument(im, document, ztp.InstanceGroup+"/v1alpha1")
		if kind := spec.Get("clusterType"); kind.Text() == "HostedControlPlane" {
			kind.Refuse("a hosted control plane runs on a hub; list nodes with the role master instead")
		}
		importer{im.Spec, spec, spec, ztp.NetworkingOfInstance(document)}.convert(im)
	}}
}

func clusterOfSite(document *yamldoc.Node, index int, networking func(int, ztp.Opener) ztp.Networking) foreign.Entry {
	node := document.Get("spec", "clusters").Items[index]
	return foreign.Entry{Name: node.Get("clusterName").String(), At: node.At, Convert: func(im *foreign.Import) {
		site := openDocument(im, document, ztp.Group+"/v1", ztp.Group+"/v2")
		site.Get("clusters").Skip()
		cluster := im.Open(node, api.ItemPath("spec.clusters", index))
		for _, computed := range []string{"clusterType", "numMasters", "numWorkers"} {
			cluster.Get(computed).Ignore("the nodes' roles decide this")
		}
		importer{im.Spec, site, cluster, networking(index, im.OpenFile)}.convert(im)
	}}
}

// openDocument returns the document's spec.
func openDocument(im *foreign.Import, document *yamldoc.Node, versions ...string) *foreign.Value {
	root := im.Open(document, "")
	root.Get("apiVersion").OneOf(versions...)
	root.Get("metadata").Ignore("the cluster's name is clusterName, and the rest is for a hub")
	for _, key := range []string{"kind", "status", "argsOneLiner", "argsFromFile"} {
		root.Get(key).Skip()
	}
	return root.Get("spec")
}

func (c importer) convert(im *foreign.Import) {
	name := c.cluster.Get("clusterName")
	if !im.Root.Copy("metadata.name", name) {
		name.Refuse("is required")
	}
	machines := c.spec.Ranges("network.machines", foreign.CIDRs(c.cluster.Get("machineNetwork")))
	c.nodes(machines)
	if pods := c.cluster.Get("clusterNetwork"); pods.Given() {
		c.spec.ClusterNetwork(pods, len(c.cluster.Get("nodes").Items()))
	}
	c.spec.Ranges("network.services", foreign.CIDRs(c.cluster.Get("serviceNetwork")))
	c.spec.NetworkType(c.cluster.Get("networkType"))
	c.spec.Proxy(c.cluster.Get("proxy"))
	c.endpoints(name)
	c.explainTheRest()
}

func (c importer) endpoints(name *foreign.Value) {
	source := c.networkingSource()
	base := c.site.Get("baseDomain")
	hostname := strings.ToLower("api." + name.Node().String() + "." + strings.TrimSuffix(base.Node().String(), "."))
	apiVIPs, ingressVIPs := c.vips("apiVIP"), c.vips("ingressVIP")
	c.spec.Section("ingress", ingressVIPs)
	if c.networking.UserManaged {
		if base.Text(); !base.Given() {
			base.Refuse("is required: with user-managed networking, your balancer is found as api.CLUSTER.BASEDOMAIN")
		}
		c.spec.Set("api.loadBalancer", api.BalancerExternal, source)
		c.spec.Set("api.hostname", hostname, base)
		source.Change("user-managed networking is api.loadBalancer: external; %.300q must lead to your balancer", hostname)
		for _, vips := range []*foreign.Value{apiVIPs, ingressVIPs} {
			vips.Ignore("with user-managed networking there are no VIPs")
		}
		return
	}
	if c.spec.Copy("api.addresses", apiVIPs) {
		c.spec.Set("api.loadBalancer", api.BalancerVIP, apiVIPs)
	}
	c.spec.Copy("ingress.addresses", ingressVIPs)
	// Such a name is not needed to reach the API, so it may well have a placeholder in it.
	if base.Given() && base.Node().Scan(new(string)) == nil {
		base.Skip()
		c.spec.Append("kubernetes.apiServer.extraSANs", hostname, base)
		base.Change("%.300q is in the API's certificate, but kubeconfigs use the address; set api.hostname once the name resolves", hostname)
	}
}

// vips returns the list under a key, or else the single address.
func (c importer) vips(key string) *foreign.Value {
	single, list := c.cluster.Get(key), c.cluster.Get(key+"s")
	if !list.Given() {
		return single
	}
	if items := list.Node().Elements(); single.Given() && len(items) > 0 && !strings.EqualFold(single.Text(), items[0].String()) {
		single.Refuse("must be the first of %ss", key)
	}
	return list
}

// networkingSource passes on what was found on the way to user-managed networking, and returns the field that decided.
func (c importer) networkingSource() *foreign.Value {
	overrides := c.cluster.Get("installConfigOverrides")
	template := c.cluster.Get("crTemplates", "AgentClusterInstall")
	if !template.Given() {
		template = c.site.Get("crTemplates", "AgentClusterInstall")
	}
	for _, f := range c.networking.Findings {
		about, text := template, f.String()
		if strings.HasSuffix(f.Path, "installConfigOverrides") || !template.Given() {
			about = overrides
		}
		if f.File == nearest(about.Node(), c.cluster.Node()).File {
			text = f.Message
		}
		if f.Severity == ztp.Error {
			about.Refuse("%s", text)
		} else {
			about.Change("%s", text)
		}
	}
	if len(c.networking.OtherOverrides) > 0 {
		overrides.Ignore("of OpenShift's installer, nothing is read but user-managed networking, and so not %.200q", c.networking.OtherOverrides)
	}
	overrides.Skip()
	template.Ignore("of a hub's template, nothing is read but whether networking is user-managed")
	switch platform := c.cluster.Get("platformType"); {
	case c.networking.InOverrides:
		return overrides
	case platform.Given() && c.networking.UserManaged:
		platform.Skip()
		return platform
	}
	return template
}

func (c importer) explainTheRest() {
	const (
		forHub    = "there is no hub"
		installed = "the nodes keep the system that they run"
		openShift = "it is for OpenShift; Kubernetes manifests can go in addons.manifests, with --patch"
	)
	c.site.Get("sshPublicKey").Ignore("the nodes keep the keys that they have; ssh.authorizedKeys, with --patch, replaces them")
	for _, level := range []*foreign.Value{c.site, c.cluster} {
		level.Get("clusterImageSetNameRef").IfUnread("the cluster is upstream Kubernetes, not OpenShift; kubernetes.version, with --patch, picks its release")
		ifUnread(level, forHub, "crAnnotations", "extraAnnotations", "pullSecretRef", "sshPrivateKeySecretRef")
		ifUnread(level, installed, "biosConfigRef")
		for _, template := range level.Get("crTemplates").Fields() {
			template.IfUnread(forHub)
		}
	}
	ifUnread(c.cluster, forHub, "clusterLabels", "extraLabels", "crSuppression", "suppressedManifests", "pruneManifests", "templateRefs",
		"siteConfigMap", "caBundleRef", "reinstall")
	ifUnread(c.cluster, installed, "additionalNTPSources", "ignitionConfigOverride", "cpuArchitecture")
	ifUnread(c.cluster, openShift, "extraManifests", "extraManifestPath", "extraManifestsRefs", "mergeDefaultMachineConfigs")
	c.cluster.Get("diskEncryption").IfUnread("no disk is encrypted: " + installed)
	if hold := c.cluster.Get("holdInstallation"); hold.Bool(false) {
		hold.Change("plan and apply go ahead; only sync leaves a held cluster alone")
	}
}

// IsHeld reports whether the cluster with these notes asks not to be installed yet.
func IsHeld(notes []foreign.Note) bool {
	return slices.ContainsFunc(notes, func(n foreign.Note) bool {
		return n.Kind == foreign.Changed && strings.HasSuffix(n.Path, ".holdInstallation")
	})
}

func ifUnread(v *foreign.Value, reason string, keys ...string) {
	for _, key := range keys {
		v.Get(key).IfUnread(reason)
	}
}
