package cluster

import (
	"context"
	"errors"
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
	// Kept is what a destroy has left in the cloud.
	Kept []openstack.Kept `json:"kept,omitempty"`

	authority *kube.Authority
}

// NodeAddresses says where a node is.
type NodeAddresses struct {
	Name      string       `json:"name"`
	Addresses []netip.Addr `json:"addresses"`
}

// Apply makes the cluster what the file says. It is also how a run that failed is resumed.
func (c *Cluster) Apply(ctx context.Context, scope Scope, consent Consent) (*Result, error) {
	return c.change(ctx, "apply", consent, func(ctx context.Context, last *Plan) (*Plan, error) {
		// What was asked for beyond the file is done once. A host keeps its name when it is replaced.
		if last != nil && !last.prelude {
			scope.restore, scope.Rotate = nil, false
			scope.Replace = slices.DeleteFunc(slices.Clone(scope.Replace), func(node string) bool {
				return slices.ContainsFunc(last.graph.Changes(), func(c engine.Change) bool { return c.Name == node && c.Disruption == engine.Deletes })
			})
		}
		return c.Plan(ctx, scope)
	})
}

// planner observes and plans one round. last is the round that has just run, if any has.
type planner func(_ context.Context, last *Plan) (*Plan, error)

// change asks before it locks, so that nobody holds the lock while they think.
func (c *Cluster) change(ctx context.Context, command string, consent Consent, next planner) (*Result, error) {
	first, err := next(ctx, nil)
	if err != nil {
		return nil, err
	}
	last := first
	if !first.idle() {
		if err := consent.seek(first); err != nil {
			return nil, engine.Refuse(err)
		}
		holder := fmt.Sprintf("%s (%s, process %d)", whoAmI(), command, os.Getpid())
		approved := first.Changes
		if err := engine.WithLock(ctx, first.lock, holder, consent.WaitForLock, func(ctx context.Context) (err error) {
			// Another run may have changed things meanwhile.
			if first, err = next(ctx, nil); err == nil && !within(first.Changes, approved) {
				err = engine.Refuse(consent.seek(first))
			}
			if err == nil {
				last, err = runRounds(ctx, first, consent, next)
			}
			return err
		}); err != nil {
			return nil, err
		}
	}
	result := last.result()
	result.Changes = first.Changes
	return result, nil
}

func (consent Consent) seek(plan *Plan) error {
	if plan.blocked != nil {
		return plan.blocked
	}
	return consent.Approve(plan)
}

// runRounds looks at the cluster afresh for each round, so that each is what a
// new run would do after an interruption. It returns the last.
func runRounds(ctx context.Context, plan *Plan, consent Consent, next planner) (*Plan, error) {
	approved := plan.Changes
	for !plan.idle() {
		if err := plan.graph.Run(ctx, parallelSteps); err != nil || !plan.more {
			return plan, err
		}
		last := plan
		var err error
		if plan, err = next(ctx, last); err == nil && deletesOthers(plan.Changes, approved) {
			err, approved = consent.seek(plan), plan.Changes
		}
		if refusal, refused := errors.AsType[engine.Refusal](err); refused {
			return nil, errors.New(refusal.Error()) // by now something has changed
		} else if err != nil {
			return nil, err
		}
		if plan.more && slices.Equal(plan.Changes, last.Changes) {
			return nil, errors.New("the cluster is no nearer to the file than before; see `kubestead status`")
		}
	}
	return plan, nil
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

// deletesOthers reports whether a later round would delete a node that the approved plan did not.
func deletesOthers(changes, approved []engine.Change) bool {
	doomed := map[string]bool{}
	for _, change := range approved {
		doomed[change.Name] = doomed[change.Name] || change.Disruption == engine.Deletes
	}
	return slices.ContainsFunc(changes, func(change engine.Change) bool { return change.Disruption == engine.Deletes && !doomed[change.Name] })
}

func newResult(s *survey, gr *ground) *Result {
	r := &Result{Name: s.cluster.Metadata.Name, API: gr.api.Get()}
	if gr.ingress != nil {
		r.Ingress = new(gr.ingress.Get())
	}
	for _, n := range gr.nodes {
		r.Nodes = append(r.Nodes, NodeAddresses{n.Name, n.Addresses.Get()})
	}
	return r
}

// maintain runs steps of its own on a finished cluster, under the lock, and applies nothing else of the file.
func (c *Cluster) maintain(ctx context.Context, command string, consent Consent, add func(context.Context, *Plan, *survey) error) (*Result, error) {
	return c.change(ctx, command, consent, func(ctx context.Context, _ *Plan) (*Plan, error) {
		s, err := c.surveyFinished(ctx)
		if err != nil {
			return nil, err
		}
		plan := &Plan{graph: new(engine.Graph), lock: c.lock(s), result: func() *Result { return &Result{Name: c.Name()} }}
		err = add(ctx, plan, s)
		plan.Changes = plan.graph.Changes()
		return plan, err
	})
}
