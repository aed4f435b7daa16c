package drawing

import (
	"fmt"
	"slices"
	"strings"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/ui"
)

const (
	padding = 8
	// mostCards of one pool in one zone are drawn singly. More share a card with their likes.
	mostCards = 6
	// mostReasons bounds a tooltip.
	mostReasons = 20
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

// card is a box with a title and some lines.
type card struct {
	mark
	title string
	lines []string
}

func newCard(m mark, title string, lines ...string) card {
	if m.cost != "" {
		lines = append(slices.Clone(lines), "["+m.cost+"]")
	}
	return card{m, m.heading(title), slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return line == "" })}
}

func (k card) width() int  { return max(textWidth(k.title), textWidth(k.lines...)) + 2*padding }
func (k card) height() int { return (1+len(k.lines))*lineHeight + padding }

func (k card) draw(c *canvas, x, y, width, height int) {
	c.explained(k.reasons[:min(len(k.reasons), mostReasons)], func() {
		c.rect(x, y, width, height, "box "+string(k.action))
		c.text(x+padding, y+padding/2, "title", k.title)
		for i, line := range k.lines {
			c.text(x+padding, y+padding/2+(i+1)*lineHeight, "note", line)
		}
	})
}

// nodeCards draws a crowd as one card for each fate and size, so that the few that change stand out.
func nodeCards(nodes []facts.Placement, m *marker) []card {
	type likeness struct {
		action           engine.Action
		cost, size, name string
	}
	var order []likeness
	groups, marks := map[likeness][]facts.Placement{}, map[likeness]mark{}
	for _, n := range nodes {
		own := m.markOf(n.Parts)
		like := likeness{action: own.action, cost: own.cost, size: n.Size}
		if len(nodes) <= mostCards {
			like.name = n.Name
		}
		if groups[like] = append(groups[like], n); len(groups[like]) == 1 {
			order = append(order, like)
		}
		own.reasons = append(marks[like].reasons, own.reasons...)
		marks[like] = own
	}
	cards := make([]card, len(order))
	for i, like := range order {
		group := groups[like]
		if first := group[0]; len(group) == 1 {
			cards[i] = newCard(marks[like], first.Name, strings.Trim(first.Size+" · "+first.Address, " ·"))
		} else {
			cards[i] = newCard(marks[like], strings.TrimSuffix(fmt.Sprintf("%d nodes, %s", len(group), first.Size), ", "), "from "+first.Name, "to "+group[len(group)-1].Name)
		}
	}
	return cards
}
