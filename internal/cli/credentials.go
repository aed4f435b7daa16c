package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kubestead/internal/cluster"
)

func newCredentialsCommand(a *app) *cobra.Command {
	return parentOf(&cobra.Command{Use: "credentials", Short: "Rotate the cluster's credential for its cloud"}, a.operation(&cobra.Command{
		Use:   "rotate",
		Short: "Make a new credential, restart its users, check them, and revoke the old one",
		Long: `Make a new application credential, restart the cloud controller and Cinder's driver with it,
and revoke the old one once they are ready. The rest of the file is applied too.`,
		Example: "  kubestead credentials rotate",
		Args:    cobra.NoArgs,
	}, new(consentFlags), "%s has a new credential%s.", func(ctx context.Context, c *cluster.Cluster, _ []string, consent cluster.Consent) (*cluster.Result, error) {
		return c.Apply(ctx, cluster.Scope{Rotate: true}, consent)
	}))
}
