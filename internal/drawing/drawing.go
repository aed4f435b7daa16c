// Package drawing makes a picture of a cluster, with a plan's changes marked.
package drawing

import (
	"slices"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/ui"
)

const (
	margin = 20
	gap    = 14
)

// SVG draws, from the top: the external network, the gateways, each network with its nodes, and the other changes.
func SVG(l facts.Layout, changes []engine.Change) string {
	m := newMarker(changes)
	// Wires run down the left side. With the API's innermost and its pool topmost, none crosses another.
	gateways := slices.Clone(l.Gateways)
	lanes := 0
	for lanes < len(gateways) && len(gateways[lanes].Pools) > 0 {
		lanes++
	}
	slices.Reverse(gateways[:lanes])
	left := margin + (lanes+1)*gap

	title := l.Cluster + ". " + ui.Totals(changes)
	cards, rowWidth := make([]card, len(gateways)), -gap
	for i, g := range gateways {
		cards[i] = newCard(m.markOf(g.Parts), g.Title, g.Details...)
		rowWidth += cards[i].width() + gap
	}
	outside := newCard(mark{}, "External network: "+l.Outside)
	width := max(rowWidth, textWidth(title), outside.width(), legendWidth())
	grids := make([]*grid, len(l.Networks))
	for i, n := range l.Networks {
		grids[i] = newGrid(n, m)
		width = max(width, grids[i].width())
	}

	var c canvas
	c.text(left, margin, "title", title)
	top := margin + lineHeight + gap
	if l.Outside != "" {
		outside.draw(&c, left, top, width, outside.height())
		top += outside.height() + 2*gap
	}
	bottom := top + tallest(cards)
	networksTop := bottom + (lanes+1)*gap
	y, rows := networksTop, map[string][]int{}
	for _, g := range grids {
		y = g.draw(&c, left, y, width, rows) + gap
	}

	x := left
	for i, k := range cards {
		k.draw(&c, x, top, k.width(), bottom-top)
		middle := x + k.width()/2
		if gateways[i].Public && l.Outside != "" {
			c.path("wire", "M%d %dv%d", middle, top, -2*gap)
		}
		if i >= lanes {
			c.path("wire", "M%d %dV%d", middle, bottom, networksTop)
		}
		for _, pool := range gateways[i].Pools {
			for _, row := range rows[pool] {
				c.path("wire", "M%d %dv%dH%dV%dH%d", middle, bottom, (i+1)*gap, margin+i*gap, row, left)
				c.path("arrow", "M%d %dl-9 -5v10z", left+padding, row)
			}
		}
		x += k.width() + gap
	}

	if len(changes) > 0 {
		y = drawLegend(&c, left, drawRest(&c, left, y, width, m.rest()))
	}
	return c.document(left+width+margin, y+margin-gap, title)
}

// drawRest lists what has no place in the picture, in as many columns as fit, and returns where that ends.
func drawRest(c *canvas, x, y, width int, lines []string) int {
	if len(lines) == 0 {
		return y
	}
	c.text(x, y, "title", "Not drawn:")
	column := textWidth(lines...) + 2*gap
	for row := range slices.Chunk(lines, max(1, width/column)) {
		y += lineHeight
		for i, line := range row {
			c.text(x+i*column, y, "note", line)
		}
	}
	return y + lineHeight + gap
}

func legend() []card {
	var cards []card
	for _, action := range []engine.Action{engine.Create, engine.Update, engine.Replace, engine.Delete} {
		cards = append(cards, newCard(mark{action: action}, string(action)))
	}
	return append(cards, newCard(mark{}, "unchanged"))
}

func legendWidth() (width int) {
	for _, k := range legend() {
		width += k.width() + padding
	}
	return width
}

func drawLegend(c *canvas, x, y int) int {
	for _, k := range legend() {
		k.draw(c, x, y, k.width(), k.height())
		x += k.width() + padding
	}
	return y + tallest(legend()) + gap
}
