package api

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
)

const (
	maxReleaseName = 53
	// mostRanges keeps the comparison of each range with the others quick.
	mostRanges = 1000
)

// cloudController checks what goes to OpenStack's controller. An empty cloudProvider is still open.
func (v *validator) cloudController() {
	o, absent := v.OpenStack, v.CloudProvider == ProviderExternal || v.CloudProvider == ProviderNone
	const needsIt = "needs cloudProvider: openstack, not %s"
	v.cloudName("openstack.clusterCloud", o.ClusterCloud)
	if absent && o.ClusterCloud != "" {
		v.Add("openstack.clusterCloud", needsIt, v.CloudProvider)
	}
	if absent && len(o.CloudConfig) > 0 {
		v.Add("openstack.cloudConfig", needsIt, v.CloudProvider)
	}
	if absent && v.ServiceLoadBalancer.Type == ServicesOctavia {
		v.Add("serviceLoadBalancer.type", "octavia "+needsIt, v.CloudProvider)
	}
	v.cloudConfig()
}

// serviceLoadBalancer must run after every fixed address has been claimed.
func (v *validator) serviceLoadBalancer() {
	const poolsPath = "serviceLoadBalancer.addressPools"
	b := v.ServiceLoadBalancer
	v.oneOf("serviceLoadBalancer.type", b.Type)
	switch {
	case b.Type == ServicesMetalLB && len(b.AddressPools) == 0:
		v.Require(poolsPath, "is required for metallb")
	case (b.Type == ServicesOctavia || b.Type == ServicesNone) && len(b.AddressPools) > 0:
		v.Add(poolsPath, "is only for type: metallb, not %s", b.Type)
	}
	var ranges []AddressRange
	var paths []string
	claimed := slices.SortedFunc(maps.Keys(v.claimed), netip.Addr.Compare)
	for i, pool := range b.AddressPools {
		path := ItemPath(poolsPath, i)
		switch {
		case !v.required(path+".name", pool.Name):
		case !isDNSName(pool.Name):
			v.Add(path+".name", "%.80q takes only a-z, 0-9 and inner - .", pool.Name)
		default:
			v.unique("address pool", path+".name", pool.Name)
		}
		if len(pool.Addresses) == 0 {
			v.Require(path+".addresses", "is required")
		}
		for j, text := range pool.Addresses {
			entry := ItemPath(path+".addresses", j)
			r, err := ParseAddressRange(text)
			switch earlier := slices.IndexFunc(ranges, r.Overlaps); {
			case len(ranges) == mostRanges:
				v.Add(poolsPath, "has more than %d entries; join them into ranges", mostRanges)
				return
			case err != nil:
				v.Add(entry, "%v", err)
			case earlier >= 0:
				v.Add(entry, "overlaps %s", paths[earlier])
			case v.address(entry, r.First):
				v.freeForServices(entry, r, claimed)
				ranges, paths = append(ranges, r), append(paths, entry)
			}
		}
	}
}

func (v *validator) freeForServices(path string, r AddressRange, claimed []netip.Addr) {
	for _, s := range v.Network.stacks()[1:] {
		if isStack(s.ranges) && slices.ContainsFunc(s.ranges, func(p netip.Prefix) bool { return r.Overlaps(rangeOf(p)) }) {
			v.Add(path, "overlaps %s", s.path)
		}
	}
	for _, addr := range claimed {
		if owner := v.claimed[addr]; r.Contains(addr) && !strings.HasPrefix(owner, "ingress.") {
			v.Add(path, "holds %s, which is %s; a Service could take it", addr, owner)
			return
		}
	}
}

func (v *validator) addons() {
	v.distinct("addons.manifests", v.Addons.Manifests)
	for i, file := range v.Addons.Manifests {
		if path := ItemPath("addons.manifests", i); v.required(path, file) && v.printable(path, file) && strings.Contains(file, "://") {
			v.Add(path, "takes a file, not a URL; download it first")
		}
	}
	for i, chart := range v.Addons.Helm {
		v.chart(ItemPath("addons.helm", i), chart)
	}
}

func (v *validator) chart(path string, c Chart) {
	if !isWord(c.Namespace, lowerAndDigits, "-") || len(c.Namespace) > maxLabel {
		v.Add(path+".namespace", "%.80q takes at most %d of a-z, 0-9 and inner hyphens", c.Namespace, maxLabel)
	}
	switch {
	case !v.required(path+".name", c.Name):
	case !isDNSName(c.Name) || len(c.Name) > maxReleaseName:
		v.Add(path+".name", "%.80q takes at most %d of a-z, 0-9 and inner - .", c.Name, maxReleaseName)
	default:
		v.unique("release in "+c.Namespace, path+".name", c.Name)
	}
	v.printable(path+".version", c.Version)
	if c.Repository != "" {
		v.publicURL(path+".repository", c.Repository, "https://charts.example.com; an oci:// reference goes in chart", "")
	}
	switch isURL := strings.Contains(c.Chart, "://"); {
	case !v.required(path+".chart", c.Chart) || !v.printable(path+".chart", c.Chart):
	case isURL && !strings.HasPrefix(c.Chart, "oci://"):
		v.Add(path+".chart", "takes a path, an oci:// reference or a name; a repository's URL goes in repository")
	case isURL && c.Repository != "":
		v.Add(path+".repository", "has no use beside an oci:// reference; remove it")
	}
}
