package foreign

import (
	"slices"
	"strings"
	"unicode"

	"kubestead/api"
	"kubestead/internal/suggest"
	"kubestead/internal/yamldoc"
)

// Value is a place in the user's file, whether or not anything stands there, so it is never nil.
// It counts as used once it is copied, or read by Text, Int, Bool, OneOf, Texts or Scan.
type Value struct {
	im   *Import
	node *yamldoc.Node
	// at is where it stands, or else its nearest ancestor.
	at yamldoc.Position

	// A Value has a parent and a key or an index in it, or else the path at which it was opened.
	parent *Value
	key    string
	index  int
	root   string

	// children are made when the first is wanted. missed are the keys that were wanted and are not there.
	children []*Value
	missed   []string
	// asked says that the importer knows this key, and settled that all of it is used or has a note.
	asked, settled bool
	// unread is the reason to give if it, or a known field below it, ends up unused.
	unread string
}

// Path is v's in the user's file.
func (v *Value) Path() string {
	if v.parent == nil {
		return v.root
	}
	switch above := v.parent.Path(); {
	case v.index >= 0:
		return api.ItemPath(above, v.index)
	case v.key == "" || len(v.key) > 80 || strings.ContainsFunc(v.key, needsQuotes):
		return api.KeyPath(above, v.key)
	case above != "":
		return above + "." + v.key
	}
	return v.key
}

func needsQuotes(r rune) bool {
	return r > unicode.MaxASCII || !unicode.In(r, unicode.Letter, unicode.Digit) && r != '_' && r != '-'
}

// Key is v's in its map.
func (v *Value) Key() string { return v.key }

// Node is what stands at v, or nil. Looking at it does not count as using it.
func (v *Value) Node() *yamldoc.Node { return v.node }

// Given reports whether v is there, and is neither null nor empty.
func (v *Value) Given() bool { return !v.node.IsEmpty() }

// Skip accounts for v without a note. It is for what is read elsewhere, or only tells the format.
func (v *Value) Skip() { v.settled = true }

// Get follows keys down through maps.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		v = v.field(key)
	}
	return v
}

// Either returns the first of a field's spellings that is given. The others are ignored.
func (v *Value) Either(keys ...string) *Value {
	spellings := make([]*Value, len(keys))
	for i, key := range keys {
		spellings[i] = v.field(key)
	}
	chosen := First(spellings...)
	for _, other := range spellings {
		if other != chosen {
			other.IfUnread(chosen.key + " is given too, and wins")
		}
	}
	return chosen
}

// First returns the first of the values that is given, or else the very first.
func First(values ...*Value) *Value {
	return values[max(slices.IndexFunc(values, (*Value).Given), 0)]
}

// Absent returns a Value at v's place with nothing in it, to stand for a default.
func (v *Value) Absent() *Value { return &Value{im: v.im, at: v.at, root: v.Path()} }

func (v *Value) field(key string) *Value {
	if field := v.find(key); field != nil {
		field.asked = true
		return field
	}
	if !slices.Contains(v.missed, key) {
		v.missed = append(v.missed, key)
	}
	return &Value{im: v.im, at: v.at, parent: v, key: key, index: -1}
}

func (v *Value) find(key string) *Value {
	fields := v.Fields()
	i := slices.IndexFunc(fields, func(f *Value) bool { return f.key == key })
	if i < 0 && v.im.FoldCase {
		i = slices.IndexFunc(fields, func(f *Value) bool { return strings.EqualFold(f.key, key) })
	}
	if i < 0 {
		return nil
	}
	return fields[i]
}

// Fields returns the entries of a map, in order.
func (v *Value) Fields() []*Value {
	if !v.has(yamldoc.Map) {
		return nil
	}
	if v.children == nil {
		v.im.result.Problems = append(v.im.result.Problems, v.node.RepeatedKeys(v.Path())...)
		v.children = make([]*Value, len(v.node.Fields))
		for i, f := range v.node.Fields {
			v.children[i] = &Value{im: v.im, node: f.Value, at: f.Place(), parent: v, key: f.Key, index: -1}
		}
	}
	return v.children
}

// Items returns those of a list. A lone scalar counts as a list of one.
func (v *Value) Items() []*Value {
	if v.node.Is(yamldoc.Scalar) && v.Given() {
		return []*Value{v}
	}
	if !v.has(yamldoc.List) {
		return nil
	}
	if v.children == nil {
		v.children = make([]*Value, len(v.node.Items))
		for i, item := range v.node.Items {
			v.children[i] = &Value{im: v.im, node: item, at: item.At, parent: v, index: i, asked: true}
		}
	}
	return v.children
}

// has reports whether v is given in the wanted shape, and refuses any other, once.
func (v *Value) has(shape yamldoc.Kind) bool {
	if v.Given() && !v.node.Is(shape) && !v.settled {
		v.Refuse("%v", v.node.Expect(shape))
	}
	return v.Given() && v.node.Is(shape)
}

// Scan reads a scalar into a string, int, bool, netip.Addr or netip.Prefix, and refuses what is not one or is
// an unfilled placeholder. It reports whether it set out.
func (v *Value) Scan(out any) bool {
	if v.Skip(); !v.Given() {
		return false
	}
	err := v.node.Scan(out)
	if err != nil {
		v.Refuse("%v", err)
	}
	return err == nil
}

// Text reads a scalar, which is empty if left out.
func (v *Value) Text() (text string) {
	v.Scan(&text)
	return text
}

// Int reads a whole number.
func (v *Value) Int(otherwise int) int {
	if n := 0; v.Scan(&n) {
		return n
	}
	return otherwise
}

// Bool reads true or false.
func (v *Value) Bool(otherwise bool) bool {
	if b := false; v.Scan(&b) {
		return b
	}
	return otherwise
}

// OneOf reads one of the choices, in any letter case, and refuses all else. The first is the default.
func (v *Value) OneOf(choices ...string) string {
	text := strings.TrimSpace(v.Text())
	i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
	if i < 0 && text != "" {
		v.Refuse("%.80q is not one of: %s%s", text, strings.Join(choices, ", "), suggest.Hint(text, choices))
	}
	return choices[max(i, 0)]
}

// Texts reads a list of words, whether it is a list or one text with commas.
func (v *Value) Texts() []string {
	var words []string
	for _, item := range v.Items() {
		for word := range strings.SplitSeq(item.Text(), ",") {
			if word = strings.TrimSpace(word); word != "" {
				words = append(words, word)
			}
		}
	}
	return words
}

// Expand reads v as the tree that its text stands for, such as JSON inside a string. The tree's fields are
// accounted for like any others, and all stand at v's place.
func (v *Value) Expand(tree *yamldoc.Node) *Value {
	v.Skip()
	expanded := v.im.Open(movedTo(v.at, tree), v.Path())
	expanded.asked = true
	return expanded
}

func movedTo(at yamldoc.Position, n *yamldoc.Node) *yamldoc.Node {
	if n == nil {
		return nil
	}
	moved := &yamldoc.Node{Kind: n.Kind, At: at, Text: n.Text, Plain: n.Plain}
	for _, item := range n.Items {
		moved.Items = append(moved.Items, movedTo(at, item))
	}
	for _, f := range n.Fields {
		moved.Fields = append(moved.Fields, yamldoc.Field{Key: f.Key, At: at, Value: movedTo(at, f.Value)})
	}
	return moved
}
