package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kube"
	"kubestead/internal/openstack"
)

// Scope says how much of the cluster a plan covers, and what it does beyond the file.
type Scope struct {
	// InfrastructureOnly stops when the cloud's resources are ready, and logs in to no server.
	InfrastructureOnly bool
	// Refresh resolves image names and the components' releases again.
	Refresh bool
	// Replace names nodes to replace although nothing differs.
	Replace []string
	// Rotate gives the cluster a new credential for its cloud.
	Rotate bool
	Drain  kube.DrainOptions

	restore *restoration
}

// Plan is what a run would do, and what the user should know first.
type Plan struct {
	// Changes are those of all rounds.
	Changes  []engine.Change `json:"changes"`
	Warnings []string        `json:"warnings,omitempty"`
	// Unknown says why each node that could not be looked at could not.
	Unknown map[string]string `json:"unknown,omitempty"`
	// Unhealthy is what is wrong with a cluster that exists. apply waits for its nodes and add-ons to get well.
	Unhealthy []string `json:"unhealthy,omitempty"`
	// Open describes each port that is open to the world.
	Open    []string              `json:"open,omitempty"`
	Quota   []openstack.QuotaRow  `json:"quota,omitempty"`
	Forward *openstack.Forwarding `json:"forward,omitempty"`

	// graph is the next round.
	graph *engine.Graph
	// more says that another round follows. prelude says that this one only clears the way to the nodes.
	more, prelude bool
	// blocked is why the plan may be shown, but not run.
	blocked error
	lock    engine.Lock
	// result may be called once the graph has run, or if there is no need for that.
	result func() *Result

	// These are what Layout reads. infra is nil on hosts.
	survey *survey
	infra  *openstack.Infrastructure
}

// ground is what Kubernetes stands on, be that servers, hosts or both.
type ground struct {
	// nodes has the control plane first.
	nodes   []*kube.Node
	leaving []*kube.Leaver
	// later are the changes of the rounds after this one.
	later []engine.Change

	api, ingress *engine.Value[facts.Endpoint]
	mtu          *engine.Value[int]
	provider     *engine.Value[facts.CloudSettings]

	// These are described in kube.Inputs.
	reachable, balanced, bypassed, recorded engine.Need
	saveRecord                              func(context.Context, facts.Record) error
}

// Plan observes the cluster and says what Apply would do. It changes nothing.
func (c *Cluster) Plan(ctx context.Context, scope Scope) (*Plan, error) {
	s, err := c.surveyGround(ctx, scope)
	if err != nil {
		return nil, err
	}
	if !scope.InfrastructureOnly {
		if err := c.surveyNodes(ctx, s); err != nil {
			return nil, err
		}
	}
	warnings, err := c.preflight(ctx, s, scope)
	if err != nil {
		return nil, err
	}
	if scope.restore != nil {
		warnings = append(warnings, scope.restore.readRevisions(ctx, s)...)
	}
	plan, err := c.plan(s, scope)
	if err != nil {
		return nil, err
	}
	plan.Warnings = append(warnings, plan.Warnings...)
	return plan, s.checkDrains(ctx, plan, scope.Drain)
}

// plan turns a survey into steps. It reaches neither the cloud nor a node, so every error is a refusal.
func (c *Cluster) plan(s *survey, scope Scope) (_ *Plan, err error) {
	defer func() { err = engine.Refuse(err) }()
	g := new(engine.Graph)
	plan := &Plan{graph: g, lock: c.lock(s), survey: s}
	var gr *ground
	if s.cluster.Spec.OnHosts() {
		if gr, err = c.groundOfHosts(s); err != nil {
			return nil, err
		}
	} else {
		infra, err := c.planServers(g, s, scope)
		if err != nil {
			return nil, err
		}
		if infra.Refounds {
			s.forgetFounding()
		}
		plan.infra = infra
		plan.Warnings, plan.Open, plan.Quota, plan.Forward = infra.Warnings, infra.Open, infra.Quota, infra.Forward
		// Every connection breaks when the SSH address moves, so the nodes are looked at afresh after that.
		if s.record.Served && !scope.InfrastructureOnly && s.contacted() && engine.Pending(infra.Entrance) {
			plan.graph, plan.prelude = g.SoFar(), true
		}
		gr = c.groundOfServers(g, s, infra, !scope.InfrastructureOnly)
	}
	plan.result = func() *Result { return newResult(s, gr) }
	if !scope.InfrastructureOnly {
		if err := c.planKubernetes(g, s, scope, gr, plan); err != nil {
			return nil, err
		}
	} else if g.Len() > 0 && len(g.Changes()) == 0 {
		plan.Unhealthy = []string{"a server or a load balancer is still starting"}
	}
	plan.Changes = append(g.Changes(), gr.later...)
	// After an eviction, the nodes that stay have yet to forget their former peers.
	plan.more = plan.prelude || len(gr.leaving)+len(gr.later) > 0 || scope.restore != nil
	return plan, nil
}

