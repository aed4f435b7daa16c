package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"kubestead/internal/cluster"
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
				config, err := result.Kubeconfig(cluster.KubeconfigTTL)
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
		sayf(w, "The cloud's resources for %s are ready%s.", r.Name, took)
		var rows [][]string
		for _, n := range r.Nodes {
			rows = append(rows, []string{"  " + n.Name, joined(n.Addresses)})
		}
		ui.Table(w, nil, rows)
	case r.Awaited != "":
		sayf(w, "%s is up%s, and waits for you to install %s.", r.Name, took, r.Awaited)
	default:
		sayf(w, "%s is ready%s: Kubernetes %s on %s.", r.Name, took, r.Kubernetes, count(len(r.Nodes), "node"))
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
