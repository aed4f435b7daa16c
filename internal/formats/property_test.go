package formats

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"unicode"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"
	yaml11 "sigs.k8s.io/yaml"

	"kubestead/api"
)

func TestMain(m *testing.M) {
	// -rapid.seed on the command line still wins.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// drawCluster favours text that YAML would rather read as something else.
func drawCluster(t *rapid.T) *api.Cluster {
	text := rapid.OneOf(
		rapid.SampledFrom([]string{"1.30", "010", "1e3", "no", "Y", "0x1f", "1_0", "2001-01-01", "<<", "null", "~", "True", "a: b", "# x", "*a", "- x", " x ", `"'\`, "😀"}),
		rapid.StringMatching(`[a-zé .:#&*!|>%@,\[\]-]{1,12}`),
	)
	word := rapid.StringMatching(`[a-z0-9]([a-z0-9.-]{0,6}[a-z0-9])?`)
	machines := func(count int) api.Machines {
		m := api.Machines{Count: count, Flavor: text.Draw(t, "flavor")}
		if rapid.Bool().Draw(t, "rich") {
			m.Zones = rapid.SliceOfN(text, 1, 3).Draw(t, "zones")
			m.Labels = rapid.MapOfN(word, word, 1, 3).Draw(t, "labels")
			m.RootVolume = &api.RootVolume{Size: rapid.IntRange(1, 999).Draw(t, "size")}
		}
		return m
	}
	c := &api.Cluster{APIVersion: api.Version, Kind: api.KindCluster, Metadata: api.Metadata{Name: "demo"}}
	c.Spec.OpenStack = api.OpenStack{Image: text.Draw(t, "image"), ExternalNetwork: text.Draw(t, "network")}
	c.Spec.ControlPlane = machines(1 + 2*rapid.IntRange(0, 3).Draw(t, "control planes"))
	for i := range rapid.IntRange(0, 3).Draw(t, "pools") {
		c.Spec.Pools = append(c.Spec.Pools, api.Pool{Name: fmt.Sprint(i), Machines: machines(rapid.IntRange(0, 50).Draw(t, "count"))})
	}
	c.Default()
	return c
}

func TestAClusterSurvivesJSONAndYAML(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawCluster(t)
		asJSON, _ := json.MarshalIndent(want, "", "\t")
		var tree any
		if err := json.Unmarshal(asJSON, &tree); err != nil {
			t.Fatal(err)
		}
		asYAML, _ := yaml.Marshal(tree)
		var ours bytes.Buffer
		var readByOthers any
		if err := errors.Join(WriteYAML(&ours, want), yaml11.Unmarshal(ours.Bytes(), &readByOthers)); err != nil || !reflect.DeepEqual(readByOthers, tree) {
			t.Fatalf("%s\nis to YAML 1.1 %v, %v", &ours, readByOthers, err)
		}
		for _, text := range [][]byte{asJSON, asYAML, ours.Bytes()} {
			if d, err := loadText(string(text)); err != nil || !reflect.DeepEqual(d.Cluster, want) {
				t.Fatalf("%s\ngave %+v, %v", text, d, err)
			}
		}
	})
}

// checkAnyInput holds for all input: it gives problems that can be shown, or a cluster that reads back as itself.
func checkAnyInput(t rapid.TB, text string) {
	d, err := loadText(text)
	if err != nil {
		problems, _ := errors.AsType[api.Problems](err)
		if len(problems) == 0 || problems[0].File == "" {
			t.Fatalf("%q gave %#v", text, err)
		}
		for _, p := range problems {
			if p.Message == "" || strings.ContainsFunc(p.String(), unicode.IsControl) {
				t.Fatalf("%q gave %q", text, p)
			}
		}
		return
	}
	first, _ := json.Marshal(d.Cluster)
	if d, err = loadText(string(first)); err != nil {
		t.Fatalf("%s gave %v", first, err)
	}
	if second, _ := json.Marshal(d.Cluster); string(first) != string(second) {
		t.Fatalf("%s became %s", first, second)
	}
}

func TestDamagedFiles(t *testing.T) {
	scraps := rapid.SampledFrom([]string{"", "\n", "\t", " ", ":", "- ", "[", "}", "&a ", "*a", "<<: ", `"\e"`, "---\n", "null", "-1", "{{", "? ", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		text := sample
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			at := rapid.IntRange(0, len(text)).Draw(t, "at")
			text = text[:at] + scraps.Draw(t, "scrap") + text[min(at+rapid.IntRange(0, 8).Draw(t, "cut"), len(text)):]
		}
		checkAnyInput(t, text)
	})
}

func FuzzLoad(f *testing.F) {
	f.Add(sample)
	f.Add(edited("{count", "&base {count", "flavor: m1.large\n", "<<: *base\n"))
	f.Add(sample + `  network: {machines: ["fd01::/64", 10.1.0.0/24], pods: ["fd02::/56", 10.2.0.0/16], nodePrefix: 25, mtu: 1400}
  api: {loadBalancer: vip, addresses: [10.1.0.5], floatingIP: 192.0.2.1, allowedCIDRs: 192.0.2.0/24}
  ssh: {jumpHost: "ann@[fd01::1]:22"}
  kubernetes: {version: 1.34, kubelet: {extraArgs: {v: 2}}}
`)
	f.Fuzz(func(t *testing.T, text string) { checkAnyInput(t, text) })
}
