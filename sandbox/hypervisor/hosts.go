package hypervisor

import (
	"fmt"
	"net/netip"
	"slices"
)

// Hosts are machines that the cloud does not know. They stand on its provider network, on ports without security.
type Hosts struct {
	Count int
	Image string
	// UserData sets each one up.
	UserData []byte
}

// MostHosts keeps their addresses below SpareVIP.
const MostHosts = 32

// Addresses of the provider network that are left for the hosts to use.
var (
	SpareVIP       = netip.MustParseAddr("198.51.100.240")
	SparePoolFirst = netip.MustParseAddr("198.51.100.241")
	SparePoolLast  = netip.MustParseAddr("198.51.100.244")
)

// Addresses are those of host-1, host-2 and so on.
func (h Hosts) Addresses() (addresses []netip.Addr) {
	for i := range h.Count {
		addresses = append(addresses, netip.AddrFrom4([4]byte{198, 51, 100, byte(201 + i)}))
	}
	return addresses
}

// addHosts lets the hosts pass for servers from here on.
func (inv *inventory) addHosts(hosts Hosts) error {
	if hosts.Count == 0 {
		return nil
	}
	i := slices.IndexFunc(inv.Subnets, func(s subnet) bool {
		n, _ := find(inv.Networks, s.NetworkID)
		return n.Shared && s.CIDR.Contains(SpareVIP)
	})
	if i < 0 {
		return fmt.Errorf("hosts need a shared network that holds %s, and the cloud has none", SpareVIP)
	}
	on := inv.Subnets[i]
	for n, address := range hosts.Addresses() {
		name := fmt.Sprint("host-", n+1)
		inv.Servers = append(inv.Servers, server{object: object{name}, Name: name, Status: "ACTIVE", UserData: hosts.UserData, hostImage: hosts.Image})
		inv.Ports = append(inv.Ports, port{object: object{name}, NetworkID: on.NetworkID, MAC: macFor(name), Up: true, DeviceID: name, FixedIPs: []fixedIP{{on.ID, address}}})
	}
	// A port keeps amphorae off the spare addresses.
	spare := port{object: object{"spare"}, NetworkID: on.NetworkID}
	for address := SpareVIP; !SparePoolLast.Less(address); address = address.Next() {
		spare.FixedIPs = append(spare.FixedIPs, fixedIP{on.ID, address})
	}
	inv.Ports = append(inv.Ports, spare)
	return nil
}
