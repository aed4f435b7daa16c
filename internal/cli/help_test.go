package cli

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"
)

// checkCommandLine fails unless a line of shell that starts with kubestead has a real command, flags and arguments. It runs nothing.
func checkCommandLine(t *testing.T, line string) {
	t.Helper()
	_, line, _ = strings.Cut(line, "kubestead ")
	if end := strings.IndexAny(line, "#>|)&;"); end >= 0 {
		line = line[:end]
	}
	command, args, err := Commands().Find(Arguments(append([]string{"kubestead"}, strings.Fields(line)...)))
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
		"plan":           "`kubestead init` writes one",
	} {
		expectOutput(t, exitUsage, line, want)
	}
}

// strangeHost shows a host key on loopback, and lets nobody in.
func strangeHost(t *testing.T) (port int, fingerprint string) {
	key, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	config := &ssh.ServerConfig{PublicKeyCallback: func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) { return nil, ssh.ErrNoAuth }}
	config.AddHostKey(key)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _, _, _ = ssh.NewServerConn(conn, config)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port, ssh.FingerprintSHA256(key.PublicKey())
}

func TestSyncTellsOfTheHostKeysThatItAccepts(t *testing.T) {
	newcomer(t)
	expectOutput(t, 0, initLine) // for its SSH key
	port, fingerprint := strangeHost(t)
	writeFile(t, "cluster.yaml", fmt.Sprintf("{apiVersion: kubestead/v1, kind: Cluster, metadata: {name: metal}, spec: {ssh: {port: %d}, controlPlane: {hosts: [{address: localhost}]}}}", port))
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
