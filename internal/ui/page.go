package ui

import (
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	// Longer lines of prose are hard to read, however wide the window.
	widestPage = 100
	widestTerm = 24
)

// Page writes a help text to fit the window.
type Page struct {
	w       io.Writer
	columns int
}

// Term is a command or a flag, and what it does.
type Term struct{ Name, Meaning string }

// NewPage returns one that writes as it is filled.
func NewPage(w io.Writer) Page { return Page{w, min(columnsOf(w), widestPage)} }

// Paragraphs writes prose, whose line breaks count only where they leave a line empty.
func (p Page) Paragraphs(text string) {
	var wrapped []string
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		wrapped = append(wrapped, hang("", OneLine(paragraph), 0, p.columns))
	}
	write(p.w, strings.Join(wrapped, "\n"))
}

// Verbatim writes a section that must not be broken, since it may be copied into a shell.
func (p Page) Verbatim(title, text string) {
	if text != "" {
		write(p.w, "\n"+paletteFor(p.w).paint(bold, title+":")+"\n"+text+"\n")
	}
}

// Terms writes a section of terms, unless there are none.
func (p Page) Terms(title string, terms []Term) {
	width := 0
	for _, term := range terms {
		if own := ansi.StringWidth(term.Name); own <= widestTerm {
			width = max(width, own)
		}
	}
	var text strings.Builder
	for _, term := range terms {
		text.WriteString(hang("  "+term.Name, term.Meaning, width+4, p.columns))
	}
	p.Verbatim(title, strings.TrimSuffix(text.String(), "\n"))
}
