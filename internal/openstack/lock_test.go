package openstack

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
	"kubestead/sandbox/cloudsim"
)

// clock is the cloud's. It stands still, years away from the machine's.
type clock struct{ elapsed atomic.Int64 }

func newClock() *clock { return &clock{} }

func (c *clock) now() time.Time {
	return time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(c.elapsed.Load()))
}

func (c *clock) advance(d time.Duration) { c.elapsed.Add(int64(d)) }

func (w *world) heldBy(holder string) {
	w.Helper()
	w.equal("another's attempt", w.Lock(w.demo).Acquire(w.Context(), "another"), engine.HeldError{Holder: holder})
}

func TestLockAdmitsOneOfMany(t *testing.T) {
	w := anyCloud(t, cloudsim.Options{Latency: cloudsim.Latency{Write: 5 * time.Millisecond}})
	before := w.contents()
	for range 3 {
		locks, errs := make([]engine.Lock, 4), make([]error, 4)
		var wg sync.WaitGroup
		for i := range locks {
			locks[i] = w.Lock(w.demo)
			wg.Go(func() { errs[i] = locks[i].Acquire(w.Context(), "a run") })
		}
		wg.Wait()
		losers := filter(errs, func(err error) bool { return errors.As(err, &engine.HeldError{}) })
		winner := slices.Index(errs, nil)
		if len(losers) != len(locks)-1 || winner < 0 {
			t.Fatalf("want one winner: %v", errs)
		}
		w.check(locks[winner].Renew(w.Context()))
		w.heldBy("a run")
		w.check(locks[winner].Release(w.Context()))
		w.unchanged(before)
	}
}

func TestLockExpiresByTheCloudsClock(t *testing.T) {
	clock := newClock()
	w := simulated(t, cloudsim.Options{Now: clock.now})
	ctx, old, next := w.Context(), w.Lock(w.demo), w.Lock(w.demo)
	w.check(old.Acquire(ctx, "ann@laptop (pid 7)"))
	w.check(w.Lock("demo-2").Acquire(ctx, "bob"))
	for range 3 {
		clock.advance(engine.LeaseDuration)
		w.heldBy("ann@laptop (pid 7)")
		w.check(old.Renew(ctx))
	}
	clock.advance(engine.LeaseDuration + time.Second)
	w.check(next.Acquire(ctx, "cy"))
	w.equal("the old holder's renewal", old.Renew(ctx), engine.ErrLockLost)
	w.check(old.Release(ctx))
	w.heldBy("cy")

	w.check(w.api.Groups.Delete(ctx, w.inventory().locks[0].ID))
	w.equal("renewal of a deleted lock", next.Renew(ctx), engine.ErrLockLost)
}

func TestExpiredLockIsTakenOverByOne(t *testing.T) {
	clock := newClock()
	w := simulated(t, cloudsim.Options{Now: clock.now})
	ctx := w.Context()
	w.check(w.Lock(w.demo).Acquire(ctx, "dead"))
	clock.advance(time.Minute)
	slow := w.Lock(w.demo).(*lock)
	seen := must(slow.read(ctx))
	w.check(w.Lock(w.demo).Acquire(ctx, "quick"))
	w.contains(slow.write(ctx, seen.expired[0]), "412")
	w.heldBy("quick")
}

func TestDeadRunsLockIsNoLeak(t *testing.T) {
	clock := newClock()
	w := simulated(t, cloudsim.Options{Now: clock.now})
	before, file := w.contents(), w.file()
	die := func() {
		w.check(w.Lock(w.demo).Acquire(w.Context(), "dead"))
		clock.advance(time.Minute)
	}
	w.apply(file)
	die()
	w.equal("plan", w.changes(file), "[delete lock demo]")
	w.apply(file)
	die()
	w.check(w.destroy(w.demo))
	w.unchanged(before)

	die()
	w.equal("clusters", must(w.List(w.Context())), "[]")
	g := &engine.Graph{}
	w.PlanTeardown(g, w.inventory(), TeardownOptions{})
	w.check(g.Run(w.Context(), 1))
	w.unchanged(before)
}

// A renewal that queued behind a slow cloud's other calls would lose the lease.
func TestLockPassesCallsThatHang(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	lock := w.Lock(w.demo)
	w.check(lock.Acquire(w.Context(), "ann"))
	const admitted = 3 * 32
	arrived := make(chan struct{}, 3*100)
	w.sim.Inject(func(c cloudsim.Call) cloudsim.Fault {
		if c.Method == http.MethodGet {
			arrived <- struct{}{}
		}
		return cloudsim.Fault{Hang: c.Method == http.MethodGet}
	})
	hanging, giveUp := context.WithCancel(w.Context())
	defer giveUp()
	r := startReading(hanging)
	for range 100 {
		r.read(new([]rest.Port), w.api.Ports.List)
		r.read(new([]rest.Server), w.api.Servers.List)
		r.read(new([]rest.Volume), w.api.Volumes.List)
	}
	for range admitted {
		<-arrived
	}
	w.check(lock.Renew(w.Context()))
	w.equal("calls beyond those admitted", len(arrived), 0)
	giveUp()
	w.contains(r.Wait(), "canceled")
}

func TestLockWithAFullQuota(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	ctx, empty, file := w.Context(), w.contents(), w.file()
	w.apply(file)
	before := w.contents()
	w.setQuota(login.Network, "security_group", 1)

	borrowed := w.Lock(w.demo)
	w.check(borrowed.Acquire(ctx, "ann"))
	w.check(borrowed.Renew(ctx))
	w.heldBy("ann")
	w.equal("plan under the lock", w.changes(file), "[]")
	w.check(borrowed.Release(ctx))
	w.unchanged(before)

	w.check(w.destroy(w.demo))
	w.unchanged(empty)

	// What is left may include no group at all.
	w.setQuota(login.Network, "security_group", 10)
	stop := w.sim.Inject(cloudsim.Matching(http.MethodPost, "/security-groups$", 0, cloudsim.Fault{Status: http.StatusBadRequest}))
	g, _, err := w.plan(file)
	w.check(err)
	w.contains(g.Run(ctx, 16), "400")
	stop()
	w.setQuota(login.Network, "security_group", 1)
	w.check(w.destroy(w.demo))
	w.unchanged(empty)
}
