//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kubestead/internal/cluster"
	"kubestead/sandbox/mirror"
)

// TestOctavia runs dual stack behind an amphora, and grows the control plane from one node to three.
func TestOctavia(t *testing.T) {
	if !inSandbox(t) {
		return
	}
	project := openCloud(t, "")
	before := project.inventory(t)
	c := newCluster(t, "dual", `
openstack: {image: debian-12-kube, externalNetwork: public}
network: {machines: [10.0.0.0/24, "fd00:1::/64"]}
api: {allowedCIDRs: [203.0.113.1/32]}
cloudProvider: none
controlPlane: {count: 1, flavor: m1.xlarge}
pools:
  - {name: workers, count: 2, flavor: m1.xlarge}`)
	step(t, "both families carry traffic", func(t *testing.T) {
		c.apply(t)
		pods := c.checkTraffic(t, 2)
		equal(t, "a pod's addresses", len(pods[0].addresses), 2)
		for service := range strings.FieldsSeq(c.get(t, "{.spec.clusterIPs[*]}", "service", "web")) {
			eventually(t, func() error { return c.fetch(pods[0], service).err() })
		}
		contains(t, onGuest("dual-workers-1", "cat /etc/kubernetes/kubelet.conf").ok(t), c.result.API.ForNodes())
		c.settled(t)
	})
	t.Run("allowedCIDRs keeps others out", func(t *testing.T) {
		curl := []string{"curl", "-skf", "--max-time", "2", "https://" + c.result.API.ForUsers() + "/readyz"}
		execute(nil, "", curl...).ok(t)
		must(t, fails(execute(nil, "", append(curl, "--interface", "198.18.0.1")...)))
		onGuest("dual-workers-1", strings.Join(curl, " ")).ok(t)
	})
	step(t, "control planes that are added later join", func(t *testing.T) {
		c.edit(t, "count: 1", "count: 3")
		c.apply(t)
		c.settled(t)
		c.run("status").expect(t, 0, "dual-cp-3", "follower")
		project.act(t, "dual-cp-1", "os-stop")
		eventually(t, func() error { return fails(onGuest("dual-cp-1", "true")) })
		eventually(t, func() error {
			return c.kubectl("create", "configmap", "after-"+strings.ToLower(rand.Text()), "--request-timeout=3s").err()
		})
	})
	c.run("destroy", "--yes").ok(t)
	equal(t, "inventory", project.inventory(t), before)
}

// TestSlowAmphora shows that nodes join while the balancer is still being made.
func TestSlowAmphora(t *testing.T) {
	longTest(t)
	if !inSandbox(t, "--amphora-time", "180s") {
		return
	}
	c := newCluster(t, "slow", `
openstack: {image: debian-12-kube, externalNetwork: public}
cloudProvider: none
controlPlane: {count: 1, flavor: m1.xlarge}
pools: [{name: workers, count: 1, flavor: m1.xlarge}]`)
	log := c.apply(t).stderr
	registered, balanced := strings.Index(log, "done: slow-workers-1: register"), strings.Index(log, "done: wait for the endpoint")
	if registered < 0 || registered > balanced {
		t.Fatalf("the worker waited for the balancer:\n%s", log)
	}
	contains(t, onGuest("slow-workers-1", "cat /etc/kubernetes/kubelet.conf").ok(t), c.result.API.ForNodes())
	c.checkTraffic(t, 1)
}

// TestOwnBalancer puts bare servers on a provider network, with no router and no
// floating IP, behind the user's HAProxy. Artifacts come from the user's mirrors.
func TestOwnBalancer(t *testing.T) {
	if !inSandbox(t, "--hosts", "1") {
		return
	}
	balancer := os.Getenv("SANDBOX_HOSTS")
	c := newCluster(t, "own", `
openstack: {image: debian-12, subnets: [PROVIDER]}
api: {loadBalancer: external, addresses: [`+balancer+`], port: 443}
artifacts: {baseURL: "`+mirror.BaseURL+`", imageRepository: `+mirror.ImageRepository+`}
kubernetes: {version: "`+servedVersion()+`"}
cloudProvider: none
controlPlane: {count: 1, flavor: m1.xlarge}
pools: [{name: workers, count: 1, flavor: m1.xlarge, labels: {tier: front}}]`)
	project := openCloud(t, "")
	for _, subnet := range project.list(t, subnets) {
		if strings.HasPrefix(subnet.Name, "provider") {
			c.edit(t, "PROVIDER", subnet.Name)
			break
		}
	}
	c.env = append(c.env, "KUBESTEAD_BUNDLE=")
	before := project.inventory(t)

	c.run("apply", "--until", "infrastructure", "--yes").ok(t)
	listener := decode[cluster.Plan](t, c.run("plan", "-o", "json").ok(t)).Forward.Listeners[0]
	member := listener.Members[0]
	startHAProxy(t, "host-1", listener.Port, net.JoinHostPort(member.Addresses[0].String(), fmt.Sprint(member.Port)))
	c.apply(t)
	equal(t, "floating IPs", len(project.list(t, floatingIPs)), 0)
	contains(t, c.get(t, "{.items[*].spec.containers[*].image}", "pods", "-n", "kube-system"), mirror.ImageRepository+"/etcd:")
	equal(t, "label", c.get(t, "{.metadata.labels.tier}", "node", "own-workers-1"), "front")
	c.checkTraffic(t, 1)
	c.settled(t)

	t.Run("a running cluster is never shadowed", func(t *testing.T) {
		other := clusterFromText(t, "other", strings.Replace(readFile(t, c.file), "name: own", "name: other", 1))
		other.run("apply", "--yes").expect(t, 3, "already answers")
	})
	c.run("destroy", "--yes").ok(t)
	equal(t, "inventory", project.inventory(t), before)
}

