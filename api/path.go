package api

import (
	"fmt"
	"strconv"
)

// ItemPath is the path of a list's item, as in zones[0].
func ItemPath(list string, i int) string { return list + "[" + strconv.Itoa(i) + "]" }

// KeyPath is the path of a map's entry, as in labels["tier"].
func KeyPath(path, key string) string { return fmt.Sprintf("%s[%.320q]", path, key) }
