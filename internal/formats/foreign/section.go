package foreign

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/yamldoc"
)

// Section is a map of the Cluster that is being written. Paths below it are keys joined by dots,
// and the maps on the way are made as they are needed. Each write names the Value that caused it.
type Section struct {
	im   *Import
	node *yamldoc.Node
	path string
}

// Copy uses v as it is: a scalar, a list of scalars, or a map of them such as labels. Its type is checked later, as
// in a file of our own, unless a patch replaces it. Copy does nothing if v is not given, and reports whether it is.
func (s Section) Copy(path string, v *Value) bool {
	if v.Skip(); v.Given() {
		s.put(path, v.node, origin{v, true})
	} else if s.get(path) == nil {
		// If the field turns out to be required, this is where the user would write it.
		s.im.result.origins[s.below(path)] = origin{value: v}
	}
	return v.Given()
}

// Set writes a value that follows from another: a string, a number, an address, or a slice of such.
// An empty string or a nil slice is left out. Set does not count as reading from.
func (s Section) Set(path string, value any, from *Value) {
	if n := nodeOf(reflect.ValueOf(value), from.at); n != nil {
		s.put(path, n, origin{value: from})
		for i := range n.Items {
			s.im.result.origins[api.ItemPath(s.below(path), i)] = origin{value: from}
		}
	}
}

// SetKey writes one entry of a map whose keys are the user's, such as labels.
func (s Section) SetKey(path, key, value string, from *Value) {
	m := s.Section(path, from)
	m.node.Fields = append(m.node.Fields, yamldoc.Field{Key: key, At: from.at, Value: &yamldoc.Node{Kind: yamldoc.Scalar, At: from.at, Text: value}})
	s.im.result.origins[api.KeyPath(m.path, key)] = origin{value: from}
}

// Section returns the map at path, making it if need be.
func (s Section) Section(path string, from *Value) Section {
	return Section{s.im, s.collection(path, yamldoc.Map, from), s.below(path)}
}

// Add appends a map to the list at path.
func (s Section) Add(path string, from *Value) Section {
	n := &yamldoc.Node{Kind: yamldoc.Map, At: from.at}
	return Section{s.im, n, s.append(path, n, from)}
}

// Append is Set for one more item of the list at path.
func (s Section) Append(path string, value any, from *Value) {
	if n := nodeOf(reflect.ValueOf(value), from.at); n != nil {
		s.append(path, n, from)
	}
}

// Need says that path must be filled, and that the file cannot do it. Unless a patch does, convert
// gives a note at from, and the other commands stop. It replaces validation's own word on that field.
func (s Section) Need(path string, from *Value, format string, args ...any) {
	problem := from.problem(format, args...)
	problem.Missing = true
	s.im.result.Needs = append(s.im.result.Needs, Need{s.below(path), problem})
}

// Text returns the scalar that was written at path, if any.
func (s Section) Text(path string) string { return s.get(path).String() }

// Patched returns the scalar that a patch will put at path, if any. It is for a field that others follow from.
func (s Section) Patched(path string) string {
	for _, patch := range slices.Backward(s.im.patches) {
		if n := patch.Get(strings.Split(s.below(path), ".")...); n != nil {
			return n.Text
		}
	}
	return ""
}

func (s Section) get(path string) *yamldoc.Node { return s.node.Get(strings.Split(path, ".")...) }

func (s Section) below(path string) string { return strings.TrimPrefix(s.path+"."+path, ".") }

func (s Section) append(path string, n *yamldoc.Node, from *Value) string {
	list := s.collection(path, yamldoc.List, from)
	itemPath := api.ItemPath(s.below(path), len(list.Items))
	list.Items = append(list.Items, n)
	s.im.result.origins[itemPath] = origin{value: from}
	return itemPath
}

func (s Section) collection(path string, kind yamldoc.Kind, from *Value) *yamldoc.Node {
	n := s.get(path)
	switch {
	case n == nil:
		n = &yamldoc.Node{Kind: kind, At: from.at}
		s.put(path, n, origin{value: from})
	case s.im.result.origins[s.below(path)].verbatim:
		panic("an importer adds to " + s.below(path) + ", which is a part of the user's file")
	}
	return n
}

func (s Section) put(path string, n *yamldoc.Node, from origin) {
	s.im.result.origins[s.below(path)] = from
	if above := yamldoc.Parent(path); above != "" {
		s, path = s.Section(above, from.value), path[len(above)+1:]
	}
	s.node.Fields = slices.DeleteFunc(s.node.Fields, func(f yamldoc.Field) bool { return f.Key == path })
	s.node.Fields = append(s.node.Fields, yamldoc.Field{Key: path, At: from.value.at, Value: n})
}

func nodeOf(value reflect.Value, at yamldoc.Position) *yamldoc.Node {
	if value.Kind() != reflect.Slice {
		if text := fmt.Sprint(value); text != "" {
			return &yamldoc.Node{Kind: yamldoc.Scalar, At: at, Text: text}
		}
		return nil
	}
	if value.IsNil() {
		return nil
	}
	list := &yamldoc.Node{Kind: yamldoc.List, At: at}
	for _, item := range value.Seq2() {
		if n := nodeOf(item, at); n != nil {
			list.Items = append(list.Items, n)
		}
	}
	return list
}
