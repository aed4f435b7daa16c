// Package yamldoc reads YAML and JSON as people write them, and remembers where each value stood.
//
// Parse gives trees without aliases or merge keys, Overlay lays one tree over another, and Decode fills a struct.
// A scalar stays the text that was typed until Decode knows what type is wanted, so 1.30 never becomes 1.3.
package yamldoc

import (
	"fmt"
	"slices"

	"kubestead/api"
)

// Node is a value. Nodes are shared between trees, and so never changed. A nil Node is null.
type Node struct {
	Kind Kind
	At   Position
	// Text is a scalar's, and Plain says that it had no quotes.
	Text  string
	Plain bool
	// Items are a list's.
	Items []*Node
	// Fields are a map's, in order and each key once. Of a repeated key the last
	// wins, and the others are kept in Shadowed for Decode to complain about.
	Fields, Shadowed []Field
}

// Kind is the shape of a Node.
type Kind uint8

// The shapes.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Field is an entry of a map, at the position of its key.
type Field struct {
	Key   string
	At    Position
	Value *Node
}

// Place is where a reader looks for the value: a collection may start lines below its key.
func (f Field) Place() Position {
	if f.Value.Is(Scalar) {
		return f.Value.At
	}
	return f.At
}

// Position is a place in a file. Lines and columns count from 1.
type Position struct {
	File         string
	Line, Column int
}

// Problem describes something wrong at p.
func (p Position) Problem(path, format string, args ...any) api.Problem {
	return api.Problem{File: p.File, Line: p.Line, Column: p.Column, Path: path, Message: fmt.Sprintf(format, args...)}
}

// Is reports whether n has the given shape.
func (n *Node) Is(kind Kind) bool {
	if n == nil {
		return kind == Null
	}
	return n.Kind == kind
}

// IsEmpty reports whether n is null, or a text, list or map with nothing in it.
func (n *Node) IsEmpty() bool { return n == nil || n.Text == "" && len(n.Items)+len(n.Fields) == 0 }

// Get follows keys down through maps. It returns nil where there is no such value.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		if n == nil {
			return nil
		}
		i := slices.IndexFunc(n.Fields, func(f Field) bool { return f.Key == key })
		if i < 0 {
			return nil
		}
		n = n.Fields[i].Value
	}
	return n
}

// String is the text of a scalar, and empty for anything else.
func (n *Node) String() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// Keys lists a map's keys.
func (n *Node) Keys() []string {
	if n == nil {
		return nil
	}
	keys := make([]string, len(n.Fields))
	for i, f := range n.Fields {
		keys[i] = f.Key
	}
	return keys
}

// Elements returns a list's items. A lone scalar counts as a list of one.
func (n *Node) Elements() []*Node {
	switch {
	case n.Is(List):
		return n.Items
	case n.Is(Scalar):
		return []*Node{n}
	}
	return nil
}

func indexByKey(fields []Field) map[string]int {
	index := make(map[string]int, len(fields))
	for i, f := range fields {
		index[f.Key] = i
	}
	return index
}
