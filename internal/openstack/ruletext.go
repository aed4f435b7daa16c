package openstack

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"kubestead/api"
	"kubestead/internal/openstack/rest"
)

func (t traffic) String() string {
	switch {
	case t.protocol == anyProtocol:
		return "everything"
	case t.protocol == vrrp:
		return "vrrp"
	case t.min == 0:
		return t.protocol
	case t.max == t.min || t.protocol == icmp || t.protocol == icmpv6:
		return t.protocol + "/" + strconv.Itoa(t.min)
	}
	return fmt.Sprintf("%s/%d-%d", t.protocol, t.min, t.max)
}

func (r rule) String() string {
	way, far := "from", r.remote.String()
	if r.outbound {
		way = "to"
	}
	if r.group != "" {
		far = r.group
	}
	return fmt.Sprintf("%s %s %s", r.traffic, way, far)
}

func (p *planner) describeCorrection(absent []wantedRule, pending int, stale []rest.Rule) string {
	var parts []string
	for _, r := range absent {
		parts = append(parts, fmt.Sprintf("allow %s (%s)", r.rule, r.purpose))
	}
	if pending > 0 {
		parts = append(parts, "allow the API from the nodes' new public address")
	}
	for _, r := range stale {
		parts = append(parts, fmt.Sprintf("stop %s", p.fromNeutron(r)))
	}
	return joined(distinct(parts))
}

// openPorts describes what anybody may connect to, by our rules or by those that others put on the nodes.
func (p *planner) openPorts() []string {
	var open []string
	note := func(r rule, where string) {
		if !r.outbound && r.remote.Bits() == 0 && r.protocol != icmp && r.protocol != icmpv6 {
			open = append(open, fmt.Sprintf("%s %s", r.traffic, where))
		}
	}
	noteOthers := func(group rest.SecurityGroup) {
		for _, r := range group.Rules {
			if p.markOf(r).cluster != p.name {
				note(p.fromNeutron(r), "by a rule of yours in the security group "+group.Name)
			}
		}
	}
	if e := p.apiEndpoint; p.spec.API.LoadBalancer == api.BalancerOctavia && (isEveryone(ipv4, e.allowed) || isEveryone(ipv6, e.allowed)) {
		open = append(open, fmt.Sprintf("%s (api) on the load balancer", tcpPort(p.spec.API.Port)))
	}
	wanted := p.wantedRules()
	places := map[string]string{theNodes: "every node", theControlPlane: "the control plane", theIngress: "the ingress nodes", theServices: "the nodes that announce Services"}
	for _, resource := range slices.Sorted(maps.Keys(p.groups)) {
		for _, r := range wanted[resource] {
			note(r.rule, fmt.Sprintf("(%s) on %s", r.purpose, places[resource]))
		}
		group, _ := p.groups[resource].Peek()
		noteOthers(group)
	}
	for _, pl := range p.pools {
		for _, group := range pl.groups {
			noteOthers(group)
		}
	}
	return distinct(open)
}
