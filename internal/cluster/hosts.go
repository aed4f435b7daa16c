package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/hosts"
	"kubestead/internal/kube"
)

const kindHost = "host"

// lookAt examines hosts, all at once. Each failure is a fact about its host.
func (c *Cluster) lookAt(ctx context.Context, s *survey, all hosts.Hosts) {
	links := make([]*kube.Link, len(all))
	var group errgroup.Group
	group.SetLimit(parallelLooks)
	for i, h := range all {
		group.Go(func() error {
			links[i], h.Silent = c.lookAtHost(ctx, h)
			return nil
		})
	}
	_ = group.Wait()
	s.hosts = append(s.hosts, all...)
	for i, h := range all {
		s.hostLinks[h] = links[i]
	}
}

func (c *Cluster) lookAtHost(ctx context.Context, h *hosts.Host) (_ *kube.Link, err error) {
	if h.Conn, err = c.access.existing(ctx, h.Entry); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lookTime)
	defer cancel()
	link, err := kube.Inspect(ctx, h.Machine, h.Conn)
	if err == nil {
		err = h.Examine(ctx, link.State.System)
	}
	if err != nil {
		return nil, err
	}
	link.Machine = h.Machine
	return link, nil
}

// findOtherHosts asks the Nodes what the file cannot tell: which hosts have been
// taken out of it, and who those are that do not answer.
func (c *Cluster) findOtherHosts(ctx context.Context, s *survey) {
	var removed hosts.Hosts
	for _, name := range slices.Sorted(maps.Keys(s.state.Nodes)) {
		node := s.state.Nodes[name]
		entry := kube.HostOf(node)
		if entry == nil {
			continue
		}
		was := kube.MachineOf(node)
		at := slices.IndexFunc(s.hosts, func(h *hosts.Host) bool {
			return h.Machine.Name == name || h.Silent != nil && h.Entry.Address == entry.Address
		})
		if at < 0 {
			removed = append(removed, &hosts.Host{Entry: *entry, Machine: was})
		} else if h := s.hosts[at]; h.Silent != nil {
			was.Pool = h.Machine.Pool
			h.Machine = was
		}
	}
	were := make([]facts.Machine, len(removed))
	for i, h := range removed {
		were[i] = h.Machine
	}
	c.lookAt(ctx, s, removed)
	for i, h := range removed {
		// Its address may have gone to another machine, or the machine to another cluster.
		if h.Silent == nil && (!h.BelongsTo(s.record) || h.Machine.Name != were[i].Name) {
			h.Machine, h.Silent = were[i], errors.New("the machine at its address is no longer this node")
		}
	}
}

// listHosts adds the hosts to the survey's machines.
func (s *survey) listHosts() {
	s.machines = slices.Clone(s.servers)
	for _, h := range s.hosts {
		m := h.Machine
		m.Name = cmp.Or(m.Name, h.Entry.Address)
		s.machines = append(s.machines, m)
		if h.Silent == nil {
			s.hostLinks[h].Machine = m
			s.links[m.Name] = s.hostLinks[h]
		} else {
			s.unknown[m.Name], s.silent[m.Name] = h.Silent, true
		}
	}
}

// groundOfHosts is what a control plane of hosts has in place of the cloud's infrastructure.
func (c *Cluster) groundOfHosts(s *survey) (*ground, error) {
	spec := &s.cluster.Spec
	gr := &ground{api: engine.Known(s.hosts.Endpoint(spec)), mtu: engine.Known(math.MaxInt)}
	if spec.Ingress != nil {
		gr.ingress = engine.Known(facts.Endpoint{Private: spec.Ingress.Addresses})
	}
	if spec.CloudProvider == api.ProviderOpenStack {
		settings, err := s.cloud.ProviderSettings(s.cluster, s.hosts.Addresses())
		if err != nil {
			return nil, err
		}
		gr.provider = engine.Known(settings)
	}
	return gr, nil
}

