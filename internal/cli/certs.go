package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kubestead/internal/cluster"
)

func newCertsCommand(a *app) *cobra.Command {
	return parentOf(&cobra.Command{Use: "certs", Short: "Renew the cluster's certificates"}, a.operation(&cobra.Command{
		Use:   "renew",
		Short: "Renew the control plane's certificates, and those of kubelets that have expired",
		Long: `Renew the control plane's certificates for a year, and those of kubelets that have expired.
It needs only SSH, so it works with the API down. apply does the same in their last 30 days.`,
		Example: "  kubestead certs renew",
		Args:    cobra.NoArgs,
	}, new(consentFlags), "The certificates of %s are renewed%s.", func(ctx context.Context, c *cluster.Cluster, _ []string, consent cluster.Consent) (*cluster.Result, error) {
		return c.RenewCertificates(ctx, consent)
	}))
}
