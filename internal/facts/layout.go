package facts

import "net/netip"

// Layout is where a cluster's parts stand, for drawing. It has those that a plan adds, and those that it removes.
type Layout struct {
	Cluster string
	// Outside names the external network, if there is one.
	Outside  string
	Gateways []Gateway
	// Networks has the control plane's first.
	Networks []Network
}

// Gateway is a way in or out: an endpoint, the SSH address or the router.
type Gateway struct {
	Title string
	// Details say what it is made of and where it is, a line each.
	Details []string
	// Public says that it has an address on the external network.
	Public bool
	// Pools are those that it forwards to.
	Pools []string
	// Parts are what it is made of, the chief one first.
	Parts []Part
}

// Network holds the primary addresses of some nodes.
type Network struct {
	Name   string
	Ranges []netip.Prefix
	// Parts is empty for one that is not the cluster's own.
	Parts []Part
	Nodes []Placement
}

// Placement is one node's place.
type Placement struct {
	Name, Pool string
	// Zone is empty where it is the cloud's choice and not made yet, and on hosts.
	Zone string
	// Size is a server's flavor.
	Size string
	// Address is empty until one is known.
	Address string
	Parts   []Part
}

// Part is a thing as a plan's changes name it.
type Part struct{ Kind, Name string }
