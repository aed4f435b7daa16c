package ui

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"

	"kubestead/internal/engine"
)

// play sends a run to p. It sleeps on synctest's clock.
func play(p *Progress) {
	send := func(e engine.Event) {
		e.Time = time.Now()
		p.Listen(e)
	}
	send(engine.Event{Type: engine.Warning, Message: "the disk is small"})
	send(engine.Event{Type: engine.Began, Steps: 4})
	for i, name := range []string{"", "network", "server", "balancer"} {
		send(engine.Event{Type: engine.Started, ID: i + 1, Step: name})
	}
	send(engine.Event{Type: engine.Finished, ID: 1})
	send(engine.Event{Type: engine.Retrying, ID: 2, Step: "network", Message: "503\nagain"})
	send(engine.Event{Type: engine.Warning, ID: 3, Step: "server", Message: "cgroup v1"})
	time.Sleep(1250 * time.Millisecond)
	send(engine.Event{Type: engine.Finished, ID: 2, Step: "network", Elapsed: 1250 * time.Millisecond})
	send(engine.Event{Type: engine.Progress, ID: 3, Step: "server", Message: "BUILD"})
	time.Sleep(20 * time.Second)
	send(engine.Event{Type: engine.Failed, ID: 3, Step: "server", Message: "no valid host", Elapsed: 81 * time.Second})
	send(engine.Event{Type: engine.Cancelled, ID: 4, Step: "balancer"})
	send(engine.Event{Type: engine.Ended})
}

func TestPlainLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := NewProgress(&out)
		play(p)
		p.Close()
		play(p)
		wantText(t, out.String(), `
warning: the disk is small
[ 0.0s 1/4] retrying: network: 503 again
[ 0.0s 1/4] warning: server: cgroup v1
[ 1.2s 2/4] done: network (1.2s)
[10.0s 2/4] waiting: server (10.0s): BUILD
[10.0s 2/4] waiting: balancer (10.0s)
[20.0s 2/4] waiting: server (20.0s): BUILD
[20.0s 2/4] waiting: balancer (20.0s)
[21.2s 2/4] failed: server (1m21s): no valid host
`)
	})
}

func TestLiveViewEndsWithItsWarningsAndThenIsStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		play(&Progress{view: &live{w: &out, size: func() (int, int) { return 60, 24 }}})
		time.Sleep(time.Minute)
		draws := strings.Split(out.String(), "\r "+ansi.EraseScreenBelow+"\r")
		wantText(t, draws[12], "\n✓  1.2s network\n\n⠸  1.3s server  BUILD\n⠸  1.3s balancer  \nwarning: server: cgroup v1\n2/4 steps, 1.3s\r"+ansi.CursorUp(4))
		wantText(t, draws[len(draws)-1], "✗ 1m21s server\nwarning: server: cgroup v1\n")
	})
}

func TestAQuickStepLeavesNoLine(t *testing.T) {
	l := &live{}
	l.event(new(run), engine.Event{Type: engine.Finished, ID: 1, Step: "port", Elapsed: time.Millisecond})
	l.event(new(run), engine.Event{Type: engine.Failed, ID: 2, Step: "server", Elapsed: time.Millisecond})
	wantText(t, strings.Join(l.final, "\n"), "✗  0.0s server")
}

func TestAFrameFitsAnyWindow(t *testing.T) {
	r := &run{total: 50}
	for i := range 40 {
		r.take(engine.Event{Type: engine.Started, ID: i + 1, Step: fmt.Sprint(strings.Repeat("東", i), i)})
	}
	for _, columns := range []int{1, 2, 10, 41, 72, 200} {
		for _, rows := range []int{1, 2, 3, 5, 12, 100} {
			l := &live{colours: true, warnings: strings.Fields("a b c d e"), size: func() (int, int) { return columns, rows }}
			frame := l.frame(r, time.Time{})
			if len(frame) >= rows || rows > 1 && len(frame) == 0 {
				t.Errorf("%d lines in %d rows", len(frame), rows)
			}
			for _, line := range frame {
				if ansi.StringWidth(line) >= columns {
					t.Errorf("%q in %d columns", line, columns)
				}
			}
		}
	}
}
