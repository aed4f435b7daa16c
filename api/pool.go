package api

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
)

// ControlPlanePool is the pool name in the names of control-plane nodes.
const ControlPlanePool = "cp"

// Pool is a named set of like nodes.
type Pool struct {
	// Name is part of each node's name.
	Name     string `json:"name"`
	Machines `json:",inline"`
}

// Machines are those of a pool, or of the control plane: either servers to make, or hosts that exist.
type Machines struct {
	// Hosts are existing machines. They exclude the fields that describe servers.
	Hosts []Host `json:"hosts,omitzero"`
	// Count is the number of servers. The control plane's is odd.
	Count  int    `json:"count,omitempty"`
	Flavor string `json:"flavor,omitempty"`
	// Image defaults to openstack.image.
	Image string `json:"image,omitempty"`
	// Zones are the availability zones that the servers are spread over.
	Zones []string `json:"zones,omitempty"`
	// ServerGroupPolicy defaults to soft-anti-affinity.
	ServerGroupPolicy ServerGroupPolicy `json:"serverGroupPolicy,omitempty"`
	// RootVolume boots the servers from Cinder instead of the flavor's disk.
	RootVolume *RootVolume `json:"rootVolume,omitempty"`
	// Subnet is an existing subnet that holds this pool's node addresses instead of the cluster's.
	Subnet string `json:"subnet,omitempty"`
	// Addresses are fixed node addresses, one for each server.
	Addresses []netip.Addr `json:"addresses,omitempty"`
	// AdditionalNetworks each give every server one more port.
	AdditionalNetworks []string `json:"additionalNetworks,omitempty"`
	// AdditionalSecurityGroups are put on every port, beside the cluster's.
	AdditionalSecurityGroups []string `json:"additionalSecurityGroups,omitempty"`
	// Labels are put on each Node.
	Labels map[string]string `json:"labels,omitempty"`
	// Taints are put on each Node before any pod can land there.
	Taints []Taint `json:"taints,omitempty"`
	// MaxUnavailable is how many nodes are drained at once in an upgrade or a replacement. Default: 1, which the control plane keeps.
	MaxUnavailable int `json:"maxUnavailable,omitempty"`
}

// MarshalJSON writes a count of 0 too, since a pool of servers without one is refused.
func (p Pool) MarshalJSON() ([]byte, error) {
	written := struct {
		Name  string `json:"name"`
		Count *int   `json:"count,omitempty"`
		Machines
	}{Name: p.Name, Machines: p.Machines}
	if p.Hosts == nil {
		written.Count = &p.Count
	}
	return json.Marshal(written)
}

// ServerKeys lists the keys of a pool that describe servers.
func ServerKeys() []string {
	return []string{
		"count", "flavor", "image", "zones", "serverGroupPolicy", "rootVolume", "subnet", "addresses",
		"additionalNetworks", "additionalSecurityGroups",
	}
}

// serverFields lists those of ServerKeys that m sets.
func (m Machines) serverFields() []string {
	var given []string
	for field, value := range reflect.ValueOf(m).Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); !value.IsZero() && slices.Contains(ServerKeys(), key) {
			given = append(given, key)
		}
	}
	return given
}

// Host is an existing machine with systemd and sshd.
type Host struct {
	// Address is where SSH reaches it: an address, a DNS name or a Host of ~/.ssh/config.
	Address string `json:"address"`
	// Name is its Node's. Default: its host name, in lower case.
	Name string `json:"name,omitempty"`
	// NodeIP carries the cluster's traffic. Default: address if the machine has it, else that of its default route.
	NodeIP netip.Addr `json:"nodeIP,omitzero"`
	// ProviderID is set on its Node.
	ProviderID string `json:"providerID,omitempty"`
	// HostKey is its public SSH host key, as in authorized_keys. Default: what known_hosts has.
	HostKey string `json:"hostKey,omitempty"`
	// Maintenance keeps its Node drained.
	Maintenance bool `json:"maintenance,omitempty"`
}

// Size counts the servers or the hosts.
func (m Machines) Size() int { return m.Count + len(m.Hosts) }

// OnHosts reports whether the control plane is existing machines. Then so is every pool.
func (s *Spec) OnHosts() bool { return s.ControlPlane.Hosts != nil }

// ofHosts reports whether m is a pool of hosts. Only where the control plane is hosts can that be an empty one.
func (s *Spec) ofHosts(m *Machines) bool { return s.OnHosts() || len(m.Hosts) > 0 }

// ServerGroupPolicy is how Nova places a pool's servers.
type ServerGroupPolicy string

// Nova's policies.
const (
	SoftAntiAffinity ServerGroupPolicy = "soft-anti-affinity"
	AntiAffinity     ServerGroupPolicy = "anti-affinity"
	SoftAffinity     ServerGroupPolicy = "soft-affinity"
	Affinity         ServerGroupPolicy = "affinity"
)

// RootVolume is a server's boot volume. Its lists pair with the pool's zones by
// position, and a list of one applies to all. Within one zone, servers take the types in turn.
type RootVolume struct {
	// Size is in GiB.
	Size  int      `json:"size"`
	Types []string `json:"types,omitempty"`
	Zones []string `json:"zones,omitempty"`
}

// Taint is a Kubernetes taint.
type Taint struct {
	Key    string      `json:"key"`
	Value  string      `json:"value,omitempty"`
	Effect TaintEffect `json:"effect"`
}

// TaintEffect is what a taint does to pods that do not tolerate it.
type TaintEffect string

// Kubernetes' effects.
const (
	NoSchedule       TaintEffect = "NoSchedule"
	PreferNoSchedule TaintEffect = "PreferNoSchedule"
	NoExecute        TaintEffect = "NoExecute"
)

// AllPools returns the control plane, as the pool "cp", and then the workers.
func (s *Spec) AllPools() []Pool {
	return append([]Pool{{Name: ControlPlanePool, Machines: s.ControlPlane}}, s.Pools...)
}

// PoolPath is the path in the file of AllPools()[i].
func PoolPath(i int) string {
	if i == 0 {
		return "controlPlane"
	}
	return fmt.Sprintf("pools[%d]", i-1)
}

// Workers counts the nodes outside the control plane.
func (s *Spec) Workers() int {
	n := 0
	for _, p := range s.Pools {
		n += p.Size()
	}
	return n
}

// IngressOnControlPlane reports whether no worker can stand behind the cluster's balancers, so that the
// control plane must. Hosts beside servers cannot: they are not on the cloud's network.
func (s *Spec) IngressOnControlPlane() bool {
	return !slices.ContainsFunc(s.Pools, func(p Pool) bool { return p.Count > 0 || s.OnHosts() && len(p.Hosts) > 0 })
}

// NodeName names a pool's node with the given serial number.
func (c *Cluster) NodeName(pool string, serial int) string {
	return fmt.Sprintf("%s-%s-%d", c.Metadata.Name, pool, serial)
}
