package openstack

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"kubestead/internal/openstack/rest"
)

// quota is one of a project's limits.
type quota int

// The quotas, in the order of the table.
const (
	quotaInstances quota = iota
	quotaCores
	quotaRAM
	quotaServerGroups
	quotaMembers
	quotaPorts
	quotaNetworks
	quotaSubnets
	quotaRouters
	quotaGroups
	quotaRules
	quotaFloatingIPs
	quotaVolumes
	quotaGigabytes
	quotaBalancers
	quotaCount
)

// quotas are as read. Those of a service that would not tell are nil.
type quotas struct{ nova, neutron, cinder, octavia rest.Quotas }

// find returns a quota's name for people, and its usage if that could be read.
func (qs quotas) find(q quota) (name string, _ rest.Usage, known bool) {
	entry := [quotaCount]struct {
		name string
		from rest.Quotas
		key  string
	}{
		quotaInstances:    {"instances", qs.nova, "instances"},
		quotaCores:        {"cores", qs.nova, "cores"},
		quotaRAM:          {"RAM (MiB)", qs.nova, "ram"},
		quotaServerGroups: {"server groups", qs.nova, "server_groups"},
		quotaMembers:      {"server group members", qs.nova, "server_group_members"},
		quotaPorts:        {"ports", qs.neutron, "port"},
		quotaNetworks:     {"networks", qs.neutron, "network"},
		quotaSubnets:      {"subnets", qs.neutron, "subnet"},
		quotaRouters:      {"routers", qs.neutron, "router"},
		quotaGroups:       {"security groups", qs.neutron, "security_group"},
		quotaRules:        {"security group rules", qs.neutron, "security_group_rule"},
		quotaFloatingIPs:  {"floating IPs", qs.neutron, "floatingip"},
		quotaVolumes:      {"volumes", qs.cinder, "volumes"},
		quotaGigabytes:    {"gigabytes", qs.cinder, "gigabytes"},
		quotaBalancers:    {"load balancers", qs.octavia, "load_balancer"},
	}[q]
	usage, known := entry.from[entry.key]
	return entry.name, usage, known
}

// readQuotas tries once and cannot fail: a quota that cannot be read does not block.
func (c *Cloud) readQuotas(r reading, into *quotas) {
	try := func(into *rest.Quotas, get func(context.Context) (rest.Quotas, error)) {
		r.Go(func() error {
			if quotas, err := get(r.ctx); err == nil {
				*into = quotas
			}
			return r.ctx.Err()
		})
	}
	try(&into.nova, c.api.ComputeQuotas)
	try(&into.neutron, c.api.NetworkQuotas)
	try(&into.cinder, c.api.VolumeQuotas)
	try(&into.octavia, func(ctx context.Context) (rest.Quotas, error) {
		limit, err := c.api.BalancerLimit(ctx)
		return rest.Quotas{"load_balancer": {Limit: limit}}, err
	})
}

// QuotaRow is what a plan adds to one quota.
type QuotaRow struct {
	Resource string `json:"resource"`
	Needed   int    `json:"needed"`
	// Free and Limit are -1 where there is no limit, or none could be read.
	Free    int  `json:"free"`
	Limit   int  `json:"limit"`
	Unknown bool `json:"unknown,omitempty"`
}

// Short reports whether the plan does not fit.
func (r QuotaRow) Short() bool { return r.Limit >= 0 && r.Needed > r.Free }

// QuotaTable lays rows out for a person, each line indented and ended.
func QuotaTable(rows []QuotaRow) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "  quota\tneeded\tfree\tlimit\n")
	for _, r := range rows {
		room := fmt.Sprintf("%d\t%d", r.Free, r.Limit)
		switch {
		case r.Unknown:
			room = "unknown\tunknown"
		case r.Limit < 0:
			room = "unlimited\tunlimited"
		case r.Short():
			room += fmt.Sprintf(" (%d short)", r.Needed-r.Free)
		}
		fmt.Fprintf(w, "  %s\t%d\t%s\n", r.Resource, r.Needed, room)
	}
	_ = w.Flush() // a Builder cannot fail
	return out.String()
}

func (p *planner) checkQuota() []QuotaRow {
	// The lock takes its share before the plan runs. A lock that exists has been counted.
	if len(p.o.locks) == 0 && p.needed[quotaRules] > 0 {
		p.needed[quotaRules] += rulesOfNewGroup
		p.needed[quotaGroups] += oneIf(p.needed[quotaGroups] > 0)
	}
	var rows []QuotaRow
	for q := range quotaCount {
		if p.needed[q] <= 0 {
			continue
		}
		name, usage, known := p.o.quotas.find(q)
		switch q {
		case quotaMembers:
			usage.Used = p.fullestGroup
		case quotaBalancers:
			usage.Used = len(p.o.project.balancers)
		}
		row := QuotaRow{Resource: name, Needed: p.needed[q], Free: max(usage.Limit-usage.Used, 0), Limit: usage.Limit, Unknown: !known}
		if !known || usage.Limit < 0 {
			row.Free, row.Limit = -1, -1
		}
		rows = append(rows, row)
	}
	resource := func(r QuotaRow) string { return r.Resource }
	if unknown := filter(rows, func(r QuotaRow) bool { return r.Unknown }); len(unknown) > 0 {
		p.warn("the cloud did not tell these quotas, so they were not checked: %s", joined(each(unknown, resource)))
	}
	if short := filter(rows, QuotaRow.Short); len(short) > 0 {
		why := ""
		if !p.opts.KeepJoined && slices.ContainsFunc(p.pools, func(pl *pool) bool { return pl.surges }) {
			why = ". A node's successor is made before the node is deleted, so there must be room for both"
		}
		p.refuse("", "the project's quota is too small for: %s; free some, or ask the cloud's operator for more%s\n%s",
			joined(each(short, resource)), why, strings.TrimSuffix(QuotaTable(rows), "\n"))
	}
	return rows
}
