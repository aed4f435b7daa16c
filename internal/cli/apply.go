package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kubestead/api"
	"kubestead/internal/cluster"
	"kubestead/internal/engine"
	"kubestead/internal/host"
	"kubestead/internal/managed"
	"kubestead/internal/ui"
)

func newApplyCommand(a *app) *cobra.Command {
	var scope cluster.Scope
	var consent consentFlags
	var kubeconfig, trace string
	command := &cobra.Command{
		Use:   "apply",
		Short: "Make the cluster, or bring it to what the file says",
		Long: `Show the plan, ask, and run it. The same command creates, grows, repairs and
resumes. It succeeds once every node is Ready and a pod has reached a Service by name.`,
		Example: "  kubestead apply\n  kubestead apply -f prod.yaml --yes --kubeconfig prod.kubeconfig",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if scope.InfrastructureOnly && kubeconfig != "" {
				return usagef("there is no kubeconfig yet with --until infrastructure")
			}
			return nil
		},
		RunE: a.orManaged(func(ctx context.Context, set *managed.Set) error {
			return a.applyManaged(ctx, set, &consent, kubeconfig)
		}, a.onCluster(func(ctx context.Context, c *cluster.Cluster) error {
			ctx, stop := a.watch(ctx, c.Name()+"-apply")
			defer stop()
			result, err := c.Apply(ctx, scope, consent.ask(ctx, a, "Apply this plan?"))
			if err != nil {
				return err
			}
			if kubeconfig != "" {
				config, err := result.Kubeconfig(defaultTTL)
				if err == nil {
					err = mergeKubeconfig(config, kubeconfig)
				}
				if err != nil {
					return fmt.Errorf("the cluster is ready, but its kubeconfig was not written: %w", err)
				}
			}
			return a.result(result, func(w io.Writer) { a.showResult(w, result, consent.elapsed(), kubeconfig) })
		})),
	}
	command.RunE = a.traced(&trace, command.RunE)
	command.Flags().StringVar(&trace, "trace", "", "write the steps' times to this `FILE`, for ui.perfetto.dev")
	addScopeFlags(command, &scope)
	consent.add(command)
	consent.addAllowDelete(command)
	addDrainFlags(command, &scope.Drain)
	command.Flags().StringVar(&kubeconfig, "kubeconfig", "", "add the cluster to this kubeconfig `FILE`, which is made if need be")
	return a.withFile(command)
}

func (a *app) showResult(w io.Writer, r *cluster.Result, took, kubeconfig string) {
	if len(r.Changes) == 0 {
		ui.Plan(w, r.Changes)
	}
	switch {
	case r.Kubernetes == "":
		fmt.Fprintf(w, "The cloud's resources for %s are ready%s.\n", r.Name, took)
		var rows [][]string
		for _, n := range r.Nodes {
			rows = append(rows, []string{"  " + n.Name, joined(n.Addresses)})
		}
		ui.Table(w, nil, rows)
	case r.Awaited != "":
		fmt.Fprintf(w, "%s is up%s, and waits for you to install %s.\n", r.Name, took, r.Awaited)
	default:
		fmt.Fprintf(w, "%s is ready%s: Kubernetes %s on %s.\n", r.Name, took, r.Kubernetes, count(len(r.Nodes), "node"))
	}
	rows := [][]string{{"  API", "https://" + r.API.ForUsers()}}
	if r.Ingress != nil {
		rows = append(rows, []string{"  Ingress", strings.Join(r.Ingress.Hosts(), ", ")})
	}
	switch {
	case kubeconfig != "":
		rows = append(rows, []string{"  Use it", host.Quote("kubectl", "--kubeconfig", kubeconfig, "get", "nodes")})
	case r.Kubernetes != "":
		rows = append(rows, []string{"  Use it", a.commandLine("kubeconfig", "--merge") + " && kubectl get nodes"})
	}
	ui.Table(w, nil, rows)
}

// commandLine is another command on the same cluster.
func (a *app) commandLine(args ...string) string {
	args = append([]string{"kubestead"}, args...)
	for _, flag := range [][2]string{{"-f", a.source.File}, {"--patch", a.source.Patch}, {"--cluster", a.source.Cluster}} {
		if flag[1] != "" && flag != [2]string{"-f", defaultFile} {
			args = append(args, flag[:]...)
		}
	}
	return host.Quote(args...)
}

// consentFlags are those of the commands that change things.
type consentFlags struct {
	yes, allowDelete, waitForLock bool
	given                         time.Time
}

func (f *consentFlags) add(command *cobra.Command) {
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	command.Flags().BoolVar(&f.waitForLock, "wait-for-lock", false, "wait for another run on this cluster to end")
}

func (f *consentFlags) addAllowDelete(command *cobra.Command) {
	command.Flags().BoolVar(&f.allowDelete, "allow-delete", false, "let --yes delete or replace nodes that have joined")
}

func (f *consentFlags) ask(ctx context.Context, a *app, question string) cluster.Consent {
	return cluster.Consent{WaitForLock: f.waitForLock, Approve: func(plan *cluster.Plan) error {
		a.showPlan(a.stderr, plan)
		return f.approve(ctx, a, question, plan.Changes)
	}}
}

// approve returns an error unless the changes, which have been shown, may be made.
func (f *consentFlags) approve(ctx context.Context, a *app, question string, changes []engine.Change) error {
	defer func() { f.given = time.Now() }()
	if f.yes {
		for _, change := range changes {
			if change.Disruption == engine.Deletes && !f.allowDelete {
				return fmt.Errorf("the plan %s; --yes needs --allow-delete for that", loss(change))
			}
		}
		return nil
	}
	if !ui.IsTerminal(a.stdin) {
		return errors.New("there is no terminal to ask on; use --yes to go ahead")
	}
	agreed, err := ui.Confirm(ctx, a.stdin, a.stderr, question)
	if err == nil && !agreed {
		return errors.New("the plan was declined")
	}
	return err
}

func loss(change engine.Change) string {
	if change.Kind == api.KindMagnumCluster {
		return "removes nodes of " + change.Name
	}
	return "removes " + change.Name + ", which has joined the cluster"
}

// elapsed words the time since consent, or is empty if none was needed.
func (f *consentFlags) elapsed() string {
	if f.given.IsZero() {
		return ""
	}
	return " after " + time.Since(f.given).Round(100*time.Millisecond).String()
}
