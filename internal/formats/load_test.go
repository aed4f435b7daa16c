package formats

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"kubestead/api"
)

const sample = `apiVersion: kubestead/v1
kind: Cluster
metadata:
  name: demo
spec:
  openstack:
    image: ubuntu-24.04
    externalNetwork: public
  controlPlane: {count: 3, flavor: m1.large}
  pools:
    - name: workers
      count: 2
      flavor: m1.large
      zones: [az1]
      labels: {gpu: "true", example.com/version: "1.30"}
`

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }

func loadText(text string) (*Document, error) {
	return Load(Source{File: "-", Stdin: strings.NewReader(text)})
}

// inDir makes files in a new working directory.
func inDir(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func must(t *testing.T) func(*Document, error) *Document {
	return func(d *Document, err error) *Document {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return d
	}
}

func wantProblems(t *testing.T, err error, want ...string) {
	t.Helper()
	got, _ := errors.AsType[api.Problems](err)
	if len(got) != len(want) {
		t.Fatalf("got\n%v\nwant\n%s", err, strings.Join(want, "\n"))
	}
	for i, p := range got {
		if !strings.HasPrefix(p.String(), want[i]) {
			t.Errorf("got  %s\nwant %s", p, want[i])
		}
	}
}

func TestEverySpellingGivesTheSameCluster(t *testing.T) {
	want := must(t)(loadText(sample)).Cluster
	if p := want.Spec.Pools[0]; p.Count != 2 || p.Image != "ubuntu-24.04" || p.Labels["example.com/version"] != "1.30" {
		t.Fatalf("the pool is %+v", p)
	}
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(edited("\n", "\r\n"))
		return text
	}
	for name, text := range map[string]string{
		"byte-order mark":  "\ufeff" + sample,
		"CRLF":             edited("\n", "\r\n"),
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
		"empty documents":  "---\n---\n" + sample + "---\n# end\n",
		"unquoted":         edited(`"true"`, "True", `"1.30"`, "1.30"),
		"quoted numbers":   edited("count: 3", `count: "3"`),
		"scalar for list":  edited("[az1]", "az1"),
		"null sections":    sample + "  ssh:\n  ingress: null\n",
		"anchor and merge": edited("{count", "&base {count", "flavor: m1.large\n", "<<: *base\n"),
	} {
		if d, err := loadText(text); err != nil || !reflect.DeepEqual(d.Cluster, want) {
			t.Errorf("%s: got %+v, %v", name, d, err)
		}
	}
}

func TestProblemsComeTogetherAndOnce(t *testing.T) {
	_, err := loadText(edited(
		"name: demo", "name: <cluster name>",
		"    externalNetwork: public\n", "    externalNetwork: [public]\n",
		"count: 3, flavor", "count: 2, flavour",
		"count: 2", "count: two",
		"zones: [az1]", "zones: [az1]\n      zones: [caf\xe9]",
		"gpu:", "gp u:",
	) + "    - {name: more, flavor: f, replicas: 1}\n  network: {machines: [10.0.0.1]}\n  kubernetes: {version: 1.30}\n")
	wantProblems(t, err,
		`<stdin>:4:9: metadata.name: <cluster name> is a placeholder`,
		`<stdin>:8:5: openstack.externalNetwork: takes a single value, not a list`,
		`<stdin>:9:25: controlPlane.count: must be odd`,
		`<stdin>:9:28: controlPlane: unknown key "flavour"; did you mean "flavor"?`,
		`<stdin>:12:14: pools[0].count: "two" is not a whole number`,
		`<stdin>:15:7: pools[0]: the key "zones" is on line 14 too`,
		`<stdin>:15:15: pools[0].zones[0]: has bytes that are not UTF-8`,
		`<stdin>:16:16: pools[0].labels["gp u"]: "gp u" is not a valid key`,
		`<stdin>:17:7: pools[1].count: is required`,
		`<stdin>:17:31: pools[1]: unknown key "replicas"; the keys here are name, hosts, count,`,
		`<stdin>:18:24: network.machines[0]: "10.0.0.1" is an address, not a range`,
		`<stdin>:19:25: kubernetes.version: `,
	)
	if !strings.Contains(err.Error(), "1.30") {
		t.Errorf("the version has lost its 0: %v", err)
	}
}

func TestUnusableFiles(t *testing.T) {
	inDir(t, map[string]string{"empty": "# nothing\n", "list": "- a\n", "pod": "kind: Pod\nspec: {a: b}\n", "dir/file": ""})
	for file, want := range map[string]string{
		"empty": "empty: is empty", "list": "list:1:1: this is not a Cluster", "pod": `pod:1:7: kind: "Pod" is not a kind`,
		"dir": "dir: cannot be read: is a directory", "missing": "missing: cannot be read: no such file",
	} {
		_, err := Load(Source{File: file})
		wantProblems(t, err, want)
	}
	_, err := loadText(sample + "  ssh:\n    authorizedKeys: [" + strings.Repeat("x, ", 500) + "]")
	if problems, _ := errors.AsType[api.Problems](err); len(problems) != 101 || problems[100].Message != "and 400 more" {
		t.Errorf("got %d problems", len(problems))
	}
}

