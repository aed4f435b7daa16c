package kube

import (
	"maps"
	"net/netip"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"sigs.k8s.io/yaml"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/host"
	"kubestead/internal/testkit/awkward"
	"kubestead/internal/versions"
)

// plannerOf plans a valid cluster of one server, as edit leaves it.
func plannerOf(t *testing.T, edit func(*api.Spec)) (*planner, *Link) {
	cluster := &api.Cluster{APIVersion: api.Version, Kind: api.KindCluster, Metadata: api.Metadata{Name: "demo"}}
	cluster.Spec.OpenStack = api.OpenStack{Image: "debian", ExternalNetwork: "public"}
	cluster.Spec.ControlPlane, cluster.Spec.API.LoadBalancer = api.Machines{Count: 1, Flavor: "large"}, api.BalancerVIP
	edit(&cluster.Spec)
	cluster.Default()
	components, err := versions.For("1.34.3")
	must(t, err)
	l := &Link{Machine: facts.Machine{Name: "demo-cp-1", Addresses: []netip.Addr{netip.MustParseAddr("10.0.0.11")}}}
	return newPlanner(new(engine.Graph), Inputs{
		Cluster: cluster, Record: facts.Record{Components: components},
		API:   engine.Known(facts.Endpoint{Private: []netip.Addr{netip.MustParseAddr("10.0.0.5")}, Port: 6443}),
		Nodes: []*Node{{Name: l.Machine.Name, Pool: cluster.Spec.AllPools()[0], Link: engine.Known(l), Addresses: engine.Known(l.Machine.Addresses)}},
	}), l
}

// shell runs code with no program in reach, and with a put that prints the file in place of writing it.
func shell(t *testing.T, code string) string {
	t.Helper()
	sh := exec.Command("sh", "-s")
	sh.Stdin = strings.NewReader("set -eu; PATH=/nonexistent; put() { printf %s \"$3\"; }\n" + code)
	out, err := sh.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s, from:\n%s", err, out, code)
	}
	return string(out)
}

// apiServerOf reads kubeadm's file back, as the node gets it.
func apiServerOf(t *testing.T, p *planner, l *Link) component {
	documents := strings.Split(shell(t, p.kubeadm(l).String()), "\n---\n")
	var config clusterConfiguration
	must(t, yaml.UnmarshalStrict([]byte(documents[1]), &config))
	return config.APIServer
}

// expanded is a pod's argument or variable as the kubelet hands it on, with HOME the only variable.
var expanded = strings.NewReplacer("$$", "$", "$(HOME)", "/root").Replace

func inPod(arguments []argument, name string) string {
	at := slices.IndexFunc(arguments, func(a argument) bool { return a.Name == name })
	return expanded(arguments[at].Value)
}

func passwordIn(t *testing.T, text string) string {
	u, err := url.Parse(text)
	must(t, err)
	password, _ := u.User.Password()
	return password
}

