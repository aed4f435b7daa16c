package api

import (
	"cmp"
	"net/netip"
	"strings"
)

const (
	defaultAPIPort    = 6443
	defaultSSHPort    = 22
	defaultSSHUser    = "kubestead"
	defaultMaxPods    = 110
	defaultNodePrefix = 24
)

// Default fills in what can be decided offline, and may be called again once the cloud has told more.
// Until then the ranges stay empty if they follow from openstack.subnets, and api.backendPort stays 0
// if api.loadBalancer is open. It never sets that, the version, the MTU, cloudProvider or artifacts.
func (c *Cluster) Default() {
	s := &c.Spec
	s.Kubernetes.Kubelet.MaxPods = cmp.Or(s.Kubernetes.Kubelet.MaxPods, defaultMaxPods)
	s.defaultNetwork()
	s.defaultSSH()

	s.API.Port = cmp.Or(s.API.Port, defaultAPIPort)
	switch s.API.LoadBalancer {
	case BalancerVIP:
		s.API.BackendPort = cmp.Or(s.API.BackendPort, s.API.Port)
	case BalancerOctavia, BalancerExternal:
		s.API.BackendPort = cmp.Or(s.API.BackendPort, defaultAPIPort)
	}

	s.defaultMachines(&s.ControlPlane)
	for i := range s.Pools {
		s.defaultMachines(&s.Pools[i].Machines)
	}
}

func (s *Spec) defaultNetwork() {
	n := &s.Network
	n.NodePrefix = cmp.Or(n.NodePrefix, defaultNodePrefix)
	n.Plugin = cmp.Or(n.Plugin, PluginFlannel)
	if len(n.Machines) == 0 && len(s.OpenStack.Subnets) == 0 {
		n.Machines = []netip.Prefix{netip.MustParsePrefix("10.0.0.0/16")}
	}
	if len(n.Pods) == 0 {
		n.Pods = forFamilies(n.Machines, "10.244.0.0/16", "fd00:10:244::/56")
	}
	if len(n.Services) == 0 {
		n.Services = forFamilies(n.Machines, "10.96.0.0/16", "fd00:10:96::/112")
	}
}

// forFamilies picks v4 or v6 for each of the machines' ranges.
func forFamilies(machines []netip.Prefix, v4, v6 string) []netip.Prefix {
	if !isStack(machines) {
		return nil
	}
	var ranges []netip.Prefix
	for _, m := range machines {
		if m.Addr().Is4() {
			ranges = append(ranges, netip.MustParsePrefix(v4))
		} else {
			ranges = append(ranges, netip.MustParsePrefix(v6))
		}
	}
	return ranges
}

func (s *Spec) defaultSSH() {
	ssh := &s.SSH
	ssh.User = cmp.Or(ssh.User, defaultSSHUser)
	ssh.Port = cmp.Or(ssh.Port, defaultSSHPort)
	switch {
	case ssh.Access != "":
	case ssh.JumpHost != "":
		ssh.Access = AccessJumpHost
	case s.OpenStack.ExternalNetwork != "" && !s.Network.lacksIPv4():
		ssh.Access = AccessFloatingIP
	default:
		ssh.Access = AccessDirect
	}
	// A key pasted as a block ends in a newline.
	for i, key := range ssh.AuthorizedKeys {
		ssh.AuthorizedKeys[i] = strings.TrimSpace(key)
	}
}

func (s *Spec) defaultMachines(m *Machines) {
	m.Image = cmp.Or(m.Image, s.OpenStack.Image)
	m.ServerGroupPolicy = cmp.Or(m.ServerGroupPolicy, SoftAntiAffinity)
}
