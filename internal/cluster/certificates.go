package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/kube"
)

// RenewCertificates needs SSH alone, so it works when they have expired and the API is down.
func (c *Cluster) RenewCertificates(ctx context.Context, consent Consent) (*Result, error) {
	return c.maintain(ctx, "certs renew", consent, func(_ context.Context, plan *Plan, s *survey) error { return s.planRenewal(plan) })
}

func (s *survey) planRenewal(plan *Plan) error {
	in := kube.Inputs{Cluster: s.cluster, Record: s.record, Authority: s.authority, Sound: s.sound}
	if s.quorate() {
		in.Members = s.membership()
	}
	for _, m := range s.machines {
		if link := s.links[m.Name]; link != nil && !m.Leaving {
			in.Nodes = append(in.Nodes, &kube.Node{Name: m.Name, Pool: api.Pool{Name: m.Pool}, Joined: m.Joined, Link: engine.Known(link)})
		} else if link == nil {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("%s is left out: %v", m.Name, s.unknown[m.Name]))
		}
	}
	if !slices.ContainsFunc(in.Nodes, func(n *kube.Node) bool { return n.Pool.Name == api.ControlPlanePool }) {
		return engine.Refuse(errors.New("every control-plane node that answers is leaving the cluster; finish the destroy or the apply that was cut short"))
	}
	kube.PlanRenewal(plan.graph, in)
	return nil
}
