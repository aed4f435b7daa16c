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
