package api

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"
)

// onHosts returns a cluster of one host with some JSON laid over its spec, defaulted.
func onHosts(t *testing.T, spec string) *Cluster {
	t.Helper()
	c := &Cluster{APIVersion: Version, Kind: KindCluster, Metadata: Metadata{Name: "demo"}}
	c.Spec.ControlPlane.Hosts = []Host{{Address: "192.0.2.1"}}
	decoder := json.NewDecoder(strings.NewReader("{" + spec + "}"))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&c.Spec); err != nil {
		t.Fatalf("%s: %v", spec, err)
	}
	c.Default()
	return c
}

func TestDefaultsOnHosts(t *testing.T) {
	for spec, want := range map[string]string{
		``: `[] [10.244.0.0/16] [10.96.0.0/16] "" 6443 direct`,
		`"api": {"addresses": ["192.0.2.9"], "port": 443}`:                         `[] [10.244.0.0/16] [10.96.0.0/16] "vip" 443 direct`,
		`"api": {"hostname": "api.example.com", "port": 443}`:                      `[] [10.244.0.0/16] [10.96.0.0/16] "external" 6443 direct`,
		`"controlPlane": {"hosts": [{"address": "a"}]}, "ssh": {"jumpHost": "gw"}`: `[] [10.244.0.0/16] [10.96.0.0/16] "" 6443 jumpHost`,
		`"controlPlane": {"hosts": [{"nodeIP": "fd01::1"}]}`:                       `[] [fd00:10:244::/56] [fd00:10:96::/112] "" 6443 direct`,
		`"network": {"pods": ["10.8.0.0/16", "fd02::/56"]}`:                        `[] [10.8.0.0/16 fd02::/56] [10.96.0.0/16 fd00:10:96::/112] "" 6443 direct`,
		`"cloudProvider": "openstack", "openstack": {"externalNetwork": "public"}`: `[] [10.244.0.0/16] [10.96.0.0/16] "" 6443 direct`,
		`"ingress": {}, "pools": [{"name": "spare", "hosts": []}]`:                 `[] [10.244.0.0/16] [10.96.0.0/16] "" 6443 direct`,
	} {
		c := onHosts(t, spec)
		s := c.Spec
		if got := fmt.Sprintf("%v %v %v %q %d %s", s.Network.Machines, s.Network.Pods, s.Network.Services, s.API.LoadBalancer, s.API.BackendPort, s.SSH.Access); got != want {
			t.Errorf("%s:\n got %s\nwant %s", spec, got, want)
		}
		if s.SSH.User != "" || s.SSH.Port != 0 || s.ControlPlane.serverFields() != nil {
			t.Errorf("%s: got %+v", spec, s)
		}
		if c.Default(); !reflect.DeepEqual(c, onHosts(t, spec)) {
			t.Errorf("%s: a second Default changed it", spec)
		}
		if problems := c.Validate(); problems != nil {
			t.Errorf("%s: %v", spec, problems)
		}
	}
}

func TestHostsBesideServers(t *testing.T) {
	c := cluster(t, `"pools": [{}, {"name": "metal", "hosts": [{"address": "gpu-1", "nodeIP": "192.0.2.7", "hostKey": "`+publicKey+`"}]}]`)
	if problems := c.Validate(); problems != nil || c.Spec.SSH.User != "kubestead" || c.Spec.Workers() != 3 {
		t.Errorf("got %+v, %v", c.Spec, problems)
	}
}

