package drawing

import (
	"cmp"
	"slices"

	"kubestead/internal/facts"
)

// grid is a network's frame, with a row for each pool and a column for each zone.
type grid struct {
	mark
	title        string
	pools, zones []string
	cells        map[cell][]card

	labelWidth, columnWidth int
}

type cell struct{ pool, zone string }

func newGrid(n facts.Network, m *marker) *grid {
	g := &grid{mark: m.markOf(n.Parts), cells: map[cell][]card{}}
	g.title = g.heading("Network: " + n.Name)
	for _, r := range n.Ranges {
		g.title += " · " + r.String()
	}
	nodes := map[cell][]facts.Placement{}
	for _, node := range n.Nodes {
		if !slices.Contains(g.pools, node.Pool) {
			g.pools = append(g.pools, node.Pool)
		}
		if !slices.Contains(g.zones, node.Zone) {
			g.zones = append(g.zones, node.Zone)
		}
		at := cell{node.Pool, node.Zone}
		nodes[at] = append(nodes[at], node)
	}
	slices.Sort(g.zones)
	g.labelWidth = textWidth(g.pools...) + 2*gap
	for at, crowd := range nodes {
		g.cells[at] = nodeCards(crowd, m)
		for _, k := range g.cells[at] {
			g.columnWidth = max(g.columnWidth, k.width(), textWidth(zoneTitle(at.zone)))
		}
	}
	return g
}

func zoneTitle(zone string) string { return cmp.Or(zone, "any zone") }

func (g *grid) zoned() bool { return len(g.zones) > 1 || len(g.zones) == 1 && g.zones[0] != "" }

// across is how many cards stand side by side in a column. Without zones to fill the width, a pool is not a tower.
func (g *grid) across() int {
	fullest := 1
	for _, cards := range g.cells {
		fullest = max(fullest, len(cards))
	}
	return min(fullest, max(1, 3/max(1, len(g.zones))))
}

func (g *grid) zoneWidth() int { return g.across()*(g.columnWidth+padding) + padding }

func (g *grid) width() int {
	return max(textWidth(g.title)+2*gap, g.labelWidth+len(g.zones)*(g.zoneWidth()+gap))
}

// draw returns the frame's lower edge, and adds to rows the height at which each pool is named.
func (g *grid) draw(c *canvas, x, top, width int, rows map[string][]int) (bottom int) {
	// The frames are known only once the cards are placed, and must lie below them.
	var front canvas
	zonesTop := top + lineHeight + gap
	y := zonesTop
	column := func(i int) int { return x + g.labelWidth + i*(g.zoneWidth()+gap) }
	if g.zoned() {
		for i, zone := range g.zones {
			front.text(column(i)+padding, y+padding/2, "note", zoneTitle(zone))
		}
		y += lineHeight + padding
	}
	for _, pool := range g.pools {
		front.path("rule", "M%d %dH%d", x+gap, y, x+width-gap)
		front.text(x+gap, y+padding+padding/2, "title", pool)
		rows[pool] = append(rows[pool], y+padding+(padding+lineHeight)/2)
		lowest := y
		for i, zone := range g.zones {
			lowest = max(lowest, g.drawCell(&front, g.cells[cell{pool, zone}], column(i)+padding, y+padding))
		}
		y = lowest
	}

	c.explained(g.reasons, func() {
		c.rect(x, top, width, y+gap-top, "network "+string(g.action))
		c.text(x+gap, top+padding, "title", g.title)
	})
	for i := range g.zones {
		if g.zoned() {
			c.rect(column(i), zonesTop, g.zoneWidth(), y-zonesTop, "zone")
		}
	}
	c.body.WriteString(front.body.String())
	return y + gap
}

func (g *grid) drawCell(c *canvas, cards []card, x, y int) (bottom int) {
	for row := range slices.Chunk(cards, g.across()) {
		height := tallest(row)
		for i, k := range row {
			k.draw(c, x+i*(g.columnWidth+padding), y, g.columnWidth, height)
		}
		y += height + padding
	}
	return y
}

func tallest(cards []card) (height int) {
	for _, k := range cards {
		height = max(height, k.height())
	}
	return height
}
