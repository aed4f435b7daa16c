package trace

import (
	"encoding/json"
	"io"
	"slices"
	"time"

	"kubestead/internal/engine"
)

// traceEvent is an entry of Chrome's Trace Event format. Its times are microseconds.
type traceEvent struct {
	Name     string    `json:"name"`
	Phase    string    `json:"ph"`
	Process  int       `json:"pid"`
	Thread   int       `json:"tid"`
	Start    int64     `json:"ts"`
	Duration int64     `json:"dur"`
	Args     traceArgs `json:"args"`
}

type traceArgs struct {
	Name     string           `json:"name,omitempty"`
	Outcome  engine.EventType `json:"outcome,omitempty"`
	WaitedMS int64            `json:"waitedMs,omitempty"`
	After    string           `json:"after,omitempty"`
}

// The format's processes, which Perfetto shows as groups of rows.
const (
	criticalGroup = 1
	stepsGroup    = 2
)

// Write writes a trace that Perfetto opens: the critical path in one row, and below it all steps.
func (r *Recorder) Write(w io.Writer) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	events := []traceEvent{
		{Name: "process_name", Phase: "M", Process: criticalGroup, Args: traceArgs{Name: "critical path"}},
		{Name: "process_name", Phase: "M", Process: stepsGroup, Args: traceArgs{Name: "steps"}},
	}
	spans := slices.SortedStableFunc(slices.Values(r.spans), func(a, b *span) int { return a.start.Compare(b.start) })
	add := func(s *span, group, thread int) {
		args := traceArgs{Outcome: s.outcome, WaitedMS: s.waited.Milliseconds()}
		if s.after != nil {
			args.After = s.after.name
		}
		start, end := s.start.Sub(spans[0].start).Microseconds(), s.end.Sub(spans[0].start).Microseconds()
		events = append(events, traceEvent{s.name, "X", group, thread, start, end - start, args})
	}
	for _, s := range r.criticalPath() {
		if s.name != "" {
			add(s, criticalGroup, criticalGroup)
		}
	}
	// The slices of one thread may not overlap, so each takes the first row that is free.
	var freeFrom []time.Time
	for _, s := range spans {
		if s.name == "" {
			continue
		}
		row := slices.IndexFunc(freeFrom, func(t time.Time) bool { return !t.After(s.start) })
		if row < 0 {
			row, freeFrom = len(freeFrom), append(freeFrom, s.end)
		}
		freeFrom[row] = s.end
		add(s, stepsGroup, stepsGroup+row)
	}
	return json.NewEncoder(w).Encode(struct {
		Events []traceEvent `json:"traceEvents"`
	}{events})
}
