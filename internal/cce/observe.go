package cce

import (
	"context"
	"net/url"

	"kubestead/api"
	"kubestead/internal/managed/reconcile"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
)

// Observed is what the cloud had of some resources. A list that none of them needs is nil.
type Observed struct {
	client   *Client
	wanted   []*api.CCENode
	clusters []*cluster
	// nodes are by cluster ID.
	nodes       map[string]Nodes
	networks    []network
	floatingIPs []floatingIP
	hosts       []dedicatedHost
}

type network struct{ rest.Network }

func (n network) Names() (id, name string) { return n.ID, n.Name }

// floatingIP goes by its address.
type floatingIP struct{ rest.FloatingIP }

func (f floatingIP) Names() (id, name string) { return f.ID, f.Address.String() }

type dedicatedHost struct {
	ID   string `json:"dedicated_host_id"`
	Name string `json:"name"`
}

func (h dedicatedHost) Names() (id, name string) { return h.ID, h.Name }

// Observe reads what Plan needs for those of the resources that are CCE's.
func (c *Client) Observe(ctx context.Context, resources []api.Managed) (_ *Observed, err error) {
	o := &Observed{client: c, nodes: map[string]Nodes{}}
	for _, r := range resources {
		if wanted, ok := r.(*api.CCENode); ok {
			o.wanted = append(o.wanted, wanted)
		}
	}
	if len(o.wanted) == 0 {
		return o, nil
	}
	if o.clusters, err = reconcile.Read(ctx, c.clusters); err != nil {
		return nil, err
	}
	for _, wanted := range o.wanted {
		k, found, _ := reconcile.Find("", wanted.Spec.Cluster, o.clusters) // Plan reports what is wrong.
		if !found {
			continue
		}
		if _, known := o.nodes[k.UID]; !known {
			if o.nodes[k.UID], err = reconcile.Read(ctx, func(ctx context.Context) (Nodes, error) { return c.nodes(ctx, k) }); err != nil {
				return nil, err
			}
		}
		if wanted.Spec.State == api.Present {
			if err := o.observeNamed(ctx, &wanted.Spec); err != nil {
				return nil, err
			}
		}
	}
	return o, nil
}

// observeNamed reads the other services' objects that a spec names.
func (o *Observed) observeNamed(ctx context.Context, s *api.CCENodeSpec) (err error) {
	neutron := rest.Open(o.client.session, login.Network, rest.Dialect{Name: "Neutron"})
	hosts := rest.Open(o.client.session, login.DedicatedHost, rest.Dialect{Name: "Dedicated Host"})
	if s.Network != "" {
		err = readOnce(ctx, &o.networks, neutron, "networks", "networks")
	}
	if s.FloatingIP != "" && err == nil {
		err = readOnce(ctx, &o.floatingIPs, neutron, "floatingips", "floatingips")
	}
	if s.DedicatedHost != "" && !api.IsUUID(s.DedicatedHost) && err == nil {
		err = readOnce(ctx, &o.hosts, hosts, "dedicated-hosts", "dedicated_hosts")
	}
	return err
}

func readOnce[T any](ctx context.Context, into *[]T, s rest.Service, path, key string) (err error) {
	if *into == nil {
		*into, err = reconcile.Read(ctx, func(ctx context.Context) ([]T, error) { return s.List[T](ctx, path, key, url.Values{}) })
	}
	return err
}
