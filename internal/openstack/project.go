package openstack

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
)

// project is everything in the project of the kinds that a cluster can own.
type project struct {
	networks     []rest.Network
	subnets      []rest.Subnet
	routers      []rest.Router
	ports        []rest.Port
	floatingIPs  []rest.FloatingIP
	groups       []rest.SecurityGroup
	servers      []rest.Server
	serverGroups []rest.ServerGroup
	volumes      []rest.Volume
	snapshots    []rest.Snapshot
	balancers    []rest.Balancer
	credentials  credentialList

	// noCinder and noOctavia say why this login cannot use those services.
	noCinder, noOctavia error
	// now is the cloud's time.
	now time.Time
}

func (c *Cloud) readProject(ctx context.Context) (*project, error) {
	p, r := &project{}, startReading(ctx)
	r.read(&p.networks, c.api.Networks.List)
	r.read(&p.subnets, c.api.Subnets.List)
	r.read(&p.routers, c.api.Routers.List)
	r.read(&p.ports, c.api.Ports.List)
	r.read(&p.floatingIPs, c.api.FloatingIPs.List)
	r.read(&p.groups, func(ctx context.Context) (groups []rest.SecurityGroup, err error) {
		groups, p.now, err = c.api.Groups.ListAt(ctx)
		return groups, err
	})
	r.read(&p.servers, func(ctx context.Context) ([]rest.Server, error) {
		servers, err := c.api.Servers.List(ctx)
		return each(servers, func(s rest.Server) rest.Server { return c.withFault(ctx, s) }), err
	})
	r.read(&p.serverGroups, c.api.ServerGroups.List)
	r.read(&p.volumes, ifOffered(c.api.Volumes, &p.noCinder))
	r.read(&p.snapshots, ifOffered(c.api.Snapshots, new(error)))
	r.read(&p.balancers, ifOffered(c.api.Balancers, &p.noOctavia))
	r.read(&p.credentials, c.listCredentials)
	return p, r.Wait()
}

// ifOffered lists nothing, and says why, for a service that is absent or closed to this login.
func ifOffered[T any](collection rest.Collection[T], why *error) func(context.Context) ([]T, error) {
	return func(ctx context.Context) ([]T, error) {
		all, err := collection.List(ctx)
		if errors.Is(err, login.ErrNoService) || rest.Is(err, http.StatusForbidden) {
			*why = err
			return nil, nil
		}
		return all, err
	}
}

func (p *project) heads() []rest.Header {
	return slices.Concat(heads(p.networks), heads(p.subnets), heads(p.routers), heads(p.ports), heads(p.floatingIPs),
		heads(p.groups), heads(p.servers), heads(p.serverGroups), heads(p.volumes), heads(p.balancers))
}

func heads[T rest.Object](objects []T) []rest.Header { return each(objects, T.Head) }

func (p *project) subnetsOn(networkID string) []rest.Subnet {
	return filter(p.subnets, func(s rest.Subnet) bool { return s.NetworkID == networkID })
}
