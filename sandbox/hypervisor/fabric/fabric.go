// Package fabric makes a topology of switches, routers and hosts out of network namespaces and veth pairs.
// It knows nothing of OpenStack.
//
// It compares a topology with the one that it last applied, never with the kernel, so the addresses and
// routes that a guest adds for itself are left alone.
package fabric

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

const bridgeName = "bridge"

// Fabric is the applied topology. It is for one goroutine.
type Fabric struct {
	nodes map[string]*node
}

type node struct {
	*Namespace
	links    *netlink.Handle
	cables   map[Cable][]netip.Prefix
	routes   map[Route]bool
	rules    string
	floating map[netip.Addr]netip.Addr
}

// New takes over the caller's network namespace as the node Outside, and gives its loopback the addresses.
// That namespace must be a new one; any other is refused.
func New(loopback ...netip.Addr) (*Fabric, error) {
	if lo, err := net.InterfaceByName("lo"); err != nil || lo.Flags&net.FlagUp != 0 {
		return nil, errors.Join(errors.New("the hypervisor needs a new network namespace of its own"), err)
	}
	ns, err := CurrentNamespace()
	if err != nil {
		return nil, err
	}
	outside, err := setUp(ns, Router)
	if err != nil {
		return nil, err
	}
	for _, address := range loopback {
		lo := &netlink.Device{Index: 1, Name: "lo"}
		if err := outside.links.AddrAdd(lo, linkAddress(netip.PrefixFrom(address, address.BitLen()))); err != nil {
			return nil, fmt.Errorf("adding %s: %w", address, err)
		}
	}
	return &Fabric{map[string]*node{Outside: outside}}, nil
}

// Namespace returns a node's namespace, or nil.
func (f *Fabric) Namespace(name string) *Namespace {
	if n := f.nodes[name]; n != nil {
		return n.Namespace
	}
	return nil
}

// Apply brings the fabric to the topology. It carries on past a node that fails, and the next call tries that again.
func (f *Fabric) Apply(want Topology) error {
	var errs []error
	note := func(name string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	}
	for name, n := range f.nodes {
		note(name, f.unplug(n, want[name].NICs))
	}
	for name := range f.nodes {
		if _, wanted := want[name]; !wanted && name != Outside {
			note(name, f.Remove(name))
		}
	}
	// Rules go first, so that no cable is ever live without its filter.
	ready := map[string]bool{}
	for name, spec := range want {
		err := f.prepare(name, spec)
		ready[name] = err == nil
		note(name, err)
	}
	for name, spec := range want {
		if ready[name] && !slices.ContainsFunc(spec.NICs, func(nic NIC) bool { return !ready[nic.Switch] }) {
			note(name, f.connect(f.nodes[name], spec))
		}
	}
	return errors.Join(errs...)
}

// Remove pulls a node's cables and lets go of its namespace. If a later topology has the node, it starts afresh.
func (f *Fabric) Remove(name string) error {
	n := f.nodes[name]
	if n == nil {
		return nil
	}
	delete(f.nodes, name)
	defer n.links.Close()
	return errors.Join(f.unplug(n, nil), n.file.Close())
}

func (f *Fabric) prepare(name string, spec Node) error {
	if f.nodes[name] == nil {
		ns, err := newNamespace()
		if err != nil {
			return err
		}
		n, err := setUp(ns, spec.Role)
		if err != nil {
			return errors.Join(err, ns.file.Close())
		}
		f.nodes[name] = n
	}
	n := f.nodes[name]
	if n.rules != spec.Rules {
		if err := n.LoadRules(spec.Rules); err != nil {
			return err
		}
		n.rules = spec.Rules
	}
	if !maps.Equal(n.floating, spec.Floating) {
		if _, err := n.links.ConntrackDeleteFilters(netlink.ConntrackTable, unix.AF_INET, movedFlows{n.floating, spec.Floating}); err != nil {
			return fmt.Errorf("ending the flows of floating addresses: %w", err)
		}
		n.floating = spec.Floating
	}
	return nil
}

func setUp(ns *Namespace, role Role) (*node, error) {
	if err := ns.setSysctls(role.sysctls()); err != nil {
		return nil, err
	}
	links, err := ns.openNetlink()
	if err != nil {
		return nil, err
	}
	if role == Switch {
		err = links.LinkAdd(&netlink.Bridge{
			Name: bridgeName, Flags: net.FlagUp, TxQLen: -1, MulticastSnooping: new(false),
		})
	} else {
		err = links.LinkSetUp(named("lo"))
	}
	if err != nil {
		links.Close()
		return nil, err
	}
	return &node{Namespace: ns, links: links, cables: map[Cable][]netip.Prefix{}, routes: map[Route]bool{}}, nil
}

// unplug deletes cables at the switch's end, where no guest can have renamed them.
func (f *Fabric) unplug(n *node, keep []NIC) error {
	for cable := range n.cables {
		if slices.ContainsFunc(keep, func(nic NIC) bool { return nic.Cable == cable }) {
			continue
		}
		if sw := f.nodes[cable.Switch]; sw != nil {
			if err := sw.links.LinkDel(named(cable.Tap)); err != nil && !errors.Is(err, unix.ENODEV) {
				return fmt.Errorf("unplugging %s: %w", cable.Name, err)
			}
		}
		delete(n.cables, cable)
		maps.DeleteFunc(n.routes, func(r Route, _ bool) bool { return r.NIC == cable.Name })
	}
	return nil
}

