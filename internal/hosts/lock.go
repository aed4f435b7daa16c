package hosts

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kubestead/internal/engine"
	"kubestead/internal/host"
)

// leaseFile has a token and then the holder's name. Its time is that of the last renewal.
const leaseFile = "/run/kubestead.lock"

// leaseScript makes all that follows it atomic, and sets $held to the token of a lease that has not run out.
const leaseScript = `exec 9</run; flock 9
held=
if [ -f "$lease" ] && [ $(($(date +%s) - $(stat -c %Y "$lease"))) -lt "$seconds" ]; then held=$(head -n 1 "$lease"); fi`

// lock is a lease on a majority of the control plane.
type lock struct {
	// voters are in the same order for every run, so that of two at once the first host decides.
	voters   Hosts
	majority int
	token    string
	holder   string
}

// Lock returns the lock of a cluster whose control plane is among the hosts.
func (all Hosts) Lock() engine.Lock {
	controlPlane := all.where(func(h *Host) bool { return h.controlPlane() && h.Path != "" })
	voters := controlPlane.where(func(h *Host) bool { return h.Silent == nil })
	slices.SortFunc(voters, func(a, b *Host) int { return strings.Compare(a.Machine.Name, b.Machine.Name) })
	return &lock{voters: voters, majority: len(controlPlane)/2 + 1, token: rand.Text()}
}

func (l *lock) script(code string) *host.Script {
	s := new(host.Script).Set("lease", leaseFile).Set("seconds", strconv.Itoa(int(engine.LeaseDuration.Seconds())))
	return s.Set("token", l.token).Set("holder", l.holder).Shell(leaseScript).Shell(code)
}

// take starts or renews the lease on one host, or gives a HeldError.
func (l *lock) take(ctx context.Context, h *Host) error {
	said, err := h.Conn.Run(ctx, l.script(`if [ -z "$held" ] || [ "$held" = "$token" ]; then
	printf '%s\n%s\n' "$token" "$holder" >"$lease"
else
	printf 'held by: '; tail -n 1 "$lease"
fi`))
	if holder, held := strings.CutPrefix(said, "held by: "); held {
		return engine.HeldError{Holder: strings.TrimSpace(holder)}
	}
	return err
}

func (l *lock) Acquire(ctx context.Context, holder string) error {
	l.holder = holder
	var failures []error
	for _, h := range l.voters {
		err := l.take(ctx, h)
		if held, ok := errors.AsType[engine.HeldError](err); ok {
			_ = l.Release(ctx) // what stays runs out by itself
			return held
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", h, err))
		}
	}
	if taken := len(l.voters) - len(failures); taken < l.majority {
		_ = l.Release(ctx)
		return engine.Refuse(errors.Join(append(failures, fmt.Errorf("the lock needs %d control-plane hosts, and %d answer; take those that are gone out of the file", l.majority, taken))...))
	}
	return nil
}

// Renew returns as soon as a majority has answered, so that a host which has died costs no time.
func (l *lock) Renew(ctx context.Context) error {
	results := make(chan error, len(l.voters))
	for _, h := range l.voters {
		go func() { results <- l.take(ctx, h) }()
	}
	renewed, failure := 0, error(nil)
	for range l.voters {
		err := <-results
		if _, held := errors.AsType[engine.HeldError](err); held {
			return engine.ErrLockLost
		} else if err != nil {
			failure = err
		} else if renewed++; renewed == l.majority {
			return nil
		}
	}
	return failure
}

// Release is content with a majority: a host that has died meanwhile must not fail the run, and its lease runs out.
func (l *lock) Release(ctx context.Context) error {
	failures := make([]error, len(l.voters))
	var wg sync.WaitGroup
	for i, h := range l.voters {
		wg.Go(func() {
			_, failures[i] = h.Conn.Run(ctx, l.script(`[ "$(head -n 1 "$lease" 2>/dev/null)" != "$token" ] || rm "$lease"`))
		})
	}
	wg.Wait()
	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	if len(l.voters)-len(failures) >= l.majority {
		return nil
	}
	return errors.Join(failures...)
}
