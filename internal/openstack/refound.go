package openstack

import (
	"slices"

	"kubestead/internal/engine"
)

// abandonsFounding reports whether a cluster whose etcd has never served must begin again, because too few of its founders
// are fit to go on: they alone have a vote, and the CA. Nothing is lost by that, since no client has been given the CA.
func (p *planner) abandonsFounding(pl *pool) bool {
	record, _ := p.o.Record()
	if !pl.isControlPlane() || record.Served || len(record.Founders) == 0 {
		return false
	}
	fit := filter(record.Founders, func(serial int) bool {
		n := p.newNode(pl, serial)
		var exists bool
		n.server, exists = p.o.server(n.nodeID)
		return exists && !p.lostPort(n) && p.difference(pl, n.nodeID, n.server) == "" && !slices.Contains(p.opts.Replace, n.name)
	})
	return 2*len(fit) <= len(record.Founders)
}

// planAbandonment is done when the old founders' servers are gone. Their successors
// have new serial numbers, so until a new CA is recorded a rerun comes to the same verdict.
func (p *planner) planAbandonment() engine.Need {
	pl := p.pools[0]
	if !pl.abandoned {
		return nil
	}
	record, _ := p.o.Record()
	var gone []engine.Need
	for _, serial := range record.Founders {
		servers := p.o.servers[nodeID{pl.Name, serial}.resource()]
		credit(p.needed, servers)
		gone = append(gone, p.sweeper.sweepServers(servers, true))
	}
	p.warn("the cluster has never served, and too few of its first control-plane servers are left as the file has them, so it begins again on new ones")
	return engine.All(gone...)
}
