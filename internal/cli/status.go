package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"kubestead/internal/cluster"
	"kubestead/internal/engine"
	"kubestead/internal/kube"
	"kubestead/internal/ui"
)

func newStatusCommand(a *app) *cobra.Command {
	var report string
	command := &cobra.Command{
		Use:   "status",
		Short: "Show nodes, etcd, certificates, add-ons and drift",
		Long:  "Show nodes, etcd, certificates, add-ons and drift. It changes nothing, and exits 1 if the cluster is not healthy.",
		Example: `  kubestead status
  kubestead status -o json
  kubestead status --report report.txt  # logs and facts for a bug report`,
		Args: cobra.NoArgs,
		RunE: a.orManaged(a.statusOfManaged, func(command *cobra.Command, args []string) error {
			if report != "" {
				return a.statusWithReport(command.Context(), report)
			}
			return a.onCluster(func(ctx context.Context, c *cluster.Cluster) error {
				status, err := c.Status(ctx)
				if err != nil {
					return err
				}
				return a.statusResult(status)
			})(command, args)
		}),
	}
	command.Flags().StringVar(&report, "report", "", "also write logs and facts to this `FILE`, without secrets")
	return a.withFile(command)
}

func (a *app) statusResult(status *cluster.Status) error {
	if err := a.result(status, func(w io.Writer) { showStatus(w, status) }); err != nil || status.Healthy {
		return err
	}
	return exitCode(exitFailed)
}

func showStatus(w io.Writer, s *cluster.Status) {
	var rows [][]string
	for _, n := range s.Nodes {
		rows = append(rows, []string{n.Name, n.State, cmp.Or(n.Version, "-"), joined(n.Addresses), etcdRole(n.Etcd), day(n.CertificatesExpire)})
	}
	ui.Table(w, []string{"NODE", "STATE", "VERSION", "ADDRESS", "ETCD", "CERTIFICATES UNTIL"}, rows)
	fmt.Fprintln(w)

	var addons []string
	for _, addon := range s.Addons {
		addons = append(addons, addon.String())
	}
	list(w, "Add-ons:", addons)
	showFindings(w, s.Drift, s.Warnings, s.Problems)
	if s.Healthy {
		sayf(w, "%s is healthy: Kubernetes %s at https://%s", s.Name, s.Kubernetes, s.API.ForUsers())
	} else {
		sayf(w, "%s is not healthy.", s.Name)
	}
}

func showFindings(w io.Writer, drift []engine.Change, warnings, problems []string) {
	if len(drift) > 0 {
		fmt.Fprintln(w, "Drift, which apply would put right:")
		ui.Plan(w, drift)
		fmt.Fprintln(w)
	}
	list(w, "Warnings:", warnings)
	list(w, "Problems:", problems)
}

func etcdRole(m *kube.EtcdMember) string {
	switch {
	case m == nil:
		return "-"
	case m.Leader:
		return "leader"
	case m.Learner:
		return "learner"
	}
	return "follower"
}
