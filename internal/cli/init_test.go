package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kubestead/api"
	"kubestead/internal/formats"
	"kubestead/internal/managed"
	"kubestead/sandbox/cloudsim"
)

// newcomer is a user with a clouds.yaml and nothing else.
func newcomer(t *testing.T) (cloud *cloudsim.Cloud, home string) {
	return newcomerBehind(t, func(cloud http.Handler) http.Handler { return cloud })
}

// newcomerBehind lets a test stand between the program and the cloud.
func newcomerBehind(t *testing.T, front func(http.Handler) http.Handler) (cloud *cloudsim.Cloud, home string) {
	cloud, home = cloudsim.New(cloudsim.Options{}), t.TempDir()
	server := httptest.NewServer(front(cloud))
	t.Cleanup(server.Close)
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OS_") || strings.HasPrefix(name, "KUBESTEAD_") || name == "SSH_AUTH_SOCK" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Chdir(home)
	if err := os.WriteFile("clouds.yaml", cloud.CloudsYAML(server.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	return cloud, home
}

func expectOutput(t *testing.T, code int, line string, parts ...string) {
	t.Helper()
	var out strings.Builder
	if got := Main(t.Context(), strings.Fields(line), strings.NewReader(""), &out, &out); got != code {
		t.Errorf("%s: exit %d, want %d:\n%s", line, got, code, &out)
	}
	for _, part := range parts {
		if !strings.Contains(out.String(), part) {
			t.Errorf("%s: no %q in:\n%s", line, part, &out)
		}
	}
}

const initLine = "init --cloud sandbox --name demo --image debian-12 --flavor m1.large --allow-api everyone --allow-ssh 198.51.100.7"

func TestInitWritesAFileThatPlans(t *testing.T) {
	cloud, home := newcomer(t)
	expectOutput(t, 0, initLine+" --worker-flavor m1.tiny", "id_ed25519 was made", "Wrote cluster.yaml")
	for _, call := range cloud.Calls() {
		if call.Method != http.MethodGet && call.Service != cloudsim.Identity {
			t.Errorf("init called %+v", call)
		}
	}
	document, err := formats.Load(formats.Source{File: "cluster.yaml"})
	if err != nil {
		t.Fatal(err)
	}
	private := filepath.Join(home, ".ssh", "id_ed25519")
	public, _ := os.ReadFile(private + ".pub")
	if s := document.Cluster.Spec; s.OpenStack.ProjectID != cloud.ProjectID("sandbox") || s.SSH.AuthorizedKeys[0]+"\n" != string(public) {
		t.Errorf("got %+v", s)
	}
	if info, err := os.Stat(private); err != nil || info.Mode() != 0o600 {
		t.Errorf("the key is %v, %v", info, err)
	}
	expectOutput(t, 0, "plan --until infrastructure", "demo-cp-3", "demo-workers-2")
	expectOutput(t, 0, "list", "no clusters") // in the file's cloud, of the several in clouds.yaml

	expectOutput(t, exitRefused, initLine, "cluster.yaml exists already")
	expectOutput(t, 0, initLine+" -f -", strings.TrimSpace(string(public)))
}

func TestInitWithoutATerminalNamesWhatItNeeds(t *testing.T) {
	_, home := newcomer(t)
	expectOutput(t, exitUsage, "init", "--cloud is needed", "sandbox, sandbox-admin")
	expectOutput(t, exitUsage, "init --cloud sandbox --flavor m1.larg --workers many",
		"--name is needed", `--image is needed without a terminal; the choices are "debian-12"`, "--allow-api is needed", "--allow-ssh is needed",
		`did you mean "m1.large"?`, `--workers: "many"`)
	expectOutput(t, exitUsage, initLine+" --name Demo --allow-api 10.0.0.1/8 --allow-ssh ,", "--name: ", "did you mean 10.0.0.0/8?", "--allow-ssh: ")
	expectOutput(t, exitUsage, initLine+" -f missing/cluster.yaml", "directory")
	if left, _ := os.ReadDir(home); len(left) != 1 {
		t.Errorf("it left %v", left)
	}
}

func addTemplate(t *testing.T, name, more string) {
	t.Helper()
	file, err := formats.Read(formats.Source{File: name, Text: "{apiVersion: kubestead/v1, kind: MagnumTemplate, metadata: {name: " + name + "}, " +
		"spec: {cloud: sandbox, coe: kubernetes, imageID: debian-12, externalNetworkID: public, flavorID: m1.large, masterFlavorID: m1.xlarge, " + more + "}}"})
	if err != nil {
		t.Fatal(err)
	}
	documents, err := file.Resources()
	if err != nil {
		t.Fatal(err)
	}
	set, err := managed.Open(t.Context(), []managed.Resource{{Managed: documents[0].Object.(api.Managed), Locate: documents[0].Locate}})
	if err == nil {
		_, err = set.Apply(t.Context(), func(*managed.Plan) error { return nil })
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestInitFromMagnum(t *testing.T) {
	newcomer(t)
	addTemplate(t, "K8s_1.33", "labels: {kube_tag: v1.33.4, availability_zone: az2, monitoring_enabled: true}")
	addTemplate(t, "plain", "tlsDisabled: true")

	const line = "init --cloud sandbox --allow-api 198.51.100.0/24 --allow-ssh everyone --from-magnum "
	expectOutput(t, exitUsage, line+"plain", `Magnum template "plain": tls_disabled: `)
	expectOutput(t, exitRefused, line+"plian", `did you mean "plain"?`)
	expectOutput(t, 0, line+"K8s_1.33 --workers 4", `Magnum template "K8s_1.33": labels.monitoring_enabled: ignored`, "Wrote cluster.yaml")
	document, err := formats.Load(formats.Source{File: "cluster.yaml"})
	if err != nil {
		t.Fatal(err)
	}
	s := document.Cluster.Spec
	got := fmt.Sprint(s.Kubernetes.Version, s.API.AllowedCIDRs, s.ControlPlane.Flavor, s.Pools[0].Zones, s.Pools[0].Flavor, len(s.Pools), len(s.SSH.AuthorizedKeys))
	if want := "1.33.4[198.51.100.0/24]m1.xlarge[az2]m1.large1 1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	expectOutput(t, 0, "plan --until infrastructure", "k8s-1-33-cp-3", "k8s-1-33-worker-4")
}
