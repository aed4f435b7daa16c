// Package rest is the wire to OpenStack: typed collections, paging, and the one
// place where answers become errors. It repeats no call that may have taken effect; it says what is worth retrying.
package rest

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/gophercloud/gophercloud/v2/openstack/utils"

	"kubestead/internal/openstack/login"
)

// Nova's microversions 2.N: the oldest takes tags in the create call, and the
// newest adds extra specs to the list of flavors.
const (
	oldestNova = 52
	newestNova = 61
	// novaWithReasons tells an administrator why an action failed, and is used for that alone.
	novaWithReasons = 84
)

// Client reaches one project. Its collections list only that project's objects,
// but for the kinds that can be shared.
type Client struct {
	ProjectID string

	Credentials Collection[Credential]

	Networks    Collection[Network]
	Subnets     Collection[Subnet]
	Routers     Collection[Router]
	Ports       Collection[Port]
	FloatingIPs Collection[FloatingIP]
	Groups      Collection[SecurityGroup]
	Rules       Collection[Rule]

	Servers      Collection[Server]
	ServerGroups Collection[ServerGroup]
	Flavors      Collection[Flavor]
	Zones        Collection[Zone]
	Images       Collection[Image]

	Volumes     Collection[Volume]
	Snapshots   Collection[Snapshot]
	VolumeTypes Collection[VolumeType]
	VolumeZones Collection[Zone]

	Balancers Collection[Balancer]
	Listeners Collection[Listener]
	Pools     Collection[Pool]
	Monitors  Collection[Monitor]
	Providers Collection[Provider]

	neutron, nova, novaWithReasons, glance, cinder, octavia service
}

// New finds the services and agrees on a microversion with Nova. Cinder and
// Octavia may be absent: calls to them then give login.ErrNoService.
func New(ctx context.Context, session *login.Session) (*Client, error) {
	open := func(name string, kind login.Service) service {
		client, err := session.Client(kind)
		return service{name: name, client: client, absent: err, gate: newGate()}
	}
	neutron, nova, glance := open("Neutron", login.Network), open("Nova", login.Compute), open("Glance", login.Image)
	cinder, octavia := open("Cinder", login.Volume), open("Octavia", login.LoadBalancer)
	if err := errors.Join(neutron.absent, nova.absent, glance.absent); err != nil {
		return nil, err
	}
	supported, err := utils.GetSupportedMicroversions(ctx, nova.client)
	if err != nil {
		return nil, Classify(fmt.Errorf("asking Nova for its versions: %w", err))
	}
	if supported.MaxMinor < oldestNova {
		return nil, fmt.Errorf("this cloud's compute API ends at 2.%d, and 2.%d (OpenStack Pike) is needed", supported.MaxMinor, oldestNova)
	}
	nova.client.Microversion = fmt.Sprintf("2.%d", min(supported.MaxMinor, newestNova))
	newer := *nova.client
	newer.Microversion = fmt.Sprintf("2.%d", min(supported.MaxMinor, novaWithReasons))

	// An administrator's lists cover all projects unless they are told otherwise.
	own := url.Values{"project_id": {session.ProjectID}}
	cascade := url.Values{"cascade": {"true"}}
	return &Client{
		ProjectID: session.ProjectID,

		Credentials: Collection[Credential]{
			service: open("Keystone", login.Identity), path: "users/" + url.PathEscape(session.UserID) + "/application_credentials",
			one: "application_credential", many: "application_credentials",
		},

		Networks:    Collection[Network]{service: neutron, path: "networks", one: "network", many: "networks"},
		Subnets:     Collection[Subnet]{service: neutron, path: "subnets", one: "subnet", many: "subnets"},
		Routers:     Collection[Router]{service: neutron, path: "routers", one: "router", many: "routers", query: own},
		Ports:       Collection[Port]{service: neutron, path: "ports", one: "port", many: "ports", query: own},
		FloatingIPs: Collection[FloatingIP]{service: neutron, path: "floatingips", one: "floatingip", many: "floatingips", query: own},
		Groups:      Collection[SecurityGroup]{service: neutron, path: "security-groups", one: "security_group", many: "security_groups", query: own},
		Rules:       Collection[Rule]{service: neutron, path: "security-group-rules", one: "security_group_rule", many: "security_group_rules", query: own},

		Servers:      Collection[Server]{service: nova, path: "servers", detail: true, one: "server", many: "servers"},
		ServerGroups: Collection[ServerGroup]{service: nova, path: "os-server-groups", byOffset: true, one: "server_group", many: "server_groups"},
		Flavors:      Collection[Flavor]{service: nova, path: "flavors", detail: true, one: "flavor", many: "flavors"},
		Zones:        Collection[Zone]{service: nova, path: "os-availability-zone", many: "availabilityZoneInfo"},
		Images:       Collection[Image]{service: glance, path: "images", many: "images", query: url.Values{"limit": {"1000"}}},

		Volumes:     Collection[Volume]{service: cinder, path: "volumes", detail: true, one: "volume", many: "volumes"},
		Snapshots:   Collection[Snapshot]{service: cinder, path: "snapshots", detail: true, one: "snapshot", many: "snapshots"},
		VolumeTypes: Collection[VolumeType]{service: cinder, path: "types", many: "volume_types"},
		VolumeZones: Collection[Zone]{service: cinder, path: "os-availability-zone", many: "availabilityZoneInfo"},

		Balancers: Collection[Balancer]{service: octavia, path: "lbaas/loadbalancers", one: "loadbalancer", many: "loadbalancers", query: own, onDelete: cascade},
		Listeners: Collection[Listener]{service: octavia, path: "lbaas/listeners", one: "listener", many: "listeners", query: own},
		Pools:     Collection[Pool]{service: octavia, path: "lbaas/pools", one: "pool", many: "pools", query: own},
		Monitors:  Collection[Monitor]{service: octavia, path: "lbaas/healthmonitors", one: "healthmonitor", many: "healthmonitors", query: own},
		Providers: Collection[Provider]{service: octavia, path: "lbaas/providers", many: "providers"},

		neutron: neutron, nova: nova, novaWithReasons: service{name: nova.name, client: &newer, gate: nova.gate}, glance: glance, cinder: cinder, octavia: octavia,
	}, nil
}

// Members are those of one of Octavia's pools.
func (c *Client) Members(poolID string) Collection[Member] {
	return Collection[Member]{service: c.octavia, path: "lbaas/pools/" + poolID + "/members", one: "member", many: "members"}
}

// Hosts lists the names or addresses that the cloud's APIs answer on.
func (c *Client) Hosts() []string {
	var hosts []string
	for _, s := range []service{c.neutron, c.nova, c.glance, c.cinder, c.octavia} {
		if s.absent != nil {
			continue
		}
		if u, err := url.Parse(s.client.Endpoint); err == nil {
			hosts = append(hosts, u.Hostname())
		}
	}
	return hosts
}
