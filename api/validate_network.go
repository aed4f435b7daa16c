package api

import (
	"net/netip"
	"slices"
)

const (
	// NodePrefixIPv6 is the length of each node's part of the IPv6 pod range.
	NodePrefixIPv6 = 64

	// These three are kubeadm's limits. DNS takes the tenth address of the Services.
	mostNodeBits     = 16
	mostServiceBits  = 20
	leastServiceBits = 4

	// takenAddresses of a subnet are its first and last, the gateway, DHCP and the API's.
	takenAddresses = 5

	// The least MTUs are those of IPv4 and IPv6, and VXLAN's header over each.
	leastMTUv4 = 576 + 50
	leastMTUv6 = 1280 + 70
	mostMTU    = 65535
)

// stack is one of the three lists of ranges.
type stack struct {
	path   string
	ranges []netip.Prefix
}

func (n *Network) stacks() []stack {
	return []stack{{"network.machines", n.Machines}, {"network.pods", n.Pods}, {"network.services", n.Services}}
}

func (v *validator) network() {
	n := v.Network
	v.oneOf("network.plugin", n.Plugin)
	prefixFits := v.between("network.nodePrefix", n.NodePrefix, 16, 28)
	if n.MTU != 0 {
		least := leastMTUv4
		if slices.ContainsFunc(v.families(), func(r netip.Prefix) bool { return r.Addr().Is6() }) {
			least = leastMTUv6
		}
		v.between("network.mtu", n.MTU, least, mostMTU)
	}

	var sound []stack
	for _, s := range n.stacks() {
		if !v.stack(s) {
			continue
		}
		for i, r := range s.ranges {
			path := ItemPath(s.path, i)
			v.apart(path, r, sound)
			switch s.path {
			case "network.machines":
				v.machinesFit(path, r)
			case "network.services":
				v.servicesFit(path, r)
			case "network.pods":
				if prefixFits {
					v.podsFit(path, r)
				}
			}
		}
		if len(sound) > 0 && familiesOf(s.ranges) != familiesOf(sound[0].ranges) {
			v.Add(s.path, "is %s, but %s is %s; give both the same families in the same order",
				familiesOf(s.ranges), sound[0].path, familiesOf(sound[0].ranges))
		}
		sound = append(sound, s)
	}
}

func (v *validator) stack(s stack) bool {
	before := len(v.Problems)
	for i, r := range s.ranges {
		if path := ItemPath(s.path, i); v.cidr(path, r) {
			v.notSpecial(path, r)
		}
	}
	if len(v.Problems) == before && len(s.ranges) > 0 && !isStack(s.ranges) {
		v.Add(s.path, "takes one range, or one of each family for dual stack")
	}
	return len(v.Problems) == before && len(s.ranges) > 0
}

func (v *validator) cidr(path string, r netip.Prefix) bool {
	switch {
	case !r.IsValid():
		v.Add(path, "is not a range")
	case r.Addr().Is4In6():
		v.Add(path, "%s is IPv4 written as IPv6; write it as IPv4", r)
	case r != r.Masked():
		v.Add(path, "%s has bits set after its prefix; did you mean %s?", r, r.Masked())
	default:
		return true
	}
	return false
}

func (v *validator) notSpecial(path string, r netip.Prefix) {
	for _, special := range []struct{ cidr, use string }{
		{"0.0.0.0/8", "no host"}, {"127.0.0.0/8", "loopback"}, {"169.254.0.0/16", "link-local addresses"}, {"224.0.0.0/4", "multicast"},
		{"::/127", "loopback"}, {"fe80::/10", "link-local addresses"}, {"ff00::/8", "multicast"},
	} {
		if r.Overlaps(netip.MustParsePrefix(special.cidr)) {
			v.Add(path, "%s overlaps %s, which is for %s", r, special.cidr, special.use)
			return
		}
	}
}

func (v *validator) apart(path string, r netip.Prefix, others []stack) {
	for _, other := range others {
		if i := slices.IndexFunc(other.ranges, r.Overlaps); i >= 0 {
			v.Add(path, "%s overlaps %s of %s; set one of them to a range of its own", r, other.ranges[i], other.path)
		}
	}
}

func (v *validator) machinesFit(path string, r netip.Prefix) {
	nodes := v.nodes(func(m *Machines) bool { return m.Subnet == "" && !v.ofHosts(m) })
	if room := max(parts(r, r.Addr().BitLen())-takenAddresses, 0); nodes > room && nodes <= MaxNodes {
		v.Add(path, "%s has room for %d nodes, not %d; choose a shorter prefix", r, room, nodes)
	}
}

