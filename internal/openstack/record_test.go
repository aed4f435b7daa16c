package openstack

import (
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"kubestead/internal/facts"
	"kubestead/sandbox/cloudsim"
)

// fill gives every field a value of its own, so that one that the format forgets is noticed.
func fill(v reflect.Value, next *int) {
	*next++
	switch {
	case v.Type() == reflect.TypeFor[netip.Prefix]():
		v.Set(reflect.ValueOf(netip.MustParsePrefix(fmt.Sprintf("fd12:3456:789a:bcde:f012:3456:789a:%d/128", 1000+*next))))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, next)
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), next)
		fill(v.Index(1), next)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(*next))
	default:
		v.SetString(fmt.Sprintf("%032d", *next)) // as long as the longest, the CA's fingerprint
	}
}

func TestRecordKeepsEveryField(t *testing.T) {
	w := anyCloud(t, cloudsim.Options{})
	w.Cleanup(func() { w.check(w.destroy(w.demo)) })
	must(w.api.Groups.Create(w.Context(), map[string]string{"name": w.demo, "description": mark{cluster: w.demo, resource: theNodes}.String()}))
	var full facts.Record
	fill(reflect.ValueOf(&full).Elem(), new(int))
	for _, want := range []facts.Record{full, {UID: "1"}} {
		w.check(w.SaveRecord(w.Context(), w.demo, want))
		if got, ok := w.inventory().Record(); !ok || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	w.contains(w.SaveRecord(w.Context(), w.demo, facts.Record{UID: strings.Repeat("x", 57)}), "longer than a tag's 60 characters")
}

func TestUnreadableRecordAllowsOnlyDestroy(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	before, file := w.contents(), w.file()
	w.apply(file)
	w.join()
	for want, tags := range map[string][]string{
		"use a newer kubestead":         {formatKey + "=2"},
		`the tag "port"`:                {formatKey + "=1", "port=x"},
		"that hold its record are gone": {},
	} {
		w.check(w.api.SetGroupTags(w.Context(), w.one(w.inventory().groups, theNodes).ID, tags))
		_, _, err := w.plan(file)
		w.contains(err, want)
	}
	w.check(w.destroy(w.demo))
	w.unchanged(before)
}
