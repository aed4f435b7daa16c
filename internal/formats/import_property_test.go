package formats

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"go.yaml.in/yaml/v4"
	textunicode "golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"kubestead/api"
	"kubestead/internal/formats/foreign"
)

// convertible returns the samples, and the corpus if there is one, less the files that are refused.
func convertible(t *testing.T, moreFormats ...string) map[string]string {
	files := foreignSamples(t)
	for _, format := range append(moreFormats, "bmctl", "install-config", "magnum") {
		maps.Copy(files, corpus(t, format))
	}
	maps.DeleteFunc(files, func(_, text string) bool { _, err := draftsOf(text); return err != nil })
	return files
}

// written is what convert prints.
func written(t rapid.TB, drafts []*Document) string {
	var out strings.Builder
	for _, d := range drafts {
		out.WriteString("---\n")
		if err := WriteYAML(&out, d.Object); err != nil {
			t.Fatal(err)
		}
	}
	return out.String()
}

// checkAnyImport holds for all input: it gives problems that can be shown, or drafts that convert to themselves.
func checkAnyImport(t rapid.TB, text string) {
	drafts, err := draftsOf(text)
	said, _ := errors.AsType[api.Problems](err)
	if err != nil && len(said) == 0 {
		t.Fatalf("%q gave %#v", text, err)
	}
	for _, d := range drafts {
		said = append(said, d.Needs...)
		for _, note := range d.Notes {
			said = append(said, note.Problem)
		}
	}
	for i, p := range said {
		if p.Message == "" || p.File == "" && i < mostProblems || strings.ContainsFunc(p.String(), unicode.IsControl) {
			t.Fatalf("%q gave %q", text, p)
		}
	}
	if err != nil {
		return
	}
	first := written(t, drafts)
	again, err := draftsOf(first)
	if err != nil {
		t.Fatalf("%s\nbecame\n%s\nwhich gave\n%v", text, first, err)
	}
	if second := written(t, again); first != second || again[0].Notes != nil {
		t.Fatalf("%s\nbecame\n%s\nwith the notes %v", first, second, again[0].Notes)
	}
}

func TestConvertingAgainChangesNothing(t *testing.T) {
	for _, text := range convertible(t, "siteconfig") {
		checkAnyImport(t, text)
	}
}

func TestNotesHoldNoSecrets(t *testing.T) {
	for name, text := range foreignSamples(t) {
		if notes := fmt.Sprint(draftOf(t, text).Notes); strings.Contains(notes, "SECRET") {
			t.Errorf("%s: %s", name, notes)
		}
	}
}

// tree is a file as the YAML library sees it, which lets a test edit it without the code under test.
type tree []*yaml.Node

func treeOf(t rapid.TB, text string) (documents tree) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return documents
		}
		documents = append(documents, document.Content[0])
	}
}

func (documents tree) String() string {
	var text strings.Builder
	for _, document := range documents {
		out, _ := yaml.Marshal(document)
		fmt.Fprintf(&text, "---\n%s", out)
	}
	return text.String()
}

// place is a value, with each key, item and document that it stands under.
type place struct {
	node  *yaml.Node
	above []*yaml.Node
}

func (documents tree) places() (all []place) {
	var visit func(n *yaml.Node, above []*yaml.Node)
	visit = func(n *yaml.Node, above []*yaml.Node) {
		all = append(all, place{n, above})
		for i, child := range n.Content {
			switch {
			case n.Kind == yaml.SequenceNode:
				visit(child, append(slices.Clip(above), child))
			case i%2 == 1 && child.Kind == yaml.ScalarNode:
				visit(child, append(slices.Clip(above), child))
			case i%2 == 1:
				visit(child, append(slices.Clip(above), n.Content[i-1]))
			}
		}
	}
	for _, document := range documents {
		visit(document, []*yaml.Node{document})
	}
	return all
}

