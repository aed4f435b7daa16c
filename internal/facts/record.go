package facts

import (
	"net/netip"

	"kubestead/api"
	"kubestead/internal/versions"
)

// Record is what a cluster must remember and cannot be observed: what was
// resolved at creation, and how far its birth got. It lives with the cluster.
// Its JSON is kept on hosts and in backups, so later releases must go on reading it.
type Record struct {
	// UID tells this cluster from an earlier one of the same name.
	UID        string              `json:"uid"`
	Components versions.Components `json:"components"`
	Fixed      Fixed               `json:"fixed"`

	// CA is the fingerprint of the cluster's CA (32 hex digits), recorded before etcd starts.
	CA string `json:"ca,omitempty"`
	// Founders are the serial numbers of the control-plane nodes in etcd's first membership.
	Founders []int `json:"founders,omitempty"`
	// Served says that etcd has served. From then on there is only joining, or a restore.
	Served bool `json:"served,omitempty"`
}

// Fixed holds the settings that cannot change after creation.
type Fixed struct {
	Machines            []netip.Prefix      `json:"machines,omitempty"`
	Pods                []netip.Prefix      `json:"pods"`
	Services            []netip.Prefix      `json:"services"`
	NodePrefix          int                 `json:"nodePrefix"`
	Plugin              api.Plugin          `json:"plugin"`
	LoadBalancer        api.LoadBalancer    `json:"loadBalancer,omitempty"`
	Port                int                 `json:"port"`
	BackendPort         int                 `json:"backendPort"`
	CloudProvider       api.CloudProvider   `json:"cloudProvider"`
	ServiceLoadBalancer api.ServiceBalancer `json:"serviceLoadBalancer"`
	// SSHUser is empty on hosts.
	SSHUser string `json:"sshUser,omitempty"`
}
