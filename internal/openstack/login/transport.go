package login

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"
)

const (
	connectTimeout = 15 * time.Second
	// callTimeout is longer than that of the proxies in front of most clouds, whose 504 says more than we could.
	callTimeout = 3 * time.Minute
	// idleTimeout is under Apache's 5 s. A POST on a connection that the far side is closing cannot be sent again.
	idleTimeout = 4 * time.Second
	// hostConnections is more than Nova, Neutron and Cinder are called at once, since they can share a host and the lock's renewal cannot wait.
	hostConnections = 128
)

// httpClient returns a client for the cloud, and the certificates of cacert.
func (c *Config) httpClient() (http.Client, []byte, error) {
	settings := &tls.Config{InsecureSkipVerify: c.Insecure, ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	var authorities []byte
	if c.caFile != "" {
		content, err := os.ReadFile(c.caFile)
		if err != nil {
			return http.Client{}, nil, fmt.Errorf("cacert: %w", err)
		}
		authorities = onlyCertificates(content)
		settings.RootCAs = x509.NewCertPool()
		if !settings.RootCAs.AppendCertsFromPEM(authorities) {
			return http.Client{}, nil, fmt.Errorf("cacert: %s holds no PEM certificate", c.caFile)
		}
	}
	if c.certFile != "" {
		pair, err := c.clientCertificate()
		if err != nil {
			return http.Client{}, nil, fmt.Errorf("the client certificate %s: %w", c.certFile, err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return http.Client{Timeout: c.timeout, Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:     settings,
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     idleTimeout,
		MaxConnsPerHost:     hostConnections,
		MaxIdleConnsPerHost: hostConnections,
	}}, authorities, nil
}

// clientCertificate reads cert and key. Without key, the certificate's file holds both.
func (c *Config) clientCertificate() (tls.Certificate, error) {
	return tls.LoadX509KeyPair(c.certFile, cmp.Or(c.keyFile, c.certFile))
}

func followNoRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// onlyCertificates drops any private key that shares the file, since the result is handed on to the nodes.
func onlyCertificates(content []byte) []byte {
	var certificates []byte
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificates = append(certificates, pem.EncodeToMemory(block)...)
		}
	}
	return certificates
}
