package cloudsim

import (
	"container/list"
	"iter"
)

// A row is an object with an ID that belongs to a project.
type row interface {
	identity() (id, project string)
}

// table holds rows in the order of their creation. Adding, finding, removing and counting take constant time.
type table[T row] struct {
	order  list.List
	byID   map[string]*list.Element
	counts map[string]int
}

func (t *table[T]) add(v T) T {
	if t.byID == nil {
		t.byID, t.counts = map[string]*list.Element{}, map[string]int{}
	}
	id, project := v.identity()
	t.byID[id] = t.order.PushBack(v)
	t.counts[project]++
	return v
}

func (t *table[T]) get(id string) (v T, found bool) {
	if e := t.byID[id]; e != nil {
		return e.Value.(T), true
	}
	return v, false
}

// owned finds a row of the caller's project, or any row for an administrator.
func (t *table[T]) owned(r *request, id string) (T, bool) {
	if v, found := t.get(id); found {
		if _, project := v.identity(); r.owns(project) {
			return v, true
		}
	}
	var none T
	return none, false
}

func (t *table[T]) remove(v T) {
	id, project := v.identity()
	if e := t.byID[id]; e != nil {
		t.order.Remove(e)
		delete(t.byID, id)
		t.counts[project]--
	}
}

func (t *table[T]) count(project string) int { return t.counts[project] }

// all allows removing the row that it has just yielded.
func (t *table[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) {
		for e := t.order.Front(); e != nil; {
			next := e.Next()
			if !yield(e.Value.(T)) {
				return
			}
			e = next
		}
	}
}

func (t *table[T]) where(keep func(T) bool) []T {
	rows := []T{}
	for v := range t.all() {
		if keep(v) {
			rows = append(rows, v)
		}
	}
	return rows
}

// mapped never returns nil, so that its result is written as a list.
func mapped[From, To any](in []From, convert func(From) To) []To {
	out := make([]To, len(in))
	for i, v := range in {
		out[i] = convert(v)
	}
	return out
}
