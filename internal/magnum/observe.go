package magnum

import (
	"context"

	"kubestead/api"
	"kubestead/internal/managed/reconcile"
)

// Observed is what Magnum had of some resources.
type Observed struct {
	client          *Client
	wantedTemplates []*api.MagnumTemplate
	wantedClusters  []*api.MagnumCluster

	// templates and clusters are all that the login sees.
	templates []*Template
	clusters  []*Cluster
	// groups are by cluster ID, and images by the name or ID that a template is to move to.
	groups map[string]nodeGroups
	images map[string][]image
	// distros are those of the images that several new templates share, as far as they are known.
	distros map[string]string
}

// Observe reads what Plan needs for those of the resources that are Magnum's. While no template
// is to be made or changed, that is one call, however many there are.
func (c *Client) Observe(ctx context.Context, resources []api.Managed) (_ *Observed, err error) {
	o := &Observed{client: c, groups: map[string]nodeGroups{}, images: map[string][]image{}}
	for _, r := range resources {
		switch r := r.(type) {
		case *api.MagnumTemplate:
			o.wantedTemplates = append(o.wantedTemplates, r)
		case *api.MagnumCluster:
			o.wantedClusters = append(o.wantedClusters, r)
		}
	}
	if len(o.wantedTemplates)+len(o.wantedClusters) == 0 {
		return o, nil
	}
	if o.templates, err = reconcile.Read(ctx, c.templates); err != nil {
		return nil, err
	}
	clustersMatter, own := len(o.wantedClusters) > 0, c.ownTemplates(o.templates)
	newOnImage := map[string]int{}
	for _, wanted := range o.wantedTemplates {
		t, found, _ := reconcile.Find("", wanted.Metadata.Name, own) // Plan reports a repeated name.
		absent := wanted.Spec.State == api.Absent
		clustersMatter = clustersMatter || found && (absent || len(differences(&wanted.Spec, t)) > 0)
		if !found && !absent {
			newOnImage[wanted.Spec.ImageID]++
		}
		if ref := wanted.Spec.ImageID; found && !absent && ref != t.ImageID && o.images[ref] == nil {
			o.images[ref], err = reconcile.Read(ctx, func(ctx context.Context) ([]image, error) { return c.images(ctx, ref) })
			if err != nil {
				return nil, err
			}
		}
	}
	o.distros = c.sharedDistros(ctx, newOnImage)
	if !clustersMatter {
		return o, nil
	}
	if o.clusters, err = reconcile.Read(ctx, c.clusters); err != nil {
		return nil, err
	}
	return o, o.observeGroups(ctx)
}

func (o *Observed) observeGroups(ctx context.Context) (err error) {
	own := o.client.ownClusters(o.clusters)
	for _, wanted := range o.wantedClusters {
		k, found, _ := reconcile.Find("", wanted.Metadata.Name, own)
		if s := wanted.Spec; !found || s.State == api.Absent || s.NodeCount == nil && s.MasterCount == nil {
			continue
		}
		o.groups[k.UUID], err = reconcile.Read(ctx, func(ctx context.Context) (nodeGroups, error) { return o.client.nodeGroups(ctx, k.UUID) })
		if err != nil {
			return err
		}
	}
	return nil
}
