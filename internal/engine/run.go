package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Run starts each step when its needs are done, at most limit at a time. The
// first failure cancels the rest. Run returns only when no step is running,
// with the error of every step that failed for a reason of its own.
func (g *Graph) Run(ctx context.Context, limit int) error {
	emit(ctx, Event{Type: Began, Steps: len(g.tasks)})
	defer emit(ctx, Event{Type: Ended})

	running, stop := context.WithCancel(ctx)
	defer stop()
	slots := make(chan struct{}, limit)
	failures := make([]error, len(g.tasks))
	var wg sync.WaitGroup
	for i, t := range g.tasks {
		wg.Go(func() {
			if !t.awaitNeeds(running) {
				return
			}
			if !t.Waits {
				slots <- struct{}{}
				defer func() { <-slots }()
			}
			if failures[i] = t.execute(running); failures[i] != nil {
				stop()
			}
		})
	}
	wg.Wait()
	return errors.Join(append(failures, context.Cause(ctx))...)
}

func (t *task) awaitNeeds(ctx context.Context) bool {
	for _, need := range t.needs {
		select {
		case <-need.done:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// execute returns nil for a step that was merely cancelled.
func (t *task) execute(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	default:
	}
	ctx = inStep(ctx, t.id, t.Name)
	started := Event{Type: Started}
	if len(t.needs) > 0 {
		started.After = slices.MaxFunc(t.needs, func(a, b *task) int { return a.ended.Compare(b.ended) }).id
	}
	emit(ctx, started)
	err := Retry(ctx, t.run)
	switch {
	case err == nil:
		emit(ctx, Event{Type: Finished})
		t.ended = time.Now()
		close(t.done)
		return nil
	case ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))):
		emit(ctx, Event{Type: Cancelled})
		return nil
	}
	emit(ctx, Event{Type: Failed, Message: err.Error()})
	return fmt.Errorf("%s: %w", t.Name, err)
}
