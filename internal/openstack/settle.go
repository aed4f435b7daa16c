package openstack

import (
	"cmp"
	"slices"

	"kubestead/api"
	"kubestead/internal/openstack/rest"
)

// Settle fills in the settings that the file left to the cloud.
func (o *Observed) Settle(cluster *api.Cluster) {
	spec := &cluster.Spec
	if spec.OnHosts() {
		return
	}
	if spec.API.LoadBalancer == "" {
		spec.API.LoadBalancer = api.BalancerVIP
		if o.HasOctavia() {
			spec.API.LoadBalancer = api.BalancerOctavia
		}
	}
	subnets := o.existingSubnets(spec.OpenStack.Subnets)
	if len(spec.Network.Machines) == 0 && len(subnets) > 0 {
		spec.Network.Machines = rangesOf(subnets)
	}
	if spec.Network.MTU == 0 {
		spec.Network.MTU = o.knownMTU(spec)
	}
}

// knownMTU is that between the nodes, or 0 while one of their networks is missing.
func (o *Observed) knownMTU(spec *api.Spec) int {
	networks := o.existingNetworks(spec)
	if len(spec.OpenStack.Subnets) == 0 {
		own, ok := o.networks.get(theNetwork)
		if !ok {
			return 0
		}
		networks = append(networks, own)
	}
	return leastMTU(networks)
}

func (o *Observed) existingNetworks(spec *api.Spec) []rest.Network {
	return each(o.existingSubnets(subnetRefs(spec)), func(s rest.Subnet) rest.Network {
		network, _ := byID(o.project.networks, s.NetworkID)
		return network
	})
}

// leastMTU assumes Ethernet's 1500 for a network that gives none.
func leastMTU(networks []rest.Network) int {
	if len(networks) == 0 {
		return 0
	}
	return slices.Min(each(networks, func(n rest.Network) int { return cmp.Or(n.MTU, 1500) }))
}
