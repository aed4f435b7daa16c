package openstack

import (
	"cmp"
	"net/netip"
	"slices"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
)

// HasOctavia reports whether this login can use load balancers.
func (o *Observed) HasOctavia() bool { return o.project.noOctavia == nil }

// HasCinder reports whether this login can use volumes.
func (o *Observed) HasCinder() bool { return o.project.noCinder == nil }

// providerSettings are those that do not depend on the nodes' network.
func (o *Observed) providerSettings(spec *api.Spec) facts.CloudSettings {
	s := facts.CloudSettings{Octavia: o.HasOctavia(), Provider: o.provider(), Cinder: o.HasCinder()}
	if chosen := spec.OpenStack.CloudConfig["LoadBalancer"]["lb-provider"]; len(chosen) > 0 {
		s.Provider = chosen[len(chosen)-1]
	}
	s.ManageSecurityGroups = s.Provider == providerOVN
	// A zone counts while it is down, or an outage would change where volumes go.
	names := func(zones []rest.Zone) []string { return each(zones, func(z rest.Zone) string { return z.Name }) }
	var used []string
	for _, pool := range spec.AllPools() {
		if len(pool.Zones) > 0 {
			used = append(used, pool.Zones...)
		} else if len(pool.Hosts) == 0 || spec.OnHosts() {
			used = append(used, names(o.zones)...)
		}
	}
	s.ZonesAgree = s.Cinder && len(without(used, names(o.volumeZones))) == 0
	return s
}

// cloudSettings puts Services' balancers on the cluster's subnet, and their members on that of the first workers.
func (p *planner) cloudSettings() *engine.Value[facts.CloudSettings] {
	members := p.frontPools()[0].segment
	return engine.Derive(func() facts.CloudSettings {
		s, home := p.o.providerSettings(p.spec), p.home.made.Get()[0]
		s.FloatingNetworkID, s.NetworkID, s.SubnetID, s.MemberSubnetID = p.external.ID, home.NetworkID, home.ID, members.made.Get()[0].ID
		return s
	}, p.home.made, members.made)
}

// ProviderSettings is Infrastructure.Provider for a cluster of hosts, which must be servers of the project.
// It finds their subnet by the nodes' addresses, the primary family first.
func (o *Observed) ProviderSettings(cluster *api.Cluster, nodeAddresses []netip.Addr) (facts.CloudSettings, error) {
	s, settings := o.providerSettings(&cluster.Spec), cluster.Spec.OpenStack
	candidates := o.project.subnets
	if len(settings.Subnets) > 0 {
		candidates = o.existingSubnets(settings.Subnets)
	}
	// Networks can share a range, so the subnet is the one on which servers have the most of the addresses.
	servers, wanted := setOf(idsOf(o.project.servers)), setOf(nodeAddresses)
	holds := func(subnet rest.Subnet) int {
		return len(filter(o.project.ports, func(port rest.Port) bool {
			return servers[port.DeviceID] && wanted[port.AddressOn(subnet.ID)] && subnet.CIDR.Addr().Is4() == nodeAddresses[0].Is4()
		}))
	}
	candidates = filter(candidates, func(subnet rest.Subnet) bool { return holds(subnet) > 0 })
	slices.SortStableFunc(candidates, func(a, b rest.Subnet) int { return holds(b) - holds(a) })
	switch {
	case len(candidates) == 0:
		return s, refusal("cloudProvider", "openstack needs hosts that are servers of this project, and none of its servers has one of the addresses %s", joined(nodeAddresses))
	case len(candidates) > 1 && holds(candidates[0]) == holds(candidates[1]):
		return s, refusal("openstack.subnets", "the hosts' addresses are on both %s and %s; name the one for Services' balancers", called(candidates[0]), called(candidates[1]))
	}
	subnet := candidates[0]
	s.NetworkID, s.SubnetID, s.MemberSubnetID = subnet.NetworkID, subnet.ID, subnet.ID
	for _, id := range routersOn(subnet, o.project.ports) {
		router, _ := byID(o.project.routers, id)
		s.FloatingNetworkID = cmp.Or(s.FloatingNetworkID, router.Gateway.NetworkID)
	}
	if settings.ExternalNetwork != "" {
		external, err := lookUp("external network", settings.ExternalNetwork, filter(o.project.networks, isExternal))
		if err != nil {
			return s, refusal("openstack.externalNetwork", "%v", err)
		}
		s.FloatingNetworkID = external.ID
	}
	return s, nil
}
