package cloudsim

import (
	"cmp"
	"net/netip"
	"slices"
)

type member struct {
	part
	Address        string   `json:"address"`
	Port           int      `json:"protocol_port"`
	SubnetID       nullable `json:"subnet_id"`
	Weight         int      `json:"weight"`
	Backup         bool     `json:"backup"`
	MonitorAddress nullable `json:"monitor_address"`
	MonitorPort    *int     `json:"monitor_port"`
}

type memberFields struct {
	partFields
	Weight         optional[int]      `json:"weight"`
	Backup         optional[bool]     `json:"backup"`
	MonitorAddress optional[nullable] `json:"monitor_address"`
	MonitorPort    optional[*int]     `json:"monitor_port"`
}

type memberRequest struct {
	memberFields
	Address  netip.Addr `json:"address"`
	Port     int        `json:"protocol_port"`
	SubnetID nullable   `json:"subnet_id"`
}

func (f memberFields) assign(m *member) error {
	f.Weight.assign(&m.Weight)
	f.Backup.assign(&m.Backup)
	f.MonitorAddress.assign(&m.MonitorAddress)
	f.MonitorPort.assign(&m.MonitorPort)
	if m.balancer.Provider == ovn && (m.MonitorAddress != "" || m.MonitorPort != nil) {
		return errUnsupported(m.balancer, "OVN Load Balancer does not support different member monitor address or port.")
	}
	return cmp.Or(f.partFields.assign(&m.part), checkBetween("weight", m.Weight, 0, 256))
}

func (o *octavia) memberKind() partKind[*member] {
	return partKind[*member]{
		rows: &o.members, key: "member", title: "Member",
		within: func(r *request) (func(*member) bool, error) {
			p, err := findPart(r, &o.pools, "Pool", r.PathValue("pool"))
			return func(m *member) bool { return m.pool == p }, err
		},
		create:  o.createMember,
		update:  func(r *request, m *member) error { return updatePart[memberFields](r, "member", m) },
		destroy: o.destroyMember,
	}
}

func (o *octavia) createMember(r *request) (*member, error) {
	var in memberRequest
	p, err := o.findOpenPool(r, r.PathValue("pool"))
	if err := cmp.Or(r.decode("member", &in), err); err != nil {
		return nil, err
	}
	m, err := o.buildMember(r, p, in)
	if err := cmp.Or(err, p.checkNewMember(in), o.checkQuota(p.ProjectID, map[string]int{"member": 1})); err != nil {
		return nil, err
	}
	p.Members = append(p.Members, m)
	o.provision(&m.part, "PENDING_CREATE", nil)
	return o.members.add(m), nil
}

func (o *octavia) buildMember(r *request, p *pool, in memberRequest) (*member, error) {
	lb := p.balancer
	switch {
	case !in.Address.IsValid():
		return nil, badRequest("Invalid input for field/attribute address. Mandatory field missing.")
	case lb.Provider == ovn && in.Address.Is4() != netip.MustParseAddr(lb.VIPAddress).Is4():
		return nil, errUnsupported(lb, "OVN provider does not support mixing IPv4/IPv6 configuration within the same Load Balancer.")
	}
	if in.SubnetID != "" {
		if _, err := o.cloud.neutron.subnets.find(r, string(in.SubnetID)); err != nil {
			return nil, badRequest("Subnet %s not found.", in.SubnetID)
		}
	}
	m := &member{part: o.newPart(lb), Address: in.Address.String(), Port: in.Port, SubnetID: in.SubnetID, Weight: 1}
	m.pool = p
	return m, cmp.Or(checkBetween("protocol_port", in.Port, 1, 65535), in.assign(m))
}

// memberAt goes by address and port, which are a member's identity in its pool.
func (p *pool) memberAt(in memberRequest) *member {
	if i := slices.IndexFunc(p.Members, func(m *member) bool { return m.Port == in.Port && m.Address == in.Address.String() }); i >= 0 {
		return p.Members[i]
	}
	return nil
}

func (p *pool) checkNewMember(in memberRequest) error {
	if p.memberAt(in) != nil {
		return conflict("Duplicate member with address %s and protocol_port %d.", in.Address, in.Port)
	}
	return nil
}

// replaceMembers is the batch update: it creates, updates and deletes, so that the pool has the members given.
func (o *octavia) replaceMembers(r *request) (reply, error) {
	var in []memberRequest
	p, err := o.findOpenPool(r, r.PathValue("pool"))
	if err := cmp.Or(r.decode("members", &in), err); err != nil {
		return reply{}, err
	}
	var added pool
	kept := map[*member]memberRequest{}
	for _, want := range in {
		m, err := o.buildMember(r, p, want)
		if err := cmp.Or(err, added.checkNewMember(want)); err != nil {
			return reply{}, err
		}
		if old := p.memberAt(want); old != nil {
			kept[old] = want
		} else {
			added.Members = append(added.Members, m)
		}
	}
	var dropped []*member
	if !r.flag("additive_only") {
		dropped = slices.DeleteFunc(slices.Clone(p.Members), func(m *member) bool { _, stays := kept[m]; return stays })
	}
	if err := o.checkQuota(p.ProjectID, map[string]int{"member": len(added.Members) - len(dropped)}); err != nil {
		return reply{}, err
	}
	for m, want := range kept {
		_ = want.assign(m) // buildMember has accepted these fields.
		m.Provisioning = "PENDING_UPDATE"
	}
	for _, m := range added.Members {
		p.Members = append(p.Members, o.members.add(m))
	}
	for _, m := range dropped {
		m.Provisioning = "PENDING_DELETE"
	}
	o.provision(&p.part, "PENDING_UPDATE", func() {
		for _, m := range dropped {
			o.destroyMember(m)
		}
	})
	return accepted(nil)
}

func (o *octavia) destroyMember(m *member) {
	m.pool.Members = without(m.pool.Members, m)
	o.members.remove(m)
}
