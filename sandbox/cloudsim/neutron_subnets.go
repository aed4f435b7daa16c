package cloudsim

import (
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strings"
)

type subnet struct {
	standard
	Name        string              `json:"name"`
	NetworkID   string              `json:"network_id"`
	IPVersion   int                 `json:"ip_version"`
	CIDR        string              `json:"cidr"`
	GatewayIP   nullable            `json:"gateway_ip"`
	Pools       array[addressRange] `json:"allocation_pools"`
	EnableDHCP  bool                `json:"enable_dhcp"`
	Nameservers array[netip.Addr]   `json:"dns_nameservers"`
	HostRoutes  array[staticRoute]  `json:"host_routes"`
	RAMode      nullable            `json:"ipv6_ra_mode"`
	AddressMode nullable            `json:"ipv6_address_mode"`

	network *network
	prefix  netip.Prefix
	taken   map[netip.Addr]*port
	// routers have an interface here.
	routers []*router
}

type addressRange struct {
	Start netip.Addr `json:"start"`
	End   netip.Addr `json:"end"`
}

type staticRoute struct {
	Destination netip.Prefix `json:"destination"`
	NextHop     netip.Addr   `json:"nexthop"`
}

type subnetFields struct {
	Name        optional[string]              `json:"name"`
	GatewayIP   optional[nullable]            `json:"gateway_ip"`
	Pools       optional[array[addressRange]] `json:"allocation_pools"`
	EnableDHCP  optional[bool]                `json:"enable_dhcp"`
	Nameservers optional[array[netip.Addr]]   `json:"dns_nameservers"`
	HostRoutes  optional[array[staticRoute]]  `json:"host_routes"`
}

func (n *neutron) defineSubnets() {
	n.subnets = collection[*subnet]{
		key: "subnet", title: "Subnet",
		// The subnets of an external network stay hidden.
		shown:  func(_ *request, s *subnet) bool { return s.network.Shared },
		create: n.createSubnet,
		update: func(_ *request, s *subnet, body []byte) error {
			var in subnetFields
			if err := decodeStrict(body, &in); err != nil {
				return err
			}
			return s.change(in)
		},
		inUse: func(s *subnet) error {
			if len(s.routers) > 0 || len(s.taken) > 0 && !s.slaac() {
				return conflict("Unable to complete operation on subnet %s: One or more ports have an IP allocation from this subnet.", s.ID).
					as("SubnetInUse")
			}
			return nil
		},
		destroy: n.destroySubnet,
	}
}

func newSubnet(base standard, net *network, prefix netip.Prefix) *subnet {
	s := &subnet{
		standard: base, NetworkID: net.ID, IPVersion: ipVersion(prefix.Addr()), CIDR: prefix.String(), EnableDHCP: true,
		network: net, prefix: prefix, taken: map[netip.Addr]*port{},
	}
	s.Revision = 0
	// An IPv6 gateway takes the subnet's very first address.
	if s.GatewayIP = nullable(prefix.Addr().String()); s.IPVersion == 4 {
		s.GatewayIP = nullable(prefix.Addr().Next().String())
	}
	return s
}

func (n *neutron) createSubnet(r *request, base standard, body []byte) (*subnet, error) {
	var in struct {
		subnetFields
		NetworkID   string       `json:"network_id"`
		IPVersion   int          `json:"ip_version"`
		CIDR        netip.Prefix `json:"cidr"`
		RAMode      nullable     `json:"ipv6_ra_mode"`
		AddressMode nullable     `json:"ipv6_address_mode"`
	}
	if err := decodeStrict(body, &in); err != nil {
		return nil, err
	}
	net, err := n.attachable(r, in.NetworkID)
	switch {
	case err != nil:
		return nil, err
	case !r.owns(net.ProjectID):
		return nil, errPolicy("create_subnet")
	case !in.CIDR.IsValid():
		return nil, badRequest("Bad subnets request: a subnetpool must be specified in the absence of a cidr.").as("BadRequest")
	case in.IPVersion != ipVersion(in.CIDR.Addr()):
		return nil, errInvalidInput("cidr '%s' does not match the ip_version '%d'", in.CIDR, in.IPVersion)
	case slices.ContainsFunc(net.subnets, func(s *subnet) bool { return s.prefix.Overlaps(in.CIDR) }):
		return nil, errInvalidInput("Requested subnet with cidr: %s for network: %s overlaps with another subnet", in.CIDR, net.ID)
	}
	s := newSubnet(base, net, in.CIDR.Masked())
	s.RAMode, s.AddressMode = in.RAMode, in.AddressMode
	if !in.Pools.given {
		in.GatewayIP.assign(&s.GatewayIP)
		s.Pools = s.defaultPools()
	}
	if err := s.change(in.subnetFields); err != nil {
		return nil, err
	}
	return n.addSubnet(s), nil
}

