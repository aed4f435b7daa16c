package kube

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/host"
	"kubestead/internal/testkit/sshtest"
)

func logInTo(t *testing.T, m *sshtest.Machine) *host.Host {
	t.Helper()
	keys, err := host.Pinned(m.HostKey)
	must(t, err)
	node := host.New(host.Target{Address: m.Address, User: "root", Signers: []ssh.Signer{m.Key}, HostKeys: keys, Dial: new(net.Dialer).DialContext})
	t.Cleanup(node.Close)
	return node
}

func TestANodeInstallsOnlyWhatHasThePublishedChecksum(t *testing.T) {
	m := sshtest.NewMachine(t, "curl", "openssl", "sha256sum")
	node := logInTo(t, m)
	served := map[string]string{"/good": "the program", "/bad": "another", "/sum": fmt.Sprintf("%x", sha256.Sum256([]byte("the program")))}
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, served[r.URL.Path]) }))
	defer mirror.Close()
	var sums checksums
	install := func(path string) error {
		return sums.download(t.Context(), node, artifacts.File{Name: artifacts.Kubeadm, URL: mirror.URL + path, ChecksumURL: mirror.URL + "/sum"})
	}

	if err := install("/bad"); err == nil || engine.IsPassing(err) || !strings.Contains(err.Error(), "not the published "+served["/sum"]) {
		t.Errorf("a wrong checksum: %v", err)
	}
	if left, err := os.ReadDir(m.Root + "/usr/local"); err != nil || len(left) > 0 {
		t.Errorf("it left %v (%v)", left, err)
	}
	must(t, install("/good"))
	if got, err := os.ReadFile(m.Root + "/usr/local/bin/kubeadm"); string(got) != "the program" {
		t.Errorf("it installed %q (%v)", got, err)
	}

	// Without OpenSSL, it is all the same.
	must(t, os.WriteFile(m.Root+"/usr/local/bin/openssl", []byte("#!/bin/sh\nexit 127\n"), 0o755))
	must(t, install("/good"))
	if err := install("/bad"); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("is %x,", sha256.Sum256([]byte("another")))) {
		t.Errorf("a wrong checksum: %v", err)
	}

	// The next node is held to the sum that the first has fetched.
	served["/good"], served["/sum"] = "another", fmt.Sprintf("%x", sha256.Sum256([]byte("another")))
	if err := install("/good"); err == nil || !strings.Contains(err.Error(), "not the published") {
		t.Errorf("a file that has changed since: %v", err)
	}
}
