package fabric

import (
	"fmt"
	"hash/crc32"
	"net"
	"net/netip"
	"strings"
)

// SwitchPort is what a switch enforces on one tap.
type SwitchPort struct {
	Tap string
	// Secured ports send only from Sources, and exchange only what Ingress and Egress allow.
	Secured         bool
	Sources         []Source
	Ingress, Egress []Allow
	// ReturnMAC, if set, is where the replies go to flows that this port sent on, whoever they are addressed to.
	// A balancer that keeps its clients' addresses needs that.
	ReturnMAC string
}

// Source is a pair of addresses from which a port may send.
type Source struct {
	MAC    string
	Prefix netip.Prefix
}

// Allow lets flows start.
type Allow struct {
	IPv6 bool
	// Remote holds the far end. No flow matches an empty list.
	Remote []netip.Prefix
	// Protocol is an IP protocol number, or 0 for all.
	Protocol int
	// FirstPort and LastPort bound the destination port, unless LastPort is negative. For ICMP that is type<<8 | code.
	FirstPort, LastPort int
}

// SwitchRules returns a switch's ruleset.
//
// Only the bridge family knows the taps, and only the inet family tracks connections on every kernel. So the
// former writes the numbers of both ports into the packet's mark, and br_netfilter hands the packet to the latter.
// Each packet, in either direction, is judged by the start of its flow: taking a rule away stops its flows at once.
func SwitchRules(ports []SwitchPort) string {
	var bridgeChains, sources, marks, steer, inetChains, remember, recall, judge strings.Builder
	for i, p := range ports {
		n := i + 1
		from, to := fmt.Sprintf("meta mark & 0xffff0000 == %#x", n<<16), fmt.Sprintf("meta mark & 0xffff == %#x", n)
		fmt.Fprintf(&marks, "iifname %q meta mark set meta mark | %#x\noifname %[1]q meta mark set meta mark | %#[3]x\n", p.Tap, n<<16, n)
		if p.ReturnMAC != "" {
			flow := crc32.ChecksumIEEE([]byte(p.Tap)) | 1 // It outlives this ruleset, in which n is only a position.
			fmt.Fprintf(&remember, "%s ct direction original ct mark set %#x\n", from, flow)
			fmt.Fprintf(&recall, "ct direction reply ct mark %#x meta mark set %#[1]x\n", flow)
			fmt.Fprintf(&steer, "meta mark %#x ether daddr set %s\n", flow, p.ReturnMAC)
		}
		if !p.Secured {
			continue
		}
		fmt.Fprintf(&sources, "iifname %q jump from_%d\n", p.Tap, n)
		bridgeChains.WriteString(sourceChains(n, p.Sources))
		inetChains.WriteString(allowChain(fmt.Sprint("ingress_", n), "saddr", p.Ingress))
		inetChains.WriteString(allowChain(fmt.Sprint("egress_", n), "daddr", p.Egress))
		fmt.Fprintf(&judge, `%[1]s ct state invalid,untracked drop
%[2]s ct state invalid,untracked drop
%[1]s ct direction vmap { original : jump egress_%[3]d, reply : jump ingress_%[3]d }
%[2]s ct direction vmap { original : jump ingress_%[3]d, reply : jump egress_%[3]d }
`, from, to, n)
	}
	return fmt.Sprintf(`table bridge ports {
%schain sources {
type filter hook prerouting priority -200
%s}
chain steer {
type filter hook prerouting priority 100
%s}
chain marks {
type filter hook forward priority -200
meta mark set 0
%s}
}
table inet groups {
%schain recall {
type filter hook prerouting priority 0
%s}
chain judge {
type filter hook forward priority 0
icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert, nd-router-solicit, nd-router-advert } accept
ct state related accept
%s%s}
}
`, &bridgeChains, &sources, &steer, &marks, &inetChains, &recall, &remember, &judge)
}

// sourceChains drop what a port sends from, or claims by ARP or NDP for, an address that is not its own.
func sourceChains(n int, sources []Source) string {
	var claims, from strings.Builder
	seen := map[string]bool{}
	for _, s := range sources {
		if !seen[s.MAC] {
			seen[s.MAC] = true
			// Probes for duplicates come from the unspecified address.
			fmt.Fprintf(&from, "ether saddr %s arp saddr ip 0.0.0.0 return\n", s.MAC)
			fmt.Fprintf(&from, "ether saddr %s ip6 saddr :: icmpv6 type nd-neighbor-solicit return\n", s.MAC)
		}
		prefix := s.Prefix.Masked()
		fmt.Fprintf(&from, "ether saddr %s %s saddr %s return\n", s.MAC, Family(prefix.Addr()), prefix)
		if prefix.Addr().Is4() {
			fmt.Fprintf(&from, "ether saddr %s arp saddr ether %[1]s arp saddr ip %s return\n", s.MAC, prefix)
		} else { // An advertisement's target follows 64 bits of header.
			fmt.Fprintf(&claims, "@th,64,128 & 0x%s == 0x%x return\n", net.CIDRMask(prefix.Bits(), 128), prefix.Addr().AsSlice())
		}
	}
	return fmt.Sprintf(`chain claims_%[1]d {
%[2]sdrop
}
chain from_%[1]d {
icmpv6 type nd-router-advert drop
icmpv6 type nd-neighbor-advert jump claims_%[1]d
%[3]sdrop
}
`, n, &claims, &from)
}

func allowChain(name, remoteEnd string, rules []Allow) string {
	var b strings.Builder
	fmt.Fprintf(&b, "chain %s {\n", name)
	for _, r := range rules {
		if len(r.Remote) == 0 {
			continue
		}
		family := "meta nfproto ipv4 ct original ip"
		if r.IPv6 {
			family = "meta nfproto ipv6 ct original ip6"
		}
		fmt.Fprintf(&b, "%s %s %s", family, remoteEnd, Set(r.Remote))
		if r.Protocol != 0 {
			fmt.Fprintf(&b, " meta l4proto %d", r.Protocol)
			if r.LastPort > r.FirstPort {
				fmt.Fprintf(&b, " ct original proto-dst %d-%d", r.FirstPort, r.LastPort)
			} else if r.LastPort >= 0 {
				fmt.Fprintf(&b, " ct original proto-dst %d", r.LastPort)
			}
		}
		b.WriteString(" return\n")
	}
	return b.String() + "drop\n}\n"
}

// Set writes prefixes as an nftables set.
func Set(prefixes []netip.Prefix) string {
	items := make([]string, len(prefixes))
	for i, p := range prefixes {
		items[i] = p.Masked().String()
	}
	return "{ " + strings.Join(items, ", ") + " }"
}

// Family is the nftables keyword for the header that carries the address.
func Family(address netip.Addr) string {
	if address.Is6() {
		return "ip6"
	}
	return "ip"
}
