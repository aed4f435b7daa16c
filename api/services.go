package api

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// ServiceLoadBalancer gives Services of type LoadBalancer their addresses.
type ServiceLoadBalancer struct {
	// Type is fixed at creation. Default: metallb with addressPools; else octavia where the cloud has
	// it and cloudProvider is openstack; else none.
	Type ServiceBalancer `json:"type,omitempty"`
	// AddressPools are MetalLB's.
	AddressPools []AddressPool `json:"addressPools,omitempty"`
}

// ServiceBalancer is what stands behind a Service's address.
type ServiceBalancer string

// The kinds of balancer for Services.
const (
	ServicesOctavia ServiceBalancer = "octavia"
	ServicesMetalLB ServiceBalancer = "metallb"
	ServicesNone    ServiceBalancer = "none"
)

// AddressPool is a set of addresses on the nodes' network.
type AddressPool struct {
	Name string `json:"name"`
	// Addresses are single ones, CIDRs, or ranges as FIRST-LAST.
	Addresses []string `json:"addresses"`
	// AvoidBuggyIPs leaves out those that end in .0 or .255.
	AvoidBuggyIPs bool `json:"avoidBuggyIPs,omitempty"`
	// ManualAssign gives them only to Services that ask for them.
	ManualAssign bool `json:"manualAssign,omitempty"`
}

// AddressRange is the addresses from First to Last, both included and of one family.
type AddressRange struct{ First, Last netip.Addr }

// ParseAddressRange reads one address, a CIDR, or FIRST-LAST.
func ParseAddressRange(text string) (AddressRange, error) {
	if prefix, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil {
		return rangeOf(prefix), nil
	}
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, errFirst := netip.ParseAddr(strings.TrimSpace(from))
	last, errLast := netip.ParseAddr(strings.TrimSpace(to))
	switch {
	case errFirst != nil || errLast != nil || first.Zone()+last.Zone() != "":
		return AddressRange{}, fmt.Errorf("%.100q is not an address, a CIDR, or a range such as 192.0.2.10-192.0.2.20", text)
	case first.Is4() != last.Is4() || last.Less(first):
		return AddressRange{}, fmt.Errorf("%.100q must run from a lower address to a higher one of the same family", text)
	}
	return AddressRange{first, last}, nil
}

func rangeOf(prefix netip.Prefix) AddressRange {
	bytes := prefix.Addr().AsSlice()
	for bit := prefix.Bits(); bit < len(bytes)*8; bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	return AddressRange{prefix.Masked().Addr(), last}
}

// String is FIRST-LAST even for one address, a form that MetalLB reads.
func (r AddressRange) String() string { return r.First.String() + "-" + r.Last.String() }

// Contains reports whether addr is in r.
func (r AddressRange) Contains(addr netip.Addr) bool { return r.Overlaps(AddressRange{addr, addr}) }

// Overlaps reports whether the two have an address in common.
func (r AddressRange) Overlaps(other AddressRange) bool {
	return r.First.Compare(other.Last) <= 0 && other.First.Compare(r.Last) <= 0
}

// Without returns what is left of r, in order, once the addresses are taken out.
func (r AddressRange) Without(addresses ...netip.Addr) []AddressRange {
	i := slices.IndexFunc(addresses, r.Contains)
	if i < 0 {
		return []AddressRange{r}
	}
	var left []AddressRange
	if addresses[i] != r.First {
		left = AddressRange{r.First, addresses[i].Prev()}.Without(addresses...)
	}
	if addresses[i] != r.Last {
		left = append(left, AddressRange{addresses[i].Next(), r.Last}.Without(addresses...)...)
	}
	return left
}

// Ranges returns the pool's addresses, less those given. Pass ingress.addresses, which may lie in a pool
// and must not be handed to a Service. It cannot fail for a valid Cluster.
func (p AddressPool) Ranges(without ...netip.Addr) ([]AddressRange, error) {
	var ranges []AddressRange
	for _, text := range p.Addresses {
		r, err := ParseAddressRange(text)
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, r.Without(without...)...)
	}
	return ranges, nil
}
