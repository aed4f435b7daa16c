package yamldoc

import (
	"regexp"
	"strings"
	"sync"
)

const unfilled = "%s is a placeholder; fill it in"

// The patterns are compiled on first use, to keep start-up short.
var (
	template    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{[\w .|-]+\}\}|\{%[\w .|=-]+%\}`) })
	placeholder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`<\w[\w ./,:-]*>|\{\{[[:print:]]*?\}\}|\$\{\w[\w:.-]*\}|^\$[A-Z][A-Z0-9_]*$|^(CHANGE|REPLACE)[_-]?ME$`)
	})
)

// findPlaceholder returns the part of a value that a person or a template engine was meant to replace.
// Prose that merely holds one, such as a key's comment or a script, is left alone.
func findPlaceholder(text string) (string, bool) {
	if len(text) > 256 || !strings.ContainsAny(text, "<{$") && !strings.HasSuffix(text, "ME") {
		return "", false
	}
	found := placeholder().FindString(text)
	return found, found != "" && !strings.ContainsAny(placeholder().ReplaceAllString(text, ""), " \t\n")
}
