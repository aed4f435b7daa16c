package openstack

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"

	"kubestead/api"
	"kubestead/internal/openstack/rest"
)

// node is a server that the cluster has, or is to have.
type node struct {
	nodeID
	name string
	pool *pool
	// server is the one that it has now, if any.
	server rest.Server
	// kept says that this server outlasts the plan, or is left to Retire. Otherwise the node gets a new one.
	kept bool
	// why is the reason for replacing a server, or for its leaving.
	why string
	// inherits is the lost node whose primary port this one takes over.
	inherits *nodeID
	// address is the fixed one of a node that has no port yet.
	address netip.Addr
	domain  int
	// segment is the pool's, but for a node that the pool has moved away from.
	segment *segment

	// ports has the primary one first.
	ports []*port
}

func (n *node) isNew() bool { return !n.kept }

// enrol decides which nodes a pool has in this round, and in the later ones. Whatever is left out, the sweeper deletes.
func (p *planner) enrol(pl *pool) {
	pl.abandoned = p.abandonsFounding(pl)
	nodes, members, lost := p.examinePool(pl)
	rules, serials := p.turnoverOf(pl), p.serials(pl)
	now, staying := rules.first(members, serials)
	for _, m := range staying {
		pl.nodes = append(pl.nodes, nodes[m.serial])
	}
	for _, m := range now.leaving {
		n := nodes[m.serial]
		n.why = pl.whyLeaving(m)
		pl.leaving = append(pl.leaving, n)
	}
	// The ports of these lost nodes go to their successors.
	predecessors := filter(lost, func(id nodeID) bool {
		port, ok := p.o.ports.get(id.resource())
		return ok && rules.oldFirst && pl.misfit(port) == ""
	})
	for _, m := range now.added {
		n := p.newNode(pl, m.serial)
		if n.domain = m.domain; len(predecessors) > 0 {
			n.inherits, predecessors = &predecessors[0], predecessors[1:]
		}
		pl.nodes = append(pl.nodes, n)
	}
	// Ports that wait for successors of a later round are kept for them.
	for _, id := range predecessors[:min(len(predecessors), max(pl.Count-len(pl.nodes), 0))] {
		port, _ := p.o.ports.get(id.resource())
		p.sweeper.spare(port)
	}
	slices.SortFunc(pl.nodes, func(a, b *node) int { return a.serial - b.serial })
	p.assignAddresses(pl)

	surges := func(r round) bool { return len(r.added) > 0 && len(r.added)+r.staying > pl.Count }
	rules.frozen, pl.surges = false, surges(now)
	stuck := now.stuck
	for r := range rules.after(now, staying, serials) {
		pl.later = append(pl.later, r)
		stuck, pl.surges = r.stuck, pl.surges || surges(r)
	}
	if stuck != nil && !p.opts.KeepJoined {
		p.refuseStuck(pl, *stuck)
	}
}

func (p *planner) newNode(pl *pool, serial int) *node {
	id := nodeID{pl.Name, serial}
	return &node{nodeID: id, name: id.name(p.name), pool: pl, segment: pl.segment}
}

func (p *planner) turnoverOf(pl *pool) turnover {
	t := turnover{
		count: pl.Count, domains: len(pl.domains), batch: max(pl.MaxUnavailable, 1), controlPlane: pl.isControlPlane(),
		oldFirst: p.keepsPorts(pl), frozen: p.opts.KeepJoined,
	}
	if t.controlPlane {
		t.batch = 1
	}
	return t
}

// keepsPorts reports whether a node's address outlives it: because it is fixed, or the user's balancer knows it.
func (p *planner) keepsPorts(pl *pool) bool {
	return len(pl.Addresses) > 0 || p.spec.API.LoadBalancer == api.BalancerExternal && (pl.isControlPlane() || p.spec.Ingress != nil)
}

