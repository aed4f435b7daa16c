package ztp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

// inWorkspace moves the test to a copy of testdata.
func inWorkspace(t testing.TB) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata")))
	t.Chdir(dir)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, name, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o777))
	must(t, os.WriteFile(name, []byte(text), 0o666))
	return name
}

func read(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	must(t, err)
	return string(text)
}

// edits are pairs of old and new text for site.yaml. New text for one of its #marks is added there, at its indent.
type edits []string

func (e edits) apply(t testing.TB) string {
	t.Helper()
	text := read(t, "site.yaml")
	for i := 0; i < len(e); i += 2 {
		old, replacement := e[i], e[i+1]
		if strings.HasPrefix(old, "#") {
			old += "\n"
			before, _, _ := strings.Cut(text, old)
			indent := "\n" + before[strings.LastIndex(before, "\n")+1:]
			replacement = strings.ReplaceAll(replacement, "\n", indent) + indent + old
		}
		if !strings.Contains(text, old) {
			t.Fatalf("site.yaml has no %q", old)
		}
		text = strings.Replace(text, old, replacement, 1)
	}
	return text
}

func (e edits) and(more ...string) edits { return append(e[:len(e):len(e)], more...) }

var (
	threeMasters = edits{"#nodes", "- hostName: crane-2\n- hostName: crane-3"}
	withVIPs     = threeMasters.and("#cluster", "apiVIP: 192.0.2.5\ningressVIP: 192.0.2.6")
)

// result is a run's output as a YAML library reads it, and its findings as lines.
type result struct {
	t         testing.TB
	resources []object
	findings  []string
}

func resultOf(t testing.TB, output Output, findings Findings) result {
	t.Helper()
	var text bytes.Buffer
	must(t, output.Write(&text))
	r := result{t: t, resources: documentsOf(t, text.String())}
	for _, f := range findings {
		r.findings = append(r.findings, fmt.Sprintf("%s %s", f.Severity, f.Problem))
	}
	return r
}

func documentsOf(t testing.TB, text string) []object {
	t.Helper()
	var documents []object
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document object
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents
		}
		must(t, err)
		documents = append(documents, document)
	}
}

func render(t testing.TB, o Options, e edits) result {
	t.Helper()
	output, findings := Render([]string{write(t, "edited.yaml", e.apply(t))}, o)
	return resultOf(t, output, findings)
}

// says checks that there is one finding for each pattern, in order. A * in a pattern stands for any text.
func (r result) says(patterns ...string) result {
	r.t.Helper()
	matches := len(r.findings) == len(patterns)
	for i := 0; matches && i < len(patterns); i++ {
		rest := r.findings[i]
		for part := range strings.SplitSeq(patterns[i], "*") {
			var found bool
			_, rest, found = strings.Cut(rest, part)
			matches = matches && found
		}
	}
	if !matches {
		r.t.Fatalf("got:\n%s\nwant:\n%s", strings.Join(r.findings, "\n"), strings.Join(patterns, "\n"))
	}
	failed := strings.Contains("\n"+strings.Join(r.findings, "\n"), "\nerror ")
	if failed && len(r.resources) > 0 {
		r.t.Fatal("there is output in spite of an error")
	}
	return r
}

// value returns, as JSON, what stands under keys in the resource KIND or KIND/NAME.
func (r result) value(resource string, keys ...string) string {
	kind, name, _ := strings.Cut(resource, "/")
	for _, o := range r.resources {
		if o["kind"] == kind && (name == "" || get[string](o, "metadata", "name") == name) {
			return toJSON(get[any](o, keys...))
		}
	}
	return "absent"
}

func (r result) has(want, resource string, keys ...string) result {
	r.t.Helper()
	if got := r.value(resource, keys...); got != want {
		r.t.Errorf("%s %v:\n got %s\nwant %s", resource, keys, got, want)
	}
	return r
}

// templateText is a valid template for a kind of the cluster, with more lines after its metadata.
func templateText(kind, wave, more string) string {
	name := "Cluster.ClusterName"
	if kind == kindHost || kind == kindNMState || kind == kindFirmware {
		name = "Node.HostName"
	}
	return fmt.Sprintf("kind: %s\nmetadata:\n  name: \"{{ .%s }}\"\n  namespace: \"{{.Cluster.ClusterName}}\"\n  annotations:\n    %s: %q\n%s\n", kind, name, waveKey, wave, more)
}

// installTemplate writes an AgentClusterInstall template with more lines in its spec, and returns the edit that uses it.
func installTemplate(t testing.TB, spec string) edits {
	write(t, "install.yaml", templateText(kindInstall, "1", `    `+overridesKey+`: "{{ .Cluster.NetworkType }}"
spec:
  provisionRequirements: {controlPlaneAgents: "{{ .Cluster.NumMasters }}"}
  manifestsConfigMapRefs: "{{ .Cluster.ManifestsConfigMapRefs }}"
  `+strings.ReplaceAll(spec, "\n", "\n  ")))
	return edits{"#site", "crTemplates: {AgentClusterInstall: install.yaml}"}
}
