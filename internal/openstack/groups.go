package openstack

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// rulesOfNewGroup counts those that Neutron adds to each group: all outbound traffic, in both families.
const rulesOfNewGroup = 2

func (p *planner) planGroups() {
	resources := []string{theNodes, theControlPlane}
	if p.ingress != nil {
		resources = append(resources, theIngress)
	}
	if p.hasMetalLB() {
		resources = append(resources, theServices)
	}
	p.groups = map[string]*engine.Value[rest.SecurityGroup]{}
	for _, resource := range resources {
		p.groups[resource] = p.ensure(p.o.groups, creation[rest.SecurityGroup]{
			step: stepTo(engine.Create, kindGroup, p.named(resource), ""), in: p.api.Groups, resource: resource,
			costs: map[quota]int{quotaGroups: 1, quotaRules: rulesOfNewGroup},
			call:  posting(p.api.Groups, func(head rest.Header) rest.SecurityGroup { return rest.SecurityGroup{Header: head} }),
		})
	}
}

// planRules is done when every group has the wanted rules, and no others of ours.
func (p *planner) planRules() engine.Need {
	groups := engine.Gather(slices.Collect(maps.Values(p.groups)))
	var done []engine.Need
	for _, resource := range slices.Sorted(maps.Keys(p.groups)) {
		old, exists := p.groups[resource].Peek()
		absent, stale := p.compareRules(resource, old.Rules)
		if !exists {
			absent = filter(absent, func(r wantedRule) bool { return !r.outbound })
		}
		needs, pending := []engine.Need{groups, p.lull}, 0
		if resource == theControlPlane {
			_, pending = readyRanges(p.hairpins())
			needs = append(needs, engine.Gather(p.hairpins()))
		}
		if len(absent)+len(stale)+pending == 0 {
			continue
		}
		p.needed[quotaRules] += len(absent) + pending
		step := stepTo(engine.Update, kindGroup, p.named(resource), p.describeCorrection(absent, pending, stale), needs...)
		step.Name = p.named(resource) + ": set rules"
		if !exists {
			step.Changes = nil // part of its creation
		}
		done = append(done, p.g.Do(step, func(ctx context.Context) error { return p.correctRules(ctx, resource) }))
	}
	return engine.All(done...)
}

// correctRules adds before it removes, so that traffic that both old and new allow is never cut.
func (p *planner) correctRules(ctx context.Context, resource string) (err error) {
	group := p.groups[resource].Get()
	if engine.Retried(ctx) {
		if group, err = p.api.Groups.Get(ctx, group.ID); err != nil {
			return err
		}
	}
	absent, stale := p.compareRules(resource, group.Rules)
	if len(absent) > 0 {
		if err := p.api.Rules.CreateAll(ctx, each(absent, func(r wantedRule) rest.Rule { return p.toNeutron(group.ID, r) })); err != nil {
			return err
		}
	}
	for _, r := range stale {
		if err := remove(ctx, p.api.Rules, r.ID); err != nil {
			return err
		}
	}
	return nil
}

// compareRules lets anybody's rule stand for a wanted one, and finds only our own stale.
func (p *planner) compareRules(resource string, have []rest.Rule) (absent []wantedRule, stale []rest.Rule) {
	wanted, present := p.wantedRules()[resource], each(have, p.fromNeutron)
	absent = filter(wanted, func(w wantedRule) bool { return !slices.Contains(present, w.rule) })
	stale = filter(have, func(r rest.Rule) bool {
		return p.markOf(r).cluster == p.name && !slices.ContainsFunc(wanted, func(w wantedRule) bool { return w.rule == p.fromNeutron(r) })
	})
	return absent, stale
}

// toNeutron is a wanted rule for its create call.
func (p *planner) toNeutron(groupID string, r wantedRule) rest.Rule {
	out := rest.Rule{
		Description: p.markFor("rule/" + r.purpose), GroupID: groupID,
		Direction: "ingress", EtherType: string(r.family), Protocol: r.protocol, Min: r.min, Max: r.max,
	}
	if r.outbound {
		out.Direction = "egress"
	}
	if r.group != "" {
		out.RemoteGroupID = p.groups[r.group].Get().ID
	} else {
		out.RemotePrefix = r.remote.String()
	}
	return out
}

// fromNeutron brings any spelling of a rule to the form in which rules are compared.
func (p *planner) fromNeutron(r rest.Rule) rule {
	out := rule{
		traffic: traffic{strings.ToLower(r.Protocol), r.Min, r.Max}, family: family(r.EtherType),
		outbound: r.Direction == "egress", group: cmp.Or(r.RemoteGroupID, r.RemoteAddressGroup),
	}
	synonyms := map[string]string{"0": anyProtocol, "6": tcp, "17": udp, "1": icmp, "58": icmpv6, "icmpv6": icmpv6, "vrrp": vrrp}
	if protocol, ok := synonyms[out.protocol]; ok {
		out.protocol = protocol
	}
	if out.protocol == icmp && out.family == ipv6 {
		out.protocol = icmpv6
	}
	if out.group == "" {
		out.remote = cmp.Or(parseRange(r.RemotePrefix), out.family.everyone())
	}
	for resource, value := range p.groups {
		if group, ok := value.Peek(); ok && group.ID == out.group {
			out.group = resource
		}
	}
	return out
}
