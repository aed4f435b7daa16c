package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain lets the test's own binary be the program, when a link gives it one of the program's names.
func TestMain(m *testing.M) {
	if name := filepath.Base(os.Args[0]); name == "kubestead" || name == "SiteConfig" {
		main()
	}
	os.Exit(m.Run())
}

const site = `# A comment, so that the lines are not those of kustomize's copy.

apiVersion: ran.openshift.io/%s
kind: SiteConfig
metadata: {name: %[2]s}
spec:
  baseDomain: example.net
  pullSecretRef: {name: login}
  clusterImageSetNameRef: release-4.18
  clusters:
    - clusterName: %[2]s
      nodes: [{hostName: node, bootMACAddress: "%s"}]
`

const goodMAC = "00:00:5e:00:53:01"

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func inWorkspace(t *testing.T) {
	t.Helper()
	self, err := os.Executable()
	t.Chdir(t.TempDir())
	if err != nil || os.Symlink(self, "kubestead") != nil {
		t.Fatal("cannot link the program", err)
	}
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("KUSTOMIZE_PLUGIN_HOME", "")
	write(t, "manifests/motd.yaml", "kind: MachineConfig\nmetadata: {name: motd}")
	write(t, "sites/a.yaml", fmt.Sprintf(site, "v1", "north", goodMAC))
	write(t, "sites/b.yaml", fmt.Sprintf(site, "v2", "south", goodMAC)+"---\n"+fmt.Sprintf(site, "v1", "east", goodMAC))
	write(t, "sites/kustomization.yaml", "generators: [a.yaml, b.yaml]")
}

// run checks a command's exit code and that it printed each text, and returns its standard output.
func run(t *testing.T, line string, code int, texts ...string) string {
	t.Helper()
	args := strings.Fields(line)
	command := exec.Command(args[0], args[1:]...)
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.Output()
	for _, text := range append(texts, "") {
		if command.ProcessState.ExitCode() != code || !strings.Contains(string(stdout)+stderr.String(), text) {
			t.Fatalf("%s: want exit %d and %q, got %v\n%s%s", line, code, text, err, stdout, &stderr)
		}
	}
	return string(stdout)
}

func TestGeneratorsCommandLine(t *testing.T) {
	inWorkspace(t)
	plugin := filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "kustomize/plugin/ran.openshift.io/v1/siteconfig/SiteConfig")
	write(t, plugin, "the generator")
	run(t, "./kubestead site install-plugin", 2, "is another program")
	run(t, "./kubestead site install-plugin --force", 0, plugin)

	if out := run(t, plugin+" sites/a.yaml", 2, "sites/a.yaml:11:", "--no-builtin-manifests"); out != "" {
		t.Errorf("printed in spite of an error:\n%s", out)
	}
	want := run(t, "./kubestead site render -manifestPath manifests sites/a.yaml", 0, "motd.yaml")
	if got := run(t, plugin+" -stopOnError sites/a.yaml -manifestPath=manifests", 0); got != want {
		t.Errorf("the plugin printed:\n%s", got)
	}
	run(t, plugin+" -manifestPath manifests -extraManifestOnly -outPath out sites/a.yaml", 0)
	if _, err := os.Stat("out/north/north_machineconfig_motd.yaml"); err != nil {
		t.Error(err)
	}
	run(t, "./kubestead site install-plugin --no-builtin-manifests", 0)
	run(t, plugin+" sites/a.yaml", 0, "data: {}")
	run(t, "./kubestead site convert --node-templates hub/nodes sites/a.yaml", 0, "kind: ClusterInstance", "namespace: hub")
}

func TestKustomizeBuildsSites(t *testing.T) {
	if _, err := exec.LookPath("kustomize"); err != nil {
		t.Skip("kustomize is not on PATH")
	}
	inWorkspace(t)
	const build = "kustomize build --enable-alpha-plugins sites"
	run(t, "./kubestead site install-plugin -manifestPath manifests", 0)
	built := run(t, build, 0, "clusterName: north", "clusterName: south", "clusterName: east")
	for text, want := range map[string]int{"\nkind: BareMetalHost\n": 3, "motd.yaml": 3, "manifestsConfigMapRefs": 1} {
		if got := strings.Count(built, text); got != want {
			t.Errorf("%q is there %d times", text, got)
		}
	}
	write(t, "sites/a.yaml", fmt.Sprintf(site, "v1", "north", "00:00:5e"))
	run(t, build, 1, "a.yaml:12:32: clusters[0].nodes[0].bootMACAddress")
}
