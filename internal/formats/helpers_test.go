package formats

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// foreignSamples are our own files in other products' formats, by name.
func foreignSamples(t testing.TB) map[string]string {
	samples := map[string]string{}
	for _, name := range []string{"bmctl.yaml", "install-config.yaml", "magnum.yaml"} {
		for _, dir := range []string{"testdata", "../../examples/import"} {
			samples[filepath.Base(dir)+"/"+name] = readFile(t, filepath.Join(dir, name))
		}
	}
	return samples
}

// draftsOf converts a text, which messages call "in", with the documents of a patch.
func draftsOf(text string, patch ...string) ([]*Document, error) {
	source := Source{File: "in", Text: text + "\n"}
	if len(patch) > 0 {
		source.Patch, source.Stdin = "-", strings.NewReader(strings.Join(patch, "\n---\n"))
	}
	file, err := Read(source)
	if err != nil {
		return nil, err
	}
	return file.Drafts()
}

func draftOf(t testing.TB, text string, patch ...string) *Document {
	t.Helper()
	drafts, err := draftsOf(text, patch...)
	if err != nil || len(drafts) != 1 {
		t.Fatalf("got %d drafts and\n%v\nfrom\n%s", len(drafts), err, text)
	}
	return drafts[0]
}

// changed replaces texts, each of which must be there.
func changed(t testing.TB, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			t.Fatalf("there is no %q to replace", pairs[i])
		}
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	return text
}

// wantFields takes lines of "PATH = JSON", with paths under spec such as pools.0.count. A missing field is null.
func wantFields(t *testing.T, d *Document, lines string) {
	t.Helper()
	var spec any
	text, _ := json.Marshal(d.Cluster.Spec)
	if err := json.Unmarshal(text, &spec); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		path, wantText, _ := strings.Cut(strings.TrimSpace(line), " = ")
		got := spec
		for key := range strings.SplitSeq(path, ".") {
			if list, isList := got.([]any); isList {
				i, _ := strconv.Atoi(key)
				got = append(list, nil)[min(i, len(list))]
			} else {
				fields, _ := got.(map[string]any)
				got = fields[key]
			}
		}
		var want any
		if err := json.Unmarshal([]byte(wantText), &want); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if asJSON(got) != asJSON(want) {
			t.Errorf("%s is %s, want %s", path, asJSON(got), wantText)
		}
	}
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func wantNotes(t *testing.T, d *Document, starts ...string) {
	t.Helper()
	var all string
	for _, note := range d.Notes {
		all += fmt.Sprintf("\n%s: %s: %s", note.Path, note.Kind, note.Message)
	}
	for _, start := range starts {
		if !strings.Contains(all, "\n"+start) {
			t.Errorf("no note %q among%s", start, all)
		}
	}
}

// refusals maps what to replace in a text, as "OLD => NEW", to the start of the one problem that results.
type refusals map[string]string

func (r refusals) check(t *testing.T, text string) {
	t.Helper()
	for edit, want := range r {
		_, err := draftsOf(changed(t, text, strings.Split(edit, " => ")...))
		wantProblems(t, err, want)
	}
}
