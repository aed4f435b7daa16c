package ui

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"kubestead/internal/engine"
)

const (
	mostLiveSteps    = 16
	mostLiveWarnings = 3
	barWidth         = 24
	// shortestKept leaves no line for a quick step. There are hundreds, which would scroll the plan away.
	shortestKept = time.Second
)

// live redraws a frame under the lines that are final. Between draws the cursor rests on a blank line above
// the frame, so that a resize, an echoed ^C or another writer's line cannot make it lose its place.
type live struct {
	w       io.Writer
	colours palette
	size    func() (columns, rows int)

	// final are the lines that wait for the next draw.
	final []string
	// warnings stay in the frame, and are written in full at the end, where they cannot have scrolled away.
	warnings []string
	drawn    bool
}

func (l *live) event(r *run, e engine.Event) {
	switch {
	case e.Type == engine.Finished && e.Elapsed < shortestKept:
	case e.Type == engine.Finished:
		l.final = append(l.final, l.stepLine(green, "✓", e.Elapsed, e.Step))
	case e.Type == engine.Failed:
		// The cause is in the run's error, which follows.
		l.final = append(l.final, l.stepLine(red, "✗", e.Elapsed, l.colours.paint(red, e.Step)))
	case e.Type == engine.Warning:
		l.warnings = append(l.warnings, l.colours.paint(yellow, "warning: ")+about(e))
	case e.ID == 0 && e.Type == engine.Retrying:
		l.final = append(l.final, "retrying: "+e.Message)
	case e.ID == 0:
		l.final = append(l.final, e.Message)
	}
	if r == nil {
		l.end(nil)
	}
}

func (l *live) tick(r *run, now time.Time) { l.draw(l.frame(r, now)) }

func (l *live) end(*run) {
	l.final, l.warnings = append(l.final, l.warnings...), nil
	l.draw(nil)
}

func (l *live) stepLine(c colour, mark string, elapsed time.Duration, text string) string {
	return l.colours.paint(c, mark) + l.colours.paint(faint, fmt.Sprintf(" %5s ", clock(elapsed))) + text
}

// frame returns lines that fit the window, leaving a row for the cursor.
func (l *live) frame(r *run, now time.Time) []string {
	columns, rows := l.size()
	room := rows - 2
	if room < 0 {
		return nil
	}
	warnings := l.warnings[len(l.warnings)-min(len(l.warnings), mostLiveWarnings, room/3):]
	steps := r.running[:min(len(r.running), mostLiveSteps, room-len(warnings))]

	var lines []string
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	mark := string(spinner[int(now.Sub(r.began).Abs()/tickInterval)%len(spinner)])
	for _, s := range steps {
		lines = append(lines, l.stepLine(cyan, mark, now.Sub(s.started), s.name+"  "+l.colours.paint(faint, s.message)))
	}
	lines = append(append(lines, warnings...), l.total(r, now, len(r.running)-len(steps), columns))
	for i, line := range lines {
		// Some terminals wrap as soon as the last column is written.
		lines[i] = ansi.Truncate(line, columns-1, "…")
	}
	return lines
}

func (l *live) total(r *run, now time.Time, unlisted, columns int) string {
	text := fmt.Sprintf("%d/%d steps, %s", r.done, r.total, clock(now.Sub(r.began)))
	if unlisted > 0 {
		text += fmt.Sprintf(", %d more running", unlisted)
	}
	if columns < 3*barWidth || r.done > r.total {
		return text
	}
	filled := barWidth * r.done / max(r.total, 1)
	return l.colours.paint(green, strings.Repeat("━", filled)) + l.colours.paint(faint, strings.Repeat("─", barWidth-filled)) + " " + text
}

// draw replaces the last frame, in one write so that it does not flicker.
func (l *live) draw(frame []string) {
	var out strings.Builder
	if l.drawn {
		// Erasing from the top left corner would make tmux copy the frame into its history.
		out.WriteString("\r " + ansi.EraseScreenBelow + "\r")
	}
	for _, line := range l.final {
		out.WriteString(line + "\n")
	}
	for _, line := range frame {
		out.WriteString("\n" + line)
	}
	if l.final, l.drawn = nil, len(frame) > 0; l.drawn {
		out.WriteString("\r" + ansi.CursorUp(len(frame)))
	}
	write(l.w, out.String())
}