func (s *subnet) change(in subnetFields) error {
	changed := *s
	in.Name.assign(&changed.Name)
	in.GatewayIP.assign(&changed.GatewayIP)
	in.Pools.assign(&changed.Pools)
	in.EnableDHCP.assign(&changed.EnableDHCP)
	in.Nameservers.assign(&changed.Nameservers)
	in.HostRoutes.assign(&changed.HostRoutes)
	if err := cmp.Or(changed.checkModes(), changed.checkAddresses()); err != nil {
		return err
	}
	*s = changed
	return nil
}

func (s *subnet) checkModes() error {
	modes := []nullable{"", "slaac", "dhcpv6-stateful", "dhcpv6-stateless"}
	switch {
	case s.EnableDHCP && s.prefix.Addr().BitLen()-s.prefix.Bits() < 2:
		return errInvalidInput("Subnet has a prefix length that is incompatible with DHCP service enabled")
	case s.RAMode == "" && s.AddressMode == "":
		return nil
	case s.IPVersion == 4 || !slices.Contains(modes, s.RAMode) || !slices.Contains(modes, s.AddressMode):
		return errInvalidInput("ipv6_ra_mode or ipv6_address_mode is not valid for this subnet")
	case !s.EnableDHCP:
		return errInvalidInput("ipv6_ra_mode or ipv6_address_mode cannot be set when enable_dhcp is set to False")
	case s.RAMode != "" && s.AddressMode != "" && s.RAMode != s.AddressMode:
		return errInvalidInput("ipv6_ra_mode set to '%s' with ipv6_address_mode set to '%s' is not valid", s.RAMode, s.AddressMode)
	case s.slaac() && s.prefix.Bits() != 64:
		return errInvalidInput("Invalid CIDR %s for IPv6 address mode. OpenStack uses the EUI-64 address format, which requires the prefix to be /64", s.CIDR)
	}
	return nil
}

func (s *subnet) checkAddresses() error {
	gateway, err := netip.ParseAddr(string(s.GatewayIP))
	switch {
	case s.GatewayIP != "" && (err != nil || ipVersion(gateway) != s.IPVersion):
		return errInvalidInput("Gateway is not valid on subnet")
	case hasDuplicates(s.Nameservers):
		return badRequest("Invalid input for dns_nameservers. Reason: Duplicate nameserver.")
	case len(s.Nameservers) > 5:
		return badRequest("Unable to complete operation for new subnet. The number of DNS nameservers exceeds the limit 5.").as("DNSNameServersExhausted")
	}
	for i, pool := range s.Pools {
		switch {
		case pool.End.Less(pool.Start):
			return badRequest("The allocation pool %s-%s is not valid.", pool.Start, pool.End).as("InvalidAllocationPool")
		case !s.usable().holds(pool.Start) || !s.usable().holds(pool.End):
			return badRequest("The allocation pool %s-%s spans beyond the subnet cidr %s.", pool.Start, pool.End, s.CIDR).as("OutOfBoundsAllocationPool")
		case slices.ContainsFunc(s.Pools[:i], func(other addressRange) bool { return other.holds(pool.Start) || pool.holds(other.Start) }):
			return conflict("Found overlapping allocation pools for subnet %s.", s.CIDR).as("OverlappingAllocationPools")
		case pool.holds(gateway):
			return conflict("Gateway ip %s conflicts with allocation pool %s-%s.", gateway, pool.Start, pool.End).as("GatewayConflictWithAllocationPools")
		}
	}
	return nil
}

