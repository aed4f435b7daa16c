package cluster

import (
	"context"
	"slices"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kube"
	"kubestead/internal/openstack"
)

// planServers plans the cloud's resources.
func (c *Cluster) planServers(g *engine.Graph, s *survey, scope Scope) (*openstack.Infrastructure, error) {
	keys, err := c.authorizedKeys(s)
	if err != nil {
		return nil, err
	}
	return c.cloud.Plan(g, s.cluster, s.cloud, openstack.PlanOptions{
		Record: s.record, AuthorizedKeys: keys, Refresh: scope.Refresh, Hosts: s.hosts.Addresses(),
		Replace: scope.Replace, KeepJoined: scope.InfrastructureOnly || scope.restore != nil,
		Joined: s.joined, Unreachable: func(node string) bool { return s.silent[node] },
	})
}

// groundOfServers adds the steps that reach the servers, if it is to connect.
func (c *Cluster) groundOfServers(g *engine.Graph, s *survey, infra *openstack.Infrastructure, connect bool) *ground {
	gr := &ground{
		api: infra.API, ingress: infra.Ingress, mtu: infra.MTU, provider: infra.Provider,
		reachable: infra.Reachable, balanced: infra.Balanced, bypassed: infra.Bypassed, recorded: infra.Recorded,
		saveRecord: func(ctx context.Context, r facts.Record) error { return c.cloud.SaveRecord(ctx, c.Name(), r) },
	}
	var links map[string]*engine.Value[*kube.Link]
	if connect {
		links = c.planLinks(g, s, infra)
	}
	for _, n := range infra.Nodes {
		seen, _ := s.server(n.Name)
		gr.nodes = append(gr.nodes, &kube.Node{
			Name: n.Name, Serial: n.Serial, Pool: poolNamed(&s.cluster.Spec, n.Pool), Joined: seen.Joined && !n.New, Addresses: n.Addresses, Link: links[n.Name],
			MarkJoined: func(ctx context.Context, m facts.Machine) error { return c.cloud.MarkJoined(ctx, m.ID) },
		})
	}
	for _, l := range infra.Leaving {
		leaver := &kube.Leaver{
			Name: l.Name, Pool: poolNamed(&s.cluster.Spec, l.Pool), Joined: true, Addresses: engine.Known(l.Addresses),
			Why: l.Why, Begun: l.Leaving,
			Mark:   func(ctx context.Context) error { return c.cloud.MarkLeaving(ctx, l.ID) },
			Retire: func(evicted engine.Need) engine.Need { return infra.Retire(l.Name, evicted) },
		}
		if link := s.links[l.Name]; link != nil {
			leaver.Link = engine.Known(link)
		}
		gr.leaving = append(gr.leaving, leaver)
	}
	for _, change := range infra.Later {
		if change.Disruption == engine.Deletes {
			gr.later = append(gr.later, engine.Disrupting(engine.Drains, engine.Update, "node", change.Name, change.Detail)...)
		}
		gr.later = append(gr.later, change)
	}
	return gr
}

// poolNamed makes do with the name for a pool that has left the file.
func poolNamed(spec *api.Spec, name string) api.Pool {
	if name == api.ControlPlanePool {
		return api.Pool{Name: name, Machines: spec.ControlPlane}
	}
	if at := slices.IndexFunc(spec.Pools, func(p api.Pool) bool { return p.Name == name }); at >= 0 {
		return spec.Pools[at]
	}
	return api.Pool{Name: name}
}

// authorizedKeys are those of new servers: the file's or, without a list, the
// user's own and whichever the control plane already takes.
func (c *Cluster) authorizedKeys(s *survey) ([]string, error) {
	if keys := s.cluster.Spec.SSH.AuthorizedKeys; len(keys) > 0 {
		return keys, nil
	}
	identities, err := c.access.identities()
	if err != nil {
		return nil, api.Problems{{Path: "ssh.privateKey", Message: err.Error()}}
	}
	keys := []string{identities.PublicKey()}
	for _, link := range s.controlPlane() {
		keys = append(keys, link.State.AuthorizedKeys...)
	}
	slices.Sort(keys)
	return slices.Compact(keys), nil
}
