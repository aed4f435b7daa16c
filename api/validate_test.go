package api

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"
)

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB ann"

// cluster returns the smallest one with some JSON laid over its spec, defaulted.
func cluster(t *testing.T, spec string) *Cluster {
	t.Helper()
	c := &Cluster{APIVersion: Version, Kind: KindCluster, Metadata: Metadata{Name: "demo"}, Spec: Spec{
		OpenStack:    OpenStack{Image: "debian", ExternalNetwork: "public"},
		ControlPlane: Machines{Count: 3, Flavor: "large"},
		Pools:        []Pool{{Name: "workers", Count: 2, Flavor: "large"}},
	}}
	decoder := json.NewDecoder(strings.NewReader("{" + spec + "}"))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&c.Spec); err != nil {
		t.Fatalf("%s: %v", spec, err)
	}
	c.Default()
	return c
}

func TestDefaults(t *testing.T) {
	for spec, want := range map[string]string{
		``: "[10.0.0.0/16] [10.244.0.0/16] [10.96.0.0/16] 6443 0 floatingIP",
		`"api": {"loadBalancer": "vip", "port": 443}`:                       "[10.0.0.0/16] [10.244.0.0/16] [10.96.0.0/16] 443 443 floatingIP",
		`"api": {"loadBalancer": "octavia", "port": 443}`:                   "[10.0.0.0/16] [10.244.0.0/16] [10.96.0.0/16] 443 6443 floatingIP",
		`"openstack": {"subnets": ["s"], "externalNetwork": ""}`:            "[] [] [] 6443 0 direct",
		`"openstack": {"subnets": ["s"]}, "ssh": {"jumpHost": "ann@gw:22"}`: "[] [] [] 6443 0 jumpHost",
		`"network": {"machines": ["fd01::/64"]}`:                            "[fd01::/64] [fd00:10:244::/56] [fd00:10:96::/112] 6443 0 direct",
		`"network": {"machines": ["fd01::/64", "10.1.0.0/24"]}`: "[fd01::/64 10.1.0.0/24] [fd00:10:244::/56 10.244.0.0/16] " +
			"[fd00:10:96::/112 10.96.0.0/16] 6443 0 floatingIP",
	} {
		c := cluster(t, spec)
		s := c.Spec
		if got := fmt.Sprint(s.Network.Machines, s.Network.Pods, s.Network.Services, s.API.Port, s.API.BackendPort, " ", s.SSH.Access); got != want {
			t.Errorf("%s:\n got %s\nwant %s", spec, got, want)
		}
		if p := s.Pools[0]; p.Image != "debian" || p.ServerGroupPolicy != SoftAntiAffinity || p.MaxUnavailable != 1 {
			t.Errorf("the pool is %+v", p)
		}
		if c.Default(); !reflect.DeepEqual(c, cluster(t, spec)) {
			t.Errorf("%s: a second Default changed it", spec)
		}
		if problems := c.Validate(); problems != nil {
			t.Errorf("%s: %v", spec, problems)
		}
	}
}

func TestWhatTheCloudTellsIsJudgedLater(t *testing.T) {
	c := cluster(t, `"openstack": {"subnets": ["s"]}, "api": {"port": 10250}`)
	if problems := c.Validate(); problems != nil {
		t.Fatal(problems)
	}
	c.Spec.API.LoadBalancer, c.Spec.Network.Machines = BalancerVIP, []netip.Prefix{netip.MustParsePrefix("10.244.1.0/24")}
	c.Default()
	if got := c.Validate(); len(got) != 2 || got[0].Path != "network.pods[0]" || got[1].Path != "api.port" {
		t.Errorf("got %v", got)
	}
}

// everything sets every field.
const everything = `
	"kubernetes": {"version": "1.34", "apiServer": {"extraSANs": ["*.example.com", "::1"], "extraArgs": {"v": "a b"}},
		"kubelet": {"maxPods": 250, "extraArgs": {"system-reserved": "cpu=1,memory=1Gi"}}},
	"network": {"machines": ["10.1.0.0/28", "fd01::/64"], "nodePrefix": 23, "plugin": "flannel", "mtu": 9000},
	"api": {"loadBalancer": "octavia", "addresses": ["10.1.0.5", "fd01::5"], "hostname": "api.example.com",
		"floatingIP": "203.0.113.5", "allowedCIDRs": ["0.0.0.0/0", "2001:db8::/32"]},
	"ingress": {"controller": "none", "addresses": ["10.1.0.6"]}, "cloudProvider": "external",
	"openstack": {"cloud": "c", "region": "r", "projectID": "p", "image": "Débian 12", "subnets": ["a", "b"]},
	"ssh": {"user": "_ann.b", "privateKey": "my key", "authorizedKeys": ["` + publicKey + `\n"], "jumpHost": "ann@[fd01::1]:2222"},
	"controlPlane": {"image": "i", "zones": ["a", "b"], "subnet": "s", "addresses": ["10.2.0.1", "10.2.0.2", "10.2.0.3"],
		"rootVolume": {"size": 50, "types": ["ssd"], "zones": ["x", "y"]}, "additionalNetworks": ["n"], "additionalSecurityGroups": ["g"],
		"labels": {"example.com/Tier_1": ""}, "taints": [{"key": "k", "value": "v", "effect": "NoExecute"}]},
	"artifacts": {"baseURL": "http://mirror:8080/a/", "imageRepository": "registry.example.com:5000/k8s"}`

