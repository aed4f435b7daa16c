package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"kubestead/internal/engine"
	"kubestead/sandbox/cloudsim"
)

// startHeldUp starts a run, and returns once the cloud has a call of this kind from it. Such calls wait for letGo.
func (d *desk) startHeldUp(line, method, inPath string) (_ *running, letGo func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	letGo, arrive := sync.OnceFunc(func() { close(released) }), sync.OnceFunc(func() { close(arrived) })
	d.Cleanup(letGo)
	d.onCall.Store(new(func(r *http.Request) {
		if r.Method == method && strings.Contains(r.URL.Path, inPath) {
			arrive()
			<-released
		}
	}))
	r := d.start(line)
	select {
	case <-arrived:
	case <-time.After(time.Minute):
		r.kill()
		d.Fatalf("no %s of %s came:\n%s", method, inPath, r.said)
	}
	return r, letGo
}

func (r *running) kill() {
	r.check(r.command.Process.Kill())
	r.finish(-1)
	r.onCall.Store(nil)
}

func (r *running) holder(command string) string {
	return fmt.Sprintf("(%s, process %d)", command, r.command.Process.Pid)
}

const allServers = "demo-cp-1 demo-workers-1 demo-workers-2"

func TestSecondRunIsRefusedOrWaits(t *testing.T) {
	d := newDesk(t, cloudsim.Latency{})
	first, letGo := d.startHeldUp(apply, http.MethodPost, "/servers")
	d.run(apply, 3, "locked by", first.holder("apply"), "--wait-for-lock", "Nothing was changed.")
	d.run("destroy --yes", 3, first.holder("apply"))
	d.run(plan, 0, "demo-cp-1")

	second := d.start(apply + " --wait-for-lock -o json")
	second.await(first.holder("apply") + "; waiting")
	letGo()
	first.finish(0)
	second.finish(0, `"changes": []`)
	d.equal("servers", d.named("server"), allServers)
	d.equal("groups", strings.Contains(d.named("security-group"), "lock"), false)
}

// Ctrl-C ends the tee of `apply 2>&1 | tee log` too, and a terminal that hangs up takes no more output.
func TestARunThatLosesItsReaderStillFreesTheLock(t *testing.T) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // or the program would inherit a nohup around the tests
	for _, end := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		t.Run(end.String(), func(t *testing.T) {
			d := newDesk(t, cloudsim.Latency{ServerBoot: 20 * time.Minute})
			r, letGo := d.startHeldUp(apply, http.MethodPost, "/servers")
			d.check(r.pipe.Close())
			d.check(r.command.Process.Signal(end))
			letGo()
			r.finish(1)
			d.equal("a lock is left", strings.Contains(d.named("security-group"), "lock"), false)
		})
	}
}

func TestDeadHoldersLockExpires(t *testing.T) {
	d := newDesk(t, cloudsim.Latency{})
	dead, _ := d.startHeldUp(apply, http.MethodPost, "/servers")
	dead.kill()
	d.run(apply, 3, dead.holder("apply"), "expires within 30s")

	heir := d.start(apply + " --wait-for-lock")
	heir.await("; waiting")
	d.ahead.Store(int64(2 * engine.LeaseDuration))
	heir.finish(0)
	d.equal("servers", d.named("server"), allServers)
}

func TestLockOfARunThatDiedAtItsEndIsRemoved(t *testing.T) {
	d := newDesk(t, cloudsim.Latency{})
	dead, _ := d.startHeldUp(apply, http.MethodDelete, "/security-groups/")
	dead.kill()
	d.ahead.Add(int64(2 * engine.LeaseDuration))
	d.equal("the plan", d.planned(plan, engine.Delete), "[lock demo]")
	d.run(apply, 0)
	d.run(plan+" --check", 0)
}

// With nothing left to change, a rerun must still not call servers ready that are being built.
func TestRerunWaitsForWhatAnInterruptedRunStarted(t *testing.T) {
	d := newDesk(t, cloudsim.Latency{ServerBoot: 20 * time.Minute})
	first := d.start(apply)
	d.check(engine.Await(t.Context(), time.Minute, func(context.Context) error {
		if left := d.planned(plan, engine.Create, engine.Update); len(left) > 0 {
			return engine.NotYet("%v", left)
		}
		return nil
	}))
	d.check(first.command.Process.Signal(os.Interrupt))
	first.finish(1, "Interrupted")

	second := d.start(apply)
	second.await("still starting")
	d.ahead.Add(int64(20 * time.Minute))
	second.finish(0, "are ready")
}
