package openstack

import (
	"cmp"
	"fmt"
	"slices"

	"kubestead/internal/openstack/rest"
	"kubestead/internal/suggest"
)

func byID[T rest.Object](objects []T, id string) (T, bool) {
	return first(objects, func(o T) bool { return o.Head().ID == id })
}

func indexByID[T rest.Object](objects []T) map[string]T {
	index := make(map[string]T, len(objects))
	for _, o := range objects {
		index[o.Head().ID] = o
	}
	return index
}

func idsOf[T rest.Object](objects []T) []string {
	return each(objects, func(o T) string { return o.Head().ID })
}

// lookUp finds the one object that a file's name or ID means.
func lookUp[T rest.Object](kind, ref string, among []T) (none T, _ error) {
	if object, ok := byID(among, ref); ok {
		return object, nil
	}
	named := filter(among, func(o T) bool { return o.Head().Name == ref && ref != "" })
	switch len(named) {
	case 0:
		return none, missing(kind, ref, each(among, func(o T) string { return nameOrID(o) }))
	case 1:
		return named[0], nil
	}
	return none, fmt.Errorf("the cloud has %d %ss named %q; give one by its ID: %s",
		len(named), kind, ref, joined(idsOf(named)))
}

// missing offers the nearest name, or else all of a few.
func missing(kind, ref string, known []string) error {
	const few = 8
	hint := suggest.Hint(ref, known)
	if known = distinct(slices.Sorted(slices.Values(known))); hint == "" && len(known) > 0 && len(known) <= few {
		hint = "; it has " + joined(known)
	}
	return fmt.Errorf("the cloud has no %s %q%s", kind, ref, hint)
}

// resolve is lookUp that blames a field of the file.
func (p *planner) resolve[T rest.Object](path, kind, ref string, among []T) (T, bool) {
	object, err := lookUp(kind, ref, among)
	if err != nil {
		p.refuse(path, "%v", err)
	}
	return object, err == nil
}

// called is how a message refers to an object.
func called(o rest.Object) string { return fmt.Sprintf("%q", nameOrID(o)) }

func nameOrID(o rest.Object) string { return cmp.Or(o.Head().Name, o.Head().ID) }