func (f *Fabric) connect(n *node, spec Node) error {
	for _, nic := range spec.NICs {
		if _, plugged := n.cables[nic.Cable]; !plugged {
			if err := plug(n, f.nodes[nic.Switch], nic.Cable); err != nil {
				return fmt.Errorf("plugging in %s: %w", nic.Name, err)
			}
			n.cables[nic.Cable] = nil
		}
		if err := n.setAddresses(nic); err != nil {
			return fmt.Errorf("the addresses of %s: %w", nic.Name, err)
		}
	}
	return n.setRoutes(spec.Routes)
}

func plug(n, sw *node, cable Cable) error {
	mac, err := net.ParseMAC(cable.MAC)
	if err != nil {
		return err
	}
	bridge, err := sw.links.LinkByName(bridgeName)
	if err != nil {
		return err
	}
	veth := netlink.NewVeth(netlink.NewLinkAttrs())
	veth.Name, veth.MTU, veth.Flags, veth.MasterIndex = cable.Tap, cable.MTU, net.FlagUp, bridge.Attrs().Index
	veth.PeerName, veth.PeerHardwareAddr, veth.PeerNamespace = cable.Name, mac, netlink.NsFd(n.file.Fd())
	if err := sw.links.LinkAdd(veth); err != nil {
		return err
	}
	if err := n.links.LinkSetUp(named(cable.Name)); err != nil {
		return err
	}
	// The kernel may put off noticing a carrier for a second, while the bridge drops all. Asking makes it look now.
	_, tapErr := sw.links.LinkByName(cable.Tap)
	_, nicErr := n.links.LinkByName(cable.Name)
	return errors.Join(tapErr, nicErr)
}

func (n *node) setAddresses(nic NIC) error {
	have := n.cables[nic.Cable]
	if slices.Equal(have, nic.Addresses) {
		return nil
	}
	link, err := n.links.LinkByName(nic.Name)
	if err != nil {
		return err
	}
	for _, address := range have {
		if !slices.Contains(nic.Addresses, address) {
			if err := n.links.AddrDel(link, linkAddress(address)); err != nil && !errors.Is(err, unix.EADDRNOTAVAIL) {
				return err
			}
		}
	}
	for _, address := range nic.Addresses {
		if err := n.links.AddrReplace(link, linkAddress(address)); err != nil {
			return err
		}
	}
	n.cables[nic.Cable] = nic.Addresses
	// The kernel drops a link's routes with its last address, so have them set again.
	for route := range n.routes {
		n.routes[route] = n.routes[route] && route.NIC != nic.Name
	}
	// With arp_notify, setting the MAC, even to itself, sends a gratuitous ARP for each address.
	return n.links.LinkSetHardwareAddr(link, link.Attrs().HardwareAddr)
}

func (n *node) setRoutes(want []Route) error {
	for route := range n.routes {
		if !slices.Contains(want, route) {
			if err := n.changeRoute(n.links.RouteDel, route); err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
			delete(n.routes, route)
		}
	}
	for _, route := range want {
		if !n.routes[route] {
			if err := n.changeRoute(n.links.RouteReplace, route); err != nil {
				return err
			}
			n.routes[route] = true
		}
	}
	return nil
}

func (n *node) changeRoute(change func(*netlink.Route) error, r Route) error {
	link, err := n.links.LinkByName(r.NIC)
	if err == nil {
		err = change(&netlink.Route{
			LinkIndex: link.Attrs().Index, Dst: ipNet(r.To), Gw: r.Via.AsSlice(), Priority: r.Metric, Flags: unix.RTNH_F_ONLINK,
		})
	}
	if err != nil {
		return fmt.Errorf("the route to %s via %s: %w", r.To, r.Via, err)
	}
	return nil
}

// movedFlows matches the flows of floating addresses that now lead elsewhere.
type movedFlows struct {
	before, after map[netip.Addr]netip.Addr
}

func (m movedFlows) MatchConntrackFlow(flow *netlink.ConntrackFlow) bool {
	return slices.ContainsFunc([]net.IP{flow.Forward.DstIP, flow.Reverse.DstIP}, func(ip net.IP) bool {
		address, _ := netip.AddrFromSlice(ip.To4())
		return m.before[address] != m.after[address]
	})
}

func named(name string) netlink.Link {
	return &netlink.Device{Name: name}
}

func linkAddress(p netip.Prefix) *netlink.Addr {
	address := &netlink.Addr{IPNet: ipNet(p)}
	if p.Addr().Is6() {
		address.Flags = unix.IFA_F_NODAD
		// Neutron's default gateway is the subnet's anycast address, which all that forward take for their own.
		// Deprecated, it is never picked as a source.
		if p == p.Masked() && !p.IsSingleIP() {
			address.ValidLft, address.PreferedLft = math.MaxUint32, 0
		}
	}
	return address
}

func ipNet(p netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: p.Addr().AsSlice(), Mask: net.CIDRMask(p.Bits(), p.Addr().BitLen())}
}
