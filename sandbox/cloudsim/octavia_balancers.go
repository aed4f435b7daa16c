package cloudsim

import (
	"cmp"
	"net/netip"
	"slices"
)

const (
	amphora = "amphora"
	ovn     = "ovn"
)

type balancer struct {
	part
	Description  string               `json:"description"`
	Provider     string               `json:"provider"`
	VIPAddress   string               `json:"vip_address"`
	VIPPortID    string               `json:"vip_port_id"`
	VIPSubnetID  string               `json:"vip_subnet_id"`
	VIPNetworkID string               `json:"vip_network_id"`
	MoreVIPs     array[additionalVIP] `json:"additional_vips"`
	Listeners    refs[*listener]      `json:"listeners"`
	Pools        refs[*pool]          `json:"pools"`

	// ownPorts and group are what Octavia made in Neutron, and so deletes.
	ownPorts []*port
	group    *securityGroup
}

type additionalVIP struct {
	SubnetID string     `json:"subnet_id"`
	Address  netip.Addr `json:"ip_address"`
}

type balancerFields struct {
	partFields
	Description optional[string] `json:"description"`
}

func (f balancerFields) assign(lb *balancer) error {
	f.Description.assign(&lb.Description)
	return cmp.Or(f.partFields.assign(&lb.part), checkLength("description", lb.Description))
}

type balancerRequest struct {
	balancerFields
	Provider  string            `json:"provider"`
	Address   netip.Addr        `json:"vip_address"`
	PortID    string            `json:"vip_port_id"`
	SubnetID  string            `json:"vip_subnet_id"`
	NetworkID string            `json:"vip_network_id"`
	MoreVIPs  []additionalVIP   `json:"additional_vips"`
	Listeners []listenerRequest `json:"listeners"`
	Pools     []poolRequest     `json:"pools"`
}

// parts are the balancer and everything in it.
func (lb *balancer) parts() []*part {
	all := append([]*part{&lb.part}, mapped(lb.Listeners, (*listener).base)...)
	for _, p := range lb.Pools {
		all = append(append(all, &p.part), mapped(p.Members, (*member).base)...)
		if p.monitor != nil {
			all = append(all, &p.monitor.part)
		}
	}
	return all
}

// BreakBalancer puts the balancers of this name or ID in ERROR, in which they can only be deleted.
// It reports whether there were any.
func (c *Cloud) BreakBalancer(nameOrID string) (found bool) {
	c.locked(func() {
		for lb := range c.octavia.balancers.all() {
			if lb.ID == nameOrID || lb.Name == nameOrID {
				lb.Provisioning, found = "ERROR", true
			}
		}
	})
	return found
}

func (o *octavia) balancerKind() partKind[*balancer] {
	return partKind[*balancer]{
		rows: &o.balancers, key: "loadbalancer", title: "Load Balancer",
		create: o.createBalancer,
		update: func(r *request, lb *balancer) error { return updatePart[balancerFields](r, "loadbalancer", lb) },
		inUse: func(r *request, lb *balancer) error {
			if len(lb.Listeners)+len(lb.Pools) > 0 && !r.flag("cascade") {
				return badRequest("Validation failure: Cannot delete Load Balancer %s with children", lb.ID)
			}
			return nil
		},
		destroy: o.destroyBalancer,
	}
}

// updatePart applies the request's fields to a copy, and keeps that only if it is valid.
func updatePart[Fields interface{ assign(*T) error }, T any](r *request, key string, v *T) error {
	var in Fields
	if err := r.decode(key, &in); err != nil {
		return err
	}
	changed := *v
	if err := in.assign(&changed); err != nil {
		return err
	}
	*v = changed
	return nil
}

