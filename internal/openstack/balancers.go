package openstack

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

const (
	providerAmphora = "amphora"
	providerOVN     = "ovn"

	balancerTimeout = 20 * time.Minute
	// Octavia's default of 50 seconds would cut watches and `kubectl logs -f`.
	idleTimeout = time.Hour
)

// planBalancers is done when each of Octavia's balancers is ACTIVE and forwards to the right nodes.
func (p *planner) planBalancers() engine.Need {
	var done []engine.Need
	if p.spec.API.LoadBalancer == api.BalancerOctavia {
		if err := p.o.project.noOctavia; err != nil {
			p.refuse("api.loadBalancer", "octavia is not available to this login (%v); a new cluster can use vip", err)
		}
		for _, e := range p.endpoints() {
			for _, vip := range e.ports {
				done = append(done, p.planBalancer(e, vip))
			}
		}
	}
	return engine.All(done...)
}

// provider prefers the amphora, which checks health over HTTPS and has an allow
// list. With neither that nor OVN, it is empty: the cloud's default.
func (o *Observed) provider() string {
	for _, name := range []string{providerAmphora, "amphorav2", "octavia", providerOVN} {
		if slices.Contains(o.providers, rest.Provider{Name: name}) {
			return name
		}
	}
	return ""
}

// awaitsAmphoraAlone reports whether a new cluster's slowest part is its amphora, and that needs no public address for an allow list.
func (p *planner) awaitsAmphoraAlone() bool {
	isNew := len(p.o.balancers) == 0 && len(p.o.servers) == 0
	return isNew && p.spec.API.LoadBalancer == api.BalancerOctavia && p.o.provider() != providerOVN && isEveryone(ipv4, p.apiEndpoint.allowed)
}

func (p *planner) planBalancer(e *endpoint, vip *port) engine.Need {
	old, exists := p.o.balancers.get(vip.resource)
	provider := p.o.provider()
	if exists {
		provider = old.Provider
	}
	listeners := p.wantedListeners(e, vip, provider)
	if exists && old.Status != statusError && vip.exists {
		p.sweeper.spare(old)
		return p.repairBalancer(vip.name, old, listeners)
	}

	step := stepTo(engine.Create, kindBalancer, vip.name, provider, vip.made, listeners, p.sweeper.sweepBalancers(p.o.balancers[vip.resource], false))
	if exists {
		// It may still forward, and stops until its successor is up. The address belongs to the port, and stays.
		step.Changes[0].Action, step.Changes[0].Disruption, step.Changes[0].Detail = engine.Replace, engine.Restarts, "in ERROR, or without its port"
	}
	balancer := p.create(creation[rest.Balancer]{
		step: step, in: p.api.Balancers, resource: vip.resource, costs: map[quota]int{quotaBalancers: 1 - oneIf(exists)},
		call: posting(p.api.Balancers, func(head rest.Header) rest.Balancer {
			return rest.Balancer{Header: head, Provider: provider, PortID: vip.made.Get().ID, SubnetID: vip.segment.made.Get()[0].ID, Listeners: listeners.Get()}
		}),
	})
	return p.g.Do(waitTo(vip.name, "start load balancer", balancer), func(ctx context.Context) error {
		return p.converge(ctx, balancer.Get().ID, listeners.Get())
	})
}

// wantedListeners describes all that the balancer on one VIP port does.
func (p *planner) wantedListeners(e *endpoint, vip *port, provider string) *engine.Value[[]rest.Listener] {
	f := familyOf(vip.segment.subnets[0].CIDR.Addr())
	needs := each(e.nodes(), func(n *node) engine.Need { return n.ports[0].made })
	// OVN keeps the client's address, so there the security groups filter.
	filtered := provider != providerOVN && !isEveryone(f, e.allowed)
	if filtered {
		needs = append(needs, engine.Gather(p.hairpins()))
	}
	// An amphora is on its VIP's subnet anyway, and Octavia asks Neutron about each subnet that a member names.
	var implied netip.Prefix
	if provider == providerAmphora {
		implied = vip.segment.subnets[0].CIDR
	}
	return engine.Derive(func() []rest.Listener {
		return each(e.services, func(s service) rest.Listener {
			head := rest.Header{Name: vip.name + "-" + s.name, Description: p.markFor(vip.resource)}
			pool := &rest.Pool{Header: head, Protocol: "TCP", Algorithm: "SOURCE_IP_PORT", Members: membersOf(e.nodes(), f, s.backendPort, implied)}
			pool.Monitor = &rest.Monitor{Name: head.Name, Type: "TCP", Delay: 5, Timeout: 4, RisesAt: 1, FallsAt: 2}
			listener := rest.Listener{Header: head, Protocol: "TCP", Port: s.port, Pool: pool}
			if provider == providerOVN {
				return listener
			}
			pool.Algorithm = "ROUND_ROBIN"
			listener.ClientTimeout, listener.MemberTimeout = int(idleTimeout.Milliseconds()), int(idleTimeout.Milliseconds())
			if s.healthPath != "" {
				pool.Monitor.Type, pool.Monitor.Path = "HTTPS", s.healthPath
			}
			if filtered {
				listener.Allowed = distinct(filter(slices.Concat(e.allowed, p.nodeRanges()), f.everyone().Overlaps))
			}
			return listener
		})
	}, needs...)
}

