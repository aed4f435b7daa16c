package magnum

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	config "k8s.io/client-go/tools/clientcmd/api"

	"kubestead/internal/managed/reconcile"
)

// Kubeconfig returns an administrator's. Its key is made here and never sent. Magnum decides how long it is valid.
func (c *Client) Kubeconfig(ctx context.Context, ref string) (*config.Config, error) {
	all, err := reconcile.Read(ctx, c.clusters)
	if err != nil {
		return nil, err
	}
	k, err := reconcile.Require("Magnum cluster", ref, c.ownClusters(all))
	if err != nil {
		return nil, err
	}
	server, user := &config.Cluster{Server: reconcile.Value(k.APIAddress)}, &config.AuthInfo{}
	switch {
	case server.Server == "":
		return nil, fmt.Errorf("%s has no address yet: it is %s", k.Name, k.explanation())
	case !strings.Contains(server.Server, "://"):
		server.Server = "https://" + server.Server
	}
	// A template with tls_disabled gives a plain address, and a cluster without a CA.
	if strings.HasPrefix(server.Server, "https://") {
		if server.CertificateAuthorityData, err = c.certificate(ctx, http.MethodGet, "certificates/"+url.PathEscape(k.UUID), nil); err != nil {
			return nil, err
		}
		if user, err = c.administrator(ctx, k); err != nil {
			return nil, err
		}
	}
	// The user's name tells this context from that of a Cluster of the same name, which a merge must not replace.
	userName := k.Name + "-magnum-admin"
	return &config.Config{
		Clusters:       map[string]*config.Cluster{k.Name: server},
		AuthInfos:      map[string]*config.AuthInfo{userName: user},
		Contexts:       map[string]*config.Context{k.Name: {Cluster: k.Name, AuthInfo: userName}},
		CurrentContext: k.Name,
	}, nil
}

// administrator asks for what the openstack command does, which is what all drivers are tested with.
func (c *Client) administrator(ctx context.Context, k *Cluster) (*config.AuthInfo, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	request, err := x509.CreateCertificateRequest(rand.Reader,
		&x509.CertificateRequest{Subject: pkix.Name{CommonName: "admin", Organization: []string{"system:masters"}}}, key)
	if err != nil {
		return nil, err
	}
	csr := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: request})
	signed, err := c.certificate(ctx, http.MethodPost, "certificates", fields{"cluster_uuid": k.UUID, "csr": string(csr)})
	return &config.AuthInfo{
		ClientCertificateData: signed,
		ClientKeyData:         pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
	}, err
}

func (c *Client) certificate(ctx context.Context, method, path string, body any) ([]byte, error) {
	return reconcile.Read(ctx, func(ctx context.Context) ([]byte, error) {
		var answer struct{ PEM string }
		err := c.at(baseVersion).Call(ctx, method, path, body, &answer)
		return []byte(answer.PEM), err
	})
}