func (n *neutron) addSubnet(s *subnet) *subnet {
	net := s.network
	net.subnets, net.SubnetIDs = append(net.subnets, s), append(net.SubnetIDs, s.ID)
	n.touch(net)
	if s.slaac() {
		for _, p := range net.ports {
			if p.DeviceOwner != ownerRouterInterface {
				p.setAddresses(append(slices.Clone(p.FixedIPs), s.at(s.slaacAddress(p.MAC))))
				n.touch(p)
			}
		}
	}
	return n.subnets.add(s)
}

func (n *neutron) destroySubnet(s *subnet) {
	for _, p := range s.taken {
		p.FixedIPs = slices.DeleteFunc(p.FixedIPs, func(ip fixedIP) bool { return ip.subnet == s })
		n.touch(p)
	}
	net := s.network
	net.subnets, net.SubnetIDs = without(net.subnets, s), without(net.SubnetIDs, s.ID)
	n.touch(net)
	n.subnets.remove(s)
}

// slaac reports whether guests work out their own addresses, which ports then cannot choose.
func (s *subnet) slaac() bool {
	mode := cmp.Or(s.AddressMode, s.RAMode)
	return mode == "slaac" || strings.HasSuffix(string(mode), "stateless")
}

// slaacAddress is the EUI-64 address of a valid MAC address.
func (s *subnet) slaacAddress(mac string) netip.Addr {
	m, _ := net.ParseMAC(mac)
	address := s.prefix.Addr().As16()
	copy(address[8:], []byte{m[0] ^ 2, m[1], m[2], 0xff, 0xfe, m[3], m[4], m[5]})
	return netip.AddrFrom16(address)
}

func (s *subnet) at(address netip.Addr) fixedIP { return fixedIP{s.ID, address, s} }

// usable leaves out the first address and IPv4's broadcast address.
func (s *subnet) usable() addressRange {
	last := s.prefix.Addr().AsSlice()
	for bit := s.prefix.Bits(); bit < 8*len(last); bit++ {
		last[bit/8] |= 0x80 >> (bit % 8)
	}
	end, _ := netip.AddrFromSlice(last)
	if s.IPVersion == 4 {
		end = end.Prev()
	}
	return addressRange{s.prefix.Addr().Next(), end}
}

func (s *subnet) defaultPools() []addressRange {
	pools := []addressRange{s.usable()}
	if gateway, err := netip.ParseAddr(string(s.GatewayIP)); err == nil && pools[0].holds(gateway) {
		pools = []addressRange{{pools[0].Start, gateway.Prev()}, {gateway.Next(), pools[0].End}}
	}
	return slices.DeleteFunc(pools, func(pool addressRange) bool { return pool.End.Less(pool.Start) })
}

// freeAddress picks at random, as Neutron does, so that no client can count on the order.
func (s *subnet) freeAddress(reserved []fixedIP) (netip.Addr, bool) {
	for _, pool := range s.Pools {
		first := pool.nth(rand.Uint64N(uint64(1024 + 2*len(s.taken))))
		for address := first; ; {
			if s.taken[address] == nil && !slices.Contains(reserved, s.at(address)) {
				return address, true
			}
			if address = address.Next(); !pool.holds(address) {
				address = pool.Start
			}
			if address == first {
				break
			}
		}
	}
	return netip.Addr{}, false
}

func (r addressRange) holds(a netip.Addr) bool {
	return a.IsValid() && !a.Less(r.Start) && !r.End.Less(a)
}

// nth counts from the start, around and around.
func (r addressRange) nth(n uint64) netip.Addr {
	start, end := r.Start.As16(), r.End.As16()
	low := binary.BigEndian.Uint64(start[8:])
	if size := binary.BigEndian.Uint64(end[8:]) - low + 1; size != 0 {
		n %= size
	}
	binary.BigEndian.PutUint64(start[8:], low+n)
	if address := netip.AddrFrom16(start).Unmap(); r.holds(address) {
		return address
	}
	return r.Start
}

func ipVersion(a netip.Addr) int {
	if a.Is4() {
		return 4
	}
	return 6
}
