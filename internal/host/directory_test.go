package host

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"

	"kubestead/internal/testkit/sshtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newHome gives the test a ~/.ssh with a key, and no agent.
func newHome(t *testing.T) {
	t.Setenv("HOME", filepath.Join(t.TempDir(), "a home"))
	t.Setenv("SSH_AUTH_SOCK", "")
	t.Setenv(keyVariable, "")
	must(t, os.MkdirAll(UserFile(""), 0o700))
	_, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	must(t, err)
	must(t, os.WriteFile(UserFile("id_ed25519"), pem.EncodeToMemory(block), 0o600))
}

func logIn(t *testing.T, l Login, trust bool) error {
	d := Directory{Trust: func(context.Context, string, string) (bool, error) { return trust, nil }}
	h, err := d.Reach(t.Context(), l)
	if err != nil {
		return err
	}
	defer h.Close()
	return h.Connect(t.Context())
}

func TestHostKeys(t *testing.T) {
	newHome(t)
	key := sshtest.NewKey(t)
	other := sshtest.NewKey(t)
	l := Login{Name: "127.0.0.1", Port: sshtest.Door(t, key, "root")}
	pinned := func(key ssh.Signer) Login {
		return Login{Name: l.Name, Port: l.Port, HostKey: string(ssh.MarshalAuthorizedKey(key.PublicKey()))}
	}
	refused := func(what string, err error) {
		if !errors.Is(err, ErrHostKey) {
			t.Errorf("%s: got %v", what, err)
		}
	}
	refused("an unknown key", logIn(t, l, false))
	refused("another than the file's", logIn(t, pinned(other), true))
	must(t, logIn(t, pinned(key), false))

	must(t, os.WriteFile(UserFile("known_hosts"), []byte("# no newline at the end"), 0o600))
	must(t, logIn(t, l, true))
	must(t, logIn(t, l, false))

	must(t, os.WriteFile(UserFile("known_hosts"), fmt.Appendf(nil, "[127.0.0.1]:%d %s", l.Port, ssh.MarshalAuthorizedKey(other.PublicKey())), 0o600))
	refused("a changed key", logIn(t, l, true))
}

func TestHostCertificates(t *testing.T) {
	newHome(t)
	ca := sshtest.NewKey(t)
	key := sshtest.NewKey(t)
	certificate := &ssh.Certificate{Key: key.PublicKey(), CertType: ssh.HostCert, ValidPrincipals: []string{"127.0.0.1"}, ValidBefore: ssh.CertTimeInfinity}
	must(t, certificate.SignCert(rand.Reader, ca))
	certified, err := ssh.NewCertSigner(certificate, key)
	must(t, err)
	port := sshtest.Door(t, certified, "root")
	must(t, os.WriteFile(UserFile("known_hosts"), fmt.Appendf(nil, "@cert-authority [127.0.0.1]:%d %s", port, ssh.MarshalAuthorizedKey(ca.PublicKey())), 0o600))
	must(t, logIn(t, Login{Name: "127.0.0.1", Port: port}, false))
}

func TestSSHConfig(t *testing.T) {
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("ssh is not installed")
	}
	newHome(t)
	key := sshtest.NewKey(t)
	must(t, os.Rename(UserFile("id_ed25519"), UserFile("work")))
	config := fmt.Sprintf("Host alias\n HostName 127.0.0.1\n Port %d\n IdentityFile ~/.ssh/work\nMatch originalhost alias\n User ann\n", sshtest.Door(t, key, "ann"))
	must(t, os.WriteFile(UserFile("config"), []byte(config), 0o600))
	must(t, logIn(t, Login{Name: "alias"}, true))
	if err := logIn(t, Login{Name: "alias", User: "bob"}, false); !errors.Is(err, ErrLogin) {
		t.Errorf("the file's user must win over the configuration's: got %v", err)
	}
}

func TestSSHConfigIsReadForTheFilesUserAndPort(t *testing.T) {
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("ssh is not installed")
	}
	newHome(t)
	t.Chdir(t.TempDir())
	port := sshtest.Door(t, sshtest.NewKey(t), "ann")
	must(t, os.Rename(UserFile("id_ed25519"), UserFile("work")))
	config := fmt.Sprintf("UserKnownHostsFile none\nMatch user ann exec \"test %%p = %d\"\n IdentityFile ~/.ssh/work\n", port)
	must(t, os.WriteFile(UserFile("config"), []byte(config), 0o600))
	must(t, logIn(t, Login{Name: "127.0.0.1", User: "ann", Port: port}, true))
	if written, _ := os.ReadDir("."); len(written) > 0 {
		t.Errorf("the host's key was noted in %v", written)
	}
}

func TestParseHop(t *testing.T) {
	for hop, want := range map[string]Login{
		"gate": {Name: "gate"}, "ann@gate:2222": {Name: "gate", User: "ann", Port: 2222}, "ssh://a@b@gate": {Name: "gate", User: "a@b"},
		"ann@[192.0.2.1]": {Name: "192.0.2.1", User: "ann"}, "[2001:db8::1]:23": {Name: "2001:db8::1", Port: 23}, "2001:db8::1": {Name: "2001:db8::1"},
	} {
		if got := parseHop(hop); got != want {
			t.Errorf("%s: got %+v", hop, got)
		}
	}
}
