package kube

import (
	"context"
	"maps"
	"net/netip"
	"strings"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/host"
)

const (
	kubeletDir        = "/var/lib/kubelet"
	kubeletKubeconfig = "/etc/kubernetes/kubelet.conf"
	manifestDir       = "/etc/kubernetes/manifests"
	kubeletVersion    = "kubelet.config.k8s.io/v1beta1"
	// instanceConfigFrom is the first minor release whose kubeadm reads the CRI
	// socket from a file on the node, not from an annotation.
	instanceConfigFrom = 34
	kubeletStartTime   = time.Minute
)

// KubeletCertificate is the one that the kubelet renews by itself.
const KubeletCertificate = kubeletDir + "/pki/kubelet-client-current.pem"

const kubeletUnit = `[Unit]
Description=kubelet, the Kubernetes node agent
Wants=network-online.target
After=network-online.target containerd.service
StartLimitIntervalSec=0

[Service]
ExecStart=kubelet
Restart=always
RestartSec=10

[Install]
WantedBy=multi-user.target
`

// kubeletDropIn has the name of the one in upstream's packages, and so replaces
// it. A site's own flags go in KUBELET_EXTRA_ARGS, as upstream documents.
const kubeletDropIn = `[Service]
EnvironmentFile=-` + kubeletDir + `/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
EnvironmentFile=-/etc/sysconfig/kubelet
ExecStart=
ExecStart=kubelet --kubeconfig=` + kubeletKubeconfig + ` --config=` + kubeletDir + `/config.yaml $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
`

// kubeletConfiguration has what kubeadm would set. This format's own defaults
// refuse anonymous callers and ask the API server about all others.
type kubeletConfiguration struct {
	header
	Authentication struct {
		X509 struct {
			ClientCAFile string `json:"clientCAFile"`
		} `json:"x509"`
	} `json:"authentication,omitzero"`
	CgroupDriver             string       `json:"cgroupDriver,omitempty"`
	ClusterDNS               []netip.Addr `json:"clusterDNS,omitempty"`
	ClusterDomain            string       `json:"clusterDomain,omitempty"`
	ContainerRuntimeEndpoint string       `json:"containerRuntimeEndpoint,omitempty"`
	FailCgroupV1             *bool        `json:"failCgroupV1,omitempty"`
	MaxPods                  int          `json:"maxPods,omitempty"`
	RotateCertificates       bool         `json:"rotateCertificates,omitempty"`
	StaticPodPath            string       `json:"staticPodPath,omitempty"`
}

func (p *planner) kubeletConfiguration(l *Link) kubeletConfiguration {
	c := kubeletConfiguration{
		header:                   header{kubeletVersion, "KubeletConfiguration"},
		CgroupDriver:             "systemd",
		ClusterDNS:               []netip.Addr{p.serviceAddress(dnsServiceIndex)},
		ClusterDomain:            "cluster.local",
		ContainerRuntimeEndpoint: criSocket,
		MaxPods:                  p.spec.Kubernetes.Kubelet.MaxPods,
		RotateCertificates:       true,
		StaticPodPath:            manifestDir,
	}
	c.Authentication.X509.ClientCAFile = caFile
	if l.State.System.CgroupV1 {
		c.FailCgroupV1 = new(false)
	}
	return c
}

// Kubernetes and kubeadm give these Services fixed places in the range.
const (
	apiServiceIndex = 1
	dnsServiceIndex = 10
)

func (p *planner) serviceAddress(index int) netip.Addr {
	address := p.spec.Network.Services[0].Addr()
	for range index {
		address = address.Next()
	}
	return address
}

// hasCloudProvider is false for hosts beside servers, which OpenStack's controller does not know.
func (p *planner) hasCloudProvider(n *Node) bool {
	provider := p.spec.CloudProvider
	return provider == api.ProviderExternal || provider == api.ProviderOpenStack && (n.Host == nil || p.spec.OnHosts())
}

// kubeletFlags hold what is one node's own, because `kubeadm upgrade` replaces
// the configuration file with the cluster's and leaves the flags alone.
func (p *planner) kubeletFlags(n *Node, l *Link) string {
	flags := map[string]string{"hostname-override": n.Name, "node-ip": commaSeparated(l.Machine.Addresses)}
	if l.Machine.ProviderID != "" {
		flags["provider-id"] = l.Machine.ProviderID
	}
	// Without its marks a host's Node cannot be told from that of one which is only silent, so it has to stay.
	if n.Host == nil {
		flags["node-labels"] = ownLabel + "=true"
	}
	if p.hasCloudProvider(n) {
		flags["cloud-provider"] = "external"
	}
	var taints []string
	for _, taint := range p.marksOf(n).Taints {
		taints = append(taints, taint.ToString())
	}
	if len(taints) > 0 {
		flags["register-with-taints"] = strings.Join(taints, ",")
	}
	if l.State.System.Resolved {
		flags["resolv-conf"] = "/run/systemd/resolve/resolv.conf"
	}
	if l.State.System.Swap {
		flags["fail-swap-on"] = "false"
	}
	if l.State.System.CgroupV1 {
		flags["fail-cgroupv1"] = "false"
	}
	maps.Copy(flags, p.spec.Kubernetes.Kubelet.ExtraArgs)

	var words []string
	for _, flag := range sortedArguments(flags) {
		words = append(words, "--"+flag.Name+"="+flag.Value)
	}
	return `KUBELET_KUBEADM_ARGS="` + strings.Join(words, " ") + "\"\n"
}

