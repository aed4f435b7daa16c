package magnum

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/managed/reconcile"
)

// clusterPlanner plans one cluster. Magnum does one thing to a cluster at a time, so its steps form a chain.
type clusterPlanner struct {
	*planner
	*ClusterOutcome
	name string
	spec *api.MagnumClusterSpec
	// busy is nil unless the chain so far leaves Magnum at work, and then tells when that is over.
	busy ending
}

func (p *planner) planCluster(wanted *api.MagnumCluster) *ClusterOutcome {
	k, found, err := reconcile.Find("Magnum cluster", wanted.Metadata.Name, p.client.ownClusters(p.clusters))
	c := &clusterPlanner{planner: p, ClusterOutcome: reconcile.Unchanged(k), name: wanted.Metadata.Name, spec: &wanted.Spec}
	switch absent := wanted.Spec.State == api.Absent; {
	case err != nil:
		c.Problems.Add("metadata.name", "%v", err)
	case absent && found:
		c.remove()
	case absent:
	case found:
		c.keep()
	case api.IsUUID(c.name):
		c.Problems.Add("metadata.name", "there is no Magnum cluster with this ID, and a new one needs a name")
	default:
		c.create()
	}
	if *wanted.Spec.Wait {
		c.settle()
	}
	return c.ClusterOutcome
}

// template finds what clusterTemplateID means: a template of the file, else one that exists.
// The first result is how it will be, with no UUID if it is yet to be made.
func (c *clusterPlanner) template() (*Template, *engine.Value[*Template]) {
	ref := c.spec.ClusterTemplateID
	if out := c.planned[ref]; out != nil && out.Expected != nil {
		return out.Expected, out.Actual
	}
	// The cluster's own may have been hidden since, and is then in no list.
	if c.Before != nil && c.Before.TemplateID == ref && !c.deletes(ref) {
		return &Template{UUID: ref}, nil
	}
	t, err := reconcile.Require("Magnum template", ref, c.client.usableTemplates(c.templates))
	if err == nil && c.deletes(t.UUID) {
		err = fmt.Errorf("the template %s is to be deleted", t.Name)
	}
	if err != nil {
		c.Problems.Add("clusterTemplateID", "%v", err)
		return nil, nil
	}
	return t, engine.Known(t)
}

func (c *clusterPlanner) keep() {
	k := c.Before
	if strings.HasPrefix(k.Status, "DELETE_") {
		c.Problems.Add("metadata.name", "the cluster is being deleted (%s); a new one can have its name once it is gone", k.explanation())
		return
	}
	t, made := c.template()
	if t == nil {
		return
	}
	upgrading := t.UUID != k.TemplateID
	c.checkFixed(t, upgrading)
	if inProgress(k.Status) {
		c.Unsettled, c.busy = []string{fmt.Sprintf("%s is %s", k.Name, k.Status)}, c.client.settled(nil)
	}
	// Magnum can resize a cluster whose last update failed. It can do nothing else to one that has failed.
	if k.failed() && (upgrading || k.Status != "UPDATE_FAILED") {
		c.Broken = []string{fmt.Sprintf("%s is %s", k.Name, k.explanation())}
		return
	}
	if upgrading {
		c.upgrade(t, made)
	}
	c.resize("masterCount", masterRole, c.spec.MasterCount)
	c.resize("nodeCount", workerRole, c.spec.NodeCount)
	if k.failed() && c.busy == nil {
		c.Broken = []string{fmt.Sprintf("%s is %s", k.Name, k.explanation())}
	}
}

func (c *clusterPlanner) checkFixed(t *Template, upgrading bool) {
	const remedy = "Magnum changes only the counts and the template, so make a new cluster"
	k := c.Before
	for _, s := range fixedSettings(c.spec, k).unmet() {
		c.Fixed(s.key, k.Name, show(s.current), show(s.wanted), remedy)
	}
	// Drivers add labels of their own, and an upgrade brings those of the new template.
	keys := slices.DeleteFunc(k.Labels.missing(c.spec.Labels), func(key string) bool { return upgrading && t.Labels.has(key, c.spec.Labels[key]) })
	has, wanted := k.Labels.withoutSecrets(), Labels(c.spec.Labels).withoutSecrets()
	for _, key := range keys {
		c.Fixed(api.KeyPath("labels", key), k.Name, show(has[key]), show(wanted[key]), remedy)
	}
}

// then adds a step to the chain, after a wait if Magnum is at work.
func (c *clusterPlanner) then(verb string, change engine.Change, needs engine.Need, act action, end ending) {
	c.settle()
	change.Kind, change.Name = api.KindMagnumCluster, c.name
	last := c.Actual
	step := engine.Step{Name: c.name + ": " + verb, Changes: []engine.Change{change}, Needs: []engine.Need{last, needs}, Waits: true}
	c.Actual, c.busy = c.graph.Add(step, act.on(last)), end
}

