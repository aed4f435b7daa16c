package openstack

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"

	"kubestead/api"
	"kubestead/internal/openstack/rest"
)

// node is a server that the cluster is to have.
type node struct {
	nodeID
	name string
	pool *pool
	// server is the one that it has now, if any.
	server rest.Server
	// kept says that this server stays. Otherwise the node gets a new one.
	kept   bool
	joined bool
	// inherits is the lost node whose primary port this one takes over.
	inherits *nodeID
	// address is the fixed one of a node that has no port yet.
	address netip.Addr
	domain  int

	// ports has the primary one first.
	ports []*port
}

func (n *node) isNew() bool { return !n.kept }

const notYet = "which this release cannot do yet"

// enrol decides which nodes a pool is to have. Whatever is left out, the sweeper deletes.
func (p *planner) enrol(pl *pool) {
	var lost []nodeID
	for _, id := range p.o.nodeIDs() {
		if id.pool != pl.Name {
			continue
		}
		n := p.examine(id)
		n.pool = pl
		switch {
		case n.kept || !n.joined:
			pl.nodes = append(pl.nodes, n)
		case pl.isControlPlane():
			p.refuseLostControlPlane(n.name)
			pl.nodes = append(pl.nodes, n)
		default:
			lost = append(lost, id)
		}
	}
	p.dropSurplus(pl)
	p.checkShape(pl)
	p.grow(pl, lost)
	p.assignAddresses(pl)
	assignDomains(pl)
}

// examine says what has become of a node that has a server or a port.
func (p *planner) examine(id nodeID) *node {
	n := &node{nodeID: id, name: id.name(p.name)}
	n.joined = slices.ContainsFunc(p.o.servers[id.resource()], hasJoined) || p.opts.Joined(n.name)
	server, exists := p.o.server(id)
	if exists {
		n.server, n.kept = server, server.Status != statusError || n.joined
	}
	if n.kept && server.Status == statusError {
		p.refuse("", "%s is in ERROR (%s) and may have joined the cluster, so it is not replaced; try `openstack server reboot --hard %s`",
			n.name, faultOf(server), server.ID)
	}
	port, _ := p.o.ports.get(id.resource())
	if holder, ok := p.o.strangerOn(port); ok {
		p.refuse("", "the port of %s belongs to the server %s (%s), which lacks the cluster's mark; "+
			"if that is the node, set its property %s back to %q", n.name, called(holder), holder.ID, rest.MarkKey, p.markFor(id.resource()))
	}
	return n
}

// strangerOn returns the server that has one of the cluster's ports, if it is not the cluster's.
func (i *Inventory) strangerOn(port rest.Port) (rest.Server, bool) {
	server, ok := byID(i.project.servers, port.DeviceID)
	return server, ok && !i.servers.has(server.ID)
}

func (p *planner) refuseLostControlPlane(name string) {
	p.refuse("", "the server of %s is gone, and it may have joined the cluster; that takes replacing a member of etcd, %s", name, notYet)
}

// dropSurplus lets go of nodes that never came up, the newest first.
func (p *planner) dropSurplus(pl *pool) {
	for i := len(pl.nodes) - 1; i >= 0 && len(pl.nodes) > pl.Count; i-- {
		if n := pl.nodes[i]; n.isNew() {
			pl.nodes = slices.Delete(pl.nodes, i, i+1)
		}
	}
	if len(pl.nodes) > pl.Count {
		p.refuse(pl.field("count"), "the pool has %d servers; going down to %d takes draining and removing nodes, %s", len(pl.nodes), pl.Count, notYet)
	}
}

func (p *planner) refuseRemovedPools() {
	for _, id := range p.o.nodeIDs() {
		if !slices.ContainsFunc(p.pools, func(pl *pool) bool { return pl.Name == id.pool }) && p.examine(id).kept {
			p.refuse("pools", "the cluster has a pool %q that the file lacks; removing it takes draining its nodes, %s", id.pool, notYet)
		}
	}
}

// checkShape refuses a change to what a pool's servers are made of. A pool that failed to come up,
// and of which no node has joined, is made again instead: the change may be the cure.
func (p *planner) checkShape(pl *pool) {
	failed := slices.ContainsFunc(pl.nodes, (*node).isNew) && !slices.ContainsFunc(pl.nodes, func(n *node) bool { return n.joined })
	for _, n := range filter(pl.nodes, func(n *node) bool { return n.kept }) {
		for _, d := range p.differences(n) {
			if failed {
				n.kept = false
			} else {
				p.refuse(d.path, "the servers of %s have %s; changing that takes replacing them, %s", pl.path, cmp.Or(d.has, "none"), notYet)
			}
		}
	}
}

// difference is a field that says something other than what a server has.
type difference struct{ path, has string }