// TestTextIsRefusedOrArrivesAsItIs takes each field of free text to its file on the node, and reads it back.
func TestTextIsRefusedOrArrivesAsItIs(t *testing.T) {
	oidc := func(prefix string) *api.OIDC {
		return &api.OIDC{IssuerURL: "https://login.example.com", ClientID: "id", UsernamePrefix: prefix}
	}
	proxy := func(password string) string { return "http://ann:" + password + "@proxy.example.com" }
	for name, field := range map[string]struct {
		set  func(*api.Spec, string)
		read func(*testing.T, *planner, *Link) (got, want string)
	}{
		"a flag of the API server": {
			func(s *api.Spec, text string) { s.Kubernetes.APIServer.ExtraArgs = map[string]string{"flag": text} },
			func(t *testing.T, p *planner, l *Link) (string, string) {
				return inPod(apiServerOf(t, p, l).ExtraArgs, "flag"), p.spec.Kubernetes.APIServer.ExtraArgs["flag"]
			},
		},
		"an OIDC prefix": {
			func(s *api.Spec, text string) { s.Kubernetes.APIServer.OIDC = oidc(text) },
			func(t *testing.T, p *planner, l *Link) (string, string) {
				return inPod(apiServerOf(t, p, l).ExtraArgs, "oidc-username-prefix"), p.spec.Kubernetes.APIServer.OIDC.UsernamePrefix
			},
		},
		"the API server's proxy": {
			func(s *api.Spec, text string) { s.Kubernetes.APIServer.OIDC, s.Proxy.HTTPS = oidc(""), proxy(text) },
			func(t *testing.T, p *planner, l *Link) (string, string) {
				return inPod(apiServerOf(t, p, l).ExtraEnvs, "HTTPS_PROXY"), p.spec.Proxy.HTTPS
			},
		},
		"the node's proxy": {
			func(s *api.Spec, text string) { s.Proxy.HTTP = proxy(text) },
			func(t *testing.T, p *planner, l *Link) (string, string) {
				script, err := p.sitePart().script(t.Context(), l)
				must(t, err)
				sourced := shell(t, shell(t, script.String())+`printf %s "$http_proxy"`)
				return passwordIn(t, sourced), passwordIn(t, p.spec.Proxy.HTTP)
			},
		},
		"a flag of the kubelet": {
			func(s *api.Spec, text string) { s.Kubernetes.Kubelet.ExtraArgs = map[string]string{"flag": text} },
			func(t *testing.T, p *planner, l *Link) (string, string) {
				// systemd expands nothing in this file. It heeds quotes and backslashes, and then splits at white space.
				line := shell(t, new(host.Script).Write(p.kubeletFiles(p.Nodes[0], l)[1]).String())
				words := strings.TrimSuffix(strings.TrimPrefix(line, `KUBELET_KUBEADM_ARGS="`), "\"\n")
				if strings.ContainsAny(words, "\"'\\\n") {
					t.Errorf("systemd would not take this as it is: %s", line)
				}
				return strings.Fields(words)[0], "--flag=" + p.spec.Kubernetes.Kubelet.ExtraArgs["flag"]
			},
		},
		"a registry's password": {
			func(s *api.Spec, text string) {
				s.Registries = []api.Registry{{Name: "example.com", Username: "ann", Password: text}}
			},
			func(t *testing.T, p *planner, _ *Link) (string, string) {
				config, err := containerdConfig("", 2, "pause", p.spec.Registries, nil)
				must(t, err)
				parsed := table{}
				must(t, toml.Unmarshal([]byte(shell(t, new(host.Script).Write(host.File{Content: config}).String())), &parsed))
				got, _ := descend(parsed, "plugins", "io.containerd.cri.v1.images", "registry", "configs", "example.com", "auth")["password"].(string)
				return got, p.spec.Registries[0].Password
			},
		},
		"a mirror's path": {
			func(s *api.Spec, text string) {
				s.Registries = []api.Registry{{Name: "example.com", Mirrors: []string{"https://mirror.example.com/" + text}}}
			},
			func(t *testing.T, p *planner, _ *Link) (string, string) {
				var parsed struct{ Host map[string]struct{} }
				must(t, toml.Unmarshal([]byte(shell(t, new(host.Script).Write(registryFiles(p.spec.Registries)...).String())), &parsed))
				return strings.Join(slices.Collect(maps.Keys(parsed.Host)), " "), p.spec.Registries[0].Mirrors[0]
			},
		},
		"an SSH key's comment": {
			func(s *api.Spec, text string) {
				s.SSH.AuthorizedKeys = []string{"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB " + text}
			},
			func(t *testing.T, p *planner, _ *Link) (string, string) {
				const doNothing = "getent() { :; }; cut() { :; }; chown() { :; }; sync() { :; }; mv() { :; }; relabel() { :; }\n"
				return shell(t, doNothing+ownKeysScript(p.spec.SSH.AuthorizedKeys).String()), p.spec.SSH.AuthorizedKeys[0] + "\n"
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			accepted := 0
			for _, text := range awkward.Texts(80) {
				p, l := plannerOf(t, func(s *api.Spec) { field.set(s, text) })
				if len(p.Cluster.Validate()) > 0 {
					continue
				}
				accepted++
				if got, want := field.read(t, p, l); got != want {
					t.Errorf("%q arrives as %q", want, got)
				}
			}
			if accepted < 20 {
				t.Errorf("only %d texts were accepted, which shows too little", accepted)
			}
		})
	}
}

func TestOnlyRootCanReadAFileWithASecret(t *testing.T) {
	p, l := plannerOf(t, func(s *api.Spec) {
		s.Proxy.HTTP, s.Registries = "http://ann:hunter2@proxy.example.com", []api.Registry{{Name: "example.com", Username: "ann", Password: "hunter2"}}
		s.Kubernetes.APIServer.OIDC = &api.OIDC{IssuerURL: "https://login.example.com", ClientID: "id"}
	})
	authority, err := NewAuthority("uid")
	must(t, err)
	p.authority = engine.Known(authority)
	site, err := p.sitePart().script(t.Context(), l)
	must(t, err)
	kubelet, err := p.kubeletCertificate(p.Nodes[0])
	must(t, err)
	config, err := containerdConfig("", 2, "pause", p.spec.Registries, nil)
	must(t, err)

	const modesOfSecrets = `put() { case $3 in *hunter2* | *"PRIVATE KEY"* | *"secret: "*) echo "$2 $1" ;; esac; }; ln() { :; }; systemctl() { :; }` + "\n"
	scripts := new(host.Script).Write(authority.nodeFiles()...).String() + site.String() + kubelet.String() + p.kubeadm(l).String() +
		containerdScript(config, p.spec.Registries, nil).String()
	files := strings.Split(strings.TrimSpace(shell(t, modesOfSecrets+"grep() { return 1; }\n"+scripts)), "\n")
	if len(files) < 9 || slices.ContainsFunc(files, func(file string) bool { return !strings.HasPrefix(file, "600 ") }) {
		t.Errorf("the files with secrets are %q", files)
	}
}

func TestTheQuestionsOfAReportAreShell(t *testing.T) {
	for topic, code := range evidenceQuestions() {
		if out, err := exec.Command("sh", "-n", "-c", code).CombinedOutput(); err != nil {
			t.Errorf("%s: %s", topic, out)
		}
	}
}