func TestSeveralClusters(t *testing.T) {
	second := edited("demo", "prod", "count: 2", "count: 9")
	inDir(t, map[string]string{"two": sample + "---\n" + second, "twins": sample + "---\n" + sample, "one": sample})
	if c := must(t)(Load(Source{File: "two", Cluster: "prod"})).Cluster; c.Spec.Workers() != 9 {
		t.Errorf("got %+v", c)
	}
	for source, want := range map[Source]string{
		{File: "two"}:                    `two: holds 2 clusters, ["demo" "prod"]; pick one with --cluster`,
		{File: "one", Cluster: "dmeo"}:   `one: has no cluster "dmeo", only ["demo"]; did you mean "demo"?`,
		{File: "twins", Cluster: "demo"}: `twins:20:9: metadata.name: "demo" is also the name of the Cluster on line 1`,
	} {
		_, err := Load(source)
		wantProblems(t, err, want)
	}
}

func TestPatch(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	inDir(t, map[string]string{
		"a/cluster.yaml": sample + "  ssh: {privateKey: keys/id}\n---\n" + edited("demo", "prod") + "  ssh: {privateKey: ~/id}\n",
		"b/patch.yaml": `spec:
  artifacts: {bundle: air.tar}
  pools:
    - {name: big, count: 1, flavor: huge}
    - {name: workers, count: 5, zones: [az2], labels: {gpu: null, tier: web}}
---
metadata: {name: prod}
spec: {controlPlane: {count: 5}}
`,
		"stranger.yaml": "metadata: {name: test}",
	})
	d := must(t)(Load(Source{File: "a/cluster.yaml", Patch: "b/patch.yaml", Cluster: "demo"}))
	s := d.Cluster.Spec
	want := api.Machines{
		Count: 5, Flavor: "m1.large", Image: "ubuntu-24.04", Zones: []string{"az2"}, ServerGroupPolicy: api.SoftAntiAffinity, MaxUnavailable: 1,
		Labels: map[string]string{"example.com/version": "1.30", "tier": "web"},
	}
	if len(s.Pools) != 2 || !reflect.DeepEqual(s.Pools[0].Machines, want) || s.Pools[1].Name != "big" || s.ControlPlane.Count != 3 {
		t.Errorf("got %+v", s)
	}
	if s.SSH.PrivateKey != "a/keys/id" || s.Artifacts.Bundle != "b/air.tar" {
		t.Errorf("the paths are %s and %s", s.SSH.PrivateKey, s.Artifacts.Bundle)
	}

	var problems api.Problems
	for _, path := range []string{"pools[0].flavor", "pools[0].zones[0]", "pools[1].flavor", "controlPlane.rootVolume.size", "controlPlane.image", "pools[1].image", ""} {
		problems.Add(path, "no")
	}
	wantProblems(t, d.Locate(problems),
		"a/cluster.yaml:13:15: pools[0].flavor", "b/patch.yaml:5:41: pools[0].zones[0]", "b/patch.yaml:4:37: pools[1].flavor",
		"a/cluster.yaml:9:3: controlPlane.rootVolume.size", "a/cluster.yaml:7:12: openstack.image", "a/cluster.yaml: no")

	s = must(t)(Load(Source{File: "a/cluster.yaml", Patch: "b/patch.yaml", Cluster: "prod"})).Cluster.Spec
	if s.ControlPlane.Count != 5 || s.SSH.PrivateKey != "/home/ann/id" {
		t.Errorf("got %+v", s)
	}
	_, err := Load(Source{File: "a/cluster.yaml", Patch: "stranger.yaml", Cluster: "demo"})
	wantProblems(t, err, `stranger.yaml:1:18: metadata.name: this patch is for "test"`)
}

func TestResources(t *testing.T) {
	node := func(cluster string) string {
		return "---\n{apiVersion: kubestead/v1, kind: CCENode, metadata: {name: n}, spec: {state: absent, cluster: " + cluster + "}}\n"
	}
	resources := func(text, patch string) ([]*Document, error) {
		file, err := Read(Source{File: "in", Text: text, Patch: "-", Stdin: strings.NewReader(patch)})
		if err != nil {
			return nil, err
		}
		return file.Resources()
	}
	found, err := resources(node("a")+node("b"), "spec: {cloud: mine}")
	if err != nil || len(found) != 2 || found[1].Object.(api.Managed).ID() != (api.ManagedID{Kind: "CCENode", Name: "n", Cloud: "mine", Cluster: "b"}) {
		t.Fatalf("got %v, %v", found, err)
	}
	wantProblems(t, found[1].Locate(api.Problems{{Path: "cluster", Message: "no"}}), "in:4:95: cluster: no")

	_, err = resources(node("a")+node("a")+node("c, clod: d"), "{}")
	wantProblems(t, err, `in:4:60: metadata.name: "n" is also the name of the CCENode on line 2`, `in:6:98: spec: unknown key "clod"; did you mean "cloud"?`)
	_, err = resources(node("a"), "kind: Cluster")
	wantProblems(t, err, "<stdin>:1:7: kind: this patch is for a Cluster, which in does not hold")
	_, err = loadText(node("a"))
	wantProblems(t, err, "<stdin>: holds no Cluster")
}