// startHAProxy installs it on a sandbox host, and forwards a port to the members.
func startHAProxy(t *testing.T, host string, port int, members ...string) {
	t.Helper()
	config := fmt.Sprintf("defaults\n mode tcp\n timeout connect 2s\n timeout client 1h\n timeout server 1h\nlisten api\n bind :%d\n option httpchk GET /readyz\n", port)
	for i, member := range members {
		config += fmt.Sprintf(" server m%d %s check check-ssl verify none inter 500ms rise 1\n", i, member)
	}
	eventually(t, func() error {
		return onGuest(host, "apt-get -qq update && apt-get -qq -y --no-install-recommends install haproxy").err()
	})
	onGuest(host, "echo '"+config+"' >/etc/haproxy/haproxy.cfg && systemctl restart haproxy").ok(t)
}

// TestBalancerThatDoesNotForward waits out the product's patience.
func TestBalancerThatDoesNotForward(t *testing.T) {
	longTest(t)
	if !inSandbox(t) {
		return
	}
	c := newCluster(t, "mute", `
openstack: {image: debian-12-kube, externalNetwork: public}
api: {loadBalancer: external, addresses: [198.18.0.1]}
cloudProvider: none
controlPlane: {count: 1, flavor: m1.xlarge}`)
	c.run("apply", "--yes").expect(t, 1, "Your balancer does not forward", "port 6443")
}

// TestIPv6Alone also makes its own bundle, and installs bare servers from it.
func TestIPv6Alone(t *testing.T) {
	if !inSandbox(t) {
		return
	}
	bundle := filepath.Join(t.TempDir(), "bundle.tar")
	execute(nil, "", "kubestead", "bundle", "--kubernetes", servedVersion(), "--to", bundle).ok(t)
	c := newCluster(t, "six", `
openstack: {image: debian-12, externalNetwork: public}
network: {machines: ["fd00:6::/64"]}
api: {loadBalancer: vip}
artifacts: {bundle: `+bundle+`}
cloudProvider: none
controlPlane: {count: 1, flavor: m1.xlarge}
pools: [{name: workers, count: 1, flavor: m1.xlarge}]`)
	contains(t, c.apply(t).stderr, "six-workers-1: images")
	pods := c.checkTraffic(t, 1)
	contains(t, pods[0].addresses[0], "fd00:10:244:")
	c.settled(t)
}

// TestRealCloud has the sandbox boot the servers of a real control plane whose compute driver is a fake.
func TestRealCloud(t *testing.T) {
	member, admin := os.Getenv("KUBESTEAD_TEST_CLOUD"), os.Getenv("KUBESTEAD_TEST_ADMIN_CLOUD")
	if member == "" || admin == "" {
		t.Skip("set KUBESTEAD_TEST_CLOUD and KUBESTEAD_TEST_ADMIN_CLOUD to a cloud on this machine")
	}
	if !inSandbox(t, "--cloud", member, "--admin-cloud", admin, "--servers", "^e2e-real-") {
		return
	}
	c := newCluster(t, "e2e-real", `
openstack: {image: debian-12, externalNetwork: public}
api: {loadBalancer: vip}
cloudProvider: none
controlPlane: {count: 3, flavor: m1.xlarge, zones: [az1, az2, az3]}
pools: [{name: workers, count: 2, flavor: m1.xlarge}]`)
	t.Cleanup(func() { c.run("destroy", "--yes").ok(t) })
	c.apply(t)
	c.checkTraffic(t, 2)
	c.settled(t)
}