// otherValues are like a value, and differ from it.
func otherValues(text string) []string {
	others := []string{text + "x", "x" + text}
	if n, err := strconv.Atoi(text); err == nil {
		others = []string{strconv.Itoa(n + 2), strconv.Itoa(n + 1000)}
	} else if truth, err := strconv.ParseBool(text); err == nil {
		others = []string{strconv.FormatBool(!truth)}
	} else if address, err := netip.ParseAddr(text); err == nil {
		others = []string{address.Next().String()}
	}
	return others
}

// TestEveryFieldIsUsedOrListed changes each value in turn. Either that shows, or a note stands at or above the value.
func TestEveryFieldIsUsedOrListed(t *testing.T) {
	for name, text := range convertible(t) {
		documents := treeOf(t, text)
		outcome := func(text string) (string, []Note) {
			drafts, err := draftsOf(text)
			if err != nil {
				return err.Error(), nil
			}
			said := asJSON(drafts[0].Cluster) + strconv.Itoa(len(drafts[0].Needs))
			for _, note := range drafts[0].Notes {
				said += note.Path + note.Message
			}
			return said, drafts[0].Notes
		}
		before, notes := outcome(text)
		for _, p := range documents.places() {
			listed := slices.ContainsFunc(notes, func(note Note) bool {
				return slices.ContainsFunc(p.above, func(n *yaml.Node) bool {
					// A note about the whole file, or about a field that it leaves out, lists nothing.
					whole := note.Kind == foreign.Ignored || n == p.node || strings.HasSuffix(note.Path, n.Value) && n.Value != ""
					return whole && n.Line == note.Line && n.Column == note.Column
				})
			})
			if p.node.Kind != yaml.ScalarNode || p.node.Tag == "!!null" || listed {
				continue
			}
			original := *p.node
			if !slices.ContainsFunc(otherValues(original.Value), func(other string) bool {
				p.node.Value, p.node.Tag = other, "!!str"
				after, _ := outcome(documents.String())
				return after != before
			}) {
				t.Errorf("%s:%d: %q has no effect and no note", name, original.Line, original.Value)
			}
			*p.node = original
		}
	}
}

func sortedSamples(t testing.TB) *rapid.Generator[string] {
	return rapid.SampledFrom(slices.Sorted(maps.Values(foreignSamples(t))))
}

func TestAnUnknownKeyAnywhereIsOnlyANote(t *testing.T) {
	samples := sortedSamples(t)
	rapid.Check(t, func(t *rapid.T) {
		text := samples.Draw(t, "sample")
		documents := treeOf(t, text)
		// The keys of a pool's labels are the user's own, and a second platform is a mistake.
		places := slices.DeleteFunc(documents.places(), func(p place) bool {
			key := p.above[len(p.above)-1].Value
			return p.node.Kind != yaml.MappingNode || key == "labels" && len(p.above) > 2 || key == "platform" && len(p.above) == 2
		})
		target := rapid.SampledFrom(places).Draw(t, "place").node
		target.Content = append(target.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "unheardOf"}, &yaml.Node{Kind: yaml.ScalarNode, Value: "SECRET"})
		before, _ := draftsOf(text)
		after, err := draftsOf(documents.String())
		if err != nil || written(t, before) != written(t, after) || strings.Contains(fmt.Sprint(after[0].Notes), "SECRET") {
			t.Fatalf("%s\ngave %v", documents, err)
		}
		listed := len(after[0].Notes) > len(before[0].Notes) && strings.Contains(fmt.Sprint(after[0].Notes), "unheardOf: ignored")
		underANote := slices.ContainsFunc(before[0].Notes, func(note Note) bool {
			return note.Kind == foreign.Ignored && slices.ContainsFunc(places, func(p place) bool {
				return p.node == target && slices.ContainsFunc(p.above, func(n *yaml.Node) bool { return n.Line == note.Line })
			})
		})
		if !listed && !underANote {
			t.Fatalf("%s\nhas the notes %v", documents, after[0].Notes)
		}
	})
}

