package cluster

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"slices"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kube"
	"kubestead/internal/openstack"
)

// parallelSteps bounds the steps that work at once; those that wait are not counted.
const parallelSteps = 32

// Consent is the user's say in a run that changes things.
type Consent struct {
	// Approve shows a plan, and returns an error unless it may run.
	Approve     func(*Plan) error
	WaitForLock bool
}

// Result is the cluster after a run.
type Result struct {
	Name    string          `json:"name"`
	Changes []engine.Change `json:"changes"`
	// Kubernetes is empty if the run stopped at the infrastructure.
	Kubernetes string          `json:"kubernetes,omitempty"`
	API        facts.Endpoint  `json:"api,omitzero"`
	Ingress    *facts.Endpoint `json:"ingress,omitempty"`
	Nodes      []NodeAddresses `json:"nodes,omitempty"`
	// Awaited is what the user must install before pods can run.
	Awaited string `json:"awaited,omitempty"`

	authority *kube.Authority
}

// NodeAddresses says where a node is.
type NodeAddresses struct {
	Name      string       `json:"name"`
	Addresses []netip.Addr `json:"addresses"`
}

// Apply makes the cluster what the file says. It is also how a run that failed is resumed.
func (c *Cluster) Apply(ctx context.Context, scope Scope, consent Consent) (*Result, error) {
	return c.change(ctx, "apply", consent, func(ctx context.Context) (*Plan, error) { return c.Plan(ctx, scope) })
}

// Destroy removes all that the cluster owns, and nothing else. It needs no SSH.
func (c *Cluster) Destroy(ctx context.Context, consent Consent) (*Result, error) {
	return c.change(ctx, "destroy", consent, func(ctx context.Context) (*Plan, error) {
		inventory, err := c.cloud.Inventory(ctx, c.Name())
		if err != nil {
			return nil, err
		}
		g := new(engine.Graph)
		c.cloud.PlanDestroy(g, inventory)
		return &Plan{graph: g, Changes: g.Changes(), result: func() *Result { return &Result{Name: c.Name()} }}, nil
	})
}

// change asks before it locks, so that nobody holds the lock while they think.
// Under the lock it plans again, and asks again if that plan has anything new.
func (c *Cluster) change(ctx context.Context, command string, consent Consent, makePlan func(context.Context) (*Plan, error)) (*Result, error) {
	plan, err := makePlan(ctx)
	if err != nil {
		return nil, err
	}
	if !plan.idle() {
		if err := consent.Approve(plan); err != nil {
			return nil, engine.Refuse(err)
		}
		approved := plan.Changes
		holder := fmt.Sprintf("%s (%s, process %d)", whoAmI(), command, os.Getpid())
		err := engine.WithLock(ctx, c.cloud.Lock(c.Name()), holder, consent.WaitForLock, func(ctx context.Context) (err error) {
			if plan, err = makePlan(ctx); err != nil || plan.idle() {
				return err
			}
			if !within(plan.Changes, approved) {
				if err := consent.Approve(plan); err != nil {
					return engine.Refuse(err)
				}
			}
			return plan.graph.Run(ctx, parallelSteps)
		})
		if err != nil {
			return nil, err
		}
	}
	result := plan.result()
	result.Changes = plan.Changes
	return result, nil
}

// idle reports whether there is nothing to do, nor to wait for.
func (p *Plan) idle() bool { return len(p.Changes) == 0 && len(p.Unhealthy) == 0 }

func within(changes, approved []engine.Change) bool {
	shown := make(map[engine.Change]bool, len(approved))
	for _, change := range approved {
		shown[change] = true
	}
	return !slices.ContainsFunc(changes, func(change engine.Change) bool { return !shown[change] })
}

func newResult(s *survey, infra *openstack.Infrastructure, authority *kube.Authority) *Result {
	r := &Result{Name: s.cluster.Metadata.Name, API: infra.API.Get(), authority: authority}
	if infra.Ingress != nil {
		r.Ingress = new(infra.Ingress.Get())
	}
	if authority != nil {
		r.Kubernetes, r.Awaited = s.record.Components.Kubernetes, kube.Awaited(&s.cluster.Spec)
	}
	for _, n := range infra.Nodes {
		r.Nodes = append(r.Nodes, NodeAddresses{n.Name, n.Addresses.Get()})
	}
	return r
}
