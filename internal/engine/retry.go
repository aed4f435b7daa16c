package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// The one retry policy: about a minute of patience in all.
const (
	retryAttempts = 10
	retryFirst    = 200 * time.Millisecond
	retryLongest  = 15 * time.Second
)

type retriedKey struct{}

// Retry calls try until it succeeds, gives a final error, or has had its
// attempts. The error that it returns is final, so that retries do not multiply.
func Retry(ctx context.Context, try func(context.Context) error) error {
	delays := &backoff.ExponentialBackOff{
		InitialInterval: retryFirst, MaxInterval: retryLongest, Multiplier: 2, RandomizationFactor: 0.3,
	}
	for attempt := 1; ; attempt++ {
		err := try(ctx)
		if !IsPassing(err) {
			return err
		}
		if attempt == retryAttempts {
			return Final(fmt.Errorf("%w (tried %d times)", err, attempt))
		}
		if ctx.Err() == nil {
			emit(ctx, Event{Type: Retrying, Message: err.Error()})
		}
		if err := Sleep(ctx, max(delays.NextBackOff(), verdictOf(err).after)); err != nil {
			return err
		}
		ctx = context.WithValue(ctx, retriedKey{}, true)
	}
}

// Retried reports whether an earlier attempt failed. It may have taken effect
// all the same, so a step that creates something must look first.
func Retried(ctx context.Context) bool { return ctx.Value(retriedKey{}) != nil }

// Polls come quickly at first and then slow down, so that a wait overshoots by
// a small part of its length.
const (
	pollShortest = 100 * time.Millisecond
	pollLongest  = 3 * time.Second
	pollFraction = 20
)

// Await polls check while it gives Passing errors. The latest is shown as the
// step's progress, and is the cause that is named when time runs out.
func Await(ctx context.Context, timeout time.Duration, check func(context.Context) error) error {
	defer waiting(ctx)()
	started := time.Now()
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cause := errors.New("no answer")
	for bounded.Err() == nil {
		err := check(bounded)
		if err != nil && bounded.Err() != nil {
			break
		}
		if !IsPassing(err) {
			return err
		}
		if err.Error() != cause.Error() {
			Report(ctx, "%v", err)
		}
		cause = err
		pause := min(max(time.Since(started)/pollFraction, pollShortest), pollLongest)
		if Sleep(bounded, max(pause, verdictOf(err).after)) != nil {
			break
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return Final(fmt.Errorf("gave up after %s: %w", timeout, cause))
}

// Sleep ends early, with its error, if ctx does.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return ctx.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}