func TestValid(t *testing.T) {
	for _, spec := range []string{
		everything,
		`"pools": [], "controlPlane": {"count": 1}`,
		`"pools": [{"count": 4997}], "network": {"pods": ["10.128.0.0/11"]}`,
		`"api": {"loadBalancer": "external", "addresses": ["192.0.2.1"]}, "ingress": {"controller": "none", "addresses": ["192.0.2.1"]}`,
		`"ssh": {"jumpHost": "Gate_1"}`,
		`"pools": [{"maxUnavailable": 2}, {"name": "metal", "hosts": [{"address": "192.0.2.1"}], "maxUnavailable": 5}]`,
	} {
		if problems := cluster(t, spec).Validate(); problems != nil {
			t.Errorf("%s:\n%v", spec, problems)
		}
	}
}

func TestEachMistakeGivesOneProblem(t *testing.T) {
	for _, c := range [][2]string{
		{`"controlPlane": {"maxUnavailable": 2}`, `controlPlane.maxUnavailable: must be 1`},
		{`"pools": [{"maxUnavailable": -1}]`, `pools[0].maxUnavailable: must be from 1`},
		{`"kubernetes": {"version": "1.3"}`, `kubernetes.version: `},
		{`"kubernetes": {"apiServer": {"extraSANs": ["10.0.0.256"]}}`, `kubernetes.apiServer.extraSANs[0]: "10.0.0.256" is neither`},
		{`"kubernetes": {"apiServer": {"extraArgs": {"--v": "1"}}}`, `kubernetes.apiServer.extraArgs["--v"]: write the flag without`},
		{`"kubernetes": {"apiServer": {"extraArgs": {"secure_port": "1"}}}`, `kubernetes.apiServer.extraArgs["secure_port"]: is not the name`},
		{`"kubernetes": {"apiServer": {"extraArgs": {"secure-port": "1"}}}`, `kubernetes.apiServer.extraArgs["secure-port"]: is not yours to set: use api.backendPort`},
		{`"kubernetes": {"kubelet": {"extraArgs": {"node-ip": "1"}}}`, `kubernetes.kubelet.extraArgs["node-ip"]: is not yours`},
		{`"kubernetes": {"kubelet": {"extraArgs": {"v": "a b"}}}`, `kubernetes.kubelet.extraArgs["v"]: cannot hold spaces`},
		{`"kubernetes": {"kubelet": {"maxPods": 257}}`, `kubernetes.kubelet.maxPods: 257 pods do not fit`},
		{`"network": {"machines": ["10.0.0.1/16"]}`, `network.machines[0]: 10.0.0.1/16 has bits set after its prefix; did you mean 10.0.0.0/16?`},
		{`"network": {"machines": ["10.0.0.0/16", "10.1.0.0/16"]}`, `network.machines: takes one range`},
		{`"network": {"machines": ["10.0.0.0/29"]}`, `network.machines[0]: 10.0.0.0/29 has room for 3 nodes, not 5`},
		{`"network": {"pods": ["169.254.0.0/16"]}`, `network.pods[0]: 169.254.0.0/16 overlaps 169.254.0.0/16, which is for link-local`},
		{`"network": {"pods": ["10.0.0.0/12"]}`, `network.pods[0]: 10.0.0.0/12 overlaps 10.0.0.0/16 of network.machines`},
		{`"network": {"pods": ["fd02::/56"]}`, `network.pods: is IPv6 alone, but network.machines is IPv4 alone`},
		{`"network": {"pods": ["10.9.0.0/25"]}`, `network.pods[0]: 10.9.0.0/25 is smaller than the /24`},
		{`"network": {"machines": ["fd01::/64"], "pods": ["fd02::/47"]}`, `network.pods[0]: fd02::/47 has more parts`},
		{`"network": {"services": ["10.96.0.0/11"]}`, `network.services[0]: 10.96.0.0/11 must have a prefix from /12 to /28`},
		{`"network": {"nodePrefix": 33}`, `network.nodePrefix: must be from 16 to 28`},
		{`"network": {"machines": ["fd01::/64"], "mtu": 1300}`, `network.mtu: must be from 1350`},
		{`"network": {"plugin": "flanel"}`, `network.plugin: "flanel" is not one of: flannel, none; did you mean "flannel"?`},
		{`"api": {"loadBalancer": "external"}`, `api.loadBalancer: external needs`},
		{`"api": {"loadBalancer": "external", "hostname": "a", "floatingIP": "192.0.2.1"}`, `api.floatingIP: cannot be attached`},
		{`"api": {"loadBalancer": "external", "addresses": ["10.96.0.1"]}`, `api.addresses[0]: 10.96.0.1 is inside network.services`},
		{`"api": {"loadBalancer": "vip", "backendPort": 6444}`, `api.backendPort: must equal api.port`},
		{`"api": {"loadBalancer": "vip", "port": 443}, "ingress": {}, "pools": [{"count": 0}, {"name": "metal", "hosts": [{"address": "gpu-1"}]}]`,
			`api.port: the API servers cannot listen on 443, which the ingress`},
		{`"api": {"backendPort": 2379}`, `api.backendPort: the API servers cannot listen on 2379, which etcd uses`},
		{`"api": {"loadBalancer": "vip", "port": 65536}`, `api.port: must be from 1 to 65535`},
		{`"api": {"addresses": ["10.1.0.5"]}`, `api.addresses[0]: 10.1.0.5 is outside 10.0.0.0/16`},
		{`"api": {"addresses": ["10.0.255.255"]}`, `api.addresses[0]: 10.0.255.255 is at the very edge`},
		{`"api": {"addresses": ["10.0.0.1"]}`, `api.addresses[0]: 10.0.0.1 is the router's`},
		{`"api": {"addresses": ["fd01::5"]}`, `api.addresses[0]: fd01::5 is IPv6, but`},
		{`"api": {"addresses": ["10.0.0.5", "10.0.0.6"]}`, `api.addresses: takes at most one`},
		{`"api": {"hostname": "192.0.2.1"}`, `api.hostname: takes a DNS name`},
		{`"api": {"allowedCIDRs": []}`, `api.allowedCIDRs: is empty`},
		{`"api": {"floatingIP": "192.0.2.1"}, "ingress": {"controller": "none", "floatingIP": "192.0.2.1"}`, `ingress.floatingIP: 192.0.2.1 is also api.floatingIP`},
		{`"openstack": {"externalNetwork": ""}`, `openstack.externalNetwork: is required`},
		{`"openstack": {"image": ""}`, `openstack.image: is required`},
		{`"openstack": {"subnets": ["s"], "dnsServers": ["192.0.2.1"]}`, `openstack.dnsServers: is only for`},
		{`"openstack": {"dnsServers": ["127.0.0.53"]}`, `openstack.dnsServers[0]: 127.0.0.53 is not an address that`},
		{`"ssh": {"user": "a;b"}`, `ssh.user: "a;b" is not a user name`},
		{`"ssh": {"user": "-f"}`, `ssh.user: "-f" is not a user name`},
		{`"ssh": {"authorizedKeys": ["~/.ssh/id.pub"]}`, `ssh.authorizedKeys[0]: is not a public key`},
		{`"ssh": {"authorizedKeys": ["-----BEGIN OPENSSH PRIVATE KEY-----\nx"]}`, `ssh.authorizedKeys[0]: is a private key`},
		{`"ssh": {"authorizedKeys": []}`, `ssh.authorizedKeys: is empty`},
		{`"ssh": {"allowedCIDRs": ["192.0.2.0/24", "192.0.2.0/24"]}`, `ssh.allowedCIDRs[1]: repeats ssh.allowedCIDRs[0]`},
		{`"ssh": {"access": "jumpHost"}`, `ssh.access: jumpHost needs`},
		{`"ssh": {"access": "direct", "jumpHost": "gw"}`, `ssh.jumpHost: is not used`},
		{`"ssh": {"jumpHost": "gw:0"}`, `ssh.jumpHost: must look like`},
		{`"ssh": {"access": "floatingIP"}, "openstack": {"subnets": ["s"], "externalNetwork": ""}`, `ssh.access: floatingIP needs`},
		{`"ssh": {"access": "floatingIP"}, "network": {"machines": ["fd01::/64"]}`, `ssh.access: a floating IP cannot`},
		{`"controlPlane": {"count": 4}`, `controlPlane.count: must be odd: etcd survives no more failures with 4 than with 3; use 3 or 5`},
		{`"controlPlane": {"count": 9}`, `controlPlane.count: must be 1, 3, 5 or 7`},
		{`"controlPlane": {"zones": ["a", "b"], "serverGroupPolicy": "affinity"}`, `controlPlane.serverGroupPolicy: affinity puts`},
		{`"controlPlane": {"addresses": ["10.0.0.9"]}`, `controlPlane.addresses: has 1, but count is 3`},
		{`"controlPlane": {"subnet": "s"}`, `controlPlane.subnet: needs openstack.subnets`},
		{`"controlPlane": {"rootVolume": {}}`, `controlPlane.rootVolume.size: is required`},
		{`"controlPlane": {"zones": ["a"], "rootVolume": {"size": 50, "zones": ["x", "y"]}}`, `controlPlane.rootVolume.zones: has 2 entries`},
		{`"pools": [{"name": "cp"}]`, `pools[0].name: "cp" is the control plane's`},
		{`"pools": [{"name": "GPU"}]`, `pools[0].name: "GPU" goes into host names`},
		{`"pools": [{"name": "` + strings.Repeat("a", 54) + `"}]`, `pools[0].name: makes node names, CLUSTER-POOL-N, longer than 63 characters; shorten it to 53`},
		{`"pools": [{}, {"name": "workers", "flavor": "f"}]`, `pools[1].name: "workers" is also the name of pools[0]`},
		{`"pools": [{"count": -1}]`, `pools[0].count: must be from 0 to 5000`},
		{`"pools": [{"count": 254}]`, `network.pods[0]: 10.244.0.0/16 has room for 256 nodes at /24 each, not 257`},
		{`"pools": [{"count": 4998}]`, `pools: the cluster has 5001 nodes`},
		{`"pools": [{"addresses": ["10.0.0.9", "10.0.0.9"]}]`, `pools[0].addresses[1]: 10.0.0.9 is also pools[0].addresses[0]`},
		{`"pools": [{"labels": {"a/b/c": "d"}}]`, `pools[0].labels["a/b/c"]: "a/b/c" is not a valid key`},
		{`"pools": [{"labels": {"a": "d-"}}]`, `pools[0].labels["a"]: "d-" is not a valid value`},
		{`"pools": [{"taints": [{"key": "k", "effect": "noschedule"}]}]`, `pools[0].taints[0].effect: "noschedule" is not one of`},
		{`"pools": [{"taints": [{"key": "k", "effect": "NoExecute"}, {"key": "k", "value": "v", "effect": "NoExecute"}]}]`, `pools[0].taints[1]: repeats`},
		{`"artifacts": {"baseURL": "mirror.example.com"}`, `artifacts.baseURL: must look like`},
		{`"artifacts": {"baseURL": "https://a:b@mirror"}`, `artifacts.baseURL: must not hold a user`},
		{`"artifacts": {"imageRepository": "https://registry"}`, `artifacts.imageRepository: must look like`},
	} {
		if got := cluster(t, c[0]).Validate(); len(got) != 1 || !strings.HasPrefix(got.Error(), c[1]) {
			t.Errorf("%s:\n got %v\nwant %s", c[0], got, c[1])
		}
	}
}

