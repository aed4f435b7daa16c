package openstack

import (
	"fmt"
	"slices"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// serverGroup is one that new servers join.
type serverGroup struct {
	made *engine.Value[rest.ServerGroup]
	// staying and joining count its members.
	staying, joining int
}

// planServerGroups finds each new server a group. The control plane has one, whatever its
// zones. Workers have one for each pool and zone, and another whenever the member quota is reached.
func (p *planner) planServerGroups() map[*node]*engine.Value[rest.ServerGroup] {
	serversOf := func(nodes []*node) []string {
		return each(filter(nodes, func(n *node) bool { return n.kept }), func(n *node) string { return n.server.ID })
	}
	leavers := setOf(serversOf(p.leavers()))
	swept := setOf(without(idsOf(p.o.servers.all()), serversOf(append(p.nodes(), p.leavers()...))))
	unswept := func(g rest.ServerGroup) []string {
		return filter(g.Members, func(id string) bool { return !swept[id] })
	}
	// full counts the groups of a pool in a zone that have no room.
	full := map[[2]string]int{}

	_, members, _ := p.o.quotas.find(quotaMembers)
	limit := members.Limit
	groups, joins := p.serverGroups, map[*node]*engine.Value[rest.ServerGroup]{}
	for _, n := range filter(p.nodes(), (*node).isNew) {
		pl, zone := n.pool, n.pool.groupZone(n.domain)
		for place := ([2]string{pl.Name, zone}); joins[n] == nil; {
			part := full[place] + 1
			resource := serverGroupResource(pl.Name, pl.ServerGroupPolicy, zone, part)
			group := groups[resource]
			if group == nil {
				old, _ := p.o.serverGroups.get(resource)
				group = &serverGroup{staying: len(unswept(old))}
			}
			if !pl.isControlPlane() && limit > 0 && group.staying+group.joining >= limit {
				p.warn("%s: a server group holds only %d servers here, so the pool has several, and its policy holds only within each", pl.path, limit)
				full[place]++
				continue
			}
			if group.made == nil {
				group.made, groups[resource] = p.ensureServerGroup(pl, resource, zone, part), group
			}
			joins[n] = group.made
			// The member quota is for each group, so the fullest one decides.
			if group.joining++; group.staying+group.joining > p.fullestGroup+p.needed[quotaMembers] {
				p.fullestGroup, p.needed[quotaMembers] = group.staying, group.joining
			}
		}
	}
	for _, group := range p.o.serverGroups.all() {
		if group.Members = unswept(group); len(group.Members) > 0 {
			if !slices.ContainsFunc(group.Members, func(id string) bool { return !leavers[id] }) && !p.sweeper.settled[group.ID] {
				p.vacated = append(p.vacated, group)
			}
			p.sweeper.spare(group)
		}
	}
	return joins
}

func (pl *pool) groupZone(domain int) string {
	if pl.isControlPlane() {
		return ""
	}
	return pl.domains[domain].zone
}

func (p *planner) ensureServerGroup(pl *pool, resource, zone string, part int) *engine.Value[rest.ServerGroup] {
	name := p.named(pl.Name)
	if zone != "" {
		name += "-" + zone
	}
	if part > 1 {
		name = fmt.Sprintf("%s-%d", name, part)
	}
	policy := string(pl.ServerGroupPolicy)
	return p.ensure(p.o.serverGroups, creation[rest.ServerGroup]{
		step: stepTo(engine.Create, kindServerGroup, name, policy), in: p.api.ServerGroups, resource: resource, costs: map[quota]int{quotaServerGroups: 1},
		call: posting(p.api.ServerGroups, func(head rest.Header) rest.ServerGroup {
			return rest.ServerGroup{Name: head.Description, Policies: []string{policy}}
		}),
	})
}
