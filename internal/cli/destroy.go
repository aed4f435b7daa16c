package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"kubestead/api"
	"kubestead/internal/cluster"
	"kubestead/internal/managed"
	"kubestead/internal/openstack"
	"kubestead/internal/ui"
)

func newDestroyCommand(a *app) *cobra.Command {
	consent := consentFlags{allowDelete: true}
	var opts openstack.TeardownOptions
	var where api.OpenStack
	destroy := func(ctx context.Context, c *cluster.Cluster) error {
		ctx, stop := a.watch(ctx, c.Name()+"-destroy")
		defer stop()
		result, err := c.Destroy(ctx, opts, consent.ask(ctx, a, fmt.Sprintf("Destroy %s and everything on its nodes?", c.Name())))
		if err != nil {
			return err
		}
		return a.result(result, func(w io.Writer) {
			if len(result.Changes) == 0 {
				sayf(w, "There is nothing of %s.", c.Name())
			} else {
				sayf(w, "%s is gone%s.", c.Name(), consent.elapsed())
			}
			for _, kept := range result.Kept {
				sayf(w, "  %s", ui.OneLine(kept.String()))
			}
		})
	}
	command := &cobra.Command{
		Use:     "destroy",
		Short:   "Remove what the cluster owns, and nothing else",
		Long:    "Remove what the cluster owns, and nothing else, and reset its hosts.\nWith --cluster and without -f, no file is read.",
		Example: "  kubestead destroy\n  kubestead destroy --cluster demo --cloud prod --yes",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, args []string) error {
			if a.source.Cluster == "" || asksForFile(command) {
				if where.Cloud != "" || where.Region != "" {
					return usagef("--cloud and --region go with --cluster alone; a file names its own cloud")
				}
				return a.orManaged(func(ctx context.Context, set *managed.Set) error {
					return a.destroyManaged(ctx, set, &consent)
				}, a.onCluster(destroy))(command, args)
			}
			c, err := cluster.Open(command.Context(), &api.Cluster{Metadata: api.Metadata{Name: a.source.Cluster}, Spec: api.Spec{OpenStack: where}})
			if err != nil {
				return err
			}
			defer c.Close()
			return destroy(command.Context(), c)
		},
	}
	consent.add(command)
	addCloudFlags(command, &where)
	command.Flags().BoolVar(&opts.DeleteVolumes, "delete-volumes", false, "also delete the volumes of its claims, which are otherwise listed and kept")
	return a.withFile(command)
}

func addCloudFlags(command *cobra.Command, where *api.OpenStack) {
	command.Flags().StringVar(&where.Cloud, "cloud", "", "the `NAME` of an entry in clouds.yaml (default: OS_CLOUD, else an openrc's variables)")
	command.Flags().StringVar(&where.Region, "region", "", "the region's `NAME` (default: the login's)")
}
