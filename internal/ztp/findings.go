package ztp

import (
	"cmp"
	"slices"
	"strings"

	"kubestead/api"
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
