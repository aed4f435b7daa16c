// Package facts holds what is known about a cluster in terms that do not depend
// on where it runs. The cloud's side fills them in and Kubernetes' side uses them.
package facts

import (
	"net"
	"net/netip"
	"strconv"
)

// Machine is a computer that is, or is to be, a node.
type Machine struct {
	Name string
	// Pool is api.ControlPlanePool on the control plane.
	Pool string
	// ID is the server's. Host keys belong to it.
	ID string
	// Addresses are on the primary subnets, the primary family first.
	Addresses  []netip.Addr
	ProviderID string
	HostKeys   HostKeys
	// Joined says that the machine has been a node, whether or not it answers now.
	Joined bool
	// Leaving says that its eviction has begun, so that it can be no node again.
	Leaving bool
	// Down says why the machine cannot answer, such as "SHUTOFF". It is empty for one that runs.
	Down string
}

// HostKeys are a machine's pinned SSH host keys, in authorized_keys form.
type HostKeys struct {
	// OneTime came in user data, which pods can read. It is unpinned at first contact.
	OneTime string
	// Own was made on the machine.
	Own string
}

// Entrance is a public address that leads to the SSH port of a control-plane
// machine, which is then the jump host for the rest.
type Entrance struct {
	Address netip.Addr
	// Machine names the holder. It is empty for a VIP, which any of the control plane may hold.
	Machine string
}

// Endpoint is a stable address in front of some nodes.
type Endpoint struct {
	// Private are the addresses that nodes use, the primary family first. The
	// user's own balancer may have a Hostname alone.
	Private []netip.Addr `json:"private,omitempty"`
	// Public is the floating IP, if there is one.
	Public   netip.Addr `json:"public,omitzero"`
	Hostname string     `json:"hostname,omitempty"`
	Port     int        `json:"port,omitempty"`
}

// ForNodes is the host and port that the cluster's own programs use.
func (e Endpoint) ForNodes() string {
	if len(e.Private) == 0 {
		return e.at(e.Hostname)
	}
	return e.at(e.Private[0].String())
}

// ForUsers is the host and port in a user's kubeconfig.
func (e Endpoint) ForUsers() string {
	switch {
	case e.Hostname != "":
		return e.at(e.Hostname)
	case e.Public.IsValid():
		return e.at(e.Public.String())
	}
	return e.ForNodes()
}

// Hosts lists every name and address of the endpoint.
func (e Endpoint) Hosts() []string {
	var hosts []string
	for _, a := range e.Private {
		hosts = append(hosts, a.String())
	}
	if e.Public.IsValid() {
		hosts = append(hosts, e.Public.String())
	}
	if e.Hostname != "" {
		hosts = append(hosts, e.Hostname)
	}
	return hosts
}

func (e Endpoint) at(host string) string { return net.JoinHostPort(host, strconv.Itoa(e.Port)) }
