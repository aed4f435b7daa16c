package ztp

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func inCorpus(t *testing.T) {
	t.Helper()
	corpus := os.Getenv("KUBESTEAD_CORPUS")
	if corpus == "" {
		t.Skip("set KUBESTEAD_CORPUS")
	}
	t.Chdir(filepath.Join(corpus, "siteconfig"))
}

func TestCorpusGivesTheGeneratorsResources(t *testing.T) {
	inCorpus(t)
	files, _ := filepath.Glob("*.yaml")
	if len(files) == 0 {
		t.Fatal("the corpus is empty")
	}
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			output, findings := Render([]string{file}, Options{NoBuiltinManifests: true})
			generated, err := os.ReadFile(filepath.Join("generated", file))
			if refused := err != nil; refused != (findings.Err() != nil) {
				t.Fatalf("the generator refused it: %t; we say: %v", refused, findings.Err())
			}
			got, want := resultOf(t, output, findings).resources, documentsOf(t, string(generated))
			if file == "composed-user-managed-networking.yaml" {
				// The generator lost the proxy of a template that says ProxySettings.
				mapAt(want[1], "spec")["proxy"] = object{"httpProxy": "http://proxy.example.com:3128"}
			}
			if len(got) != len(want) {
				t.Fatalf("got %d resources, want %d", len(got), len(want))
			}
			for i := range want {
				if !reflect.DeepEqual(got[i], want[i]) {
					t.Errorf(" got %s\nwant %s", toJSON(got[i]), toJSON(want[i]))
				}
			}
		})
	}
}

func TestCorpusConverts(t *testing.T) {
	inCorpus(t)
	files, _ := filepath.Glob("*.yaml")
	for _, file := range files {
		output, findings := Convert([]string{file}, Options{}, usualTemplates)
		if malformed := file == "upstream-malformed.yaml"; malformed != (findings.Err() != nil) {
			t.Errorf("%s: %v", file, findings.Err())
		} else if !malformed && output[len(output)-1].Kind != InstanceKind {
			t.Errorf("%s gives no ClusterInstance", file)
		}
	}
}
