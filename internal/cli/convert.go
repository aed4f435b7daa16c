package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"kubestead/internal/formats"
	"kubestead/internal/formats/foreign"
)

func newConvertCommand(a *app) *cobra.Command {
	return a.withFile(&cobra.Command{
		Use:   "convert",
		Short: "Print another product's file as one of ours, without calling anything",
		Long: `Reads an install-config, a bmctl file, a SiteConfig or a Magnum template, and prints each of its clusters with the
defaults spelled out. A note on standard error names each field that is ignored, changed or still needed.`,
		Example: "  kubestead convert -f install-config.yaml > cluster.yaml",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			drafts, err := a.drafts()
			if err != nil {
				return err
			}
			return a.printDrafts(drafts)
		},
	})
}

func (a *app) drafts() ([]*formats.Document, error) {
	file, err := a.read()
	if err != nil {
		return nil, err
	}
	return file.Drafts()
}

func (a *app) printDrafts(drafts []*formats.Document) error {
	var out bytes.Buffer
	lines := json.NewEncoder(&out)
	lines.SetEscapeHTML(false)
	for i, d := range drafts {
		if err := makePortable(d); err != nil {
			return err
		}
		var err error
		if a.output == "json" {
			err = lines.Encode(d.Object)
		} else {
			if i > 0 {
				out.WriteString("---\n")
			}
			err = formats.WriteYAML(&out, d.Object)
		}
		if err != nil {
			return err
		}
	}
	_, err := out.WriteTo(a.stdout)
	a.printNotes(append(notesOf(drafts...), needsOf(drafts)...))
	return err
}

// makePortable prepares a draft for being saved anywhere, and then edited.
func makePortable(d *formats.Document) (err error) {
	for _, path := range d.Paths() {
		if formats.IsRelative(*path) {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	if d.Cluster != nil {
		d.Cluster.Spec.ShareImage()
	}
	return nil
}

func notesOf(documents ...*formats.Document) []formats.Note {
	var notes []formats.Note
	// What a file's clusters share, such as a header, is told once.
	seen := map[formats.Note]bool{}
	for _, d := range documents {
		for _, note := range d.Notes {
			if !seen[note] {
				notes, seen[note] = append(notes, note), true
			}
		}
	}
	return notes
}

func needsOf(drafts []*formats.Document) []formats.Note {
	var notes []formats.Note
	for _, d := range drafts {
		for _, need := range d.Needs {
			notes = append(notes, formats.Note{Kind: foreign.Needed, Problem: need})
		}
	}
	return notes
}

// showNotes tells what became of the fields of another product's file, once that is loaded.
func (a *app) showNotes() {
	if a.document != nil && a.tellsNotes {
		a.printNotes(notesOf(a.document))
	}
}

func (a *app) printNotes(notes []formats.Note) {
	lines := make([]string, len(notes))
	for i, note := range notes {
		lines[i] = fmt.Sprint(note)
	}
	if len(lines) > 0 {
		a.note("%s", strings.Join(lines, "\n"))
	}
}
