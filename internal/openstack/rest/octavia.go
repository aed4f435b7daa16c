package rest

import "net/netip"

// Balancer is a load balancer. Reading it gives only the IDs of its listeners.
type Balancer struct {
	Header
	Status    string     `json:"provisioning_status,omitempty"`
	Provider  string     `json:"provider,omitempty"`
	PortID    string     `json:"vip_port_id,omitempty"`
	SubnetID  string     `json:"vip_subnet_id,omitempty"`
	Tags      []string   `json:"tags,omitempty"`
	Listeners []Listener `json:"listeners,omitempty"`
}

// Listener is a balancer's open port. Timeouts are in milliseconds.
type Listener struct {
	Header
	Status        string         `json:"provisioning_status,omitempty"`
	BalancerID    string         `json:"loadbalancer_id,omitempty"`
	Protocol      string         `json:"protocol"`
	Port          int            `json:"protocol_port"`
	Allowed       []netip.Prefix `json:"allowed_cidrs,omitempty"`
	ClientTimeout int            `json:"timeout_client_data,omitempty"`
	MemberTimeout int            `json:"timeout_member_data,omitempty"`
	PoolID        string         `json:"default_pool_id,omitempty"`
	Tags          []string       `json:"tags,omitempty"`
	// Pool is for the call that creates a populated balancer, and is not filled by a read.
	Pool *Pool `json:"default_pool,omitempty"`
}

// Pool is where a listener sends its traffic. Reading it gives only the IDs of its members.
type Pool struct {
	Header
	Status     string   `json:"provisioning_status,omitempty"`
	ListenerID string   `json:"listener_id,omitempty"`
	Protocol   string   `json:"protocol"`
	Algorithm  string   `json:"lb_algorithm"`
	Members    []Member `json:"members,omitempty"`
	MonitorID  string   `json:"healthmonitor_id,omitempty"`
	// Monitor is for the call that creates a populated balancer, and is not filled by a read.
	Monitor *Monitor `json:"healthmonitor,omitempty"`
}

// Member is one of a pool's targets.
type Member struct {
	Header
	Status   string     `json:"provisioning_status,omitempty"`
	Address  netip.Addr `json:"address"`
	Port     int        `json:"protocol_port"`
	SubnetID string     `json:"subnet_id,omitempty"`
}

// Monitor checks a pool's members. Delay and Timeout are in seconds.
type Monitor struct {
	Header
	Status  string `json:"provisioning_status,omitempty"`
	PoolID  string `json:"pool_id,omitempty"`
	Type    string `json:"type"`
	Path    string `json:"url_path,omitempty"`
	Delay   int    `json:"delay"`
	Timeout int    `json:"timeout"`
	RisesAt int    `json:"max_retries"`
	FallsAt int    `json:"max_retries_down"`
}

// Provider is one of Octavia's drivers.
type Provider struct {
	Name string `json:"name"`
}
