package cluster

import (
	"context"
	"errors"
	"fmt"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kube"
)

// Replace is Apply, and also gives a node a successor although nothing differs. A host is reset and joins again.
func (c *Cluster) Replace(ctx context.Context, node string, scope Scope, consent Consent) (*Result, error) {
	s, err := c.locate(ctx)
	if err != nil {
		return nil, err
	}
	m, err := c.machineNamed(s, node)
	if err != nil {
		return nil, err
	}
	scope.Replace = []string{m.Name}
	return c.Apply(ctx, scope, consent)
}

// Drain moves the pods off a node, which stays cordoned until somebody uncordons it.
func (c *Cluster) Drain(ctx context.Context, node string, opts kube.DrainOptions, consent Consent) (*Result, error) {
	return c.onNode(ctx, "node drain", node, opts, consent, func(plan *Plan, s *survey, m facts.Machine) error {
		step := engine.Step{Name: m.Name + ": drain", Changes: engine.Disrupting(engine.Drains, engine.Update, "node", m.Name, "as asked")}
		plan.graph.Do(step, func(ctx context.Context) error { return kube.Drain(ctx, s.client, m.Name, opts) })
		return nil
	})
}

// Migrate drains a node, moves its server to another hypervisor, and uncordons it.
func (c *Cluster) Migrate(ctx context.Context, node string, opts kube.DrainOptions, consent Consent) (*Result, error) {
	return c.onNode(ctx, "node migrate", node, opts, consent, func(plan *Plan, s *survey, m facts.Machine) error {
		if s.hosts.Named(m.Name) != nil {
			return fmt.Errorf("%s is a host, which kubestead cannot move; drain it with `kubestead node drain`", m.Name)
		}
		if m.Pool == api.ControlPlanePool {
			if err := s.membership().MayStop(m.Name); err != nil {
				return err
			}
		}
		if doubt := c.cloud.MigrationDoubt(); doubt != "" {
			plan.Warnings = append(plan.Warnings, doubt)
		}
		// A cold migration may restart the very node that the API is reached through.
		user, err := c.userClient(s)
		if err != nil {
			return err
		}
		kube.PlanMigration(plan.graph, user, m.Name, opts, func(ctx context.Context) error { return c.cloud.Migrate(ctx, m.ID) })
		return nil
	})
}

// onNode is maintain for a command that drains one node.
func (c *Cluster) onNode(
	ctx context.Context, command, node string, opts kube.DrainOptions, consent Consent, add func(*Plan, *survey, facts.Machine) error,
) (*Result, error) {
	return c.maintain(ctx, command, consent, func(ctx context.Context, plan *Plan, s *survey) error {
		m, err := c.machineNamed(s, node)
		if err != nil {
			return err
		}
		if s.client == nil {
			return engine.Refuse(errors.New("no API server answers; see `kubestead status`"))
		}
		if err := add(plan, s, m); err != nil {
			return engine.Refuse(err)
		}
		plan.Changes = plan.graph.Changes()
		return s.checkDrains(ctx, plan, opts)
	})
}
