package cloudsim

import (
	"slices"
)

const (
	physicalMTU = 1500
	// tenantMTU leaves room for VXLAN.
	tenantMTU = 1450
)

type network struct {
	standard
	Name         string        `json:"name"`
	Status       string        `json:"status"`
	AdminStateUp bool          `json:"admin_state_up"`
	MTU          int           `json:"mtu"`
	Shared       bool          `json:"shared"`
	External     bool          `json:"router:external"`
	IsDefault    bool          `json:"is_default"`
	PortSecurity bool          `json:"port_security_enabled"`
	SubnetIDs    array[string] `json:"subnets"`

	subnets []*subnet
	// ports are by MAC address, which is unique on a network.
	ports map[string]*port
}

type networkFields struct {
	Name         optional[string] `json:"name"`
	AdminStateUp optional[bool]   `json:"admin_state_up"`
	MTU          optional[int]    `json:"mtu"`
	Shared       optional[bool]   `json:"shared"`
	External     optional[bool]   `json:"router:external"`
	PortSecurity optional[bool]   `json:"port_security_enabled"`
}

func (n *neutron) defineNetworks() {
	n.networks = collection[*network]{
		key: "network", title: "Network",
		shown: func(_ *request, net *network) bool { return net.Shared || net.External },
		create: func(r *request, base standard, body []byte) (*network, error) {
			net := &network{standard: base, Status: "ACTIVE", AdminStateUp: true, MTU: tenantMTU, PortSecurity: true}
			if err := updateNetwork(r, net, body); err != nil {
				return nil, err
			}
			return n.networks.add(net), nil
		},
		update: updateNetwork,
		inUse: func(net *network) error {
			if len(net.ports) > 0 {
				return conflict("Unable to complete operation on network %s. There are one or more ports still in use on the network.", net.ID).
					as("NetworkInUse")
			}
			return nil
		},
		destroy: func(net *network) {
			for _, s := range slices.Clone(net.subnets) {
				n.destroySubnet(s)
			}
			n.networks.remove(net)
		},
	}
}

func updateNetwork(r *request, net *network, body []byte) error {
	var in networkFields
	if err := decodeStrict(body, &in); err != nil {
		return err
	}
	switch {
	case in.Shared.value && !r.admin():
		return errPolicy("create_network:shared")
	case in.External.value && !r.admin():
		return errPolicy("create_network:router:external")
	case in.MTU.given && (in.MTU.value > tenantMTU || in.MTU.value < 68):
		return errInvalidInput("Requested MTU is out of range, maximum is %d", tenantMTU)
	}
	in.Name.assign(&net.Name)
	in.AdminStateUp.assign(&net.AdminStateUp)
	in.MTU.assign(&net.MTU)
	in.Shared.assign(&net.Shared)
	in.External.assign(&net.External)
	in.PortSecurity.assign(&net.PortSecurity)
	return nil
}

// attachable finds a network on which the caller may make subnets or ports. An external one is only visible.
func (n *neutron) attachable(r *request, id string) (*network, error) {
	if id == "" {
		return nil, errRequired("network_id")
	}
	net, err := n.networks.find(r, id)
	if err == nil && !net.Shared && !r.owns(net.ProjectID) {
		return nil, forbidden("Tenant %s not allowed to create this resource on this network", r.project()).as("HTTPForbidden")
	}
	return net, err
}

func errRequired(field string) error {
	return badRequest("Failed to parse request. Required attribute '%s' not specified", field)
}
