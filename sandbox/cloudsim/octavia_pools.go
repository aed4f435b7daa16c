package cloudsim

import (
	"cmp"
	"slices"
)

type pool struct {
	part
	Description string          `json:"description"`
	Protocol    string          `json:"protocol"`
	Algorithm   string          `json:"lb_algorithm"`
	MonitorID   nullable        `json:"healthmonitor_id"`
	Balancers   refs[*balancer] `json:"loadbalancers"`
	Listeners   refs[*listener] `json:"listeners"`
	Members     refs[*member]   `json:"members"`

	monitor *monitor
}

type poolFields struct {
	partFields
	Description optional[string] `json:"description"`
	Algorithm   optional[string] `json:"lb_algorithm"`
}

type poolRequest struct {
	poolFields
	BalancerID string          `json:"loadbalancer_id"`
	ListenerID string          `json:"listener_id"`
	Protocol   string          `json:"protocol"`
	Members    []memberRequest `json:"members"`
	Monitor    *monitorRequest `json:"healthmonitor"`
}

func (f poolFields) assign(p *pool) error {
	f.Description.assign(&p.Description)
	f.Algorithm.assign(&p.Algorithm)
	err := cmp.Or(f.partFields.assign(&p.part), checkLength("description", p.Description),
		checkChoice("lb_algorithm", p.Algorithm, "ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT"))
	// OVN has this one algorithm, and an amphora has all the others.
	if err == nil && (p.balancer.Provider == ovn) != (p.Algorithm == "SOURCE_IP_PORT") {
		return errUnsupported(p.balancer, "the "+p.Algorithm+" algorithm")
	}
	return err
}

func (o *octavia) poolKind() partKind[*pool] {
	return partKind[*pool]{
		rows: &o.pools, key: "pool", title: "Pool", filters: byBalancer[*pool](),
		create: o.createPool, update: updatePool, destroy: o.destroyPool,
	}
}

// updatePool touches the pool's listeners too.
func updatePool(r *request, p *pool) error {
	if err := updatePart[poolFields](r, "pool", p); err != nil {
		return err
	}
	for _, l := range p.Listeners {
		l.Provisioning = "PENDING_UPDATE"
	}
	return nil
}

func (o *octavia) createPool(r *request) (*pool, error) {
	var in poolRequest
	if err := r.decode("pool", &in); err != nil {
		return nil, err
	}
	var l *listener
	var err error
	switch {
	case in.ListenerID != "":
		if l, err = findParent(r, &o.listeners, "Listener", in.ListenerID); err != nil {
			return nil, err
		}
		if l.pool != nil {
			return nil, conflict("A default pool for this listener already exists.")
		}
		in.BalancerID = l.balancer.ID
	case in.BalancerID == "":
		return nil, badRequest("Validation failure: Must provide at least one of: loadbalancer_id, listener_id")
	}
	lb, err := findParent(r, &o.balancers, "Load Balancer", in.BalancerID)
	if err != nil {
		return nil, err
	}
	p, err := o.buildPool(r, lb, in)
	if err != nil {
		return nil, err
	}
	if err := o.checkQuota(lb.ProjectID, p.count(map[string]int{"pool": 1})); err != nil {
		return nil, err
	}
	if l != nil {
		if err := l.checkPool(p); err != nil {
			return nil, err
		}
		l.setPool(p)
	}
	lb.Pools = append(lb.Pools, p)
	o.register(p)
	o.provision(&p.part, "PENDING_CREATE", nil)
	return p, nil
}

// findOpenPool finds a pool whose members and monitor may change now.
func (o *octavia) findOpenPool(r *request, id string) (*pool, error) {
	p, err := findPart(r, &o.pools, "Pool", id)
	if err != nil {
		return nil, err
	}
	inside := part{balancer: p.balancer, pool: p}
	return p, inside.checkMutable()
}

// buildPool returns a valid pool, with its members and monitor, that nothing refers to yet.
func (o *octavia) buildPool(r *request, lb *balancer, in poolRequest) (*pool, error) {
	p := &pool{part: o.newPart(lb), Protocol: in.Protocol, Balancers: refs[*balancer]{lb}}
	if err := cmp.Or(lb.checkProtocol(p.Protocol, "PROXY", "PROXYV2"), in.assign(p)); err != nil {
		return nil, err
	}
	for _, want := range in.Members {
		m, err := o.buildMember(r, p, want)
		if err := cmp.Or(err, p.checkNewMember(want)); err != nil {
			return nil, err
		}
		p.Members = append(p.Members, m)
	}
	if in.Monitor != nil {
		m, err := o.buildMonitor(p, *in.Monitor)
		if err != nil {
			return nil, err
		}
		p.monitor, p.MonitorID = m, nullable(m.ID)
	}
	return p, nil
}

// count adds what is in the pool to counts by quota resource.
func (p *pool) count(counts map[string]int) map[string]int {
	counts["member"] += len(p.Members)
	if p.monitor != nil {
		counts["health_monitor"]++
	}
	return counts
}

func (o *octavia) register(p *pool) {
	o.pools.add(p)
	for _, m := range p.Members {
		o.members.add(m)
	}
	if p.monitor != nil {
		o.monitors.add(p.monitor)
	}
}

func (o *octavia) destroyPool(p *pool) {
	for _, l := range slices.Clone(p.Listeners) {
		l.setPool(nil)
	}
	for _, m := range p.Members {
		o.members.remove(m)
	}
	if p.monitor != nil {
		o.monitors.remove(p.monitor)
	}
	p.balancer.Pools = without(p.balancer.Pools, p)
	o.pools.remove(p)
}
