package ui

import (
	"io"
	"math"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Table writes aligned columns or, in a window too narrow for them, a block for each row. The header may be nil.
func Table(w io.Writer, header []string, rows [][]string) {
	write(w, table(header, rows, paletteFor(w), columnsOf(w)))
}

func table(header []string, rows [][]string, colours palette, columns int) string {
	if header != nil {
		rows = append([][]string{header}, rows...)
	}
	cells := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			indent := cell[:len(cell)-len(strings.TrimLeft(cell, " "))]
			if cell = indent + OneLine(cell); i == 0 && header != nil {
				cell = colours.paint(bold, cell)
			}
			cells[i] = append(cells[i], cell)
		}
	}
	needed := -gutter
	for _, width := range widthsOf(cells) {
		needed += width + gutter
	}
	if header == nil || needed <= columns {
		// A last cell may be a command to copy, so it is never broken.
		return align(cells, math.MaxInt)
	}
	var blocks []string
	for _, row := range cells[1:] {
		var pairs [][]string
		for i, cell := range row {
			pairs = append(pairs, []string{cells[0][i], cell})
		}
		blocks = append(blocks, align(pairs, columns))
	}
	return strings.Join(blocks, "\n")
}

const gutter = 2

// widthsOf measures by what a terminal shows, which tabwriter cannot do for colours and wide characters.
func widthsOf(rows [][]string) []int {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	return widths
}

// align pads the columns, and wraps the last.
func align(rows [][]string, columns int) string {
	widths := widthsOf(rows)
	var out strings.Builder
	for _, row := range rows {
		last, label := len(row)-1, ""
		for i, cell := range row[:last] {
			label += pad(cell, widths[i]+gutter)
		}
		out.WriteString(hang(strings.TrimRight(label, " "), row[last], ansi.StringWidth(label), columns))
	}
	return out.String()
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(width-ansi.StringWidth(text), 0))
}

// write drops the error: a display that nobody reads is no reason to stop.
func write(w io.Writer, text string) { _, _ = io.WriteString(w, text) }