// planKubernetes joins the ground's steps to those of the nodes and the add-ons.
func (c *Cluster) planKubernetes(g *engine.Graph, s *survey, scope Scope, gr *ground, plan *Plan) (err error) {
	if len(s.hosts) > 0 {
		if err := c.addHosts(g, s, scope, gr); err != nil {
			return err
		}
	}
	in := kube.Inputs{
		Cluster: s.cluster, Record: s.record, Nodes: gr.nodes, Leaving: gr.leaving, API: gr.api, Ingress: gr.ingress,
		Reachable: gr.reachable, Balanced: gr.balanced, Bypassed: gr.bypassed, Recorded: gr.recorded, SaveRecord: gr.saveRecord,
		Authority: s.authority, State: s.state, Members: s.membership(), Sound: s.sound, UpgradeFrom: s.upgradeFrom, Drain: scope.Drain,
	}
	if c.cloud != nil {
		in.CloudCA = c.cloud.Session.CACert
	}
	if in.Bundle, err = c.bundleFor(s, gr.nodes); err != nil {
		return err
	}
	plan.Unknown = s.unknownNodes()
	if scope.restore != nil {
		if err := scope.restore.prepare(s, &in, plan.prelude); err != nil {
			return err
		}
		kube.Plan(g, in)
		return nil
	}
	if err := errors.Join(s.checkQuorum(gr), s.checkUpgrade()); err != nil {
		return err
	}
	userDial, err := c.access.userDial(&s.cluster.Spec)
	if err != nil {
		return err
	}
	nodes := kube.Plan(g, in)
	installed, err := c.planAddons(g, s, gr, nodes, scope.Rotate)
	if err != nil {
		return err
	}
	nodes.Finish(installed.Ready, installed.Complete, userDial)

	plan.Warnings = append(plan.Warnings, installed.Warnings...)
	if s.record.Served {
		plan.Unhealthy = s.problems()
	}
	plan.result = func() *Result {
		r := newResult(s, gr)
		r.Kubernetes, r.authority = s.record.Components.Kubernetes, nodes.Authority.Get()
		if complete, ran := installed.Complete.Peek(); ran && !complete || !ran && !s.runsPods() {
			r.Awaited = kube.Awaited(&s.cluster.Spec)
		}
		return r
	}
	return nil
}

// bundleFor does without one that is missing or of other releases if no node needs artifacts, as on another laptop.
func (c *Cluster) bundleFor(s *survey, nodes []*kube.Node) (*artifacts.Bundle, error) {
	bundle, err := c.openBundle()
	if err == nil && bundle != nil && bundle.Components != s.record.Components {
		err = fmt.Errorf("%s holds other releases (%+v) than the cluster has (%+v); use the cluster's bundle, or move to this one with --refresh",
			c.bundlePath(), bundle.Components, s.record.Components)
	}
	if err == nil {
		return bundle, nil
	}
	if slices.ContainsFunc(nodes, func(n *kube.Node) bool { return !n.Joined }) || s.state != nil && len(s.state.Behind(s.record.Components.Kubernetes)) > 0 {
		return nil, api.Problems{{Path: "artifacts.bundle", Message: err.Error()}}
	}
	return nil, nil
}

func (c *Cluster) lock(s *survey) engine.Lock {
	if s.cluster.Spec.OnHosts() {
		return s.hosts.Lock()
	}
	return c.cloud.Lock(c.Name())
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