func (o *octavia) createBalancer(r *request) (*balancer, error) {
	var in balancerRequest
	if err := r.decode("loadbalancer", &in); err != nil {
		return nil, err
	}
	providers := o.cloud.opts.OctaviaProviders
	lb := &balancer{Provider: cmp.Or(in.Provider, providers[0])}
	lb.ProjectID = cmp.Or(in.ProjectID, r.project())
	lb.part = o.newPart(lb)
	switch {
	case !r.owns(lb.ProjectID):
		return nil, errOctaviaPolicy()
	case !slices.Contains(providers, lb.Provider):
		return nil, badRequest("Provider '%s' is not enabled.", lb.Provider)
	case lb.Provider == ovn && len(in.MoreVIPs) > 0:
		return nil, errUnsupported(lb, "additional VIPs")
	}
	if err := cmp.Or(in.assign(lb), o.checkQuota(lb.ProjectID, map[string]int{"load_balancer": 1})); err != nil {
		return nil, err
	}
	vip, err := o.resolveVIP(r, lb, &in)
	if err != nil {
		return nil, err
	}
	if err := o.populate(r, lb, &in); err != nil {
		return nil, err // As in Zed, a VIP port that was just made is left behind.
	}
	if lb.Provider == amphora {
		// Zed's worker overlooks what a new balancer holds.
		for _, p := range lb.parts()[1:] {
			p.forgotten = true
		}
		if err := o.plugAmphora(lb, vip); err != nil {
			o.unplug(lb)
			return nil, err
		}
	}
	for _, l := range lb.Listeners {
		o.listeners.add(l)
	}
	for _, p := range lb.Pools {
		o.register(p)
	}
	o.provision(&lb.part, "PENDING_CREATE", nil)
	return o.balancers.add(lb), nil
}

// populate builds what the request has inside the balancer. A listener may name a pool that is defined elsewhere in it.
func (o *octavia) populate(r *request, lb *balancer, in *balancerRequest) error {
	wanted := in.Pools
	for _, l := range in.Listeners {
		if l.DefaultPool != nil && (l.DefaultPool.Protocol != "" || l.DefaultPool.Name.value == "") {
			wanted = append(wanted, *l.DefaultPool)
		}
	}
	byName, more := map[string]*pool{}, map[string]int{"listener": len(in.Listeners), "pool": len(wanted)}
	for _, want := range wanted {
		if name := want.Name.value; name == "" || byName[name] != nil {
			return badRequest("Validation failure: Pools must be named, and their names unique, when creating a fully populated loadbalancer.")
		}
		p, err := o.buildPool(r, lb, want)
		if err != nil {
			return err
		}
		lb.Pools, byName[p.Name] = append(lb.Pools, p), p
		p.count(more)
	}
	for _, want := range in.Listeners {
		var p *pool
		if want.DefaultPool != nil {
			if p = byName[want.DefaultPool.Name.value]; p == nil {
				return badRequest("Validation failure: Pool \"%s\" was referenced but no full definition was found.", want.DefaultPool.Name.value)
			}
		}
		l, err := o.buildListener(lb, want, p)
		if err != nil {
			return err
		}
		lb.Listeners = append(lb.Listeners, l)
		l.setPool(p)
	}
	return o.checkQuota(lb.ProjectID, more)
}

// resolveVIP takes the caller's port, or makes one.
func (o *octavia) resolveVIP(r *request, lb *balancer, in *balancerRequest) (*port, error) {
	var p *port
	var err error
	if in.PortID == "" {
		p, err = o.addVIPPort(r, lb, in)
	} else if p, err = o.cloud.neutron.ports.find(r, in.PortID); err != nil {
		err = badRequest("Port %s not found.", in.PortID)
	}
	if err != nil {
		return nil, err
	}
	fits := slices.DeleteFunc(slices.Clone(p.FixedIPs), func(ip fixedIP) bool {
		return in.SubnetID != "" && ip.SubnetID != in.SubnetID || in.Address.IsValid() && ip.Address != in.Address
	})
	if len(fits) == 0 || len(fits) > 1 && in.SubnetID == "" && !in.Address.IsValid() {
		return nil, badRequest("Validation failure: VIP port's subnet could not be determined. Please specify either a VIP subnet or address.")
	}
	lb.VIPPortID, lb.VIPNetworkID, lb.VIPSubnetID, lb.VIPAddress = p.ID, p.NetworkID, fits[0].SubnetID, fits[0].Address.String()
	for _, ip := range p.FixedIPs {
		if ip != fits[0] && slices.ContainsFunc(in.MoreVIPs, func(more additionalVIP) bool { return more.SubnetID == ip.SubnetID }) {
			lb.MoreVIPs = append(lb.MoreVIPs, additionalVIP{ip.SubnetID, ip.Address})
		}
	}
	return p, nil
}

