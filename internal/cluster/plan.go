package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kube"
	"kubestead/internal/openstack"
)

// Scope says how much of the cluster a plan covers.
type Scope struct {
	// InfrastructureOnly stops when the cloud's resources are ready, and uses no SSH.
	InfrastructureOnly bool
	// Refresh resolves image names again, for new servers.
	Refresh bool
}

// Plan is what a run would do, and what the user should know first.
type Plan struct {
	Changes  []engine.Change `json:"changes"`
	Warnings []string        `json:"warnings,omitempty"`
	// Unknown says why each node that could not be looked at could not.
	Unknown map[string]string `json:"unknown,omitempty"`
	// Unhealthy is what is wrong with a cluster that exists. apply waits for it to pass.
	Unhealthy []string `json:"unhealthy,omitempty"`
	// Open describes each port that is open to the world.
	Open    []string              `json:"open,omitempty"`
	Quota   []openstack.QuotaRow  `json:"quota,omitempty"`
	Forward *openstack.Forwarding `json:"forward,omitempty"`

	graph *engine.Graph
	// result may be called once the graph has run, or if there is no need for that.
	result func() *Result
}

// Plan observes the cluster and says what Apply would do. It changes nothing.
func (c *Cluster) Plan(ctx context.Context, scope Scope) (*Plan, error) {
	s, err := c.surveyCloud(ctx)
	if err != nil {
		return nil, err
	}
	if !scope.InfrastructureOnly {
		if err := c.surveyNodes(ctx, s); err != nil {
			return nil, err
		}
		if err := c.checkAccess(ctx, s); err != nil {
			return nil, engine.Refuse(err)
		}
	}
	return c.plan(s, scope)
}

// checkAccess is the part of preflight that is about reaching the cluster.
func (c *Cluster) checkAccess(ctx context.Context, s *survey) error {
	var problems api.Problems
	spec := &s.cluster.Spec
	identities, err := c.access.identities()
	if err != nil {
		problems.Add("ssh.privateKey", "%v", err)
		return problems
	}
	if keys := spec.SSH.AuthorizedKeys; len(keys) > 0 && !identities.Prefer(keys) {
		problems.Add("ssh.authorizedKeys", "none of these is yours, so you would be locked out; add %q, or set ssh.privateKey", identities.PublicKey())
	}
	for _, m := range s.machines {
		if err := s.unknown[m.Name]; isDistrust(err) {
			problems.Add("", "%s: %v", m.Name, err)
			break // behind a gateway, all give the same
		}
	}
	dial, err := c.access.outside()
	if err != nil {
		problems.Add("", "%v", err)
	} else if endpoint, ok := s.cloud.Endpoint(s.cluster); ok && spec.API.LoadBalancer == api.BalancerExternal && (s.record.CA == "" || s.authority != nil) {
		// Any other endpoint is on a port of the cluster's own.
		if err := kube.CheckVacant(ctx, endpoint.ForUsers(), s.authority, dial); err != nil {
			problems.Add("api", "%v", err)
		}
	}
	return problems.Err()
}

// plan turns a survey into steps. It reaches neither the cloud nor a node.
func (c *Cluster) plan(s *survey, scope Scope) (*Plan, error) {
	keys, err := c.authorizedKeys(s)
	if err != nil {
		return nil, engine.Refuse(err)
	}
	g := new(engine.Graph)
	infra, err := c.cloud.Plan(g, s.cluster, s.cloud, openstack.PlanOptions{
		Record: s.record, AuthorizedKeys: keys, Refresh: scope.Refresh,
		Joined: s.joined, Unreachable: func(node string) bool { return s.silent[node] },
	})
	if err != nil {
		return nil, err
	}
	plan := &Plan{graph: g, Warnings: infra.Warnings, Open: infra.Open, Quota: infra.Quota, Forward: infra.Forward}
	authority := engine.Known[*kube.Authority](nil)
	if !scope.InfrastructureOnly {
		if authority, err = c.planKubernetes(g, s, infra); err != nil {
			return nil, engine.Refuse(err)
		}
		plan.Unknown, plan.Warnings = s.unknownNodes(), infra.Warnings
		if s.record.Served {
			plan.Unhealthy = s.problems()
		}
	}
	plan.Changes = g.Changes()
	plan.result = func() *Result { return newResult(s, infra, authority.Get()) }
	return plan, nil
}

// planKubernetes joins the cloud's steps to those of the nodes and the add-ons.
func (c *Cluster) planKubernetes(g *engine.Graph, s *survey, infra *openstack.Infrastructure) (*engine.Value[*kube.Authority], error) {
	links := c.planLinks(g, s, infra)
	pools := map[string]api.Pool{}
	for _, pool := range s.cluster.Spec.AllPools() {
		pools[pool.Name] = pool
	}
	joined := map[string]bool{}
	for _, m := range s.machines {
		joined[m.Name] = m.Joined
	}
	nodes := make([]*kube.Node, len(infra.Nodes))
	for i, n := range infra.Nodes {
		nodes[i] = &kube.Node{Name: n.Name, Serial: n.Serial, Pool: pools[n.Pool], Joined: joined[n.Name] && !n.New, Addresses: n.Addresses, Link: links[n.Name]}
	}

	bundle, err := c.openBundle()
	if err == nil && bundle != nil && bundle.Components != s.record.Components {
		err = fmt.Errorf("%s holds other releases (%+v) than the cluster was made with (%+v)", c.bundlePath(), bundle.Components, s.record.Components)
	}
	// Nodes that have joined need no artifacts, so another laptop needs no bundle.
	if err != nil && slices.ContainsFunc(nodes, func(n *kube.Node) bool { return !n.Joined }) {
		return nil, api.Problems{{Path: "artifacts.bundle", Message: err.Error()}}
	} else if err != nil {
		bundle = nil
	}
	userDial, err := c.access.userDial(&s.cluster.Spec)
	if err != nil {
		return nil, err
	}

	planned := kube.Plan(g, kube.Inputs{
		Cluster: s.cluster, Record: s.record, Bundle: bundle, CloudCA: c.cloud.Session.CACert, Nodes: nodes, API: infra.API, Ingress: infra.Ingress,
		Reachable: infra.Reachable, Balanced: infra.Balanced, Recorded: infra.Recorded,
		Authority: s.authority, State: s.state,
		SaveRecord: func(ctx context.Context, r facts.Record) error { return c.cloud.SaveRecord(ctx, c.Name(), r) },
		MarkJoined: func(ctx context.Context, m facts.Machine) error { return c.cloud.MarkJoined(ctx, m.ID) },
	})
	installed, err := c.planAddons(g, s, infra, planned, false)
	if err != nil {
		return nil, err
	}
	infra.Warnings = append(infra.Warnings, installed.Warnings...)
	planned.Finish(installed.Ready, installed.Complete, userDial)
	return planned.Authority, nil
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

func (s *survey) unknownNodes() map[string]string {
	unknown := map[string]string{}
	for name, why := range s.unknown {
		if !errors.Is(why, errUncontacted) {
			unknown[name] = why.Error()
		}
	}
	return unknown
}
