package foreign

import (
	"net/netip"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/suggest"
)

// This file converts the fields that the products have in common, most of them OpenShift's. Its methods are for Import.Spec.

// usualMaxPods is the kubelet's default, and roomyPrefix the smallest range that holds as many.
const (
	usualMaxPods = 110
	roomyPrefix  = 25
)

// CIDRs returns the ranges of a list whose items are either a CIDR or a map with the key cidr.
func CIDRs(list *Value) []*Value {
	items := slices.Clone(list.Items())
	for i, item := range items {
		if item.node.Text == "" {
			items[i] = item.Get("cidr")
		}
	}
	return items
}

// Ranges writes the first range of each family, which is all that a cluster has, and returns those.
func (s Section) Ranges(path string, cidrs []*Value) []netip.Prefix {
	var kept []netip.Prefix
	for _, cidr := range cidrs {
		switch r := (netip.Prefix{}); {
		case !cidr.Given():
			cidr.Refuse("is empty; fill it in or remove it")
		case !cidr.Scan(&r):
		case slices.ContainsFunc(kept, func(k netip.Prefix) bool { return k.Addr().Is4() == r.Addr().Is4() }):
			cidr.Ignore("a cluster has one such range of each address family, and takes the first")
		default:
			kept = append(kept, r)
			s.Append(path, r, cidr)
		}
	}
	return kept
}

// ClusterNetwork writes the pods' ranges from a list of cidr and hostPrefix, or OpenShift's default.
// Nodes is the size of the cluster, or 0 if that is not known.
func (s Section) ClusterNetwork(list *Value, nodes int) {
	if !list.Given() {
		r := netip.MustParsePrefix("10.128.0.0/14")
		s.Append("network.pods", r, list)
		s.nodePrefix(r, 23, nodes, list)
		return
	}
	// left are the ranges that were kept, less those of the items so far.
	left := s.Ranges("network.pods", CIDRs(list))
	for _, item := range list.Items() {
		if bare := strings.TrimSpace(item.node.Text); bare != "" {
			if r, _ := netip.ParsePrefix(bare); len(left) > 0 && r == left[0] {
				left = left[1:]
			}
			continue
		}
		hostPrefix := item.Either("hostPrefix", "hostSubnetLength")
		r, _ := netip.ParsePrefix(strings.TrimSpace(item.Get("cidr").node.String()))
		if len(left) == 0 || r != left[0] {
			hostPrefix.IfUnread("its range is not used")
			continue
		}
		left = left[1:]
		length := hostPrefix.Int(0)
		if strings.EqualFold(hostPrefix.key, "hostSubnetLength") {
			length = r.Addr().BitLen() - length
		}
		switch {
		case !hostPrefix.Given():
		case r.Addr().Is4():
			s.nodePrefix(r, length, nodes, hostPrefix)
		case length != api.NodePrefixIPv6:
			hostPrefix.Refuse("must give each node a /%d of an IPv6 range", api.NodePrefixIPv6)
		}
	}
}

func (s Section) nodePrefix(pods netip.Prefix, asked, nodes int, from *Value) {
	length := asked
	holds := func(length int) int { return 1 << max(length-pods.Bits(), 0) }
	// OpenShift takes such a file, and leaves the last nodes without a network.
	if asked >= pods.Bits() && asked < roomyPrefix && holds(roomyPrefix) >= nodes {
		for holds(length) < nodes {
			length++
		}
	}
	if length != asked {
		from.Change("%s holds only %d nodes at /%d each, so each of the %d gets a /%d", pods, holds(asked), asked, nodes, length)
	}
	s.Set("network.nodePrefix", length, from)
	if length > roomyPrefix && length < 30 {
		room := 1<<(32-length) - 3 // the range's two ends, and the bridge
		s.Set("kubernetes.kubelet.maxPods", room, from)
		from.Change("a /%d has room for %d pods, so a node runs that many and not %d", length, room, usualMaxPods)
	}
}

