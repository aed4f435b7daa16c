package yamldoc

import (
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/suggest"
)

// Report is what Decode found. Paths start at the document's root, as in spec.pools[0].labels["tier"].
type Report struct {
	// Problems are the values that could not be used, and the repeated keys.
	Problems api.Problems
	// Unknown are the keys that the struct has no field for.
	Unknown api.Problems

	positions map[string]Position
	spoiled   map[string]bool
	empty     map[string]bool
}

// Decode fills the struct that out points to, by its json tags, and goes on after a problem.
// A null leaves its field alone, and an empty list gives a slice that is empty but not nil.
func Decode(n *Node, out any) *Report {
	d := decoder{
		Report:  &Report{positions: map[string]Position{}, spoiled: map[string]bool{}, empty: map[string]bool{}},
		layouts: map[reflect.Type]layout{},
		file:    n.At.File,
	}
	d.decode(Field{At: n.At, Value: n}, reflect.ValueOf(out).Elem(), "")
	return d.Report
}

// Has reports whether the document gave a value for path.
func (r *Report) Has(path string) bool {
	_, ok := r.positions[path]
	return ok
}

// Len counts the values that were decoded.
func (r *Report) Len() int { return len(r.positions) }

// Filled is Has, less an empty text, list or map.
func (r *Report) Filled(path string) bool { return r.Has(path) && !r.empty[path] }

// Position returns where path stands, or else its nearest ancestor.
func (r *Report) Position(path string) Position {
	for path != "" && !r.Has(path) {
		path = Parent(path)
	}
	return r.positions[path]
}

// Spoiled reports whether path is empty only because of something that the report already says.
func (r *Report) Spoiled(path string) bool {
	for path != "" && !r.spoiled[path] {
		path = Parent(path)
	}
	return r.spoiled[path]
}

// Parent is the path of the map or list that holds path.
func Parent(path string) string { return path[:max(strings.LastIndexAny(path, ".["), 0)] }

func child(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

type decoder struct {
	*Report
	layouts map[reflect.Type]layout
	// file is that of the root, and not of a patch over it.
	file string
}

// layout is a struct's keys, each with the index of its field.
type layout struct {
	keys   []string
	fields [][]int
}

func (d *decoder) layoutOf(t reflect.Type) layout {
	l, known := d.layouts[t]
	if known {
		return l
	}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			l.keys, l.fields = append(l.keys, key), append(l.fields, field.Index)
		}
	}
	d.layouts[t] = l
	return l
}

func (d *decoder) refuse(at Position, path, format string, args ...any) {
	d.Problems = append(d.Problems, at.Problem(path, format, args...))
	d.spoiled[path] = true
}

func (d *decoder) decode(f Field, v reflect.Value, path string) {
	n := f.Value
	if n.Is(Null) {
		return
	}
	at := f.Place()
	d.positions[path] = at
	if n.IsEmpty() {
		d.empty[path] = true
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	name, isPlaceholder := findPlaceholder(n.Text)
	// Any characters may be part of a password, which must not be quoted back.
	isPlaceholder = isPlaceholder && (f.Key != "password" || name == n.Text)
	wanted := shapeOf(v)
	switch {
	case isPlaceholder:
		d.refuse(at, path, unfilled, name)
	case wanted == List && !n.Is(Map):
		d.list(n, v, path)
	case wanted != n.Kind:
		d.refuse(at, path, "%v", n.Expect(wanted))
	case v.Type() == reflect.TypeFor[map[string]any]():
		v.Set(reflect.ValueOf(d.untyped(n, path)))
	case wanted == Map:
		d.fields(n, v, path)
	default:
		if err := setScalar(n, v); err != nil {
			d.refuse(at, path, "%v", err)
		}
	}
}

func shapeOf(v reflect.Value) Kind {
	switch {
	case v.Type() == reflect.TypeFor[netip.Addr](), v.Type() == reflect.TypeFor[netip.Prefix]():
		return Scalar
	case v.Kind() == reflect.Struct, v.Kind() == reflect.Map:
		return Map
	case v.Kind() == reflect.Slice:
		return List
	}
	return Scalar
}

func (d *decoder) list(n *Node, v reflect.Value, path string) {
	items := n.Elements()
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		itemPath := api.ItemPath(path, i)
		if item.Is(Null) {
			d.refuse(item.At, itemPath, "is empty; fill it in or remove it")
		}
		d.decode(Field{At: item.At, Value: item}, v.Index(i), itemPath)
	}
}

// RepeatedKeys has a problem for each key that the map at path gives twice.
func (n *Node) RepeatedKeys(path string) (problems api.Problems) {
	if len(n.Shadowed) > 0 {
		index := indexByKey(n.Fields)
		for _, f := range n.Shadowed {
			last := n.Fields[index[f.Key]].At
			problems = append(problems, last.Problem(path, "the key %.80q is on line %d too; keep one", f.Key, f.At.Line))
		}
	}
	return problems
}

func (d *decoder) fields(n *Node, v reflect.Value, path string) {
	d.Problems = append(d.Problems, n.RepeatedKeys(path)...)
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMapWithSize(v.Type(), len(n.Fields)))
		for _, f := range n.Fields {
			// A null is how a patch takes an entry out. In the file itself, it is how people write a label without a value.
			if !f.Value.Is(Null) || f.At.File == d.file && v.Type().Elem().Kind() == reflect.String {
				value, keyPath := reflect.New(v.Type().Elem()).Elem(), api.KeyPath(path, f.Key)
				d.decode(f, value, keyPath)
				d.positions[keyPath] = f.At
				v.SetMapIndex(reflect.ValueOf(f.Key), value)
			}
		}
		return
	}
	l := d.layoutOf(v.Type())
	for _, f := range n.Fields {
		if i := slices.Index(l.keys, f.Key); i >= 0 {
			d.decode(f, v.FieldByIndex(l.fields[i]), child(path, f.Key))
		}
	}
	for _, f := range n.Fields {
		if !slices.Contains(l.keys, f.Key) {
			d.unknown(f, l.keys, path)
		}
	}
}

// mostHints bounds the search for near keys in a file that is all mistakes.
const mostHints = 200

func (d *decoder) unknown(f Field, known []string, path string) {
	hint := ""
	if len(d.Unknown) < mostHints {
		hint = "; the keys here are " + strings.Join(known, ", ")
		if nearest, ok := suggest.Nearest(f.Key, known); ok {
			hint = suggest.Hint(f.Key, known)
			if meant := child(path, nearest); !d.Has(meant) {
				d.spoiled[meant] = true
			}
		}
	}
	d.Unknown = append(d.Unknown, f.At.Problem(path, "unknown key %.80q%s", f.Key, hint))
}
