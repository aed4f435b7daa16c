package openstack

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// Lock returns the lock of the named cluster, for one run to use.
//
// The lock is a lease in the description of a marked security group, changed only
// with If-Match, and timed by the group's updated_at against Neutron's own clock.
// That group exists only while the lock is held. When the quota has no room for
// it, the lease goes on one of the cluster's other groups instead.
func (c *Cloud) Lock(name string) engine.Lock {
	return c.newLock(name)
}

func (c *Cloud) newLock(name string) *lock {
	return &lock{cloud: c, groups: c.api.Groups.WithOwnQueue(), cluster: name, token: rand.Text()}
}

type lock struct {
	cloud          *Cloud
	groups         rest.Collection[rest.SecurityGroup]
	cluster, token string
	holder         string
	renewals       int
	// held is the lease as this run last wrote it.
	held lease
	// bare says that there was no room for a lease and no group to put it on.
	// Then no other run has a lease either, and only a destroy can get anywhere.
	bare bool
}

// lease is a security group that says who holds the lock: "TOKEN/RENEWALS HOLDER".
type lease struct {
	rest.SecurityGroup
	mark          mark
	token, holder string
	expired       bool
}

// leases are all that a cluster has, the oldest group first. There are several only for a moment, or after a crash.
type leases struct {
	own, rivals, expired []lease
	// unleased are the cluster's groups that could carry one.
	unleased []lease
}

func (c *Cloud) leasesOf(cluster, token string, groups []rest.SecurityGroup, now time.Time) leases {
	all := c.ownedBy(cluster, groups).all()
	slices.SortFunc(all, olderFirst)
	var found leases
	for _, group := range all {
		l := lease{SecurityGroup: group, mark: c.markOf(group), expired: now.Sub(group.Updated.Time) > engine.LeaseDuration}
		stamp, holder, _ := strings.Cut(l.mark.lease, " ")
		l.token, _, _ = strings.Cut(stamp, "/")
		l.holder = holder
		switch {
		case l.mark.lease == "":
			found.unleased = append(found.unleased, l)
		case l.token == token:
			found.own = append(found.own, l)
		case l.expired:
			found.expired = append(found.expired, l)
		default:
			found.rivals = append(found.rivals, l)
		}
	}
	return found
}

func olderFirst(a, b rest.SecurityGroup) int {
	return cmp.Or(a.Created.Compare(b.Created.Time), cmp.Compare(a.ID, b.ID))
}

func (l *lock) read(ctx context.Context) (leases, error) {
	groups, now, err := l.groups.ListAt(ctx)
	if err == nil && now.IsZero() {
		err = errors.New("the lock cannot be timed: Neutron's answer has no Date header")
	}
	return l.cloud.leasesOf(l.cluster, l.token, groups, now), err
}

func (l *lock) Acquire(ctx context.Context, holder string) error {
	const longestHolder = 80 // a description ends at 255 characters
	l.holder = fmt.Sprintf("%.*s", longestHolder, strings.Join(strings.Fields(holder), " "))
	found, err := l.read(ctx)
	switch {
	case err != nil:
		return err
	case len(found.own) > 0: // an earlier attempt's answer was lost
		err = l.write(ctx, found.own[0])
	case len(found.rivals) > 0:
		return engine.HeldError{Holder: found.rivals[0].holder}
	case len(found.expired) > 0:
		err = l.write(ctx, found.expired[0])
	default:
		err = l.create(ctx, found.unleased)
	}
	if err != nil {
		return err
	}
	return l.confirm(ctx)
}

func (l *lock) create(ctx context.Context, unleased []lease) error {
	_, err := l.groups.Create(ctx, rest.SecurityGroup{Name: l.cluster + "-lock", Description: l.stamp(mark{cluster: l.cluster, resource: theLock})})
	l.bare = rest.IsOverQuota(err) && len(unleased) == 0
	switch {
	case l.bare:
		return nil
	case rest.IsOverQuota(err):
		// Destroy deletes the nodes' group last.
		nodes, ok := first(unleased, func(s lease) bool { return s.mark.resource == theNodes })
		if !ok {
			nodes = unleased[0]
		}
		return l.write(ctx, nodes)
	}
	return err
}

