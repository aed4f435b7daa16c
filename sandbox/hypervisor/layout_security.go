package hypervisor

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"kubestead/sandbox/hypervisor/fabric"
)

const (
	protocolICMP   = 1
	protocolICMPv6 = 58
)

// protocolNumbers has the names that Neutron takes.
var protocolNumbers = map[string]int{
	"ah": 51, "dccp": 33, "egp": 8, "esp": 50, "gre": 47, "icmp": protocolICMP, "icmpv6": protocolICMPv6, "igmp": 2, "ipip": 4,
	"ipv6-encap": 41, "ipv6-frag": 44, "ipv6-icmp": protocolICMPv6, "ipv6-nonxt": 59, "ipv6-opts": 60, "ipv6-route": 43,
	"ospf": 89, "pgm": 113, "rsvp": 46, "sctp": 132, "tcp": 6, "udp": 17, "udplite": 136, "vrrp": 112,
}

// securedTap is what Neutron enforces on a server's port.
func (inv *inventory) securedTap(p port) fabric.SwitchPort {
	tap := openTap(p.ID)
	tap.Secured = p.Secured || !p.Up
	if !p.Secured || !p.Up {
		return tap // A port that is down is one that allows nothing.
	}
	tap.Sources = append(p.sources(), fabric.Source{MAC: p.MAC, Prefix: only(linkLocal(p.MAC))})
	for _, r := range inv.Rules {
		if !slices.Contains(p.Groups, r.GroupID) {
			continue
		}
		if r.Direction == "ingress" {
			tap.Ingress = append(tap.Ingress, inv.allow(r))
		} else {
			tap.Egress = append(tap.Egress, inv.allow(r))
		}
	}
	return tap
}

// sources are a port's fixed addresses and its allowed address pairs.
func (p port) sources() (sources []fabric.Source) {
	for _, ip := range p.FixedIPs {
		sources = append(sources, fabric.Source{MAC: p.MAC, Prefix: only(ip.Address)})
	}
	for _, pair := range p.Pairs {
		sources = append(sources, fabric.Source{MAC: cmp.Or(pair.MAC, p.MAC), Prefix: pair.Range.Prefix})
	}
	return sources
}

func (inv *inventory) allow(r rule) fabric.Allow {
	a := fabric.Allow{IPv6: r.EtherType == "IPv6", LastPort: -1}
	switch {
	case r.RemoteAddressGroup != "":
	case r.RemoteGroup != "":
		a.Remote = inv.groupAddresses(r.RemoteGroup, a.IPv6)
	case r.RemoteRange.IsValid():
		a.Remote = []netip.Prefix{r.RemoteRange.Prefix}
	default:
		a.Remote = []netip.Prefix{everywhere(a.IPv6)}
	}

	var err error
	if a.Protocol, err = strconv.Atoi(r.Protocol); err != nil {
		a.Protocol = protocolNumbers[strings.ToLower(r.Protocol)]
		if a.Protocol == 0 && r.Protocol != "" {
			a.Remote = nil // An unknown name must not come to mean every protocol.
		}
	}
	if a.IPv6 && a.Protocol == protocolICMP {
		a.Protocol = protocolICMPv6
	}

	icmp := a.Protocol == protocolICMP || a.Protocol == protocolICMPv6
	switch {
	case r.Min == nil:
	case icmp && r.Max == nil: // Min is the type, and Max the code.
		a.FirstPort, a.LastPort = *r.Min<<8, *r.Min<<8|0xff
	case icmp:
		a.FirstPort, a.LastPort = *r.Min<<8|*r.Max, *r.Min<<8|*r.Max
	default:
		a.FirstPort, a.LastPort = *r.Min, *cmp.Or(r.Max, r.Min)
	}
	return a
}

// groupAddresses are those of a group's ports, bound or not, and of their address pairs.
func (inv *inventory) groupAddresses(groupID string, ipv6 bool) (prefixes []netip.Prefix) {
	for _, p := range inv.Ports {
		if !slices.Contains(p.Groups, groupID) {
			continue
		}
		for _, s := range p.sources() {
			if s.Prefix.Addr().Is6() == ipv6 && !slices.Contains(prefixes, s.Prefix) {
				prefixes = append(prefixes, s.Prefix)
			}
		}
	}
	return prefixes
}

// linkLocal is the EUI-64 address that a NIC gives itself.
func linkLocal(mac string) netip.Addr {
	var m [6]byte
	parsed, _ := net.ParseMAC(mac) // Plugging in a NIC with a bad one fails, and says so.
	copy(m[:], parsed)
	return netip.AddrFrom16([16]byte{0xfe, 0x80, 8: m[0] ^ 2, m[1], m[2], 0xff, 0xfe, m[3], m[4], m[5]})
}
