package openstack

import (
	"iter"
	"slices"
)

// The rules by which a pool gains and loses nodes. They know nothing of the cloud.
//
// A job takes rounds. In each, a pool either gains nodes or loses some, so a successor
// has joined, and has been seen to, before the node that it replaces is touched.

// standing is how far a node has got into the cluster.
type standing int

const (
	neverJoined standing = iota
	mayHaveJoined
	surelyJoined
)

// member is what the rules know of a node.
type member struct {
	serial int
	// domain is -1 for a node outside all that the pool has now.
	domain   int
	standing standing
	// outdated says why the node must be replaced, or nothing.
	outdated string
	// wrecked is an outdated node that is down, and whose replacement was asked for by name.
	wrecked bool
	// halfGone is a node whose removal has begun.
	halfGone bool
}

// turnover is what a pool wants, and how it may get there.
type turnover struct {
	count, domains int
	// batch is the most nodes that are replaced or removed at once.
	batch        int
	controlPlane bool
	// oldFirst is for a pool whose successors need the ports of those that they replace.
	oldFirst bool
	// frozen lets no node that may have joined leave, and makes no successor for one.
	frozen bool
}

// round is what happens to a pool in one plan.
type round struct {
	// staying counts those that were there before, and added are new.
	staying int
	added   []member
	// leaving are evicted first. dropped never joined, and are simply deleted.
	leaving, dropped []member
	// stuck is the lone control plane that would have to go before its successor can come.
	stuck *member
}

// first decides the next round, and returns the members that stay in it. serials gives the numbers of new nodes.
func (t turnover) first(members []member, serials func() int) (_ round, staying []member) {
	halfGone := filter(members, func(m member) bool { return m.halfGone })
	r := t.decide(lineUp(without(members, halfGone)), halfGone, serials)
	return r, without(members, slices.Concat(r.leaving, r.dropped))
}

// after yields the rounds that follow one, if each goes well.
func (t turnover) after(r round, staying []member, serials func() int) iter.Seq[round] {
	settled := func(m member) member {
		m.standing = surelyJoined
		return m
	}
	return func(yield func(round) bool) {
		pool := lineUp(each(staying, settled))
		for r.stuck == nil {
			for _, m := range r.added {
				pool.add(settled(m))
			}
			if r = t.decide(pool, nil, serials); r.stuck == nil && len(r.added)+len(r.leaving) == 0 || !yield(r) {
				return
			}
		}
	}
}

// decide makes a round, and takes those that go in it out of the pool.
func (t turnover) decide(pool *lineup, halfGone []member, serials func() int) round {
	r := round{leaving: halfGone}
	for pool.size-pool.outdated > t.count {
		m, ok := pool.firstToGo(true)
		if !ok {
			break
		}
		pool.remove(m)
		r.dropped = append(r.dropped, m)
	}

	switch surplus := pool.size - t.count; {
	case len(halfGone) > 0 && (pool.size > 0 || !t.controlPlane):
	case len(pool.wrecks) > 0 && !t.frozen:
		t.dismiss(&r, pool, pool.wrecks[0])
	case surplus < 0:
		r.added = t.recruit(pool, -surplus, serials)
	case t.frozen:
	case surplus > 0:
		t.shed(&r, pool, min(surplus, t.batch))
	case pool.outdated > 0 && t.oldFirst:
		t.shed(&r, pool, 1)
	case pool.outdated > 0 && pool.unsure == 0:
		r.added = t.recruit(pool, min(pool.outdated, t.batch), serials)
	}
	r.staying = pool.size
	return r
}

// shed lets n nodes go, but only if all that stay have joined.
func (t turnover) shed(r *round, pool *lineup, n int) {
	for range n {
		m, _ := pool.firstToGo(false)
		t.dismiss(r, pool, m)
	}
	if r.stuck == nil && pool.unsure > 0 {
		for _, m := range r.leaving {
			pool.add(m)
		}
		r.leaving = nil
	}
}

func (t turnover) dismiss(r *round, pool *lineup, m member) {
	if t.controlPlane && pool.size == 1 {
		r.stuck = &m
		return
	}
	pool.remove(m)
	r.leaving = append(r.leaving, m)
}

// recruit puts each new node in the failure domain that has the fewest of those that are to last.
func (t turnover) recruit(pool *lineup, n int, serials func() int) (added []member) {
	sizes := make([]int, t.domains)
	for domain := range sizes {
		sizes[domain] = pool.lasting(domain)
	}
	for range n {
		emptiest := slices.Index(sizes, slices.Min(sizes))
		sizes[emptiest]++
		added = append(added, member{serial: serials(), domain: emptiest})
	}
	return added
}
