package openstack

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"kubestead/api"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
)

// project is everything in the project of the kinds that a cluster can own.
type project struct {
	networks     []rest.Network
	subnets      []rest.Subnet
	routers      []rest.Router
	ports        []rest.Port
	floatingIPs  []rest.FloatingIP
	groups       []rest.SecurityGroup
	servers      []rest.Server
	serverGroups []rest.ServerGroup
	volumes      []rest.Volume
	snapshots    []rest.Snapshot
	balancers    []rest.Balancer
	// credentials are those of the login's user alone.
	credentials []rest.Credential

	// noCinder and noOctavia say why this login cannot use those services.
	noCinder, noOctavia error
	// now is the cloud's time.
	now time.Time
}

func (c *Cloud) readProject(r reading) *project {
	p := &project{}
	read(r, &p.networks, c.api.Networks.List)
	read(r, &p.subnets, c.api.Subnets.List)
	read(r, &p.routers, c.api.Routers.List)
	read(r, &p.ports, c.api.Ports.List)
	read(r, &p.floatingIPs, c.api.FloatingIPs.List)
	read(r, &p.groups, func(ctx context.Context) (groups []rest.SecurityGroup, err error) {
		groups, p.now, err = c.api.Groups.ListAt(ctx)
		return groups, err
	})
	read(r, &p.servers, c.api.Servers.List)
	read(r, &p.serverGroups, c.api.ServerGroups.List)
	read(r, &p.volumes, ifOffered(c.api.Volumes, &p.noCinder))
	read(r, &p.snapshots, ifOffered(c.api.Snapshots, new(error)))
	read(r, &p.balancers, ifOffered(c.api.Balancers, &p.noOctavia))
	read(r, &p.credentials, c.listCredentials)
	return p
}

// ifOffered lists nothing, and says why, for a service that is absent or closed to this login.
func ifOffered[T any](collection rest.Collection[T], why *error) func(context.Context) ([]T, error) {
	return func(ctx context.Context) ([]T, error) {
		all, err := collection.List(ctx)
		if errors.Is(err, login.ErrNoService) || rest.Is(err, http.StatusForbidden) {
			*why = err
			return nil, nil
		}
		return all, err
	}
}

// Inventory is what one cluster owns.
type Inventory struct {
	// Name is the cluster's.
	Name string

	networks     marked[rest.Network]
	subnets      marked[rest.Subnet]
	routers      marked[rest.Router]
	ports        marked[rest.Port]
	floatingIPs  marked[rest.FloatingIP]
	groups       marked[rest.SecurityGroup] // without the lock
	servers      marked[rest.Server]
	serverGroups marked[rest.ServerGroup]
	volumes      marked[rest.Volume]
	balancers    marked[rest.Balancer]
	locks        []rest.SecurityGroup

	// nodeIDs are the nodes that have a server or a primary port, the control plane first.
	nodeIDs []nodeID
	// ownServers and strangers are the project's servers by ID, and portOwners the nodes by their primary port's.
	ownServers, strangers map[string]rest.Server
	portOwners            map[string]nodeID

	record facts.Record
	// noRecord says why the record cannot be read.
	noRecord error

	project *project
}

// Inventory finds what the named cluster owns, which may be nothing.
func (c *Cloud) Inventory(ctx context.Context, name string) (*Inventory, error) {
	r := startReading(ctx)
	p := c.readProject(r)
	if err := r.Wait(); err != nil {
		return nil, err
	}
	if err := c.readUnlistedServers(ctx, name, p); err != nil {
		return nil, err
	}
	return c.inventoryOf(name, p), nil
}

// readUnlistedServers asks for each server that holds one of the cluster's ports but was
// not listed. Nova's list leaves out soft-deleted servers, and those of a cell that is down.
func (c *Cloud) readUnlistedServers(ctx context.Context, name string, p *project) error {
	listed := setOf(idsOf(p.servers))
	for _, port := range ownedBy(c, name, p.ports).all() {
		if listed[port.DeviceID] || !strings.HasPrefix(port.DeviceOwner, "compute:") || port.DeviceID == "" {
			continue
		}
		server, err := retried(ctx, func(ctx context.Context) (rest.Server, error) { return c.api.Servers.Get(ctx, port.DeviceID) })
		switch {
		case err == nil:
			p.servers, listed[server.ID] = append(p.servers, server), true
		case !rest.Is(err, http.StatusNotFound):
			return err
		}
	}
	return nil
}

func (c *Cloud) inventoryOf(name string, p *project) *Inventory {
	i := &Inventory{
		Name: name, project: p,
		networks: ownedBy(c, name, p.networks), subnets: ownedBy(c, name, p.subnets), routers: ownedBy(c, name, p.routers),
		ports: ownedBy(c, name, p.ports), floatingIPs: ownedBy(c, name, p.floatingIPs), groups: ownedBy(c, name, p.groups),
		servers: ownedBy(c, name, p.servers), serverGroups: ownedBy(c, name, p.serverGroups),
		volumes: ownedBy(c, name, p.volumes), balancers: ownedBy(c, name, p.balancers),
	}
	i.locks = i.groups[theLock]
	delete(i.groups, theLock)
	i.rankTwins()
	i.indexNodes()
	nodes, _ := i.groups.get(theNodes)
	i.record, i.noRecord = decodeRecord(nodes.Tags)
	return i
}

