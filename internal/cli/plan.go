package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"kubestead/internal/cluster"
	"kubestead/internal/drawing"
	"kubestead/internal/managed"
	"kubestead/internal/openstack"
	"kubestead/internal/ui"
)

func newPlanCommand(a *app) *cobra.Command {
	var scope cluster.Scope
	var check bool
	command := &cobra.Command{
		Use:   "plan",
		Short: "Check the cloud and show what apply would change",
		Example: `  kubestead plan
  kubestead plan --check -o json    # exits 4 if anything would change
  kubestead plan -o svg > plan.svg  # a picture, with the changes marked`,
		Args: cobra.NoArgs,
		RunE: a.orManaged(func(ctx context.Context, set *managed.Set) error {
			if a.output == "svg" {
				return usagef("-o svg draws a Cluster, and the file has none")
			}
			return a.planManaged(ctx, set, check)
		}, a.onCluster(func(ctx context.Context, c *cluster.Cluster) error {
			plan, err := c.Plan(ctx, scope)
			if err != nil {
				return err
			}
			show := a.showPlan
			if a.output == "svg" {
				show = a.drawPlan
			}
			return a.planResult(plan, func(w io.Writer) { show(w, plan) }, check && len(plan.Changes) > 0)
		})),
	}
	addScopeFlags(command, &scope)
	a.addOutputFlag(command.Flags(), "text", "json", "svg")
	command.Flags().BoolVar(&check, "check", false, "exit 4 if there are changes")
	return a.withFile(command)
}

func (a *app) planResult(plan any, text func(io.Writer), pending bool) error {
	if err := a.result(plan, text); err != nil || !pending {
		return err
	}
	return exitCode(exitPending)
}

func addScopeFlags(command *cobra.Command, scope *cluster.Scope) {
	flags := command.Flags()
	flags.BoolVar(&scope.Refresh, "refresh", false, "resolve images and component releases again, and replace or upgrade what is older")
	flags.Func("until", "stop at a `STAGE`: infrastructure is the cloud's resources, without SSH", func(stage string) error {
		if scope.InfrastructureOnly = stage == "infrastructure"; !scope.InfrastructureOnly {
			return errors.New("the only stage is infrastructure")
		}
		return nil
	})
}

func (a *app) drawPlan(w io.Writer, plan *cluster.Plan) {
	a.showPlanNotes(plan)
	fmt.Fprint(w, drawing.SVG(plan.Layout(), plan.Changes))
}

func (a *app) showPlanNotes(plan *cluster.Plan) {
	a.warn(plan.Warnings)
	for _, node := range slices.Sorted(maps.Keys(plan.Unknown)) {
		a.note("%s is unknown, so apply will look again: %s", node, ui.OneLine(plan.Unknown[node]))
	}
	if len(plan.Changes) == 0 {
		list(a.stderr, "The cluster is not healthy, and apply will wait for it:", plan.Unhealthy)
	}
}

// showPlan writes the plan to w, and its notes to standard error.
func (a *app) showPlan(w io.Writer, plan *cluster.Plan) {
	a.showPlanNotes(plan)
	if len(plan.Quota) > 0 {
		fmt.Fprintf(w, "Quota:\n%s\n", openstack.QuotaTable(plan.Quota))
	}
	if plan.Forward != nil {
		fmt.Fprintf(w, "Your balancer must forward:\n%s\n", plan.Forward)
	}
	list(w, "Open to the world:", plan.Open)
	ui.Plan(w, plan.Changes)
}
