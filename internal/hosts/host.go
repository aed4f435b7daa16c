// Package hosts is to existing machines what openstack is to servers: it finds
// out what they are, checks them, marks them as a cluster's, and keeps that
// cluster's record and lock on them.
package hosts

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/facts"
	"kubestead/internal/host"
)

// Host is an existing machine, and what one look at it told.
type Host struct {
	Entry api.Host
	// Path is the entry's in the file. It is empty for a host that has been taken out.
	Path string
	// Machine has only the pool, and perhaps a name, while the host is Silent.
	Machine facts.Machine
	// Silent says why the host could not be looked at.
	Silent error
	Conn   *host.Host

	system host.System
	// claim is nil on a host that is no cluster's.
	claim  *claim
	record storedRecord
}

// Hosts are all those of a cluster, the control plane first.
type Hosts []*Host

// InFile lists a cluster's hosts, none of them looked at yet.
func InFile(spec *api.Spec) Hosts {
	var all Hosts
	for i, pool := range spec.AllPools() {
		for j, entry := range pool.Hosts {
			all = append(all, &Host{Entry: entry, Path: api.ItemPath(api.PoolPath(i)+".hosts", j), Machine: facts.Machine{Name: entry.Name, Pool: pool.Name}})
		}
	}
	return all
}

// Examine reads the host's marks and works out the node that it is, or would be.
func (h *Host) Examine(ctx context.Context, system host.System) error {
	h.system = system
	if err := h.readMarks(ctx); err != nil {
		return err
	}
	m := &h.Machine
	m.ID, m.ProviderID = h.Entry.Address, h.Entry.ProviderID
	if h.claim != nil {
		m.Name, m.Addresses = h.claim.Node, h.claim.Addresses
		return nil
	}
	m.Name = cmp.Or(h.Entry.Name, strings.ToLower(system.Hostname))
	return nil
}

// ChooseAddresses gives each new host one in each family. Beside servers, the families may be known only from the cloud.
func (all Hosts) ChooseAddresses(spec *api.Spec) {
	for _, h := range all.where(func(h *Host) bool { return h.Silent == nil && !h.Claimed() }) {
		h.Machine.Addresses = nil
		for _, pods := range spec.Network.Pods {
			if address := h.nodeAddress(spec, pods.Addr().Is4()); address.IsValid() {
				h.Machine.Addresses = append(h.Machine.Addresses, address)
			}
		}
	}
}

// nodeAddress picks, in one family: nodeIP, else the address in the file, else that of the default route.
func (h *Host) nodeAddress(spec *api.Spec, ipv4 bool) netip.Addr {
	if ip := h.Entry.NodeIP; ip.IsValid() && ip.Is4() == ipv4 {
		return ip
	}
	given, _ := netip.ParseAddr(h.Entry.Address) // a name is no candidate
	candidates := append([]netip.Addr{given}, h.system.Outward...)
	ranges := spec.Network.Machines
	if spec.OnHosts() && len(ranges) > 0 {
		candidates = append(candidates, slices.SortedFunc(maps.Keys(h.system.Interfaces), netip.Addr.Compare)...)
		candidates = slices.DeleteFunc(candidates, func(a netip.Addr) bool {
			return !slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Contains(a) })
		})
	}
	for _, a := range candidates {
		if _, has := h.system.Interfaces[a]; has && a.Is4() == ipv4 {
			return a
		}
	}
	return netip.Addr{}
}

// Serial stands in for a server's serial number, where the record names etcd's founders.
func (h *Host) Serial() int { return int(crc32.ChecksumIEEE([]byte(h.Machine.Name)) >> 1) }

func (h *Host) controlPlane() bool { return h.Machine.Pool == api.ControlPlanePool }

func (h *Host) String() string {
	if name := h.Machine.Name; name != "" && name != h.Entry.Address {
		return fmt.Sprintf("%s (%s)", name, h.Entry.Address)
	}
	return h.Entry.Address
}

// Named returns the host that is the given node, or nil.
func (all Hosts) Named(node string) *Host {
	if at := slices.IndexFunc(all, func(h *Host) bool { return h.Machine.Name == node }); at >= 0 {
		return all[at]
	}
	return nil
}

func (all Hosts) where(keep func(*Host) bool) Hosts {
	return slices.DeleteFunc(slices.Clone(all), func(h *Host) bool { return !keep(h) })
}

// usable are the file's hosts that have answered, and have an address.
func (all Hosts) usable() Hosts {
	return all.where(func(h *Host) bool { return h.Path != "" && h.Silent == nil && len(h.Machine.Addresses) > 0 })
}

// Addresses lists those of all the nodes.
func (all Hosts) Addresses() []netip.Addr {
	var addresses []netip.Addr
	for _, h := range all {
		addresses = append(addresses, h.Machine.Addresses...)
	}
	return addresses
}

// MTU is the smallest of the nodes' interfaces, or limit if that is smaller still.
func (all Hosts) MTU(limit int) int {
	for _, h := range all.usable() {
		if mtu := h.system.Interfaces[h.Machine.Addresses[0]].MTU; mtu > 0 {
			limit = min(limit, mtu)
		}
	}
	return limit
}

// Endpoint is the API's, for a control plane of hosts. With no balancer it is the one node's own.
func (all Hosts) Endpoint(spec *api.Spec) facts.Endpoint {
	endpoint := facts.Endpoint{Private: spec.API.Addresses, Hostname: spec.API.Hostname, Port: spec.API.Port}
	if spec.API.LoadBalancer == "" {
		endpoint.Private = all[0].Machine.Addresses
	}
	return endpoint
}
