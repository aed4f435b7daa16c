package engine_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"kubestead/internal/engine"
)

type scriptedLock struct {
	acquire, renew error
	released       bool
}

func (l *scriptedLock) Acquire(context.Context, string) error { return l.acquire }
func (l *scriptedLock) Renew(context.Context) error           { return l.renew }
func (l *scriptedLock) Release(context.Context) error         { l.released = true; return nil }

func TestAHeldLockIsARefusal(t *testing.T) {
	err := engine.WithLock(t.Context(), &scriptedLock{acquire: engine.HeldError{Holder: "ann"}}, "bob", false, func(context.Context) error { return errors.New("it ran") })
	if _, refused := errors.AsType[engine.Refusal](err); !refused || !strings.Contains(err.Error(), "locked by ann") {
		t.Fatalf("got %v", err)
	}
}

func TestWorkEndsBeforeALeaseThatCannotBeRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lock := &scriptedLock{renew: engine.NotYet("no answer")}
		expiry := time.After(engine.LeaseDuration)
		err := engine.WithLock(t.Context(), lock, "bob", false, func(ctx context.Context) error {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-expiry:
				return errors.New("it outlived its lease")
			}
		})
		if !errors.Is(err, engine.ErrLockLost) || !errors.Is(err, context.Canceled) || !lock.released {
			t.Fatalf("got %v, released: %v", err, lock.released)
		}
	})
}

// slowLock writes its lease as soon as it is asked, and is late to say so.
type slowLock struct {
	scriptedLock
	acquiring, renewing time.Duration
	written             atomic.Pointer[time.Time]
}

func (l *slowLock) Acquire(ctx context.Context, _ string) error {
	l.written.Store(new(time.Now()))
	return engine.Sleep(ctx, l.acquiring)
}

func (l *slowLock) Renew(ctx context.Context) error {
	if l.renew != nil {
		return l.renew
	}
	l.written.Store(new(time.Now()))
	return engine.Sleep(ctx, l.renewing)
}

// work takes five minutes, and fails the test if the lease runs out meanwhile.
func (l *slowLock) work(t *testing.T) error {
	return engine.WithLock(t.Context(), l, "bob", false, func(ctx context.Context) (err error) {
		for end := time.Now().Add(5 * time.Minute); err == nil && time.Now().Before(end); err = engine.Sleep(ctx, time.Second) {
			if age := time.Since(*l.written.Load()); age >= engine.LeaseDuration {
				t.Errorf("after %s to acquire, there is work under a lease that is %s old", l.acquiring, age)
				break
			}
		}
		return err
	})
}

func TestALeaseThatWasSlowToComeEndsTheWorkInTime(t *testing.T) {
	for _, renewal := range []error{engine.NotYet("no answer"), engine.ErrLockLost} {
		for acquiring := time.Duration(0); acquiring < 2*engine.LeaseDuration; acquiring += time.Second {
			synctest.Test(t, func(t *testing.T) {
				lock := &slowLock{scriptedLock: scriptedLock{renew: renewal}, acquiring: acquiring}
				if err := lock.work(t); !errors.Is(err, engine.ErrLockLost) || !lock.released {
					t.Errorf("after %s to acquire: got %v, released: %v", acquiring, err, lock.released)
				}
			})
		}
	}
}

func TestSlowAnswersKeepTheLock(t *testing.T) {
	for acquiring := time.Duration(0); acquiring < 2*engine.LeaseDuration; acquiring += time.Second {
		synctest.Test(t, func(t *testing.T) {
			lock := &slowLock{acquiring: acquiring, renewing: 12 * time.Second}
			if err := lock.work(t); err != nil {
				t.Errorf("after %s to acquire: %v", acquiring, err)
			}
		})
	}
}
