package openstack

import (
	"cmp"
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
	// marked is a node whose removal has begun.
	marked bool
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
	// staying were there before, and added are new.
	staying, added []member
	// leaving are evicted first. Those that are in no list never joined, and are simply deleted.
	leaving []member
	// stuck is the lone control plane that would have to go before its successor can come.
	stuck *member
}

// next decides one round. serials gives the numbers of new nodes.
func (t turnover) next(members []member, serials func() int) round {
	r := round{staying: filter(members, func(m member) bool { return !m.marked }), leaving: filter(members, func(m member) bool { return m.marked })}
	for len(upToDate(r.staying)) > t.count {
		spare := filter(r.staying, func(m member) bool { return m.standing == neverJoined })
		if len(spare) == 0 {
			break
		}
		r.staying = without(r.staying, []member{firstToGo(spare, r.staying)})
	}
	outdated := filter(r.staying, func(m member) bool { return m.outdated != "" })
	wreck, isWrecked := first(outdated, func(m member) bool { return m.wrecked })

	switch surplus := len(r.staying) - t.count; {
	case len(r.leaving) > 0 && (len(r.staying) > 0 || !t.controlPlane):
	case isWrecked && !t.frozen:
		t.dismiss(&r, wreck)
	case surplus < 0:
		t.add(&r, -surplus, serials)
	case t.frozen:
	case surplus > 0:
		t.shed(&r, min(surplus, t.batch))
	case len(outdated) > 0 && t.oldFirst:
		t.shed(&r, 1)
	case len(outdated) > 0 && allJoined(r.staying):
		t.add(&r, min(len(outdated), t.batch), serials)
	}
	return r
}

// shed lets n nodes go, but only if all that stay have joined.
func (t turnover) shed(r *round, n int) {
	after := *r
	for range n {
		t.dismiss(&after, firstToGo(after.staying, after.staying))
	}
	if after.stuck != nil || allJoined(after.staying) {
		*r = after
	}
}

func (t turnover) dismiss(r *round, m member) {
	rest := without(r.staying, []member{m})
	if t.controlPlane && len(rest) == 0 {
		r.stuck = &m
		return
	}
	r.staying, r.leaving = rest, append(r.leaving, m)
}

// add puts each new node in the failure domain that has the fewest of those that are to last.
func (t turnover) add(r *round, n int, serials func() int) {
	sizes := make([]int, t.domains)
	for _, m := range upToDate(r.staying) {
		if m.domain >= 0 {
			sizes[m.domain]++
		}
	}
	for range n {
		emptiest := slices.Index(sizes, slices.Min(sizes))
		sizes[emptiest]++
		r.added = append(r.added, member{serial: serials(), domain: emptiest})
	}
}

// firstToGo prefers an outdated node, then the fullest failure domain, and then the oldest of the outdated or the newest of the rest.
func firstToGo(candidates, pool []member) member {
	sizes := map[int]int{}
	for _, m := range pool {
		sizes[m.domain]++
	}
	sizes[-1] = len(pool) + 1
	return slices.MinFunc(candidates, func(a, b member) int {
		age := b.serial - a.serial
		if a.outdated != "" {
			age = -age
		}
		return cmp.Or(preferring(a.outdated != "", b.outdated != ""), sizes[b.domain]-sizes[a.domain], age)
	})
}

// after yields the rounds that follow r, if each goes well.
func (t turnover) after(r round, serials func() int) iter.Seq[round] {
	return func(yield func(round) bool) {
		for r.stuck == nil {
			members := slices.Concat(r.staying, r.added)
			for i := range members {
				members[i].standing = surelyJoined
			}
			if r = t.next(members, serials); r.stuck == nil && len(r.added)+len(r.leaving) == 0 || !yield(r) {
				return
			}
		}
	}
}

func upToDate(members []member) []member {
	return filter(members, func(m member) bool { return m.outdated == "" })
}

func allJoined(members []member) bool {
	return !slices.ContainsFunc(members, func(m member) bool { return m.standing != surelyJoined })
}
