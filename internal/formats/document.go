package formats

import (
	"regexp"
	"strings"
	"sync"

	"kubestead/api"
	"kubestead/internal/formats/foreign"
	"kubestead/internal/yamldoc"
)

// Note tells what became of a field of another product's file.
type Note = foreign.Note

// Document is one object of a file, and where it came from.
type Document struct {
	Kind, Name string
	// Object is defaulted and valid. Cluster is the same, if that is its kind.
	Object  api.Object
	Cluster *api.Cluster
	// Notes list the fields of another product's file that were ignored or changed.
	Notes []Note
	// Needs are the fields that a draft still lacks.
	Needs api.Problems

	file     string
	report   *yamldoc.Report
	imported *foreign.Result
}

// Locate returns the problems, each once, with the file, line and column of its field: in the patch if that gave
// the value, and at the nearest ancestor for a field that was left out. In another product's file, the paths
// are that product's. Problems that name a file are left alone.
func (d *Document) Locate(problems api.Problems) api.Problems {
	var located api.Problems
	for _, p := range problems {
		if p.File == "" {
			// A pool that names no image has the cluster's, so that is the line to correct.
			if d.Cluster != nil && strings.HasSuffix(p.Path, ".image") && !d.report.Has(fullPath(p.Path)) {
				p.Path = "openstack.image"
			}
			at := d.report.Position(fullPath(p.Path))
			if p.File = at.File; p.Path != "" {
				p.Line, p.Column = at.Line, at.Column
			}
			p = d.inUsersTerms(p)
		}
		located = append(located, p)
	}
	return distinct(located)
}

// fieldPath matches a path in a message, and skips what the message quotes.
var fieldPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(\\.|[^"\\])*"|[a-zA-Z]+(\.[a-zA-Z]+|\[\d+\])+`)
})

// inUsersTerms replaces our paths, in a located problem and its message, with those of an imported file.
func (d *Document) inUsersTerms(p api.Problem) api.Problem {
	if d.imported == nil || p.Path == "" {
		return p
	}
	p.Message = fieldPath().ReplaceAllStringFunc(p.Message, func(ours string) string {
		if theirs, imported := d.origin(ours); imported {
			return theirs
		}
		return ours
	})
	if theirs, imported := d.origin(p.Path); imported {
		if p.Missing && theirs != p.Path {
			p.Message += " (or give " + p.Path + " with --patch)"
		}
		p.Path = theirs
	} else if p.File == d.file {
		p.Message += " (this is kubestead's own field; set it with --patch)"
	}
	return p
}

// origin returns the path in an imported file of the field that gave one of ours its value, if one did.
func (d *Document) origin(path string) (string, bool) {
	if d.imported == nil || d.report.Position(fullPath(path)).File != d.file {
		return "", false
	}
	return d.imported.Origin(fullPath(path))
}

// fullPath turns the path of an api.Problem into one from the document's root.
func fullPath(path string) string {
	switch first, _, _ := strings.Cut(path, "."); first {
	case "", "apiVersion", "kind", "metadata", "spec":
		return path
	}
	return "spec." + path
}
