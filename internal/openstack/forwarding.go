package openstack

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"kubestead/api"
	"kubestead/internal/facts"
)

// Forwarding is what the user's own balancer must do.
type Forwarding struct {
	Listeners []Listener `json:"listeners"`
}

// Listener is a TCP port to pass through, with TLS left alone.
type Listener struct {
	Name string `json:"name"`
	// Hosts are the names and addresses that the file gives the endpoint.
	Hosts       []string `json:"hosts,omitempty"`
	Port        int      `json:"port"`
	Members     []Member `json:"members"`
	HealthCheck string   `json:"healthCheck"`
}

// Member is a node behind a listener.
type Member struct {
	Node string `json:"node"`
	// Addresses are empty until the node's port exists, unless the file fixes them.
	Addresses []netip.Addr `json:"addresses,omitempty"`
	Port      int          `json:"port"`
}

// String is the instructions, for a person.
func (f *Forwarding) String() string {
	var out strings.Builder
	for _, l := range f.Listeners {
		fmt.Fprintf(&out, "%s: listen on TCP port %d", l.Name, l.Port)
		if len(l.Hosts) > 0 {
			fmt.Fprintf(&out, " of %s", joined(l.Hosts))
		}
		fmt.Fprintf(&out, ", with idle timeouts of an hour\n  health check: %s\n", l.HealthCheck)
		for _, m := range l.Members {
			targets := joined(each(m.Addresses, func(a netip.Addr) string { return net.JoinHostPort(a.String(), strconv.Itoa(m.Port)) }))
			if targets == "" {
				targets = fmt.Sprintf("port %d, at an address that `apply --until infrastructure` settles", m.Port)
			}
			fmt.Fprintf(&out, "  member %s: %s\n", m.Node, targets)
		}
	}
	return out.String()
}

func (p *planner) forwarding() *Forwarding {
	if p.spec.API.LoadBalancer != api.BalancerExternal {
		return nil
	}
	f := &Forwarding{}
	for _, e := range p.endpoints() {
		for _, s := range e.services {
			l := Listener{Name: s.name, Hosts: facts.Endpoint{Private: e.addresses, Hostname: e.hostname}.Hosts(), Port: s.port, HealthCheck: "a TCP connection"}
			if s.healthPath != "" {
				l.HealthCheck = "HTTPS GET " + s.healthPath + " gives 200, with the certificate not verified"
			}
			for _, n := range e.nodes() {
				l.Members = append(l.Members, Member{Node: n.name, Addresses: n.ports[0].plannedAddresses(), Port: s.backendPort})
			}
			f.Listeners = append(f.Listeners, l)
		}
	}
	return f
}