func TestEverySpellingOfAForeignFileGivesTheSameCluster(t *testing.T) {
	for name, text := range convertible(t, "siteconfig") {
		restyled := func(change func(*yaml.Node)) string {
			documents := treeOf(t, text)
			for _, p := range documents.places() {
				change(p.node)
			}
			return documents.String()
		}
		var inJSON []string
		for _, document := range treeOf(t, text) {
			var value any
			if err := document.Decode(&value); err != nil {
				t.Fatal(err)
			}
			inJSON = append(inJSON, asJSON(value))
		}
		windows := strings.ReplaceAll(text, "\n", "\r\n") + "\r\n"
		utf16, _ := textunicode.UTF16(textunicode.LittleEndian, textunicode.UseBOM).NewEncoder().String(windows)
		anchors := map[string]*yaml.Node{}
		spellings := map[string]string{
			"byte-order mark": "\ufeff" + text, "CRLF": windows, "UTF-16": utf16, "JSON": strings.Join(inJSON, "\n---\n"),
			"empty documents": "---\n# nothing\n---\n" + text + "\n---\n---\n",
			"True": restyled(func(n *yaml.Node) {
				if n.Tag == "!!bool" {
					n.Value = strings.ToUpper(n.Value[:1]) + n.Value[1:]
				}
			}),
			"quoted": restyled(func(n *yaml.Node) {
				if n.Tag == "!!int" || n.Tag == "!!bool" {
					n.Tag, n.Style = "!!str", yaml.DoubleQuotedStyle
				}
			}),
			"anchors": restyled(func(n *yaml.Node) {
				if first := anchors[n.Value]; n.Kind == yaml.ScalarNode && first != nil && first.Tag == n.Tag && n.Line-first.Line < 5 && n.Value != "" {
					first.Anchor = fmt.Sprintf("a%d-%d", first.Line, first.Column)
					*n = yaml.Node{Kind: yaml.AliasNode, Value: first.Anchor, Alias: first}
				} else {
					anchors[n.Value] = n
				}
			}),
		}
		want := asJSON(draftOf(t, text).Cluster)
		for spelling, text := range spellings {
			file, err := Read(Source{File: "in", Text: text})
			var drafts []*Document
			if err == nil {
				drafts, err = file.Drafts()
			}
			if err != nil || asJSON(drafts[0].Cluster) != want {
				t.Errorf("%s with %s: %v\n%s", name, spelling, err, text)
			}
		}
	}
}

func TestDamagedForeignFiles(t *testing.T) {
	samples := sortedSamples(t)
	scraps := rapid.SampledFrom([]string{
		"null", `""`, "[]", "{}", "[[]]", "[null]", "[{}]", "{a: b}", "0", "-1", "99999999999", "true", `"\e"`, `"a\nb"`, `" "`, "<x>", "1.30",
		"10.0.0.1", "10.0.0.0/8", `"::/0"`, "0.0.0.0/32", `","`, "é", `"on"`,
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 2 {
			documents := treeOf(t, samples.Draw(t, "sample"))
			for _, p := range rapid.SliceOfN(rapid.SampledFrom(documents.places()), 1, 2).Draw(t, "places") {
				*p.node = *treeOf(t, scraps.Draw(t, "scrap"))[0]
			}
			checkAnyImport(t, documents.String())
		}
	})
}

func fuzzFormat(f *testing.F, file string, more ...string) {
	for name, text := range foreignSamples(f) {
		if strings.HasSuffix(name, file) {
			f.Add(text)
		}
	}
	for _, text := range more {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkAnyImport(t, text) })
}

func FuzzBmctl(f *testing.F) { fuzzFormat(f, "bmctl.yaml") }

func FuzzInstallConfig(f *testing.F) {
	fuzzFormat(f, "install-config.yaml", leastInstallConfig, "baseDomain: a.b\nmetadata: {name: c}\nplatform: {none: {}}")
}

func FuzzMagnum(f *testing.F) {
	fuzzFormat(f, "magnum.yaml", leastTemplate+`, labels: "a:b,kube_tag=v1.34"}`)
}

func BenchmarkConvertBmctl(b *testing.B) {
	for _, nodes := range []int{5, 50, 500, 5000} {
		text := bmctlWith(b, nodes-4)
		b.Run(strconv.Itoa(nodes), func(b *testing.B) {
			for b.Loop() {
				written(b, []*Document{draftOf(b, text)})
			}
		})
	}
}
