package cli

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"kubestead/api"
	"kubestead/internal/formats"
	"kubestead/internal/ui"
	"kubestead/internal/versions"
)

func newValidateCommand(a *app) *cobra.Command {
	return a.withFile(&cobra.Command{
		Use:     "validate",
		Short:   "Check a file, without calling anything",
		Example: "  kubestead validate -f prod.yaml",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			drafts, failure := a.drafts()
			v := verdictOn(drafts, failure)
			a.printNotes(v.Notes)
			if failure == nil {
				failure = v.Problems.Err()
			}
			return errors.Join(failure, a.result(v, func(w io.Writer) {
				if v.Valid {
					for _, d := range drafts {
						ui.Note(w, summaryOf(d))
					}
				}
			}))
		},
	})
}

// verdict is the result of validate.
type verdict struct {
	Valid    bool           `json:"valid"`
	Problems api.Problems   `json:"problems,omitempty"`
	Notes    []formats.Note `json:"notes,omitempty"`
	// Cluster has the defaults that can be told offline. A file with any other content has Objects instead.
	Cluster *api.Cluster `json:"cluster,omitempty"`
	Objects []api.Object `json:"objects,omitempty"`
}

func verdictOn(drafts []*formats.Document, failure error) verdict {
	v := verdict{Notes: notesOf(drafts...)}
	v.Problems, _ = errors.AsType[api.Problems](failure)
	for _, d := range drafts {
		v.Problems = append(v.Problems, d.Needs...)
	}
	switch v.Valid = failure == nil && len(v.Problems) == 0; {
	case !v.Valid:
	case len(drafts) == 1 && drafts[0].Cluster != nil:
		v.Cluster = drafts[0].Cluster
	default:
		for _, d := range drafts {
			v.Objects = append(v.Objects, d.Object)
		}
	}
	return v
}

func summaryOf(d *formats.Document) string {
	c := d.Cluster
	if c == nil {
		return fmt.Sprintf("%s %s is valid.", d.Kind, d.Name)
	}
	return fmt.Sprintf("%s is valid: %s and %s.", d.Name, count(c.Spec.ControlPlane.Size(), "control plane"), count(c.Spec.Workers(), "worker"))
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
		Use:     "version",
		Short:   "Print the version, and that of the Kubernetes installed by default",
		Example: "  kubestead version\n  kubestead version -o json  # every component's release",
		Args:    cobra.NoArgs,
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

func newCompletionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Print the script that completes commands and flags in a shell",
		Example: `  source <(kubestead completion bash)
  kubestead completion zsh > "${fpath[1]}/_kubestead"
  kubestead completion fish | source`,
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(command *cobra.Command, args []string) error {
			switch root := command.Root(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(a.stdout, true)
			case "zsh":
				return root.GenZshCompletion(a.stdout)
			case "fish":
				return root.GenFishCompletion(a.stdout, true)
			default:
				return root.GenPowerShellCompletionWithDesc(a.stdout)
			}
		},
	}
}
