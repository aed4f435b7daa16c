package api

import (
	"maps"
	"slices"
)

const (
	// MaxNodes is the size of the largest cluster that Kubernetes supports.
	MaxNodes = 5000

	// longestSerial leaves room in a node's name, since serial numbers grow with each replacement.
	longestSerial = len("-9999")
)

// nodes counts those of the chosen pools, leaving out counts that are wrong by themselves.
func (v *validator) nodes(chosen func(*Machines) bool) int {
	n := 0
	for _, p := range v.AllPools() {
		if p.Count >= 0 && p.Count <= MaxNodes && chosen(&p.Machines) {
			n += p.Size()
		}
	}
	return n
}

func (v *validator) pools() {
	all := v.AllPools()
	if v.OpenStack.Image == "" && slices.ContainsFunc(all, func(p Pool) bool { return p.Image == "" && !v.ofHosts(&p.Machines) }) {
		v.Require("openstack.image", "is required, unless the control plane and every pool name their own")
	}
	if n := v.nodes(func(*Machines) bool { return true }); n > MaxNodes {
		v.Add("pools", "the cluster has %d nodes; Kubernetes supports at most %d", n, MaxNodes)
	}
	v.controlPlane()
	named := map[string]string{}
	for i, p := range all {
		path := PoolPath(i)
		if i > 0 {
			v.poolName(path, p.Name, named)
			v.between(path+".count", p.Count, 0, MaxNodes)
			v.between(path+".maxUnavailable", p.MaxUnavailable, 1, MaxNodes)
		}
		if v.ofHosts(&p.Machines) {
			v.hosts(path, &p.Machines)
		} else if p.Hosts != nil {
			v.Add(path+".hosts", "is empty; list a host, or remove the pool")
		} else {
			v.servers(path, &p.Machines)
			v.nodeAddresses(path, &p.Machines)
		}
		v.labels(path+".labels", p.Labels)
		v.taints(path+".taints", p.Taints)
	}
}

func (v *validator) controlPlane() {
	cp := v.ControlPlane
	path, size, verb := "controlPlane.count", cp.Count, "be"
	if v.OnHosts() {
		path, size, verb = "controlPlane.hosts", len(cp.Hosts), "be, in number,"
	}
	complain := v.Add
	if v.OnHosts() {
		complain = v.Require // One more host mends it.
	}
	switch size {
	case 1, 3, 5, 7:
	case 0:
		v.Require(path, "is required, and must %s 1, 3, 5 or 7", verb)
	case 2, 4, 6:
		complain(path, "must %s odd: etcd survives no more failures with %d than with %d; use %[3]d or %d", verb, size, size-1, size+1)
	default:
		v.Add(path, "must %s 1, 3, 5 or 7, not %d", verb, size)
	}
	if cp.MaxUnavailable != 1 {
		v.Add("controlPlane.maxUnavailable", "must be 1: control-plane nodes go one at a time, so that etcd keeps its quorum")
	}
	if cp.ServerGroupPolicy == Affinity && cp.Count > 1 && len(slices.Compact(slices.Clone(cp.Zones))) > 1 {
		v.Add("controlPlane.serverGroupPolicy", "affinity puts the control plane on one host, which cannot be in several zones")
	}
}

func (v *validator) poolName(pool, name string, named map[string]string) {
	path := pool + ".name"
	if !v.required(path, name) || !v.dnsLabel(path, name, maxLabel) {
		return
	}
	room := maxLabel - min(len(v.name), MaxClusterName) - len("-") - longestSerial
	switch {
	case name == ControlPlanePool:
		v.Add(path, "%q is the control plane's; choose another", name)
	case named[name] != "":
		v.Add(path, "%q is also the name of %s", name, named[name])
	case len(name) > room:
		v.Add(path, "makes node names, CLUSTER-POOL-N, longer than %d characters; shorten it to %d", maxLabel, room)
	default:
		named[name] = pool
	}
}

func (v *validator) servers(path string, m *Machines) {
	if v.required(path+".flavor", m.Flavor) {
		v.cloudName(path+".flavor", m.Flavor)
	}
	if m.Image != v.OpenStack.Image {
		v.cloudName(path+".image", m.Image)
	}
	v.oneOf(path+".serverGroupPolicy", m.ServerGroupPolicy)
	v.cloudNames(path+".zones", m.Zones)
	v.cloudNames(path+".additionalNetworks", m.AdditionalNetworks)
	v.cloudNames(path+".additionalSecurityGroups", m.AdditionalSecurityGroups)
	v.distinct(path+".additionalNetworks", m.AdditionalNetworks)
	v.distinct(path+".additionalSecurityGroups", m.AdditionalSecurityGroups)
	v.cloudName(path+".subnet", m.Subnet)
	if m.Subnet != "" && len(v.OpenStack.Subnets) == 0 {
		v.Add(path+".subnet", "needs openstack.subnets: nothing would route between it and a network of the cluster's own")
	}
	if volume := m.RootVolume; volume != nil {
		if volume.Size < 1 {
			v.Require(path+".rootVolume.size", "is required, in GiB, and above 0")
		}
		v.cloudNames(path+".rootVolume.types", volume.Types)
		v.cloudNames(path+".rootVolume.zones", volume.Zones)
		v.pairedWithZones(path+".rootVolume.zones", volume.Zones, m.Zones)
		// Within one zone, the servers are spread over the types.
		if len(m.Zones) > 1 {
			v.pairedWithZones(path+".rootVolume.types", volume.Types, m.Zones)
		}
	}
}

func (v *validator) pairedWithZones(path string, values, zones []string) {
	if len(values) > 1 && len(values) != len(zones) {
		v.Add(path, "has %d entries and the pool's zones has %d; give one for all, or one for each zone", len(values), len(zones))
	}
}

func (v *validator) nodeAddresses(pool string, m *Machines) {
	if len(m.Addresses) > 0 && len(m.Addresses) != m.Count {
		v.Add(pool+".addresses", "has %d, but count is %d; give one address for each server", len(m.Addresses), m.Count)
	}
	for i, addr := range m.Addresses {
		if path := ItemPath(pool+".addresses", i); v.claim(path, addr) {
			v.place(path, addr, m.Subnet == "")
		}
	}
}

func (v *validator) labels(mapPath string, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		path := KeyPath(mapPath, key)
		v.labelKey(path, key)
		v.labelValue(path, labels[key])
		if key == "kubernetes.io/hostname" || key == "kubernetes.io/os" || key == "kubernetes.io/arch" {
			v.Add(path, "is the kubelet's to set")
		}
	}
}

func (v *validator) taints(listPath string, taints []Taint) {
	// Kubernetes tells taints apart by key and effect alone.
	identities := make([]Taint, len(taints))
	for i, t := range taints {
		path := ItemPath(listPath, i)
		if v.required(path+".key", t.Key) {
			v.labelKey(path+".key", t.Key)
		}
		v.labelValue(path+".value", t.Value)
		v.requiredOneOf(path+".effect", t.Effect)
		identities[i] = Taint{Key: t.Key, Effect: t.Effect}
	}
	v.distinct(listPath, identities)
}
