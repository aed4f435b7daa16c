package host

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newKey(t *testing.T) (ssh.Signer, []byte) {
	_, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	signer, err := ssh.NewSignerFromKey(private)
	must(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	must(t, err)
	return signer, pem.EncodeToMemory(block)
}

// newHome gives the test a ~/.ssh with a key, and no agent.
func newHome(t *testing.T) {
	t.Setenv("HOME", filepath.Join(t.TempDir(), "a home"))
	t.Setenv("SSH_AUTH_SOCK", "")
	t.Setenv(keyVariable, "")
	must(t, os.MkdirAll(UserFile(""), 0o700))
	_, key := newKey(t)
	must(t, os.WriteFile(UserFile("id_ed25519"), key, 0o600))
}

// serve lets one user in, on loopback, and returns its port.
func serve(t *testing.T, hostKey ssh.Signer, user string) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	config := &ssh.ServerConfig{PublicKeyCallback: func(c ssh.ConnMetadata, _ ssh.PublicKey) (*ssh.Permissions, error) {
		if c.User() != user {
			return nil, errors.New("not this user")
		}
		return nil, nil
	}}
	config.AddHostKey(hostKey)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				if session, _, _, err := ssh.NewServerConn(conn, config); err == nil {
					_ = session.Wait()
				}
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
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
	key, _ := newKey(t)
	other, _ := newKey(t)
	l := Login{Name: "127.0.0.1", Port: serve(t, key, "root")}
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
	ca, _ := newKey(t)
	key, _ := newKey(t)
	certificate := &ssh.Certificate{Key: key.PublicKey(), CertType: ssh.HostCert, ValidPrincipals: []string{"127.0.0.1"}, ValidBefore: ssh.CertTimeInfinity}
	must(t, certificate.SignCert(rand.Reader, ca))
	certified, err := ssh.NewCertSigner(certificate, key)
	must(t, err)
	port := serve(t, certified, "root")
	must(t, os.WriteFile(UserFile("known_hosts"), fmt.Appendf(nil, "@cert-authority [127.0.0.1]:%d %s", port, ssh.MarshalAuthorizedKey(ca.PublicKey())), 0o600))
	must(t, logIn(t, Login{Name: "127.0.0.1", Port: port}, false))
}

func TestSSHConfig(t *testing.T) {
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("ssh is not installed")
	}
	newHome(t)
	key, _ := newKey(t)
	must(t, os.Rename(UserFile("id_ed25519"), UserFile("work")))
	config := fmt.Sprintf("Host alias\n HostName 127.0.0.1\n Port %d\n IdentityFile ~/.ssh/work\nMatch originalhost alias\n User ann\n", serve(t, key, "ann"))
	must(t, os.WriteFile(UserFile("config"), []byte(config), 0o600))
	must(t, logIn(t, Login{Name: "alias"}, true))
	if err := logIn(t, Login{Name: "alias", User: "bob"}, false); !errors.Is(err, ErrLogin) {
		t.Errorf("the file's user must win over the configuration's: got %v", err)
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
