package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"kubestead/internal/engine"
)

const (
	// reminderInterval is the longest that a step goes unmentioned.
	reminderInterval = 10 * time.Second
	// mostReminders keeps a log readable while hundreds of nodes boot.
	mostReminders = 8
)

// plain writes whole lines, for logs and pipes.
type plain struct{ w io.Writer }

func (p plain) event(r *run, e engine.Event) {
	switch {
	case e.Type == engine.Finished:
		p.line(r, e.Time, "done: %s (%s)", e.Step, clock(e.Elapsed))
	case e.Type == engine.Failed:
		p.line(r, e.Time, "failed: %s (%s): %s", e.Step, clock(e.Elapsed), e.Message)
	case e.Type == engine.Retrying, e.Type == engine.Warning:
		p.line(r, e.Time, "%s: %s", e.Type, about(e))
	case e.Type == engine.Progress && e.ID == 0:
		p.line(r, e.Time, "%s", e.Message)
	}
}

// tick lists the running steps together, once any has gone unmentioned for long.
func (p plain) tick(r *run, now time.Time) {
	if !slices.ContainsFunc(r.running, func(s *step) bool { return now.Sub(s.mentioned) >= reminderInterval }) {
		return
	}
	for i, s := range r.running {
		if s.mentioned = now; i < mostReminders {
			p.line(r, now, "waiting: %s", strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", s.name, clock(now.Sub(s.started)), s.message), ": "))
		}
	}
	if more := len(r.running) - mostReminders; more > 0 {
		p.line(r, now, "waiting: %d more", more)
	}
}

func (plain) end(*run) {}

func (p plain) line(r *run, now time.Time, format string, args ...any) {
	prefix := ""
	if r != nil {
		prefix = fmt.Sprintf("[%5s %*d/%d] ", clock(now.Sub(r.began)), len(fmt.Sprint(r.total)), r.done, r.total)
	}
	write(p.w, prefix+fmt.Sprintf(format, args...)+"\n")
}
