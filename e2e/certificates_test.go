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
	certificate.NotBefore, certificate.NotAfter = expiry.Add(-time.Hour), expiry
	block.Bytes, err = x509.CreateCertificate(rand.Reader, certificate, signer.Leaf, certificate.PublicKey, signer.PrivateKey)
	must(t, err)
	return strings.TrimSpace(string(pem.EncodeToMemory(block)) + string(rest))
}
