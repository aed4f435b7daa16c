package redact

import (
	"strings"
	"testing"
)

func TestSecretsGoAndTheRestStays(t *testing.T) {
	for text, want := range map[string]string{
		"a\n-----BEGIN EC PRIVATE KEY-----\nMHc\n-----END EC PRIVATE KEY-----\nb": "a\n[hidden]\nb",
		"cut: -----BEGIN OPENSSH PRIVATE KEY-----\nb3Bl":                          "cut: [hidden]",
		"curl: (5) bad proxy 'http://ann:p@ss'@proxy:3128/'":                      "curl: (5) bad proxy 'http://[hidden]@proxy:3128/'",
		`application-credential-secret = "a \" b" region=one`:                     "application-credential-secret = [hidden] region=one",
		`{"password":"hunter two","user":"ann"}`:                                  `{"password":[hidden],"user":"ann"}`,
		"--client-secret=s3 --v=2":                                                "--client-secret=[hidden] --v=2",
		"keys:\n  - secret: c2VjcmV0\nnext":                                       "keys:\n  - secret: [hidden]\nnext",
		"with X-Auth-Token: gAAAAABlongenough, done":                              "with X-Auth-Token: [hidden], done",
		"as eyJhbGc.eyJzdWI.c2ln and abcdef.0123456789abcdef":                     "as [hidden] and [hidden]",
		"data " + strings.Repeat("QUJD", 60) + "== end":                           "data [hidden] end",
		"login with open sesame failed":                                           "login with [hidden] failed",
		"\x1b[0;32m  OK  \x1b[0m Started\r\n\x1b]0;title\x07\x08next":             "  OK   Started\nnext",
	} {
		if got := Text(text, "open sesame", "a", ""); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestOrdinaryLogsAreLeftAlone(t *testing.T) {
	for _, text := range []string{
		"failed to get token: connection refused",
		`secret "cloud-config" not found`,
		"--token-auth-file=/etc/tokens.csv",
		"pulling https://registry.k8s.io/v2/pause@sha256:" + strings.Repeat("0f", 32),
	} {
		if got := Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestASecretThatHoldsAnotherGoesWhole(t *testing.T) {
	if got, want := Text("tried admin, then admin-x7Kq9", "admin", "admin-x7Kq9"), "tried [hidden], then [hidden]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
