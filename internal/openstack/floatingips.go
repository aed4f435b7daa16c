package openstack

import (
	"context"
	"net/netip"
	"slices"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
)

// planFloatingIPs gives the endpoints and SSH their public addresses, and returns SSH's, or nil.
// Each is made on its own and attached later, so that it is known before the router is ready.
func (p *planner) planFloatingIPs() *engine.Value[facts.Entrance] {
	for _, e := range p.endpoints() {
		if target, ok := first(e.ports, (*port).hasIPv4); ok {
			if e.public = p.publicAddress(e); e.public != nil {
				e.attached = p.attach(e.public, p.named(e.name), target)
			}
		}
	}
	p.noteEgress()
	if p.spec.SSH.Access != api.AccessFloatingIP {
		return nil
	}
	ip, holder := p.ownFloatingIP(theSSH), p.entranceHolder()
	p.egress = append(p.egress, engine.Derive(func() netip.Addr { return ip.Get().Address }, ip))
	return engine.Derive(func() facts.Entrance {
		return facts.Entrance{Address: ip.Get().Address, Machine: holder.name}
	}, ip, p.attach(ip, p.named(theSSH), holder.ports[0]))
}

func isIPv4(s rest.Subnet) bool { return s.CIDR.Addr().Is4() }

func (pt *port) hasIPv4() bool { return slices.ContainsFunc(pt.segment.subnets, isIPv4) }

// publicAddress returns an endpoint's floating IP, or nil if it is to have none.
func (p *planner) publicAddress(e *endpoint) *engine.Value[rest.FloatingIP] {
	path := e.name + ".floatingIP"
	current, has := p.o.floatingIPOn(e.name)
	if !has {
		current, has = p.o.floatingIPs.get(e.name)
	}
	switch {
	case has && e.floatingIP.IsValid() && e.floatingIP != current.Address:
		p.refuse(path, "the endpoint has the floating IP %s, which cannot change", current.Address)
		return nil
	case has && (e.floatingIP.IsValid() || !p.o.floatingIPs.has(current.ID)):
		p.sweeper.spare(current)
		return engine.Known(current)
	case e.floatingIP.IsValid():
		return p.usersFloatingIP(path, e.floatingIP)
	case has || p.spec.OpenStack.ExternalNetwork != "":
		return p.ownFloatingIP(e.name)
	}
	return nil
}

func (p *planner) usersFloatingIP(path string, address netip.Addr) *engine.Value[rest.FloatingIP] {
	all := p.o.project.floatingIPs
	ip, ok := first(all, func(ip rest.FloatingIP) bool { return ip.Address == address })
	holder, _ := byID(p.o.project.ports, ip.PortID)
	switch owner := p.markOf(ip).cluster; {
	case !ok:
		p.refuse(path, "the project has no floating IP %s; make one with `openstack floating ip create`, or leave this out to get a new one", address)
	case owner != "":
		p.refuse(path, "%s belongs to the cluster %s, and is deleted with it; choose another", address, owner)
	case ip.PortID != "":
		holder.ID = ip.PortID
		p.refuse(path, "%s is in use by the port %s; detach it first, or choose another", address, describePort(holder))
	case p.external.ID != "" && ip.NetworkID != p.external.ID:
		p.refuse(path, "%s is not on the external network %s", address, called(p.external))
	default:
		return engine.Known(ip)
	}
	return nil
}

func (p *planner) ownFloatingIP(resource string) *engine.Value[rest.FloatingIP] {
	unresolved := p.external.ID == "" && p.spec.OpenStack.ExternalNetwork != ""
	if old, ok := p.o.floatingIPs.get(resource); ok && old.NetworkID != p.external.ID && !unresolved {
		p.refuseOtherExternal(old.NetworkID)
	}
	return p.ensure(p.o.floatingIPs, creation[rest.FloatingIP]{
		step: stepTo(engine.Create, kindFloatingIP, p.named(resource), "on "+p.external.Name, p.lull),
		in:   p.api.FloatingIPs, resource: resource, costs: map[quota]int{quotaFloatingIPs: 1},
		call: posting(p.api.FloatingIPs, func(head rest.Header) rest.FloatingIP {
			return rest.FloatingIP{Description: head.Description, NetworkID: p.external.ID}
		}),
	})
}

// attach is done when a floating IP leads to a port.
func (p *planner) attach(ip *engine.Value[rest.FloatingIP], name string, to *port) engine.Need {
	old, exists := ip.Peek()
	if exists && to.exists && old.PortID == to.old.ID {
		return engine.All()
	}
	p.checkRouted(to)
	addresses := to.addressValue()
	step := stepTo(engine.Update, kindFloatingIP, name, "attach "+old.Address.String()+" to "+to.name, ip, addresses, p.routed)
	step.Name = name + ": attach floating IP"
	if !exists {
		step.Changes = nil // part of its creation
	}
	return p.g.Do(step, func(ctx context.Context) error {
		fixed, _ := first(addresses.Get(), netip.Addr.Is4)
		_, err := p.api.FloatingIPs.Update(ctx, ip.Get().ID, rest.Fields{"port_id": to.made.Get().ID, "fixed_ip_address": fixed})
		return err
	})
}

// checkRouted explains an existing subnet that no floating IP can lead to.
func (p *planner) checkRouted(to *port) {
	subnet, ok := first(to.segment.subnets, isIPv4)
	if !ok || subnet.ID == "" || p.o.subnets.has(subnet.ID) {
		return
	}
	const path = "openstack.externalNetwork"
	const remedy = "add one, or remove openstack.externalNetwork and any floatingIP to use the subnet's own addresses"
	ids := routersOn(subnet, p.o.neighbours)
	leadsOut := func(id string) bool {
		router, visible := byID(p.o.project.routers, id)
		return !visible || router.Gateway.NetworkID != "" && (p.external.ID == "" || router.Gateway.NetworkID == p.external.ID)
	}
	switch {
	case slices.ContainsFunc(ids, leadsOut):
	case subnet.ProjectID == p.api.ProjectID:
		p.refuse(path, "floating IPs need a router between the subnet %s and the external network, and there is none; %s", called(subnet), remedy)
	default: // the routers on another project's subnet are hidden from us
		p.warn("%s: floating IPs need a router between the subnet %s and the external network, and none is visible; if there is none, %s", path, called(subnet), remedy)
	}
}

// entranceHolder keeps the SSH address where it is, unless that node does not answer and another might.
func (p *planner) entranceHolder() *node {
	controlPlane := p.pools[0].nodes
	ip, _ := p.o.floatingIPs.get(theSSH)
	holder, held := first(controlPlane, func(n *node) bool { return n.ports[0].exists && n.ports[0].old.ID == ip.PortID })
	if held && holder.kept && holder.server.Status != statusError && !p.opts.Unreachable(holder.name) {
		return holder
	}
	healthy := filter(controlPlane, func(n *node) bool { return isActive(n.server) && hasJoined(n.server) && !p.opts.Unreachable(n.name) })
	if len(healthy) > 0 {
		// One that is not about to be replaced saves moving the address again.
		return slices.MinFunc(healthy, func(a, b *node) int { return preferring(a.why == "", b.why == "") })
	}
	if held {
		return holder
	}
	return controlPlane[0]
}
