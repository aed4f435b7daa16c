package openstack

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"kubestead/internal/openstack/rest"
)

// A run that was cut short may spend serial numbers, and the ledger abbreviates IDs.
var serialOrOwner = regexp.MustCompile(`(cp|workers|owner)[-/][0-9a-f]+\b(=[0-9a-f]+)?`)

// census describes everything in the project, whoever owns it, and how it is joined up. IDs and addresses
// are written as the names of what has them, so that two clouds with the same things in them read the same.
func (w *world) census() []string {
	p, r := must(w.readProject(w.Context())), startReading(w.Context())
	var (
		listeners []rest.Listener
		pools     []rest.Pool
		monitors  []rest.Monitor
		usage     rest.Quotas
	)
	r.read(&listeners, ifOffered(w.api.Listeners, new(error)))
	r.read(&pools, ifOffered(w.api.Pools, new(error)))
	r.read(&monitors, ifOffered(w.api.Monitors, new(error)))
	r.read(&usage, w.api.ComputeQuotas)
	w.check(r.Wait())

	c := newCensus(p)
	c.note("servers, with the soft-deleted", rest.Header{}, usage["instances"].Used)
	c.noteNetworking(p)
	c.noteMachines(p)
	for _, b := range p.balancers {
		c.note("balancer", b.Header, b.Status, c.name(b.PortID), b.Tags)
	}
	for _, l := range listeners {
		c.note("listener", l.Header, l.Status, l.Port, l.PoolID != "", c.names(each(l.Allowed, netip.Prefix.String)))
	}
	for _, pool := range pools {
		c.note("pool", pool.Header, pool.Status, pool.MonitorID != "")
		for _, m := range must(w.api.Members(pool.ID).List(w.Context())) {
			c.note("member", m.Header, m.Status, pool.Name, c.name(m.Address.String()), m.Port)
		}
	}
	for _, m := range monitors {
		c.note("monitor", m.Header, m.Status, m.Type)
	}
	for _, credential := range p.credentials.all {
		c.note("credential", rest.Header{Description: credential.Description})
	}
	slices.Sort(c.lines)
	return c.lines
}

type census struct {
	// known has the name for each ID and address.
	known map[string]string
	lines []string
}

func newCensus(p *project) *census {
	c := &census{known: map[string]string{}}
	for _, head := range p.heads() {
		c.known[head.ID] = cmp.Or(head.Name, head.Description)
	}
	for _, credential := range p.credentials.all {
		c.known[credentialTag(credential.ID)] = credential.Description
	}
	for _, port := range p.ports {
		for _, ip := range port.FixedIPs {
			c.known[ip.Address.String()] = port.Name
		}
	}
	for _, ip := range p.floatingIPs {
		c.known[ip.Address.String()] = ip.Description
	}
	for _, router := range p.routers {
		for _, ip := range router.Gateway.FixedIPs {
			c.known[ip.Address.String()] = router.Name
		}
	}
	return c
}

func (c *census) name(idOrAddress string) string {
	return cmp.Or(c.known[strings.TrimSuffix(idOrAddress, "/32")], idOrAddress)
}

func (c *census) names(all []string) []string {
	return slices.Sorted(slices.Values(each(all, c.name)))
}

func (c *census) note(kind string, head rest.Header, facts ...any) {
	line := fmt.Sprintf("%s %q %q %v", kind, head.Name, head.Description, facts)
	if kind != "rule" { // they are most of the lines, and name no node
		line = serialOrOwner.ReplaceAllString(line, "$1-N")
	}
	c.lines = append(c.lines, line)
}

func (c *census) noteNetworking(p *project) {
	for _, n := range p.networks {
		c.note("network", n.Header)
	}
	for _, s := range p.subnets {
		c.note("subnet", s.Header, c.name(s.NetworkID), s.CIDR)
	}
	for _, r := range p.routers {
		c.note("router", r.Header, c.name(r.Gateway.NetworkID))
	}
	for _, port := range p.ports {
		owner, _, _ := strings.Cut(port.DeviceOwner, ":")
		pairs := each(port.Pairs, func(pair rest.AddressPair) string { return pair.Address })
		groups := filter(port.Groups, func(id string) bool { return c.known[id] != "" }) // Octavia's are in its own project
		c.note("port", port.Header, c.name(port.NetworkID), owner, c.name(port.DeviceID) == port.Name, c.names(groups), c.names(pairs))
	}
	for _, ip := range p.floatingIPs {
		c.note("floating IP", ip.Header, c.name(ip.PortID))
	}
	for _, g := range p.groups {
		tags := filter(g.Tags, func(tag string) bool { return !strings.HasPrefix(tag, "serial-") })
		c.note("group", g.Header, c.names(tags))
		for _, r := range g.Rules {
			c.note("rule", r.Header, g.Name, r.Direction, r.EtherType, r.Protocol, r.Min, r.Max, c.name(r.RemotePrefix), c.name(r.RemoteGroupID))
		}
	}
}

func (c *census) noteMachines(p *project) {
	for _, s := range p.servers {
		metadata := maps.Clone(s.Metadata)
		delete(metadata, keyImageID)
		delete(metadata, keyFlavorID)
		if metadata[keyOneTimeHostKey] != "" {
			metadata[keyOneTimeHostKey] = "pinned"
		}
		c.note("server", s.Head(), s.Status, s.Flavor.Name, metadata)
	}
	for _, g := range p.serverGroups {
		c.note("server group", g.Header, g.Policies, c.names(g.Members))
	}
	for _, v := range p.volumes {
		c.note("volume", v.Header, v.Status, each(v.Attachments, func(a rest.Attachment) bool { return c.name(a.ServerID) == v.Name }))
	}
	for _, s := range p.snapshots {
		c.note("snapshot", s.Header, s.Status)
	}
}

// differences tells a census from the wanted one, and counts lines that come twice. It is empty if they agree.
func differences(got, want []string) string {
	surplus := map[string]int{}
	for _, line := range got {
		surplus[line]++
	}
	for _, line := range want {
		surplus[line]--
	}
	var out strings.Builder
	for _, line := range slices.Sorted(maps.Keys(surplus)) {
		if surplus[line] != 0 {
			fmt.Fprintf(&out, "\n%+d %s", surplus[line], line)
		}
	}
	return out.String()
}
