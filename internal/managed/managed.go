// Package managed plans and applies the kinds that a cloud's own service runs: MagnumTemplate, MagnumCluster and CCENode.
// It is to them what package cluster is to a Cluster. The services are the only state.
package managed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	config "k8s.io/client-go/tools/clientcmd/api"

	"kubestead/api"
	"kubestead/internal/cce"
	"kubestead/internal/engine"
	"kubestead/internal/magnum"
	"kubestead/internal/managed/reconcile"
	"kubestead/internal/openstack"
	"kubestead/internal/openstack/login"
)

// parallelSteps bounds the calls that change things at once. Magnum's API has few workers, and CCE throttles.
const parallelSteps = 8

// Summary is one line about something in a service.
type Summary = reconcile.Summary

// Resource is a defaulted and valid resource, and where it came from.
type Resource struct {
	api.Managed
	// Locate says where the resource's problems stand, in the user's terms.
	Locate func(api.Problems) api.Problems
}

// Set is a handle on some resources, which may be in several clouds.
type Set struct {
	resources []Resource
	accounts  []*account
}

// account is a login, and the resources that it reaches.
type account struct {
	where     api.OpenStack
	session   *login.Session
	resources []api.Managed
}

// Open logs in, once for each cloud and region.
func Open(ctx context.Context, resources []Resource) (*Set, error) {
	s, taken := &Set{resources: resources}, map[api.ManagedID]bool{}
	for _, r := range resources {
		where := api.OpenStack{Cloud: r.Common().Cloud, Region: r.Common().RegionName}
		i := slices.IndexFunc(s.accounts, func(a *account) bool { return a.where.Cloud == where.Cloud && a.where.Region == where.Region })
		if i < 0 {
			session, err := openstack.LogIn(ctx, where)
			if err != nil {
				return nil, err
			}
			i, s.accounts = len(s.accounts), append(s.accounts, &account{where: where, session: session})
		}
		a := s.accounts[i]
		a.resources = append(a.resources, r.Managed)

		var problems api.Problems
		if wanted := r.Common().ProjectID; wanted != "" && wanted != a.session.ProjectID {
			problems.Add("projectID", "the login is to the project %s (%s); choose another login, or correct the file", a.session.ProjectID, a.session.ProjectName)
		}
		// Two names for one cloud get past the check of the file.
		id := r.ID()
		if id.Cloud, id.Region = a.session.ProjectID, a.session.Region; taken[id] {
			problems.Add("metadata.name", "an earlier %s has this name in the same project", id.Kind)
		}
		if taken[id] = true; len(problems) > 0 {
			return nil, engine.Refuse(r.Locate(problems))
		}
	}
	return s, nil
}

// Session is the login of one of the set's resources.
func (s *Set) Session(r api.Managed) *login.Session {
	return s.accounts[slices.IndexFunc(s.accounts, func(a *account) bool { return slices.Contains(a.resources, r) })].session
}

// MarkAbsent turns the set's plans into those that delete its resources.
func (s *Set) MarkAbsent() {
	for _, r := range s.resources {
		r.Common().State = api.Absent
	}
}

// Plan is what a run would do, and what the user should know first.
type Plan struct {
	Changes  []engine.Change `json:"changes"`
	Warnings []string        `json:"warnings,omitempty"`
	// Unhealthy is what the services are still working on, or have failed at.
	Unhealthy []string `json:"unhealthy,omitempty"`
	// Results has one for each resource, in their order.
	Results []reconcile.Result `json:"-"`

	graph    *engine.Graph
	problems api.Problems
	// broken is what Apply fails for, after it has done what it can.
	broken []string
}

// Plan observes the resources and says what Apply would do. It changes nothing.
func (s *Set) Plan(ctx context.Context) (*Plan, error) {
	plan, err := s.plan(ctx)
	if err == nil && len(plan.problems) > 0 {
		return nil, engine.Refuse(plan.problems)
	}
	return plan, err
}

func (s *Set) plan(ctx context.Context) (*Plan, error) {
	plan, results := &Plan{graph: new(engine.Graph)}, map[api.Managed]reconcile.Result{}
	for _, a := range s.accounts {
		inMagnum, err := magnum.New(a.session).Observe(ctx, a.resources)
		if err != nil {
			return nil, refuseIfAbsent(err)
		}
		inCCE, err := cce.New(a.session).Observe(ctx, a.resources)
		if err != nil {
			return nil, refuseIfAbsent(err)
		}
		inMagnum.Plan(plan.graph, results)
		inCCE.Plan(plan.graph, results)
	}
	for _, r := range s.resources {
		found := results[r.Managed].Found()
		plan.Results = append(plan.Results, results[r.Managed])
		plan.problems = append(plan.problems, r.Locate(found.Problems)...)
		plan.Warnings = append(plan.Warnings, found.Warnings...)
		plan.Unhealthy = slices.Concat(plan.Unhealthy, found.Unsettled, found.Broken)
		if *r.Common().Wait {
			plan.broken = append(plan.broken, found.Broken...)
		} else {
			plan.Warnings = append(plan.Warnings, found.Broken...)
		}
	}
	plan.Changes = plan.graph.Changes()
	return plan, nil
}

