package openstack

import (
	"context"
	"strings"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// sweeper deletes whatever a cluster owns and is not spared: everything for a
// destroy, and for an apply the twins and what the file no longer asks for.
type sweeper struct {
	*Cloud
	g   *engine.Graph
	inv *Inventory
	// settled holds the IDs that are spared, or whose deletion is planned.
	settled map[string]bool
	// gone holds the deletions by resource, for the objects that must wait for them.
	gone map[string][]engine.Need
	// onHosts says that the cluster's nodes are servers that it does not own.
	onHosts bool

	servers   serverWatch
	volumes   watch[rest.Volume]
	snapshots watch[rest.Snapshot]
	balancers watch[rest.Balancer]
}

func (c *Cloud) newSweeper(g *engine.Graph, inv *Inventory) *sweeper {
	return &sweeper{
		Cloud: c, g: g, inv: inv, settled: map[string]bool{}, gone: map[string][]engine.Need{},
		servers:   watchServers(c, c.api.Servers, c.api.Servers),
		volumes:   newWatch(c, c.api.Volumes),
		snapshots: newWatch(c, c.api.Snapshots),
		balancers: newWatch(c, c.api.Balancers),
	}
}

func (s *sweeper) spare(o rest.Object) { s.settled[o.Head().ID] = true }

// doom undoes spare.
func (s *sweeper) doom(ids ...string) {
	for _, id := range ids {
		delete(s.settled, id)
	}
}

// sweep plans the deletion of each object that is not settled yet.
func (s *sweeper) sweep[T rest.Object](objects []T, step func(T) engine.Step, run func(context.Context, T) error) engine.Need {
	var all []engine.Need
	for _, o := range objects {
		if s.settled[o.Head().ID] {
			continue
		}
		s.spare(o)
		done := s.g.Do(step(o), func(ctx context.Context) error { return run(ctx, o) })
		resource := s.markOf(o).resource
		all, s.gone[resource] = append(all, done), append(s.gone[resource], done)
	}
	return engine.All(all...)
}

// deleting is the usual step of a sweep.
func deleting[T rest.Object](kind string, needs ...engine.Need) func(T) engine.Step {
	return func(o T) engine.Step {
		return stepTo(engine.Delete, kind, nameOrID(o), "", needs...)
	}
}

// removing is the usual work of a sweep.
func removing[T rest.Object](from rest.Collection[T]) func(context.Context, T) error {
	return func(ctx context.Context, o T) error { return remove(ctx, from, o.Head().ID) }
}

// plan sweeps all that is left. Ports and groups wait for released, by when nothing that stays uses them.
func (s *sweeper) plan(released engine.Need) {
	inv := s.inv
	all := []engine.Need{
		s.sweepServers(inv.servers.all(), true),
		s.sweepBalancers(inv.balancers.all(), true),
		s.sweep(inv.floatingIPs.all(), func(ip rest.FloatingIP) engine.Step {
			return stepTo(engine.Delete, kindFloatingIP, inv.Name+"-"+s.markOf(ip).resource, ip.Address.String())
		}, removing(s.api.FloatingIPs)),
		s.sweepServerGroups(inv.serverGroups.all()),
		released,
	}
	ports := s.sweepPorts(released)
	all = append(all, ports, s.sweepVolumes(inv.volumes.all(), true))
	others := filter(inv.groups.all(), func(g rest.SecurityGroup) bool { return s.markOf(g).resource != theNodes })
	all = append(all, s.sweep(others, deleting[rest.SecurityGroup](kindGroup, ports, released), s.removeGroup))

	// Nothing is unplugged from under somebody else's server.
	var vacant []engine.Need
	for _, network := range inv.networks.all() {
		if !s.settled[network.ID] {
			vacant = append(vacant, s.g.Do(waitTo(network.Name, "check that the network is vacant", all...), func(ctx context.Context) error {
				return s.checkVacant(ctx, network)
			}))
		}
	}
	routers := s.sweep(inv.routers.all(), deleting[rest.Router](kindRouter, append(vacant, all...)...), s.removeRouter)
	subnets := s.sweep(inv.subnets.all(), deleting[rest.Subnet](kindSubnet, append(vacant, routers, ports)...), removing(s.api.Subnets))
	networks := s.sweep(inv.networks.all(), deleting[rest.Network](kindNetwork, append(vacant, subnets)...), removing(s.api.Networks))
	s.sweep(inv.groups[theNodes], deleting[rest.SecurityGroup](kindGroup, append(all, routers, subnets, networks)...), s.removeGroup)
}

func (s *sweeper) sweepServerGroups(groups []rest.ServerGroup, needs ...engine.Need) engine.Need {
	return s.sweep(groups, func(g rest.ServerGroup) engine.Step {
		return stepTo(engine.Delete, kindServerGroup, s.inv.Name+"-"+strings.TrimPrefix(s.markOf(g).resource, "pool/"), "", needs...)
	}, removing(s.api.ServerGroups))
}

// clearForReplacement deletes what is left of a node that is made again. The plan shows that as part of the replacement.
func (s *sweeper) clearForReplacement(id nodeID) engine.Need {
	servers := s.sweepServers(s.inv.servers[id.resource()], false)
	return engine.All(servers, s.sweepVolumes(s.inv.volumes[id.resource()], false))
}

// slow makes a deletion's step one that mostly waits, and hides it from the plan unless shown.
func slow(step engine.Step, shown bool) engine.Step {
	if step.Waits = true; !shown {
		step.Changes = nil
	}
	return step
}

func (s *sweeper) sweepServers(servers []rest.Server, shown bool) engine.Need {
	return s.sweep(servers, func(server rest.Server) engine.Step {
		step := stepTo(engine.Delete, kindServer, server.Name, "")
		if hasJoined(server) {
			step.Changes[0].Disruption = engine.Deletes
		}
		return slow(step, shown)
	}, s.removeServer)
}

func (s *sweeper) sweepBalancers(balancers []rest.Balancer, shown bool) engine.Need {
	return s.sweep(balancers, func(b rest.Balancer) engine.Step {
		return slow(stepTo(engine.Delete, kindBalancer, b.Name, ""), shown)
	}, s.removeBalancer)
}

// sweepVolumes mostly watches, since Nova deletes a root volume with its server.
func (s *sweeper) sweepVolumes(volumes []rest.Volume, shown bool) engine.Need {
	return s.sweep(volumes, func(v rest.Volume) engine.Step {
		resource := s.markOf(v).resource
		step := stepTo(engine.Delete, kindVolume, v.Name, "", s.gone[resource]...)
		// A disk that outlived its server may have been kept on purpose.
		if server, ok := s.inv.servers.get(resource); !ok || hasJoined(server) {
			step.Changes[0].Disruption = engine.Deletes
		}
		return slow(step, shown)
	}, s.removeVolume)
}

// sweepPorts deletes each port after the server, balancer or floating IP of ours that uses it.
// The user's own floating IPs are detached by that. A port that somebody else's server has is left, and named later.
func (s *sweeper) sweepPorts(released engine.Need) engine.Need {
	ours := filter(s.inv.ports.all(), func(port rest.Port) bool {
		_, taken := s.inv.strangers[port.DeviceID]
		return !taken
	})
	floatingIPs := s.inv.floatingIPs.all()
	return s.sweep(ours, func(port rest.Port) engine.Step {
		needs := append([]engine.Need{released}, s.gone[s.markOf(port).resource]...)
		if server, ok := s.inv.ownServers[port.DeviceID]; ok {
			needs = append(needs, s.gone[s.markOf(server).resource]...)
		}
		if ip, ok := first(floatingIPs, func(ip rest.FloatingIP) bool { return ip.PortID == port.ID }); ok {
			needs = append(needs, s.gone[s.markOf(ip).resource]...)
		}
		return stepTo(engine.Delete, kindPort, port.Name, "", needs...)
	}, removing(s.api.Ports))
}
