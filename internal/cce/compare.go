package cce

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/managed/reconcile"
)

// comparison holds a node against its spec. CCE can change nothing of a node but its name, so each difference is a
// refusal. A field that CCE does not show may or may not have been given at creation, so that is a warning.
type comparison struct {
	*reconcile.Findings
	node    string
	unshown []string
}

func (p *planner) compare(n *Node) {
	c := &comparison{Findings: &p.Findings, node: n.Name}
	want, has := &p.model.Spec, &n.Spec
	for _, f := range [][3]string{
		{"availabilityZone", want.AZ, has.AZ},
		{"flavor", want.Flavor, has.Flavor},
		{"sshKey", want.Login.SSHKey, has.Login.SSHKey},
		{"network", want.NIC.Primary.NetworkID, has.NIC.Primary.NetworkID},
		{"os", want.OS, has.OS},
		{"nodeImageID", want.Extend.ImageID, has.Extend.ImageID},
		{"rootVolumeType", want.RootVolume.Type, has.RootVolume.Type},
		{"rootVolumeSize", number(want.RootVolume.Size), number(has.RootVolume.Size)},
		{"dataVolumes", describe(want.DataVolumes), describe(has.DataVolumes)},
		{"lvmConfig", want.Extend.LVMConfig, has.Extend.LVMConfig},
		{"maxPods", number(want.Extend.MaxPods), number(has.Extend.MaxPods)},
		{"preinstallScript", Digest(want.Extend.PreInstall), Digest(has.Extend.PreInstall)},
		{"postinstallScript", Digest(want.Extend.PostInstall), Digest(has.Extend.PostInstall)},
		{"ecsGroup", want.ECSGroupID, has.ECSGroupID},
		{"faultDomain", want.FaultDomain, has.FaultDomain},
		{"dedicatedHost", want.DedicatedHostID, has.DedicatedHostID},
	} {
		c.field(f[0], f[1], f[2])
	}
	c.toggle("offloadNode", want.OffloadNode, has.OffloadNode)
	if len(want.DataVolumes) == len(has.DataVolumes) {
		for i, volume := range has.DataVolumes {
			path, shown := api.ItemPath("dataVolumes", i), volume.Metadata
			if shown.Encrypted == "" {
				c.toggle(path+".encrypted", p.spec.DataVolumes[i].Encrypted, nil)
				continue
			}
			c.toggle(path+".encrypted", p.spec.DataVolumes[i].Encrypted, new(shown.Encrypted == "1"))
			c.field(path+".cmkID", want.DataVolumes[i].Metadata.KeyID, shown.KeyID)
		}
	}
	// A node that is still being built has no address yet.
	if p.spec.FloatingIP != "" && n.active() {
		c.field("floatingIP", p.floatingIP.Address.String(), cmp.Or(n.Status.PublicIP, "none"))
	}
	c.entries("k8sTags", want.K8sTags, has.K8sTags)
	c.entries("tags", byKey(want.UserTags), byKey(has.UserTags))
	c.entries("labels", p.model.Labels, n.Labels)
	c.entries("annotations", p.model.Annotations, n.Annotations)
	if len(c.unshown) > 0 {
		p.Warnf("CCE does not show %s for the node %s. If it was made without them, they have no effect: CCE cannot change a node", strings.Join(c.unshown, ", "), n.Name)
	}
}

func (c *comparison) field(path, wanted, has string) {
	switch {
	case wanted == "" || wanted == has:
	case has == "":
		c.unshown = append(c.unshown, path)
	default:
		c.Fixed(path, c.node, has, wanted, "add nodes under another name, and then remove these")
	}
}

// toggle takes a switch that is not shown to be off, but cannot be sure of it.
func (c *comparison) toggle(path string, wanted, has *bool) {
	if wanted != nil && has != nil {
		c.field(path, fmt.Sprint(*wanted), fmt.Sprint(*has))
	} else if reconcile.Value(wanted) {
		c.field(path, "true", "")
	}
}

// entries allows for the keys that CCE adds. It takes a map with nothing else for one that is not shown.
func (c *comparison) entries(path string, wanted, has map[string]string) {
	if len(wanted) == 0 {
		return
	}
	users := slices.DeleteFunc(slices.Sorted(maps.Keys(has)), isSystemKey)
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if value, found := has[key]; found {
			c.field(api.KeyPath(path, key), fmt.Sprintf("%q", wanted[key]), fmt.Sprintf("%q", value))
		} else if len(users) > 0 {
			c.field(api.KeyPath(path, key), fmt.Sprintf("%q", wanted[key]), "none")
		} else {
			c.unshown = append(c.unshown, api.KeyPath(path, key))
		}
	}
	if extra := slices.DeleteFunc(users, func(key string) bool { _, ok := wanted[key]; return ok }); len(extra) > 0 {
		c.Warnf("the node %s also has the %s %s, which CCE cannot take away", c.node, path, strings.Join(extra, ", "))
	}
}

func isSystemKey(key string) bool {
	return strings.HasPrefix(key, "CCE-") || strings.HasPrefix(key, "os.") || strings.Contains(key, "kubernetes.io/") ||
		strings.Contains(key, "cce.io/") || strings.Contains(key, "cce.cloud.com/")
}

func byKey(tags []Tag) map[string]string {
	values := map[string]string{}
	for _, tag := range tags {
		values[tag.Key] = tag.Value
	}
	return values
}

func number(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}

func describe(volumes []Volume) string {
	parts := make([]string, len(volumes))
	for i, v := range volumes {
		parts[i] = fmt.Sprintf("%d GB %s", v.Size, v.Type)
	}
	return strings.Join(parts, " + ")
}

// Digest stands for a script in messages, since scripts often hold secrets.
func Digest(script string) string {
	if script == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(script), "")))
	return fmt.Sprintf("a script with the digest %x", sum[:6])
}
