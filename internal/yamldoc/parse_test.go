package yamldoc

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func parse(t *testing.T, text string) *Node {
	t.Helper()
	documents, err := Parse("f", strings.NewReader(text))
	if err != nil || len(documents) != 1 {
		t.Fatalf("%q gave %d documents and %v", text, len(documents), err)
	}
	return documents[0]
}

// show writes a tree on one line.
func show(n *Node) string {
	var parts []string
	for _, item := range n.Items {
		parts = append(parts, show(item))
	}
	for _, f := range n.Fields {
		parts = append(parts, f.Key+":"+show(f.Value))
	}
	inner := strings.Join(parts, " ")
	return [...]string{Null: "null", Scalar: n.Text, List: "[" + inner + "]", Map: "{" + inner + "}"}[n.Kind]
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"[1.30, 010, 1e3, 2020-01-01, no, ~, '~', !!str null]":                  "[1.30 010 1e3 2020-01-01 no null ~ null]",
		"---\n# nothing\n---\na: 1\n...\n---\n":                                 "{a:1}",
		"- &x {a: 1, b: 1}\n- &y {b: 2, c: 2}\n- {<<: [*x, *y], a: 3, '<<': 4}": "[{a:1 b:1} {b:2 c:2} {a:3 <<:4 b:1 c:2}]",
		"{\n\t\"a\":\t\"\\/\\ud83d\\ude00 \\\\ud83d\\\\ude00\"\n}":              `{a:/😀 \ud83d\ude00}`,
		"a:\t1\t# caf\xe9": "{a:1}",
		"a: {{ name }}":    "{a:{{ name }}}",
	} {
		if got := show(parse(t, text)); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	laughs, chain := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n", "a0: &a0 x\n"
	for i := 1; i < 200; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
		chain += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i, i-1)
	}
	for _, c := range [][2]string{
		{"a:\n\tb: 1", "f:2:1: this line is indented with a tab"},
		{"a:\n  b: 1\n\tc: 1", "f:3:1: this line is indented with a tab"},
		{"a: 1\n b: 2", "f:2:3: not valid YAML: a key cannot start here"},
		{"a: \"x\nb: 1\n", "that starts on line 1"},
		{"a: 1\nb: {{ name }}-x", "f:2:14: {{ name }} is a placeholder"},
		{"a: 1\né: \x00", "f:2:4: has the control character U+0000"},
		{"a:\u00a01\nb: 2", "no-break space"},
		{"```yaml\na: 1\n```", "f:1:1: not valid YAML: remove this line"},
		{"a: @b", "f:1:4: not valid YAML: put quotes around"},
		{"a: &a [*a]", "f:1:8: this alias is inside"},
		{"a: *b", "f:1:4: this alias has no anchor"},
		{"a: !vault x", "f:1:4: this YAML tag is not supported"},
		{"<<: x", "merges only a map"},
		{"[a]: 1", "a key must be text"},
		{laughs, "f:6:"},
		{"- &a " + strings.Repeat("x", 1<<20) + strings.Repeat("\n- *a", 16), "with its aliases written out"},
		{chain, "f:101:14: is nested deeper than the limit of 100"},
		{strings.Repeat("[", 200) + strings.Repeat("]", 200), "nested deeper"},
		{strings.Repeat("[", 100_000), "nested deeper"},
		{"[" + strings.Repeat("1,", MaxValues) + "]", "f: has more than the limit of 1000000 values"},
		{strings.Repeat("#", maxBytes+1), "f: is larger than the limit of 16 MiB"},
	} {
		if _, err := Parse("f", strings.NewReader(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.40q:\n got %v\nwant %s", c[0], err, c[1])
		}
	}
}

func TestOverlay(t *testing.T) {
	const before = "{m: {a: 1, b: 1}, l: [1, 2], hosts: [{id: x, a: 1}, {id: y, a: 1}]}"
	base := parse(t, before)
	for over, want := range map[string]string{
		"{m: {b: 2, c: 2}, l: [3]}":            "{m:{a:1 b:2 c:2} l:[3] hosts:[{id:x a:1} {id:y a:1}]}",
		"{hosts: [{id: z}, {id: y, b: 2}]}":    "{m:{a:1 b:1} l:[1 2] hosts:[{id:x a:1} {id:y a:1 b:2} {id:z}]}",
		"{m: {a: null}, l: null, hosts: [], }": "{m:{a:null b:1} l:null hosts:[]}",
	} {
		if got := show(Overlay(base, parse(t, over), Rules{MergeBy: map[string]string{"hosts": "id"}})); got != want {
			t.Errorf("%s:\n got %s\nwant %s", over, got, want)
		}
	}
	if !reflect.DeepEqual(base, parse(t, before)) {
		t.Error("the base was changed")
	}
}

func TestDecodeScalars(t *testing.T) {
	type scalars struct {
		Flags   []bool   `json:"flags"`
		Numbers []int    `json:"numbers"`
		Texts   []string `json:"texts"`
	}
	var got scalars
	report := Decode(parse(t, `{flags: [True, "yes", OFF], numbers: ["3", 3.0, +3], texts: [True, "True", 1.30, "key <ann>", "a<b"]}`), &got)
	want := scalars{[]bool{true, true, false}, []int{3, 3, 3}, []string{"true", "True", "1.30", "key <ann>", "a<b"}}
	if report.Problems != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v and %v", got, report.Problems)
	}
	for _, text := range []string{"<your image>", "'{{ image }}'", "{{ image }}", "${IMAGE}", "$IMAGE", "CHANGEME", "img-<version>"} {
		if report := Decode(parse(t, "texts: "+text), &got); !strings.Contains(report.Problems.Error(), "f:1:8: texts: ") {
			t.Errorf("%s was not taken for a placeholder: %v", text, report.Problems)
		}
	}
}
