package kube

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/host"
)

const (
	kubeadmVersion    = "kubeadm.k8s.io/v1beta4"
	kubeadmConfigFile = "/etc/kubestead/kubeadm.yaml"
	patchesDir        = "/etc/kubestead/patches"
	oidcCAFile        = pkiDir + "/oidc-ca.pem"
	ipv6NodePrefix    = 64
	// cgroupV1RefusedFrom is the first minor release whose checks fail on cgroup v1.
	cgroupV1RefusedFrom = 35
)

// These types are the parts of kubeadm's and kube-proxy's formats that are set.
type (
	header struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
	}
	argument struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	}
	component struct {
		ImageTag  string     `json:"imageTag,omitempty"`
		CertSANs  []string   `json:"certSANs,omitempty"`
		ExtraArgs []argument `json:"extraArgs,omitempty"`
		ExtraEnvs []argument `json:"extraEnvs,omitempty"`
	}
	bootstrapToken struct {
		TTL string `json:"ttl"`
	}
	initConfiguration struct {
		header
		BootstrapTokens  []bootstrapToken `json:"bootstrapTokens"`
		LocalAPIEndpoint struct {
			AdvertiseAddress netip.Addr `json:"advertiseAddress"`
			BindPort         int        `json:"bindPort"`
		} `json:"localAPIEndpoint"`
		NodeRegistration struct {
			Name                  string   `json:"name"`
			CRISocket             string   `json:"criSocket"`
			ImagePullPolicy       string   `json:"imagePullPolicy"`
			IgnorePreflightErrors []string `json:"ignorePreflightErrors,omitempty"`
		} `json:"nodeRegistration"`
		Patches struct {
			Directory string `json:"directory"`
		} `json:"patches"`
	}
	clusterConfiguration struct {
		header
		ClusterName          string    `json:"clusterName"`
		KubernetesVersion    string    `json:"kubernetesVersion"`
		ControlPlaneEndpoint string    `json:"controlPlaneEndpoint"`
		EncryptionAlgorithm  string    `json:"encryptionAlgorithm"`
		ImageRepository      string    `json:"imageRepository,omitempty"`
		APIServer            component `json:"apiServer"`
		ControllerManager    component `json:"controllerManager"`
		DNS                  component `json:"dns"`
		Etcd                 struct {
			Local component `json:"local"`
		} `json:"etcd"`
		Networking struct {
			PodSubnet     string `json:"podSubnet"`
			ServiceSubnet string `json:"serviceSubnet"`
		} `json:"networking"`
	}
	proxyConfiguration struct {
		header
		Mode              string   `json:"mode,omitempty"`
		NodePortAddresses []string `json:"nodePortAddresses,omitempty"`
		Conntrack         struct {
			MaxPerCore *int `json:"maxPerCore,omitempty"`
		} `json:"conntrack,omitzero"`
	}
)

// kubeadm is a script that runs phases of `kubeadm init` with the node's configuration.
func (p *planner) kubeadm(l *Link, phases ...string) *host.Script {
	return runPhases(new(host.Script), kubeadmConfigFile, p.kubeadmConfig(l), phases...)
}

// dnsPatch has CoreDNS asked each second whether it is ready. It seldom is at the first asking, and
// the next would come ten seconds later. It is still taken out of service after half a minute.
const dnsPatch = `spec: {template: {spec: {containers: [{name: coredns, readinessProbe: {periodSeconds: 1, failureThreshold: 30}}]}}}
`

// runPhases writes a configuration and the patches that it names. It keeps kubeadm's standard output to itself, since that may hold a token.
func runPhases(s *host.Script, file, config string, phases ...string) *host.Script {
	s.Write(host.File{Path: file, Mode: 0o600, Content: config}, host.File{Path: patchesDir + "/corednsdeployment.yaml", Mode: 0o600, Content: dnsPatch})
	for _, phase := range phases {
		s.Shell(fmt.Sprintf("kubeadm init phase %s --config %s >/dev/null", phase, file))
	}
	return s
}

// kubeadmConfig takes etcd's arguments apart, because they are one node's and
// must stay out of the configuration that the cluster stores.
func (p *planner) kubeadmConfig(l *Link, etcdArgs ...argument) string {
	node := initConfiguration{header: header{kubeadmVersion, "InitConfiguration"}}
	// kubeadm insists on a join token. Nodes are given certificates, so nobody learns this one.
	node.BootstrapTokens = []bootstrapToken{{TTL: "1s"}}
	node.LocalAPIEndpoint.AdvertiseAddress = l.Machine.Addresses[0]
	node.LocalAPIEndpoint.BindPort = p.spec.API.BackendPort
	node.Patches.Directory = patchesDir
	node.NodeRegistration.Name = l.Machine.Name
	node.NodeRegistration.CRISocket = criSocket
	node.NodeRegistration.ImagePullPolicy = "Never" // the preflight's pulls; imagesPart has done them
	if l.State.System.CgroupV1 && p.components.Minor() >= cgroupV1RefusedFrom {
		node.NodeRegistration.IgnorePreflightErrors = []string{"SystemVerification"}
	}

	cluster := p.clusterConfiguration()
	cluster.Etcd.Local.ExtraArgs = etcdArgs

	proxy := proxyConfiguration{header: header{"kubeproxy.config.k8s.io/v1alpha1", "KubeProxyConfiguration"}}
	// The policy controller rewrites iptables' whole filter table, which loses the chains of a kube-proxy that
	// writes at the same time. In a table of its own it is safe. That mode would answer on one address only.
	if p.spec.Network.Plugin == api.PluginFlannel {
		proxy.Mode = "nftables"
		for _, pods := range p.spec.Network.Pods {
			proxy.NodePortAddresses = append(proxy.NodePortAddresses, netip.PrefixFrom(pods.Addr(), 0).Masked().String())
		}
	}
	if l.State.System.ConntrackFixed {
		proxy.Conntrack.MaxPerCore = new(0)
	}
	return toYAML(node, cluster, p.kubeletConfiguration(l), proxy)
}

