// Package home expands the ~ of paths that no shell has seen.
package home

import (
	"path/filepath"
	"strings"
)

// Expand replaces a leading ~ with dir, the user's home. Without one, the path stays as it is.
func Expand(path, dir string) string {
	if dir != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(dir, path[1:])
	}
	return path
}
