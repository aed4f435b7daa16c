package ztp

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// object is a map of data that is passed through. Its values are object, []any, text, numbers, booleans and nil.
type object = map[string]any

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

// objectsAt is get for the maps in a list.
func objectsAt(o object, keys ...string) []object {
	var objects []object
	for _, item := range get[[]any](o, keys...) {
		if inner, ok := item.(object); ok {
			objects = append(objects, inner)
		}
	}
	return objects
}

func textOf(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	return fmt.Sprint(value)
}

// asTexts copies labels or annotations, with each value as text. A map stays one: finishHost spreads it over several keys.
func asTexts(entries object) object {
	texts := make(object, len(entries))
	for key, value := range entries {
		if _, isMap := value.(object); !isMap {
			value = textOf(value)
		}
		texts[key] = value
	}
	return texts
}

func toJSON(value any) string {
	text, _ := json.Marshal(value) // It is plain data.
	return string(text)
}
