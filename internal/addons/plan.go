package addons

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kubeclient"
)

const (
	rolloutTime = 10 * time.Minute
	// foundationTime is how long the user's add-ons get to turn out to be a pod network or a cloud controller.
	foundationTime = 5 * time.Minute
)

// Inputs are the add-ons that are wanted, and the way to the cluster.
type Inputs struct {
	Cluster *api.Cluster
	Record  facts.Record
	// Ingress is nil for a cluster without one.
	API, Ingress *engine.Value[facts.Endpoint]
	// MTU is that of the network between the nodes.
	MTU *engine.Value[int]
	// Cloud is nil unless cloudProvider is openstack.
	Cloud *Cloud
	// Incomplete says that no pod can run until the user brings a pod network or a cloud controller.
	Incomplete bool

	Client *engine.Value[*kubeclient.Client]
	// Joined is done when every node has joined, and NodesReady when the foundations have made them Ready.
	Joined, NodesReady engine.Need
	// Bring plans that the nodes get an add-on's images.
	Bring func(addon string, images []artifacts.Image) engine.Need
	// PullAhead plans that they fetch those early, if that saves time.
	PullAhead func(addon string, images []artifacts.Image)
	// Observed is nil if the cluster's API did not answer.
	Observed *State
}

// Planned is what other steps can wait for.
type Planned struct {
	// Ready is done when the add-ons' pods are, as far as they can run.
	Ready engine.Need
	// Complete says that pods can run: always, unless the cluster was Incomplete and has stayed so.
	Complete *engine.Value[bool]
	// LoginInUse is done when all that log in to the cloud are ready with Cloud.Login, so
	// that an earlier login may be revoked.
	LoginInUse engine.Need
	Warnings   []string
}

type planner struct {
	Inputs
	Planned
	g    *engine.Graph
	spec *api.Spec
}

// Plan adds the steps for the add-ons. Its error is about the user's files, or the bundle.
func Plan(g *engine.Graph, in Inputs) (*Planned, error) {
	p := &planner{Inputs: in, g: g, spec: &in.Cluster.Spec}
	wanted, err := p.wanted()
	if err != nil {
		return nil, err
	}
	// These are what pods may need, and so what cluster DNS waits for.
	first := func(a *addon) bool { return a.role == foundation || a.role == custom && p.Incomplete }
	applied := map[string]engine.Need{}
	for _, a := range wanted {
		if first(a) {
			applied[a.name] = p.planApply(a)
		}
	}
	p.Complete = p.planDNS(wanted, applied)

	running := map[string]engine.Need{}
	for _, a := range wanted {
		if first(a) {
			running[a.name] = p.planWait(a, applied[a.name])
		}
	}
	for _, a := range wanted {
		if first(a) {
			continue
		}
		// A change waits for neither, since it may be meant to repair them.
		switch isNew := p.Observed == nil || p.Observed.ledgers[a.name] == nil; {
		case isNew && a.role == hostService:
			a.needs = append(a.needs, p.NodesReady)
		case isNew:
			a.needs = append(a.needs, p.Complete)
		}
		if a.name == cinderName {
			a.needs = append(a.needs, applied[cloudControllerName]) // which has the Secret
		}
		applied[a.name] = p.planApply(a)
		running[a.name] = p.planWait(a, applied[a.name])
	}
	p.Ready = engine.All(append(slices.Collect(maps.Values(running)), p.Complete, p.planPrune(applied))...)
	p.LoginInUse = engine.All(running[cloudControllerName], running[cinderName])
	return &p.Planned, nil
}

// wanted lists the cluster's add-ons, less those whose images cannot be had.
func (p *planner) wanted() ([]*addon, error) {
	var wanted []*addon
	for _, a := range p.builtIns() {
		lacking := slices.DeleteFunc(slices.Clone(a.images), func(name string) bool { return artifacts.HasImage(p.Record.Components, name) })
		why := "the cluster's bundle has no image of " + strings.Join(lacking, ", ")
		switch {
		case len(lacking) == 0:
			wanted = append(wanted, a)
		case a.role == foundation:
			return nil, api.Problems{{Path: "artifacts.bundle", Message: why + "; make a new one with `kubestead bundle`"}}
		default:
			p.Warnings = append(p.Warnings, fmt.Sprintf("the add-on %s is left out, so %s: %s", a.name, lossWithout(a.name), why))
		}
	}
	customs, problems := p.customs()
	return append(wanted, customs...), problems.Err()
}

func (p *planner) planApply(a *addon) engine.Need {
	step := engine.Step{Name: a.name, Needs: append(a.needs, p.Client, a.settings), Waits: true}
	var images []artifacts.Image
	for _, name := range a.images {
		images = append(images, p.imageNamed(name))
	}
	if len(images) > 0 {
		step.Needs = append(step.Needs, p.Bring(a.name, images))
		// A service runs on only some of the nodes.
		if a.role != service {
			p.PullAhead(a.name, images)
		}
	}
	if p.Observed != nil || !p.Record.Served { // else it is unknown, and the step looks
		if step.Changes = p.changesOf(a); step.Changes == nil {
			return engine.All(step.Needs...)
		}
	}
	return p.g.Do(step, func(ctx context.Context) error { return a.converge(ctx, p.Client.Get()) })
}

