package openstack

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// planPortSecurity is done when a port has the right groups and address pairs.
func (p *planner) planPortSecurity(pt *port) engine.Need {
	if pt.groups == nil {
		return pt.made
	}
	vips := engine.Gather(each(pt.holds, (*port).addressValue))
	// A group that came after the port was observed may be a new Service's.
	correction := func(current rest.Port) rest.Fields {
		return p.portCorrection(current, append(without(current.Groups, pt.old.Groups), pt.groups.Get()...), slices.Concat(vips.Get()...))
	}
	var wrong []string
	switch {
	case pt.exists && !engine.Pending(pt.groups, vips):
		wrong = slices.Sorted(maps.Keys(correction(pt.old)))
	case pt.exists && engine.Pending(pt.groups):
		wrong = []string{"security_groups"}
	}
	if engine.Pending(vips) {
		wrong = append(wrong, "allowed_address_pairs")
	}
	if len(wrong) == 0 {
		return pt.made
	}
	step := stepTo(engine.Update, kindPort, pt.name, strings.ReplaceAll(joined(wrong), "_", " "), pt.made, pt.groups, vips)
	if !pt.exists {
		step.Changes = nil // part of its creation
	}
	return p.g.Do(step, func(ctx context.Context) (err error) {
		current := pt.made.Get()
		if pt.exists { // others may have added pairs since it was observed
			if current, err = p.api.Ports.Get(ctx, current.ID); err != nil {
				return err
			}
		}
		if fields := correction(current); len(fields) > 0 {
			_, err = p.api.Ports.Update(ctx, current.ID, fields)
		}
		return p.explainPolicy(pt, err)
	})
}

// portCorrection is the update that gives a port these groups and VIPs. It
// leaves what controllers in the cluster add: other pairs, and the groups of Services.
func (p *planner) portCorrection(current rest.Port, groups []string, vips []netip.Addr) rest.Fields {
	fields := rest.Fields{}
	if current.PortSecurity != nil && !*current.PortSecurity {
		fields["port_security_enabled"] = true
	}
	ofServices := filter(current.Groups, func(id string) bool {
		group, _ := byID(p.o.project.groups, id)
		return strings.HasPrefix(group.Name, "lb-sg-")
	})
	if groups = distinct(slices.Concat(groups, ofServices)); !sameSet(groups, current.Groups) {
		fields["security_groups"] = groups
	}

	single := func(pair rest.AddressPair) netip.Addr {
		if r := parseRange(pair.Address); r.IsSingleIP() {
			return r.Addr()
		}
		return netip.Addr{}
	}
	stale := without(p.oldVIPs, vips)
	kept := filter(current.Pairs, func(pair rest.AddressPair) bool { return !slices.Contains(stale, single(pair)) })
	if absent := without(vips, each(kept, single)); len(absent) > 0 || len(kept) < len(current.Pairs) {
		fields["allowed_address_pairs"] = append(each(absent, pairFor), kept...)
	}
	return fields
}
