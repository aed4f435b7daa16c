package magnum

import (
	"maps"
	"slices"
	"strings"
)

// Labels configure Magnum's driver. Magnum keeps each value as text.
type Labels map[string]string

// has reports whether the label has this value. Magnum keeps a boolean as True, and its drivers read true alike.
func (l Labels) has(key, value string) bool {
	own, found := l[key]
	return found && (own == value || strings.EqualFold(own, value) && slices.Contains([]string{"true", "false"}, strings.ToLower(value)))
}

// missing lists the keys of wanted that l lacks, or has with another value.
func (l Labels) missing(wanted Labels) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(wanted)), func(key string) bool { return l.has(key, wanted[key]) })
}

// differences lists the keys to add, change or remove. It has no values, since some labels are passwords.
func (l Labels) differences(wanted Labels) []string {
	keys := slices.Concat(l.missing(wanted), wanted.missing(l))
	slices.Sort(keys)
	return slices.Compact(keys)
}
