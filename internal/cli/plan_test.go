package cli

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

// picture is what a reader sees of an SVG: the lines in each box, by the box's first.
type picture map[string][]string

func drawn(t *testing.T) picture {
	t.Helper()
	var out, notes strings.Builder
	if code := Main(t.Context(), strings.Fields("plan --until infrastructure -o svg"), strings.NewReader(""), &out, &notes); code != 0 {
		t.Fatalf("exit %d: %s", code, &notes)
	}
	var svg struct {
		Boxes []struct {
			Lines []string `xml:"text"`
		} `xml:"g"`
	}
	if err := xml.Unmarshal([]byte(out.String()), &svg); err != nil {
		t.Fatalf("%v in:\n%s", err, &out)
	}
	p := picture{}
	for _, box := range svg.Boxes {
		p[box.Lines[0]] = box.Lines[1:]
	}
	return p
}

func (p picture) shows(t *testing.T, title string, lines ...string) {
	t.Helper()
	got, found := p[title]
	if !found || slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(strings.Join(got, "\n"), line) }) {
		t.Errorf("no box %q with %q in %q", title, lines, p)
	}
}

func TestThePictureMarksWhatChanges(t *testing.T) {
	newcomer(t)
	expectOutput(t, 0, initLine) // for its SSH key
	pool := func(settings string) {
		writeFile(t, "cluster.yaml", smallest+"  pools: [{name: w, flavor: m1.large, "+settings+"}]\n")
	}
	pool("count: 2")
	p := drawn(t)
	p.shows(t, "+ demo-cp-1", "m1.xlarge")
	p.shows(t, "+ API :6443", "Octavia", "a new floating IP")
	p.shows(t, "+ Network: demo · 10.0.0.0/16")
	p.shows(t, "+ Router")

	expectOutput(t, 0, "apply --yes --until infrastructure")
	pool("count: 1")
	p = drawn(t)
	p.shows(t, "demo-w-1", "10.0.")
	p.shows(t, "- demo-w-2")
	p.shows(t, "API :6443", "floating IP 203.0.113.")

	pool("count: 9")
	drawn(t).shows(t, "+ 7 nodes, m1.large", "from demo-w-3", "to demo-w-9")
	expectOutput(t, exitPending, "plan --until infrastructure -o svg --check", "<svg")
	expectOutput(t, exitUsage, "status -o svg", "text or json")
}
