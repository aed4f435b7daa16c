package hypervisor

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"kubestead/sandbox/hypervisor/balancer"
	"kubestead/sandbox/hypervisor/fabric"
)

// layout is what an inventory comes to. Making one is pure.
type layout struct {
	inv      *inventory
	topology fabric.Topology
	// balancers are by node.
	balancers map[string]balancer.Config
	// taps are by network ID.
	taps map[string][]fabric.SwitchPort
}

const gatewayNIC = "gateway"

func serverNode(id string) string { return "server " + id }
func switchNode(id string) string { return "network " + id }

func layOut(inv *inventory) *layout {
	l := &layout{inv: inv, topology: fabric.Topology{}, balancers: map[string]balancer.Config{}, taps: map[string][]fabric.SwitchPort{}}
	l.addOutside()
	for _, r := range inv.Routers {
		l.addRouter(r)
	}
	for _, s := range inv.Servers {
		if s.poweredOn() {
			l.addServer(s)
		}
	}
	for _, b := range inv.Balancers {
		l.addBalancer(b)
	}
	for id, taps := range l.taps {
		l.topology[switchNode(id)] = fabric.Node{Role: fabric.Switch, Rules: fabric.SwitchRules(taps)}
	}
	return l
}

// plug gives a network's switch a tap, and returns the NIC at its other end.
func (l *layout) plug(name, mac, networkID string, tap fabric.SwitchPort, addresses []fixedIP) fabric.NIC {
	n, _ := find(l.inv.Networks, networkID)
	l.taps[networkID] = append(l.taps[networkID], tap)
	nic := fabric.NIC{Name: name, MAC: mac, MTU: cmp.Or(n.MTU, 1500), Switch: switchNode(networkID), Tap: tap.Tap}
	for _, ip := range addresses {
		if s, ok := find(l.inv.Subnets, ip.SubnetID); ok {
			nic.Addresses = append(nic.Addresses, netip.PrefixFrom(ip.Address, s.CIDR.Bits()))
		}
	}
	return nic
}

// addOutside makes the world the gateway of the external and the provider networks, and of no others.
func (l *layout) addOutside() {
	outside := fabric.Node{Role: fabric.Router}
	for _, n := range l.inv.Networks {
		if !n.External && !n.Shared {
			continue
		}
		var gateways []fixedIP
		for _, s := range l.inv.Subnets {
			gateway := fixedIP{s.ID, s.Gateway}
			taken := slices.ContainsFunc(l.inv.Ports, func(p port) bool { return slices.Contains(p.FixedIPs, gateway) })
			if s.NetworkID == n.ID && s.Gateway.IsValid() && !taken {
				gateways = append(gateways, gateway)
			}
		}
		outside.NICs = append(outside.NICs, l.plug(linkName("net", n.ID), macFor(n.ID), n.ID, openTap(n.ID), gateways))
	}
	l.topology[fabric.Outside] = outside
}

func (l *layout) addRouter(r router) {
	node := fabric.Node{Role: fabric.Router, Floating: map[netip.Addr]netip.Addr{}}
	var inside []string // subnet IDs
	for _, p := range l.inv.Ports {
		if p.DeviceID == r.ID && p.Up && p.DeviceOwner != "network:router_gateway" {
			node.NICs = append(node.NICs, l.plug(linkName("in", p.ID), p.MAC, p.NetworkID, openTap(p.ID), p.FixedIPs))
			for _, ip := range p.FixedIPs {
				inside = append(inside, ip.SubnetID)
			}
		}
	}
	if r.Gateway.NetworkID != "" {
		gateway := l.plug(gatewayNIC, macFor(r.ID), r.Gateway.NetworkID, openTap(r.ID), r.Gateway.FixedIPs)
		node.Routes = l.subnetRoutes(gatewayNIC, r.Gateway.FixedIPs, 0)
		var snat netip.Addr
		for _, ip := range r.Gateway.FixedIPs {
			if ip.Address.Is6() {
				l.routeIPv6(inside, r.Gateway.NetworkID, ip.Address)
			} else if r.Gateway.SNAT {
				snat = ip.Address
			}
		}
		for _, f := range l.inv.FloatingIPs {
			p, _ := find(l.inv.Ports, f.PortID)
			behind := slices.ContainsFunc(p.FixedIPs, func(ip fixedIP) bool { return ip.Address == f.Fixed && slices.Contains(inside, ip.SubnetID) })
			if behind && f.NetworkID == r.Gateway.NetworkID {
				node.Floating[f.Address] = f.Fixed
				gateway.Addresses = append(gateway.Addresses, only(f.Address))
			}
		}
		node.NICs = append(node.NICs, gateway)
		node.Rules = fabric.NATRules(gatewayNIC, snat, node.Floating)
	}
	for _, route := range r.Routes {
		for _, nic := range node.NICs {
			if slices.ContainsFunc(nic.Addresses, func(p netip.Prefix) bool { return p.Contains(route.NextHop) }) {
				node.Routes = append(node.Routes, fabric.Route{To: route.Destination, Via: route.NextHop, NIC: nic.Name})
			}
		}
	}
	l.topology["router "+r.ID] = node
}

