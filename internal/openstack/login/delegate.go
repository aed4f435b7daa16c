package login

import (
	"crypto/x509"
	"encoding/pem"

	"kubestead/internal/facts"
)

// ForCluster is the session as a cluster's controllers could repeat it. It has a credential only
// if the session logs in with an application credential: a password or a token is never handed on.
func (s *Session) ForCluster() (facts.CloudLogin, error) {
	c := s.config
	out := facts.CloudLogin{
		AuthURL: withVersion(c.AuthURL, "v3"), Region: s.Region, Interface: c.services[Compute].face, CACert: s.CACert, Insecure: c.Insecure,
	}
	if secret := c.auth.ApplicationCredentialSecret; secret != "" {
		out.CredentialID, out.CredentialSecret = s.CredentialID, secret
	}
	if c.certFile == "" {
		return out, nil
	}
	pair, err := c.clientCertificate()
	if err != nil {
		return out, err
	}
	for _, der := range pair.Certificate {
		out.ClientCert = append(out.ClientCert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	der, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	out.ClientKey = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	return out, err
}
