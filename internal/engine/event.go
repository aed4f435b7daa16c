package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"
)

// Event is news of a run.
type Event struct {
	Time time.Time `json:"time"`
	Type EventType `json:"type"`
	// ID tells steps apart, from 1. It is 0 for news from outside any step.
	ID   int    `json:"id,omitempty"`
	Step string `json:"step,omitempty"`
	// Message is the error, the warning, or what the step is doing.
	Message string `json:"message,omitempty"`
	// Elapsed is the time since the step started.
	Elapsed time.Duration `json:"elapsed,omitempty"`
	// Waited is the part of that which was spent in Await.
	Waited time.Duration `json:"waited,omitempty"`
	// After is the ID of the need that was done last, in a Started event.
	After int `json:"after,omitempty"`
	// Steps is the size of the graph, in a Began event.
	Steps int `json:"steps,omitempty"`
}

// EventType says what happened.
type EventType string

// A run is Began, the events of its steps, and Ended. Each step is Started,
// perhaps Progress, Retrying and Warning, and then Finished, Failed or Cancelled.
const (
	Began     EventType = "began"
	Started   EventType = "started"
	Progress  EventType = "progress"
	Retrying  EventType = "retrying"
	Warning   EventType = "warning"
	Finished  EventType = "finished"
	Failed    EventType = "failed"
	Cancelled EventType = "cancelled"
	Ended     EventType = "ended"
)

// Listener receives events, from many goroutines.
type Listener func(Event)

type reporterKey struct{}

// reporter is the listener, and the step that a context belongs to.
type reporter struct {
	listen  Listener
	id      int
	step    string
	started time.Time
	waits   *stopwatch
}

// stopwatch runs while any of a step's waits does.
type stopwatch struct {
	mu      sync.Mutex
	running int
	since   time.Time
	total   time.Duration
}

// waiting counts the time until its result is called as the current step's waiting.
func waiting(ctx context.Context) (stop func()) {
	r, _ := ctx.Value(reporterKey{}).(reporter)
	w := cmp.Or(r.waits, new(stopwatch))
	w.count(1)
	return func() { w.count(-1) }
}

// count changes the number of waits, and returns the total so far.
func (w *stopwatch) count(by int) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if w.running > 0 {
		w.total += now.Sub(w.since)
	}
	w.running, w.since = w.running+by, now
	return w.total
}

// WithListener sends the events of all work under ctx to listen.
func WithListener(ctx context.Context, listen Listener) context.Context {
	return context.WithValue(ctx, reporterKey{}, reporter{listen: listen})
}

func inStep(ctx context.Context, id int, name string) context.Context {
	r, _ := ctx.Value(reporterKey{}).(reporter)
	r.id, r.step, r.started, r.waits = id, name, time.Now(), new(stopwatch)
	return context.WithValue(ctx, reporterKey{}, r)
}

func emit(ctx context.Context, e Event) {
	r, _ := ctx.Value(reporterKey{}).(reporter)
	if r.listen == nil {
		return
	}
	e.Time, e.ID, e.Step = time.Now(), r.id, r.step
	if r.id != 0 {
		e.Elapsed, e.Waited = e.Time.Sub(r.started), r.waits.count(0)
	}
	r.listen(e)
}

// Report says what the current step is doing.
func Report(ctx context.Context, format string, args ...any) {
	emit(ctx, Event{Type: Progress, Message: fmt.Sprintf(format, args...)})
}

// Warn tells the user something that must not scroll away unseen.
func Warn(ctx context.Context, format string, args ...any) {
	emit(ctx, Event{Type: Warning, Message: fmt.Sprintf(format, args...)})
}