// routeIPv6 tells the outside of the IPv6 subnets behind a router, as a cloud's BGP speaker would.
func (l *layout) routeIPv6(subnetIDs []string, networkID string, via netip.Addr) {
	outside := l.topology[fabric.Outside]
	for _, id := range subnetIDs {
		s, _ := find(l.inv.Subnets, id)
		if s.CIDR.Addr().Is6() && !slices.ContainsFunc(outside.Routes, func(r fabric.Route) bool { return r.To == s.CIDR }) {
			outside.Routes = append(outside.Routes, fabric.Route{To: s.CIDR, Via: via, NIC: linkName("net", networkID)})
		}
	}
	l.topology[fabric.Outside] = outside
}

func (l *layout) addServer(s server) {
	ports := slices.DeleteFunc(slices.Clone(l.inv.Ports), func(p port) bool { return p.DeviceID != s.ID })
	// A port that Nova does not show yet is the newest: -1 as unsigned sorts it last.
	position := func(p port) uint { return uint(bytes.Index(s.Addresses, []byte(p.MAC))) }
	slices.SortStableFunc(ports, func(a, b port) int { return cmp.Compare(position(a), position(b)) })
	node := fabric.Node{Role: fabric.Host}
	for i, p := range ports {
		name := fmt.Sprint("eth", i)
		tap := l.inv.securedTap(p)
		node.NICs = append(node.NICs, l.plug(name, p.MAC, p.NetworkID, tap, p.FixedIPs))
		node.Routes = append(node.Routes, l.subnetRoutes(name, p.FixedIPs, 100*(i+1))...)
	}
	l.topology[serverNode(s.ID)] = node
}

// subnetRoutes are those that DHCP or a router advertisement would bring.
func (l *layout) subnetRoutes(nic string, addresses []fixedIP, metric int) (routes []fabric.Route) {
	for i, ip := range addresses {
		s, _ := find(l.inv.Subnets, ip.SubnetID)
		for _, r := range append(slices.Clip(s.HostRoutes), hostRoute{everywhere(s.Gateway.Is6()), s.Gateway}) {
			if r.NextHop.IsValid() && r.NextHop != ip.Address && !r.NextHop.IsUnspecified() {
				routes = append(routes, fabric.Route{To: r.Destination, Via: r.NextHop, NIC: nic, Metric: metric + i})
			}
		}
	}
	return routes
}

func everywhere(ipv6 bool) netip.Prefix {
	if ipv6 {
		return netip.PrefixFrom(netip.IPv6Unspecified(), 0)
	}
	return netip.PrefixFrom(netip.IPv4Unspecified(), 0)
}

func openTap(id string) fabric.SwitchPort { return fabric.SwitchPort{Tap: linkName("tap", id)} }

// linkName fits an ID into the 15 characters of a link's name, as Neutron does.
func linkName(prefix, id string) string {
	return prefix + id[:min(len(id), 11)]
}

// macFor gives a steady address to a NIC for which the project has no port.
func macFor(id string) string {
	sum := sha256.Sum256([]byte(id))
	return append(net.HardwareAddr{0x02}, sum[:5]...).String()
}
