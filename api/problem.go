package api

import (
	"fmt"
	"strings"
)

// Problem is something wrong with one field of a file.
type Problem struct {
	// File, Line and Column are filled in by whoever read the file.
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// Path is relative to spec, as in "pools[0].flavor", but for apiVersion,
	// kind and metadata. It is empty where no one field is at fault.
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
	// Missing says that something must be added, and that what is there is not wrong.
	Missing bool `json:"missing,omitempty"`
}

func (p Problem) String() string {
	var parts []string
	switch {
	case p.Line > 0:
		parts = append(parts, fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column))
	case p.File != "":
		parts = append(parts, p.File)
	}
	if p.Path != "" {
		parts = append(parts, p.Path)
	}
	return strings.Join(append(parts, p.Message), ": ")
}

// Problems is an error that reports everything found, together.
type Problems []Problem

// Add notes a problem with the field at path.
func (ps *Problems) Add(path, format string, args ...any) {
	*ps = append(*ps, Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}

// Require notes that something must be added at path. A draft may lack it.
func (ps *Problems) Require(path, format string, args ...any) {
	*ps = append(*ps, Problem{Path: path, Message: fmt.Sprintf(format, args...), Missing: true})
}

// Err returns the problems as an error, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}
