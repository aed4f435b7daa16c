package trace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"kubestead/internal/engine"
)

// record runs two rounds on a fake clock. In the first, "join" needs a short step and a long wait.
func record(t *testing.T, failure error) *Recorder {
	r := new(Recorder)
	synctest.Test(t, func(t *testing.T) {
		ctx := engine.WithListener(t.Context(), r.Listen)
		work := func(d time.Duration, err error) func(context.Context) error {
			return func(context.Context) error { time.Sleep(d); return err }
		}
		g := new(engine.Graph)
		port := g.Do(engine.Step{Name: "port"}, work(time.Second, nil))
		boot := g.Do(engine.Step{Name: "boot", Needs: []engine.Need{port}}, func(ctx context.Context) error {
			time.Sleep(time.Second)
			return engine.Await(ctx, time.Minute, work(7*time.Second, nil))
		})
		rule := g.Do(engine.Step{Name: "rule"}, work(5*time.Second, nil))
		g.Do(engine.Step{Name: "join", Needs: []engine.Need{boot, rule}}, work(2*time.Second, nil))
		second := new(engine.Graph)
		second.Do(engine.Step{Name: "drain"}, work(3*time.Second, failure))
		if err := errors.Join(g.Run(ctx, 4), second.Run(ctx, 4)); !errors.Is(err, failure) {
			t.Fatal(err)
		}
	})
	return r
}

func TestSummaryFollowsTheCriticalPath(t *testing.T) {
	const want = "Of 14s, 7s was waiting for the cloud, machines or Kubernetes. Longest: boot (8s), drain (3s), join (2s)."
	if got := record(t, nil).Summary(); got != want {
		t.Errorf("got %q", got)
	}
	if got := new(Recorder).Summary(); got != "" {
		t.Errorf("with no steps: got %q", got)
	}
}

func TestTraceHasRowsThatDoNotOverlapAndNoMessages(t *testing.T) {
	var text strings.Builder
	if err := record(t, errors.New("the password is hunter2")).Write(&text); err != nil {
		t.Fatal(err)
	}
	var trace struct{ TraceEvents []traceEvent }
	if err := json.Unmarshal([]byte(text.String()), &trace); err != nil || strings.Contains(text.String(), "hunter2") {
		t.Fatalf("%v in %s", err, &text)
	}
	rows := map[int]string{}
	for _, e := range trace.TraceEvents {
		if e.Phase == "X" {
			rows[e.Thread] += fmt.Sprintf("%s %d-%d ", e.Name, e.Start/1e6, (e.Start+e.Duration)/1e6)
		}
	}
	// Which of the two first steps takes the first row is the scheduler's choice.
	const critical, beside = "port 0-1 boot 1-9 join 9-11 drain 11-14 ", "rule 0-5 "
	others := rows[2] + "| " + rows[3]
	if len(rows) != 3 || rows[1] != critical || others != critical+"| "+beside && others != beside+"join 9-11 drain 11-14 | port 0-1 boot 1-9 " {
		t.Errorf("got %v", rows)
	}
}
