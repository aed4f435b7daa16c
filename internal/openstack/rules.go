package openstack

import (
	"net/netip"
	"slices"

	"kubestead/api"
)

// The protocols, as Neutron takes them. Its name for VRRP is newer than some clouds.
const (
	anyProtocol = ""
	tcp         = "tcp"
	udp         = "udp"
	icmp        = "icmp"
	icmpv6      = "ipv6-icmp"
	vrrp        = "112"
)

const (
	vxlanPort = 8472
	// memberlistPort is where MetalLB's speakers learn of each other's failure.
	memberlistPort = 7946

	firstNodePort, lastNodePort = 30000, 32767
)

// traffic is a protocol with a range of ports, or with ICMP's type and code. Zero is any.
type traffic struct {
	protocol string
	min, max int
}

func tcpPort(port int) traffic { return traffic{tcp, port, port} }

// rule is a security rule in the one form that all of Neutron's spellings come to.
type rule struct {
	traffic
	family   family
	outbound bool
	// The far side is a range, or else a group: the resource of one of the cluster's, or the ID of another.
	remote netip.Prefix
	group  string
}

// wantedRule is a rule and the word for what it is for.
type wantedRule struct {
	rule
	purpose string
}

// ruleBook gathers the rules of each group, for each of the cluster's families.
type ruleBook struct {
	families []family
	rules    map[string][]wantedRule
}

func (b *ruleBook) add(to string, r wantedRule) {
	if !slices.ContainsFunc(b.rules[to], func(other wantedRule) bool { return other.rule == r.rule }) {
		b.rules[to] = append(b.rules[to], r)
	}
}

func (b *ruleBook) fromGroup(to, purpose string, t traffic, group string) {
	for _, f := range b.families {
		b.add(to, wantedRule{rule{traffic: t, family: f, group: group}, purpose})
	}
}

func (b *ruleBook) fromRanges(to, purpose string, t traffic, ranges ...netip.Prefix) {
	for _, r := range ranges {
		if f := familyOf(r.Addr()); slices.Contains(b.families, f) {
			b.add(to, wantedRule{rule{traffic: t, family: f, remote: r}, purpose})
		}
	}
}

// wantedRules is the cluster's firewall, by group. It has the hairpins that are known by the time of the call.
func (p *planner) wantedRules() map[string][]wantedRule {
	b := &ruleBook{rules: map[string][]wantedRule{}, families: each(p.spec.Network.Machines, func(r netip.Prefix) family { return familyOf(r.Addr()) })}
	balancer := p.spec.API.LoadBalancer

	for _, f := range b.families {
		b.add(theNodes, wantedRule{rule{family: f, outbound: true, remote: f.everyone()}, "outbound"})
		ping, tooBig := traffic{protocol: icmp}, traffic{icmp, 3, 4}
		if f == ipv6 {
			ping, tooBig = traffic{protocol: icmpv6}, traffic{protocol: icmpv6, min: 2}
		}
		b.fromRanges(theNodes, "path-mtu", tooBig, f.everyone())
		b.add(theNodes, wantedRule{rule{traffic: ping, family: f, group: theNodes}, "icmp"})
	}
	// Hosts cannot be in a group, so they are named by address.
	hosts := p.hostRanges()
	fromNodes := func(to, purpose string, t traffic) {
		b.fromGroup(to, purpose, t, theNodes)
		b.fromRanges(to, purpose, t, hosts...)
	}
	nodePorts := []traffic{{tcp, firstNodePort, lastNodePort}, {udp, firstNodePort, lastNodePort}}
	if p.spec.Network.Plugin == api.PluginNone {
		fromNodes(theNodes, "pod-network", traffic{protocol: anyProtocol})
	} else {
		fromNodes(theNodes, "vxlan", traffic{udp, vxlanPort, vxlanPort})
		fromNodes(theNodes, "kubelet", tcpPort(10250))
		for _, t := range nodePorts {
			b.fromGroup(theNodes, "node-ports", t, theNodes)
		}
		if p.hasMetalLB() {
			fromNodes(theNodes, "metallb", tcpPort(memberlistPort))
			fromNodes(theNodes, "metallb", traffic{udp, memberlistPort, memberlistPort})
		}
	}
	switch p.spec.ServiceLoadBalancer.Type {
	case api.ServicesOctavia:
		for _, t := range nodePorts {
			b.fromRanges(theNodes, "service-balancers", t, rangesOf(slices.Concat(p.home.subnets, p.frontPools()[0].segment.subnets))...)
		}
	case api.ServicesMetalLB:
		p.serviceRules(b)
	}

	ssh, entrance := tcpPort(p.spec.SSH.Port), theNodes
	if p.spec.SSH.Access == api.AccessFloatingIP {
		entrance = theControlPlane
	}
	b.fromRanges(entrance, "ssh", ssh, orEveryone(p.spec.SSH.AllowedCIDRs)...)
	b.fromGroup(theNodes, "ssh", ssh, theControlPlane)

	b.fromGroup(theControlPlane, "etcd", traffic{tcp, 2379, 2380}, theControlPlane)
	backend := tcpPort(p.spec.API.BackendPort)
	b.fromGroup(theControlPlane, "api", backend, theNodes)
	b.fromRanges(theControlPlane, "api", backend, orEveryone(p.spec.API.AllowedCIDRs)...)
	hairpins, _ := readyRanges(p.hairpins())
	for _, r := range slices.Concat(hairpins, p.balancerRanges(), hosts) {
		if !isEveryone(familyOf(r.Addr()), p.spec.API.AllowedCIDRs) {
			b.fromRanges(theControlPlane, "api", backend, r)
		}
	}
	if balancer == api.BalancerVIP {
		b.fromGroup(theControlPlane, "vrrp", traffic{protocol: vrrp}, theControlPlane)
	}

	if p.ingress != nil {
		for _, s := range p.ingress.services {
			b.fromRanges(theIngress, "ingress", tcpPort(s.backendPort), orEveryone(nil)...)
		}
		if balancer == api.BalancerVIP {
			b.fromGroup(theIngress, "vrrp", traffic{protocol: vrrp}, theIngress)
		}
	}
	return b.rules
}

// balancerRanges are where the API's balancer connects from. An amphora, and
// OVN's health checks, use some address of the members' subnet or of their own.
func (p *planner) balancerRanges() []netip.Prefix {
	switch p.spec.API.LoadBalancer {
	case api.BalancerOctavia:
		return rangesOf(slices.Concat(p.home.subnets, p.pools[0].subnets()))
	case api.BalancerExternal:
		return each(p.spec.API.Addresses, justAddress)
	}
	return nil
}

// hostRanges cover exactly the hosts' addresses. Neighbours share a range, since rules are under a quota.
func (p *planner) hostRanges() []netip.Prefix {
	var ranges []netip.Prefix
	for _, address := range slices.Compact(slices.SortedFunc(slices.Values(p.opts.Hosts), netip.Addr.Compare)) {
		r := justAddress(address)
		for len(ranges) > 0 {
			last, both := ranges[len(ranges)-1], netip.PrefixFrom(r.Addr(), r.Bits()-1).Masked()
			if last.Bits() != r.Bits() || !both.Contains(last.Addr()) {
				break
			}
			ranges, r = ranges[:len(ranges)-1], both
		}
		ranges = append(ranges, r)
	}
	return ranges
}
