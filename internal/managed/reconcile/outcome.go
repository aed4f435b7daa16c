// Package reconcile is what the planners of the managed kinds share: the shape of their results, and the
// careful ways to create and to wait.
package reconcile

import (
	"fmt"
	"strings"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/suggest"
)

// Summary is one line about something in a service.
type Summary struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	ID   string `json:"id,omitempty"`
	// State is the service's word.
	State  string `json:"state"`
	Detail string `json:"detail,omitempty"`
}

// Findings are what planning learnt of one resource, beside its steps.
type Findings struct {
	// Problems refuse the whole plan.
	Problems api.Problems
	Warnings []string
	// Unsettled is work that the service is still doing.
	Unsettled []string
	// Broken is what has failed in the service, and that no step will mend.
	Broken []string
}

// Warnf adds a warning.
func (f *Findings) Warnf(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

// Fixed refuses a difference in a field that the service cannot change.
func (f *Findings) Fixed(path, owner, has, wanted, remedy string) {
	f.Problems.Add(path, "is fixed at creation: %s has %s, not %s; %s", owner, has, wanted, remedy)
}

// Subject is what stands for one resource in a service. Its zero value is a resource that does not exist.
type Subject interface{ Summaries() []Summary }

// Outcome is one resource's part of a plan.
type Outcome[T Subject] struct {
	Findings
	// Before is what was observed, and Expected what the steps are to make of it.
	Before, Expected T
	// Actual is what they did make of it.
	Actual *engine.Value[T]
}

// Unchanged starts the outcome of a resource that has no steps so far.
func Unchanged[T Subject](observed T) *Outcome[T] {
	return &Outcome[T]{Before: observed, Expected: observed, Actual: engine.Known(observed)}
}

// Result is an Outcome of any kind.
type Result interface {
	Found() *Findings
	// Summaries describe the resource as it was observed or, once its steps are done, as they left it.
	Summaries() []Summary
}

// Found implements Result.
func (o *Outcome[T]) Found() *Findings { return &o.Findings }

// Summaries implements Result.
func (o *Outcome[T]) Summaries() []Summary {
	if actual, done := o.Actual.Peek(); done {
		return actual.Summaries()
	}
	return o.Before.Summaries()
}

// Named is something that users give by name or ID.
type Named interface{ Names() (id, name string) }

// Find returns what ref means, or the zero value. A repeated name is an error, never a guess.
func Find[T Named](kind, ref string, among []T) (found T, ok bool, _ error) {
	var ids []string
	for _, candidate := range among {
		switch id, name := candidate.Names(); ref {
		case id:
			return candidate, true, nil
		case name:
			found, ids = candidate, append(ids, id)
		}
	}
	if len(ids) > 1 {
		var none T
		return none, false, fmt.Errorf("%d %ss are named %q; give one by its ID, or delete the others: %s", len(ids), kind, ref, strings.Join(ids, ", "))
	}
	return found, len(ids) == 1, nil
}

// Require is Find for something that must exist.
func Require[T Named](kind, ref string, among []T) (T, error) {
	found, ok, err := Find(kind, ref, among)
	if ok || err != nil {
		return found, err
	}
	names := make([]string, len(among))
	for i, candidate := range among {
		_, names[i] = candidate.Names()
	}
	return found, fmt.Errorf("there is no %s %q%s", kind, ref, suggest.Hint(ref, names))
}

// Value returns what p points to, or the zero value.
func Value[T any](p *T) (value T) {
	if p != nil {
		return *p
	}
	return value
}