func refuseIfAbsent(err error) error {
	if errors.Is(err, login.ErrNoService) {
		return engine.Refuse(err)
	}
	return err
}

// Failure is what a run of the plan ends with though all its steps succeed, or nil.
func (p *Plan) Failure() error {
	if len(p.broken) == 0 {
		return nil
	}
	return errors.New(strings.Join(p.broken, "\n"))
}

// Summaries describe the resources as they were observed or, after a run, as it left them.
func (p *Plan) Summaries() []Summary {
	summaries := []Summary{}
	for _, r := range p.Results {
		summaries = append(summaries, r.Summaries()...)
	}
	return summaries
}

// planKeeps is how long an observation is trusted. The services have no locks, and take a name twice.
const planKeeps = 2 * time.Second

// Apply makes the resources what they say, and returns the plan that ran. If there are changes, approve
// is asked first, and returns an error unless they may be made.
func (s *Set) Apply(ctx context.Context, approve func(*Plan) error) (*Plan, error) {
	var approved []engine.Change
	for {
		plan, err := s.Plan(ctx)
		if err != nil {
			return nil, err
		}
		if len(plan.Changes) > 0 && !slices.Equal(plan.Changes, approved) {
			asked := time.Now()
			if err := approve(plan); err != nil {
				return nil, engine.Refuse(err)
			}
			if approved = plan.Changes; time.Since(asked) > planKeeps {
				continue
			}
		}
		if plan.graph.Len() > 0 {
			err = plan.graph.Run(ctx, parallelSteps)
		}
		return plan, errors.Join(err, plan.Failure())
	}
}

// Status is how the resources are.
type Status struct {
	// Healthy says that all exist that should, and that none is busy or broken.
	Healthy   bool      `json:"healthy"`
	Resources []Summary `json:"resources"`
	// Drift is what Apply would change.
	Drift    []engine.Change `json:"drift,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
	Problems []string        `json:"problems,omitempty"`
}

// Status changes nothing.
func (s *Set) Status(ctx context.Context) (*Status, error) {
	plan, err := s.plan(ctx)
	if err != nil {
		return nil, err
	}
	status := &Status{Resources: plan.Summaries(), Drift: plan.Changes, Warnings: plan.Warnings, Problems: plan.Unhealthy}
	for _, problem := range plan.problems {
		status.Problems = append(status.Problems, problem.String())
	}
	for _, change := range plan.Changes {
		if change.Action == engine.Create {
			status.Problems = append(status.Problems, fmt.Sprintf("the %s %s does not exist", change.Kind, change.Name))
		}
	}
	for _, result := range plan.Results {
		if k, ok := result.(*magnum.ClusterOutcome); ok && k.Before != nil && reconcile.Value(k.Before.Health) == "UNHEALTHY" {
			status.Problems = append(status.Problems, "Magnum finds "+k.Before.Name+" UNHEALTHY")
		}
	}
	status.Healthy = len(status.Problems) == 0
	return status, nil
}

// Kubeconfig returns an administrator's for a MagnumCluster of the set.
func (s *Set) Kubeconfig(ctx context.Context, cluster api.Managed) (*config.Config, error) {
	return magnum.New(s.Session(cluster)).Kubeconfig(ctx, cluster.ID().Name)
}

// OnlyCluster returns the set's MagnumCluster, if it has exactly one.
func (s *Set) OnlyCluster() (found api.Managed, _ error) {
	var names []string
	for _, r := range s.resources {
		if id := r.ID(); id.Kind == api.KindMagnumCluster && r.Common().State == api.Present {
			names, found = append(names, id.Name), r.Managed
		}
	}
	switch len(names) {
	case 0:
		return nil, api.Problems{{Message: "the file has no MagnumCluster, and only a cluster has a kubeconfig"}}
	case 1:
		return found, nil
	}
	return nil, api.Problems{{Message: fmt.Sprintf("the file has the clusters %s; pick one with --cluster", strings.Join(names, ", "))}}
}

// List describes all that a project has of one kind. The error wraps login.ErrNoService if the cloud has no service for it.
func List(ctx context.Context, session *login.Session, kind string) ([]Summary, error) {
	switch kind {
	case api.KindMagnumTemplate:
		return magnum.New(session).ListTemplates(ctx)
	case api.KindMagnumCluster:
		return magnum.New(session).ListClusters(ctx)
	}
	return cce.New(session).List(ctx)
}
