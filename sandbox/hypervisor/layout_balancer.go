package hypervisor

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"kubestead/sandbox/hypervisor/balancer"
	"kubestead/sandbox/hypervisor/fabric"
)

// Octavia's default timeouts, in milliseconds.
const (
	defaultIdleTimeout    = 50_000
	defaultConnectTimeout = 5_000
)

func (l *layout) addBalancer(b loadBalancer) {
	s, ok := find(l.inv.Subnets, b.SubnetID)
	if !ok || !b.Up || b.Status != "ACTIVE" && b.Status != "PENDING_UPDATE" {
		return
	}
	config := balancer.Config{Transparent: b.Provider == "ovn", VIP: b.VIP, Source: l.inv.spareAddress(s, b.VIP)}
	for _, li := range l.inv.Listeners {
		if li.Up && slices.Contains(li.Balancers, b.object) && li.Protocol != "UDP" && li.Protocol != "SCTP" {
			config.Listeners = append(config.Listeners, l.inv.listenerConfig(li, b.VIP))
		}
	}
	mac, tap, role := macFor(b.ID), openTap(b.ID), fabric.Host
	if config.Transparent {
		tap.ReturnMAC, role = mac, fabric.Router
	}
	addresses := []fixedIP{{s.ID, config.Source}, {s.ID, b.VIP}}
	name := "balancer " + b.ID
	l.balancers[name] = config
	l.topology[name] = fabric.Node{
		Role: role, NICs: []fabric.NIC{l.plug("eth0", mac, s.NetworkID, tap, addresses)}, Routes: l.subnetRoutes("eth0", addresses[:1], 0),
	}
}

func (inv *inventory) listenerConfig(li listener, vip netip.Addr) balancer.Listener {
	config := balancer.Listener{
		Port:           li.Port,
		IdleTimeout:    time.Millisecond * time.Duration(min(cmp.Or(li.ClientTimeout, defaultIdleTimeout), cmp.Or(li.MemberTimeout, defaultIdleTimeout))),
		ConnectTimeout: time.Millisecond * time.Duration(cmp.Or(li.ConnectTimeout, defaultConnectTimeout)),
	}
	for _, allowed := range li.Allowed {
		config.Allowed = append(config.Allowed, allowed.Prefix)
	}
	p, _ := find(inv.Pools, li.PoolID)
	for _, m := range p.Members {
		if p.Up && m.Up && m.Weight > 0 && m.Address.Is6() == vip.Is6() {
			config.Members = append(config.Members, balancer.Member{
				Address:        netip.AddrPortFrom(m.Address, m.Port),
				MonitorAddress: netip.AddrPortFrom(cmp.Or(m.MonitorAddress, m.Address), cmp.Or(m.MonitorPort, m.Port)),
			})
		}
	}
	if m, ok := find(inv.Monitors, p.MonitorID); ok && m.Up {
		config.Monitor = &balancer.Monitor{
			Type: m.Type, Delay: time.Duration(m.Delay) * time.Second, Timeout: time.Duration(m.Timeout) * time.Second,
			Rise: m.Rise, Fall: m.Fall,
			Method: cmp.Or(m.Method, "GET"), Path: cmp.Or(m.Path, "/"), ExpectedCodes: cmp.Or(m.ExpectedCodes, "200"),
		}
	}
	return config
}

// spareAddress stands in for the address of an amphora's own port, which the project can neither see nor foresee.
// It starts from the VIP's mirror image in the subnet, so each balancer keeps its own as others come and go.
func (inv *inventory) spareAddress(s subnet, vip netip.Addr) netip.Addr {
	bytes := vip.AsSlice()
	for bit := s.CIDR.Bits(); bit < vip.BitLen(); bit++ {
		bytes[bit/8] ^= 0x80 >> (bit % 8)
	}
	for address, _ := netip.AddrFromSlice(bytes); s.CIDR.Contains(address.Prev()); address = address.Prev() {
		taken := address == vip || address == s.Gateway ||
			slices.ContainsFunc(inv.Ports, func(p port) bool { return slices.Contains(p.FixedIPs, fixedIP{s.ID, address}) }) ||
			slices.ContainsFunc(inv.Balancers, func(b loadBalancer) bool { return b.SubnetID == s.ID && b.VIP == address })
		if !taken {
			return address
		}
	}
	return vip
}
