package magnum

import (
	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/managed/reconcile"
)

type (
	// TemplateOutcome is the reconcile.Result of a MagnumTemplate.
	TemplateOutcome = reconcile.Outcome[*Template]
	// ClusterOutcome is the reconcile.Result of a MagnumCluster.
	ClusterOutcome = reconcile.Outcome[*Cluster]
)

type planner struct {
	*Observed
	graph *engine.Graph
	// planned are the templates of the file, by their names there.
	planned map[string]*TemplateOutcome
	// leaving is done when a cluster, by its ID, no longer uses the template that it has now.
	leaving map[string]engine.Need
}

// Plan adds the steps, and puts each resource's result into results. It makes no call.
// A template is made before its clusters, and deleted after them.
func (o *Observed) Plan(g *engine.Graph, results map[api.Managed]reconcile.Result) {
	p := &planner{o, g, map[string]*TemplateOutcome{}, map[string]engine.Need{}}
	for _, wanted := range o.wantedTemplates {
		out := p.findTemplate(wanted)
		results[wanted], p.planned[wanted.Metadata.Name] = out, out
		if wanted.Spec.State == api.Absent {
			out.Expected = nil
		} else if len(out.Problems) == 0 {
			p.keepTemplate(wanted, out)
		}
	}
	for _, wanted := range o.wantedClusters {
		results[wanted] = p.planCluster(wanted)
	}
	for _, wanted := range o.wantedTemplates {
		if out := p.planned[wanted.Metadata.Name]; wanted.Spec.State == api.Absent && out.Before != nil {
			p.deleteTemplate(out)
		}
	}
}