// settle adds the wait for what Magnum is doing, if anything.
func (c *clusterPlanner) settle() {
	if c.busy == nil {
		return
	}
	step := engine.Step{Name: c.name + ": wait for Magnum", Needs: []engine.Need{c.Actual}, Waits: true}
	c.Actual, c.busy = c.graph.Add(step, c.busy.await(c.spec.Patience()).on(c.Actual)), nil
}

func (c *clusterPlanner) create() {
	t, made := c.template()
	if t == nil {
		return
	}
	body := fixedSettings(c.spec, &Cluster{}).fields()
	body["name"], body["master_count"], body["node_count"] = c.name, 1, 1
	for field, count := range map[string]*int{"master_count": c.spec.MasterCount, "node_count": c.spec.NodeCount} {
		if count != nil {
			body[field] = *count
		}
	}
	if len(c.spec.Labels) > 0 {
		body["labels"] = c.spec.Labels
	}
	// This is when Magnum gives up, in minutes. A short wait of ours must not cost the cluster.
	body["create_timeout"] = max(60, (*c.spec.Timeout+59)/60)
	c.Expected = with(&Cluster{
		TemplateID: t.UUID, Labels: t.Labels, FlavorID: t.FlavorID, MasterFlavorID: t.MasterFlavorID, Keypair: t.KeypairID,
		FixedNetwork: t.FixedNetwork, FixedSubnet: t.FixedSubnet, FloatingIPEnabled: &t.FloatingIPEnabled, MasterLBEnabled: &t.MasterLBEnabled,
	}, body)
	if c.Expected.MasterCount > 1 && !t.MasterLBEnabled {
		c.Problems.Add("masterCount", "above 1 needs a balancer, and the template %s has master_lb_enabled off", t.Name)
	}
	detail := fmt.Sprintf("%d + %d nodes from %s", c.Expected.MasterCount, c.Expected.NodeCount, t.Name)
	c.then("create cluster", engine.Change{Action: engine.Create, Disruption: engine.Harmless, Detail: detail}, made,
		c.client.create(body, made, c.spec.Patience()), c.client.settled(nil))
}

func (c *clusterPlanner) upgrade(t *Template, made *engine.Value[*Template]) {
	c.Expected = with(c.Expected, fields{"cluster_template_id": t.UUID})
	upgraded := func(_ context.Context, k *Cluster) (bool, error) { return k.TemplateID == made.Get().UUID, nil }
	c.then("upgrade", engine.Change{Action: engine.Update, Disruption: engine.Drains, Detail: "upgrade to the template " + t.Name}, made,
		c.client.upgrade(made), c.client.settled(upgraded))
	c.releases()
}

// releases lets the file delete the cluster's present template, once the last step has had its effect.
func (c *clusterPlanner) releases() {
	if c.deletes(c.Before.TemplateID) {
		c.settle()
		c.leaving[c.Before.UUID] = c.Actual
	}
}

func (c *clusterPlanner) resize(key, role string, count *int) {
	if count == nil {
		return
	}
	group, found := c.groups[c.Before.UUID].defaultFor(role)
	if !found {
		c.Problems.Add(key, "the cluster has no default group with the role %s", role)
	}
	if !found || group.NodeCount == *count {
		return
	}
	change := engine.Change{Action: engine.Update, Disruption: engine.Harmless, Detail: fmt.Sprintf("%s: %d → %d", key, group.NodeCount, *count)}
	if *count < group.NodeCount {
		change.Disruption = engine.Deletes
	}
	totals := fields{"master_count": *count}
	if role == workerRole {
		totals = fields{"node_count": c.Before.NodeCount + *count - group.NodeCount}
	}
	c.Expected = with(c.Expected, totals)
	c.then("resize "+group.Name, change, nil, c.client.resize(group, *count), c.client.settled(c.client.hasSize(role, *count)))
}

func (c *clusterPlanner) remove() {
	k := c.Before
	c.Expected = nil
	if k.Status == "DELETE_IN_PROGRESS" {
		c.Unsettled, c.busy = []string{fmt.Sprintf("%s is %s", k.Name, k.Status)}, c.client.gone
	} else {
		change := engine.Change{Action: engine.Delete, Disruption: engine.Deletes, Detail: fmt.Sprintf("%d + %d nodes", k.MasterCount, k.NodeCount)}
		c.then("delete cluster", change, nil, c.client.remove, c.client.gone)
	}
	c.releases()
}
