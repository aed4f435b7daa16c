package api

import (
	"fmt"
	"net/netip"
)

// ControlPlanePool is the pool name in the names of control-plane nodes.
const ControlPlanePool = "cp"

// Pool is a named set of like nodes.
type Pool struct {
	// Name is part of each node's name.
	Name     string `json:"name"`
	Machines `json:",inline"`
}

// Machines are the servers of a pool, or of the control plane.
type Machines struct {
	// Count is the number of servers. The control plane's is odd.
	Count  int    `json:"count"`
	Flavor string `json:"flavor"`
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
}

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
// position, and a list of one applies to all.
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
		n += p.Count
	}
	return n
}

// NodeName names a pool's node with the given serial number.
func (c *Cluster) NodeName(pool string, serial int) string {
	return fmt.Sprintf("%s-%s-%d", c.Metadata.Name, pool, serial)
}
