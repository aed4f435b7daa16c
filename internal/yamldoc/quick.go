package yamldoc

import (
	"slices"
	"strings"
)

// quick reads the commonest YAML some five times as fast as the full parser: ASCII, block maps and lists, scalars on one
// line, and literal blocks. It judges nothing. On anything else, valid or not, it gives up and Parse takes over.
type quick struct {
	file string
	// text is the line in hand, which has the given number and starts at indent. At the end, indent is -1.
	text, rest   string
	line, indent int
	gaveUp       bool

	// nodes is room for more, and fields are those of the maps that are still open.
	nodes  []Node
	fields []Field
}

// The most that quick takes on, which keeps it within Parse's limits and its search for repeated keys short.
const (
	quickBytes = 1 << 20
	quickDepth = 40
	quickKeys  = 100
)

// parseQuickly returns what Parse would for one document that follows some lines of a file, or nil.
func parseQuickly(file string, linesBefore int, text []byte) *Node {
	if len(text) > quickBytes || slices.ContainsFunc(text, func(c byte) bool { return c > '~' || c < ' ' && c != '\n' }) {
		return nil
	}
	q := quick{file: file, rest: string(text), line: linesBefore}
	if q.next(); q.text == "---" {
		q.next()
	}
	if q.indent != 0 {
		return nil
	}
	if root := q.mapping(0); !q.gaveUp && q.indent < 0 {
		return root
	}
	return nil
}

func (q *quick) giveUp() *Node {
	q.gaveUp, q.rest, q.text, q.indent = true, "", "", -1
	return nil
}

func spacesAt(text string, from int) int {
	for from < len(text) && text[from] == ' ' {
		from++
	}
	return from
}

// next moves to the next line that is neither empty nor a comment.
func (q *quick) next() {
	for q.rest != "" {
		q.text, q.rest, _ = strings.Cut(q.rest, "\n")
		q.line, q.indent = q.line+1, spacesAt(q.text, 0)
		if !q.endsAt(q.indent) {
			return
		}
	}
	q.text, q.indent = "", -1
}

// endsAt reports whether the line has nothing more from a column that follows a space.
func (q *quick) endsAt(column int) bool { return column == len(q.text) || q.text[column] == '#' }

func (q *quick) at(column int) Position { return Position{q.file, q.line, column + 1} }

func (q *quick) node(kind Kind, column int) *Node {
	if len(q.nodes) == 0 {
		q.nodes = make([]Node, 32)
	}
	n := &q.nodes[0]
	n.Kind, n.At, q.nodes = kind, q.at(column), q.nodes[1:]
	return n
}

func (q *quick) atDash() bool { return q.indent >= 0 && strings.HasPrefix(q.text[q.indent:], "- ") }

func isAlphanumeric(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

// key returns the key at the indent, if there is one, and the column after its colon.
func (q *quick) key() (string, int) {
	end := q.indent
	for end < len(q.text) && (isAlphanumeric(q.text[end]) || end > q.indent && strings.IndexByte("-_./", q.text[end]) >= 0) {
		end++
	}
	colon := spacesAt(q.text, end)
	if after := q.text[colon:]; colon-q.indent > 200 || after != ":" && !strings.HasPrefix(after, ": ") {
		return "", 0
	}
	return q.text[q.indent:end], colon + 1
}

func isNull(plain string) bool { return plain == "null" || plain == "Null" || plain == "NULL" }

func (q *quick) mapping(depth int) *Node {
	indent, first := q.indent, len(q.fields)
	n := q.node(Map, indent)
	for q.indent == indent && !q.atDash() {
		key, after := q.key()
		repeated := slices.ContainsFunc(q.fields[first:], func(f Field) bool { return f.Key == key })
		if key == "" || isNull(key) || repeated || len(q.fields)-first > quickKeys || depth > quickDepth {
			return q.giveUp()
		}
		field := Field{Key: key, At: q.at(indent)}
		if start := spacesAt(q.text, after); q.endsAt(start) {
			field.Value = q.below(indent, after, depth+1)
		} else {
			field.Value = q.scalar(start, indent)
		}
		q.fields = append(q.fields, field)
	}
	if q.gaveUp || q.indent > indent || len(q.fields) == first {
		return q.giveUp()
	}
	n.Fields, q.fields = slices.Clone(q.fields[first:]), q.fields[:first]
	return n
}

// below reads the value of a key that has none on its own line.
func (q *quick) below(indent, afterColon, depth int) *Node {
	empty := q.at(afterColon)
	switch q.next(); {
	case q.indent >= indent && q.atDash():
		return q.list(depth)
	case q.indent > indent:
		return q.mapping(depth)
	}
	return &Node{At: empty}
}

func (q *quick) list(depth int) *Node {
	indent := q.indent
	n := q.node(List, indent)
	for q.indent == indent && q.atDash() {
		if q.indent = spacesAt(q.text, indent+1); q.endsAt(q.indent) {
			return q.giveUp()
		}
		if key, _ := q.key(); key != "" {
			n.Items = append(n.Items, q.mapping(depth+1))
		} else {
			n.Items = append(n.Items, q.scalar(q.indent, indent))
		}
	}
	if q.indent > indent {
		return q.giveUp()
	}
	return n
}

// scalar reads the value at a column, in a map or a list that has the given indent.
func (q *quick) scalar(column, indent int) *Node {
	n, text := q.node(Scalar, column), q.text[column:]
	ok := false
	switch c := text[0]; {
	case text == "|" || text == "|-":
		n.Text, ok = q.literal(indent, text == "|-")
	case c == '"' || c == '\'':
		n.Text, ok = unquote(text)
	case isAlphanumeric(c) || c == '/' || c == '.' || strings.HasPrefix(text, "::"):
		text, _, _ = strings.Cut(text, " #")
		text = strings.TrimRight(text, " ")
		ok = !strings.Contains(text, ": ") && !strings.HasSuffix(text, ":") && !isNull(text)
		n.Text, n.Plain = text, true
	}
	if !ok {
		return q.giveUp()
	}
	q.next()
	return n
}

// unquote reads a scalar whose quotes close on its line, and whose only escapes are \" and \\.
func unquote(text string) (string, bool) {
	quote, escaped := text[0], false
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote == '"':
			if i++; i == len(text) || text[i] != '"' && text[i] != '\\' {
				return "", false
			}
			escaped = true
		case text[i] == quote:
			value, after := text[1:i], spacesAt(text, i+1)
			if escaped {
				value = escapes.Replace(value)
			}
			return value, after == len(text) || after > i+1 && text[after] == '#'
		}
	}
	return "", false
}

var escapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// literal reads the lines of a block whose first has text.
func (q *quick) literal(outer int, strip bool) (string, bool) {
	indent := spacesAt(q.rest, 0)
	if indent <= outer || indent == len(q.rest) || q.rest[indent] == '\n' {
		return "", false
	}
	var text strings.Builder
	for q.rest != "" {
		line, rest, whole := strings.Cut(q.rest, "\n")
		if spaces := spacesAt(line, 0); spaces < indent && spaces < len(line) {
			break
		}
		if !whole {
			return "", false
		}
		text.WriteString(line[min(indent, len(line)):])
		text.WriteByte('\n')
		q.rest, q.line = rest, q.line+1
	}
	kept := len(strings.TrimRight(text.String(), "\n"))
	if !strip {
		kept++
	}
	return text.String()[:kept], true
}