// examinePool says what has become of each node that has a server or a port. The lost ones need successors.
func (p *planner) examinePool(pl *pool) (nodes map[int]*node, members []member, lost []nodeID) {
	nodes = map[int]*node{}
	record, _ := p.o.Record()
	for _, id := range p.idsIn(pl) {
		n := p.newNode(pl, id.serial)
		p.checkPortHolder(n)
		server, exists := p.o.server(id)
		m := member{serial: id.serial, standing: p.standingOf(n), halfGone: exists && isLeaving(server)}
		asked := slices.Contains(p.opts.Replace, n.name)
		founder := pl.isControlPlane() && slices.Contains(record.Founders, id.serial)
		// A bare port does not prove that its server never joined: a founder's member may
		// have started, and later on the cloud controller deletes the Node of a server that is gone.
		goneAfterJoining := !exists && (founder || record.Served || m.standing != neverJoined)
		switch {
		case founder && pl.abandoned, goneAfterJoining, asked && m.standing == neverJoined:
			lost = append(lost, id)
			continue
		case !exists:
			m.domain = (id.serial - 1) % len(pl.domains)
		default:
			n.server, n.why, m.domain = server, p.difference(pl, id, server), pl.domainOf(server)
			n.kept = m.standing != neverJoined || m.halfGone || n.why == "" && server.Status != statusError
		}
		port, hasPort := p.o.ports.get(id.resource())
		switch {
		case n.kept:
			if asked {
				n.why, m.wrecked = "its replacement was asked for", !isActive(server) || p.lostPort(n) || p.opts.Unreachable(n.name)
			}
			m.outdated, n.segment = n.why, p.segmentUnder(pl, port)
		case hasPort && pl.misfit(port) != "": // it cannot be made again on its port
			lost = append(lost, id)
			continue
		case n.why != "" && exists && server.Metadata[keyZones] != shapeOf(pl.Machines)[keyZones], m.domain < 0:
			m.domain = (id.serial - 1) % len(pl.domains)
		}
		n.domain, nodes[id.serial], members = max(m.domain, 0), n, append(members, m)
	}
	return nodes, members, lost
}

func (p *planner) idsIn(pl *pool) []nodeID {
	return filter(p.o.nodeIDs, func(id nodeID) bool { return id.pool == pl.Name })
}

func (p *planner) standingOf(n *node) standing {
	switch {
	case slices.ContainsFunc(p.o.servers[n.resource()], hasJoined):
		return surelyJoined
	case !n.pool.abandoned && p.opts.Joined(n.name):
		return mayHaveJoined
	}
	return neverJoined
}

// lostPort reports whether a node's primary port is gone or detached. Until the server is ACTIVE, Nova may not have attached it yet.
func (p *planner) lostPort(n *node) bool {
	port, ok := p.o.ports.get(n.resource())
	return !ok || isActive(n.server) && port.DeviceID == ""
}

func (p *planner) checkPortHolder(n *node) {
	port, _ := p.o.ports.get(n.resource())
	if holder, ok := p.o.strangers[port.DeviceID]; ok {
		p.refuse("", "the port of %s belongs to the server %s (%s), which lacks the cluster's mark; "+
			"if that is the node, set its property %s back to %q", n.name, called(holder), holder.ID, rest.MarkKey, p.markFor(n.resource()))
	}
}

func (p *planner) refuseStuck(pl *pool, m member) {
	name := nodeID{pl.Name, m.serial}.name(p.name)
	if m.wrecked {
		p.refuse("", "%s is down, and is the whole control plane, so no successor could join; bring it back, or use `kubestead restore`", name)
		return
	}
	p.refuse(pl.field("count"), "%s must be replaced (%s). Its successor needs its address, so it would have to go first, and it is the whole control plane; "+
		"make the control plane 3 for the time being", name, m.outdated)
}

func (pl *pool) whyLeaving(m member) string {
	switch {
	case m.halfGone:
		return "its removal has begun"
	case pl.removed:
		return "its pool is no longer in the file"
	}
	return cmp.Or(m.outdated, "its pool's count is "+strconv.Itoa(pl.Count))
}

// serials returns the source of a pool's new serial numbers.
func (p *planner) serials(pl *pool) func() int {
	known := each(p.idsIn(pl), func(id nodeID) int { return id.serial })
	record, _ := p.o.Record()
	if pl.isControlPlane() {
		known = append(known, record.Founders...)
	}
	taken, serial := setOf(known), 0
	// Until etcd has served, any other gap is left by an interrupted run, and is filled.
	if record.Served {
		known = append(known, p.o.ledger().highestSerial(pl.Name))
		serial = p.highestEver(pl, slices.Max(known))
	}
	return func() int {
		for serial++; taken[serial]; {
			serial++
		}
		return serial
	}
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

// oldPort is the primary port that a node has or takes over.
func (p *planner) oldPort(n *node) (rest.Port, bool) {
	return p.o.ports.get(cmp.Or(n.inherits, &n.nodeID).resource())
}

// assignAddresses hands the fixed addresses that no node has to the nodes without a port, in order.
func (p *planner) assignAddresses(pl *pool) {
	if len(pl.Addresses) == 0 {
		return
	}
	var used []netip.Addr
	for _, n := range slices.Concat(pl.nodes, pl.leaving) {
		port, _ := p.oldPort(n)
		used = append(used, addressesIn(nil, port)...)
	}
	pl.unused = without(pl.Addresses, used)
	for _, n := range filter(pl.nodes, (*node).isNew) {
		switch _, hasPort := p.oldPort(n); {
		case hasPort:
		case len(pl.unused) == 0:
			p.refuse(pl.field("addresses"), "has none left for %s; add one", n.name)
		default:
			n.address, pl.unused = pl.unused[0], pl.unused[1:]
		}
	}
}
