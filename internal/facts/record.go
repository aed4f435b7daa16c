package facts

import (
	"net/netip"

	"kubestead/api"
	"kubestead/internal/versions"
)

// Record is what a cluster must remember and cannot be observed: what was
// resolved at creation, and how far its birth got. It lives with the cluster.
type Record struct {
	// UID tells this cluster from an earlier one of the same name.
	UID        string
	Components versions.Components
	Fixed      Fixed

	// CA is the fingerprint of the cluster's CA (32 hex digits), recorded before etcd starts.
	CA string
	// Founders are the serial numbers of the control-plane nodes in etcd's first membership.
	Founders []int
	// Served says that etcd has served. From then on there is only joining.
	Served bool
}

// Fixed holds the settings that cannot change after creation.
type Fixed struct {
	Machines, Pods, Services []netip.Prefix
	NodePrefix               int
	Plugin                   api.Plugin
	LoadBalancer             api.LoadBalancer
	Port, BackendPort        int
	CloudProvider            api.CloudProvider
	ServiceLoadBalancer      api.ServiceBalancer
	SSHUser                  string
}
