package openstack

import (
	"net/netip"
	"slices"
	"strings"

	"kubestead/internal/openstack/rest"
)

// family is a version of IP, as Neutron spells it.
type family string

const (
	ipv4 family = "IPv4"
	ipv6 family = "IPv6"
)

func familyOf(a netip.Addr) family {
	if a.Is4() {
		return ipv4
	}
	return ipv6
}

func (f family) everyone() netip.Prefix {
	if f == ipv4 {
		return netip.PrefixFrom(netip.IPv4Unspecified(), 0)
	}
	return netip.PrefixFrom(netip.IPv6Unspecified(), 0)
}

// resource names one family's part of something, such as "api/ipv6".
func (f family) resource(of string) string { return of + "/" + f.suffix() }

func (f family) suffix() string { return strings.ToLower(string(f)) }

// parseRange reads a range, or an address as a range of one. The result is invalid for anything else.
func parseRange(text string) netip.Prefix {
	if a, err := netip.ParseAddr(text); err == nil {
		return justAddress(a)
	}
	r, _ := netip.ParsePrefix(text)
	return r.Masked()
}

func justAddress(a netip.Addr) netip.Prefix { return netip.PrefixFrom(a, a.BitLen()) }

func isEveryone(f family, allowed []netip.Prefix) bool {
	return len(allowed) == 0 || slices.Contains(allowed, f.everyone())
}

func orEveryone(allowed []netip.Prefix) []netip.Prefix {
	if len(allowed) == 0 {
		return []netip.Prefix{ipv4.everyone(), ipv6.everyone()}
	}
	return allowed
}

func rangesOf(subnets []rest.Subnet) []netip.Prefix {
	return each(subnets, func(s rest.Subnet) netip.Prefix { return s.CIDR })
}

// lastHost is a range's last address, or for IPv4 the one before the broadcast address.
func lastHost(r netip.Prefix) netip.Addr {
	bytes := r.Addr().AsSlice()
	for bit := r.Bits(); bit < 8*len(bytes); bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	if last.Is4() {
		return last.Prev()
	}
	return last
}
