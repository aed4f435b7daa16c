package openstack

import (
	"cmp"
	"slices"
)

// lineup holds a pool's members in the order in which they would go, so that a round costs the same in a pool of any size.
type lineup struct {
	// queues have the first to go last.
	queues map[place][]member
	// sizes counts the members of each failure domain.
	sizes map[int]int
	// wrecks are the members that are wrecked, the oldest first.
	wrecks []member
	// size counts all, and unsure those that may not have joined.
	size, outdated, unsure int
}

// place is what the members of a queue have in common.
type place struct {
	domain             int
	outdated, unjoined bool
}

func (m member) place() place { return place{m.domain, m.outdated != "", m.standing == neverJoined} }

// goesSooner orders outdated nodes first, the oldest of them first, and then the newest of the rest.
func goesSooner(a, b member) int {
	age := b.serial - a.serial
	if a.outdated != "" {
		age = -age
	}
	return cmp.Or(preferring(a.outdated != "", b.outdated != ""), age)
}

func goesLater(a, b member) int { return goesSooner(b, a) }

func lineUp(members []member) *lineup {
	l := &lineup{queues: map[place][]member{}, sizes: map[int]int{}}
	for _, m := range slices.SortedFunc(slices.Values(members), goesLater) {
		l.add(m)
	}
	return l
}

func (l *lineup) add(m member) {
	l.queues[m.place()] = insert(l.queues[m.place()], m, goesLater)
	if m.wrecked {
		l.wrecks = insert(l.wrecks, m, goesSooner)
	}
	l.count(m, +1)
}

func insert(sorted []member, m member, order func(a, b member) int) []member {
	at, _ := slices.BinarySearchFunc(sorted, m, order)
	return slices.Insert(sorted, at, m)
}

func (l *lineup) remove(m member) {
	at, _ := slices.BinarySearchFunc(l.queues[m.place()], m, goesLater)
	l.queues[m.place()] = slices.Delete(l.queues[m.place()], at, at+1)
	l.wrecks = slices.DeleteFunc(l.wrecks, func(wreck member) bool { return wreck == m })
	l.count(m, -1)
}

func (l *lineup) count(m member, by int) {
	l.size += by
	l.sizes[m.domain] += by
	l.outdated += by * oneIf(m.outdated != "")
	l.unsure += by * oneIf(m.standing != surelyJoined)
}

// firstToGo prefers an outdated node, and then the fullest failure domain. Being in none counts as the fullest.
func (l *lineup) firstToGo(onlyUnjoined bool) (_ member, found bool) {
	var heads []member
	for at, queue := range l.queues {
		if len(queue) > 0 && (at.unjoined || !onlyUnjoined) {
			heads = append(heads, queue[len(queue)-1])
		}
	}
	if len(heads) == 0 {
		return member{}, false
	}
	return slices.MinFunc(heads, func(a, b member) int {
		return cmp.Or(preferring(a.outdated != "", b.outdated != ""), preferring(a.domain < 0, b.domain < 0), l.sizes[b.domain]-l.sizes[a.domain], goesSooner(a, b))
	}), true
}

// lasting counts the members of a failure domain that are up to date.
func (l *lineup) lasting(domain int) int {
	return len(l.queues[place{domain: domain}]) + len(l.queues[place{domain: domain, unjoined: true}])
}
