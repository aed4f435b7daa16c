package engine

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// LeaseDuration is how long a lock outlives its last renewal, by the far side's clock.
const LeaseDuration = 30 * time.Second

const (
	renewEvery = LeaseDuration / 4
	// A holder that cannot renew stops well before anyone may take over.
	giveUpAfter = LeaseDuration * 5 / 6
	// Waiting is asked for explicitly, and can be interrupted.
	longestLockWait = 24 * time.Hour
)

// Lock keeps two runs from changing one cluster. Its methods may give Passing errors.
type Lock interface {
	// Acquire takes a free or expired lock, or gives a HeldError.
	Acquire(ctx context.Context, holder string) error
	// Renew extends the lease, or gives ErrLockLost.
	Renew(ctx context.Context) error
	// Release frees the lock, unless another has taken it.
	Release(ctx context.Context) error
}

// ErrLockLost cancels a run whose lease has run out.
var ErrLockLost = errors.New("the cluster's lock was lost, so another run may be changing it")

// HeldError names the run that has the lock.
type HeldError struct{ Holder string }

func (e HeldError) Error() string {
	return fmt.Sprintf("the cluster is locked by %s", e.Holder)
}

// WithLock runs work under the lock, and cancels it if the lease is lost. A
// lock that is held is waited for if wait is set, and is a Refusal otherwise.
func WithLock(ctx context.Context, lock Lock, holder string, wait bool, work func(context.Context) error) error {
	since, err := acquire(ctx, lock, holder, wait)
	if err != nil {
		return err
	}
	// Taking the lock may have used up much of its lease. No work has begun, so this renewal may come late.
	if time.Since(since) > renewEvery {
		since, err = renew(ctx, lock, time.Now().Add(giveUpAfter))
	}
	if err == nil {
		err = whileRenewing(ctx, lock, since, work)
	}
	releasing, done := context.WithTimeout(context.WithoutCancel(ctx), LeaseDuration)
	defer done()
	if failure := Retry(releasing, lock.Release); failure != nil {
		err = errors.Join(err, fmt.Errorf("releasing the lock, which expires by itself in %s: %w", LeaseDuration, failure))
	}
	return err
}

// acquire and renew return when they asked for the lease: the far side may have started it at any time from then on.
func acquire(ctx context.Context, lock Lock, holder string, wait bool) (since time.Time, _ error) {
	told := false
	err := Await(ctx, longestLockWait, func(ctx context.Context) error {
		err := Retry(ctx, func(ctx context.Context) error {
			since = time.Now()
			return lock.Acquire(ctx, holder)
		})
		held, ok := errors.AsType[HeldError](err)
		switch {
		case !ok:
			return err
		case !wait:
			return Refuse(fmt.Errorf("%w; wait for it with --wait-for-lock. If that run is dead, its lock expires within %s", held, LeaseDuration))
		case !told:
			told = true
			Warn(ctx, "%v; waiting", held)
		}
		return PassingAfter(held, time.Second)
	})
	return since, err
}

// renew ends at the deadline but not with ctx, or Release would not know the lock's state.
func renew(ctx context.Context, lock Lock, deadline time.Time) (since time.Time, _ error) {
	bounded, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer cancel()
	err := Retry(bounded, func(ctx context.Context) error {
		since = time.Now()
		return lock.Renew(ctx)
	})
	if err != nil && !errors.Is(err, ErrLockLost) {
		err = fmt.Errorf("%w: renewing it: %w", ErrLockLost, err)
	}
	return since, err
}

// whileRenewing keeps the lease until work returns, through Ctrl-C too: calls in flight are still ending.
func whileRenewing(ctx context.Context, lock Lock, since time.Time, work func(context.Context) error) error {
	leased, endLease := context.WithCancel(context.WithoutCancel(ctx))
	working, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	renewed := make(chan struct{})
	go func() {
		defer close(renewed)
		cancel(keepRenewing(leased, lock, since))
	}()
	err := work(working)
	if cause := context.Cause(working); err != nil && errors.Is(cause, ErrLockLost) && !errors.Is(err, ErrLockLost) {
		err = errors.Join(cause, err)
	}
	endLease()
	<-renewed
	return err
}

// keepRenewing returns when ctx ends or the lease is lost. A slow answer shortens the pause after it, and not the time for the next.
func keepRenewing(ctx context.Context, lock Lock, since time.Time) (err error) {
	for err == nil && Sleep(ctx, time.Until(since.Add(renewEvery))) == nil {
		since, err = renew(ctx, lock, since.Add(giveUpAfter))
	}
	return err
}
