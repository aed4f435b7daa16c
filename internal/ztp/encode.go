package ztp

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// encoder writes data as YAML, with sorted keys and an indent of 4. A YAML library would take most of a run's time,
// and could not share one manifest's text between sites. This quotes whatever any version of YAML might misread.
type encoder struct {
	// pieces are done, and text is what follows them.
	pieces [][]byte
	text   []byte
}

const indentStep = 4

// document returns the text of o in pieces, some of which other documents share.
func (e *encoder) document(o object) [][]byte {
	e.pieces = nil
	e.mapping(o, 0, false)
	e.cut()
	return e.pieces
}

func (e *encoder) cut() {
	e.pieces, e.text = append(e.pieces, bytes.Clone(e.text)), e.text[:0]
}

func (e *encoder) write(s string) { e.text = append(e.text, s...) }

func (e *encoder) indent(width int) {
	for range width {
		e.text = append(e.text, ' ')
	}
}

// longestKey keeps a key, with its escapes, within the 1024 characters that YAML allows without a question mark.
const longestKey = 200

// mapping writes a map that is not empty. With begun, its first key goes on the line in hand.
func (e *encoder) mapping(o object, indent int, begun bool) {
	keys := make([]string, 0, 16)
	for key := range o {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for i, key := range keys {
		if i > 0 || !begun {
			e.indent(indent)
		}
		if len(key) > longestKey {
			e.write("? ")
			e.inline(key)
			e.write("\n")
			e.indent(indent)
		} else {
			e.inline(key)
		}
		e.write(":")
		e.value(o[key], indent+indentStep)
	}
}

// value writes what follows a colon or a dash, with any further lines at indent.
func (e *encoder) value(value any, indent int) {
	switch v := value.(type) {
	case object:
		if len(v) > 0 {
			e.write("\n")
			e.mapping(v, indent, false)
			return
		}
		e.write(" {}")
	case []any:
		if len(v) > 0 {
			e.write("\n")
			e.list(v, indent)
			return
		}
		e.write(" []")
	case *manifest:
		if v.encoded == nil {
			var own encoder
			own.value(v.text, indent) // Manifests stand only under data, so always at this indent.
			v.encoded = own.text
		}
		e.cut()
		e.pieces = append(e.pieces, v.encoded)
		return
	case string:
		if fitsBlock(v) {
			e.block(v, indent)
			return
		}
		e.write(" ")
		e.inline(v)
	case bool:
		e.text = strconv.AppendBool(append(e.text, ' '), v)
	case int64:
		e.text = strconv.AppendInt(append(e.text, ' '), v, 10)
	case float64:
		e.text = strconv.AppendFloat(append(e.text, ' '), v, 'f', -1, 64)
	case nil:
		e.write(" null")
	default:
		panic("ztp: a value that is not data")
	}
	e.write("\n")
}

func (e *encoder) list(items []any, indent int) {
	for _, item := range items {
		e.indent(indent)
		e.write("-")
		if o, ok := item.(object); ok && len(o) > 0 {
			e.write(" ")
			e.mapping(o, indent+len("- "), true)
		} else {
			e.value(item, indent+len("- "))
		}
	}
}

func (e *encoder) block(s string, indent int) {
	if e.write(" |"); !strings.HasSuffix(s, "\n") {
		e.write("-")
	}
	e.write("\n")
	for line := range strings.SplitSeq(strings.TrimSuffix(s, "\n"), "\n") {
		if line != "" {
			e.indent(indent)
		}
		e.write(line)
		e.write("\n")
	}
}

func (e *encoder) inline(s string) {
	switch {
	case fitsPlain(s):
		e.write(s)
	case strings.ContainsAny(s, `"{`) && !strings.ContainsFunc(s, func(r rune) bool { return r == '\'' || !unicode.IsPrint(r) }):
		e.write("'" + s + "'")
	default:
		e.text = strconv.AppendQuote(e.text, s) // YAML has all of Go's escapes.
	}
}

func fitsBlock(s string) bool {
	return strings.IndexByte(s, '\n') > 0 && s[0] != ' ' && s[0] != '\t' && !strings.HasSuffix(s, "\n\n") &&
		!strings.ContainsFunc(s, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) })
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

func fitsPlain(s string) bool {
	for i := range len(s) {
		switch c := s[i]; {
		case isLetter(c), isDigit(c), c == '/':
		case i == 0:
			return false
		case c == '-', c == '.', c == '_', c == '+', c == '=', c == '@', c == ',':
		case c != ':' && c != ' ', i == len(s)-1, s[i+1] == ' ':
			return false
		}
	}
	switch {
	case s == "":
		return false
	case isDigit(s[0]):
		// Addresses and ranges. Much else with a digit in front is some kind of number or date.
		return strings.Contains(s, "/") || strings.Count(s, ".") >= 3
	case len(s) <= len("false"):
		return !slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, strings.ToLower(s))
	}
	return true
}
