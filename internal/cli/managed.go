package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kubestead/internal/engine"
	"kubestead/internal/managed"
	"kubestead/internal/ui"
)

// managedFlags are those that mean something for the managed kinds.
var managedFlags = []string{"file", "patch", "cluster", "output", "check", "yes", "allow-delete", "kubeconfig", "merge", "trace"}

// orManaged is the body of a command that takes a file of the managed kinds as well as one with a Cluster.
func (a *app) orManaged(onManaged func(context.Context, *managed.Set) error, onCluster runFunc) runFunc {
	return func(command *cobra.Command, args []string) error {
		resources, err := a.managedResources()
		if err != nil {
			return err
		}
		if len(resources) == 0 {
			return onCluster(command, args)
		}
		command.Flags().Visit(func(flag *pflag.Flag) {
			if !slices.Contains(managedFlags, flag.Name) {
				err = usagef("--%s is for a Cluster, and has no meaning for a %s", flag.Name, resources[0].ID().Kind)
			}
		})
		if err != nil {
			return err
		}
		set, err := managed.Open(command.Context(), resources)
		if err != nil {
			return err
		}
		return onManaged(command.Context(), set)
	}
}

// managedResources returns none for a file that is about a Cluster. To do only half of a file is never right.
func (a *app) managedResources() ([]managed.Resource, error) {
	file, err := a.read()
	if err != nil {
		return nil, err
	}
	resources, err := managed.FromFile(file)
	for _, name := range file.Clusters() {
		if len(resources) > 0 && (a.source.Cluster == "" || a.source.Cluster == name) {
			other := resources[0].ID()
			return nil, usagef("the file has both the Cluster %s and the %s %s; pick one by name with --cluster, or keep them in two files", name, other.Kind, other.Name)
		}
	}
	return resources, err
}

func (a *app) showManagedPlan(w io.Writer, plan *managed.Plan) {
	a.warn(plan.Warnings)
	list(a.stderr, "Not ready:", plan.Unhealthy)
	ui.Plan(w, plan.Changes)
}

func (a *app) warn(warnings []string) {
	for _, warning := range warnings {
		a.note("warning: %s", warning)
	}
}

func (a *app) planManaged(ctx context.Context, set *managed.Set, check bool) error {
	plan, err := set.Plan(ctx)
	if err != nil {
		return err
	}
	return a.planResult(plan, func(w io.Writer) { a.showManagedPlan(w, plan) }, check && len(plan.Changes) > 0)
}

// managedResult is what apply and destroy leave.
type managedResult struct {
	Changes   []engine.Change   `json:"changes"`
	Resources []managed.Summary `json:"resources"`
}

func (a *app) changeManaged(ctx context.Context, set *managed.Set, consent *consentFlags, verb, question string) (managedResult, error) {
	ctx, stop := a.watch(ctx, "managed-"+verb)
	defer stop()
	plan, err := set.Apply(ctx, func(plan *managed.Plan) error {
		a.showManagedPlan(a.stderr, plan)
		return consent.approve(ctx, a, question, plan.Changes)
	})
	if plan != nil && len(plan.Changes) == 0 {
		a.warn(plan.Warnings)
	}
	if err != nil {
		return managedResult{}, err
	}
	return managedResult{plan.Changes, plan.Summaries()}, nil
}

func (a *app) applyManaged(ctx context.Context, set *managed.Set, consent *consentFlags, kubeconfig string) error {
	only, err := set.OnlyCluster()
	if kubeconfig != "" && err != nil {
		return err
	}
	result, err := a.changeManaged(ctx, set, consent, "apply", "Apply this plan?")
	if err != nil {
		return err
	}
	if kubeconfig != "" {
		fresh, err := set.Kubeconfig(ctx, only)
		if err == nil {
			err = mergeKubeconfig(fresh, kubeconfig)
		}
		if err != nil {
			return fmt.Errorf("the file is applied, but the kubeconfig was not written: %w", err)
		}
	}
	return a.result(result, func(w io.Writer) {
		if len(result.Changes) == 0 {
			ui.Plan(w, nil)
		} else {
			sayf(w, "Made %s%s.", count(len(result.Changes), "change"), consent.elapsed())
		}
		showResources(w, result.Resources)
	})
}

func (a *app) destroyManaged(ctx context.Context, set *managed.Set, consent *consentFlags) error {
	set.MarkAbsent()
	result, err := a.changeManaged(ctx, set, consent, "destroy", "Delete these, and everything on their nodes?")
	if err != nil {
		return err
	}
	return a.result(result, func(w io.Writer) {
		if len(result.Changes) == 0 {
			sayf(w, "The project has nothing of the file's to delete.")
		} else {
			sayf(w, "Deleted %s%s.", count(len(result.Changes), "resource"), consent.elapsed())
		}
	})
}

func (a *app) statusOfManaged(ctx context.Context, set *managed.Set) error {
	status, err := set.Status(ctx)
	if err != nil {
		return err
	}
	err = a.result(status, func(w io.Writer) {
		if showResources(w, status.Resources); len(status.Resources) > 0 {
			fmt.Fprintln(w)
		}
		showFindings(w, status.Drift, status.Warnings, status.Problems)
		fmt.Fprintln(w, map[bool]string{true: "Healthy.", false: "Not healthy."}[status.Healthy])
	})
	if err != nil || status.Healthy {
		return err
	}
	return exitCode(exitFailed)
}

func showResources(w io.Writer, resources []managed.Summary) {
	var rows [][]string
	for _, r := range resources {
		rows = append(rows, []string{r.Kind, r.Name, r.State, r.ID, r.Detail})
	}
	if len(rows) > 0 {
		ui.Table(w, []string{"KIND", "NAME", "STATE", "ID", "DETAIL"}, rows)
	}
}