func (p *planner) differences(n *node) []difference {
	pl, made, wanted := n.pool, n.server.Metadata, shapeOf(n.pool.Machines)
	// A name and an ID are the same if they mean the same. So is the flavor that a server was resized to.
	if image, err := lookUp("image", pl.Image, p.o.images); err == nil && image.ID == made[keyImageID] {
		wanted[keyImage] = made[keyImage]
	}
	if flavor, err := lookUp("flavor", pl.Flavor, p.o.flavors); err == nil && (flavor.ID == made[keyFlavorID] || flavor.Name == n.server.Flavor.Name) {
		wanted[keyFlavor] = made[keyFlavor]
	}
	var found []difference
	for _, f := range []struct{ key, path string }{
		{keyFlavor, pl.field("flavor")}, {keyImage, p.imagePath(pl)}, {keyZones, pl.field("zones")},
		{keyPolicy, pl.field("serverGroupPolicy")}, {keyRootVolume, pl.field("rootVolume")},
	} {
		if made[f.key] != wanted[f.key] {
			found = append(found, difference{f.path, made[f.key]})
		}
	}
	var networks []rest.Network
	for _, network := range p.o.project.networks {
		if _, ok := p.o.ports.get(n.portOn(network.ID)); ok {
			networks = append(networks, network)
		}
	}
	if !sameSet(idsOf(networks), idsOf(pl.networks)) {
		found = append(found, difference{pl.field("additionalNetworks"), joined(each(networks, func(n rest.Network) string { return called(n) }))})
	}
	return found
}

// grow adds nodes up to the pool's count, the successors of the lost first.
func (p *planner) grow(pl *pool, lost []nodeID) {
	if len(pl.nodes) >= pl.Count {
		return
	}
	record, _ := p.o.Record()
	taken := each(filter(p.o.nodeIDs(), func(id nodeID) bool { return id.pool == pl.Name }), func(id nodeID) int { return id.serial })
	serial := 0
	// Until etcd has served, a gap is left by an interrupted run, and is filled.
	if record.Served {
		serial = p.highestEver(pl, slices.Max(append(taken, 0)))
		if pl.isControlPlane() {
			p.refuseVanishedControlPlanes(taken, slices.Max(append(slices.Clone(record.Founders), serial)))
		}
	}
	// A fixed address, or one that the user's balancer knows, outlives its node.
	keepsPorts := len(pl.Addresses) > 0 || p.spec.API.LoadBalancer == api.BalancerExternal
	for len(pl.nodes) < pl.Count {
		if serial++; slices.Contains(taken, serial) {
			continue
		}
		n := &node{nodeID: nodeID{pl.Name, serial}, pool: pl}
		n.name = n.nodeID.name(p.name)
		if len(lost) > 0 && keepsPorts {
			n.inherits, lost = &lost[0], lost[1:]
		}
		pl.nodes = append(pl.nodes, n)
	}
	slices.SortFunc(pl.nodes, func(a, b *node) int { return a.serial - b.serial })
}

// highestEver looks past the highest serial in the cloud for nodes that vanished with their ports, whose names
// are not to be used again. No more can have vanished than the pool has: a yes beyond that only means "unsure".
func (p *planner) highestEver(pl *pool, highest int) int {
	joined := func(serial int) bool { return p.opts.Joined(nodeID{pl.Name, serial}.name(p.name)) }
	if joined(highest + pl.Count + 1) {
		return highest
	}
	for serial := highest + pl.Count; serial > highest; serial-- {
		if joined(serial) {
			return serial
		}
	}
	return highest
}

// refuseVanishedControlPlanes finds members that left not even a port behind.
func (p *planner) refuseVanishedControlPlanes(present []int, highest int) {
	for serial := 1; serial <= highest; serial++ {
		if name := (nodeID{api.ControlPlanePool, serial}).name(p.name); !slices.Contains(present, serial) && p.opts.Joined(name) {
			p.refuseLostControlPlane(name)
		}
	}
}

// oldPort is the primary port that a node has or takes over.
func (p *planner) oldPort(n *node) (rest.Port, bool) {
	return p.o.ports.get(cmp.Or(n.inherits, &n.nodeID).resource())
}

// assignAddresses hands the fixed addresses that no node has to the nodes without a port, in order.
func (p *planner) assignAddresses(pl *pool) {
	if len(pl.Addresses) == 0 {
		return
	}
	free := pl.Addresses
	for _, n := range pl.nodes {
		if port, ok := p.oldPort(n); ok {
			has := addressesIn(nil, port)
			if len(without(has, pl.Addresses)) == len(has) {
				p.refuse(pl.field("addresses"), "lacks %s, the address of %s, which cannot change", joined(has), n.name)
			}
			free = without(free, has)
		}
	}
	for _, n := range pl.nodes {
		if _, ok := p.oldPort(n); !ok && len(free) > 0 {
			n.address, free = free[0], free[1:]
		}
	}
}

// assignDomains puts each new server in the failure domain that has the fewest.
func assignDomains(pl *pool) {
	sizes := make([]int, len(pl.domains))
	for _, n := range pl.nodes {
		if i, err := strconv.Atoi(n.server.Metadata[keyDomain]); n.kept && err == nil && 0 <= i && i < len(sizes) {
			n.domain = i
			sizes[i]++
		}
	}
	for _, n := range filter(pl.nodes, (*node).isNew) {
		n.domain = slices.Index(sizes, slices.Min(sizes))
		sizes[n.domain]++
	}
}
