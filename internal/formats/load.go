package formats

import (
	"cmp"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/yamldoc"
)

// load imports, patches, decodes, defaults and validates an entry. The problems leave out the document's Needs.
func (f *File) load(e entry) (*Document, api.Problems) {
	d := &Document{Kind: e.kind, Object: api.NewObject(e.kind), file: f.name}
	d.Cluster, _ = d.Object.(*api.Cluster)
	root := e.root
	patches, excess := f.patchesFor(e)
	var problems api.Problems
	if e.foreign != nil {
		d.imported = e.foreign.Run(f.source.openNamed, patches...)
		root, d.Notes, problems = d.imported.Tree, d.imported.Notes, d.imported.Problems
	}
	refused := len(problems) > 0
	for _, patch := range patches {
		root = yamldoc.Overlay(root, patch, patchRules())
	}
	d.Name = identityOf(root).name
	d.report = yamldoc.Decode(root, d.Object)
	d.Object.Default()

	problems = slices.Concat(problems, excess)
	for _, p := range slices.Concat(d.report.Problems, d.report.Unknown) {
		p.Path = strings.TrimPrefix(p.Path, "spec.")
		problems = append(problems, d.inUsersTerms(p))
	}
	explained := map[string]bool{}
	if d.imported != nil {
		for _, need := range d.imported.Needs {
			if !d.report.Filled(need.Path) && !d.report.Spoiled(need.Path) {
				d.Needs, explained[need.Path] = append(d.Needs, need.Problem), true
			}
		}
	}
	found := slices.DeleteFunc(append(d.forgottenCounts(), d.Object.Validate()...), func(p api.Problem) bool {
		return d.report.Spoiled(fullPath(p.Path)) || p.Missing && explained[fullPath(p.Path)]
	})
	for _, p := range d.Locate(found) {
		if p.Missing {
			d.Needs = append(d.Needs, p)
		} else {
			problems = append(problems, p)
		}
	}
	if refused {
		d.Needs = nil // What the importer refused, it left out.
	}
	d.anchorPaths()
	return d, problems
}

// forgottenCounts finds the pools of servers that give no count. Once decoded that is 0, which would empty the pool.
func (d *Document) forgottenCounts() (found api.Problems) {
	if d.Cluster == nil || d.Cluster.Spec.OnHosts() {
		return nil
	}
	for i, pool := range d.Cluster.Spec.Pools {
		if path := api.PoolPath(i+1) + ".count"; pool.Hosts == nil && !d.report.Has(fullPath(path)) {
			found.Add(path, "is required")
		}
	}
	return found
}

// mostProblems is more than anyone reads.
const mostProblems = 100

// tidy puts problems in the order of the file, what is wrong before what is missing, each once, and cuts a long list short.
func tidy(problems api.Problems) api.Problems {
	slices.SortStableFunc(problems, func(a, b api.Problem) int {
		switch {
		case a.Missing && !b.Missing:
			return 1
		case b.Missing && !a.Missing:
			return -1
		}
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	problems = distinct(problems)
	if more := len(problems) - mostProblems; more > 0 {
		problems = problems[:mostProblems]
		problems.Add("", "and %d more", more)
	}
	return problems
}

func distinct(problems api.Problems) api.Problems {
	seen := map[api.Problem]bool{}
	return slices.DeleteFunc(problems, func(p api.Problem) bool {
		repeated := seen[p]
		seen[p] = true
		return repeated
	})
}
