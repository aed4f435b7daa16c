package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/hosts"
	"kubestead/internal/kube"
	"kubestead/internal/openstack"
)

// Destroy removes all that the cluster owns, and nothing else, and resets its hosts. It needs no server to answer.
func (c *Cluster) Destroy(ctx context.Context, opts openstack.TeardownOptions, consent Consent) (*Result, error) {
	var unreached error
	result, err := c.change(ctx, "destroy", consent, func(ctx context.Context, _ *Plan) (_ *Plan, err error) {
		plan, result := &Plan{graph: new(engine.Graph)}, &Result{Name: c.Name()}
		if len(hosts.InFile(&c.wanted.Spec)) > 0 {
			if result.Kept, unreached, err = c.planHostsTeardown(ctx, plan, opts); err != nil {
				return nil, err
			}
		}
		if !c.wanted.Spec.OnHosts() {
			inventory, err := c.cloud.Inventory(ctx, c.Name())
			if err != nil {
				return nil, err
			}
			if inventory.HasServiceAddresses() {
				opts.KeepAddresses = c.askWhatToKeep(ctx)
			}
			result.Kept, plan.lock = c.cloud.PlanTeardown(plan.graph, inventory, opts), c.cloud.Lock(c.Name())
		}
		for _, kept := range result.Kept {
			plan.Warnings = append(plan.Warnings, kept.String())
		}
		plan.Changes, plan.result = plan.graph.Changes(), func() *Result { return result }
		return plan, nil
	})
	if err == nil && unreached != nil {
		return nil, fmt.Errorf("all else is gone, but these hosts were not reset:\n%w", unreached)
	}
	return result, err
}

// askWhatToKeep does without an answer, since a dead cluster must go too. The plan names each address either way.
func (c *Cluster) askWhatToKeep(ctx context.Context) []netip.Addr {
	s, err := c.surveyFinished(ctx)
	if err != nil {
		return nil
	}
	return s.addressesToKeep(ctx)
}

func (s *survey) addressesToKeep(ctx context.Context) (addresses []netip.Addr) {
	if s.client != nil {
		addresses, _ = kube.AddressesToKeep(ctx, s.client)
	}
	return addresses
}

// planHostsTeardown stops every host before it removes what their controllers
// made in the cloud, and resets them only then, since they hold the record.
func (c *Cluster) planHostsTeardown(ctx context.Context, plan *Plan, opts openstack.TeardownOptions) (kept []openstack.Kept, unreached, _ error) {
	s, err := c.observe(ctx)
	if err != nil {
		return nil, nil, err
	}
	// Whatever else the file has come to say is no reason to keep a cluster.
	_ = c.settle(s, Scope{})
	if !s.exists {
		s.record, s.exists = s.hosts.Record(c.Name())
	}
	if err := c.surveyNodes(ctx, s); err != nil {
		return nil, nil, err
	}
	plan.lock = c.lock(s)

	g := plan.graph
	var ours hosts.Hosts
	var stopped []engine.Need
	for _, h := range s.hosts {
		switch {
		case isDistrust(h.Silent) && h.Path != "":
			return nil, nil, engine.Refuse(fmt.Errorf("%s: %w", h, h.Silent))
		case h.Silent != nil && h.Path != "":
			unreached = errors.Join(unreached, fmt.Errorf("%s: %w", h, h.Silent))
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("%s does not answer, and stays as it is", h))
		case h.Silent == nil && s.exists && h.BelongsTo(s.record):
			ours = append(ours, h)
			stopped = append(stopped, g.Do(engine.Step{Name: h.Machine.Name + ": stop"}, func(ctx context.Context) error {
				if err := h.MarkLeaving(ctx); err != nil {
					return err
				}
				_, err := h.Conn.Run(ctx, kube.Stop())
				return err
			}))
		}
	}
	released := engine.All(stopped...)
	if len(ours) > 0 && s.cluster.Spec.OnHosts() && s.record.Fixed.CloudProvider == api.ProviderOpenStack {
		if err := c.connect(ctx); err != nil {
			return nil, nil, err
		}
		opts.KeepAddresses = s.addressesToKeep(ctx)
		if kept, err = c.cloud.PlanRelease(ctx, g, c.Name(), s.record, opts, released); err != nil {
			return nil, nil, err
		}
		released = g.Planned()
	}
	for _, h := range ours {
		planReset(g, s, h, "the cluster is destroyed", released)
	}
	return kept, unreached, nil
}
