package cli

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

const smallest = `apiVersion: kubestead/v1
kind: Cluster
metadata: {name: demo}
spec:
  openstack: {cloud: sandbox, image: debian-12, externalNetwork: public}
  controlPlane: {count: 1, flavor: m1.xlarge}
`

func TestABadFileIsLocatedAndCallsNothing(t *testing.T) {
	cloud, _ := newcomer(t)
	writeFile(t, "cluster.yaml", smallest+"  pools: [{name: workers, cuont: 2, flavor: m1.large}]\n  network: {pods: [10.0.0.0/33]}\n")
	for _, command := range []string{"validate", "plan", "apply --yes", "status", "kubeconfig", "destroy --yes", "node drain cp-1", "certs renew"} {
		expectOutput(t, exitUsage, command, "cluster.yaml:7:27: ", `did you mean "count"`, "cluster.yaml:8:20: ")
	}
	if calls := cloud.Calls(); len(calls) > 0 {
		t.Errorf("the cloud was called: %v", calls)
	}
}

func TestExitCodes(t *testing.T) {
	newcomer(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	expectOutput(t, 0, initLine) // for its SSH key
	if err := os.WriteFile("cluster.yaml", []byte(smallest), 0o600); err != nil {
		t.Fatal(err)
	}
	const infrastructure = " --until infrastructure"
	expectOutput(t, exitUsage, "apply --no-such-flag", "--help")
	expectOutput(t, exitFailed, "status", "no cluster demo")
	expectOutput(t, exitPending, "plan --check", "demo-cp-1")
	expectOutput(t, exitRefused, "apply"+infrastructure, "--yes", "Nothing was changed")
	expectOutput(t, 0, "apply --yes"+infrastructure, "are ready")
	expectOutput(t, 0, "plan --check"+infrastructure, "No changes")
	expectOutput(t, exitUsage, "ssh demo-cp-11", `did you mean "demo-cp-1"`)

	writeFile(t, "cluster.yaml", smallest+"  network: {pods: [10.200.0.0/16]}\n  cloudProvider: none\n")
	expectOutput(t, exitRefused, "apply --yes"+infrastructure, "network.pods: cannot change", "cloudProvider: cannot change")
	expectOutput(t, 0, "destroy --yes", "demo is gone")
}

func TestNoFlagIsIgnored(t *testing.T) {
	newcomer(t)
	writeFile(t, "cluster.yaml", smallest)
	expectOutput(t, exitUsage, "list -f cluster.yaml --region Other", "a file names its own cloud")
	for _, command := range []string{"list", "bundle", "destroy --cluster demo --yes"} {
		expectOutput(t, exitUsage, command+" --patch absent.yaml", "absent.yaml")
	}
}

func TestAResultThatCannotBeWrittenIsAFailure(t *testing.T) {
	newcomer(t)
	expectOutput(t, 0, initLine)
	gone, stdout := io.Pipe()
	gone.CloseWithError(errors.New("the disk is full"))
	for _, line := range []string{"plan", "plan -o svg", "plan -o json"} {
		var said strings.Builder
		if code := Main(t.Context(), strings.Fields(line), nil, stdout, &said); code != exitFailed || !strings.Contains(said.String(), "the disk is full") {
			t.Errorf("%s: exit %d: %s", line, code, &said)
		}
	}
}

func TestAnErrorCannotSteerTheTerminal(t *testing.T) {
	var said strings.Builder
	a := &app{stderr: &said, started: true}
	a.finish(t.Context(), new(cobra.Command), errors.New("a node said \x1b[2J\x1b]0;title\athis\r\n  and that"))
	if want := "a node said this\n  and that\n"; said.String() != want {
		t.Errorf("got %q, want %q", said.String(), want)
	}
}
