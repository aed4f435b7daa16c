package kube

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"

	"kubestead/internal/host"
)

// A kubelet, controller manager or scheduler that has no certificate to serve with signs one for itself, and
// spends up to a second of its start on two RSA keys. These stand in for those, and nobody trusts them either.

const (
	kubeletServing     = kubeletDir + "/pki/kubelet"
	controllersServing = "/etc/kubernetes/controllers-serving.pem"
)

// servingPatch keeps the file out of the configuration that the cluster stores, since a node that kubeadm joins has none.
const servingPatch = `spec:
  containers:
    - name: %[1]s
      args: [--tls-cert-file=%[2]s, --tls-private-key-file=%[2]s]
      volumeMounts: [{name: serving, mountPath: %[2]s, readOnly: true}]
  volumes: [{name: serving, hostPath: {path: %[2]s, type: File}}]
`

// selfSigned lasts as long as the CA, because nothing renews it.
func selfSigned(name string) (credential, error) {
	return issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		DNSNames:    []string{name},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, caLifetime, nil)
}

// serveKubelet is a script that leaves the files where a kubelet looks for its own, unless it has them.
func serveKubelet(n *Node) (*host.Script, error) {
	c, err := selfSigned(n.Name)
	return new(host.Script).Shell("if [ ! -e "+kubeletServing+".crt ]; then").Write(
		host.File{Path: kubeletServing + ".key", Mode: 0o600, Content: c.key},
		host.File{Path: kubeletServing + ".crt", Mode: 0o644, Content: c.certificate},
	).Shell("fi"), err
}

// serveControllers is a script that readies the file, and the patches with which kubeadm names it.
func serveControllers() (*host.Script, error) {
	c, err := selfSigned("localhost")
	s := new(host.Script).Write(host.File{Path: controllersServing, Mode: 0o600, Content: c.certificate + c.key})
	for _, name := range controllers {
		s.Write(host.File{Path: patchesDir + "/" + name + ".yaml", Mode: 0o600, Content: fmt.Sprintf(servingPatch, name, controllersServing)})
	}
	return s, err
}
