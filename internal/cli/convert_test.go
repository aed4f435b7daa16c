package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kubestead/api"
)

func writeFile(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func converted(t *testing.T, stdin, flags string) (stdout, stderr string) {
	t.Helper()
	var out, notes strings.Builder
	if code := Main(t.Context(), strings.Fields("convert "+flags), strings.NewReader(stdin), &out, &notes); code != 0 {
		t.Fatalf("convert %s: exit %d:\n%s", flags, code, &notes)
	}
	return out.String(), notes.String()
}

func TestOnlyConvertGoesOnWithoutWhatIsNeeded(t *testing.T) {
	examples, _ := filepath.Abs("../../examples/import")
	newcomer(t)
	t.Setenv("OS_CLOUD", "sandbox")
	if err := os.Symlink(examples, "in"); err != nil {
		t.Fatal(err)
	}
	const file, patch = " -f in/install-config.yaml", " --patch in/install-config.patch.yaml"
	const ignored = "in/install-config.yaml:25:13: pullSecret: ignored: "

	draft, notes := converted(t, "", file)
	if !strings.Contains(notes, ignored) || !strings.Contains(notes, "platform.openstack.clusterOSImage: needed: ") {
		t.Errorf("the notes are\n%s", notes)
	}
	if again, notes := converted(t, draft, "-f -"); again != draft || !strings.Contains(notes, "openstack.image: needed: ") {
		t.Errorf("%s\nbecame\n%s\n%s", draft, again, notes)
	}
	for _, command := range []string{"validate", "plan", "apply --yes"} {
		expectOutput(t, exitUsage, command+file, "in/install-config.yaml:21:3: platform.openstack.clusterOSImage: a Linux image with cloud-init is required")
	}
	expectOutput(t, 0, "validate"+file+patch, ignored, "shift is valid: 3 control planes and 2 workers.")
	expectOutput(t, 0, "validate -o json"+file+patch, `"kind": "ignored"`, `"path": "pullSecret"`)
	expectOutput(t, 0, initLine+" -f -") // for a key
	expectOutput(t, 0, "plan --until infrastructure"+file+patch, ignored, "shift-worker-2")
	expectOutput(t, 0, "apply --yes --until infrastructure -f in/magnum.yaml", "labels.kube_dashboard_enabled: ignored", "batch-cp-3")

	// What only the cloud can find wrong is located in the user's file too.
	text, _ := os.ReadFile("in/install-config.yaml")
	writeFile(t, "slip.yaml", strings.Replace(string(text), "m1.xlarge", "m1.xlarg", 1))
	expectOutput(t, exitRefused, "plan -f slip.yaml"+patch, "slip.yaml:24:13: platform.openstack.defaultMachinePlatform.type: ")
}

func TestConvertPrintsEachClusterWithPathsThatHoldAnywhere(t *testing.T) {
	example, _ := os.ReadFile("../../examples/import/bmctl.yaml")
	header, cluster, _ := strings.Cut(strings.Replace(string(example), "~/.ssh", "keys", 1), "---\n")
	two := header + "---\n" + cluster + "---\n" + strings.ReplaceAll(cluster, "depot", "yard")
	key, _ := filepath.Abs("keys/id_ed25519")

	lines, notes := converted(t, two, "-f - -o json")
	var names []string
	for line := range strings.Lines(lines) {
		var c api.Cluster
		if err := json.Unmarshal([]byte(line), &c); err != nil || c.Spec.SSH.PrivateKey != key {
			t.Fatalf("%s: %v", line, err)
		}
		names = append(names, c.Metadata.Name)
	}
	if strings.Join(names, " ") != "depot yard" || strings.Count(notes, "gcrKeyPath") != 1 {
		t.Errorf("got %v and\n%s", names, notes)
	}
	if one, _ := converted(t, two, "-f - --cluster yard"); strings.Contains(one, "depot") || !strings.Contains(one, "name: yard") {
		t.Errorf("got\n%s", one)
	}
}
