package openstack

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
)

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
	// ownServers and strangers are the project's servers by ID, and portOwners the nodes by the ID of their primary port.
	ownServers, strangers map[string]rest.Server
	portOwners            map[string]nodeID

	record facts.Record
	// noRecord says why the record cannot be read.
	noRecord error

	project *project
}

// Inventory finds what the named cluster owns, which may be nothing.
func (c *Cloud) Inventory(ctx context.Context, name string) (*Inventory, error) {
	p, err := c.readProject(ctx)
	if err != nil {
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
	for _, port := range c.ownedBy(name, p.ports).all() {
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
		networks: c.ownedBy(name, p.networks), subnets: c.ownedBy(name, p.subnets), routers: c.ownedBy(name, p.routers),
		ports: c.ownedBy(name, p.ports), floatingIPs: c.ownedBy(name, p.floatingIPs), groups: c.ownedBy(name, p.groups),
		servers: c.ownedBy(name, p.servers), serverGroups: c.ownedBy(name, p.serverGroups),
		volumes: c.ownedBy(name, p.volumes), balancers: c.ownedBy(name, p.balancers),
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

// additionalPorts are those of a node beside its primary one.
func (i *Inventory) additionalPorts(id nodeID) []rest.Port {
	var ports []rest.Port
	for _, network := range i.project.networks {
		if port, ok := i.ports.get(id.portOn(network.ID)); ok {
			ports = append(ports, port)
		}
	}
	return ports
}
