package yamldoc

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

const plainSample = `# A comment.
---
name: "edge" # another
'#': x
empty:
spec :
  list:
  - a: 1
    b: 'it'
  -   ::/0
  - "say \"x\" \\"
  inner:
      - deep:
          - http://example.net:80/#top
        text: |
          one

            two
          # three

      - |-
        stripped
  last: two words
`

// agrees reports whether the quick way took the text. If it did, the result must be the full parser's.
func agrees(t *testing.T, text string) bool {
	t.Helper()
	got := parseQuickly("f", 0, []byte(text))
	if got == nil {
		return false
	}
	if want, err := Parse("f", strings.NewReader(text)); err != nil || len(want) != 1 || !reflect.DeepEqual(got, want[0]) {
		t.Fatalf("the two ways differ (%v) on:\n%s", err, text)
	}
	return true
}

func quickSample() string { return strings.Replace(plainSample, "'#': x\n", "", 1) }

func TestQuickWayAgreesWithTheParser(t *testing.T) {
	if !agrees(t, quickSample()) || agrees(t, plainSample) {
		t.Fatal("it must take the plain sample, and give up on a quoted key")
	}
	random := rand.New(rand.NewPCG(1, 2))
	parts := append(strings.Fields(`a null ~ : - # | |- > ' " \ [ ] { } , & * ! ? % --- ... <<`), "", "", " ", "  ", "\n", "\n\n", ": ", "- ", " #", "\n  ", "\n  k: v", "\n- ")
	taken := 0
	for range 20_000 {
		text := quickSample()
		for range 1 + random.IntN(3) {
			at := random.IntN(len(text))
			text = text[:at] + parts[random.IntN(len(parts))] + text[min(at+random.IntN(4), len(text)):]
		}
		if agrees(t, text) {
			taken++
		}
	}
	if taken < 2000 {
		t.Errorf("only %d texts were compared", taken)
	}
}

func FuzzQuickWay(f *testing.F) {
	f.Add(quickSample())
	f.Add("a:\n- b: |\n   c\n- 'd'\n")
	f.Fuzz(func(t *testing.T, text string) { agrees(t, text) })
}

func TestStreamKeepsLinesAndGoesOn(t *testing.T) {
	var got []string
	for document, problems := range Stream("f", strings.NewReader("a: 1\n---\n---\na: &x [1]\nb: *x\n--- \r\na: [\n---\n\na: |\n  ---\n----: 1\n")) {
		if problems != nil {
			got = append(got, fmt.Sprint("error ", problems[0].File))
		} else {
			got = append(got, fmt.Sprint(document.Get("a").At, document.Keys()))
		}
	}
	if want := "[{f 1 4} [a] {f 4 4} [a b] error f {f 10 4} [a ----]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
}
