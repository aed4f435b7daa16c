package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"kubestead/internal/cluster"
)

type operationFunc func(_ context.Context, _ *cluster.Cluster, args []string, _ cluster.Consent) (*cluster.Result, error)

// operation completes a command that shows a plan, asks and runs it. done is
// printed with the first argument, or else the cluster's name, and the time taken.
func (a *app) operation(command *cobra.Command, consent *consentFlags, done string, run operationFunc) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		return a.onCluster(func(ctx context.Context, c *cluster.Cluster) error {
			ctx, stop := a.watch(ctx, c.Name()+"-"+command.Name())
			defer stop()
			result, err := run(ctx, c, args, consent.ask(ctx, a, "Go ahead?"))
			if err != nil {
				return err
			}
			return a.result(result, func(w io.Writer) { sayf(w, done, append(args, c.Name())[0], consent.elapsed()) })
		})(command, args)
	}
	consent.add(command)
	return a.withFile(command)
}
