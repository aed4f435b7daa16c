package cloudsim

import (
	"slices"
	"sort"
	"time"
)

// timeline holds what is due to happen. Events run in order, each seeing its own due time as now, so the
// outcome does not depend on when anyone looks.
type timeline struct {
	now     time.Time
	pending []event
}

type event struct {
	due time.Time
	run func()
}

func (t *timeline) after(d time.Duration, run func()) {
	due := t.now.Add(d)
	i := sort.Search(len(t.pending), func(i int) bool { return t.pending[i].due.After(due) })
	t.pending = slices.Insert(t.pending, i, event{due, run})
}

func (t *timeline) advance(to time.Time) {
	for len(t.pending) > 0 && !t.pending[0].due.After(to) {
		next := t.pending[0]
		t.pending[0] = event{}
		t.pending = t.pending[1:]
		t.now = next.due
		next.run()
	}
	t.now = to
}

// The services each write times their own way.
const (
	zuluSeconds = "2006-01-02T15:04:05Z"
	zuluMicros  = "2006-01-02T15:04:05.000000Z"
	bareSeconds = "2006-01-02T15:04:05"
	bareMicros  = "2006-01-02T15:04:05.000000"
)

// stamp writes the present in whole seconds, which is all that the services' databases keep.
func (t *timeline) stamp(layout string) string {
	return t.now.UTC().Truncate(time.Second).Format(layout)
}
