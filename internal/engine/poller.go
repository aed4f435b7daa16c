package engine

import (
	"context"
	"time"
)

// Poller reads a collection once for all the steps that wait on it.
type Poller[T any] struct {
	every time.Duration
	read  func(context.Context) (T, error)

	turn    chan struct{} // held by whoever may touch the fields below
	started time.Time
	value   T
	err     error
}

// NewPoller returns a Poller that starts at most one read in each interval.
func NewPoller[T any](every time.Duration, read func(context.Context) (T, error)) *Poller[T] {
	return &Poller[T]{every: every, read: read, turn: make(chan struct{}, 1)}
}

// Next returns the result of a read that started after the call, so it never
// misses what the caller has just done. Callers share the result: do not change it.
func (p *Poller[T]) Next(ctx context.Context) (none T, _ error) {
	asked := time.Now()
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	if !p.started.After(asked) {
		if err := Sleep(ctx, p.every-time.Since(p.started)); err != nil {
			return none, err
		}
		started := time.Now()
		value, err := p.read(ctx)
		if ctx.Err() != nil {
			return none, ctx.Err() // this caller's deadline is not the others' failure
		}
		p.started, p.value, p.err = started, value, err
	}
	return p.value, p.err
}
