package yamldoc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"

	"kubestead/api"
)

// Stream is Parse for a file of very many documents. It holds one at a time, the limits are those of each, and
// a document that cannot be parsed hides none after it.
func Stream(file string, r io.Reader) iter.Seq2[*Node, api.Problems] {
	return func(yield func(*Node, api.Problems) bool) {
		parts := bufio.NewScanner(r)
		parts.Buffer(make([]byte, 16<<10), maxBytes)
		parts.Split(splitDocuments)
		lines := 0
		for parts.Scan() {
			documents, problems := parsePart(file, lines, parts.Bytes())
			if problems != nil && !yield(nil, problems) {
				return
			}
			for _, document := range documents {
				if !yield(document, nil) {
					return
				}
			}
			lines += bytes.Count(parts.Bytes(), []byte("\n"))
		}
		if err := parts.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(nil, api.Problems{Position{file, lines + 1, 1}.Problem("", "this document is larger than the limit of %d MiB", maxBytes>>20)})
		} else if err != nil {
			yield(nil, moveProblems(Unreadable("", err), file, 0))
		}
	}
}

func parsePart(file string, linesBefore int, text []byte) ([]*Node, api.Problems) {
	if document := parseQuickly(file, linesBefore, text); document != nil {
		return []*Node{document}, nil
	}
	documents, err := Parse("", bytes.NewReader(text))
	if err != nil {
		return nil, moveProblems(err, file, linesBefore)
	}
	for _, document := range documents {
		document.move(file, linesBefore)
	}
	return documents, nil
}

// splitDocuments cuts before a line of ---, which YAML allows nowhere inside a document.
func splitDocuments(data []byte, atEOF bool) (int, []byte, error) {
	const marker = "\n---"
	for from := 0; ; {
		i := bytes.Index(data[from:], []byte(marker))
		if from += i + len(marker); i < 0 || from == len(data) {
			break
		}
		part := data[:from-len(marker)+1]
		// A directive belongs to the document after it.
		isDirective := part[bytes.LastIndexByte(part[:len(part)-1], '\n')+1] == '%'
		if !isDirective && bytes.ContainsAny(data[from:from+1], " \t\r\n") {
			return len(part), part, nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// move places a tree that was parsed without a file's name further down in that file.
func (n *Node) move(file string, lines int) {
	if n.At.File != "" {
		return // An alias has led here before.
	}
	n.At.File, n.At.Line = file, n.At.Line+lines
	for _, item := range n.Items {
		item.move(file, lines)
	}
	for _, fields := range [][]Field{n.Fields, n.Shadowed} {
		for i := range fields {
			fields[i].At.File, fields[i].At.Line = file, fields[i].At.Line+lines
			fields[i].Value.move(file, lines)
		}
	}
}

func moveProblems(err error, file string, lines int) api.Problems {
	problems, ok := errors.AsType[api.Problems](err)
	if !ok {
		problems.Add("", "%v", err)
	}
	for i := range problems {
		p := &problems[i]
		if p.File = file; p.Line > 0 {
			p.Line += lines
		}
		const another = " starts on line "
		before, number, _ := strings.Cut(p.Message, another)
		if line, err := strconv.Atoi(number); err == nil {
			p.Message = before + another + strconv.Itoa(line+lines)
		}
	}
	return problems
}
