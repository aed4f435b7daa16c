//go:build e2e

package e2e

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"strings"
	"testing"
	"time"
)

// reissue signs the certificate at the start of a PEM file again, to end at
// expiry, and keeps the rest of the file. ca has a certificate and its key.
func reissue(t *testing.T, file, ca string, expiry time.Time) string {
	t.Helper()
	signer, err := tls.X509KeyPair([]byte(ca), []byte(ca))
	must(t, err)
	block, rest := pem.Decode([]byte(file))
	certificate, err := x509.ParseCertificate(block.Bytes)
	must(t, err)
	certificate.NotBefore, certificate.NotAfter = expiry.AddDate(-1, 0, 0), expiry
	block.Bytes, err = x509.CreateCertificate(rand.Reader, certificate, signer.Leaf, certificate.PublicKey, signer.PrivateKey)
	must(t, err)
	return strings.TrimSpace(string(pem.EncodeToMemory(block)) + string(rest))
}

// expireCertificates winds the clock forward for a control-plane node's certificates and, unless
// worker is empty, for that node's and the worker's kubelet too, and restarts what uses them.
func expireCertificates(t *testing.T, node, worker string, expiry time.Time) {
	t.Helper()
	const pki, kubelet = "/etc/kubernetes/pki/", "/var/lib/kubelet/pki/kubelet-client-current.pem"
	swap := func(machine, file, ca string) {
		signer := onGuest(node, "cat "+pki+ca+".crt "+pki+ca+".key").ok(t)
		onGuest(machine, "echo '"+reissue(t, onGuest(machine, "cat "+file).ok(t), signer, expiry)+"' >"+file).ok(t)
	}
	for file, ca := range map[string]string{
		"apiserver": "ca", "apiserver-kubelet-client": "ca", "front-proxy-client": "front-proxy-ca",
		"apiserver-etcd-client": "etcd/ca", "etcd/server": "etcd/ca", "etcd/peer": "etcd/ca", "etcd/healthcheck-client": "etcd/ca",
	} {
		swap(node, pki+file+".crt", ca)
	}
	if worker != "" {
		for _, machine := range []string{node, worker} {
			swap(machine, kubelet, "ca")
			onGuest(machine, "systemctl restart kubelet").ok(t)
		}
	}
}
