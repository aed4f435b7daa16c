// Package awkward gives tests text that a shell, systemd, YAML, TOML or INI would rather read as something else.
package awkward

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// The commands among these only print, so a test that fails does no harm.
var pieces = []string{
	"a", "no", "null", "~", "0o17", "1e3", "1:30", "2001-02-03", "<<", "=", "---", "...", "- ", ": ", " #", "? ", "&a", "*a", "!!str", "|", ">",
	" ", "\t", "\n", "\r", "'", `"`, "`", `\`, `\n`, `\u0041`, "'''", `"""`, ",", ";", "#", "[", "]", "{", "}", "(", ")", "<", "&", "*", "@", "/",
	"$", "$$", "$HOME", "${HOME}", "$(HOME)", "$(echo x)", "`echo x`", "; echo x", "%", "%s", "%h", "%41", "{{ x }}",
	"é", "東", "😀", "\u00a0", "\u0085", "\u2028", "\ufeff", "\uffff", "\x00", "\x1b", "\x7f",
}

// Texts returns each piece alone, and then so many mixtures of them. They are the same every time.
func Texts(mixtures int) []string {
	random := rand.New(rand.NewPCG(1, 1))
	texts := slices.Clone(pieces)
	for range mixtures {
		var text strings.Builder
		for range 2 + random.IntN(4) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		texts = append(texts, text.String())
	}
	return texts
}
