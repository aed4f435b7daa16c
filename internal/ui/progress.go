package ui

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"kubestead/internal/engine"
)

// Progress shows the events of any number of runs, one after another. Between runs it has nothing
// on the screen and no timer, so the writer is free for plans and questions.
type Progress struct {
	mu     sync.Mutex
	view   view
	run    *run
	timer  *time.Timer
	closed bool
}

// view is a way to show progress. Its run is nil for news from outside one.
type view interface {
	// event is called after the run has taken e in.
	event(r *run, e engine.Event)
	// tick is called every tickInterval of a run.
	tick(r *run, now time.Time)
	end(r *run)
}

const tickInterval = 100 * time.Millisecond

// NewProgress returns a live view if w is a terminal, and otherwise one of plain lines.
func NewProgress(w io.Writer) *Progress {
	if takesEscapes(w) {
		return &Progress{view: &live{w: w, colours: paletteFor(w), size: func() (int, int) { return sizeOf(w.(descriptor)) }}}
	}
	return &Progress{view: plain{w}}
}

// Listen is an engine.Listener.
func (p *Progress) Listen(e engine.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e.Step, e.Message = OneLine(e.Step), OneLine(e.Message)
	switch {
	case p.closed:
	case e.Type == engine.Began:
		p.end()
		p.run = &run{began: e.Time, total: e.Steps}
		p.schedule(p.run)
	case e.Type == engine.Ended:
		p.end()
	default:
		if p.run != nil {
			p.run.take(e)
		}
		if e.ID == 0 || e.Step != "" || e.Type == engine.Warning {
			p.view.event(p.run, e)
		}
	}
}

// Close clears what an unfinished run has on the screen. Later events are dropped.
func (p *Progress) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end()
	p.closed = true
}

func (p *Progress) schedule(r *run) {
	p.timer = time.AfterFunc(tickInterval, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.run == r {
			p.view.tick(r, time.Now())
			p.schedule(r)
		}
	})
}

func (p *Progress) end() {
	if p.run != nil {
		p.timer.Stop()
		p.view.end(p.run)
		p.run = nil
	}
}

// run is how far a graph has got. Steps without a name are counted but not listed.
type run struct {
	began       time.Time
	done, total int
	// running is in order of starting.
	running []*step
}

type step struct {
	id            int
	name, message string
	// mentioned is when the plain view last said that it still runs.
	started, mentioned time.Time
}

func (r *run) take(e engine.Event) {
	if e.Type == engine.Finished {
		r.done++
	}
	switch i := slices.IndexFunc(r.running, func(s *step) bool { return s.id == e.ID }); {
	case e.Type == engine.Started && e.Step != "":
		r.running = append(r.running, &step{id: e.ID, name: e.Step, started: e.Time, mentioned: e.Time})
	case i < 0:
	case e.Type == engine.Progress:
		r.running[i].message = e.Message
	case e.Type == engine.Retrying:
		r.running[i].message = "retrying: " + e.Message
	case e.Type == engine.Finished, e.Type == engine.Failed, e.Type == engine.Cancelled:
		r.running = slices.Delete(r.running, i, i+1)
	}
}

// about puts the step's name, if there is one, before an event's message.
func about(e engine.Event) string {
	if e.Step == "" {
		return e.Message
	}
	return e.Step + ": " + e.Message
}

// clock writes a duration as 0.3s, 42.0s, 3m07s or 1h02m.
func clock(d time.Duration) string {
	switch seconds := int(d.Seconds()); {
	case seconds < 60:
		return fmt.Sprintf("%.1fs", max(d, 0).Truncate(100*time.Millisecond).Seconds())
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}
