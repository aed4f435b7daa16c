package openstack

import (
	"net/netip"
	"slices"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
)

// endpoint is a stable address in front of some nodes: the API's or the ingress's.
type endpoint struct {
	// name is the resource, the section of the file and the end of its objects' names.
	name       string
	hostname   string
	addresses  []netip.Addr
	floatingIP netip.Addr
	services   []service
	// allowed is empty for everyone.
	allowed []netip.Prefix
	pools   []*pool

	// ports hold the addresses: one port for a VIP, one for each family's balancer, and none for the user's own.
	ports []*port
	// public is nil without a floating IP, and attached is done when that leads here.
	public   *engine.Value[rest.FloatingIP]
	attached engine.Need
}

// service is one TCP port of an endpoint.
type service struct {
	name              string
	port, backendPort int
	// healthPath is asked over HTTPS. Without one, a connection is enough.
	healthPath string
}

// nodes are those that the endpoint leads to.
func (e *endpoint) nodes() []*node {
	return slices.Concat(each(e.pools, func(pl *pool) []*node { return pl.nodes })...)
}

func (p *planner) endpoints() []*endpoint {
	if p.ingress == nil {
		return []*endpoint{p.apiEndpoint}
	}
	return []*endpoint{p.apiEndpoint, p.ingress}
}

func (p *planner) resolveEndpoints() {
	settings := p.spec.API
	p.apiEndpoint = &endpoint{
		name: theAPI, hostname: settings.Hostname, addresses: settings.Addresses, floatingIP: settings.FloatingIP, allowed: settings.AllowedCIDRs,
		services: []service{{name: "api", port: settings.Port, backendPort: settings.BackendPort, healthPath: "/readyz"}}, pools: p.pools[:1],
	}
	if in := p.spec.Ingress; in != nil {
		p.ingress = &endpoint{
			name: theIngress, addresses: in.Addresses, floatingIP: in.FloatingIP, pools: p.frontPools(),
			services: []service{{name: "http", port: 80, backendPort: 80}, {name: "https", port: 443, backendPort: 443}},
		}
	}
	for _, e := range p.endpoints() {
		switch settings.LoadBalancer {
		case api.BalancerVIP:
			e.ports = []*port{p.endpointPort(e, e.name, p.named(e.name), p.sharedSegment(e.name, "a vip", e.pools))}
		case api.BalancerOctavia:
			// A balancer for each family works with every provider and release, and lets each have its own allow list.
			for i, subnet := range p.home.subnets {
				f, name := familyOf(subnet.CIDR.Addr()), p.named(e.name)
				if i > 0 {
					name += "-" + f.suffix()
				}
				e.ports = append(e.ports, p.endpointPort(e, f.resource(e.name), name, p.home.only(i)))
			}
		}
		p.checkEndpoint(e)
	}
}

// sharedSegment is where a VIP lives: on the network of the nodes that take turns to hold it.
func (p *planner) sharedSegment(path, what string, pools []*pool) *segment {
	shared := pools[0].segment
	for _, pl := range pools {
		if !pl.segment.same(shared) {
			p.refuse(path, "%s moves between nodes on one subnet, but %s and %s are on different ones; use octavia or your own balancer", what, pools[0].path, pl.path)
		}
	}
	return shared
}

func (p *planner) endpointPort(e *endpoint, resource, name string, on *segment) *port {
	pt := &port{resource: resource, name: name, path: e.name + ".addresses", segment: on}
	pt.old, pt.exists = p.o.ports.get(resource)
	for _, subnet := range on.subnets {
		pt.addresses = append(pt.addresses, filter(e.addresses, familyOf(subnet.CIDR.Addr()).everyone().Contains)...)
	}
	return pt
}

func (p *planner) checkEndpoint(e *endpoint) {
	record, _ := p.o.Record()
	// A restore onto new servers starts with a CA, and with no node that has been told an address.
	told := record.CA != "" && slices.ContainsFunc(p.o.servers.all(), func(s rest.Server) bool { return hasJoined(s) || s.Metadata[keyOwnHostKey] != "" })
	for _, pt := range e.ports {
		switch has := addressesIn(nil, pt.old); {
		case pt.exists && len(without(pt.addresses, has)) > 0:
			p.refuse(pt.path, "the endpoint has the address %s, which cannot change", joined(has))
		case pt.exists:
		case e.name == theAPI && told && len(pt.addresses) < len(pt.segment.subnets):
			p.refuse(pt.path, "the port %s is gone, and the nodes rely on its address; set this field to that address, "+
				"which is in each node's /etc/kubernetes/kubelet.conf, and the port is made again", pt.name)
		case p.spec.API.LoadBalancer == api.BalancerVIP:
			p.checkOutsidePools(pt)
		}
	}
}

// checkOutsidePools refuses a VIP that Neutron feels free to hand out on somebody else's subnet.
func (p *planner) checkOutsidePools(pt *port) {
	for _, subnet := range pt.segment.subnets {
		for _, pool := range subnet.Pools {
			if address, ok := first(pt.addresses, pool.Contains); ok && subnet.ID != "" && !p.o.subnets.has(subnet.ID) {
				p.refuse(pt.path, "%s is in the allocation pool %s-%s of the subnet %s, so Neutron may give it to another port; "+
					"choose an address outside the pool, or leave this out to have one allocated", address, pool.Start, pool.End, called(subnet))
			}
		}
	}
}

// value is the endpoint as others see it.
func (e *endpoint) value() *engine.Value[facts.Endpoint] {
	private := engine.Gather(each(e.ports, (*port).addressValue))
	return engine.Derive(func() facts.Endpoint {
		out := facts.Endpoint{Private: e.addresses, Hostname: e.hostname}
		if len(e.ports) > 0 {
			out.Private = slices.Concat(private.Get()...)
		}
		if e.public != nil {
			out.Public = e.public.Get().Address
		}
		if e.name == theAPI {
			out.Port = e.services[0].port
		}
		return out
	}, private, e.public)
}
