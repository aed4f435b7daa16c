package kube

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"kubestead/internal/host"
)

const (
	pkiDir         = "/etc/kubernetes/pki"
	caFile         = pkiDir + "/ca.crt"
	encryptionFile = pkiDir + "/encryption.yaml"

	// The lifetimes are kubeadm's.
	caLifetime   = 10 * 365 * 24 * time.Hour
	leafLifetime = 365 * 24 * time.Hour
	// runLifetime is that of the certificates which never leave this process.
	runLifetime = 24 * time.Hour
	// backdating lets a machine whose clock is behind accept a new certificate.
	backdating = time.Hour
)

// authorityFiles are the secrets that all control-plane nodes share, in the
// order of writing. ca.crt is last: a node that has it has them all.
var authorityFiles = []string{
	"encryption.yaml", "sa.key", "sa.pub", "front-proxy-ca.key", "front-proxy-ca.crt",
	"etcd/ca.key", "etcd/ca.crt", "ca.key", "ca.crt",
}

// Authority is a cluster's CAs and keys. Off the control plane it exists only in memory.
type Authority struct {
	files      map[string]string
	kubernetes tls.Certificate
	etcd       tls.Certificate
}

// credential is a certificate and its key, in PEM.
type credential struct{ certificate, key string }

// NewAuthority makes the secrets of the cluster with the given UID.
func NewAuthority(uid string) (*Authority, error) {
	files := map[string]string{}
	for file, name := range map[string]string{"ca": "kubernetes", "etcd/ca": "etcd-ca", "front-proxy-ca": "front-proxy-ca"} {
		ca, err := issue(&x509.Certificate{
			Subject:  pkix.Name{CommonName: name, OrganizationalUnit: []string{uid}},
			KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
			IsCA:     true,
		}, caLifetime, nil)
		if err != nil {
			return nil, err
		}
		files[file+".crt"], files[file+".key"] = ca.certificate, ca.key
	}

	accounts, accountsPEM, err := newKey()
	if err != nil {
		return nil, err
	}
	public, err := x509.MarshalPKIXPublicKey(accounts.Public())
	if err != nil {
		return nil, err
	}
	files["sa.key"], files["sa.pub"] = accountsPEM, toPEM("PUBLIC KEY", public)

	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // it never fails
	files["encryption.yaml"] = fmt.Sprintf(encryptionConfiguration, base64.StdEncoding.EncodeToString(secret))
	return AuthorityOf(files)
}

// secretbox, unlike aesgcm, is safe without rotating the key after so many writes.
const encryptionConfiguration = `apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
  - resources: [secrets]
    providers:
      - secretbox:
          keys:
            - name: key1
              secret: %s
`

// ReadAuthority reads the secrets from a control-plane node.
func ReadAuthority(ctx context.Context, h *host.Host) (*Authority, error) {
	questions := host.Questions{}
	for _, name := range authorityFiles {
		questions[name] = host.Quote("cat", path.Join(pkiDir, name))
	}
	files, err := h.Ask(ctx, questions)
	if err != nil {
		return nil, err
	}
	for name, content := range files {
		if content != "" {
			files[name] += "\n"
		}
	}
	return AuthorityOf(files)
}

// Files are the secrets, by their names in the node's pki directory.
func (a *Authority) Files() map[string]string { return a.files }

// AuthorityOf is the reverse of Files.
func AuthorityOf(files map[string]string) (*Authority, error) {
	for _, name := range authorityFiles {
		if files[name] == "" {
			return nil, fmt.Errorf("%s is missing", path.Join(pkiDir, name))
		}
	}
	a := &Authority{files: files}
	for name, ca := range map[string]*tls.Certificate{"ca": &a.kubernetes, "etcd/ca": &a.etcd} {
		var err error
		if *ca, err = tls.X509KeyPair([]byte(files[name+".crt"]), []byte(files[name+".key"])); err != nil {
			return nil, fmt.Errorf("%s/%s.crt and its key: %w", pkiDir, name, err)
		}
	}
	return a, nil
}

// Fingerprint identifies the cluster's CA by its key.
func (a *Authority) Fingerprint() string { return fingerprint(a.kubernetes.Leaf) }

func fingerprint(ca *x509.Certificate) string {
	sum := sha256.Sum256(ca.RawSubjectPublicKeyInfo)
	return hex.EncodeToString(sum[:16])
}

// belongsTo tells our own CA, left by an interrupted run, from one that came with an image.
func (a *Authority) belongsTo(uid string) bool {
	return slices.Contains(a.kubernetes.Leaf.Subject.OrganizationalUnit, uid)
}

func (a *Authority) nodeFiles() []host.File {
	files := make([]host.File, len(authorityFiles))
	for i, name := range authorityFiles {
		mode := fs.FileMode(0o600)
		if path.Ext(name) == ".crt" {
			mode = 0o644
		}
		files[i] = host.File{Path: path.Join(pkiDir, name), Mode: mode, Content: a.files[name]}
	}
	return files
}

func signClient(ca *tls.Certificate, user, group string, lifetime time.Duration) (credential, error) {
	return issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: []string{group}},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, lifetime, ca)
}

// clientTLS trusts ca alone, and logs in as a member of group.
func clientTLS(ca *tls.Certificate, group string) (*tls.Config, error) {
	client, err := signClient(ca, "kubestead", group, runLifetime)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair([]byte(client.certificate), []byte(client.key))
	roots := x509.NewCertPool()
	roots.AddCert(ca.Leaf)
	return &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}}, err
}

// issue makes a key and has ca sign its certificate. With no ca it signs itself.
func issue(template *x509.Certificate, lifetime time.Duration, ca *tls.Certificate) (credential, error) {
	key, keyPEM, err := newKey()
	if err != nil {
		return credential{}, err
	}
	now := time.Now()
	template.NotBefore, template.NotAfter = now.Add(-backdating), now.Add(lifetime)
	template.BasicConstraintsValid = true
	parent, signer := template, crypto.PrivateKey(key)
	if ca != nil {
		parent, signer = ca.Leaf, ca.PrivateKey
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	return credential{toPEM("CERTIFICATE", der), keyPEM}, err
}

func newKey() (*ecdsa.PrivateKey, string, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, "", err
	}
	der, err := x509.MarshalECPrivateKey(key)
	return key, toPEM("EC PRIVATE KEY", der), err
}

func toPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
