package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kubestead/internal/cluster"
	"kubestead/internal/kube"
)

func newNodeCommand(a *app) *cobra.Command {
	var drain kube.DrainOptions
	var replacing consentFlags
	replace := a.operation(&cobra.Command{
		Use:   "replace NODE",
		Short: "Give a node a successor, and delete it",
		Long: `Give a node a successor, then drain and delete it. One that is down or does not answer
goes first. A host is reset, and joins again. The rest of the file is applied too.`,
		Example: "  kubestead node replace demo-cp-2\n  kubestead node replace workers-1 --yes --allow-delete",
		Args:    cobra.ExactArgs(1),
	}, &replacing, "%s has been replaced%s.", func(ctx context.Context, c *cluster.Cluster, args []string, consent cluster.Consent) (*cluster.Result, error) {
		return c.Replace(ctx, args[0], cluster.Scope{Drain: drain}, consent)
	})
	replacing.addAllowDelete(replace)

	command := parentOf(&cobra.Command{Use: "node", Short: "Drain, replace or migrate one node"}, replace, a.operation(&cobra.Command{
		Use:     "drain NODE",
		Short:   "Cordon a node and move its pods elsewhere",
		Long:    "Cordon a node and move its pods elsewhere, honouring disruption budgets. `kubectl uncordon` lets pods back.",
		Example: "  kubestead node drain demo-workers-1\n  kubestead node drain workers-1 --force --drain-timeout 2m",
		Args:    cobra.ExactArgs(1),
	}, new(consentFlags), "%s is drained%s; `kubectl uncordon` lets pods back.", func(ctx context.Context, c *cluster.Cluster, args []string, consent cluster.Consent) (*cluster.Result, error) {
		return c.Drain(ctx, args[0], drain, consent)
	}), a.operation(&cobra.Command{
		Use:     "migrate NODE",
		Short:   "Drain a node, move its server to another hypervisor, and uncordon it",
		Example: "  kubestead node migrate demo-workers-1",
		Args:    cobra.ExactArgs(1),
	}, new(consentFlags), "%s is on another hypervisor%s.", func(ctx context.Context, c *cluster.Cluster, args []string, consent cluster.Consent) (*cluster.Result, error) {
		return c.Migrate(ctx, args[0], drain, consent)
	}))
	for _, sub := range command.Commands() {
		addDrainFlags(sub, &drain)
	}
	return command
}

func addDrainFlags(command *cobra.Command, drain *kube.DrainOptions) {
	command.Flags().BoolVar(&drain.Force, "force", false, "let a drain evict pods that no controller will make again")
	command.Flags().DurationVar(&drain.Timeout, "drain-timeout", kube.DefaultDrainTime, "how long the pods of one node get to leave it")
}
