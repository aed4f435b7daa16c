package cli

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"kubestead/api"
	"kubestead/internal/versions"
)

func newValidateCommand(a *app) *cobra.Command {
	return a.withFile(&cobra.Command{
		Use:     "validate",
		Short:   "Check a file, without calling anything",
		Example: "  kubestead validate -f prod.yaml",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			failure := a.load()
			verdict := struct {
				Valid    bool         `json:"valid"`
				Problems api.Problems `json:"problems,omitempty"`
				// Cluster has the defaults that can be told offline.
				Cluster *api.Cluster `json:"cluster,omitempty"`
			}{Valid: failure == nil}
			if verdict.Problems, _ = errors.AsType[api.Problems](failure); verdict.Valid {
				verdict.Cluster = a.document.Cluster
			}
			return errors.Join(failure, a.result(verdict, func(w io.Writer) {
				if c := verdict.Cluster; c != nil {
					fmt.Fprintf(w, "%s is valid: %s and %s.\n", c.Metadata.Name, count(c.Spec.ControlPlane.Size(), "control plane"), count(c.Spec.Workers(), "worker"))
				}
			}))
		},
	})
}

func newSchemaCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the file's JSON schema, for editors",
		Example: "  kubestead schema > kubestead.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(api.Schema())
			return err
		},
	}
}

func newVersionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and that of the Kubernetes installed by default",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			v := struct {
				Version    string              `json:"version"`
				Components versions.Components `json:"components"`
			}{version(), versions.Newest()}
			return a.result(v, func(w io.Writer) {
				fmt.Fprintf(w, "kubestead %s (Kubernetes %s)\n", v.Version, v.Components.Kubernetes)
			})
		},
	}
}

// version is what the Go toolchain made of the checkout's tag and commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