// kubeletPart leaves what `kubeadm join` would, with a certificate signed here
// in place of a token. server gives the API server's address when the part runs.
func (p *planner) kubeletPart(n *Node, server func(*Link) string, after ...engine.Need) part {
	return part{
		name: partKubelet, settings: settings(p.spec.Kubernetes.Kubelet, p.components.Kubernetes), unit: "kubelet",
		again: p.Restore != nil, // only a kubelet that starts registers
		after: append(after, p.authority, p.API), restarts: true,
		script: func(_ context.Context, l *Link) (*host.Script, error) {
			authority := p.authority.Get()
			certificate, err := p.kubeletCertificate(n)
			if err != nil {
				return nil, err
			}
			kubeconfig, err := p.kubeletKubeconfigFile(n, server(l))
			if err != nil {
				return nil, err
			}
			s, err := serveKubelet(n)
			if err != nil {
				return nil, err
			}
			s.Write(host.File{Path: caFile, Mode: 0o644, Content: authority.files["ca.crt"]}, kubeconfig)
			s.Shell("if [ ! -e " + KubeletCertificate + " ]; then").Shell(certificate.String()).Shell("fi")
			s.Write(p.kubeletFiles(n, l)...).Command("mkdir", "-p", manifestDir).Shell(swapKubelet(n))
			return s.Start("restart", "kubelet.service"), nil
		},
		check: awaitKubelet,
	}
}

// swapKubelet is shell code that puts a staged kubelet in its place. A control plane's pods end first: a kubelet of
// another release may take them for new pods and restart them by itself, after it has reported Ready.
func swapKubelet(n *Node) string {
	swap := "own /usr/local/bin/kubelet; mv " + stagedKubelet + " /usr/local/bin/kubelet"
	if n.controlPlane() {
		swap = haltControlPlane + "\n" + swap
	}
	return "if [ -e " + stagedKubelet + " ]; then\n" + swap + "\nfi"
}

func (p *planner) kubeletFiles(n *Node, l *Link) []host.File {
	files := []host.File{
		{Path: kubeletDir + "/config.yaml", Mode: 0o600, Content: toYAML(p.kubeletConfiguration(l))},
		{Path: kubeletDir + "/kubeadm-flags.env", Mode: 0o600, Content: p.kubeletFlags(n, l)},
		{Path: "/etc/systemd/system/kubelet.service", Mode: 0o644, Content: kubeletUnit},
		{Path: "/etc/systemd/system/kubelet.service.d/10-kubeadm.conf", Mode: 0o644, Content: kubeletDropIn},
	}
	if p.components.Minor() >= instanceConfigFrom {
		instance := kubeletConfiguration{header: header{kubeletVersion, "KubeletConfiguration"}, ContainerRuntimeEndpoint: criSocket}
		files = append(files, host.File{Path: kubeletDir + "/instance-config.yaml", Mode: 0o600, Content: toYAML(instance)})
	}
	return files
}

func (p *planner) kubeletKubeconfigFile(n *Node, server string) (host.File, error) {
	content, err := p.authority.Get().kubeletKubeconfig(p.Cluster.Metadata.Name, n.Name, server)
	return host.File{Path: kubeletKubeconfig, Mode: 0o600, Content: content}, err
}

// awaitKubelet waits for the health port, which opens once the flags and the configuration are accepted.
func awaitKubelet(ctx context.Context, l *Link) error {
	err := engine.Await(ctx, kubeletStartTime, func(ctx context.Context) error {
		if err := l.reaches(ctx, "127.0.0.1:10248"); err != nil {
			return engine.NotYet("the kubelet has not started")
		}
		return nil
	})
	return l.explain(ctx, err, kubeletLog)
}

// endpointPart moves a worker that started before the balancer over to it.
func (p *planner) endpointPart(n *Node, after ...engine.Need) part {
	address := engine.Derive(func() any { return p.API.Get().ForNodes() }, p.API)
	return part{name: partEndpoint, settings: address, after: append(after, p.authority), restarts: true,
		script: func(context.Context, *Link) (*host.Script, error) {
			kubeconfig, err := p.kubeletKubeconfigFile(n, p.API.Get().ForNodes())
			return new(host.Script).Write(kubeconfig).Shell(`[ -z "$changed" ] || systemctl restart kubelet.service`), err
		},
	}
}

func (p *planner) planKubeletRestart(n *Node, name string, after ...engine.Need) engine.Need {
	return p.g.Do(engine.Step{Name: n.Name + ": " + name, Needs: append(after, n.Link)}, func(ctx context.Context) error {
		_, err := n.Link.Get().Host.Run(ctx, host.Command("systemctl", "restart", "kubelet.service"))
		return err
	})
}
