package openstack

import (
	"cmp"
	"net/netip"
	"strings"

	"kubestead/api"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
)

// addressesOf returns a port's addresses in the order of the cluster's families.
func (i *Inventory) addressesOf(port rest.Port) []netip.Addr {
	return addressesIn(i.record.Fixed.Machines, port)
}

// addressesIn returns a port's address for each range: the one inside it, or
// else, for a pool on its own subnet, the first of its family.
func addressesIn(ranges []netip.Prefix, port rest.Port) []netip.Addr {
	all := each(port.FixedIPs, func(ip rest.FixedIP) netip.Addr { return ip.Address })
	if len(ranges) == 0 {
		return all
	}
	var addresses []netip.Addr
	for _, r := range ranges {
		address, ok := first(all, r.Contains)
		if !ok {
			address, ok = first(all, familyOf(r.Addr()).everyone().Contains)
		}
		if ok {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// Entrances lists the ways in: the SSH floating IP, and then the API's if the nodes hold that address.
func (i *Inventory) Entrances() []facts.Entrance {
	var entrances []facts.Entrance
	if ip, ok := i.floatingIPs.get(theSSH); ok {
		if holder, ok := i.portOwners[ip.PortID]; ok {
			entrances = append(entrances, facts.Entrance{Address: ip.Address, Machine: holder.name(i.Name)})
		}
	}
	if i.record.Fixed.LoadBalancer == api.BalancerVIP {
		if ip, ok := i.floatingIPOn(theAPI); ok {
			entrances = append(entrances, facts.Entrance{Address: ip.Address})
		}
	}
	return entrances
}

// endpointPorts returns the VIP's port, or the port of each family's balancer.
func (i *Inventory) endpointPorts(endpoint string) []rest.Port {
	var ports []rest.Port
	if port, ok := i.ports.get(endpoint); ok {
		ports = append(ports, port)
	}
	for _, f := range []family{ipv4, ipv6} {
		if port, ok := i.ports.get(f.resource(endpoint)); ok {
			// Neutron gives every port an address on each SLAAC subnet of its network, asked for or not.
			port.FixedIPs = filter(port.FixedIPs, func(ip rest.FixedIP) bool { return familyOf(ip.Address) == f })
			ports = append(ports, port)
		}
	}
	return ports
}

// floatingIPOn returns the floating IP that leads to an endpoint, be it the cluster's or the user's.
func (i *Inventory) floatingIPOn(endpoint string) (rest.FloatingIP, bool) {
	ports := i.endpointPorts(endpoint)
	return first(i.project.floatingIPs, func(ip rest.FloatingIP) bool {
		_, ok := byID(ports, ip.PortID)
		return ok
	})
}

// Endpoint returns the API's endpoint, once its addresses exist. What the cloud
// does not know, such as a host name, comes from cluster, which may be nil.
func (i *Inventory) Endpoint(cluster *api.Cluster) (facts.Endpoint, bool) {
	var settings api.API
	if cluster != nil {
		settings = cluster.Spec.API
	}
	e := facts.Endpoint{Hostname: settings.Hostname, Port: cmp.Or(i.record.Fixed.Port, settings.Port)}
	if cmp.Or(i.record.Fixed.LoadBalancer, settings.LoadBalancer) == api.BalancerExternal {
		e.Private = settings.Addresses
		return e, len(e.Hosts()) > 0
	}
	e.Private = i.addressesOf(merged(i.endpointPorts(theAPI)))
	if ip, ok := i.floatingIPOn(theAPI); ok {
		e.Public = ip.Address
	} else if ip, ok := i.floatingIPs.get(theAPI); ok {
		e.Public = ip.Address
	}
	return e, len(e.Private) > 0
}

// merged is a port with the addresses of all these.
func merged(ports []rest.Port) rest.Port {
	var all rest.Port
	for _, p := range ports {
		all.FixedIPs = append(all.FixedIPs, p.FixedIPs...)
	}
	return all
}

// vips are the addresses that the cluster has for its nodes to take over.
func (i *Inventory) vips() []netip.Addr {
	var unbound []rest.Port
	for resource, twins := range i.ports {
		if resource == theAPI || resource == theIngress || strings.HasPrefix(resource, servicePrefix) {
			unbound = append(unbound, twins...)
		}
	}
	return addressesIn(nil, merged(unbound))
}