func TestEachMistakeOnHostsGivesOneProblem(t *testing.T) {
	const vip = `"api": {"addresses": ["192.0.2.9"]}, `
	worker := func(host string) string { return `"pools": [{"name": "w", "hosts": [` + host + `]}]` }
	addresses := func(list string) string {
		return `"serviceLoadBalancer": {"addressPools": [{"name": "p", "addresses": [` + list + `]}]}`
	}
	for _, c := range [][2]string{
		{`"controlPlane": {"flavor": "f"}`, `controlPlane.flavor: describes servers`},
		{`"pools": [{"name": "w", "count": 1}]`, `pools[0].count: describes servers`},
		{`"pools": [{"name": "w"}]`, `pools[0].hosts: is required`},
		{vip + `"controlPlane": {"hosts": [{}, {"address": "b"}]}`, `controlPlane.hosts: must be, in number, odd`},
		{`"controlPlane": {"hosts": [{}, {"address": "b"}, {"address": "c"}]}`, `api.addresses: is required for several`},
		{worker(`{"address": "192.0.2.1"}`), `pools[0].hosts[0].address: 192.0.2.1 is also controlPlane.hosts[0].address`},
		{worker(`{"address": "a"}, {"address": "A"}`), `pools[0].hosts[1].address: "a" is also`},
		{worker(`{"address": "a", "nodeIP": "192.0.2.1"}`), `pools[0].hosts[0].nodeIP: 192.0.2.1 is also`},
		{worker(`{"address": "a", "nodeIP": "fd01::1"}`), `pools[0].hosts[0].nodeIP: fd01::1 is IPv6, but`},
		{worker(`{"address": "a", "name": "n"}, {"address": "b", "name": "n"}`), `pools[0].hosts[1].name: "n" is also`},
		{worker(`{"address": "root@a"}`), `pools[0].hosts[0].address: is neither`},
		{worker(`{"address": "-oProxyCommand"}`), `pools[0].hosts[0].address: is neither`},
		{worker(`{"address": "10.244.0.3"}`), `pools[0].hosts[0].address: 10.244.0.3 is inside network.pods`},
		{worker(`{"address": "a", "hostKey": "SHA256:abc"}`), `pools[0].hosts[0].hostKey: is not a public key`},
		{`"cloudProvider": "openstack", ` + worker(`{"address": "a", "providerID": "baremetal://a"}`), `pools[0].hosts[0].providerID: must start with openstack://`},
		{`"api": {"loadBalancer": "octavia"}`, `api.loadBalancer: the control plane is hosts`},
		{`"api": {"loadBalancer": "vip"}`, `api.addresses: is required for a vip`},
		{`"api": {"addresses": ["192.0.2.1"]}`, `controlPlane.hosts[0].address: 192.0.2.1 is also api.addresses[0]`},
		{`"api": {"addresses": ["192.0.2.9"], "port": 443}, "ingress": {"addresses": ["192.0.2.8"]}`, `api.port: the API servers cannot listen on 443, which the ingress`},
		{`"ssh": {"allowedCIDRs": ["192.0.2.0/24"]}`, `ssh.allowedCIDRs: the control plane is hosts`},
		{`"openstack": {"image": "i"}`, `openstack.image: the control plane is hosts`},
		{vip + `"ingress": {}`, `ingress.addresses: is required`},
		{`"ingress": {"addresses": ["192.0.2.8"]}`, `ingress.addresses: has no balancer`},
		{addresses(`"192.0.2.0/28"`), `serviceLoadBalancer.addressPools[0].addresses[0]: holds 192.0.2.1`},
		{addresses(`"192.0.2.20-192.0.2.30", "192.0.2.30"`), `serviceLoadBalancer.addressPools[0].addresses[1]: overlaps`},
		{addresses(`"192.0.2.30-192.0.2.20"`), `serviceLoadBalancer.addressPools[0].addresses[0]: "192.0.2.30-192.0.2.20" must run`},
		{addresses(`"10.96.0.0/24"`), `serviceLoadBalancer.addressPools[0].addresses[0]: overlaps network.services`},
		{`"serviceLoadBalancer": {"type": "metallb"}`, `serviceLoadBalancer.addressPools: is required`},
		{`"serviceLoadBalancer": {"type": "octavia"}, "cloudProvider": "external"`, `serviceLoadBalancer.type: octavia needs`},
		{`"proxy": {"http": "proxy:3128"}`, `proxy.http: must look like`},
		{`"proxy": {"http": "http://a:b@proxy", "noProxy": ["a,b"]}`, `proxy.noProxy[0]: "a,b" is not one`},
		{`"registries": [{"name": "https://quay.io"}]`, `registries[0].name: must look like`},
		{`"registries": [{"name": "quay.io", "username": "ann"}]`, `registries[0]: takes username and password`},
		{`"registries": [{"name": "quay.io", "mirrors": ["https://a:b@m"]}]`, `registries[0].mirrors[0]: must not hold a user`},
		{`"trustBundle": "ca.pem"`, `trustBundle: takes whole certificates`},
		{`"trustBundle": "-----BEGIN PRIVATE KEY-----\neA==\n-----END PRIVATE KEY-----\n"`, `trustBundle: takes only certificates`},
		{`"kubernetes": {"apiServer": {"oidc": {"issuerURL": "http://a", "clientID": "c"}}}`, `kubernetes.apiServer.oidc.issuerURL: must start with https`},
		{`"addons": {"manifests": ["https://a/b.yaml"]}`, `addons.manifests[0]: takes a file`},
		{`"addons": {"helm": [{"name": "a", "chart": "c"}, {"name": "a", "chart": "d"}]}`, `addons.helm[1].name: "a" is also`},
	} {
		if got := onHosts(t, c[0]).Validate(); len(got) != 1 || !strings.HasPrefix(got.Error(), c[1]) {
			t.Errorf("%s:\n got %v\nwant %s", c[0], got, c[1])
		}
	}
}

func TestAPoolsRangesLeaveOutTheIngress(t *testing.T) {
	pool := AddressPool{Addresses: []string{"192.0.2.48/28", "192.0.2.7", "192.0.2.8 - 192.0.2.9", "fd01::/126"}}
	got, err := pool.Ranges(netip.MustParseAddr("192.0.2.50"), netip.MustParseAddr("192.0.2.7"), netip.MustParseAddr("fd01::3"))
	if want := "[192.0.2.48-192.0.2.49 192.0.2.51-192.0.2.63 192.0.2.8-192.0.2.9 fd01::-fd01::2]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v", got, err)
	}
}
