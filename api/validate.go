package api

import (
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"kubestead/internal/suggest"
)

const (
	// MaxClusterName leaves room for a pool's name and a number in a host name.
	MaxClusterName = 40
	maxPort        = 65535
	// maxText is OpenStack's limit on a name.
	maxText = 255
)

// Validate reports everything that can be told without the cloud. Call Default first.
// What Default leaves open is not judged, so call both again once it is filled in.
func (c *Cluster) Validate() Problems {
	v := &validator{Spec: &c.Spec, name: c.Metadata.Name, claimed: map[netip.Addr]string{}, taken: map[[2]string]string{}}
	v.constant("apiVersion", c.APIVersion, Version)
	v.constant("kind", c.Kind, KindCluster)
	if v.required("metadata.name", v.name) {
		v.dnsLabel("metadata.name", v.name, MaxClusterName)
	}
	v.kubernetes()
	v.network()
	v.api()
	v.ingress()
	v.oneOf("cloudProvider", v.CloudProvider)
	v.openStack()
	v.ssh()
	v.pools()
	if v.OnHosts() {
		v.withoutCloud()
		v.endpointsOnHosts()
	}
	v.cloudController()
	v.serviceLoadBalancer()
	v.proxy()
	v.registries()
	v.certificates("trustBundle", v.TrustBundle)
	v.artifacts()
	v.addons()
	return v.Problems
}

// validator gathers problems. Its checks that return a bool say whether the value is fit to be looked at further.
type validator struct {
	Problems
	// Spec, name and claimed are a Cluster's. A managed kind has none of them.
	*Spec
	name string
	// claimed maps each fixed address to the path of the first field that took it.
	claimed map[netip.Addr]string
	// taken does the same for names, by their kind and text.
	taken map[[2]string]string
}

func (v *validator) unique(kind, path, name string) {
	if earlier, repeated := v.taken[[2]string{kind, name}]; repeated {
		v.Add(path, "%.80q is also %s", name, earlier)
		return
	}
	v.taken[[2]string{kind, name}] = path
}

func (v *validator) constant(path, value, want string) {
	if value == "" {
		v.Add(path, "is required; write %s: %s", path, want)
	} else if value != want {
		v.Add(path, "must be %s, not %.80q", want, value)
	}
}

func (v *validator) required(path, value string) bool {
	if value == "" {
		v.Require(path, "is required")
	}
	return value != ""
}

func (v *validator) oneOf[T enum](path string, value T) {
	if known := value.Values(); value != "" && !slices.Contains(known, string(value)) {
		v.Add(path, "%.80q is not one of: %s%s", string(value), strings.Join(known, ", "), suggest.Hint(string(value), known))
	}
}

func (v *validator) requiredOneOf[T enum](path string, value T) {
	if value == "" {
		v.Require(path, "is required, as one of: %s", strings.Join(value.Values(), ", "))
	}
	v.oneOf(path, value)
}

func (v *validator) between(path string, value, least, most int) bool {
	if value < least || value > most {
		v.Add(path, "must be from %d to %d, not %d", least, most, value)
		return false
	}
	return true
}

// printable never quotes the value, which may be a secret in the wrong place.
func (v *validator) printable(path, value string) bool {
	for _, r := range value {
		if unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point) {
			v.Add(path, "holds the invisible character %+q; it must be one line of plain text", r)
			return false
		}
	}
	return true
}

// cloudName checks the name or ID of something in the cloud, which may be left out.
func (v *validator) cloudName(path, value string) {
	if n := len([]rune(value)); v.printable(path, value) && n > maxText {
		v.Add(path, "has %d characters; the most is %d", n, maxText)
	}
}

func (v *validator) cloudNames(path string, values []string) {
	for i, value := range values {
		if v.required(ItemPath(path, i), value) {
			v.cloudName(ItemPath(path, i), value)
		}
	}
}

func (v *validator) distinct[T comparable](path string, values []T) {
	var zero T
	first := map[T]int{}
	for i, value := range values {
		if earlier, repeated := first[value]; repeated && value != zero {
			v.Add(ItemPath(path, i), "repeats %s", ItemPath(path, earlier))
		} else {
			first[value] = i
		}
	}
}

func (v *validator) openStack() {
	o := v.OpenStack
	v.cloudName("openstack.cloud", o.Cloud)
	v.cloudName("openstack.region", o.Region)
	v.cloudName("openstack.projectID", o.ProjectID)
	v.cloudName("openstack.image", o.Image)
	v.cloudName("openstack.externalNetwork", o.ExternalNetwork)
	if v.OnHosts() {
		return
	}
	v.cloudNames("openstack.subnets", o.Subnets)
	v.distinct("openstack.subnets", o.Subnets)
	switch {
	case len(o.Subnets) == 0 && o.ExternalNetwork == "":
		v.Require("openstack.externalNetwork", "is required for the router of the cluster's own network; or name existing ones in openstack.subnets")
	case len(o.Subnets) > 2:
		v.Add("openstack.subnets", "takes one subnet, or one of each family; give a pool its own with subnet")
	case len(o.Subnets) > 0 && len(o.DNSServers) > 0:
		v.Add("openstack.dnsServers", "is only for the cluster's own network; existing subnets keep their DNS servers")
	}
	v.distinct("openstack.dnsServers", o.DNSServers)
	for i, server := range o.DNSServers {
		if path := ItemPath("openstack.dnsServers", i); v.address(path, server) {
			v.outsideCluster(path, server)
			v.machineRange(path, server)
		}
	}
}
