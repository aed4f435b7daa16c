package api

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"kubestead/internal/versions"
)

const mostPods = 10_000

func (v *validator) kubernetes() {
	k := v.Kubernetes
	if k.Version != "" && v.printable("kubernetes.version", k.Version) {
		if _, err := versions.For(k.Version); err != nil {
			v.Add("kubernetes.version", "%.400v", err)
		}
	}
	for i, san := range k.APIServer.ExtraSANs {
		if !isAddress(san) && !isHostName(strings.TrimPrefix(san, "*.")) {
			v.Add(ItemPath("kubernetes.apiServer.extraSANs", i), "%.80q is neither an IP address nor a lower-case DNS name", san)
		}
	}
	v.oidc()
	v.between("kubernetes.kubelet.maxPods", k.Kubelet.MaxPods, 1, mostPods)
	v.flags("kubernetes.apiServer.extraArgs", k.APIServer.ExtraArgs, ownAPIServerFlag, nil)
	for _, name := range slices.Sorted(maps.Keys(k.APIServer.ExtraArgs)) {
		v.unexpanded(KeyPath("kubernetes.apiServer.extraArgs", name), k.APIServer.ExtraArgs[name], "")
	}
	v.flags("kubernetes.kubelet.extraArgs", k.Kubelet.ExtraArgs, ownKubeletFlag, breaksFlagsFile)
}

func (v *validator) flags(mapPath string, flags map[string]string, own func(string) string, forbidden func(rune) bool) {
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		switch path, value := KeyPath(mapPath, name), flags[name]; {
		case strings.HasPrefix(name, "-"):
			v.Add(path, "write the flag without its dashes")
		case !isWord(name, lowerAndDigits, "-"):
			v.Add(path, "is not the name of a flag, which has only a-z, 0-9 and inner hyphens")
		case own(name) != "":
			v.Add(path, "is not yours to set: %s", own(name))
		case v.printable(path, value) && forbidden != nil && strings.ContainsFunc(value, forbidden):
			v.Add(path, "cannot hold spaces, quotes or backslashes, which kubeadm-flags.env does not pass on")
		}
	}
}

// unexpanded checks a text that becomes an argument or a variable of the API server's pod.
func (v *validator) unexpanded(path, value, remedy string) {
	if strings.Contains(value, "$$") || strings.Contains(value, "$(") {
		v.Add(path, "cannot hold $$ or $(, which Kubernetes would rewrite in the API server's pod%s", remedy)
	}
}

func breaksFlagsFile(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'\`, r) }

// ownAPIServerFlag says why a flag is refused, or what to use instead. It is empty for all others.
func ownAPIServerFlag(name string) string {
	switch name {
	case "secure-port":
		return "use api.backendPort"
	case "service-cluster-ip-range":
		return "use network.services"
	case "advertise-address", "bind-address":
		return "it differs from node to node"
	case "anonymous-auth":
		return "the health checks of the kubelet and the balancer are anonymous"
	case "encryption-provider-config":
		return "Secrets are already encrypted, and would become unreadable"
	case "etcd-servers", "etcd-cafile", "etcd-certfile", "etcd-keyfile", "etcd-prefix":
		return "the cluster runs its own etcd"
	case "tls-cert-file", "tls-private-key-file", "client-ca-file", "kubelet-client-certificate", "kubelet-client-key",
		"requestheader-client-ca-file", "proxy-client-cert-file", "proxy-client-key-file",
		"service-account-key-file", "service-account-signing-key-file":
		return "the cluster's keys and certificates are made for it; for more names use kubernetes.apiServer.extraSANs"
	}
	return ""
}

func ownKubeletFlag(name string) string {
	switch name {
	case "max-pods":
		return "use kubernetes.kubelet.maxPods"
	case "node-labels":
		return "use a pool's labels"
	case "register-with-taints":
		return "use a pool's taints"
	case "cloud-provider":
		return "use cloudProvider"
	case "node-ip", "hostname-override", "provider-id":
		return "it differs from node to node"
	case "port":
		return "the security groups open the kubelet's usual port"
	case "config", "kubeconfig", "bootstrap-kubeconfig", "cert-dir", "root-dir", "client-ca-file", "pod-manifest-path", "register-node":
		return "the node could not join, or kubeadm could not upgrade it"
	case "container-runtime-endpoint", "cgroup-driver":
		return "it must agree with containerd"
	}
	return ""
}

func (v *validator) oidc() {
	const path, example = "kubernetes.apiServer.oidc", "https://login.example.com/realm"
	server := v.Kubernetes.APIServer
	o := server.OIDC
	if o == nil {
		return
	}
	if issuer := path + ".issuerURL"; v.required(issuer, o.IssuerURL) && v.publicURL(issuer, o.IssuerURL, example, "") && !strings.HasPrefix(o.IssuerURL, "https://") {
		v.Add(issuer, "must start with https://")
	}
	v.required(path+".clientID", o.ClientID)
	for _, field := range [][3]string{
		{"issuerURL", "", "oidc-issuer-url"}, {"clientID", o.ClientID, "oidc-client-id"},
		{"usernameClaim", o.UsernameClaim, "oidc-username-claim"}, {"usernamePrefix", o.UsernamePrefix, "oidc-username-prefix"},
		{"groupsClaim", o.GroupsClaim, "oidc-groups-claim"}, {"groupsPrefix", o.GroupsPrefix, "oidc-groups-prefix"},
		{"ca", "", "oidc-ca-file"},
	} {
		v.printable(path+"."+field[0], field[1])
		v.unexpanded(path+"."+field[0], field[1], "")
		if _, twice := server.ExtraArgs[field[2]]; twice {
			v.Add(KeyPath("kubernetes.apiServer.extraArgs", field[2]), "is not yours to set beside oidc: use %s.%s", path, field[0])
		}
	}
	for _, address := range [][2]string{{path + ".issuerURL", o.IssuerURL}, {"proxy.http", v.Proxy.HTTP}, {"proxy.https", v.Proxy.HTTPS}} {
		v.unexpanded(address[0], address[1], "; write $ as %24")
	}
	if _, both := server.ExtraArgs["authentication-config"]; both {
		v.Add(path, "cannot stand beside the flag authentication-config; remove one")
	}
	v.certificates(path+".ca", o.CA)
}