func (i *Inventory) indexNodes() {
	i.ownServers, i.strangers, i.portOwners = indexByID(i.servers.all()), map[string]rest.Server{}, map[string]nodeID{}
	for _, server := range i.project.servers {
		if _, own := i.ownServers[server.ID]; !own {
			i.strangers[server.ID] = server
		}
	}
	for _, resource := range distinct(slices.AppendSeq(slices.Collect(maps.Keys(i.servers)), maps.Keys(i.ports))) {
		id, isNode := parseNode(resource)
		if !isNode {
			continue
		}
		i.nodeIDs = append(i.nodeIDs, id)
		if port, ok := i.ports.get(resource); ok {
			i.portOwners[port.ID] = id
		}
	}
	slices.SortFunc(i.nodeIDs, nodeID.compare)
}

// rankTwins puts first, of each set of twins, the one that the rest of the cluster relies on.
func (i *Inventory) rankTwins() {
	uses := map[string]int{} // by ID or address
	for _, s := range i.project.subnets {
		uses[s.NetworkID]++
	}
	for _, f := range i.project.floatingIPs {
		uses[f.PortID]++
	}
	for _, b := range i.project.balancers {
		uses[b.PortID]++
	}
	for _, p := range i.project.ports {
		uses[p.DeviceID]++
		for _, id := range p.Groups {
			uses[id]++
		}
		for _, pair := range p.Pairs {
			uses[pair.Address]++
		}
		for _, ip := range p.FixedIPs {
			uses[ip.SubnetID]++
		}
	}
	i.networks.rank(func(n rest.Network) int { return uses[n.ID] })
	i.subnets.rank(func(s rest.Subnet) int { return uses[s.ID] })
	i.routers.rank(func(r rest.Router) int { return uses[r.ID] })
	i.ports.rank(func(p rest.Port) int {
		use := uses[p.ID] + oneIf(p.DeviceID != "")
		for _, ip := range p.FixedIPs {
			use += uses[ip.Address.String()]
		}
		return use
	})
	i.floatingIPs.rank(func(f rest.FloatingIP) int { return oneIf(f.PortID != "") })
	i.groups.rank(func(g rest.SecurityGroup) int { return uses[g.ID] + len(g.Tags) + len(g.Rules) })
	i.servers.rank(func(s rest.Server) int {
		return 4*oneIf(hasJoined(s)) + 2*min(uses[s.ID], 1) + oneIf(s.Status != statusError)
	})
	i.serverGroups.rank(func(g rest.ServerGroup) int { return len(g.Members) })
	i.volumes.rank(func(v rest.Volume) int { return len(v.Attachments) })
	i.balancers.rank(func(b rest.Balancer) int { return oneIf(b.Status != statusError) })
}

// Empty reports whether the cluster owns nothing, a lock aside.
func (i *Inventory) Empty() bool {
	return len(i.networks)+len(i.subnets)+len(i.routers)+len(i.ports)+len(i.floatingIPs)+len(i.groups)+
		len(i.servers)+len(i.serverGroups)+len(i.volumes)+len(i.balancers) == 0
}

// Record returns the cluster's record, if it has one that this release can read.
func (i *Inventory) Record() (facts.Record, bool) { return i.record, i.noRecord == nil }

// server returns a node's server, unless it is deleted and merely kept.
func (i *Inventory) server(id nodeID) (rest.Server, bool) {
	s, ok := i.servers.get(id.resource())
	return s, ok && s.Status != statusSoftDeleted
}

// Machines lists the cluster's servers, the control plane first.
func (i *Inventory) Machines() []facts.Machine {
	var machines []facts.Machine
	for _, id := range i.nodeIDs {
		if server, ok := i.server(id); ok {
			port, _ := i.ports.get(id.resource())
			machines = append(machines, machineOf(i.Name, id, server, i.addressesOf(port)))
		}
	}
	return machines
}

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
	if record, _ := i.Record(); record.Fixed.LoadBalancer == api.BalancerVIP {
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
	record, _ := i.Record()
	var settings api.API
	if cluster != nil {
		settings = cluster.Spec.API
	}
	e := facts.Endpoint{Hostname: settings.Hostname, Port: cmp.Or(record.Fixed.Port, settings.Port)}
	if cmp.Or(record.Fixed.LoadBalancer, settings.LoadBalancer) == api.BalancerExternal {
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

// merged is a port with the addresses of all.
func merged(ports []rest.Port) rest.Port {
	var all rest.Port
	for _, p := range ports {
		all.FixedIPs = append(all.FixedIPs, p.FixedIPs...)
	}
	return all
}
