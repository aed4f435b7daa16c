package ui

import (
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Table writes aligned columns. The header may be nil.
func Table(w io.Writer, header []string, rows [][]string) {
	if header != nil {
		rows = append([][]string{header}, rows...)
	}
	colours := paletteFor(w)
	cells := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			if cell = OneLine(cell); i == 0 && header != nil {
				cell = colours.paint(bold, cell)
			}
			cells[i] = append(cells[i], cell)
		}
	}
	write(w, align(cells))
}

// align pads by what a terminal shows, which tabwriter cannot do for colours and wide characters.
func align(rows [][]string) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			line += pad(cell, widths[i]+2)
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(width-ansi.StringWidth(text), 0))
}

// write drops the error: a display that nobody reads is no reason to stop.
func write(w io.Writer, text string) { _, _ = io.WriteString(w, text) }
