package openstack

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
)

// Bare metal, and an image that a host must fetch first, can take this long.
const bootTimeout = 30 * time.Minute

// planServers makes, starts or awaits the server of every node. placed is done when Nova has found hosts for the control plane.
func (p *planner) planServers(recorded engine.Need) (nodes []Node, placed engine.Need) {
	ours := p.api.Servers.With("tags", serverTag(p.name))
	b := &booting{planner: p, recorded: recorded, building: watchServers(p.Cloud, ours, ours.With("status", statusBuild))}
	groups := p.planServerGroups()
	for _, pl := range p.pools {
		// Servers that are scheduled side by side do not see each other. That defeats a soft policy, which
		// only the control plane cannot afford, and fails a hard one.
		inTurn := pl.isControlPlane() || isHard(pl.ServerGroupPolicy)
		last := map[*engine.Value[rest.ServerGroup]]engine.Need{}
		for _, n := range pl.nodes {
			var server *engine.Value[rest.Server]
			if n.kept {
				server = b.keep(n)
			} else {
				server = b.create(n, groups[n], last[groups[n]])
				if inTurn && pl.Count > 1 {
					server = b.await(n, "schedule", server, isPlaced, b.alone)
					last[groups[n]] = server
				}
				if pl.isControlPlane() {
					placed = engine.All(placed, server)
				}
				server = b.await(n, "boot", server, isActive, b.untilBuilt)
			}
			addresses := n.ports[0].addressValue()
			nodes = append(nodes, Node{
				Name: n.name, Pool: pl.Name, Serial: n.serial, New: n.isNew(), Addresses: addresses,
				Machine: engine.Derive(func() facts.Machine { return machineOf(p.name, n.nodeID, server.Get(), addresses.Get()) }, server, addresses),
			})
		}
	}
	return nodes, placed
}

func isHard(policy api.ServerGroupPolicy) bool {
	return policy == api.AntiAffinity || policy == api.Affinity
}

// booting plans the servers and their root volumes. No server is made before recorded is done.
type booting struct {
	*planner
	recorded engine.Need
	building serverWatch
}

func (b *booting) keep(n *node) *engine.Value[rest.Server] {
	b.sweeper.spare(n.server)
	if volume, ok := b.o.volumes.get(n.resource()); ok {
		b.sweeper.spare(volume)
	}
	server := engine.Known(n.server)
	switch n.server.Status {
	case statusActive:
		return server
	case statusError:
		// One wreck must not stand in the way of replacing another.
		report := func(format string, args ...any) { b.refuse("", format, args...) }
		if len(b.opts.Replace) > 0 {
			report = b.warn
		}
		report("%s is in ERROR (%s) and may have joined the cluster, so it is not replaced unasked; "+
			"try `openstack server reboot --hard %s`, or run `kubestead node replace %[1]s`", n.name, faultOf(n.server), n.server.ID)
		return server
	case statusBuild, "REBOOT", "HARD_REBOOT", "MIGRATING", "PASSWORD":
	case statusShutOff:
		step := stepTo(engine.Update, kindServer, n.name, "start")
		step.Name = n.name + ": start server"
		server = b.g.Add(step, func(ctx context.Context) (rest.Server, error) {
			current, err := b.api.Servers.Get(ctx, n.server.ID)
			if err == nil && current.Status == statusShutOff {
				err = b.api.StartServer(ctx, current.ID)
			}
			return current, err
		})
	default:
		b.refuse("", "%s is %s, which somebody chose or must look into; bring the server %s back to ACTIVE first", n.name, n.server.Status, n.server.ID)
	}
	return b.await(n, "boot", server, isActive, b.untilBuilt)
}

