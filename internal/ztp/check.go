package ztp

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"kubestead/internal/yamldoc"
)

// sighting is where a name was first given, and in which SiteConfig.
type sighting struct{ at, site yamldoc.Position }

func (s sighting) String() string { return fmt.Sprintf("%s:%d", s.at.File, s.at.Line) }

// seenBefore records a name, unless it has been.
func seenBefore(seen map[string]sighting, name string, at *place, site *siteConfig) (sighting, bool) {
	first, repeated := seen[name]
	if !repeated {
		seen[strings.Clone(name)] = sighting{at.at, site.place.at} // The name itself would keep its whole file in memory.
	}
	return first, repeated
}

func (s *session) checkSite(site *siteConfig) {
	for _, at := range []*place{site.Spec.place.field("baseDomain"), site.Spec.place.field("pullSecretRef", "name")} {
		if at.text() == "" && len(site.Spec.Clusters) > 0 {
			s.warn(at, "is missing; the hub needs it, unless a template or a patch supplies it")
		}
	}
	s.checkKinds(&site.Spec.level, false)
}

// checkKinds looks at the kinds that a level names.
func (s *session) checkKinds(l *level, ofNode bool) {
	if l.CrTemplates == nil && l.CrAnnotations.Add == nil && !l.place.field("crSuppression").isGiven() {
		return
	}
	kinds, suppressible, owner := kindNames(true), kindNames(ofNode), "node"
	if !ofNode {
		kinds, owner = append(kindNames(false), kinds...), "cluster"
	}
	for _, entry := range l.place.field("crTemplates").children() {
		if !slices.Contains(kinds, entry.key) {
			s.say(s.unusable, entry, "is no kind that is generated for a %s; those are %s", owner, strings.Join(kinds, ", "))
		}
	}
	for _, entry := range l.place.field("crAnnotations", "add").children() {
		if !slices.Contains(kinds, entry.key) {
			s.warn(entry, "is no kind that is generated for a %s, so these annotations go nowhere%s", owner, s.hint(entry.key, kinds))
		}
	}
	for _, entry := range l.place.field("crSuppression").items() {
		if !slices.Contains(suppressible, entry.text()) {
			s.warn(entry, "%.80q suppresses nothing; a %s's list takes %s", entry.text(), owner, strings.Join(suppressible, ", "))
		}
	}
}

// checkFields finds what is wrong whichever resources come of the cluster.
func (j *job) checkFields() {
	c := j.cluster
	name := c.place.field("clusterName")
	if c.ClusterName == "" {
		j.fail(name, "is required")
	} else if first, repeated := seenBefore(j.clusters, c.ClusterName, name, j.site); repeated {
		// Separate SiteConfigs may be meant for separate hubs.
		j.say(errorIf(first.site == j.site.place.at && first.at != name.at), name, "%q is also the name of the cluster at %s; on a hub they would be one", c.ClusterName, first)
	}
	if c.ClusterImageSetNameRef == "" {
		j.fail(c.place.field("clusterImageSetNameRef"), "is required, here or for the site")
	}
	if c.NumMasters == 0 {
		j.fail(c.place.field("nodes"), "has no master; at least one node needs that role, or none")
	}
	if j.site.APIVersion == v1 && c.place.field("siteConfigMap").isGiven() {
		j.warn(c.place.field("siteConfigMap"), "is ignored; it needs apiVersion %s", v2)
	}
	j.checkChoice(Error, c.place.field("cpuPartitioningMode"), "None", "AllNodes")
	j.checkChoice(Warning, c.place.field("diskEncryption", "type"), "none", "nbde", "tpm2")
	if e := c.DiskEncryption; e.Type == "nbde" && len(e.Tang) == 0 {
		j.fail(c.place.field("diskEncryption", "tang"), "is required for the type nbde")
	} else if !e.isOn() && (len(e.Tang) > 0 || e.Tpm2.PCRList != "") {
		j.warn(c.place.field("diskEncryption", "type"), "is none, so the disks are not encrypted")
	}
	j.checkKinds(&c.level, false)
	for i := range c.Nodes {
		n := &c.Nodes[i]
		j.checkKinds(&n.level, true)
		j.checkChoice(Error, n.place.field("ironicInspect"), "enabled", "disabled")
		j.checkChoice(Warning, n.place.field("role"), Master, Worker)
		j.checkPartitions(n)
	}
}

func (j *job) checkChoice(severity Severity, at *place, choices ...string) {
	if problem := oneOf(choices...)(at.text()); at.text() != "" && problem != "" {
		j.say(severity, at, "%.80q %s", at.text(), problem)
	}
}

// leastStart is the room, in MiB, that the root partition needs.
const leastStart = 25000

func (j *job) checkPartitions(n *node) {
	disks := n.place.field("diskPartition")
	if len(n.DiskPartition) > 0 && j.cluster.NumMasters > 1 {
		j.say(j.unusable, disks, "is only for a cluster with one master")
	}
	for d, disk := range n.DiskPartition {
		for i, p := range disk.Partitions {
			at := disks.item(d).field("partitions").item(i)
			if p.Start < leastStart {
				j.say(j.unusable, at.field("start"), "must be at least %d MiB, to leave room for the root partition", leastStart)
			}
			if p.Size <= 0 {
				j.say(j.unusable, at.field("size"), "must be more than 0 MiB")
			}
			if !path.IsAbs(p.MountPoint) {
				j.say(j.unusable, at.field("mount_point"), "must be an absolute path, such as /var/imageregistry")
			}
		}
	}
}
