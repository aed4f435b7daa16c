package balancer

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"kubestead/sandbox/hypervisor/fabric"
)

// rules drops the clients that a listener does not allow and, for a transparent balancer, does the balancing.
func rules(c Config, healthy func(Listener) []netip.AddrPort) string {
	var filter, balance, hairpin strings.Builder
	ip := fabric.Family(c.VIP)
	for _, l := range c.Listeners {
		listener := fmt.Sprintf("%s daddr %s tcp dport %d", ip, c.VIP, l.Port)
		if len(l.Allowed) > 0 {
			allowed := slices.DeleteFunc(slices.Clone(l.Allowed), func(p netip.Prefix) bool { return p.Addr().Is6() != c.VIP.Is6() })
			if len(allowed) > 0 {
				fmt.Fprintf(&filter, "%s %s saddr %s accept\n", listener, ip, fabric.Set(allowed))
			}
			fmt.Fprintf(&filter, "%s drop\n", listener)
		}
		if !c.Transparent {
			continue
		}
		members := healthy(l)
		for i, m := range members {
			// Each rule takes its share of what those before it have left.
			fmt.Fprintf(&balance, "%s numgen inc mod %d == 0 dnat to %s\n", listener, len(members)-i, m)
			// A member that is sent to itself must not see its own address as the source.
			fmt.Fprintf(&hairpin, "%s saddr %s %[1]s daddr %[2]s snat to %s\n", ip, m.Addr(), c.VIP)
		}
	}
	return fmt.Sprintf(`table %s balancer {
chain clients {
type filter hook prerouting priority -150
%s}
chain balance {
type nat hook prerouting priority -100
%s}
chain hairpin {
type nat hook postrouting priority 100
%s}
}
`, ip, &filter, &balance, &hairpin)
}
