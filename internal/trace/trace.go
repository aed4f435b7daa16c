// Package trace turns the events of a run into an account of where its time went.
package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"kubestead/internal/engine"
)

// span is one step's time. It holds no message, since a trace is made to be passed on.
type span struct {
	name       string
	start, end time.Time
	waited     time.Duration
	outcome    engine.EventType
	// after is the step that this one had to wait for longest.
	after *span
}

// Recorder gathers the spans of a run, which may have several rounds.
type Recorder struct {
	mu    sync.Mutex
	spans []*span
	// round has the steps of the graph that is running, by ID.
	round map[int]*span
	// last is the step that has ended last so far.
	last, lastOfRoundBefore *span
}

// Listen is an engine.Listener.
func (r *Recorder) Listen(e engine.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e.Type {
	case engine.Began:
		r.round, r.lastOfRoundBefore = map[int]*span{}, r.last
	case engine.Started:
		s := &span{name: e.Step, start: e.Time, end: e.Time, after: cmp.Or(r.round[e.After], r.lastOfRoundBefore)}
		r.round[e.ID], r.spans = s, append(r.spans, s)
	case engine.Finished, engine.Failed, engine.Cancelled:
		s := r.round[e.ID]
		s.end, s.waited, s.outcome = e.Time, e.Waited, e.Type
		if e.Type != engine.Cancelled && (r.last == nil || r.last.outcome != engine.Failed) {
			r.last = s
		}
	}
}

// criticalPath is the chain of steps that the end of the run had to wait for, first to last.
func (r *Recorder) criticalPath() (path []*span) {
	for s := r.last; s != nil; s = s.after {
		path = append(path, s)
	}
	slices.Reverse(path)
	return path
}

// Summary sets the critical path against its floor: the part of it that was spent waiting for the far side.
// It is empty if no step has run.
func (r *Recorder) Summary() string {
	const named = 3
	r.mu.Lock()
	defer r.mu.Unlock()
	path := r.criticalPath()
	if len(path) == 0 {
		return ""
	}
	total, floor := r.last.end.Sub(path[0].start), time.Duration(0)
	for _, s := range path {
		floor += s.waited
	}
	slices.SortStableFunc(path, func(a, b *span) int { return cmp.Compare(b.end.Sub(b.start), a.end.Sub(a.start)) })
	var longest []string
	for _, s := range slices.DeleteFunc(path, func(s *span) bool { return s.name == "" }) {
		if len(longest) == 0 || len(longest) < named && tenths(s.end.Sub(s.start)) > 0 {
			longest = append(longest, fmt.Sprintf("%s (%s)", s.name, tenths(s.end.Sub(s.start))))
		}
	}
	return fmt.Sprintf("Of %s, %s was waiting for the cloud, machines or Kubernetes. Longest: %s.", tenths(total), tenths(floor), strings.Join(longest, ", "))
}

func tenths(d time.Duration) time.Duration { return d.Round(100 * time.Millisecond) }
