package ui

import (
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	// narrowestText is the least room in which wrapped words can still be read.
	narrowestText = 24
	// belowIndent is that of text which had to move below its label.
	belowIndent = 6
)

// hang writes a label and, from the column indent on, a text that is wrapped at spaces.
// Where there is no room for it there, the text goes below.
func hang(label, text string, indent, columns int) string {
	if columns-indent < min(narrowestText, ansi.StringWidth(text)) {
		indent = min(indent, belowIndent)
	}
	var out strings.Builder
	line, empty := label, true
	if label != "" && text != "" && ansi.StringWidth(label) >= indent {
		out.WriteString(label + "\n")
		line = ""
	}
	line = pad(line, indent)
	// A flag or a node's name must stay whole, so hyphens are no place to break.
	for word := range strings.SplitSeq(text, " ") {
		if !empty && ansi.StringWidth(line+" "+word) > columns {
			out.WriteString(line + "\n")
			line, empty = pad("", indent), true
		}
		if !empty {
			line += " "
		}
		line, empty = line+word, false
	}
	return out.String() + strings.TrimRight(line, " ") + "\n"
}

// Note writes lines of prose. On a terminal they break between words, and go on a little further in.
func Note(w io.Writer, text string) { write(w, note(text, columnsOf(w))) }

func note(text string, columns int) string {
	var out strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		if ansi.StringWidth(line) <= columns {
			out.WriteString(line + "\n")
			continue
		}
		words := strings.TrimLeft(line, " ")
		indent := len(line) - len(words)
		out.WriteString(strings.TrimPrefix(hang("", words, indent+2, columns), "  "))
	}
	return out.String()
}
