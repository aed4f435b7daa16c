package openstack

import (
	"fmt"
	"slices"
	"strings"
)

func first[T any](items []T, wanted func(T) bool) (item T, ok bool) {
	if i := slices.IndexFunc(items, wanted); i >= 0 {
		return items[i], true
	}
	return item, false
}

func filter[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// without returns the items that are not among others.
func without[T comparable](items, others []T) []T {
	unwanted := setOf(others)
	return filter(items, func(item T) bool { return !unwanted[item] })
}

func nonEmpty(texts ...string) []string { return without(texts, []string{""}) }

// distinct keeps the first of each value.
func distinct[T comparable](items []T) []T {
	var kept []T
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			kept, seen[item] = append(kept, item), true
		}
	}
	return kept
}

func sameSet[T comparable](a, b []T) bool { return len(without(a, b))+len(without(b, a)) == 0 }

// joined writes a list for a message.
func joined[T any](items []T) string {
	return strings.Join(each(items, func(item T) string { return fmt.Sprint(item) }), ", ")
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// preferring is a comparison that puts true first.
func preferring(a, b bool) int { return oneIf(b) - oneIf(a) }