func (o *octavia) addVIPPort(r *request, lb *balancer, in *balancerRequest) (*port, error) {
	neutron := o.cloud.neutron
	if in.SubnetID == "" {
		if in.NetworkID == "" {
			return nil, badRequest("Validation failure: VIP must contain one of: vip_port_id, vip_network_id, vip_subnet_id.")
		}
		net, err := neutron.networks.find(r, in.NetworkID)
		if err != nil || len(net.subnets) == 0 {
			return nil, badRequest("Network %s not found, or it does not contain a subnet.", in.NetworkID)
		}
		in.SubnetID = slices.MinFunc(net.subnets, func(a, b *subnet) int { return a.IPVersion - b.IPVersion }).ID
	}
	s, err := neutron.subnets.find(r, in.SubnetID)
	if err != nil {
		return nil, badRequest("Subnet %s not found.", in.SubnetID)
	}
	addresses := []fixedIP{{SubnetID: s.ID, Address: in.Address}}
	for _, more := range in.MoreVIPs {
		addresses = append(addresses, fixedIP{SubnetID: more.SubnetID, Address: more.Address})
	}
	fields := portFields{Name: given("ovn-lb-vip-" + lb.ID), FixedIPs: given(addresses)}
	if lb.Provider == amphora {
		fields.Name, fields.AdminStateUp = given("octavia-lb-"+lb.ID), given(false)
		fields.DeviceOwner, fields.DeviceID = given("Octavia"), given("lb-"+lb.ID)
	}
	if err := neutron.checkQuota(lb.ProjectID, "port", 1); err != nil {
		return nil, err
	}
	p, err := neutron.addPort(newPort(neutron.newStandard(lb.ProjectID), s.network), fields)
	if err == nil {
		lb.ownPorts = append(lb.ownPorts, p)
	}
	return p, err
}

// plugAmphora gives the amphora a port of the service's project on the VIP's subnet, which keeps the subnet in use.
// The VIP's port, even the caller's own, loses its groups to one that the caller cannot see.
func (o *octavia) plugAmphora(lb *balancer, vip *port) error {
	neutron := o.cloud.neutron
	p, err := neutron.addPort(newPort(neutron.newStandard(serviceProject), vip.network), portFields{
		Name: given("octavia-lb-vrrp-" + newID()), DeviceOwner: given("compute:" + zones[0]), DeviceID: given(newID()),
		FixedIPs: given([]fixedIP{{SubnetID: lb.VIPSubnetID}}),
	})
	if err != nil {
		return err
	}
	p.Status, lb.ownPorts = "ACTIVE", append(lb.ownPorts, p)
	if vip.PortSecurity {
		lb.group = neutron.addGroup(&securityGroup{standard: neutron.newStandard(serviceProject), Name: "lb-" + lb.ID, Stateful: true})
		vip.Groups, p.Groups = []string{lb.group.ID}, []string{lb.group.ID}
		p.Pairs = []addressPair{{lb.VIPAddress, p.MAC}}
		neutron.touch(vip)
	}
	return nil
}

func (o *octavia) unplug(lb *balancer) {
	neutron := o.cloud.neutron
	for _, p := range lb.ownPorts {
		if _, exists := neutron.ports.get(p.ID); exists {
			neutron.destroyPort(p)
		}
	}
	if lb.group == nil {
		return
	}
	if vip, exists := neutron.ports.get(lb.VIPPortID); exists {
		vip.Groups = without(vip.Groups, lb.group.ID)
		neutron.touch(vip)
	}
	neutron.destroyGroup(lb.group)
}

func (o *octavia) destroyBalancer(lb *balancer) {
	for _, l := range slices.Clone(lb.Listeners) {
		o.destroyListener(l)
	}
	for _, p := range slices.Clone(lb.Pools) {
		o.destroyPool(p)
	}
	o.unplug(lb)
	o.balancers.remove(lb)
}
