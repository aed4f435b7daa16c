package kube

import (
	"flag"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/versions"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestWhatRealServersGet keeps in view the files of systems that the sandbox cannot boot.
// None may hold a setting that only containers need.
func TestWhatRealServersGet(t *testing.T) {
	for name, answers := range map[string]map[string]string{
		"ubuntu-24.04": {"os family": "ubuntu debian", "machine": "x86_64", "resolved": "active", "interface": "ens3"},
		"rocky-9":      {"os family": "rocky rhel centos fedora", "machine": "aarch64", "swap": "/dev/vda2 partition 1 0 -2", "interface": "eth0"},
	} {
		answers["cgroup v2"], answers["time"] = "yes", "0"
		answers["addresses"] = `[{"ifname": "` + answers["interface"] + `", "mtu": 1450, "addr_info": [{"local": "10.0.0.11", "prefixlen": 16}]}]`
		state, err := parseNodeState(answers, time.Unix(0, 0))
		must(t, err)
		got := describeNode(t, state)
		file := "testdata/" + name + ".txt"
		if *update {
			must(t, os.WriteFile(file, []byte(got), 0o644))
		}
		if want, _ := os.ReadFile(file); got != string(want) {
			t.Errorf("%s differs; see `go test ./internal/kube -update && git diff`", file)
		}
		for _, setting := range []string{"evictionHard", "apparmor", "oom_score", "oomScore", "maxPerCore", "cgroupv1", "CgroupV1"} {
			if strings.Contains(got, setting) {
				t.Errorf("%s has %s", file, setting)
			}
		}
	}
}

// samplePlanner has three control-plane nodes, and gives a link to the first.
func samplePlanner(t *testing.T, state NodeState) (*planner, *Link) {
	cluster := &api.Cluster{Metadata: api.Metadata{Name: "demo"}}
	cluster.Spec.API.LoadBalancer, cluster.Spec.CloudProvider, cluster.Spec.Pools = api.BalancerVIP, api.ProviderOpenStack, []api.Pool{{Count: 1}}
	cluster.Default()
	components, err := versions.For("1.34.3")
	must(t, err)
	in := Inputs{Cluster: cluster, Record: facts.Record{Components: components}}
	in.API = engine.Known(facts.Endpoint{Private: []netip.Addr{netip.MustParseAddr("10.0.0.5")}, Public: netip.MustParseAddr("203.0.113.5"), Port: 6443})
	for i := 1; i <= 3; i++ {
		addresses := engine.Known([]netip.Addr{netip.AddrFrom4([4]byte{10, 0, 0, byte(10 + i)})})
		in.Nodes = append(in.Nodes, &Node{Name: cluster.NodeName("cp", i), Pool: cluster.Spec.AllPools()[0], Addresses: addresses})
	}
	n := in.Nodes[0]
	return newPlanner(new(engine.Graph), in), &Link{Machine: facts.Machine{Name: n.Name, Addresses: n.Addresses.Get(), ProviderID: "openstack:///UUID"}, State: state}
}

func describeNode(t *testing.T, state NodeState) string {
	p, l := samplePlanner(t, state)
	n := p.Nodes[0]
	var text strings.Builder
	section := func(name, content string) { fmt.Fprintf(&text, "==> %s\n%s\n", name, content) }
	section("the system", p.systemScript(l).String())
	packages, err := state.System.InstallCommands([]string{"iptables", "keepalived"})
	must(t, err)
	section("packages", packages.String())
	runtime, err := containerdConfig("", 2, "registry.k8s.io/pause:3.10.1", nil, nil)
	must(t, err)
	section(containerdConfigFile, runtime)
	section(kubeadmConfigFile, p.kubeadmConfig(l))
	vips := p.vips(n)
	for _, file := range append(p.kubeletFiles(n, l), keepalivedFiles(l, vips, []vipMembers{vips[0].members().Get()})...) {
		section(fmt.Sprintf("%s (%o)", file.Path, file.Mode), file.Content)
	}
	return text.String()
}

func TestASitesContainerdSettingsAreKept(t *testing.T) {
	const site = "version = 2\ndisabled_plugins = [\"cri\"]\nroot = \"/data\"\n[plugins.\"io.containerd.grpc.v1.cri\"]\ndisable_apparmor = true\n"
	got, err := containerdConfig(site, 1, "pause:1", []api.Registry{{Name: "docker.io", Username: "ann", Password: "a\"b\n[c]"}}, nil)
	must(t, err)
	for _, want := range []string{"root = '/data'", "disable_apparmor = true", "disabled_plugins = []", "SystemdCgroup = true", `password = "a\"b\n[c]"`} {
		if !strings.Contains(got, want) {
			t.Errorf("want %s in:\n%s", want, got)
		}
	}
}

func TestCertificatesDue(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		file string
		left time.Duration
		want string
	}{
		{pkiDir + "/apiserver.crt", 31 * day, ""},
		{pkiDir + "/etcd/peer.crt", 29 * day, "they expire within 30 days"},
		{pkiDir + "/apiserver.crt", -day, "they have expired"},
		{pkiDir + "/front-proxy-ca.crt", day, ""},
		{KubeletCertificate, day, ""},
		{KubeletCertificate, -day, "they have expired"},
	} {
		now := time.Unix(1e9, 0)
		if got, _ := (NodeState{seen: now, Certificates: map[string]time.Time{c.file: now.Add(c.left)}}).certificatesDue(); got != c.want {
			t.Errorf("%s with %s left: got %q", c.file, c.left, got)
		}
	}
}
