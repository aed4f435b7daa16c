package rest

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Network is a layer-2 network.
type Network struct {
	Header
	External bool `json:"router:external,omitempty"`
	MTU      int  `json:"mtu,omitempty"`
	// PortSecurity is nil on a cloud where it cannot be turned off.
	PortSecurity *bool `json:"port_security_enabled,omitempty"`
}

// Filtered reports whether the network's ports can have security groups.
func (n Network) Filtered() bool { return n.PortSecurity == nil || *n.PortSecurity }

// Subnet is an address range on a network.
type Subnet struct {
	Header
	NetworkID   string       `json:"network_id"`
	CIDR        netip.Prefix `json:"cidr"`
	IPVersion   int          `json:"ip_version"`
	DHCP        bool         `json:"enable_dhcp"`
	Gateway     netip.Addr   `json:"gateway_ip,omitzero"`
	Pools       []Range      `json:"allocation_pools,omitempty"`
	DNSServers  []netip.Addr `json:"dns_nameservers,omitempty"`
	AddressMode string       `json:"ipv6_address_mode,omitempty"`
	RAMode      string       `json:"ipv6_ra_mode,omitempty"`
}

// Range is the addresses from Start to End, both included.
type Range struct {
	Start netip.Addr `json:"start"`
	End   netip.Addr `json:"end"`
}

// Contains reports whether a is in the range.
func (r Range) Contains(a netip.Addr) bool { return r.Start.Compare(a) <= 0 && a.Compare(r.End) <= 0 }

// Router joins subnets to each other and to an external network.
type Router struct {
	Header
	Gateway Gateway `json:"external_gateway_info,omitzero"`
	Routes  []Route `json:"routes,omitempty"`
}

// Route is one of a router's extra routes.
type Route struct {
	Destination string `json:"destination"`
	NextHop     string `json:"nexthop"`
}

// Gateway is a router's port on an external network.
type Gateway struct {
	NetworkID string    `json:"network_id"`
	FixedIPs  []FixedIP `json:"external_fixed_ips,omitempty"`
}

// Port is a place on a network.
type Port struct {
	Header
	NetworkID   string    `json:"network_id"`
	FixedIPs    []FixedIP `json:"fixed_ips,omitempty"`
	DeviceID    string    `json:"device_id,omitempty"`
	DeviceOwner string    `json:"device_owner,omitempty"`
	// Groups left nil in a create call means the project's default group.
	Groups []string      `json:"security_groups,omitzero"`
	Pairs  []AddressPair `json:"allowed_address_pairs,omitempty"`
	// PortSecurity is nil on a cloud where it cannot be turned off.
	PortSecurity *bool `json:"port_security_enabled,omitempty"`
}

// IsRouterInterface reports whether the port is a router's, of any design, on an inner subnet.
func (p Port) IsRouterInterface() bool {
	return strings.HasPrefix(p.DeviceOwner, "network:router_interface") || p.DeviceOwner == "network:ha_router_replicated_interface"
}

// AddressOn returns the port's address on a subnet, which is invalid if it has none.
func (p Port) AddressOn(subnetID string) netip.Addr {
	for _, ip := range p.FixedIPs {
		if ip.SubnetID == subnetID {
			return ip.Address
		}
	}
	return netip.Addr{}
}

// FixedIP is a port's address. In a create call, no Address lets the cloud choose.
type FixedIP struct {
	SubnetID string     `json:"subnet_id"`
	Address  netip.Addr `json:"ip_address,omitzero"`
}

// AddressPair lets a port use an address or a range that is not its own.
type AddressPair struct {
	Address string `json:"ip_address"`
	MAC     string `json:"mac_address,omitempty"`
}

// FloatingIP is a public address.
type FloatingIP struct {
	Header
	NetworkID string     `json:"floating_network_id"`
	Address   netip.Addr `json:"floating_ip_address,omitzero"`
	PortID    string     `json:"port_id,omitempty"`
}

// SecurityGroup is a set of rules.
type SecurityGroup struct {
	Header
	Rules    []Rule   `json:"security_group_rules,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	Revision int      `json:"revision_number,omitempty"`
	Updated  Time     `json:"updated_at,omitzero"`
}

// Rule lets traffic through. For ICMP, Min is the type and Max the code.
type Rule struct {
	Header
	GroupID            string `json:"security_group_id"`
	Direction          string `json:"direction"`
	EtherType          string `json:"ethertype"`
	Protocol           string `json:"protocol,omitempty"`
	Min                int    `json:"port_range_min,omitempty"`
	Max                int    `json:"port_range_max,omitempty"`
	RemotePrefix       string `json:"remote_ip_prefix,omitempty"`
	RemoteGroupID      string `json:"remote_group_id,omitempty"`
	RemoteAddressGroup string `json:"remote_address_group_id,omitempty"`
}

// AddInterface plugs a router into a subnet, at its gateway address.
func (c *Client) AddInterface(ctx context.Context, routerID, subnetID string) error {
	return c.put(ctx, c.Routers.pathOf(routerID)+"/add_router_interface", Fields{"subnet_id": subnetID})
}

// RemoveInterface undoes AddInterface.
func (c *Client) RemoveInterface(ctx context.Context, routerID, subnetID string) error {
	return c.put(ctx, c.Routers.pathOf(routerID)+"/remove_router_interface", Fields{"subnet_id": subnetID})
}

// SetGroupTags replaces all tags of a security group in one transaction.
func (c *Client) SetGroupTags(ctx context.Context, groupID string, tags []string) error {
	return c.put(ctx, c.Groups.pathOf(groupID)+"/tags", Fields{"tags": tags})
}

// AddGroupTag adds one tag, and leaves the others. It must have no dot: Neutron would take the rest for a format.
func (c *Client) AddGroupTag(ctx context.Context, groupID, tag string) error {
	_, err := c.neutron.do(ctx, request{method: http.MethodPut, path: c.tagPath(groupID, tag)})
	return err
}

// RemoveGroupTag undoes AddGroupTag. A tag that is gone already is no error.
func (c *Client) RemoveGroupTag(ctx context.Context, groupID, tag string) error {
	if _, err := c.neutron.do(ctx, request{method: http.MethodDelete, path: c.tagPath(groupID, tag)}); !Is(err, http.StatusNotFound) {
		return err
	}
	return nil
}

func (c *Client) tagPath(groupID, tag string) string {
	return c.Groups.pathOf(groupID) + "/tags/" + url.PathEscape(tag)
}

func (c *Client) put(ctx context.Context, path string, body Fields) error {
	_, err := c.neutron.do(ctx, request{method: http.MethodPut, path: path, body: body})
	return err
}
