package cli

import (
	"cmp"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"kubestead/api"
	"kubestead/internal/cluster"
	"kubestead/internal/openstack"
	"kubestead/internal/ui"
)

func newListCommand(a *app) *cobra.Command {
	var where api.OpenStack
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the clusters in a project",
		Example: "  kubestead list --cloud prod\n  kubestead list -f cluster.yaml   # in that cluster's project",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("file") {
				if err := a.load(); err != nil {
					return err
				}
				where = a.document.Cluster.Spec.OpenStack
			}
			found, err := cluster.List(command.Context(), where)
			if err != nil {
				return err
			}
			return a.result(append([]openstack.Summary{}, found...), func(w io.Writer) {
				if len(found) == 0 {
					a.note("The project has no clusters.")
					return
				}
				var rows [][]string
				for _, c := range found {
					rows = append(rows, []string{
						c.Name, strconv.Itoa(c.ControlPlanes), strconv.Itoa(c.Workers), cmp.Or(c.Kubernetes, "-"), cmp.Or(c.Endpoint, "-"), day(c.Created),
					})
				}
				ui.Table(w, []string{"NAME", "CONTROL PLANES", "WORKERS", "KUBERNETES", "API", "CREATED"}, rows)
			})
		},
	}
	addCloudFlags(command, &where)
	a.withFile(command).MarkFlagsMutuallyExclusive("file", "cloud")
	return command
}

func day(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Format(time.DateOnly)
}
