package magnum

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/managed/reconcile"
	"kubestead/internal/openstack/rest"
)

// templateAppears is how long Magnum may go on with a call that it has not answered.
const templateAppears = 10 * time.Second

// findTemplate prefers the project's own. Another project's public one is never changed, but it does
// meet a spec that it equals: a second of that name would leave neither usable by name.
func (p *planner) findTemplate(wanted *api.MagnumTemplate) *TemplateOutcome {
	t, found, err := reconcile.Find("Magnum template", wanted.Metadata.Name, p.client.ownTemplates(p.templates))
	if !found && err == nil && wanted.Spec.State == api.Present {
		t, _, err = reconcile.Find("public Magnum template", wanted.Metadata.Name, p.client.usableTemplates(p.templates))
	}
	out := reconcile.Unchanged(t)
	if err != nil {
		out.Problems.Add("metadata.name", "%v", err)
	}
	return out
}

func (p *planner) keepTemplate(wanted *api.MagnumTemplate, out *TemplateOutcome) {
	t := out.Before
	if t == nil {
		p.createTemplate(wanted, out)
		return
	}
	changes := differences(&wanted.Spec, t)
	if len(changes) == 0 {
		return
	}
	users := clustersOn(t, p.clusters)
	publishing := len(changes) == 1 && changes[0].field == "public" && changes[0].wanted == true
	switch {
	case !p.client.owns(t.ProjectID):
		out.Problems.Add("metadata.name", "%q is a public template of the project %s, and differs (%s); choose another name", t.Name, t.ProjectID, changes)
		return
	case len(users) > 0 && !publishing:
		out.Problems.Add(changes[0].key, "Magnum cannot change the template %s (%s) while it is used by %s; make a template with another name, and upgrade to that",
			t.Name, changes, describe(users))
		return
	}
	// Magnum chooses a driver by cluster_distro, which it copies from the image only at creation.
	if ref := wanted.Spec.ImageID; ref != t.ImageID {
		next, err := reconcile.Require("image", ref, p.images[ref])
		if err != nil {
			out.Problems.Add("imageID", "%v", err)
		} else if was := reconcile.Value(t.ClusterDistro); next.Distro != "" && next.Distro != was {
			changes = append(changes, setting{"distribution", "cluster_distro", next.Distro, was})
		}
	}
	out.Expected = with(t, changes.fields())
	out.Actual = p.graph.Add(templateStep(engine.Update, t.Name, changes.String()), func(ctx context.Context) (*Template, error) {
		patched, err := call[Template](ctx, p.client.at(baseVersion), http.MethodPatch, templatePath(t.UUID), changes.patch())
		return patched, p.explainUse(ctx, t, err)
	})
}

func templateStep(action engine.Action, name, detail string, needs ...engine.Need) engine.Step {
	return engine.Step{
		Name: fmt.Sprintf("%s: %s template", name, action), Changes: engine.Changing(action, api.KindMagnumTemplate, name, detail), Needs: needs,
	}
}

func (p *planner) createTemplate(wanted *api.MagnumTemplate, out *TemplateOutcome) {
	name, c := wanted.Metadata.Name, p.client
	body := slices.DeleteFunc(templateSettings(&wanted.Spec, &Template{}), func(s setting) bool { return s.wanted == "" }).fields()
	body["name"] = name
	out.Expected = with(&Template{FloatingIPEnabled: true, ServerType: new("vm"), Labels: Labels{}}, body)
	if distro := p.distros[wanted.Spec.ImageID]; distro != "" {
		body["cluster_distro"] = distro
	}
	out.Actual = p.graph.Add(templateStep(engine.Create, name, out.Expected.Summaries()[0].Detail), func(ctx context.Context) (*Template, error) {
		return reconcile.CreateOnce(ctx, templateAppears,
			func(ctx context.Context) (*Template, error) {
				return c.write[Template](ctx, baseVersion, http.MethodPost, "clustertemplates", body)
			},
			func(ctx context.Context) (*Template, bool, error) {
				all, err := c.templates(ctx)
				if err != nil {
					return nil, false, err
				}
				return reconcile.Find("Magnum template", name, c.ownTemplates(all))
			})
	})
}

func (p *planner) deleteTemplate(out *TemplateOutcome) {
	t := out.Before
	var needs []engine.Need
	var staying []*Cluster
	for _, k := range clustersOn(t, p.clusters) {
		if left := p.leaving[k.UUID]; left != nil {
			needs = append(needs, left)
		} else {
			staying = append(staying, k)
		}
	}
	if len(staying) > 0 {
		out.Problems.Add("metadata.name", "Magnum cannot delete the template %s while it is used by %s", t.Name, describe(staying))
		return
	}
	out.Actual = p.graph.Add(templateStep(engine.Delete, t.Name, "", needs...), func(ctx context.Context) (*Template, error) {
		if err := p.client.at(baseVersion).Call(ctx, http.MethodDelete, templatePath(t.UUID), nil, nil); !reconcile.Gone(err) {
			return nil, p.explainUse(ctx, t, err)
		}
		return nil, nil
	})
}

// deletes reports whether the file takes away the template of this ID.
func (p *planner) deletes(id string) bool {
	for _, out := range p.planned {
		if out.Before != nil && out.Before.UUID == id && out.Expected == nil {
			return true
		}
	}
	return false
}

func clustersOn(t *Template, all []*Cluster) []*Cluster {
	return slices.DeleteFunc(slices.Clone(all), func(k *Cluster) bool { return k.TemplateID != t.UUID })
}

func describe(clusters []*Cluster) string {
	names := make([]string, len(clusters))
	for i, k := range clusters {
		names[i] = k.Name
	}
	if len(names) == 1 {
		return "the cluster " + names[0]
	}
	return "the clusters " + strings.Join(names, ", ")
}

// explainUse adds to Magnum's refusal who uses the template: a cluster made since the plan, or one that the login cannot see.
func (p *planner) explainUse(ctx context.Context, t *Template, refusal error) error {
	if !rest.Is(refusal, http.StatusBadRequest) || !strings.Contains(refusal.Error(), "is referenced by") {
		return refusal
	}
	now, _ := p.client.clusters(ctx) // Without them, the refusal still says enough.
	if users := clustersOn(t, now); len(users) > 0 {
		return fmt.Errorf("%w It is used by %s", refusal, describe(users))
	}
	return fmt.Errorf("%w They are not this project's; an administrator can list them", refusal)
}
