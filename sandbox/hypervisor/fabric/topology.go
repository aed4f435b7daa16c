package fabric

import "net/netip"

// Topology is every namespace that should exist, by name.
type Topology map[string]Node

// Outside names the node that stands for the world beyond the cloud. It is the caller's own namespace.
const Outside = "outside"

// Role decides how a node's kernel is set up.
type Role int

const (
	// Host forwards nothing, like a machine that has just been installed.
	Host Role = iota
	// Router forwards between its NICs.
	Router
	// Switch has no addresses, only a bridge into which the others' NICs are plugged.
	Switch
)

// Node is one namespace.
type Node struct {
	Role   Role
	NICs   []NIC
	Routes []Route
	// Rules is its nftables ruleset. While this stays empty, the ruleset is left to whoever lives there.
	Rules string
	// Floating maps the addresses that Rules translates, so that the flows of one that moves can be ended.
	Floating map[netip.Addr]netip.Addr
}

// NIC is a node's end of a cable.
type NIC struct {
	Cable
	Addresses []netip.Prefix
}

// Cable is a veth pair. One that changes is pulled and plugged in anew.
type Cable struct {
	// Name, MAC and MTU describe the node's end.
	Name, MAC string
	MTU       int
	// Switch is the node at the far end, and Tap the name of the link there.
	Switch, Tap string
}

// Route leads through a gateway on one of the node's NICs.
type Route struct {
	To     netip.Prefix
	Via    netip.Addr
	NIC    string
	Metric int
}

// sysctls spells out what a new namespace would otherwise inherit from the host.
func (r Role) sysctls() []string {
	settings := []string{
		"ipv4/conf/all/rp_filter=0", "ipv4/conf/default/rp_filter=0",
		// Neighbours learn at once of an address that had another MAC a moment ago.
		"ipv4/conf/default/arp_notify=1", "ipv6/conf/default/ndisc_notify=1",
		"ipv6/conf/default/accept_dad=0",
	}
	switch r {
	case Router:
		return append(settings, "ipv4/ip_forward=1", "ipv6/conf/all/forwarding=1",
			"ipv4/conf/all/send_redirects=0", "ipv4/conf/default/send_redirects=0",
			// A directly routed balancer hides half of a flow from the router.
			"netfilter/nf_conntrack_tcp_be_liberal=1")
	case Switch:
		return append(settings, "ipv6/conf/default/disable_ipv6=1", "netfilter/nf_conntrack_tcp_be_liberal=1",
			"bridge/bridge-nf-call-iptables=1", "bridge/bridge-nf-call-ip6tables=1")
	}
	return append(settings, "ipv4/ip_forward=0", "bridge/bridge-nf-call-iptables=0", "bridge/bridge-nf-call-ip6tables=0")
}
