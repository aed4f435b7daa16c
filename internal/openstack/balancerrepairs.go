package openstack

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"kubestead/internal/openstack/rest"
)

// statusUnbuilt, under an ACTIVE balancer, marks a part that Octavia never set up. Zed's amphora
// does that to all parts of a populated create call. They stay so, and cannot grow, until they are updated.
const statusUnbuilt = "PENDING_CREATE"

// repair is one call that brings a balancer nearer to what is wanted.
type repair struct {
	what string
	call func(context.Context) error
}

// repairs lists those that can be made now. Making one can lead to others: a new listener lacks its pool.
func (c *Cloud) repairs(balancerID string, have, wanted []rest.Listener) []repair {
	var all []repair
	for _, want := range wanted {
		add := func(what string, call func(context.Context) error) {
			all = append(all, repair{fmt.Sprintf("%s of port %d", what, want.Port), call})
		}
		pool, monitor, members := *want.Pool, *want.Pool.Monitor, want.Pool.Members
		old, ok := first(have, func(l rest.Listener) bool { return l.Port == want.Port })
		if !ok {
			want.BalancerID, want.Pool = balancerID, nil
			add("add the listener", creating(c.api.Listeners, want))
			continue
		}
		// Setting up a pool sets up its listener too.
		if old.Status == statusUnbuilt && (old.Pool == nil || old.Pool.Status != statusUnbuilt) {
			add("set up the listener", updating(c.api.Listeners, old.ID, rest.Fields{"name": old.Name}))
		}
		if !sameSet(old.Allowed, want.Allowed) {
			add("set the allowed ranges", updating(c.api.Listeners, old.ID, rest.Fields{"allowed_cidrs": append([]netip.Prefix{}, want.Allowed...)}))
		}
		if min(old.ClientTimeout, old.MemberTimeout) < want.ClientTimeout {
			add("lengthen the timeouts", updating(c.api.Listeners, old.ID, rest.Fields{"timeout_client_data": want.ClientTimeout, "timeout_member_data": want.MemberTimeout}))
		}
		if old.Pool == nil {
			pool.ListenerID, pool.Members, pool.Monitor = old.ID, nil, nil
			add("add the pool", creating(c.api.Pools, pool))
			continue
		}
		if old.Pool.Status == statusUnbuilt {
			add("set up the pool", updating(c.api.Pools, old.Pool.ID, rest.Fields{"name": old.Pool.Name}))
		}
		if m := old.Pool.Monitor; m == nil {
			monitor.PoolID = old.Pool.ID
			add("add the health monitor", creating(c.api.Monitors, monitor))
		} else if m.Status == statusUnbuilt {
			add("set up the health monitor", updating(c.api.Monitors, m.ID, rest.Fields{"name": m.Name}))
		}
		target := func(m rest.Member) netip.AddrPort { return netip.AddrPortFrom(m.Address, uint16(m.Port)) }
		built := filter(old.Pool.Members, func(m rest.Member) bool { return m.Status != statusUnbuilt })
		if len(built) < len(old.Pool.Members) || !sameSet(each(built, target), each(members, target)) {
			add("set the members", func(ctx context.Context) error { return c.api.Members(old.Pool.ID).ReplaceAll(ctx, members) })
		}
	}
	return all
}

// readListeners returns the listeners of each balancer, with their pools, monitors and members, by its ID.
func (c *Cloud) readListeners(ctx context.Context, balancers []rest.Balancer) (map[string][]rest.Listener, error) {
	if len(balancers) == 0 {
		return nil, nil
	}
	var (
		listeners []rest.Listener
		pools     []rest.Pool
		monitors  []rest.Monitor
	)
	r := startReading(ctx)
	r.read(&listeners, c.api.Listeners.List)
	r.read(&pools, c.api.Pools.List)
	r.read(&monitors, c.api.Monitors.List)
	if err := r.Wait(); err != nil {
		return nil, err
	}
	byBalancer := map[string][]rest.Listener{}
	r = startReading(ctx)
	for _, balancer := range balancers {
		for _, l := range listeners {
			if !slices.Contains(idsOf(balancer.Listeners), l.ID) {
				continue
			}
			if pool, ok := byID(pools, l.PoolID); ok {
				pool.Members, l.Pool = nil, &pool
				if monitor, ok := byID(monitors, pool.MonitorID); ok {
					pool.Monitor = &monitor
				}
				r.read(&pool.Members, c.api.Members(pool.ID).List)
			}
			byBalancer[balancer.ID] = append(byBalancer[balancer.ID], l)
		}
	}
	return byBalancer, r.Wait()
}
