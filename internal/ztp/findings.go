package ztp

import (
	"cmp"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/yamldoc"
)

// Severity says what a finding means for the result.
type Severity string

// The severities.
const (
	// Error is what cannot be rendered, or would not install. There is then no result.
	Error Severity = "error"
	// Warning is a likely mistake that installs all the same.
	Warning Severity = "warning"
	// Note tells what was changed or left out on purpose.
	Note Severity = "note"
)

// Finding is something to tell of one place in a file.
type Finding struct {
	api.Problem
	Severity Severity
}

// Findings are in the order of their files and lines.
type Findings []Finding

// Err returns the errors among them as an api.Problems, or nil.
func (fs Findings) Err() error {
	var problems api.Problems
	for _, f := range fs {
		if f.Severity == Error {
			problems = append(problems, f.Problem)
		}
	}
	return problems.Err()
}

// report collects findings, each once: a thousand sites may share one faulty template.
type report struct {
	findings Findings
	seen     map[Finding]bool
	// failures counts the errors, the repeated ones too.
	failures int
}

func (r *report) add(severity Severity, problems ...api.Problem) {
	if r.seen == nil {
		r.seen = map[Finding]bool{}
	}
	for _, p := range problems {
		if severity == Error {
			r.failures++
		}
		if f := (Finding{p, severity}); !r.seen[f] {
			r.seen[f] = true
			r.findings = append(r.findings, f)
		}
	}
}

func (r *report) say(severity Severity, at *place, format string, args ...any) {
	r.add(severity, at.at.Problem(strings.TrimPrefix(at.path(), "spec."), format, args...))
}

func (r *report) fail(at *place, format string, args ...any) { r.say(Error, at, format, args...) }
func (r *report) warn(at *place, format string, args ...any) { r.say(Warning, at, format, args...) }
func (r *report) note(at *place, format string, args ...any) { r.say(Note, at, format, args...) }

func (r *report) sorted() Findings {
	slices.SortStableFunc(r.findings, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return r.findings
}

func errorIf(fatal bool) Severity {
	if fatal {
		return Error
	}
	return Warning
}

// place is a value of a file and the way to it. One that the file leaves out has its parent's position.
// The path is put together only for a finding.
type place struct {
	node   *yamldoc.Node
	at     yamldoc.Position
	parent *place
	// key is empty for a list's item.
	key   string
	index int
}

func rootOf(document *yamldoc.Node) *place { return &place{node: document, at: document.At} }

func (p *place) child(f yamldoc.Field) *place {
	return &place{node: f.Value, at: f.At, parent: p, key: f.Key}
}

func (p *place) field(keys ...string) *place {
	for _, key := range keys {
		found := yamldoc.Field{Key: key, At: p.at}
		for i := 0; p.node != nil && i < len(p.node.Fields); i++ {
			if p.node.Fields[i].Key == key {
				found = p.node.Fields[i]
				break
			}
		}
		p = p.child(found)
	}
	return p
}

func (p *place) item(i int) *place {
	if items := p.node.Elements(); i < len(items) {
		return &place{node: items[i], at: items[i].At, parent: p, index: i}
	}
	return &place{at: p.at, parent: p, index: i}
}

func (p *place) items() []*place {
	items := make([]*place, len(p.node.Elements()))
	for i := range items {
		items[i] = p.item(i)
	}
	return items
}

func (p *place) children() []*place {
	if p.node == nil {
		return nil
	}
	children := make([]*place, len(p.node.Fields))
	for i, f := range p.node.Fields {
		children[i] = p.child(f)
	}
	return children
}

func (p *place) text() string { return p.node.String() }

func (p *place) isGiven() bool { return !p.node.Is(yamldoc.Null) }

func (p *place) path() string {
	switch {
	case p.parent == nil:
		return ""
	case p.key == "":
		return api.ItemPath(p.parent.path(), p.index)
	case strings.ContainsAny(p.key, "./ \n"):
		return api.KeyPath(p.parent.path(), p.key)
	}
	return strings.TrimPrefix(p.parent.path()+"."+p.key, ".")
}
