package ztp

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"strings"

	"kubestead/internal/yamldoc"
)

// IsSiteConfig reports whether a document is meant as one. The generator never looked at kind, so it may be wrong.
func IsSiteConfig(document *yamldoc.Node) bool {
	return document.Get("kind").String() == Kind ||
		strings.HasPrefix(document.Get("apiVersion").String(), Group+"/") && document.Get("spec", "clusters") != nil
}

func nameOf(document *yamldoc.Node) string { return document.Get("metadata", "name").String() }

// readSite decodes a SiteConfig, and fills in its defaults and computed fields.
func (r *report) readSite(document *yamldoc.Node) *siteConfig {
	s := &siteConfig{place: rootOf(document)}
	r.decode(s.place, reflect.ValueOf(s).Elem())
	if s.APIVersion != v1 && s.APIVersion != v2 {
		r.fail(s.place.field("apiVersion"), "must be %s or %s", v1, v2)
	}
	if s.Kind != Kind {
		r.warn(s.place.field("kind"), "must be SiteConfig for kustomize to find the plugin")
	}
	s.Spec.place = s.place.field("spec")
	clusters := s.Spec.place.field("clusters")
	if len(s.Spec.Clusters) == 0 && !clusters.node.Is(yamldoc.Map) {
		r.warn(clusters, "lists no cluster, so this site has no resources")
	}
	for i := range s.Spec.Clusters {
		c := &s.Spec.Clusters[i]
		c.place = clusters.item(i)
		c.ClusterImageSetNameRef = cmp.Or(c.ClusterImageSetNameRef, s.Spec.ClusterImageSetNameRef)
		c.complete()
		r.readOverrides(c)
	}
	return s
}

func (c *cluster) complete() {
	c.networkPlugin = cmp.Or(c.NetworkType, "OVNKubernetes")
	if c.place.field("diskEncryption").isGiven() {
		c.DiskEncryption.Type = cmp.Or(c.DiskEncryption.Type, "none")
	}
	if c.place.field("siteConfigMap").isGiven() {
		c.SiteConfigMap.Namespace = cmp.Or(c.SiteConfigMap.Namespace, "ztp-site")
	}

	c.NumMasters = 0
	nodes := c.place.field("nodes")
	for i := range c.Nodes {
		n := &c.Nodes[i]
		n.place = nodes.item(i)
		if n.complete(); n.Role == Master {
			c.NumMasters++
		}
	}
	c.ClusterType, c.NumWorkers = "standard", len(c.Nodes)-c.NumMasters
	if c.isSingleNode() {
		// Workers that come later must not change the install's object, which is frozen by then.
		c.ClusterType, c.NumWorkers = "sno", 0
	}

	c.ManifestsConfigMapRefs = []reference{{c.ClusterName}}
	if c.isAccelerated() {
		c.ManifestsConfigMapRefs = append(c.ManifestsConfigMapRefs, reference{c.ClusterName + "-aztp"})
	}
}

func (c *cluster) isAccelerated() bool {
	label := c.ClusterLabels["accelerated-ztp"]
	return label == "full" || label == "partial"
}

func (n *node) complete() {
	n.Role = cmp.Or(n.Role, Master)
	n.BootMode = cmp.Or(n.BootMode, "UEFI")
	n.AutomatedCleaningMode = cmp.Or(n.AutomatedCleaningMode, "disabled")
	n.IronicInspect = cmp.Or(n.IronicInspect, "enabled")
	// Without quotes a WWN or a serial number reads as a number, which would name another disk.
	for _, hint := range n.place.field("rootDeviceHints").children() {
		if hint.node.Is(yamldoc.Scalar) && hint.key != "minSizeGigabytes" && hint.key != "rotational" {
			n.RootDeviceHints[hint.key] = hint.text()
		}
	}
	for _, disk := range n.DiskPartition {
		for i := range disk.Partitions {
			p := &disk.Partitions[i]
			p.FileSystemFormat = cmp.Or(p.FileSystemFormat, "xfs")
			p.MountPoint = path.Clean(p.MountPoint)
			relative := strings.TrimPrefix(p.MountPoint, "/")
			p.Label, p.MountFileName = strings.ReplaceAll(relative, "/", "-"), mountUnit(relative)
		}
	}
}

// mountUnit is the name that systemd demands of the unit for a path below the root.
func mountUnit(relative string) string {
	var name strings.Builder
	for i, c := range []byte(relative) {
		switch {
		case c == '/':
			name.WriteByte('-')
		case isLetter(c) || isDigit(c) || c == ':' || c == '_' || c == '.' && i > 0:
			name.WriteByte(c)
		default:
			fmt.Fprintf(&name, `\x%02x`, c)
		}
	}
	return cmp.Or(name.String(), "-") + ".mount"
}
