// Package sshtest gives tests SSH servers on loopback.
package sshtest

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"golang.org/x/crypto/ssh"
)

// NewKey makes one for a host or a user.
func NewKey(t *testing.T) ssh.Signer {
	t.Helper()
	_, private, _ := ed25519.GenerateKey(nil) // it never fails
	key, err := ssh.NewSignerFromKey(private)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

// Door lets one user in, with any key, and runs nothing. It returns its port.
func Door(t *testing.T, hostKey ssh.Signer, user string) int {
	admits := func(who string, _ ssh.PublicKey) bool { return who == user }
	return serve(t, hostKey, admits, func(c ssh.NewChannel) { _ = c.Reject(ssh.Prohibited, "this is only a door") }).Port
}

// Machine runs the scripts that it is sent with this computer's shell, as the test's user.
type Machine struct {
	// HostKey is in authorized_keys form, and Key is the only one that may log in.
	Address, HostKey string
	Key              ssh.Signer
	// Root is where the scripts find /etc, /opt, /run, /usr/local and /var.
	Root string
}

var systemPath = regexp.MustCompile(`(?m)(^|[\s"'=<>:])(/(?:etc|opt|run|usr/local|var)\b)`)

// NewMachine skips the test where the scripts' programs are missing.
func NewMachine(t *testing.T, programs ...string) *Machine {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath("/usr/bin/" + program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
	hostKey := NewKey(t)
	m := &Machine{HostKey: string(ssh.MarshalAuthorizedKey(hostKey.PublicKey())), Key: NewKey(t), Root: t.TempDir()}
	if err := os.Mkdir(filepath.Join(m.Root, "run"), 0o700); err != nil {
		t.Fatal(err)
	}
	admits := func(_ string, key ssh.PublicKey) bool { return bytes.Equal(key.Marshal(), m.Key.PublicKey().Marshal()) }
	m.Address = serve(t, hostKey, admits, m.run).String()
	return m
}

// run takes the session's standard input for the script, whatever command was asked for.
func (m *Machine) run(offered ssh.NewChannel) {
	session, requests, err := offered.Accept()
	if err != nil {
		return
	}
	defer session.Close()
	if request := <-requests; request == nil || request.Reply(true, nil) != nil {
		return
	}
	script, err := io.ReadAll(session)
	if err != nil {
		return
	}
	_, _ = io.WriteString(session, "Welcome! This comes from a login shell's startup file.\n")
	sh := exec.Command("/bin/sh")
	sh.Stdin = bytes.NewReader(systemPath.ReplaceAll(script, []byte("${1}"+m.Root+"${2}")))
	sh.Env, sh.Stdout, sh.Stderr = []string{}, session, session.Stderr()
	_ = sh.Run() // its status is the answer
	_, _ = session.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(sh.ProcessState.ExitCode())}))
}

func serve(t *testing.T, hostKey ssh.Signer, admits func(user string, key ssh.PublicKey) bool, handle func(ssh.NewChannel)) *net.TCPAddr {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	config := &ssh.ServerConfig{PublicKeyCallback: func(c ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !admits(c.User(), key) {
			return nil, errors.New("not this user or key")
		}
		return nil, nil
	}}
	config.AddHostKey(hostKey)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				_, channels, requests, err := ssh.NewServerConn(conn, config)
				if err != nil {
					return
				}
				go ssh.DiscardRequests(requests)
				for c := range channels {
					go handle(c)
				}
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr)
}