func TestClusterNames(t *testing.T) {
	for name, valid := range map[string]bool{
		"a": true, "1-a": true, strings.Repeat("a", 40): true,
		"": false, "a-": false, "a.b": false, "é": false, strings.Repeat("a", 41): false,
	} {
		c := cluster(t, "")
		if c.Metadata.Name = name; (c.Validate() == nil) != valid {
			t.Errorf("%q: got %v", name, c.Validate())
		}
	}
}

// This covers the fields of the future too, as long as everything sets them.
func TestNoTextMayHoldAControlCharacter(t *testing.T) {
	c := cluster(t, everything)
	try := func(path, value string, set func(string)) {
		set(value + "\x1b" + value)
		if got := c.Validate(); got == nil || strings.Contains(got.Error(), "\x1b") {
			t.Errorf("%s: got %q", path, got)
		}
		set(value)
	}
	var walk func(path string, v reflect.Value)
	walk = func(path string, v reflect.Value) {
		switch v = reflect.Indirect(v); v.Kind() {
		case reflect.String:
			try(path, v.String(), v.SetString)
		case reflect.Slice:
			for i := range v.Len() {
				walk(ItemPath(path, i), v.Index(i))
			}
		case reflect.Map:
			for key, value := range v.Seq2() {
				if value.Kind() != reflect.String {
					walk(KeyPath(path, key.String()), value)
					continue
				}
				try(KeyPath(path, key.String()), value.String(), func(s string) { v.SetMapIndex(key, reflect.ValueOf(s)) })
			}
		case reflect.Struct:
			for field, value := range v.Fields() {
				if field.IsExported() {
					walk(path+"."+field.Name, value)
				}
			}
		}
	}
	walk("", reflect.ValueOf(c))
}