// NetworkType puts our pod network in the place of OpenShift's.
func (s Section) NetworkType(v *Value) {
	switch name := strings.ToLower(strings.TrimSpace(v.Text())); name {
	case "kuryr":
		v.Refuse("Kuryr, which gave each pod a Neutron port, is retired: OpenShift itself refuses it from 4.15 on. " +
			"Remove this line, or write OVNKubernetes; pods then get an overlay network, and Services still get Octavia's balancers")
	case "", "ovnkubernetes", "openshiftsdn":
		s.Set("network.plugin", api.PluginFlannel, v)
		v.Change("the pod network is flannel, with NetworkPolicy enforced, in place of OVNKubernetes or OpenShiftSDN")
	default:
		// Any name is legal, but a slip must not leave the cluster without a network.
		meant := suggest.Hint(name, []string{"OVNKubernetes", "OpenShiftSDN"})
		if meant != "" || strings.ContainsFunc(name, needsQuotes) {
			v.Refuse("%.80q is not the name of a pod network%s", v.node.Text, meant)
			return
		}
		s.Set("network.plugin", api.PluginNone, v)
		v.Change("no pod network is installed; the nodes become Ready once you install this one")
	}
}

// Proxy writes httpProxy, httpsProxy and noProxy.
func (s Section) Proxy(v *Value) {
	s.Proxies(v.Get("httpProxy"), v.Get("httpsProxy"), v.Get("noProxy"))
}

// Proxies is Proxy for fields of any name.
func (s Section) Proxies(http, https, noProxy *Value) {
	s.Copy("proxy.http", http)
	s.Copy("proxy.https", https)
	if http.Given() || https.Given() {
		s.Set("proxy.noProxy", noProxy.Texts(), noProxy)
	}
	noProxy.IfUnread("there is no proxy")
}

// AuthorizedKeys writes public keys that are given one to a line.
func (s Section) AuthorizedKeys(v *Value) {
	seen := map[string]bool{"": true}
	for _, item := range v.Items() {
		for line := range strings.Lines(item.Text()) {
			if key := strings.TrimSpace(line); !seen[key] && !strings.HasPrefix(key, "#") {
				seen[key] = true
				s.Append("ssh.authorizedKeys", key, item)
			}
		}
	}
}

// ImageMirrors writes a list of source and mirrors. These name repositories, while containerd
// mirrors whole registries and can only put a prefix before a repository's path.
func (s Section) ImageMirrors(list *Value) {
	registries, written := map[string]Section{}, map[[2]string]bool{}
	for _, item := range list.Items() {
		source := item.Get("source")
		registry, repository, _ := strings.Cut(source.node.String(), "/")
		source.IfUnread("none of its mirrors is used")
		item.Get("sourcePolicy").IfUnread("an image that no mirror has is pulled from its source")
		for _, mirror := range item.Get("mirrors").Items() {
			base, sameEnd := strings.CutSuffix(mirror.Text(), strings.TrimSuffix("/"+repository, "/"))
			if !sameEnd || base == "" || registry == "" || strings.HasPrefix(registry, "*") {
				mirror.Ignore("a mirror must serve one registry, and keep the path of each repository")
				continue
			}
			if source.Text(); repository != "" {
				mirror.Change("is tried for every image of the source's registry, not only for this repository")
			}
			if _, known := registries[registry]; !known {
				registries[registry] = s.Add("registries", item)
				registries[registry].Set("name", registry, source)
			}
			if url := "https://" + strings.Replace(base, "/", "/v2/", 1); !written[[2]string{registry, url}] {
				written[[2]string{registry, url}] = true
				registries[registry].Append("mirrors", url, mirror)
			}
		}
	}
}

// Image writes the name of the servers' image, with a warning if it sounds like one that cannot work.
func (s Section) Image(v *Value) {
	s.Copy("openstack.image", v)
	if s.Patched("openstack.image") == "" && LacksCloudInit(v.node.String()) {
		v.Change("the nodes need an ordinary Linux with cloud-init, which this does not seem to be; choose another in openstack.image, with --patch")
	}
}

// LacksCloudInit reports whether the name of an image or a distribution is that of one made for OpenShift or Magnum.
func LacksCloudInit(name string) bool {
	names := func(system string) bool { return strings.Contains(strings.ToLower(name), system) }
	return slices.ContainsFunc([]string{"coreos", "rhcos", "fcos", "atomic", "flatcar"}, names)
}
