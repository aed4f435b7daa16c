package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kubestead/internal/cluster"
	"kubestead/internal/engine"
	"kubestead/internal/fleet"
	"kubestead/internal/managed"
	"kubestead/internal/redact"
)

func newSyncCommand(a *app) *cobra.Command {
	var o fleet.Options
	command := &cobra.Command{
		Use:   "sync REPOSITORY",
		Short: "Keep the clusters of a Git repository as it says",
		Long: `Apply each cluster in a Git repository, given by its URL or path, and do so again at
every interval. Only what is committed counts. One bad site stops no other, and no
cluster is ever deleted.`,
		Example: "  kubestead sync git@git.example.com:edge/sites.git --path north\n  kubestead sync . --once",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			o.Repository, o.Apply, o.Report = args[0], a.applySite, a.showSiteStatus
			o.Note = func(text string) { a.note("%s", text) }
			if err := o.Validate(); err != nil {
				return usageError{err}
			}
			a.outlastReaders()
			return fleet.Sync(command.Context(), o)
		},
	}
	flags := command.Flags()
	flags.StringVar(&o.Ref, "ref", "", "the branch, tag or commit to follow, as a `REF` (default: the repository's HEAD)")
	flags.StringVar(&o.Path, "path", ".", "the `PATH` of a directory or a file in the repository")
	flags.BoolVar(&o.Once, "once", false, "apply each site once, and exit with 1 if any is not as it should be")
	flags.DurationVar(&o.Interval, "interval", 3*time.Minute, "the time between rounds")
	flags.IntVar(&o.Parallel, "parallel", 4, "the greatest `NUMBER` of sites to work on at a time")
	flags.BoolVar(&o.AllowDelete, "allow-delete", false, "delete or replace nodes that have joined, if the files ask for it")
	command.MarkFlagsMutuallyExclusive("once", "interval")
	return command
}

func (a *app) applySite(ctx context.Context, site *fleet.Site, approve func([]engine.Change) error) ([]engine.Change, error) {
	if site.Cluster == nil {
		return applyResources(ctx, site.Resources, approve)
	}
	c, err := cluster.Open(ctx, site.Cluster.Cluster)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	c.TrustNewHostKeys(a.trustHostKeyUnasked)
	result, err := c.Apply(ctx, cluster.Scope{}, cluster.Consent{Approve: func(plan *cluster.Plan) error {
		warnOf(ctx, plan.Warnings)
		return approve(plan.Changes)
	}})
	if err != nil {
		return nil, err
	}
	return result.Changes, nil
}

func applyResources(ctx context.Context, resources []managed.Resource, approve func([]engine.Change) error) ([]engine.Change, error) {
	set, err := managed.Open(ctx, resources)
	if err != nil {
		return nil, err
	}
	plan, err := set.Apply(ctx, func(plan *managed.Plan) error {
		warnOf(ctx, plan.Warnings)
		return approve(plan.Changes)
	})
	if err != nil {
		return nil, err
	}
	return plan.Changes, nil
}

// warnOf passes on the warnings of a plan that nobody is shown.
func warnOf(ctx context.Context, warnings []string) {
	for _, warning := range warnings {
		engine.Warn(ctx, "%s", warning)
	}
}

func (a *app) showSiteStatus(s fleet.Status) {
	if a.output == "json" {
		_ = json.NewEncoder(a.stdout).Encode(s) // A closed output is no reason to leave clusters half built.
		return
	}
	line := fmt.Sprintf("%s  %.12s  %-9s  %s", s.Time.Format(time.DateTime), s.Commit, s.State, s.File)
	if s.Name != "" {
		line += "  " + s.Name
	}
	if len(s.Changes) > 0 {
		line += "  " + count(len(s.Changes), "change")
	}
	if s.Error != "" {
		line += "\n    " + strings.ReplaceAll(s.Error, "\n", "\n    ")
	}
	fmt.Fprintln(a.stdout, redact.Printable(line))
}