func (p *planner) clusterConfiguration() clusterConfiguration {
	c := clusterConfiguration{
		header:               header{kubeadmVersion, "ClusterConfiguration"},
		ClusterName:          p.Cluster.Metadata.Name,
		KubernetesVersion:    "v" + p.components.Kubernetes,
		ControlPlaneEndpoint: p.API.Get().ForNodes(),
		EncryptionAlgorithm:  "ECDSA-P256",
		ImageRepository:      p.spec.Artifacts.ImageRepository,
	}
	c.APIServer.CertSANs = append(p.API.Get().Hosts(), p.spec.Kubernetes.APIServer.ExtraSANs...)
	c.APIServer.ExtraArgs = sortedArguments(p.apiServerFlags())
	c.APIServer.ExtraEnvs = sortedArguments(p.apiServerEnvironment())

	masks := map[string]string{}
	for _, pods := range p.spec.Network.Pods {
		if pods.Addr().Is4() {
			masks["node-cidr-mask-size-ipv4"] = strconv.Itoa(p.spec.Network.NodePrefix)
		} else {
			masks["node-cidr-mask-size-ipv6"] = strconv.Itoa(ipv6NodePrefix)
		}
	}
	if len(masks) == 1 { // kubeadm checks a single family by this flag alone
		masks = map[string]string{"node-cidr-mask-size": slices.Collect(maps.Values(masks))[0]}
	}
	// At the default of 20 calls a second, starting its forty controllers takes it five seconds.
	c.ControllerManager.ExtraArgs = append(sortedArguments(masks), argument{"kube-api-qps", "100"}, argument{"kube-api-burst", "200"})

	c.DNS.ImageTag = p.image(artifacts.CoreDNS).Tag()
	c.Etcd.Local.ImageTag = p.image(artifacts.Etcd).Tag()
	c.Networking.PodSubnet = commaSeparated(p.spec.Network.Pods)
	c.Networking.ServiceSubnet = commaSeparated(p.spec.Network.Services)
	return c
}

func (p *planner) apiServerFlags() map[string]string {
	flags := map[string]string{
		"encryption-provider-config": encryptionFile,
		// Left open, watches would hold every restart up for half a minute.
		"shutdown-watch-termination-grace-period": "2s",
	}
	if oidc := p.spec.Kubernetes.APIServer.OIDC; oidc != nil {
		maps.Copy(flags, map[string]string{
			"oidc-issuer-url": oidc.IssuerURL, "oidc-client-id": oidc.ClientID,
			"oidc-username-claim": oidc.UsernameClaim, "oidc-username-prefix": oidc.UsernamePrefix,
			"oidc-groups-claim": oidc.GroupsClaim, "oidc-groups-prefix": oidc.GroupsPrefix,
		})
		maps.DeleteFunc(flags, func(_, value string) bool { return value == "" })
		if oidc.CA != "" {
			flags["oidc-ca-file"] = oidcCAFile
		}
	}
	maps.Copy(flags, p.spec.Kubernetes.APIServer.ExtraArgs)
	return flags
}

// apiServerEnvironment has the proxy only where the API server calls out: to an OIDC issuer. Kubelets must
// never be called through it. It reads CAs only as it starts, so their digest is there to restart it.
func (p *planner) apiServerEnvironment() map[string]string {
	oidc := p.spec.Kubernetes.APIServer.OIDC
	if oidc == nil {
		return nil
	}
	var subnets []string
	for _, n := range p.Nodes {
		if link, seen := n.Link.Peek(); seen && n.Host != nil {
			subnets = append(subnets, link.State.System.Interfaces[link.Machine.Addresses[0]].Subnet.String())
		}
	}
	slices.Sort(subnets)
	environment := map[string]string{"KUBESTEAD_CAS": digest([]string{oidc.CA, p.spec.TrustBundle})}
	maps.Copy(environment, p.proxyEnvironment(slices.Compact(subnets)...))
	return environment
}

// preflightPart runs kubeadm's own checks, before anything of the cluster is on the node.
func (p *planner) preflightPart(n *Node, after ...engine.Need) part {
	phase := "preflight"
	if !n.controlPlane() {
		phase += " --ignore-preflight-errors NumCPU,Mem" // those are a control plane's minimums
	}
	return part{name: partPreflight, after: append(after, p.API), script: func(_ context.Context, l *Link) (*host.Script, error) {
		for _, address := range l.Machine.Addresses {
			if l.State.System.Interfaces[address].Name == "" {
				return nil, fmt.Errorf("the machine has not taken its address %s; check that its image configures that family", address)
			}
		}
		// An image's own kubelet may be holding the port that is checked.
		s := new(host.Script).Shell("systemctl stop kubelet.service 2>/dev/null || true")
		return s.Shell(p.kubeadm(l, phase).String()), nil
	}}
}

func sortedArguments(flags map[string]string) []argument {
	var arguments []argument
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		arguments = append(arguments, argument{name, flags[name]})
	}
	return arguments
}

func commaSeparated[T fmt.Stringer](values []T) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.String()
	}
	return strings.Join(texts, ",")
}

// toYAML uses the library that Kubernetes reads with, so that quoting agrees.
func toYAML(documents ...any) string {
	texts := make([]string, len(documents))
	for i, document := range documents {
		text, err := yaml.Marshal(document)
		if err != nil {
			panic(err) // the documents are plain data
		}
		texts[i] = string(text)
	}
	return strings.Join(texts, "---\n")
}