// addHosts puts the hosts among the ground's nodes and leavers, and plans the claims on those that are new.
func (c *Cluster) addHosts(g *engine.Graph, s *survey, scope Scope, gr *ground) error {
	spec := &s.cluster.Spec
	keeper, endpoint := s.hosts.Keeper(c.Name(), s.record), ""
	if spec.OnHosts() {
		endpoint, gr.saveRecord = gr.api.Get().ForNodes(), keeper.SaveRecord
	}
	claims := []engine.Need{gr.recorded}
	for _, h := range s.hosts {
		node := kube.Node{
			Name: h.Machine.Name, Serial: h.Serial(), Pool: poolNamed(spec, h.Machine.Pool), Host: &h.Entry, Joined: h.Machine.Joined,
			Addresses: engine.Known(h.Machine.Addresses), MarkJoined: func(ctx context.Context, _ facts.Machine) error { return h.MarkJoined(ctx) },
		}
		if h.Silent == nil {
			node.Link, node.Blank = engine.Known(s.hostLinks[h]), !s.hostLinks[h].State.IsMember()
		}
		switch replaced := slices.Contains(scope.Replace, node.Name); {
		case h.Path == "":
			gr.leaving = append(gr.leaving, hostLeaver(g, s, h, node, "it is no longer in the file"))
			continue
		case replaced && h.Silent != nil:
			return fmt.Errorf("%s does not answer, so it cannot be set up again; put another host in its place in the file, and apply", h)
		case replaced || h.Machine.Leaving:
			gr.leaving = append(gr.leaving, hostLeaver(g, s, h, node, "to be set up afresh"))
			gr.later = append(gr.later, engine.Changing(engine.Create, "node", node.Name, "on the host once it is reset")...)
			continue
		case h.Silent != nil:
			node.Link = c.planReturn(g, h)
		case !h.Claimed():
			step := engine.Step{Name: node.Name + ": claim", Changes: engine.Changing(engine.Update, kindHost, h.Entry.Address, "claim it as "+node.Name)}
			step.Needs = []engine.Need{gr.recorded}
			node.Link = g.Add(step, func(ctx context.Context) (*kube.Link, error) {
				return s.hostLinks[h], keeper.Claim(ctx, h, endpoint, kube.KeepLedger())
			})
			claims = append(claims, node.Link)
		}
		gr.nodes = append(gr.nodes, &node)
	}
	if len(gr.nodes) == 0 || gr.nodes[0].Pool.Name != api.ControlPlanePool {
		return errors.New("no control-plane host would be left while the others are reset; if a destroy was cut short, run it again")
	}
	if spec.OnHosts() {
		gr.recorded = engine.All(claims...)
	}
	limit := gr.mtu
	gr.mtu = engine.Derive(func() int { return cmp.Or(c.wanted.Spec.Network.MTU, s.hosts.MTU(limit.Get())) }, limit)
	return nil
}

// planReturn waits for a host that has joined and did not answer.
func (c *Cluster) planReturn(g *engine.Graph, silent *hosts.Host) *engine.Value[*kube.Link] {
	return g.Add(engine.Step{Name: silent.Machine.Name + ": wait for SSH", Waits: true}, func(ctx context.Context) (link *kube.Link, _ error) {
		err := engine.Await(ctx, returnTime, func(ctx context.Context) (err error) {
			h := *silent
			if link, err = c.lookAtHost(ctx, &h); err == nil && !h.Claimed() {
				return errors.New("it answers now, but as a machine that is not set up; run apply again")
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%w\n  If it is gone for good, take it out of the file", err)
		}
		return link, nil
	})
}

func hostLeaver(g *engine.Graph, s *survey, h *hosts.Host, node kube.Node, why string) *kube.Leaver {
	return &kube.Leaver{
		Node: node, Why: why, Begun: h.Machine.Leaving,
		Mark: func(ctx context.Context) error {
			if node.Link == nil {
				return nil
			}
			return h.MarkLeaving(ctx)
		},
		Retire: func(evicted engine.Need) engine.Need { return planReset(g, s, h, why, evicted) },
	}
}

func planReset(g *engine.Graph, s *survey, h *hosts.Host, why string, after engine.Need) engine.Need {
	detail := why + ": reset " + h.Entry.Address
	if h.Silent != nil {
		detail = fmt.Sprintf("%s; %s cannot be reset, so keep it from running again: %v", why, h.Entry.Address, h.Silent)
	}
	step := engine.Step{Name: h.Machine.Name + ": reset", Changes: engine.Disrupting(engine.Deletes, engine.Delete, kindHost, h.Machine.Name, detail), Needs: []engine.Need{after}}
	return g.Do(step, func(ctx context.Context) error {
		if h.Silent == nil {
			return h.Release(ctx, kube.Reset(s.hostLinks[h].State.System))
		}
		engine.Warn(ctx, "%s was not reset", h)
		return nil
	})
}
