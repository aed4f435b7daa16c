package kube

import (
	"time"

	"k8s.io/client-go/tools/clientcmd"
	config "k8s.io/client-go/tools/clientcmd/api"

	"kubestead/internal/facts"
	"kubestead/internal/kubeclient"
)

const (
	// adminGroup has its rights from a role binding, so they can be taken away. Users get this one.
	adminGroup = "kubeadm:cluster-admins"
	// mastersGroup needs no binding, so it works before there is one.
	mastersGroup = "system:masters"
)

// Kubeconfig signs an administrator's certificate. Its cluster, user and
// context are named after the cluster, so that several can be merged.
func (a *Authority) Kubeconfig(cluster string, endpoint facts.Endpoint, user string, ttl time.Duration) (*config.Config, error) {
	admin, err := signClient(&a.kubernetes, user, adminGroup, ttl)
	if err != nil {
		return nil, err
	}
	return a.kubeconfig(cluster, cluster+"-admin", endpoint.ForUsers(), &config.AuthInfo{
		ClientCertificateData: []byte(admin.certificate), ClientKeyData: []byte(admin.key),
	}), nil
}

// kubeletKubeconfig names the file that rotation keeps current. An embedded
// certificate would fail at the first restart after it has expired.
func (a *Authority) kubeletKubeconfig(cluster, node, server string) (string, error) {
	text, err := clientcmd.Write(*a.kubeconfig(cluster, "system:node:"+node, server, &config.AuthInfo{
		ClientCertificate: KubeletCertificate, ClientKey: KubeletCertificate,
	}))
	return string(text), err
}

func (a *Authority) kubeconfig(cluster, user, server string, login *config.AuthInfo) *config.Config {
	return &config.Config{
		Clusters:       map[string]*config.Cluster{cluster: {Server: "https://" + server, CertificateAuthorityData: []byte(a.files["ca.crt"])}},
		AuthInfos:      map[string]*config.AuthInfo{user: login},
		Contexts:       map[string]*config.Context{cluster: {Cluster: cluster, AuthInfo: user}},
		CurrentContext: cluster,
	}
}

// Client reaches the API server at address with full rights.
func (a *Authority) Client(address string, dial kubeclient.Dialer) (*kubeclient.Client, error) {
	return a.clientIn(mastersGroup, address, dial)
}

func (a *Authority) clientIn(group, address string, dial kubeclient.Dialer) (*kubeclient.Client, error) {
	identity, err := clientTLS(&a.kubernetes, group)
	if err != nil {
		return nil, err
	}
	return kubeclient.New(address, identity, dial)
}