func (b *booting) create(n *node, group *engine.Value[rest.ServerGroup], turn engine.Need) *engine.Value[rest.Server] {
	pl, where := n.pool, n.pool.domains[n.domain]
	costs := map[quota]int{quotaInstances: 1, quotaCores: pl.flavor.VCPUs, quotaRAM: pl.flavor.RAM}
	credit(costs, b.o.servers[n.resource()])
	cleared := b.sweeper.clearForReplacement(n.nodeID)
	if n.inherits != nil {
		cleared = engine.All(cleared, b.sweeper.sweepServers(b.o.servers[n.inherits.resource()], true))
	}
	volume := b.planVolume(n, cleared)
	ports := engine.Gather(each(n.ports, func(pt *port) *engine.Value[rest.Port] { return pt.made }))

	step := stepTo(engine.Create, kindServer, n.name, pl.describe(n.domain), ports, group, volume, cleared, turn, b.recorded)
	switch {
	case n.server.Status == statusError:
		step.Changes = engine.Changing(engine.Replace, kindServer, n.name, "in ERROR, and never joined: "+faultOf(n.server))
	case n.server.ID != "":
		step.Changes = engine.Changing(engine.Replace, kindServer, n.name, "never joined, and its pool has changed: "+n.why)
	}
	return b.planner.create(creation[rest.Server]{
		step: step, in: b.api.Servers, resource: n.resource(), costs: costs,
		call: func(ctx context.Context, head rest.Header) (rest.Server, error) {
			userData, hostKey, err := newUserData(n.name, b.spec.SSH.User, b.opts.AuthorizedKeys)
			if err != nil {
				return rest.Server{}, err
			}
			metadata := shapeOf(pl.Machines)
			metadata[rest.MarkKey], metadata[keyOneTimeHostKey] = head.Description, hostKey
			metadata[keyImageID], metadata[keyFlavorID], metadata[keyDomain] = pl.image.ID, pl.flavor.ID, strconv.Itoa(n.domain)
			maps.DeleteFunc(metadata, func(_, value string) bool { return value == "" })
			return b.api.CreateServer(ctx, rest.NewServer{
				Name: head.Name, FlavorID: pl.flavor.ID, ImageID: pl.image.ID, VolumeID: volume.Get().ID, Zone: where.zone, GroupID: group.Get().ID,
				PortIDs: idsOf(ports.Get()), Tags: []string{serverTag(b.name)}, Metadata: metadata, UserData: userData,
			})
		},
	})
}

// credit takes off costs what the deletion of servers frees first.
func credit(costs map[quota]int, servers []rest.Server) {
	for _, old := range servers {
		if old.Status != statusSoftDeleted { // which Nova has stopped counting
			costs[quotaInstances]--
			costs[quotaCores] -= old.Flavor.VCPUs
			costs[quotaRAM] -= old.Flavor.RAM
		}
	}
}

// serverPoll reads one server again.
type serverPoll func(context.Context) (rest.Server, error)

// alone suits the servers that are placed in turn, since only one of each group is waited for at a time.
func (b *booting) alone(server rest.Server) serverPoll {
	return engine.NewPoller(b.pollEvery, func(ctx context.Context) (rest.Server, error) { return b.api.Servers.Get(ctx, server.ID) }).Next
}

// untilBuilt takes a server to be as it was for as long as Nova lists it as building.
func (b *booting) untilBuilt(server rest.Server) serverPoll {
	server.Status = cmp.Or(server.Status, statusBuild)
	poll := b.building.follow(server)
	return func(ctx context.Context) (rest.Server, error) {
		if current, building, err := poll(ctx); building || err != nil {
			return current, err
		}
		return b.building.details.latest(ctx, server.ID)
	}
}

// await waits for a server to reach a state, and shows Nova's fault if it fails instead.
func (b *booting) await(n *node, what string, server *engine.Value[rest.Server], reached func(rest.Server) bool, follow func(rest.Server) serverPoll) *engine.Value[rest.Server] {
	return b.g.Add(waitTo(n.name, what, server), func(ctx context.Context) (rest.Server, error) {
		current := server.Get()
		if reached(current) {
			return current, nil
		}
		poll := follow(current)
		err := engine.Await(ctx, bootTimeout, func(ctx context.Context) (err error) {
			switch current, err = poll(ctx); {
			case err != nil:
				return err
			case current.Status == statusError:
				return n.failure(b.withFault(ctx, current))
			case !reached(current):
				return engine.NotYet("the server is %s", current.Status)
			}
			return nil
		})
		return current, err
	})
}

// failure explains a server's ERROR.
func (n *node) failure(s rest.Server) error {
	verb, advice := "start", ""
	if s.HostID == "" {
		verb = "place"
	}
	if pl, zone := n.pool, n.pool.domains[n.domain].zone; s.HostID == "" && pl.ServerGroupPolicy == api.AntiAffinity {
		hosts := len(filter(pl.nodes, func(other *node) bool { return pl.domains[other.domain].zone == zone }))
		where := "the pool"
		if zone != "" {
			where = "zone " + zone
		}
		advice = fmt.Sprintf(" With serverGroupPolicy anti-affinity, %s needs %d hosts; use soft-anti-affinity or add zones.", where, hosts)
	}
	return fmt.Errorf("Nova could not %s the server: %s.%s Nothing was deleted: run apply again to go on", //nolint:staticcheck // a name
		verb, strings.TrimRight(faultOf(s), ". "), advice)
}
