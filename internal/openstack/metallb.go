package openstack

import (
	"net/netip"
	"slices"

	"kubestead/api"
	"kubestead/internal/openstack/rest"
)

// mostPairs is Neutron's max_allowed_address_pair as shipped. No call reveals a cloud's own.
const mostPairs = 10

const addressPoolsPath = "serviceLoadBalancer.addressPools"

func (p *planner) hasMetalLB() bool { return p.spec.ServiceLoadBalancer.Type == api.ServicesMetalLB }

// serviceAddresses are those that MetalLB may hand out. The list ends once it is too long for any port.
func (p *planner) serviceAddresses() []netip.Addr {
	var taken, all []netip.Addr
	if p.spec.Ingress != nil {
		taken = p.spec.Ingress.Addresses
	}
	for _, pool := range p.spec.ServiceLoadBalancer.AddressPools {
		ranges, _ := pool.Ranges(taken...) // the cluster is valid
		for _, r := range ranges {
			for a := r.First; a.IsValid() && r.Contains(a) && len(all) <= mostPairs; a = a.Next() {
				if buggy := a.Is4() && (a.As4()[3] == 0 || a.As4()[3] == 255); !buggy || !pool.AvoidBuggyIPs {
					all = append(all, a)
				}
			}
		}
	}
	return all
}

// resolveServicePorts gives each of MetalLB's addresses an unbound port, which keeps it from others and can take a floating IP.
func (p *planner) resolveServicePorts() {
	if !p.hasMetalLB() {
		return
	}
	front := p.frontPools()
	var vips int
	for _, e := range p.endpoints() {
		if p.spec.API.LoadBalancer == api.BalancerVIP && slices.Contains(e.pools, front[0]) {
			vips += len(p.spec.Network.Machines)
		}
	}
	addresses := p.serviceAddresses()
	if room := mostPairs - vips; len(addresses) > room {
		p.refuse(addressPoolsPath, "has more than %d addresses. Each is an allowed address pair of the nodes' ports, and Neutron takes %d on a port, "+
			"of which the endpoints' VIPs use %d; list fewer, or use octavia", room, mostPairs, vips)
		return
	}
	shared := p.sharedSegment(addressPoolsPath, "an address of MetalLB's", front)
	for _, address := range addresses {
		i := slices.IndexFunc(shared.subnets, func(s rest.Subnet) bool { return s.CIDR.Contains(address) })
		if i < 0 {
			p.refuse(addressPoolsPath, "%s is outside the subnet of %s, which is %s", address, front[0].path, joined(rangesOf(shared.subnets)))
			continue
		}
		pt := &port{
			resource: servicePrefix + address.String(), name: p.named("service-" + address.String()), path: addressPoolsPath,
			segment: shared.only(i), addresses: []netip.Addr{address},
		}
		pt.old, pt.exists = p.o.ports.get(pt.resource)
		p.servicePorts = append(p.servicePorts, pt)
	}
}

// serviceRules open the ports that Services may use. A rule cannot tell a Service's address from the
// node's own, so they leave out each port on which the node or the cluster listens, and the node ports.
func (p *planner) serviceRules(b *ruleBook) {
	const rpcbind = 111
	closed := map[string][][2]int{
		tcp: {
			{p.spec.SSH.Port, p.spec.SSH.Port}, {rpcbind, rpcbind}, {2379, 2381}, {p.spec.API.BackendPort, p.spec.API.BackendPort},
			{7472, 7473}, {memberlistPort, memberlistPort}, {10245, 10260},
		},
		udp: {{rpcbind, rpcbind}, {memberlistPort, memberlistPort}, {vxlanPort, vxlanPort}},
	}
	var everyone []netip.Prefix
	for _, pt := range p.servicePorts {
		everyone = append(everyone, familyOf(pt.addresses[0]).everyone())
	}
	for _, protocol := range []string{tcp, udp} {
		gaps := append(closed[protocol], [2]int{firstNodePort, 65535})
		slices.SortFunc(gaps, func(a, b [2]int) int { return a[0] - b[0] })
		from := 1
		for _, gap := range gaps {
			if from < gap[0] {
				b.fromRanges(theServices, "services", traffic{protocol, from, gap[0] - 1}, everyone...)
			}
			from = max(from, gap[1]+1)
		}
	}
}
