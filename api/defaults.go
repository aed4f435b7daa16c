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
// if api.loadBalancer is open. On hosts an empty api.loadBalancer is final: the endpoint is the one control plane's
// own address. It never sets the version, the MTU, cloudProvider, serviceLoadBalancer.type or artifacts.
func (c *Cluster) Default() {
	s := &c.Spec
	s.Kubernetes.Kubelet.MaxPods = cmp.Or(s.Kubernetes.Kubelet.MaxPods, defaultMaxPods)
	s.defaultNetwork()
	s.defaultSSH()
	s.defaultAPI()
	if s.Ingress != nil {
		s.Ingress.Controller = cmp.Or(s.Ingress.Controller, IngressTraefik)
	}
	if oidc := s.Kubernetes.APIServer.OIDC; oidc != nil {
		oidc.UsernameClaim = cmp.Or(oidc.UsernameClaim, "sub")
	}
	for i := range s.Addons.Helm {
		s.Addons.Helm[i].Namespace = cmp.Or(s.Addons.Helm[i].Namespace, "default")
	}

	s.defaultMachines(&s.ControlPlane)
	for i := range s.Pools {
		s.defaultMachines(&s.Pools[i].Machines)
	}
}

func (s *Spec) defaultAPI() {
	a := &s.API
	switch {
	case !s.OnHosts() || a.LoadBalancer != "":
	case len(a.Addresses) > 0:
		a.LoadBalancer = BalancerVIP
	case a.Hostname != "":
		a.LoadBalancer = BalancerExternal
	}
	a.Port = cmp.Or(a.Port, defaultAPIPort)
	if s.forwardsNothing() {
		a.BackendPort = cmp.Or(a.BackendPort, a.Port)
	} else if a.LoadBalancer != "" {
		a.BackendPort = cmp.Or(a.BackendPort, defaultAPIPort)
	}
}

// forwardsNothing reports whether clients reach an API server's own port.
func (s *Spec) forwardsNothing() bool {
	return s.API.LoadBalancer == BalancerVIP || s.API.LoadBalancer == "" && s.OnHosts()
}

// families returns ranges that have the nodes' families, in order. It is empty until those are known.
func (s *Spec) families() []netip.Prefix {
	n := s.Network
	if len(n.Machines) > 0 || !s.OnHosts() {
		return n.Machines
	}
	for _, ranges := range [][]netip.Prefix{n.Pods, n.Services} {
		if len(ranges) > 0 {
			return ranges
		}
	}
	for _, p := range s.AllPools() {
		for _, h := range p.Hosts {
			address, _ := netip.ParseAddr(h.Address) // A name tells nothing.
			if ip := cmp.Or(h.NodeIP, address); ip.IsValid() {
				return []netip.Prefix{netip.PrefixFrom(ip, 0)}
			}
		}
	}
	return []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0)}
}

func (s *Spec) defaultNetwork() {
	n := &s.Network
	n.NodePrefix = cmp.Or(n.NodePrefix, defaultNodePrefix)
	n.Plugin = cmp.Or(n.Plugin, PluginFlannel)
	if len(n.Machines) == 0 && len(s.OpenStack.Subnets) == 0 && !s.OnHosts() {
		n.Machines = []netip.Prefix{netip.MustParsePrefix("10.0.0.0/16")}
	}
	if len(n.Pods) == 0 {
		n.Pods = forFamilies(s.families(), "10.244.0.0/16", "fd00:10:244::/56")
	}
	if len(n.Services) == 0 {
		n.Services = forFamilies(s.families(), "10.96.0.0/16", "fd00:10:96::/112")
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
	// On hosts, ~/.ssh/config may give these.
	if !s.OnHosts() {
		ssh.User = cmp.Or(ssh.User, defaultSSHUser)
		ssh.Port = cmp.Or(ssh.Port, defaultSSHPort)
	}
	switch {
	case ssh.Access != "":
	case ssh.JumpHost != "":
		ssh.Access = AccessJumpHost
	// A network of the cluster's own always has an external one, though a draft may not name it yet.
	case (s.OpenStack.ExternalNetwork != "" || len(s.OpenStack.Subnets) == 0) && !s.Network.lacksIPv4() && !s.OnHosts():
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
	m.MaxUnavailable = cmp.Or(m.MaxUnavailable, 1)
	if s.ofHosts(m) {
		for i, h := range m.Hosts {
			m.Hosts[i].HostKey = strings.TrimSpace(h.HostKey)
		}
		return
	}
	m.Image = cmp.Or(m.Image, s.OpenStack.Image)
	m.ServerGroupPolicy = cmp.Or(m.ServerGroupPolicy, SoftAntiAffinity)
}

// ShareImage takes back the copies of openstack.image that Default gave the pools, so that in
// a file that is written out, one edit still changes them all.
func (s *Spec) ShareImage() {
	share := func(m *Machines) {
		if m.Image == s.OpenStack.Image {
			m.Image = ""
		}
	}
	share(&s.ControlPlane)
	for i := range s.Pools {
		share(&s.Pools[i].Machines)
	}
}
