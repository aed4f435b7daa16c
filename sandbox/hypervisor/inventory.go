package hypervisor

import (
	"encoding/json"
	"net/netip"
	"path"
	"slices"
	"strings"

	"kubestead/sandbox/hypervisor/guest"
)

// inventory is what the cloud holds for one project, in the APIs' own words, each list in a fixed order.
type inventory struct {
	Servers     []server
	Volumes     []volume
	Networks    []network
	Subnets     []subnet
	Ports       []port
	Routers     []router
	FloatingIPs []floatingIP
	Rules       []rule
	Balancers   []loadBalancer
	Listeners   []listener
	Pools       []pool
	Monitors    []healthMonitor
}

type object struct {
	ID string `json:"id"`
}

func (o object) id() string { return o.ID }

type identified interface{ id() string }

func find[T identified](list []T, id string) (found T, ok bool) {
	if i := slices.IndexFunc(list, func(o T) bool { return o.id() == id }); i >= 0 {
		return list[i], true
	}
	return found, false
}

func idsOf[T identified](list []T) (ids []string) {
	for _, o := range list {
		ids = append(ids, o.id())
	}
	return ids
}

type server struct {
	object
	Name      string            `json:"name"`
	HostID    string            `json:"hostId"`
	Status    string            `json:"status"`
	TaskState string            `json:"OS-EXT-STS:task_state"`
	Updated   string            `json:"updated"`
	Hostname  string            `json:"OS-EXT-SRV-ATTR:hostname"`
	UserData  []byte            `json:"OS-EXT-SRV-ATTR:user_data"`
	Zone      string            `json:"OS-EXT-AZ:availability_zone"`
	ProjectID string            `json:"tenant_id"`
	UserID    string            `json:"user_id"`
	KeyName   string            `json:"key_name"`
	Metadata  map[string]string `json:"metadata"`
	Volumes   []object          `json:"os-extended-volumes:volumes_attached"`
	// Image is an object, or "" for a server that boots from a volume.
	Image json.RawMessage `json:"image"`
	// Addresses stays text, because the order of its keys is that of the NICs.
	Addresses json.RawMessage `json:"addresses"`

	// hostImage is set on one of the Hosts, about which the cloud cannot be asked.
	hostImage string
}

func (s server) poweredOn() bool {
	return s.Status == "ACTIVE" || s.Status == "MIGRATING" || s.Status == "VERIFY_RESIZE"
}

type volume struct {
	object
	Status string `json:"status"`
	// Size is in GiB.
	Size        int64 `json:"size"`
	Attachments []struct {
		ServerID string `json:"server_id"`
		Device   string `json:"device"`
	} `json:"attachments"`
}

// dataVolumes are those attached to a server, but for its root volume.
func (inv *inventory) dataVolumes(serverID string) (volumes []guest.Volume) {
	for _, v := range inv.Volumes {
		for _, a := range v.Attachments {
			if name := path.Base(a.Device); a.ServerID == serverID && a.Device != "" && name != "vda" && name != "sda" {
				volumes = append(volumes, guest.Volume{Serial: v.ID, Device: name, Bytes: v.Size << 30})
			}
		}
	}
	return volumes
}

type network struct {
	object
	MTU      int  `json:"mtu"`
	External bool `json:"router:external"`
	Shared   bool `json:"shared"`
}

type subnet struct {
	object
	NetworkID  string       `json:"network_id"`
	CIDR       netip.Prefix `json:"cidr"`
	Gateway    netip.Addr   `json:"gateway_ip"`
	HostRoutes []hostRoute  `json:"host_routes"`
}

type hostRoute struct {
	Destination netip.Prefix `json:"destination"`
	NextHop     netip.Addr   `json:"nexthop"`
}

type port struct {
	object
	NetworkID   string        `json:"network_id"`
	MAC         string        `json:"mac_address"`
	Up          bool          `json:"admin_state_up"`
	DeviceID    string        `json:"device_id"`
	DeviceOwner string        `json:"device_owner"`
	FixedIPs    []fixedIP     `json:"fixed_ips"`
	Secured     bool          `json:"port_security_enabled"`
	Groups      []string      `json:"security_groups"`
	Pairs       []addressPair `json:"allowed_address_pairs"`
}

