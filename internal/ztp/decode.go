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
