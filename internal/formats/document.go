package formats

import (
	"strings"

	"kubestead/api"
	"kubestead/internal/yamldoc"
)

// Document is a cluster, and where it came from.
type Document struct {
	// Cluster is defaulted and valid.
	Cluster *api.Cluster

	report *yamldoc.Report
}

// Locate returns the problems, each once, with the file, line and column of its field: in the patch if that gave
// the value, and at the nearest ancestor for a field that was left out. Those that name a file are left alone.
func (d *Document) Locate(problems api.Problems) api.Problems {
	var located api.Problems
	seen := map[api.Problem]bool{}
	for _, p := range problems {
		if p.File == "" {
			// A pool that names no image has the cluster's, so that is the line to correct.
			if strings.HasSuffix(p.Path, ".image") && !d.report.Has(fullPath(p.Path)) {
				p.Path = "openstack.image"
			}
			at := d.report.Position(fullPath(p.Path))
			if p.File = at.File; p.Path != "" {
				p.Line, p.Column = at.Line, at.Column
			}
		}
		if !seen[p] {
			seen[p] = true
			located = append(located, p)
		}
	}
	return located
}

// fullPath turns the path of an api.Problem into one from the document's root.
func fullPath(path string) string {
	switch first, _, _ := strings.Cut(path, "."); first {
	case "", "apiVersion", "kind", "metadata", "spec":
		return path
	}
	return "spec." + path
}