type fixedIP struct {
	SubnetID string     `json:"subnet_id"`
	Address  netip.Addr `json:"ip_address"`
}

type addressPair struct {
	MAC   string `json:"mac_address"`
	Range cidr   `json:"ip_address"`
}

type router struct {
	object
	Gateway struct {
		NetworkID string    `json:"network_id"`
		SNAT      bool      `json:"enable_snat"`
		FixedIPs  []fixedIP `json:"external_fixed_ips"`
	} `json:"external_gateway_info"`
	Routes []hostRoute `json:"routes"`
}

type floatingIP struct {
	object
	NetworkID string     `json:"floating_network_id"`
	Address   netip.Addr `json:"floating_ip_address"`
	PortID    string     `json:"port_id"`
	Fixed     netip.Addr `json:"fixed_ip_address"`
}

type rule struct {
	object
	GroupID     string `json:"security_group_id"`
	Direction   string `json:"direction"`
	EtherType   string `json:"ethertype"`
	Protocol    string `json:"protocol"`
	Min         *int   `json:"port_range_min"`
	Max         *int   `json:"port_range_max"`
	RemoteRange cidr   `json:"remote_ip_prefix"`
	RemoteGroup string `json:"remote_group_id"`
	// RemoteAddressGroup is not supported: such a rule allows nothing.
	RemoteAddressGroup string `json:"remote_address_group_id"`
}

type loadBalancer struct {
	object
	Provider string     `json:"provider"`
	Status   string     `json:"provisioning_status"`
	Up       bool       `json:"admin_state_up"`
	VIP      netip.Addr `json:"vip_address"`
	SubnetID string     `json:"vip_subnet_id"`
}

type listener struct {
	object
	Balancers []object `json:"loadbalancers"`
	Up        bool     `json:"admin_state_up"`
	Protocol  string   `json:"protocol"`
	Port      uint16   `json:"protocol_port"`
	PoolID    string   `json:"default_pool_id"`
	Allowed   []cidr   `json:"allowed_cidrs"`
	// The timeouts are in milliseconds.
	ClientTimeout  int `json:"timeout_client_data"`
	MemberTimeout  int `json:"timeout_member_data"`
	ConnectTimeout int `json:"timeout_member_connect"`
}

type pool struct {
	object
	Up        bool     `json:"admin_state_up"`
	MonitorID string   `json:"healthmonitor_id"`
	Members   []member `json:"-"`
}

type member struct {
	object
	Up             bool       `json:"admin_state_up"`
	Weight         int        `json:"weight"`
	Address        netip.Addr `json:"address"`
	Port           uint16     `json:"protocol_port"`
	MonitorAddress netip.Addr `json:"monitor_address"`
	MonitorPort    uint16     `json:"monitor_port"`
}

type healthMonitor struct {
	object
	Up            bool   `json:"admin_state_up"`
	Type          string `json:"type"`
	Delay         int    `json:"delay"`
	Timeout       int    `json:"timeout"`
	Rise          int    `json:"max_retries"`
	Fall          int    `json:"max_retries_down"`
	Method        string `json:"http_method"`
	Path          string `json:"url_path"`
	ExpectedCodes string `json:"expected_codes"`
}

// cidr is a range, which the APIs also take as a single address.
type cidr struct{ netip.Prefix }

func (c *cidr) UnmarshalText(text []byte) error {
	if address, err := netip.ParseAddr(string(text)); err == nil {
		c.Prefix = only(address)
		return nil
	}
	return c.Prefix.UnmarshalText(text)
}

func only(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, address.BitLen()) }

// settling says whether something is about to change without anybody asking.
func (inv *inventory) settling() bool {
	return slices.ContainsFunc(inv.Servers, func(s server) bool { return s.Status == "BUILD" || s.TaskState != "" }) ||
		slices.ContainsFunc(inv.Volumes, func(v volume) bool { return v.Status == "reserved" || strings.HasSuffix(v.Status, "taching") }) ||
		slices.ContainsFunc(inv.Balancers, func(b loadBalancer) bool { return strings.HasPrefix(b.Status, "PENDING") })
}
