package cloudsim

import (
	"cmp"
	"encoding/json"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

const (
	ownerRouterInterface = "network:router_interface"
	ownerRouterGateway   = "network:router_gateway"
	ownerFloatingIP      = "network:floatingip"
)

type port struct {
	standard
	Name         string             `json:"name"`
	NetworkID    string             `json:"network_id"`
	MAC          string             `json:"mac_address"`
	AdminStateUp bool               `json:"admin_state_up"`
	Status       string             `json:"status"`
	DeviceID     string             `json:"device_id"`
	DeviceOwner  string             `json:"device_owner"`
	FixedIPs     array[fixedIP]     `json:"fixed_ips"`
	PortSecurity bool               `json:"port_security_enabled"`
	Groups       array[string]      `json:"security_groups"`
	Pairs        array[addressPair] `json:"allowed_address_pairs"`
	VNICType     string             `json:"binding:vnic_type"`

	network     *network
	floatingIPs []*floatingIP
	server      *server
}

type fixedIP struct {
	SubnetID string     `json:"subnet_id"`
	Address  netip.Addr `json:"ip_address"`
	subnet   *subnet
}

type addressPair struct {
	Address string `json:"ip_address"`
	MAC     string `json:"mac_address"`
}

type portFields struct {
	Name         optional[string]        `json:"name"`
	AdminStateUp optional[bool]          `json:"admin_state_up"`
	DeviceID     optional[string]        `json:"device_id"`
	DeviceOwner  optional[string]        `json:"device_owner"`
	FixedIPs     optional[[]fixedIP]     `json:"fixed_ips"`
	PortSecurity optional[bool]          `json:"port_security_enabled"`
	Groups       optional[array[string]] `json:"security_groups"`
	Pairs        optional[[]addressPair] `json:"allowed_address_pairs"`
	VNICType     optional[string]        `json:"binding:vnic_type"`
}

func (n *neutron) definePorts() {
	n.ports = collection[*port]{
		key: "port", title: "Port",
		shown: func(r *request, p *port) bool { return r.owns(p.network.ProjectID) },
		filters: map[string]filter[*port]{
			"fixed_ips": func(p *port, values []string) bool {
				return slices.ContainsFunc(p.FixedIPs, func(ip fixedIP) bool { return ip.passes(values) })
			},
			"security_groups": func(p *port, values []string) bool {
				return slices.ContainsFunc(p.Groups, func(id string) bool { return slices.Contains(values, id) })
			},
		},
		checkBulk: n.checkBulkPorts,
		create:    n.createPort,
		update: func(r *request, p *port, body []byte) error {
			var in portFields
			if err := decodeStrict(body, &in); err != nil {
				return err
			}
			if err := checkPortPolicy(r, p.network, "update_port", in); err != nil {
				return err
			}
			return n.changePort(p, in)
		},
		inUse: func(p *port) error {
			if _, routed := n.routers.get(p.DeviceID); routed || p.DeviceOwner == ownerFloatingIP {
				return conflict("Port %s cannot be deleted directly via the port API: has device owner %s.", p.ID, p.DeviceOwner).as("ServicePortInUse")
			}
			return nil
		},
		destroy: n.destroyPort,
	}
}

// passes applies filters such as subnet_id=ID: all of the keys, and any value of each.
func (ip fixedIP) passes(filters []string) bool {
	for key, have := range map[string]string{"subnet_id=": ip.SubnetID, "ip_address=": ip.Address.String()} {
		asked := slices.ContainsFunc(filters, func(f string) bool { return strings.HasPrefix(f, key) })
		if asked && !slices.Contains(filters, key+have) {
			return false
		}
	}
	return true
}

// checkBulkPorts reproduces a bug of Zed: making ports in bulk fails on a network with a SLAAC subnet.
func (n *neutron) checkBulkPorts(bodies []json.RawMessage) error {
	for _, body := range bodies {
		var in struct {
			NetworkID string `json:"network_id"`
		}
		_ = json.Unmarshal(body, &in) // Creating the port reports a bad body.
		if net, found := n.networks.get(in.NetworkID); found && slices.ContainsFunc(net.subnets, (*subnet).slaac) {
			return fail(http.StatusInternalServerError, "Request Failed: internal server error while processing your request.")
		}
	}
	return nil
}

// checkPortPolicy keeps for a network's owner whatever would let a port pose as another.
func checkPortPolicy(r *request, net *network, action string, in portFields) error {
	switch {
	case r.owns(net.ProjectID):
		return nil
	case in.Pairs.given:
		return errPolicy(action + ":allowed_address_pairs")
	case in.PortSecurity.given:
		return errPolicy(action + ":port_security_enabled")
	case slices.ContainsFunc(in.FixedIPs.value, func(ip fixedIP) bool { return ip.Address.IsValid() }):
		return errPolicy(action + ":fixed_ips:ip_address")
	case strings.HasPrefix(in.DeviceOwner.value, "network:"):
		return errPolicy(action + ":device_owner")
	}
	return nil
}

func (n *neutron) createPort(r *request, base standard, body []byte) (*port, error) {
	var in struct {
		portFields
		NetworkID string          `json:"network_id"`
		MAC       string          `json:"mac_address"`
		Tags      json.RawMessage `json:"tags"` // Taken, and silently dropped.
	}
	if err := decodeStrict(body, &in); err != nil {
		return nil, err
	}
	network, err := n.attachable(r, in.NetworkID)
	if err != nil {
		return nil, err
	}
	if err := checkPortPolicy(r, network, "create_port", in.portFields); err != nil {
		return nil, err
	}
	p := newPort(base, network)
	if in.MAC != "" {
		mac, err := net.ParseMAC(in.MAC)
		switch {
		case err != nil || len(mac) != 6:
			return nil, badRequest("Invalid input for mac_address. Reason: '%s' is not a valid MAC address.", in.MAC)
		case !r.owns(network.ProjectID):
			return nil, errPolicy("create_port:mac_address")
		case network.ports[mac.String()] != nil:
			return nil, conflict("Unable to complete operation for network %s. The mac address %s is in use.", network.ID, mac).as("MacAddressInUse")
		}
		p.MAC = mac.String()
	}
	return n.addPort(p, in.portFields)
}

// newPort returns a port that does not exist until addPort has taken it.
func newPort(base standard, network *network) *port {
	p := &port{
		standard: base, NetworkID: network.ID, AdminStateUp: true, Status: "DOWN", VNICType: "normal",
		PortSecurity: network.PortSecurity, network: network,
	}
	for p.MAC == "" || network.ports[p.MAC] != nil {
		p.MAC = "fa:16:3e:" + net.HardwareAddr(randomBytes(3)).String()
	}
	return p
}

func (n *neutron) addPort(p *port, in portFields) (*port, error) {
	if strings.HasPrefix(in.DeviceOwner.value, "network:") {
		p.PortSecurity = false
	}
	in.PortSecurity.assign(&p.PortSecurity)
	if group := n.defaultGroups[p.ProjectID]; group != nil && p.PortSecurity && !in.Groups.given {
		p.Groups = []string{group.ID}
	}
	if !in.FixedIPs.given {
		wanted, err := p.network.defaultAddresses()
		if err != nil {
			return nil, err
		}
		in.FixedIPs = given(wanted)
	}
	if err := n.changePort(p, in); err != nil {
		return nil, err
	}
	if p.network.ports == nil {
		p.network.ports = map[string]*port{}
	}
	p.network.ports[p.MAC] = p
	return n.ports.add(p), nil
}

func (n *neutron) changePort(p *port, in portFields) error {
	changed := *p
	in.Name.assign(&changed.Name)
	in.AdminStateUp.assign(&changed.AdminStateUp)
	in.DeviceID.assign(&changed.DeviceID)
	in.DeviceOwner.assign(&changed.DeviceOwner)
	in.PortSecurity.assign(&changed.PortSecurity)
	in.VNICType.assign(&changed.VNICType)
	if in.Groups.given {
		changed.Groups = slices.Compact(slices.Sorted(slices.Values(in.Groups.value)))
	}
	if in.Pairs.given {
		changed.Pairs = mapped(in.Pairs.value, func(pair addressPair) addressPair {
			return addressPair{pair.Address, cmp.Or(pair.MAC, p.MAC)}
		})
	}
	if err := n.checkPortSecurity(&changed, in); err != nil {
		return err
	}
	addresses := p.FixedIPs
	if in.FixedIPs.given {
		var err error
		if addresses, err = p.resolveAddresses(in.FixedIPs.value, changed.DeviceOwner); err != nil {
			return err
		}
	}
	*p = changed
	p.setAddresses(addresses)
	return nil
}

func (n *neutron) checkPortSecurity(p *port, in portFields) error {
	for _, id := range in.Groups.value {
		if g, found := n.groups.get(id); !found || g.ProjectID != p.ProjectID {
			return notFound("Security group %s does not exist", id).as("SecurityGroupNotFound")
		}
	}
	for _, pair := range p.Pairs {
		if _, err := parseRange(pair.Address); err != nil {
			return badRequest("Invalid input for allowed_address_pairs. Reason: '%s' is not a valid IP address.", pair.Address)
		}
	}
	switch {
	case len(p.Pairs) > 10:
		return badRequest("The number of allowed address pair exceeds the maximum 10.").as("AllowedAddressPairExhausted")
	case hasDuplicates(p.Pairs):
		return badRequest("Request contains duplicate address pair.").as("DuplicateAddressPairInRequest")
	case p.PortSecurity:
		return nil
	case len(p.Pairs) > 0:
		return conflict("Port Security must be enabled in order to have allowed address pairs on a port.").as("AddressPairAndPortSecurityRequired")
	case len(in.Groups.value) > 0:
		return badRequest("Port security must be enabled and port must have an IP address in order to use security groups.").
			as("PortSecurityAndIPRequiredForSecurityGroups")
	case len(p.Groups) > 0:
		return conflict("Port has security group associated. Cannot disable port security or IP address until security group is removed.").
			as("PortSecurityPortHasSecurityGroup")
	}
	return nil
}

func (n *neutron) destroyPort(p *port) {
	for _, f := range slices.Clone(p.floatingIPs) {
		f.detach()
		n.touch(f)
	}
	if p.server != nil {
		p.server.ports = without(p.server.ports, p)
	}
	p.setAddresses(nil)
	delete(p.network.ports, p.MAC)
	n.ports.remove(p)
}

// parseRange takes a CIDR or a single address.
func parseRange(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), nil
	}
	return netip.ParsePrefix(text)
}
