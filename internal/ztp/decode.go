package ztp

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"kubestead/internal/suggest"
	"kubestead/internal/yamldoc"
)

// The generator's reading differs from yamldoc.Decode's in ways that reach the output, hence this file: a label
// with no value is kept, <this> is text like any other, and yes and no stay words.

// object is a map of data that is passed through. Its values are object, []any, text, numbers, booleans and nil.
type object = map[string]any

// layout is a struct's keys, each with its field.
type layout struct {
	keys      []string
	fields    [][]int
	omitEmpty []bool
}

var layouts sync.Map

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, omitEmpty := strings.Cut(field.Tag.Get("key"), ","); key != "" {
			l.keys, l.fields, l.omitEmpty = append(l.keys, key), append(l.fields, field.Index), append(l.omitEmpty, omitEmpty)
		}
	}
	layouts.Store(t, l)
	return l
}

// decode fills v, and goes on after a problem.
func (r *report) decode(p *place, v reflect.Value) {
	wanted := yamldoc.Scalar
	switch v.Kind() {
	case reflect.Struct, reflect.Map:
		wanted = yamldoc.Map
	case reflect.Slice:
		wanted = yamldoc.List
	}
	switch n := p.node; {
	case n.Is(yamldoc.Null):
	case wanted == yamldoc.List && n.Kind != yamldoc.Map:
		size := len(n.Elements())
		v.Set(reflect.MakeSlice(v.Type(), size, size))
		for i, item := range p.items() {
			if !item.isGiven() {
				r.fail(item, "is empty; fill it in or remove it")
			}
			r.decode(item, v.Index(i))
		}
	case wanted == yamldoc.Scalar && n.Kind != wanted:
		r.fail(p, "takes a single value; if this is JSON, put it in single quotes")
	case wanted != n.Kind:
		shapes := [...]string{yamldoc.Scalar: "a single value", yamldoc.List: "a list", yamldoc.Map: "keys with values"}
		r.fail(p, "takes %s, not %s", shapes[wanted], shapes[n.Kind])
	case wanted == yamldoc.Scalar:
		r.decodeScalar(p, v)
	case len(n.Fields) == 0:
	case v.Type() == reflect.TypeFor[object]():
		v.Set(reflect.ValueOf(r.untyped(p)))
	default:
		r.decodeFields(p, v)
	}
}

func (r *report) decodeFields(p *place, v reflect.Value) {
	r.checkKeys(p)
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMapWithSize(v.Type(), len(p.node.Fields)))
		for _, f := range p.node.Fields {
			value := reflect.New(v.Type().Elem()).Elem()
			r.decode(p.child(f), value)
			v.SetMapIndex(reflect.ValueOf(f.Key), value)
		}
		return
	}
	l := layoutOf(v.Type())
	for _, f := range p.node.Fields {
		if i := slices.Index(l.keys, f.Key); i >= 0 {
			r.decode(p.child(f), v.FieldByIndex(l.fields[i]))
		} else {
			r.warn(p.child(f), "is no key of a SiteConfig, and is ignored%s", r.hint(f.Key, l.keys))
		}
	}
}

// mostHints bounds the search for near words in files that are all mistakes.
const mostHints = 200

func (r *report) hint(word string, known []string) string {
	if len(r.findings) > mostHints {
		return ""
	}
	return suggest.Hint(word, known)
}

func (r *report) checkKeys(p *place) {
	for _, f := range p.node.Shadowed {
		r.fail(p.child(f), "this key is given again further down; keep one")
	}
}

func (r *report) decodeScalar(p *place, v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		truth, err := p.node.Bool()
		if err != nil {
			r.fail(p, "%v", err)
		}
		v.SetBool(truth)
	case reflect.Int:
		number, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimSpace(p.text()), ".0"), 10, 32)
		if err != nil {
			r.fail(p, "%.80q is not a whole number", p.text())
		}
		v.SetInt(number)
	default:
		r.checkEncoding(p)
		v.SetString(p.text())
	}
}

func (r *report) checkEncoding(p *place) {
	if strings.Contains(p.text(), string(utf8.RuneError)) {
		r.fail(p, "has bytes that are not UTF-8; save the file as UTF-8")
	}
}

func (r *report) untyped(p *place) any {
	switch n := p.node; {
	case n.Is(yamldoc.Map):
		r.checkKeys(p)
		values := make(object, len(n.Fields))
		for _, f := range n.Fields {
			values[f.Key] = r.untyped(p.child(f))
		}
		return values
	case n.Is(yamldoc.List):
		values := make([]any, len(n.Items))
		for i := range values {
			values[i] = r.untyped(p.item(i))
		}
		return values
	}
	r.checkEncoding(p)
	return scalar(p.node)
}

// scalar gives a value its type in YAML 1.2, but that 0644 is octal.
func scalar(n *yamldoc.Node) any {
	switch {
	case n.Is(yamldoc.Null):
		return nil
	case !n.Plain:
		return n.Text
	}
	switch n.Text {
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	}
	if strings.IndexAny(n.Text, "+-.0123456789") != 0 || strings.ContainsAny(n.Text, ":/") {
		return n.Text
	}
	digits := strings.ReplaceAll(n.Text, "_", "")
	if whole, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return whole
	}
	if number, err := strconv.ParseFloat(digits, 64); err == nil && !math.IsInf(number, 0) && !strings.ContainsAny(digits, "xX") {
		return number
	}
	return n.Text
}

// dataOf turns a part of the model into data.
func dataOf(v reflect.Value) any {
	switch v.Kind() {
	case reflect.Int:
		return v.Int()
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = dataOf(v.Index(i))
		}
		return items
	case reflect.Map:
		if v.Type() == reflect.TypeFor[object]() {
			break
		}
		values := make(object, v.Len())
		for key, value := range v.Seq2() {
			values[key.String()] = dataOf(value)
		}
		return values
	case reflect.Struct:
		l, values := layoutOf(v.Type()), object{}
		for i, key := range l.keys {
			if field := v.FieldByIndex(l.fields[i]); !l.omitEmpty[i] || !isEmpty(field) {
				values[key] = dataOf(field)
			}
		}
		return values
	}
	return v.Interface()
}

func isEmpty(v reflect.Value) bool {
	return !v.IsValid() || v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0
}

// given turns the values of o into data, and leaves out the empty ones. A map that was made stays, even if empty.
func given(o object) object {
	for key, value := range o {
		if v := reflect.ValueOf(value); isEmpty(v) {
			delete(o, key)
		} else if v.Kind() != reflect.String {
			o[key] = dataOf(v)
		}
	}
	return o
}

// get follows keys down through maps.
func get[T any](o object, keys ...string) T {
	var value any = o
	for _, key := range keys {
		inner, _ := value.(object)
		value = inner[key]
	}
	typed, _ := value.(T)
	return typed
}

// mapAt is get for a map that is about to be changed, and makes it if need be.
func mapAt(o object, keys ...string) object {
	for _, key := range keys {
		inner, _ := o[key].(object)
		if inner == nil {
			inner = object{}
			o[key] = inner
		}
		o = inner
	}
	return o
}
