package drawing

import (
	"fmt"
	"slices"
	"strings"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/ui"
)

// mark is what a plan does to one thing in the picture.
type mark struct {
	// action is empty if it stays as it is.
	action  engine.Action
	cost    string
	reasons []string
}

// marker hands a plan's changes to the things that they are about.
type marker struct {
	changes []engine.Change
	about   map[facts.Part][]int
	drawn   []bool
}

func newMarker(changes []engine.Change) *marker {
	m := &marker{changes: changes, about: map[facts.Part][]int{}, drawn: make([]bool, len(changes))}
	for i, c := range changes {
		part := facts.Part{Kind: c.Kind, Name: c.Name}
		m.about[part] = append(m.about[part], i)
	}
	return m
}

var mildestFirst = []engine.Disruption{engine.Harmless, engine.Restarts, engine.Drains, engine.Deletes}

// markOf gives a thing the fate of its chief part. A change to any other part is an update of the whole.
func (m *marker) markOf(parts []facts.Part) (whole mark) {
	worst := 0
	for n, part := range parts {
		for _, i := range m.about[part] {
			c := m.changes[i]
			if m.drawn[i] = true; n == 0 && c.Action != engine.Update {
				whole.action = c.Action
			} else if whole.action == "" {
				whole.action = engine.Update
			}
			worst = max(worst, slices.Index(mildestFirst, c.Disruption))
			whole.reasons = append(whole.reasons, strings.TrimSuffix(fmt.Sprintf("%s %s %s: %s", c.Action, c.Kind, c.Name, c.Detail), ": "))
		}
	}
	whole.cost = ui.Cost(mildestFirst[worst])
	return whole
}

// rest counts the changes that nothing in the picture has taken, by action and kind.
func (m *marker) rest() []string {
	var order []string
	counts := map[string]int{}
	for i, c := range m.changes {
		if m.drawn[i] {
			continue
		}
		line := ui.Sign(c.Action) + " " + string(c.Action) + " " + c.Kind
		if cost := ui.Cost(c.Disruption); cost != "" {
			line += " [" + cost + "]"
		}
		if counts[line]++; counts[line] == 1 {
			order = append(order, line)
		}
	}
	for i, line := range order {
		if counts[line] > 1 {
			order[i] += fmt.Sprintf(" ×%d", counts[line])
		}
	}
	return order
}

// heading has a sign, so that the picture can be read without its colours.
func (m mark) heading(name string) string {
	if m.action == "" {
		return name
	}
	return ui.Sign(m.action) + " " + name
}
