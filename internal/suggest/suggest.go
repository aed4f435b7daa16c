// Package suggest finds what a mistyped word was meant to be.
package suggest

import (
	"fmt"
	"strings"
)

// longestWord bounds the cost of a comparison; nobody mistypes anything longer.
const longestWord = 256

// Nearest returns the known word that is closest to word, if one is close
// enough to be a likely slip. Case is ignored, and the first of equals wins.
// Where none is, it settles for the shortest that contains word.
func Nearest(word string, known []string) (string, bool) {
	if word == "" || len(word) > longestWord {
		return "", false
	}
	lower := strings.ToLower(word)
	typed := []rune(lower)
	nearest, least := "", (len(typed)+1)/3+1
	containing := ""
	for _, k := range known {
		candidate := strings.ToLower(k)
		if d := distance(typed, []rune(candidate)); d < least {
			nearest, least = k, d
		}
		if len(typed) > 2 && strings.Contains(candidate, lower) && (containing == "" || len(k) < len(containing)) {
			containing = k
		}
	}
	if nearest == "" {
		nearest = containing
	}
	return nearest, nearest != ""
}

// Hint is the end of an error message: `; did you mean "x"?`, or nothing.
func Hint(word string, known []string) string {
	if nearest, ok := Nearest(word, known); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// distance counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			substitute := last[j]
			if a[i] != b[j] {
				substitute++
			}
			row[j+1] = min(substitute, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