func (p *planner) changesOf(a *addon) []engine.Change {
	if p.Observed == nil || p.Observed.ledgers[a.name] == nil {
		return engine.Changing(engine.Create, "addon", a.name, "")
	}
	old := p.Observed.ledgers[a.name]
	dropped := listOf(", without ", old.Objects, func(ref kubeclient.Ref) bool {
		return a.foreseen != nil && !slices.ContainsFunc(a.foreseen, ref.Same)
	})
	switch {
	case old.Settings == "":
		return engine.Changing(engine.Update, "addon", a.name, "it was not finished"+dropped)
	case engine.Pending(a.settings) || old.Settings != facts.Digest(a.settings.Get()):
		return []engine.Change{{Action: engine.Update, Kind: "addon", Name: a.name, Disruption: engine.Restarts, Detail: "new settings" + dropped}}
	}
	if ref, missing := p.Observed.missing[a.name]; missing {
		return engine.Changing(engine.Update, "addon", a.name, ref.String()+" is missing")
	}
	return nil
}

// planDNS waits for a pod of cluster DNS, which shows that pods can run. In an incomplete cluster it
// waits only if the user's add-ons could be what is lacking: all of those have pods on the hosts' network.
func (p *planner) planDNS(wanted []*addon, early map[string]engine.Need) *engine.Value[bool] {
	step := engine.Step{Name: "wait for cluster DNS", Needs: append(slices.Collect(maps.Values(early)), p.Client, p.NodesReady), Waits: true}
	return p.g.Add(step, func(ctx context.Context) (bool, error) {
		c := p.Client.Get()
		runs := func(ctx context.Context) error {
			dns, err := c.Deployment(ctx, "kube-system", "coredns")
			if err == nil && dns.Ready == 0 && (!dns.Present || dns.Wanted > 0) {
				return engine.NotYet("%s", dns)
			}
			return err
		}
		if !p.Incomplete {
			return true, engine.Await(ctx, rolloutTime, runs)
		}
		for _, a := range wanted {
			if a.role != custom {
				continue
			}
			workloads, err := workloadsOf(ctx, c, a.name)
			if err != nil {
				return false, err
			}
			if slices.ContainsFunc(workloads, func(w kubeclient.Workload) bool { return w.HostNetwork }) {
				return engine.Await(ctx, foundationTime, runs) == nil, ctx.Err()
			}
		}
		return runs(ctx) == nil, ctx.Err()
	})
}

func workloadsOf(ctx context.Context, c *kubeclient.Client, name string) ([]kubeclient.Workload, error) {
	refs, err := workloadRefs(ctx, c, name)
	workloads := make([]kubeclient.Workload, len(refs))
	for i := 0; i < len(refs) && err == nil; i++ {
		workloads[i], err = c.Workload(ctx, refs[i])
	}
	return workloads, err
}

func workloadRefs(ctx context.Context, c *kubeclient.Client, name string) ([]kubeclient.Ref, error) {
	ledgers, err := readLedgers(ctx, c)
	if err != nil || ledgers[name] == nil {
		return nil, err
	}
	return slices.DeleteFunc(ledgers[name].Objects, func(ref kubeclient.Ref) bool { return !ref.IsWorkload() }), nil
}

func (p *planner) planWait(a *addon, applied engine.Need) engine.Need {
	step := engine.Step{Name: "wait for " + a.name, Needs: []engine.Need{applied, p.Client, p.Joined}, Waits: true}
	if a.role != foundation {
		// Just after a node has joined, a DaemonSet that has yet to count it looks healthy.
		step.Needs = append(step.Needs, p.Complete, p.NodesReady)
	}
	return p.g.Do(step, func(ctx context.Context) error {
		if a.role != foundation && !p.Complete.Get() {
			return nil
		}
		c := p.Client.Get()
		refs, err := workloadRefs(ctx, c, a.name)
		if err != nil {
			return err
		}
		for _, ref := range refs {
			if err := c.AwaitHealthy(ctx, ref, rolloutTime); err != nil {
				return fmt.Errorf("%w\n  See `kubectl -n %s logs %s/%s`, and the events of its pods", err, ref.Namespace, strings.ToLower(ref.Kind), ref.Name)
			}
		}
		return nil
	})
}

func (p *planner) planPrune(applied map[string]engine.Need) engine.Need {
	step := engine.Step{Name: "prune the add-ons", Needs: append(slices.Collect(maps.Values(applied)), p.Client)}
	wanted := slices.Collect(maps.Keys(applied))
	if p.Observed == nil {
		// What the plan could not show is not deleted: the next run shows it.
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(p.Observed.ledgers)) {
		switch l := p.Observed.ledgers[name]; {
		case !slices.Contains(wanted, name):
			step.Changes = append(step.Changes, engine.Change{Action: engine.Delete, Kind: "addon", Name: name, Disruption: engine.Restarts, Detail: listOf("keeps ", l.Objects, holdsData)})
		case len(l.Dropped) > 0:
			step.Changes = append(step.Changes, engine.Changing(engine.Update, "addon", name, "prune what it no longer has")...)
		}
	}
	return p.g.Do(step, func(ctx context.Context) error { return prune(ctx, p.Client.Get(), wanted) })
}

// listOf names the first few of the objects that are picked, after a lead-in. It is empty if none is.
func listOf(lead string, refs []kubeclient.Ref, picked func(kubeclient.Ref) bool) string {
	const most = 3
	var names []string
	for _, ref := range refs {
		if picked(ref) {
			names = append(names, ref.String())
		}
	}
	switch {
	case len(names) == 0:
		return ""
	case len(names) > most:
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return lead + strings.Join(names, ", ")
}
