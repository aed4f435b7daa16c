package cce

import (
	"cmp"

	"kubestead/api"
	"kubestead/internal/managed/reconcile"
)

// resolve turns a spec into the API's terms. What the spec leaves out stays empty.
func (p *planner) resolve() {
	s := p.spec
	p.model = Node{Kind: "Node", APIVersion: "v3", Labels: s.Labels, Annotations: s.Annotations, Spec: NodeSpec{
		Flavor: s.Flavor, AZ: s.AvailabilityZone, OS: s.OS, K8sTags: s.K8sTags,
		RootVolume: Volume{Type: string(s.RootVolumeType), Size: reconcile.Value(s.RootVolumeSize)},
		Extend: Extend{
			MaxPods: reconcile.Value(s.MaxPods), PreInstall: s.PreinstallScript, PostInstall: s.PostinstallScript,
			ImageID: s.NodeImageID, LVMConfig: s.LVMConfig,
		},
		ECSGroupID: s.ECSGroup, DedicatedHostID: s.DedicatedHost, FaultDomain: s.FaultDomain, OffloadNode: s.OffloadNode,
	}}
	n := &p.model.Spec
	n.Login.SSHKey = s.SSHKey
	for _, wanted := range s.DataVolumes {
		volume := Volume{Type: string(wanted.Type), Size: wanted.Size}
		if reconcile.Value(wanted.Encrypted) {
			volume.Metadata.Encrypted, volume.Metadata.KeyID = "1", wanted.CMKID
		}
		n.DataVolumes = append(n.DataVolumes, volume)
	}
	for _, tag := range s.Tags {
		n.UserTags = append(n.UserTags, Tag(tag))
	}
	if s.Network != "" {
		n.NIC.Primary.NetworkID = p.require("network", "network", s.Network, p.networks).ID
	}
	if s.DedicatedHost != "" && !api.IsUUID(s.DedicatedHost) {
		n.DedicatedHostID = p.require("dedicatedHost", "dedicated host", s.DedicatedHost, p.hosts).ID
	}
	if s.FloatingIP != "" {
		p.floatingIP = p.require("floatingIP", "floating IP", s.FloatingIP, p.floatingIPs)
		n.PublicIP.IDs = []string{p.floatingIP.ID}
	}
}

// require is reconcile.Require that blames a field of the file.
func (p *planner) require[T reconcile.Named](path, kind, ref string, among []T) T {
	found, err := reconcile.Require(kind, ref, among)
	if err != nil {
		p.Problems.Add(path, "%v", err)
	}
	return found
}

// request asks for one node. With a count above 1, CCE would choose the names.
func (p *planner) request(name string) *Node {
	n := p.model
	n.Name, n.Spec.Count = name, 1
	n.Spec.RootVolume.Size = cmp.Or(n.Spec.RootVolume.Size, 40)
	n.Spec.RootVolume.Type = cmp.Or(n.Spec.RootVolume.Type, string(p.spec.DefaultDiskType))
	n.Spec.NIC.Primary.NetworkID = cmp.Or(n.Spec.NIC.Primary.NetworkID, p.cluster.Spec.HostNetwork.Subnet)
	return &n
}
