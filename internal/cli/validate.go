package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"kubestead/api"
	"kubestead/internal/formats"
	"kubestead/internal/ui"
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
