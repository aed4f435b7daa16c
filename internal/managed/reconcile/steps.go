package reconcile

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// Read is engine.Retry for a call with a result.
func Read[T any](ctx context.Context, call func(context.Context) (T, error)) (result T, err error) {
	err = engine.Retry(ctx, func(ctx context.Context) error {
		result, err = call(ctx)
		return err
	})
	return result, err
}

// longestPause is how seldom a long wait asks. These services take minutes, and throttle those who ask often.
const longestPause = 5 * time.Second

// Await is engine.Await for a check with a result.
func Await[T any](ctx context.Context, timeout time.Duration, check func(context.Context) (T, error)) (result T, err error) {
	started := time.Now()
	err = engine.Await(ctx, timeout, func(ctx context.Context) error {
		result, err = check(ctx)
		if _, refused := errors.AsType[*rest.Error](err); engine.IsPassing(err) && !refused {
			return engine.PassingAfter(err, min(time.Since(started)/8, longestPause))
		}
		return err
	})
	return result, err
}

// CreateOnce is the body of a step that creates something whose name the service does not keep unique.
// When an answer is lost the service may still be at work, so it watches for the object for as long as
// that can take to appear, and only then lets the step try again.
func CreateOnce[T any](ctx context.Context, appears time.Duration, create func(context.Context) (T, error), find func(context.Context) (T, bool, error)) (T, error) {
	if engine.Retried(ctx) {
		if made, found, err := find(ctx); found || err != nil {
			return made, err
		}
	}
	made, failure := create(ctx)
	if !engine.IsPassing(failure) || neverArrived(failure) {
		return made, failure
	}
	made, err := Await(ctx, appears, func(ctx context.Context) (T, error) {
		made, found, err := find(ctx)
		if !found && err == nil {
			err = engine.NotYet("looking whether the call took effect: %v", failure)
		}
		return made, err
	})
	if err != nil {
		return made, failure
	}
	return made, nil
}

func neverArrived(err error) bool {
	network, failed := errors.AsType[*net.OpError](err)
	return failed && network.Op == "dial" || rest.Is(err, http.StatusTooManyRequests)
}

// Gone reports whether a call failed because its object does not exist.
func Gone(err error) bool { return rest.Is(err, http.StatusNotFound) }
