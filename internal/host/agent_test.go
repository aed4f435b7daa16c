package host

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"kubestead/internal/testkit/sshtest"
)

// startAgent gives the test a home without keys, and an agent that holds one. served counts the agent's open connections.
func startAgent(t *testing.T, key any) (served *sync.WaitGroup) {
	newHome(t)
	must(t, os.Remove(UserFile("id_ed25519")))
	t.Chdir(t.TempDir()) // a socket's path must be short
	t.Setenv("SSH_AUTH_SOCK", "agent")
	listener, err := net.Listen("unix", "agent")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	keys, served := agent.NewKeyring(), new(sync.WaitGroup)
	must(t, keys.Add(agent.AddedKey{PrivateKey: key}))
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			served.Go(func() {
				defer conn.Close()
				_ = agent.ServeAgent(keys, conn)
			})
		}
	}()
	return served
}

// sync logs in at every round for months, and an agent that is out of descriptors serves nobody.
func TestNoConnectionToTheAgentStaysOpen(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048) // the one kind whose signatures have a choice of algorithm
	must(t, err)
	served := startAgent(t, key)
	must(t, logIn(t, Login{Name: "127.0.0.1", Port: sshtest.Door(t, sshtest.NewKey(t), "root")}, true))
	served.Wait()
}

func TestAKeyFileStandsForTheAgentsKey(t *testing.T) {
	_, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	public, err := ssh.NewPublicKey(private.Public())
	must(t, err)
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("secret"))
	must(t, err)
	oldLocked := &pem.Block{Type: "RSA PRIVATE KEY", Headers: map[string]string{"Proc-Type": "4,ENCRYPTED", "DEK-Info": "AES-128-CBC,00"}, Bytes: []byte("sealed")}
	line := ssh.MarshalAuthorizedKey(public)

	for name, test := range map[string]struct {
		files        map[string][]byte
		withoutAgent string
	}{
		"with a passphrase":          {map[string][]byte{"key": pem.EncodeToMemory(locked)}, "has a passphrase"},
		"the same in the older form": {map[string][]byte{"key": pem.EncodeToMemory(oldLocked), "key.pub": line}, "has a passphrase"},
		"on a token":                 {map[string][]byte{"key": []byte("on a token"), "key.pub": line}, "not a private SSH key"},
		"only its public half":       {map[string][]byte{"key": line}, "not a private SSH key"},
	} {
		t.Run(name, func(t *testing.T) {
			startAgent(t, private)
			dir := t.TempDir()
			for file, content := range test.files {
				must(t, os.WriteFile(filepath.Join(dir, file), content, 0o600))
			}
			identities, err := LoadIdentities(filepath.Join(dir, "key"))
			must(t, err)
			signature, err := identities.Signers[0].Sign(rand.Reader, []byte("text"))
			must(t, err)
			must(t, public.Verify([]byte("text"), signature))

			t.Setenv("SSH_AUTH_SOCK", "")
			if _, err := LoadIdentities(filepath.Join(dir, "key")); err == nil || !strings.Contains(err.Error(), test.withoutAgent) {
				t.Errorf("without the agent: got %v", err)
			}
		})
	}
}
