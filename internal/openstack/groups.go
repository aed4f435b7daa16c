package openstack

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kubestead/api"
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
		p.groups[resource] = ensure(p, p.o.groups, creation[rest.SecurityGroup]{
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
		if err := p.api.Rules.CreateAll(ctx, each(absent, func(r wantedRule) rest.Rule { return p.spell(group.ID, r) })); err != nil {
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
	wanted, present := p.wantedRules()[resource], each(have, p.normalise)
	absent = filter(wanted, func(w wantedRule) bool { return !slices.Contains(present, w.rule) })
	stale = filter(have, func(r rest.Rule) bool {
		return p.markOf(r).cluster == p.name && !slices.ContainsFunc(wanted, func(w wantedRule) bool { return w.rule == p.normalise(r) })
	})
	return absent, stale
}

func (p *planner) spell(groupID string, r wantedRule) rest.Rule {
	out := rest.Rule{
		Header: rest.Header{Description: p.markFor("rule/" + r.purpose)}, GroupID: groupID,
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

func (p *planner) normalise(r rest.Rule) rule {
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

func (t traffic) String() string {
	switch {
	case t.protocol == anyProtocol:
		return "everything"
	case t.protocol == vrrp:
		return "vrrp"
	case t.min == 0:
		return t.protocol
	case t.max == t.min || t.protocol == icmp || t.protocol == icmpv6:
		return t.protocol + "/" + strconv.Itoa(t.min)
	}
	return fmt.Sprintf("%s/%d-%d", t.protocol, t.min, t.max)
}

func (r rule) String() string {
	way, far := "from", r.remote.String()
	if r.outbound {
		way = "to"
	}
	if r.group != "" {
		far = r.group
	}
	return fmt.Sprintf("%s %s %s", r.traffic, way, far)
}

func (p *planner) describeCorrection(absent []wantedRule, pending int, stale []rest.Rule) string {
	var parts []string
	for _, r := range absent {
		parts = append(parts, fmt.Sprintf("allow %s (%s)", r.rule, r.purpose))
	}
	if pending > 0 {
		parts = append(parts, "allow the API from the nodes' new public address")
	}
	for _, r := range stale {
		parts = append(parts, fmt.Sprintf("stop %s", p.normalise(r)))
	}
	return joined(distinct(parts))
}

// openPorts describes what anybody may connect to, by our rules or by those that others put on the nodes.
func (p *planner) openPorts() []string {
	var open []string
	note := func(r rule, where string) {
		if !r.outbound && r.remote.Bits() == 0 && r.protocol != icmp && r.protocol != icmpv6 {
			open = append(open, fmt.Sprintf("%s %s", r.traffic, where))
		}
	}
	noteOthers := func(group rest.SecurityGroup) {
		for _, r := range group.Rules {
			if p.markOf(r).cluster != p.name {
				note(p.normalise(r), "by a rule of yours in the security group "+group.Name)
			}
		}
	}
	if e := p.apiEndpoint; p.spec.API.LoadBalancer == api.BalancerOctavia && (isEveryone(ipv4, e.allowed) || isEveryone(ipv6, e.allowed)) {
		open = append(open, fmt.Sprintf("%s (api) on the load balancer", tcpPort(p.spec.API.Port)))
	}
	wanted := p.wantedRules()
	places := map[string]string{theNodes: "every node", theControlPlane: "the control plane", theIngress: "the ingress nodes", theServices: "the nodes that announce Services"}
	for _, resource := range slices.Sorted(maps.Keys(p.groups)) {
		for _, r := range wanted[resource] {
			note(r.rule, fmt.Sprintf("(%s) on %s", r.purpose, places[resource]))
		}
		group, _ := p.groups[resource].Peek()
		noteOthers(group)
	}
	for _, pl := range p.pools {
		for _, group := range pl.groups {
			noteOthers(group)
		}
	}
	return distinct(open)
}
