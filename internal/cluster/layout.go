package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"kubestead/api"
	"kubestead/internal/facts"
)

// Layout says where the cluster's parts stand, those that the plan adds or removes included.
func (p *Plan) Layout() facts.Layout {
	s := p.survey
	l := facts.Layout{Cluster: s.cluster.Metadata.Name}
	if p.infra != nil {
		l = p.infra.Layout()
	} else {
		l.Gateways = s.gatewaysOfHosts()
	}
	for _, network := range l.Networks {
		for i, n := range network.Nodes {
			network.Nodes[i].Parts = append(n.Parts, partsInside(n.Name)...)
		}
	}
	if len(s.hosts) > 0 {
		l.Networks = append(l.Networks, s.networkOfHosts())
	}
	return l
}

// partsInside are what Kubernetes' side of a plan changes on a machine.
func partsInside(node string) []facts.Part {
	return []facts.Part{{Kind: "node", Name: node}, {Kind: "certificates", Name: node}}
}

func (s *survey) networkOfHosts() facts.Network {
	network := facts.Network{Name: "existing machines"}
	if s.cluster.Spec.OnHosts() {
		network.Ranges = s.cluster.Spec.Network.Machines
	}
	for _, h := range s.hosts {
		name := cmp.Or(h.Machine.Name, h.Entry.Address)
		at := facts.Placement{
			// A worker that has left the file no longer says which pool it was in.
			Name: name, Pool: cmp.Or(h.Machine.Pool, "(removed)"), Address: h.Entry.Address,
		}
		// The machine is there all along: what comes is its node, and what ends that is a reset.
		at.Parts = append(partsInside(name), facts.Part{Kind: kindHost, Name: h.Entry.Address}, facts.Part{Kind: kindHost, Name: name})
		if h.Machine.Joined {
			slices.Reverse(at.Parts)
		}
		if len(h.Machine.Addresses) > 0 {
			at.Address = h.Machine.Addresses[0].String()
		}
		network.Nodes = append(network.Nodes, at)
	}
	return network
}

func (s *survey) gatewaysOfHosts() []facts.Gateway {
	spec := &s.cluster.Spec
	how := "the nodes' own address"
	switch spec.API.LoadBalancer {
	case api.BalancerVIP:
		how = "VIP, by keepalived"
	case api.BalancerExternal:
		how = "your own balancer"
	}
	gateways := []facts.Gateway{{
		Title: fmt.Sprintf("API :%d", spec.API.Port), Details: append([]string{how}, s.hosts.Endpoint(spec).Hosts()...),
		Pools: []string{api.ControlPlanePool},
	}}
	if spec.Ingress == nil {
		return gateways
	}
	ingress := facts.Gateway{Title: "Ingress :80, 443", Details: append([]string{how}, facts.Endpoint{Private: spec.Ingress.Addresses}.Hosts()...)}
	for _, pool := range spec.AllPools() {
		if (pool.Name == api.ControlPlanePool) == spec.IngressOnControlPlane() {
			ingress.Pools = append(ingress.Pools, pool.Name)
		}
	}
	return append(gateways, ingress)
}