// nodeRanges are all that the nodes' traffic can come from.
func (p *planner) nodeRanges() []netip.Prefix {
	ranges, _ := readyRanges(p.hairpins())
	for _, pl := range p.pools {
		ranges = append(ranges, rangesOf(pl.subnets())...)
	}
	return append(ranges, p.hostRanges()...)
}

// membersOf names no subnet for the nodes on the implied one.
func membersOf(nodes []*node, f family, port int, implied netip.Prefix) []rest.Member {
	return each(nodes, func(n *node) rest.Member {
		primary := n.ports[0]
		subnet, _ := first(primary.segment.made.Get(), func(s rest.Subnet) bool { return f.everyone().Overlaps(s.CIDR) })
		member := rest.Member{Name: n.name, Address: primary.made.Get().AddressOn(subnet.ID), Port: port}
		if subnet.CIDR != implied {
			member.SubnetID = subnet.ID
		}
		return member
	})
}

// awaitBalancer returns a balancer once it can be changed.
func awaitBalancer(ctx context.Context, id string, read func(context.Context, string) (rest.Balancer, error)) (balancer rest.Balancer, _ error) {
	err := engine.Await(ctx, balancerTimeout, func(ctx context.Context) (err error) {
		switch balancer, err = read(ctx, id); {
		case err != nil || balancer.Status == statusActive:
			return err
		case balancer.Status == statusError:
			return fmt.Errorf("the load balancer %s is in ERROR, and only the cloud's logs say why; run apply again to make a new one", id)
		}
		return engine.NotYet("the load balancer is %s", balancer.Status)
	})
	return balancer, err
}

func (p *planner) repairBalancer(name string, old rest.Balancer, wanted *engine.Value[[]rest.Listener]) engine.Need {
	todo := []string{"follow the nodes' new addresses"}
	if listeners, ok := wanted.Peek(); ok {
		todo = each(p.repairs(old.ID, p.o.listeners[old.ID], listeners), func(r repair) string { return r.what })
	}
	step := waitTo(name, "update load balancer", wanted)
	switch {
	case len(todo) > 0:
		step.Changes = engine.Changing(engine.Update, kindBalancer, name, joined(todo))
	case old.Status == statusActive:
		return engine.All()
	}
	return p.g.Do(step, func(ctx context.Context) error { return p.converge(ctx, old.ID, wanted.Get()) })
}

// converge makes one repair at a time, since Octavia takes no change while it works on another.
// It looks at the balancer's parts again when it has made all that it knew of.
func (p *planner) converge(ctx context.Context, id string, wanted []rest.Listener) error {
	// The first wait may be minutes, and shares its polls. A repair is over sooner than the next of those would come.
	balancer, err := awaitBalancer(ctx, id, p.sweeper.balancers.latest)
	if err != nil {
		return err
	}
	for last := ""; ; {
		listeners, err := p.readListeners(ctx, []rest.Balancer{balancer})
		repairs := p.repairs(id, listeners[id], wanted)
		switch {
		case err != nil || len(repairs) == 0:
			return err
		case repairs[0].what == last:
			return fmt.Errorf("the load balancer accepted a change and does not show it: %s", last)
		}
		last = repairs[0].what
		for _, r := range repairs {
			if err := r.call(ctx); err != nil {
				return err
			}
			if balancer, err = awaitBalancer(ctx, id, p.api.Balancers.Get); err != nil {
				return err
			}
		}
	}
}
