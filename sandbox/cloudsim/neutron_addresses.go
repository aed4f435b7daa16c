package cloudsim

import (
	"slices"
)

// defaultAddresses asks for one address of each family, from the first subnet that has room.
func (net *network) defaultAddresses() ([]fixedIP, error) {
	var wanted []fixedIP
	for _, version := range []int{4, 6} {
		subnets := slices.DeleteFunc(slices.Clone(net.subnets), func(s *subnet) bool { return s.IPVersion != version || s.slaac() })
		if len(subnets) == 0 {
			continue
		}
		i := slices.IndexFunc(subnets, func(s *subnet) bool { _, free := s.freeAddress(nil); return free })
		if i < 0 {
			return nil, errNoAddresses(net)
		}
		wanted = append(wanted, fixedIP{SubnetID: subnets[i].ID})
	}
	return wanted, nil
}

func errNoAddresses(net *network) error {
	return conflict("No more IP addresses available on network %s.", net.ID).as("IpAddressGenerationFailure")
}

// resolveAddresses completes requests that name a subnet, an address or both. It reserves nothing.
func (p *port) resolveAddresses(wanted []fixedIP, owner string) ([]fixedIP, error) {
	var resolved []fixedIP
	for _, want := range wanted {
		s, err := p.network.subnetFor(want)
		if err != nil {
			return nil, err
		}
		address := want.Address
		switch holder := s.taken[address]; {
		case !address.IsValid() && s.slaac():
			address = s.slaacAddress(p.MAC)
		case !address.IsValid():
			var free bool
			if address, free = s.freeAddress(resolved); !free {
				return nil, errNoAddresses(p.network)
			}
		case !s.usable().holds(address) && address.String() != string(s.GatewayIP):
			return nil, badRequest("IP address %s is not a valid IP for the specified subnet.", address).as("InvalidIpForSubnet")
		case s.slaac() && owner != ownerRouterInterface && address != s.slaacAddress(p.MAC):
			return nil, badRequest("IPv6 address %s cannot be directly assigned to a port on subnet %s as the subnet is configured for automatic addresses",
				address, s.ID).as("AllocationOnAutoAddressSubnet")
		case holder != nil && holder != p, slices.Contains(resolved, s.at(address)):
			return nil, conflict("IP address %s already allocated in subnet %s", address, s.ID).as("IpAddressAlreadyAllocated")
		}
		resolved = append(resolved, s.at(address))
	}
	// The addresses of SLAAC subnets come unasked.
	for _, s := range p.network.subnets {
		if s.slaac() && owner != ownerRouterInterface && !slices.Contains(resolved, s.at(s.slaacAddress(p.MAC))) {
			resolved = append(resolved, s.at(s.slaacAddress(p.MAC)))
		}
	}
	return resolved, nil
}

func (net *network) subnetFor(want fixedIP) (*subnet, error) {
	for _, s := range net.subnets {
		if s.ID == want.SubnetID || want.SubnetID == "" && s.prefix.Contains(want.Address) {
			return s, nil
		}
	}
	if want.SubnetID != "" {
		return nil, errInvalidInput("Failed to create port on network %s, because fixed_ips included invalid subnet %s", net.ID, want.SubnetID)
	}
	return nil, badRequest("IP address %s is not a valid IP for any of the subnets on the specified network.", want.Address).as("InvalidIpForNetwork")
}

func (p *port) setAddresses(addresses []fixedIP) {
	for _, ip := range p.FixedIPs {
		delete(ip.subnet.taken, ip.Address)
	}
	p.FixedIPs = addresses
	for _, ip := range p.FixedIPs {
		ip.subnet.taken[ip.Address] = p
	}
}

// addServicePort makes a port for a router or a floating IP. No addresses means the default ones.
func (n *neutron) addServicePort(net *network, project, owner, device string, addresses []fixedIP) (*port, error) {
	p, err := n.addPort(newPort(n.newStandard(project), net), portFields{
		DeviceOwner: given(owner), DeviceID: given(device), FixedIPs: optional[[]fixedIP]{len(addresses) > 0, addresses},
	})
	if err == nil {
		p.Status = "ACTIVE"
	}
	return p, err
}
