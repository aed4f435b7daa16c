// Package ui shows plans, tables and progress: live and in colour on a terminal, as plain lines elsewhere.
// It never changes a terminal's modes, so Ctrl-C stays a signal.
package ui

import (
	"io"
	"math"
	"os"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

type descriptor interface{ Fd() uintptr }

// IsTerminal reports whether a reader or writer is one.
func IsTerminal(stream any) bool {
	file, ok := stream.(descriptor)
	return ok && term.IsTerminal(int(file.Fd()))
}

// takesEscapes reports whether w can move its cursor and show colours.
func takesEscapes(w io.Writer) bool { return IsTerminal(w) && understandsEscapes(w.(descriptor)) }

// sizeOf asks each time, so that a resized window is noticed. Serial consoles report no size.
func sizeOf(file descriptor) (columns, rows int) {
	columns, rows, err := term.GetSize(int(file.Fd()))
	if err != nil || columns == 0 || rows == 0 {
		return 80, 24
	}
	return columns, rows
}

// columnsOf is the width that lines must fit. A file or a pipe has no limit, so that each thing stays on one line.
func columnsOf(w io.Writer) int {
	if !IsTerminal(w) {
		return math.MaxInt
	}
	columns, _ := sizeOf(w.(descriptor))
	return columns
}

// colour is a parameter of the terminal's SGR sequence.
type colour string

const (
	bold   colour = "1"
	faint  colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
)

// palette paints text if it is true.
type palette bool

func paletteFor(w io.Writer) palette { return palette(takesEscapes(w) && os.Getenv("NO_COLOR") == "") }

func (on palette) paint(c colour, text string) string {
	if !on || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + ansi.ResetStyle
}

// OneLine makes text from a cloud or a node safe to show: it can neither break a line nor steer the terminal.
func OneLine(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return r == ' ' || unicode.IsControl(r) })
	return strings.Join(words, " ")
}