func (v *validator) podsFit(path string, r netip.Prefix) {
	length, remedy := v.Network.NodePrefix, ", or another network.nodePrefix"
	if r.Addr().Is6() {
		length, remedy = NodePrefixIPv6, ""
	}
	switch nodes := v.nodes(func(*Machines) bool { return true }); {
	case r.Bits() > length:
		v.Add(path, "%s is smaller than the /%d that each node gets; choose a shorter prefix%s", r, length, remedy)
	case length-r.Bits() > mostNodeBits:
		v.Add(path, "%s has more parts of /%d than Kubernetes can track; choose /%d or longer%s", r, length, length-mostNodeBits, remedy)
	case nodes > parts(r, length) && nodes <= MaxNodes:
		v.Add(path, "%s has room for %d nodes at /%d each, not %d; choose a shorter prefix%s", r, parts(r, length), length, nodes, remedy)
	}
	pods, room := v.Kubernetes.Kubelet.MaxPods, 1<<(32-v.Network.NodePrefix)
	if r.Addr().Is4() && v.Network.Plugin == PluginFlannel && pods > room && pods <= mostPods {
		v.Add("kubernetes.kubelet.maxPods", "%d pods do not fit in a node's /%d, which has %d addresses; lower this or network.nodePrefix", pods, length, room)
	}
}

func (v *validator) servicesFit(path string, r netip.Prefix) {
	shortest, longest := r.Addr().BitLen()-mostServiceBits, r.Addr().BitLen()-leastServiceBits
	if r.Bits() < shortest || r.Bits() > longest {
		v.Add(path, "%s must have a prefix from /%d to /%d", r, shortest, longest)
	}
}

// address checks that one machine could have addr.
func (v *validator) address(path string, addr netip.Addr) bool {
	switch {
	case !addr.IsValid():
		v.Add(path, "is not an IP address")
	case addr.Zone() != "" || addr.Is4In6():
		v.Add(path, "write it plainly, as %s", addr.WithZone("").Unmap())
	case !addr.IsGlobalUnicast():
		v.Add(path, "%s is not an address that other machines can reach", addr)
	default:
		return true
	}
	return false
}

// claim checks a fixed address, which no other field may have.
func (v *validator) claim(path string, addr netip.Addr) bool {
	if !v.address(path, addr) {
		return false
	}
	if earlier, taken := v.claimed[addr]; taken {
		v.Add(path, "%s is also %s", addr, earlier)
		return false
	}
	v.claimed[addr] = path
	return true
}

// machineRange returns the machines' range of addr's family, if that is known.
func (v *validator) machineRange(path string, addr netip.Addr) (netip.Prefix, bool) {
	machines := v.families()
	if !isStack(machines) {
		return netip.Prefix{}, false
	}
	for _, r := range machines {
		if r.Addr().Is4() == addr.Is4() {
			return r, len(v.Network.Machines) > 0
		}
	}
	v.Add(path, "%s is %s, but the cluster's network is %s", addr, familyOf(addr), familiesOf(machines))
	return netip.Prefix{}, false
}

// place checks a fixed address against the ranges. With onMachines it must be in the machines' one.
func (v *validator) place(path string, addr netip.Addr, onMachines bool) {
	r, known := v.machineRange(path, addr)
	switch {
	case !known || !onMachines:
		v.outsideCluster(path, addr)
	case !r.Contains(addr):
		v.Add(path, "%s is outside %s of network.machines", addr, r)
	case addr == r.Masked().Addr() || addr.Is4() && !r.Contains(addr.Next()):
		v.Add(path, "%s is at the very edge of %s, which no machine can have", addr, r)
	case len(v.OpenStack.Subnets) == 0 && !v.OnHosts() && addr == r.Masked().Addr().Next():
		v.Add(path, "%s is the router's, as the first address of %s", addr, r)
	}
}

func (v *validator) outsideCluster(path string, addr netip.Addr) {
	for _, s := range v.Network.stacks()[1:] {
		if isStack(s.ranges) && slices.ContainsFunc(s.ranges, func(r netip.Prefix) bool { return r.Contains(addr) }) {
			v.Add(path, "%s is inside %s, so the nodes could not reach it; choose another range there", addr, s.path)
		}
	}
}

func (v *validator) allowList(path string, ranges []netip.Prefix) {
	if ranges != nil && len(ranges) == 0 {
		v.Add(path, "is empty; list the ranges that may connect, or leave it out to allow everyone")
	}
	v.distinct(path, ranges)
	for i, r := range ranges {
		v.cidr(ItemPath(path, i), r)
	}
}
