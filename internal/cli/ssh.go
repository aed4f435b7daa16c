package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"kubestead/internal/cluster"
)

func newSSHCommand(a *app) *cobra.Command {
	return a.withFile(&cobra.Command{
		Use:   "ssh NODE [-- COMMAND...]",
		Short: "Open a shell on a node, or run a command there",
		Long: `Open a shell on a node, or run a command there. As with ssh, the command's words
are joined and read by the node's shell, and its exit status becomes ours.`,
		Example: "  kubestead ssh demo-cp-1\n  kubestead ssh workers-2 -- sudo journalctl -u kubelet -n 50",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.onCluster(func(ctx context.Context, c *cluster.Cluster) error {
				status, err := c.SSH(ctx, args[0], strings.Join(args[1:], " "), a.stdin, a.stdout, a.stderr)
				if err != nil {
					return err
				}
				return exitCode(status)
			})(command, args)
		},
	})
}
