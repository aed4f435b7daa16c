package drawing

import (
	"fmt"
	"slices"
	"strings"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
)

const (
	padding = 8
	// mostCards of one pool in one zone are drawn singly. More share a card with their likes.
	mostCards = 6
	// mostReasons bounds a tooltip.
	mostReasons = 20
)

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
