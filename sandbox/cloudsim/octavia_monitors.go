package cloudsim

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

type monitor struct {
	part
	Type           string      `json:"type"`
	Delay          int         `json:"delay"`
	Timeout        int         `json:"timeout"`
	MaxRetries     int         `json:"max_retries"`
	MaxRetriesDown int         `json:"max_retries_down"`
	Method         nullable    `json:"http_method"`
	Path           nullable    `json:"url_path"`
	ExpectedCodes  nullable    `json:"expected_codes"`
	Pools          refs[*pool] `json:"pools"`
}

type monitorFields struct {
	partFields
	Delay          optional[int]      `json:"delay"`
	Timeout        optional[int]      `json:"timeout"`
	MaxRetries     optional[int]      `json:"max_retries"`
	MaxRetriesDown optional[int]      `json:"max_retries_down"`
	Method         optional[nullable] `json:"http_method"`
	Path           optional[nullable] `json:"url_path"`
	ExpectedCodes  optional[nullable] `json:"expected_codes"`
}

type monitorRequest struct {
	monitorFields
	PoolID string `json:"pool_id"`
	Type   string `json:"type"`
}

func (f monitorFields) assign(m *monitor) error {
	f.Delay.assign(&m.Delay)
	f.Timeout.assign(&m.Timeout)
	f.MaxRetries.assign(&m.MaxRetries)
	f.MaxRetriesDown.assign(&m.MaxRetriesDown)
	f.Method.assign(&m.Method)
	f.Path.assign(&m.Path)
	f.ExpectedCodes.assign(&m.ExpectedCodes)
	if strings.HasPrefix(m.Type, "HTTP") {
		m.Method, m.Path, m.ExpectedCodes = cmp.Or(m.Method, "GET"), cmp.Or(m.Path, "/"), cmp.Or(m.ExpectedCodes, "200")
	} else if m.Method+m.Path+m.ExpectedCodes != "" {
		return badRequest("http_method, url_path and expected_codes are not valid options for health monitors of type %s", m.Type)
	}
	return cmp.Or(
		f.partFields.assign(&m.part), checkBetween("delay", m.Delay, 0, math.MaxInt32), checkBetween("timeout", m.Timeout, 0, math.MaxInt32),
		checkBetween("max_retries", m.MaxRetries, 1, 10), checkBetween("max_retries_down", m.MaxRetriesDown, 1, 10),
	)
}

func (o *octavia) monitorKind() partKind[*monitor] {
	return partKind[*monitor]{
		rows: &o.monitors, key: "healthmonitor", title: "Health Monitor",
		filters: map[string]filter[*monitor]{
			"pool_id": func(m *monitor, values []string) bool { return slices.Contains(values, m.pool.ID) },
		},
		create: o.createMonitor,
		update: func(r *request, m *monitor) error { return updatePart[monitorFields](r, "healthmonitor", m) },
		destroy: func(m *monitor) {
			m.pool.monitor, m.pool.MonitorID = nil, ""
			o.monitors.remove(m)
		},
	}
}

func (o *octavia) createMonitor(r *request) (*monitor, error) {
	var in monitorRequest
	if err := r.decode("healthmonitor", &in); err != nil {
		return nil, err
	}
	p, err := o.findOpenPool(r, in.PoolID)
	if err != nil {
		return nil, err
	}
	m, err := o.buildMonitor(p, in)
	if err := cmp.Or(err, o.checkQuota(p.ProjectID, map[string]int{"health_monitor": 1})); err != nil {
		return nil, err
	}
	if p.monitor != nil {
		return nil, conflict("This pool already has a health monitor")
	}
	p.monitor, p.MonitorID = m, nullable(m.ID)
	o.provision(&m.part, "PENDING_CREATE", nil)
	return o.monitors.add(m), nil
}

func (o *octavia) buildMonitor(p *pool, in monitorRequest) (*monitor, error) {
	if err := checkChoice("type", in.Type, "HTTP", "HTTPS", "PING", "TCP", "TLS-HELLO", "UDP-CONNECT", "SCTP"); err != nil {
		return nil, err
	}
	switch {
	case !in.Delay.given || !in.Timeout.given:
		return nil, badRequest("Invalid input for field/attribute delay or timeout. Mandatory field missing.")
	case p.balancer.Provider == ovn && in.Type != "TCP" && in.Type != "UDP-CONNECT":
		return nil, errUnsupported(p.balancer, "OVN provider does not support "+in.Type+" health monitor type")
	}
	m := &monitor{part: o.newPart(p.balancer), Type: in.Type, MaxRetriesDown: 3, Pools: refs[*pool]{p}}
	m.pool = p
	return m, in.assign(m)
}
