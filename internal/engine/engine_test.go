package engine_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"kubestead/internal/engine"
)

func TestStepsFollowTheirNeedsWithinTheLimit(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		limit, size := rapid.IntRange(1, 4).Draw(t, "limit"), rapid.IntRange(1, 25).Draw(t, "size")
		var g engine.Graph
		var running, ran atomic.Int32
		var steps []*engine.Value[int]
		for i := range size {
			needs := rapid.SliceOfN(rapid.IntRange(0, size), 0, 3).Draw(t, "needs")
			step := engine.Step{Name: fmt.Sprint(i)}
			for _, need := range needs {
				if need < i {
					step.Needs = append(step.Needs, steps[need])
				}
			}
			steps = append(steps, g.Add(step, func(context.Context) (int, error) {
				defer running.Add(-1)
				if running.Add(1) > int32(limit) || engine.Pending(step.Needs...) {
					return 0, errors.New("it started too soon")
				}
				ran.Add(1)
				return i, nil
			}))
		}
		if err := g.Run(context.Background(), limit); err != nil || int(ran.Load()) != size || steps[size-1].Get() != size-1 {
			t.Fatalf("%d of %d ran: %v", ran.Load(), size, err)
		}
	})
}

func TestAFailureStopsTheRestAndIsTheOnlyError(t *testing.T) {
	var g engine.Graph
	started := make(chan struct{})
	g.Do(engine.Step{Name: "slow"}, func(ctx context.Context) error {
		close(started)
		<-ctx.Done()
		return ctx.Err()
	})
	broken := g.Do(engine.Step{Name: "broken"}, func(context.Context) error {
		<-started
		return errors.New("no")
	})
	g.Do(engine.Step{Name: "later", Needs: []engine.Need{broken}}, func(context.Context) error { return errors.New("it ran") })
	if err := g.Run(t.Context(), 2); fmt.Sprint(err) != "broken: no" {
		t.Fatalf("got %v", err)
	}
}

func TestRetry(t *testing.T) {
	for name, c := range map[string]struct {
		failure error
		tries   int
	}{
		"a final error":         {errors.New("no"), 1},
		"a passing error":       {engine.NotYet("later"), 10},
		"one that is overruled": {engine.Final(engine.NotYet("later")), 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			tries := 0
			err := engine.Retry(t.Context(), func(ctx context.Context) error {
				if engine.Retried(ctx) != (tries > 0) {
					t.Errorf("%s: Retried is wrong at try %d", name, tries)
				}
				tries++
				return c.failure
			})
			if tries != c.tries || err == nil || engine.IsPassing(err) {
				t.Errorf("%s: %d tries, and then %v", name, tries, err)
			}
		})
	}
}

func TestAwaitNamesTheLastCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := engine.Await(t.Context(), time.Minute, func(context.Context) error { return engine.NotYet("still booting") })
		if fmt.Sprint(err) != "gave up after 1m0s: still booting" {
			t.Fatalf("got %v", err)
		}
	})
}

func TestAPollerReadsOnceForAllWhoWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reads := 0
		poller := engine.NewPoller(time.Second, func(context.Context) (int, error) { reads++; return reads, nil })
		_, _ = poller.Next(t.Context())
		var waiters sync.WaitGroup
		for range 50 {
			waiters.Go(func() {
				if got, _ := poller.Next(t.Context()); got != 2 {
					t.Errorf("got read %d", got)
				}
			})
		}
		waiters.Wait()
	})
}
