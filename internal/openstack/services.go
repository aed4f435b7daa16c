package openstack

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// The cloud controller's marks. A cluster's unique name has no underscore, and ends each description.
const serviceTagPrefix = "kube_service_"

var (
	serviceAddressMark = regexp.MustCompile(`^Floating IP for Kubernetes external service (\S+) from cluster (\S+)$`)
	serviceGroupMark   = regexp.MustCompile(`^Security Group for (\S+) Service LoadBalancer in cluster (\S+)$`)
)

// leftovers are what the cloud controller has made for one cluster's Services.
type leftovers struct {
	// prefix starts the names and tags of the cluster's balancers and listeners.
	prefix    string
	balancers []rest.Balancer
	// shared are the balancers of others on which the cluster has listeners.
	shared      []rest.Balancer
	floatingIPs []rest.FloatingIP
	groups      []rest.SecurityGroup
	kept        []Kept
}

func (l *leftovers) isOurs(nameOrTag string) bool { return strings.HasPrefix(nameOrTag, l.prefix) }

// serviceIn returns the Service that a description names, if it is one of this cluster's.
func serviceIn(mark *regexp.Regexp, description, cluster string) (string, bool) {
	match := mark.FindStringSubmatch(description)
	if match == nil || match[2] != cluster {
		return "", false
	}
	return match[1], true
}

func (p *project) leftoversOf(cluster string, opts TeardownOptions) *leftovers {
	l := &leftovers{prefix: serviceTagPrefix + cluster + "_"}
	for _, b := range p.balancers {
		lent := slices.ContainsFunc(b.Tags, func(tag string) bool { return strings.HasPrefix(tag, serviceTagPrefix) && !l.isOurs(tag) })
		switch tagged := slices.ContainsFunc(b.Tags, l.isOurs); {
		// The last to use a balancer that some controller made deletes it.
		case !lent && (l.isOurs(b.Name) || tagged && strings.HasPrefix(b.Name, serviceTagPrefix)):
			l.balancers = append(l.balancers, b)
		case tagged:
			l.shared = append(l.shared, b)
		}
		if lent && l.isOurs(b.Name) {
			l.kept = append(l.kept, Kept{Kind: kindBalancer, Name: b.Name, ID: b.ID, Why: "another cluster's Service uses it too"})
		}
	}
	for _, ip := range p.floatingIPs {
		service, ours := serviceIn(serviceAddressMark, ip.Description, cluster)
		keep := Kept{Kind: kindFloatingIP, Name: ip.Address.String(), ID: ip.ID}
		switch {
		case !ours:
			continue
		case slices.Contains(opts.KeepAddresses, ip.Address):
			keep.Why = "the Service " + service + " asks for that"
		case ip.PortID != "" && !slices.ContainsFunc(l.balancers, func(b rest.Balancer) bool { return b.PortID == ip.PortID }):
			keep.Why = fmt.Sprintf("it was made for the Service %s, but leads to the port %s, which stays", service, ip.PortID)
		default:
			l.floatingIPs = append(l.floatingIPs, ip)
			continue
		}
		l.kept = append(l.kept, keep)
	}
	l.groups = filter(p.groups, func(g rest.SecurityGroup) bool {
		_, ours := serviceIn(serviceGroupMark, g.Description, cluster)
		return ours
	})
	return l
}

func (l *leftovers) changes() []engine.Change {
	const detail = "made for a Service"
	var changes []engine.Change
	for _, ip := range l.floatingIPs {
		changes = append(changes, engine.Changing(engine.Delete, kindFloatingIP, ip.Address.String(), detail)...)
	}
	for _, b := range l.balancers {
		changes = append(changes, engine.Changing(engine.Delete, kindBalancer, b.Name, detail)...)
	}
	for _, b := range l.shared {
		changes = append(changes, engine.Changing(engine.Update, kindBalancer, nameOrID(b), "remove the listeners of the cluster's Services")...)
	}
	for _, g := range l.groups {
		changes = append(changes, engine.Changing(engine.Delete, kindGroup, g.Name, detail)...)
	}
	return changes
}

// sweepServices is one step that looks again when it starts, since the controller is at work until stopped.
func (s *sweeper) sweepServices(cluster string, opts TeardownOptions, stopped engine.Need) (engine.Need, []Kept) {
	seen := s.inv.project.leftoversOf(cluster, opts)
	step := waitTo(s.inv.Name, "remove what Services made", stopped)
	if step.Changes = seen.changes(); len(step.Changes) == 0 && !engine.Pending(stopped) {
		return nil, seen.kept
	}
	return s.g.Do(step, func(ctx context.Context) error {
		var now project
		r := startReading(ctx)
		r.read(&now.balancers, ifOffered(s.api.Balancers, &now.noOctavia))
		r.read(&now.floatingIPs, s.api.FloatingIPs.List)
		r.read(&now.groups, s.api.Groups.List)
		if err := r.Wait(); err != nil {
			return err
		}
		return s.removeLeftovers(ctx, now.leftoversOf(cluster, opts))
	}), seen.kept
}

func (s *sweeper) removeLeftovers(ctx context.Context, l *leftovers) error {
	for _, ip := range l.floatingIPs {
		if err := remove(ctx, s.api.FloatingIPs, ip.ID); err != nil {
			return err
		}
	}
	var together errgroup.Group
	for _, b := range l.balancers {
		together.Go(func() error { return s.removeBalancer(ctx, b) })
	}
	for _, b := range l.shared {
		together.Go(func() error { return s.withdraw(ctx, b, l) })
	}
	if err := together.Wait(); err != nil || len(l.groups) == 0 {
		return err
	}
	ports, err := s.api.Ports.List(ctx)
	if err != nil {
		return err
	}
	for _, port := range ports {
		if groups := without(port.Groups, idsOf(l.groups)); len(groups) < len(port.Groups) {
			if _, err := s.api.Ports.Update(ctx, port.ID, rest.Fields{"security_groups": groups}); err != nil && !rest.Is(err, http.StatusNotFound) {
				return err
			}
		}
	}
	for _, g := range l.groups {
		if err := s.removeGroup(ctx, g); err != nil {
			return err
		}
	}
	return nil
}

// withdraw takes a cluster's listeners and their pools off somebody else's balancer, and last the tags by which it is found.
func (s *sweeper) withdraw(ctx context.Context, b rest.Balancer, l *leftovers) error {
	listeners, err := s.readListeners(ctx, []rest.Balancer{b})
	if err != nil {
		return err
	}
	var calls []func(context.Context) error
	for _, listener := range listeners[b.ID] {
		if !slices.ContainsFunc(listener.Tags, l.isOurs) {
			continue
		}
		if listener.Pool != nil {
			calls = append(calls, func(ctx context.Context) error { return remove(ctx, s.api.Pools, listener.Pool.ID) })
		}
		calls = append(calls, func(ctx context.Context) error { return remove(ctx, s.api.Listeners, listener.ID) })
	}
	others := filter(b.Tags, func(tag string) bool { return !l.isOurs(tag) })
	for _, call := range append(calls, updating(s.api.Balancers, b.ID, rest.Fields{"tags": others})) {
		// A call fails with a passing error while Octavia works on the last.
		if err := engine.Await(ctx, balancerTimeout, call); err != nil {
			return err
		}
	}
	return nil
}
