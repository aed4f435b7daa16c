package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/host"
	"kubestead/internal/kube"
	"kubestead/internal/openstack"
)

const (
	// firstBootTime allows for bare metal and for large images on a cold hypervisor.
	firstBootTime = 15 * time.Minute
	returnTime    = 3 * time.Minute
	// cloudInitTime is how long a new server's sshd may answer before it has our keys.
	cloudInitTime = 2 * time.Minute
)

// planLinks gives each node its connection: the one that the survey made, or a step that makes one.
func (c *Cluster) planLinks(g *engine.Graph, s *survey, infra *openstack.Infrastructure) map[string]*engine.Value[*kube.Link] {
	links := map[string]*engine.Value[*kube.Link]{}
	// The survey's connections end with the gateway's server. A cluster that has served moves its entrance in a round before.
	cut := !s.record.Served && slices.ContainsFunc(infra.Nodes, func(n openstack.Node) bool { return n.Name == infra.Gateway && n.New })
	for _, n := range infra.Nodes {
		if link := s.links[n.Name]; link != nil && !cut && !engine.Pending(n.Machine) {
			links[n.Name] = engine.Known(link)
		}
	}

	gateway := engine.Known[*host.Host](nil)
	for _, n := range infra.Nodes {
		if n.Name != infra.Gateway {
			continue
		}
		if links[n.Name] == nil {
			links[n.Name] = c.planConnection(g, n, gateway, infra.Entrance, infra.Reachable)
		}
		gateway = engine.Derive(func() *host.Host { return links[n.Name].Get().Host }, links[n.Name])
	}
	for _, n := range infra.Nodes {
		if links[n.Name] == nil {
			links[n.Name] = c.planConnection(g, n, gateway, nil, infra.Reachable)
		}
	}
	return links
}

// planConnection reaches a node at its entrance if it has one, else at its own address.
func (c *Cluster) planConnection(g *engine.Graph, n openstack.Node, gateway *engine.Value[*host.Host], entrance *engine.Value[facts.Entrance], reachable engine.Need) *engine.Value[*kube.Link] {
	step := engine.Step{Name: n.Name + ": wait for SSH", Needs: []engine.Need{n.Machine, gateway, entrance, reachable}, Waits: true}
	// The pins outlive a failed attempt, which may have changed them.
	var machine facts.Machine
	return g.Add(step, func(ctx context.Context) (*kube.Link, error) {
		if !engine.Retried(ctx) {
			machine = n.Machine.Get()
		}
		address := machine.Addresses[0]
		if entrance != nil {
			address = entrance.Get().Address
		}
		h, err := c.access.machine(address, gateway.Get(), machine)
		if err != nil {
			return nil, err
		}
		if err := awaitLogin(ctx, h, machine); err != nil {
			return nil, c.withConsole(ctx, machine, err)
		}
		if machine.HostKeys.OneTime != "" {
			defer h.Close()
			if h, err = h.ReplaceOneTimeKey(ctx, machine.HostKeys.OneTime, func(ctx context.Context, keys facts.HostKeys) error {
				err := c.cloud.PinHostKeys(ctx, machine.ID, keys)
				if err == nil {
					machine.HostKeys = keys
				}
				return err
			}); err != nil {
				return nil, err
			}
			c.access.keep(h)
		}
		return kube.Inspect(ctx, machine, h)
	})
}

// awaitLogin never accepts a wrong key. On a server's first boot it waits a
// while for the right one.
func awaitLogin(ctx context.Context, h *host.Host, m facts.Machine) error {
	if m.HostKeys.OneTime == "" {
		if err := engine.Await(ctx, returnTime, h.Connect); err != nil {
			return fmt.Errorf("%w\n  If it is gone for good, use `kubestead node replace %s`", err, m.Name)
		}
		return nil
	}
	var firstAnswer time.Time
	return engine.Await(ctx, firstBootTime, func(ctx context.Context) error {
		err := h.Connect(ctx)
		if !isDistrust(err) {
			return err
		}
		if firstAnswer.IsZero() {
			firstAnswer = time.Now()
		}
		if time.Since(firstAnswer) < cloudInitTime {
			return engine.NotYet("sshd answers, but cloud-init has not set it up")
		}
		return fmt.Errorf("%w\n  The image must run cloud-init, which installs the host key and the user", err)
	})
}