// stamp returns a description that differs from all before it, so that Neutron notes the time.
func (l *lock) stamp(m mark) string {
	l.renewals++
	m.lease = fmt.Sprintf("%s/%d %s", l.token, l.renewals, l.holder)
	return m.String()
}

// write puts this run's lease on a group that is still as it was read.
func (l *lock) write(ctx context.Context, on lease) error {
	group, err := l.groups.WithRevision(on.Revision).Update(ctx, on.ID, rest.Fields{"description": l.stamp(on.mark)})
	if rest.Is(err, http.StatusNotFound) {
		return engine.Passing(err)
	}
	if err == nil {
		l.held = lease{SecurityGroup: group, mark: on.mark}
	}
	return err
}

// confirm settles a race. A run holds the lock only once it has seen no lease but its own:
// age alone cannot decide, since a rival from the same second may have begun its work.
func (l *lock) confirm(ctx context.Context) error {
	var found leases
	err := engine.Await(ctx, engine.LeaseDuration/2, func(ctx context.Context) (err error) {
		if found, err = l.read(ctx); err != nil || len(found.rivals) == 0 {
			return err
		}
		held := engine.HeldError{Holder: found.rivals[0].holder}
		if len(found.own) > 0 && olderFirst(found.own[0].SecurityGroup, found.rivals[0].SecurityGroup) < 0 {
			return engine.Passing(held) // the younger is about to yield
		}
		return held
	})
	switch {
	case err != nil:
		return errors.Join(err, l.Release(context.WithoutCancel(ctx)))
	case len(found.own) > 0:
		l.held, l.bare = found.own[0], false
	case !l.bare:
		return engine.NotYet("the new lock was taken away")
	}
	return l.clear(ctx, found.expired)
}

func (l *lock) Renew(ctx context.Context) error {
	if l.bare {
		err := l.Acquire(ctx, l.holder)
		if _, held := errors.AsType[engine.HeldError](err); held {
			return engine.ErrLockLost
		}
		return err
	}
	// On a busy cloud there is little time, so the usual renewal is one call. Whoever took the
	// lock over changed or deleted the group, but so do a lost answer and work on a borrowed group.
	err := l.write(ctx, l.held)
	if !rest.Is(err, http.StatusPreconditionFailed) && !rest.Is(err, http.StatusNotFound) {
		return err
	}
	found, err := l.read(ctx)
	if err != nil {
		return err
	}
	if len(found.own) == 0 {
		return engine.ErrLockLost
	}
	return l.write(ctx, found.own[0])
}

func (l *lock) Release(ctx context.Context) error {
	found, err := l.read(ctx)
	if err != nil {
		return err
	}
	return l.clear(ctx, found.own)
}

// planUnlock removes what a dead run has left of the lock. Taking the lock does that too,
// but a run that finds nothing to do takes none. If suspect, a lease counts before it has expired.
func (c *Cloud) planUnlock(g *engine.Graph, inv *Inventory, suspect bool) {
	seen := c.leasesOf(inv.Name, "", inv.project.groups, inv.project.now)
	if len(seen.expired) == 0 && (!suspect || len(seen.rivals) == 0) {
		return
	}
	g.Do(stepTo(engine.Delete, kindLock, inv.Name, "left by another run"), func(ctx context.Context) error {
		l := c.newLock(inv.Name)
		found, err := l.read(ctx)
		if err != nil {
			return err
		}
		return l.clear(ctx, found.expired)
	})
}

// clear removes leases that are still as they were read.
func (l *lock) clear(ctx context.Context, leases []lease) error {
	for _, old := range leases {
		groups := l.groups.WithRevision(old.Revision)
		var err error
		if old.mark.resource == theLock {
			err = remove(ctx, groups, old.ID)
		} else {
			_, err = groups.Update(ctx, old.ID, rest.Fields{"description": mark{cluster: l.cluster, resource: old.mark.resource}.String()})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
