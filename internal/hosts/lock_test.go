package hosts

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/host"
	"kubestead/internal/testkit/sshtest"
)

// controlPlane is three hosts, and the file of the lease on each.
func controlPlane(t *testing.T) (all Hosts, leases []string) {
	for i := range 3 {
		m := sshtest.NewMachine(t, "flock")
		keys, err := host.Pinned(m.HostKey)
		succeed(t, err)
		conn := host.New(host.Target{Address: m.Address, User: "root", Signers: []ssh.Signer{m.Key}, HostKeys: keys, Dial: new(net.Dialer).DialContext})
		t.Cleanup(conn.Close)
		all = append(all, &Host{Path: "controlPlane.hosts", Machine: facts.Machine{Name: fmt.Sprint("cp-", i), Pool: api.ControlPlanePool}, Conn: conn})
		leases = append(leases, m.Root+leaseFile)
	}
	return all, leases
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// renewedAt moves the leases' last renewal, in place of waiting.
func renewedAt(t *testing.T, when time.Time, leases []string) {
	for _, lease := range leases {
		succeed(t, os.Chtimes(lease, when, when))
	}
}

func TestOfRunsAtOnceOneGetsTheLock(t *testing.T) {
	all, _ := controlPlane(t)
	const runs = 4
	winners, refusals := make(chan string, runs), make(chan error, runs)
	for i := range runs {
		go func() {
			err := all.Lock().Acquire(t.Context(), fmt.Sprint("run ", i))
			if err == nil {
				winners <- fmt.Sprint("run ", i)
			}
			refusals <- err
		}()
	}
	var named []string
	for range runs {
		if err := <-refusals; err != nil {
			held, _ := errors.AsType[engine.HeldError](err)
			named = append(named, held.Holder)
		}
	}
	if len(winners) != 1 {
		t.Fatalf("%d runs got it, and the others were told of %q", len(winners), named)
	}
	if winner := <-winners; strings.Join(named, "") != strings.Repeat(winner, runs-1) {
		t.Errorf("%s got it, and the others were told of %q", winner, named)
	}
}

func TestADeadHoldersLockExpires(t *testing.T) {
	all, leases := controlPlane(t)
	ann, bob := all.Lock(), all.Lock()
	succeed(t, ann.Acquire(t.Context(), "ann"))
	renewedAt(t, time.Now().Add(-engine.LeaseDuration), leases)
	succeed(t, bob.Acquire(t.Context(), "bob"))
	renewedAt(t, time.Now().Add(time.Hour), leases)

	// The first run was only asleep. It must learn that, and leave the new lease alone.
	if err := ann.Renew(t.Context()); !errors.Is(err, engine.ErrLockLost) {
		t.Errorf("renewing a lost lease: %v", err)
	}
	succeed(t, ann.Release(t.Context()))
	if err := all.Lock().Acquire(t.Context(), "cy"); !errors.Is(err, engine.HeldError{Holder: "bob"}) {
		t.Errorf("a third run: %v", err)
	}
}

func TestASecondRunIsRefusedOrWaits(t *testing.T) {
	all, leases := controlPlane(t)
	ann := all.Lock()
	succeed(t, ann.Acquire(t.Context(), "ann's $(laptop)"))
	renewedAt(t, time.Now().Add(time.Hour), leases)
	var story []string
	work := func(context.Context) error { story = append(story, "worked"); return nil }

	err := engine.WithLock(t.Context(), all.Lock(), "bob", false, work)
	if _, refused := errors.AsType[engine.Refusal](err); !refused || !strings.Contains(err.Error(), "locked by ann's $(laptop);") {
		t.Errorf("without waiting: %v", err)
	}
	ctx := engine.WithListener(t.Context(), func(e engine.Event) {
		if e.Type == engine.Warning {
			story = append(story, "waited")
			succeed(t, ann.Release(t.Context()))
		}
	})
	succeed(t, engine.WithLock(ctx, all.Lock(), "bob", true, work))
	if got := strings.Join(story, ", "); got != "waited, worked" {
		t.Errorf("the second run %s", got)
	}
	for _, lease := range leases {
		if _, err := os.Stat(lease); err == nil {
			t.Errorf("%s was left", lease)
		}
	}
}

func TestTheLockNeedsAMajority(t *testing.T) {
	all, _ := controlPlane(t)
	all[0].Silent = errors.New("it is off")
	ann := all.Lock()
	succeed(t, ann.Acquire(t.Context(), "ann"))

	// A run that sees other hosts meets the first on one of them.
	all[0].Silent, all[1].Silent = nil, all[0].Silent
	if err := all.Lock().Acquire(t.Context(), "bob"); !errors.Is(err, engine.HeldError{Holder: "ann"}) {
		t.Errorf("with another majority: %v", err)
	}
	all[2].Silent = all[1].Silent
	if err := all.Lock().Acquire(t.Context(), "bob"); err == nil || !strings.Contains(err.Error(), "needs 2 control-plane hosts, and 1 answer") {
		t.Errorf("with one host: %v", err)
	}
}

func TestAHostThatDiesUnderTheLockDoesNotFailItsRelease(t *testing.T) {
	all, leases := controlPlane(t)
	lock := all.Lock()
	succeed(t, lock.Acquire(t.Context(), "run"))
	down := func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no route to host") }
	all[2].Conn = host.New(host.Target{Address: "gone:22", Dial: down})
	succeed(t, lock.Release(t.Context()))
	if _, err := os.Stat(leases[0]); err == nil {
		t.Error("a host that answers still has the lease")
	}
	all[1].Conn = all[2].Conn
	if lock.Release(t.Context()) == nil {
		t.Error("a minority passed for a release")
	}
}
