package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"kubestead/api"
	"kubestead/internal/cluster"
	"kubestead/internal/managed"
	"kubestead/internal/openstack"
	"kubestead/internal/openstack/login"
	"kubestead/internal/ui"
)

func newListCommand(a *app) *cobra.Command {
	var where api.OpenStack
	var kinds []string
	command := &cobra.Command{
		Use:   "list",
		Short: "List the clusters in a project, and what Magnum and CCE have there",
		Example: `  kubestead list --cloud prod
  kubestead list --cloud otc --kind CCENode
  kubestead list -f cluster.yaml   # the file's kinds, in its project`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if asksForFile(command) {
				if where.Cloud != "" || where.Region != "" {
					return usagef("--cloud and --region go without -f; a file names its own cloud")
				}
				project, inFile, err := a.projectOfFile()
				if err != nil {
					return err
				}
				if where = project; kinds == nil {
					kinds = inFile
				}
			}
			found, err := a.findAll(command.Context(), where, kinds)
			// Of several clouds, the one that init has written down is surely meant.
			if is[login.UnnamedError](err) {
				if project, _, unread := a.projectOfFile(); unread == nil {
					project.Region = cmp.Or(where.Region, project.Region)
					found, err = a.findAll(command.Context(), project, kinds)
				}
			}
			if err != nil {
				return err
			}
			return a.result(found.entries(), func(w io.Writer) { a.showListing(w, found) })
		},
	}
	command.Flags().Func("kind", "list only this `KIND`: "+strings.Join(api.Kinds(), ", "), func(name string) error {
		i := slices.IndexFunc(api.Kinds(), func(kind string) bool { return strings.EqualFold(kind, name) })
		if i < 0 {
			return fmt.Errorf("the kinds are %s", strings.Join(api.Kinds(), ", "))
		}
		kinds = append(kinds, api.Kinds()[i])
		return nil
	})
	addCloudFlags(command, &where)
	return a.withFile(command)
}

func (a *app) projectOfFile() (where api.OpenStack, kinds []string, _ error) {
	resources, err := a.managedResources()
	if err != nil {
		return where, nil, err
	}
	if len(resources) == 0 {
		if err := a.load(); err != nil {
			return where, nil, err
		}
		return a.document.Cluster.Spec.OpenStack, []string{api.KindCluster}, nil
	}
	where = resources[0].Common().Where()
	for _, r := range resources {
		if other := r.Common().Where(); other.Cloud != where.Cloud || other.Region != where.Region {
			return where, nil, usagef("the file is for several clouds or regions; name one with --cloud in place of -f")
		}
		kinds = append(kinds, r.ID().Kind)
	}
	return where, kinds, nil
}

// listing is what a project has.
type listing struct {
	clusters  []openstack.Summary
	resources []managed.Summary
}

// findAll takes no kinds to mean all that the cloud has a service for. One that fails must then not hide the others.
func (a *app) findAll(ctx context.Context, where api.OpenStack, kinds []string) (found listing, err error) {
	if kinds == nil || slices.Contains(kinds, api.KindCluster) {
		if found.clusters, err = cluster.List(ctx, where); err != nil || slices.Equal(kinds, []string{api.KindCluster}) {
			return found, err
		}
	}
	session, err := openstack.LogIn(ctx, where)
	if err != nil {
		return found, err
	}
	for _, kind := range api.ManagedKinds() {
		if kinds != nil && !slices.Contains(kinds, kind) {
			continue
		}
		resources, err := managed.List(ctx, session, kind)
		switch found.resources = append(found.resources, resources...); {
		case err != nil && (kinds != nil || ctx.Err() != nil):
			return found, err
		case err != nil && !errors.Is(err, login.ErrNoService):
			a.note("warning: the kind %s is left out: %v", kind, err)
		}
	}
	return found, nil
}

func (l listing) entries() []any {
	type kindedCluster struct {
		Kind string `json:"kind"`
		openstack.Summary
	}
	entries := []any{}
	for _, c := range l.clusters {
		entries = append(entries, kindedCluster{api.KindCluster, c})
	}
	for _, r := range l.resources {
		entries = append(entries, r)
	}
	return entries
}

func (a *app) showListing(w io.Writer, l listing) {
	var rows [][]string
	for _, c := range l.clusters {
		rows = append(rows, []string{
			c.Name, strconv.Itoa(c.ControlPlanes), strconv.Itoa(c.Workers), cmp.Or(c.Kubernetes, "-"), cmp.Or(c.Endpoint, "-"), day(c.Created),
		})
	}
	if len(rows)+len(l.resources) == 0 {
		a.note("The project has no clusters, and nothing else to list.")
	}
	if len(rows) > 0 {
		ui.Table(w, []string{"NAME", "CONTROL PLANES", "WORKERS", "KUBERNETES", "API", "CREATED"}, rows)
	}
	if len(rows) > 0 && len(l.resources) > 0 {
		fmt.Fprintln(w)
	}
	showResources(w, l.resources)
}
