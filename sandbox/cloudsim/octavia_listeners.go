package cloudsim

import (
	"cmp"
	"net/netip"
	"slices"
)

type listener struct {
	part
	Description     string          `json:"description"`
	Protocol        string          `json:"protocol"`
	Port            int             `json:"protocol_port"`
	ConnectionLimit int             `json:"connection_limit"`
	AllowedCIDRs    []netip.Prefix  `json:"allowed_cidrs"`
	ClientTimeout   int             `json:"timeout_client_data"`
	ConnectTimeout  int             `json:"timeout_member_connect"`
	MemberTimeout   int             `json:"timeout_member_data"`
	InspectTimeout  int             `json:"timeout_tcp_inspect"`
	DefaultPoolID   nullable        `json:"default_pool_id"`
	Balancers       refs[*balancer] `json:"loadbalancers"`

	pool *pool
}

type listenerFields struct {
	partFields
	Description     optional[string]         `json:"description"`
	ConnectionLimit optional[int]            `json:"connection_limit"`
	AllowedCIDRs    optional[[]netip.Prefix] `json:"allowed_cidrs"`
	ClientTimeout   optional[int]            `json:"timeout_client_data"`
	ConnectTimeout  optional[int]            `json:"timeout_member_connect"`
	MemberTimeout   optional[int]            `json:"timeout_member_data"`
	InspectTimeout  optional[int]            `json:"timeout_tcp_inspect"`
	DefaultPoolID   optional[string]         `json:"default_pool_id"`
}

type listenerRequest struct {
	listenerFields
	BalancerID string `json:"loadbalancer_id"`
	Protocol   string `json:"protocol"`
	Port       int    `json:"protocol_port"`
	// DefaultPool is for a listener inside a new balancer.
	DefaultPool *poolRequest `json:"default_pool"`
}

// maxTimeout is 24 days, in milliseconds.
const maxTimeout = 24 * 24 * 3600 * 1000

func (f listenerFields) assign(l *listener) error {
	f.Description.assign(&l.Description)
	f.ConnectionLimit.assign(&l.ConnectionLimit)
	f.ClientTimeout.assign(&l.ClientTimeout)
	f.ConnectTimeout.assign(&l.ConnectTimeout)
	f.MemberTimeout.assign(&l.MemberTimeout)
	f.InspectTimeout.assign(&l.InspectTimeout)
	if f.AllowedCIDRs.given {
		l.AllowedCIDRs = nil
	}
	lb := l.balancer
	for _, cidr := range f.AllowedCIDRs.value {
		sameFamily := func(vip additionalVIP) bool { return vip.Address.Is4() == cidr.Addr().Is4() }
		if lb.Provider == ovn {
			return errUnsupported(lb, "OVN provider does not support allowed_cidrs option")
		}
		if !sameFamily(additionalVIP{Address: netip.MustParseAddr(lb.VIPAddress)}) && !slices.ContainsFunc(lb.MoreVIPs, sameFamily) {
			return badRequest("Validation failure: CIDR %s IP version incompatible with all VIPs IP version.", cidr)
		}
		l.AllowedCIDRs = append(l.AllowedCIDRs, cidr.Masked())
	}
	// Octavia keeps them as a set.
	slices.SortFunc(l.AllowedCIDRs, func(a, b netip.Prefix) int { return cmp.Compare(a.String(), b.String()) })
	l.AllowedCIDRs = slices.Compact(l.AllowedCIDRs)
	return cmp.Or(
		f.partFields.assign(&l.part), checkLength("description", l.Description),
		checkBetween("timeout_client_data", l.ClientTimeout, 0, maxTimeout), checkBetween("timeout_member_data", l.MemberTimeout, 0, maxTimeout),
		checkBetween("timeout_member_connect", l.ConnectTimeout, 0, maxTimeout), checkBetween("timeout_tcp_inspect", l.InspectTimeout, 0, maxTimeout),
	)
}

