package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kubestead/api"
)

// The limits of one input. Text and values are counted with every alias written out.
const (
	maxBytes  = 16 << 20
	MaxValues = 1_000_000
	maxDepth  = 100
)

// Parse reads every document of r that is not empty. Its error is an api.Problems about file,
// which quotes nothing from the input but a placeholder: the input may hold secrets.
func Parse(file string, r io.Reader) ([]*Node, error) {
	text, err := ReadText(file, r)
	if err != nil {
		return nil, err
	}
	loader, err := yaml.NewLoader(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	b := builder{file: file, anchored: map[*yaml.Node]*built{}}
	var documents []*Node
	for {
		var parsed yaml.Node
		if err := loader.Load(&parsed); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, api.Problems{syntaxProblem(file, text, err)}
		}
		for _, root := range parsed.Content {
			document, err := b.build(root, 0)
			if err != nil {
				return nil, err
			}
			if !document.Is(Null) {
				documents = append(documents, document)
			}
		}
	}
}

// Unreadable is the error for a file that could not be opened or read.
func Unreadable(file string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return Position{File: file}.fail("cannot be read: %v", err)
}

func (p Position) fail(format string, args ...any) error {
	return api.Problems{p.Problem("", format, args...)}
}

// ReadText returns an input as UTF-8, within the limits of Parse.
func ReadText(file string, r io.Reader) ([]byte, error) {
	whole := Position{File: file}
	raw, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if err != nil {
		return nil, Unreadable(file, err)
	}
	if len(raw) > maxBytes {
		return nil, whole.fail("is larger than the limit of %d MiB", maxBytes>>20)
	}
	text, _, err := transform.Bytes(textunicode.BOMOverride(textunicode.UTF8.NewDecoder()), raw)
	if err != nil {
		return nil, Unreadable(file, err)
	}
	if i := bytes.IndexFunc(text, isForbidden); i >= 0 {
		r, _ := utf8.DecodeRune(text[i:])
		start := bytes.LastIndexByte(text[:i], '\n') + 1
		at := Position{file, 1 + bytes.Count(text[:start], []byte("\n")), 1 + utf8.RuneCount(text[start:i])}
		return nil, at.fail("has the control character %U; remove it, and save the file as UTF-8 text", r)
	}
	// The parser holds a whole document, at some 200 bytes a value, before we can count them.
	separators := 0
	for _, s := range []string{",", "[", "{", ": ", ":\n", ":\r", "- ", "-\n", "-\r", "? ", "?\n", "?\r"} {
		separators += bytes.Count(text, []byte(s))
	}
	if separators > MaxValues {
		return nil, whole.fail("has more than the limit of %d values", MaxValues)
	}
	return joinSurrogates(text), nil
}

func isForbidden(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' }

// joinSurrogates rewrites the one escape of JSON that YAML lacks: a character given as two halves.
func joinSurrogates(text []byte) []byte {
	if !bytes.Contains(text, []byte(`\u`)) || !json.Valid(text) {
		return text
	}
	return regexp.MustCompile(`\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..`).ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		if json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &character) != nil || character == `\` {
			return escape
		}
		return []byte(character)
	})
}

func syntaxProblem(file string, text []byte, err error) api.Problem {
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return Position{File: file}.Problem("", "is not valid YAML: %v", err)
	}
	at := Position{file, cause.Mark.Line, cause.Mark.Column}
	line := lineOf(text, at.Line)
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	switch {
	case strings.Contains(cause.Message, "max depth"):
		return at.Problem("", tooDeep, maxDepth)
	case strings.Contains(cause.Message, "unknown anchor"):
		return at.Problem("", "this alias has no anchor before it; put quotes around a value that starts with *")
	case strings.Contains(indent, "\t") && (strings.Contains(cause.Message, "tab") || at.Column <= len(indent)):
		return at.Problem("", "this line is indented with a tab; YAML takes only spaces")
	case strings.Contains(lineOf(text, at.Line-1)+line, "\u00a0"):
		return at.Problem("", "this line or the one above has a no-break space, as text from a web page does; type a plain one")
	case strings.HasPrefix(line, "```"), strings.HasPrefix(line[len(indent):], "//"):
		return at.Problem("", "not valid YAML: remove this line, or make it a comment with #")
	case strings.HasPrefix(strings.TrimSpace(lineOf(text, at.Line-1)), "//"):
		return Position{file, at.Line - 1, 1}.Problem("", "not valid YAML: remove this line, or make it a comment with #")
	case template().MatchString(line):
		return at.Problem("", unfilled, template().FindString(line))
	case strings.Contains(cause.Message, "cannot start any token"):
		return at.Problem("", "not valid YAML: put quotes around a value that starts with @, %% or `")
	case cause.ContextMsg != "" && cause.ContextMark.Line > 0 && cause.ContextMark.Line != at.Line:
		return at.Problem("", "not valid YAML: %s, %s that starts on line %d", cause.Message, cause.ContextMsg, cause.ContextMark.Line)
	case strings.Contains(cause.Message, "mapping values are not allowed"):
		return at.Problem("", `not valid YAML: a key cannot start here; check the indentation, and put quotes around a value that holds ": "`)
	}
	return at.Problem("", "not valid YAML: %s", cause.Message)
}

func lineOf(text []byte, number int) string {
	for line := range bytes.Lines(text) {
		if number--; number == 0 {
			return string(line)
		}
	}
	return ""
}
