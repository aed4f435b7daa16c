// Package redact makes what machines have printed fit to show and to share.
package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Hidden stands where a secret was.
const Hidden = "[hidden]"

// shortestSecret keeps a password such as "a" from being given away by the holes that it would leave.
const shortestSecret = 4

// A name such as registry_password or client-secret. One that goes on, such as token-file, is not among them.
const secretName = `(?i:password|passwd|secret|token|api[-_]?key)`

// In each shape the first group stays, and the rest goes. They are compiled late, for start-up's sake.
var shapes = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, shape := range []string{
		`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z)`,
		`(` + secretName + `\\?"?(?: ?= ?|": ?))(?:\\?"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?|[^\s"']+)`,
		`(?m)(^[ -]*[\w-]*` + secretName + `: )\S.*`,
		`((?i:Authorization: \w+|X-(?:Auth|Subject)-Token:|Bearer) )[\w.+/=-]{12,}`,
		`()\beyJ[\w-]+\.[\w-]+\.[\w-]+`,   // a service account's token
		`()\b[a-z0-9]{6}\.[a-z0-9]{16}\b`, // a join token
		`()[A-Za-z0-9+/]{100,}=*`,         // a key or user data, in base64
	} {
		all = append(all, regexp.MustCompile(shape))
	}
	return all
})

var urlLogin = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://)[^\s/]+@`) })

// Printable leaves nothing that could steer a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(text, "?")))
}

// Text is Printable, and hides the known secrets and whatever has the shape of one.
func Text(text string, known ...string) string {
	text = Printable(text)
	// The longest go first: one that holds another would no longer be found, and the rest of it would show.
	for _, secret := range slices.SortedFunc(slices.Values(known), func(a, b string) int { return len(b) - len(a) }) {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, Hidden)
		}
	}
	for _, shape := range shapes() {
		text = shape.ReplaceAllString(text, "${1}"+Hidden)
	}
	return urlLogin().ReplaceAllString(text, "${1}"+Hidden+"@")
}
