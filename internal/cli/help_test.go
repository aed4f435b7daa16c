package cli

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"kubestead/internal/testkit/sshtest"
)

// checkCommandLine fails unless a line of shell that starts with kubestead has a real command, flags and arguments. It runs nothing.
func checkCommandLine(t *testing.T, line string) {
	t.Helper()
	_, line, _ = strings.Cut(line, "kubestead ")
	if end := strings.IndexAny(line, "#>|)&;"); end >= 0 {
		line = line[:end]
	}
	command, args, err := Commands().Find(arguments(append([]string{"kubestead"}, strings.Fields(line)...)))
	if err == nil {
		err = command.ParseFlags(args)
	}
	if err == nil {
		err = errors.Join(command.ValidateArgs(command.Flags().Args()), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
	}
	if err != nil {
		t.Errorf("kubestead %s: %v", line, err)
	}
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	var check func(*cobra.Command)
	check = func(command *cobra.Command) {
		if command.Hidden {
			return
		}
		expectOutput(t, 0, strings.TrimPrefix(command.CommandPath(), "kubestead")+" --help", "Examples:\n  ")
		for line := range strings.Lines(strings.ReplaceAll(command.Example, "\\\n", "")) {
			if strings.Contains(line, "kubestead ") {
				checkCommandLine(t, line)
			}
		}
		for _, sub := range command.Commands() {
			check(sub)
		}
	}
	check(Commands())
}

func TestMistakesAreNamed(t *testing.T) {
	newcomer(t)
	for line, want := range map[string]string{
		"aply":           `did you mean "apply"?`,
		"aply --yes":     `did you mean "apply"?`,
		"node drian x":   `did you mean "drain"?`,
		"certs":          "needs a command: renew",
		"plan --chek":    `did you mean "--check"?`,
		"destroy demo":   "after --cluster",
		"node drain":     "takes NODE",
		"completion csh": "takes bash|zsh",
		"list":           "`--cloud NAME`",
		"plan":           "`kubestead init` writes one",
	} {
		expectOutput(t, exitUsage, line, want)
	}
}

// oneHost writes the file of a cluster whose host shows a key on loopback, and does not let us in.
func oneHost(t *testing.T) (fingerprint string) {
	expectOutput(t, 0, initLine) // for its SSH key
	key := sshtest.NewKey(t)
	port := sshtest.Door(t, key, "somebody else")
	writeFile(t, "cluster.yaml", fmt.Sprintf("{apiVersion: kubestead/v1, kind: Cluster, metadata: {name: metal}, spec: {ssh: {port: %d}, controlPlane: {hosts: [{address: localhost}]}}}", port))
	return ssh.FingerprintSHA256(key.PublicKey())
}

func TestSyncTellsOfTheHostKeysThatItAccepts(t *testing.T) {
	newcomer(t)
	fingerprint := oneHost(t)
	const commit = "git init -q . && git add cluster.yaml && git -c user.name=a -c user.email=a@example.com commit -qm a"
	if out, err := exec.Command("sh", "-c", commit).CombinedOutput(); err != nil {
		t.Skipf("git cannot make a repository: %s", out)
	}
	expectOutput(t, exitFailed, "sync . --once --accept-new-host-keys", "now known by its key ssh-ed25519 "+fingerprint, "no SSH key was accepted")
}

func TestOnlyPlanAndApplyRepeatTheNotesOnAForeignFile(t *testing.T) {
	newcomer(t)
	writeFile(t, "cluster.yaml", `{name: demo, coe: kubernetes, image_id: debian-12, external_network_id: public, flavor_id: m1.large, master_flavor_id: m1.large, labels: {monitoring_enabled: "true"}}`)
	t.Setenv("OS_CLOUD", "sandbox")
	for command, want := range map[string]bool{"plan": true, "apply": true, "status": false, "ssh cp-1": false} {
		var out strings.Builder
		Main(t.Context(), strings.Fields(command), strings.NewReader(""), &out, &out)
		if strings.Contains(out.String(), "monitoring_enabled: ignored") != want {
			t.Errorf("%s says:\n%s", command, &out)
		}
	}
}