func (o *octavia) listenerKind() partKind[*listener] {
	return partKind[*listener]{
		rows: &o.listeners, key: "listener", title: "Listener", filters: byBalancer[*listener](),
		create: o.createListener,
		update: func(r *request, l *listener) error {
			var in listenerFields
			if err := r.decode("listener", &in); err != nil {
				return err
			}
			p, err := l.balancer.findPool(in.DefaultPoolID.value)
			if err := cmp.Or(err, l.checkPool(p)); err != nil {
				return err
			}
			if err := updatePart[listenerFields](r, "listener", l); err != nil {
				return err
			}
			if in.DefaultPoolID.given {
				l.setPool(p)
			}
			return nil
		},
		destroy: o.destroyListener,
	}
}

func (o *octavia) createListener(r *request) (*listener, error) {
	var in listenerRequest
	if err := r.decode("listener", &in); err != nil {
		return nil, err
	}
	if in.DefaultPool != nil {
		return nil, badRequest("Validation failure: default_pool is taken only inside a new load balancer.")
	}
	lb, err := findParent(r, &o.balancers, "Load Balancer", in.BalancerID)
	if err != nil {
		return nil, err
	}
	p, err := lb.findPool(in.DefaultPoolID.value)
	if err != nil {
		return nil, err
	}
	l, err := o.buildListener(lb, in, p)
	if err := cmp.Or(err, o.checkQuota(lb.ProjectID, map[string]int{"listener": 1})); err != nil {
		return nil, err
	}
	lb.Listeners = append(lb.Listeners, l)
	l.setPool(p)
	o.provision(&l.part, "PENDING_CREATE", nil)
	return o.listeners.add(l), nil
}

// buildListener returns a valid listener that nothing refers to yet. Its pool may be nil.
func (o *octavia) buildListener(lb *balancer, in listenerRequest, p *pool) (*listener, error) {
	l := &listener{
		part: o.newPart(lb), Protocol: in.Protocol, Port: in.Port, ConnectionLimit: unlimited,
		ClientTimeout: 50_000, ConnectTimeout: 5000, MemberTimeout: 50_000, Balancers: refs[*balancer]{lb},
	}
	err := cmp.Or(lb.checkProtocol(l.Protocol), checkBetween("protocol_port", l.Port, 1, 65535), in.assign(l), l.checkPool(p))
	if err != nil {
		return nil, err
	}
	for _, other := range lb.Listeners {
		if other.Port == l.Port && transport(other.Protocol) == transport(l.Protocol) {
			return nil, conflict("Another Listener on this Load Balancer is already using protocol %s and protocol_port %d.", l.Protocol, l.Port)
		}
	}
	return l, nil
}

func (lb *balancer) checkProtocol(protocol string, more ...string) error {
	if err := checkChoice("protocol", protocol, append(more, "TCP", "UDP", "SCTP", "HTTP", "HTTPS")...); err != nil {
		return err
	}
	if lb.Provider == ovn && protocol != transport(protocol) {
		return errUnsupported(lb, "OVN provider does not support "+protocol+" protocol")
	}
	return nil
}

func transport(protocol string) string {
	if protocol == "UDP" || protocol == "SCTP" {
		return protocol
	}
	return "TCP"
}

// findPool gives nil for no ID.
func (lb *balancer) findPool(id string) (*pool, error) {
	if i := slices.IndexFunc(lb.Pools, func(p *pool) bool { return p.ID == id }); i >= 0 {
		return lb.Pools[i], nil
	}
	if id != "" {
		return nil, notFound("Pool %s not found.", id)
	}
	return nil, nil
}

func (l *listener) checkPool(p *pool) error {
	if p != nil && (transport(p.Protocol) != transport(l.Protocol) || l.Protocol == "HTTP" && (p.Protocol == "TCP" || p.Protocol == "HTTPS")) {
		return badRequest("Validation failure: The pool protocol '%s' is invalid while the listener protocol is '%s'.", p.Protocol, l.Protocol)
	}
	return nil
}

func (l *listener) setPool(p *pool) {
	if l.pool != nil {
		l.pool.Listeners = without(l.pool.Listeners, l)
	}
	if l.pool, l.DefaultPoolID = p, ""; p != nil {
		l.DefaultPoolID, p.Listeners = nullable(p.ID), append(p.Listeners, l)
	}
}

// destroyListener leaves the pool in the balancer.
func (o *octavia) destroyListener(l *listener) {
	l.setPool(nil)
	l.balancer.Listeners = without(l.balancer.Listeners, l)
	o.listeners.remove(l)
}
