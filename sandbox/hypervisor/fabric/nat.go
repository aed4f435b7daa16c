package fabric

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

// NATRules returns a router's ruleset: one-to-one NAT from floating to fixed addresses, and source NAT to snat,
// if that is valid, for whatever else leaves by the gateway NIC. IPv6 is only routed.
func NATRules(gatewayNIC string, snat netip.Addr, floating map[netip.Addr]netip.Addr) string {
	var in, out strings.Builder
	for _, address := range slices.SortedFunc(maps.Keys(floating), netip.Addr.Compare) {
		fmt.Fprintf(&in, "ip daddr %s dnat to %s\n", address, floating[address])
		fmt.Fprintf(&out, "ip saddr %s snat to %s\n", floating[address], address)
	}
	if snat.IsValid() {
		fmt.Fprintf(&out, "snat to %s\n", snat)
	}
	// A flow from inside to a floating address is translated as if it had left, or its replies would skip the router.
	return fmt.Sprintf(`table ip nat {
chain leaving {
%[3]s}
chain prerouting {
type nat hook prerouting priority dstnat
%[2]s}
chain postrouting {
type nat hook postrouting priority srcnat
oifname %[1]q goto leaving
iifname != %[1]q ct status dnat goto leaving
}
}
`, gatewayNIC, &in, &out)
}
