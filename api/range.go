package api

import (
	"fmt"
	"net/netip"
)

// ParseRange reads a CIDR, with an error fit for the person who typed it.
func ParseRange(text string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(text)
	if err == nil {
		return prefix, nil
	}
	if addr, err := netip.ParseAddr(text); err == nil {
		return prefix, fmt.Errorf("%.80q is an address, not a range; for that one address write %s", text, netip.PrefixFrom(addr, addr.BitLen()))
	}
	return prefix, fmt.Errorf("%.80q is not a range, such as 192.0.2.0/24", text)
}

// isStack reports whether ranges are one valid range, or one of each family.
func isStack(ranges []netip.Prefix) bool {
	switch len(ranges) {
	case 1:
		return ranges[0].IsValid()
	case 2:
		return ranges[0].IsValid() && ranges[1].IsValid() && ranges[0].Addr().Is4() != ranges[1].Addr().Is4()
	}
	return false
}

// lacksIPv4 is true only once the machines are known to have IPv6 alone.
func (n *Network) lacksIPv4() bool { return len(n.Machines) == 1 && n.Machines[0].Addr().Is6() }

func familyOf(addr netip.Addr) string {
	if addr.Is4() {
		return "IPv4"
	}
	return "IPv6"
}

// familiesOf names the families of a stack, in its order.
func familiesOf(stack []netip.Prefix) string {
	if len(stack) == 2 {
		return familyOf(stack[0].Addr()) + " then " + familyOf(stack[1].Addr())
	}
	return familyOf(stack[0].Addr()) + " alone"
}

// parts counts the ranges of the given length in r, up to more than any cluster needs.
func parts(r netip.Prefix, length int) int { return 1 << min(length-r.Bits(), 30) }
