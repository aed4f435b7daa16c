package cluster

import (
	"errors"

	"kubestead/api"
	"kubestead/internal/addons"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kube"
)

// planAddons joins the add-ons to the nodes and, for the cloud controller, to the cloud.
func (c *Cluster) planAddons(g *engine.Graph, s *survey, gr *ground, nodes *kube.Planned, rotate bool) (*addons.Planned, error) {
	in := addons.Inputs{
		Cluster: s.cluster, Record: s.record, API: gr.api, Ingress: gr.ingress, MTU: gr.mtu,
		Incomplete: kube.Awaited(&s.cluster.Spec) != "", Client: nodes.Client, Joined: nodes.Joined, NodesReady: nodes.NodesReady,
		Bring: nodes.Bring, PullAhead: nodes.PullAhead, Observed: s.addons,
	}
	var replaced string
	if s.cluster.Spec.CloudProvider == api.ProviderOpenStack {
		in.Cloud = &addons.Cloud{Settings: gr.provider, Cinder: s.cloud.HasCinder()}
		var err error
		if in.Cloud.Login, replaced, err = c.planLogin(g, s, nodes, gr.recorded, rotate); err != nil {
			return nil, err
		}
	} else if rotate {
		return nil, api.Problems{{Path: "cloudProvider", Message: "is not openstack, so the cluster has no credential to rotate"}}
	}
	planned, err := addons.Plan(g, in)
	if err == nil && replaced != "" {
		if warning := c.cloud.PlanRevoke(g, s.record, s.cloud, replaced, planned.LoginInUse); warning != "" {
			planned.Warnings = append(planned.Warnings, warning)
		}
	}
	return planned, err
}

// planLogin yields the cluster's login to the cloud, and names the credential that it replaces, if any.
func (c *Cluster) planLogin(g *engine.Graph, s *survey, nodes *kube.Planned, recorded engine.Need, rotate bool) (_ *engine.Value[facts.CloudLogin], replaced string, _ error) {
	if s.record.Served && s.addons == nil {
		if rotate {
			return nil, "", errors.New("no API server answers, so the credential cannot be rotated; see `kubestead status`")
		}
		return addons.PlanLogin(g, nodes.Client), "", nil
	}
	var current facts.CloudLogin
	if s.addons != nil && s.addons.Login != nil {
		current = *s.addons.Login
	}
	plan := c.cloud.PlanCredential
	if rotate {
		plan = c.cloud.PlanRotation
	}
	fresh, err := plan(g, s.cluster, s.record, s.cloud, current.CredentialID, recorded)
	if fresh == nil {
		return engine.Known(current), "", err
	}
	return fresh, current.CredentialID, err
}
