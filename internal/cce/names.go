package cce

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

// A CCENode called web owns the nodes web, web-2-4b5e, web-3-4b5e and so on, where the last part is a checksum of
// "web". The names alone say so, since CCE does not promise to show a node's labels or tags again. The checksum
// keeps it from taking a node that someone called web-2.

func nodeName(group string, serial int) string {
	if serial == 1 {
		return group
	}
	sum := sha256.Sum256([]byte(group))
	return fmt.Sprintf("%s-%d-%x", group, serial, sum[:2])
}

// serialOf returns a node's number in the group, or 0 if it is not the group's.
func serialOf(group, name string) int {
	if name == group {
		return 1
	}
	digits, _, _ := strings.Cut(strings.TrimPrefix(name, group+"-"), "-")
	if serial, err := strconv.Atoi(digits); err == nil && serial > 1 && nodeName(group, serial) == name {
		return serial
	}
	return 0
}

// isBatchName reports whether a name looks like one that CCE gives the nodes of a single request for several.
func isBatchName(group, name string) bool {
	suffix, ok := strings.CutPrefix(name, group+"-")
	return ok && len(suffix) == 5 && !strings.Contains(suffix, "-")
}
