//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"kubestead/internal/engine"
)

func sandboxHosts() []string { return strings.Fields(os.Getenv("SANDBOX_HOSTS")) }

// footprint describes all of a host that a cluster changes.
func footprint(t *testing.T, host string) []string {
	t.Helper()
	return strings.Split(onGuest(host, `
find /etc /usr/local /opt /root /home /var/lib/kubestead /var/lib/kubelet /var/lib/etcd /var/lib/containerd /var/log/pods -type f -exec md5sum {} + -o -print 2>/dev/null |
	grep -v 'ld.so.cache\|/etc/\(passwd\|group\|shadow\|gshadow\)-\|\.updated\|sudo_as_admin' | sort
dpkg-query -W
ip -o link | cut -d: -f2; ip -o address | awk '{ print $2, $4 }'; ip netns
sysctl net.ipv4.ip_forward
cut -d' ' -f5 /proc/1/mountinfo | grep -v '^/run/\(user\|netns$\)'
ps -o comm= -C containerd,containerd-shim-runc-v2,kubelet,keepalived,etcd,kube-apiserver,kube-proxy,flanneld,busybox; true`).ok(t), "\n")
}

func sameFootprint(t *testing.T, host string, before []string) {
	t.Helper()
	after := footprint(t, host)
	lacking := func(all, in []string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(line string) bool { return slices.Contains(in, line) })
	}
	if added, lost := lacking(after, before), lacking(before, after); len(added)+len(lost) > 0 {
		t.Errorf("%s has gained:\n%s\nand lost:\n%s", host, strings.Join(added, "\n"), strings.Join(lost, "\n"))
	}
}

// TestHosts builds a cluster on bare machines, and gives them back as they were.
func TestHosts(t *testing.T) {
	if !inSandbox(t, "--hosts", "3") {
		return
	}
	address := sandboxHosts()
	c := newCluster(t, "metal", fmt.Sprintf(`
api: {addresses: [%s]}
controlPlane: {hosts: [{address: %s}]}
pools:
  - name: workers
    hosts: [{address: behind, name: worker}]`, os.Getenv("SANDBOX_VIP"), address[0]))
	// The worker is an alias, is reached through a jump host, and has sudo.
	home := filepath.Dir(c.file)
	must(t, os.Mkdir(filepath.Join(home, ".ssh"), 0o700))
	config := fmt.Sprintf("Host behind\n  HostName %s\n  User debian\n  ProxyJump debian@%s\n", address[1], address[2])
	must(t, os.WriteFile(filepath.Join(home, ".ssh", "config"), []byte(config), 0o600))
	before := map[string][]string{}
	for _, host := range []string{"host-1", "host-2"} {
		onGuest(host, "cloud-init status --wait")
		before[host] = footprint(t, host)
	}

	step(t, "unknown keys are shown and refused", func(t *testing.T) {
		c.run("apply", "--yes").expect(t, 3, address[0], "SHA256:", "--accept-new-host-keys")
		c.run("plan", "--accept-new-host-keys").expect(t, 0, "claim it as worker")
	})
	step(t, "preflight finds all at once, and changes nothing", func(t *testing.T) {
		onGuest("host-1", "systemd-run -u squatter --socket-property ListenStream=2379 true").ok(t)
		onGuest("host-2", "mkdir /etc/kubernetes && touch /etc/kubernetes/kubelet.conf").ok(t)
		c.edit(t, "name: worker}", "name: host-1}")
		c.run("apply", "--yes").expect(t, 3, "tcp/2379", "a cluster that is not ours", "its name is also that of")
		c.edit(t, "name: host-1}", "name: worker}")
		onGuest("host-1", "systemctl stop squatter.socket").ok(t)
		onGuest("host-2", "rm -r /etc/kubernetes").ok(t)
		sameFootprint(t, "host-1", before["host-1"])
	})
	step(t, "of two applies at once, one builds the cluster", func(t *testing.T) {
		outcomes, uploads := make([]outcome, 2), countUploads(t)
		var both sync.WaitGroup
		for i := range outcomes {
			both.Go(func() { outcomes[i] = c.run("apply", "--yes", "--kubeconfig", c.kubeconfig) })
		}
		both.Wait()
		slices.SortFunc(outcomes, func(a, b outcome) int { return a.code - b.code })
		outcomes[0].expect(t, 0, "metal is ready")
		outcomes[1].expect(t, 3, "locked by")
		if checkSentOnce(t, uploads()); t.Failed() {
			t.Log(outcomes[0])
		}
		c.checkTraffic(t, 1)
		c.settled(t)
		c.run("ssh", "worker", "--", "whoami").expect(t, 0, "debian")
	})
	t.Run("a changed key is refused", func(t *testing.T) {
		known := filepath.Join(home, ".ssh", "known_hosts")
		right := readFile(t, known)
		swapped := strings.NewReplacer(address[0]+" ", address[1]+" ", address[1]+" ", address[0]+" ").Replace(right)
		must(t, os.WriteFile(known, []byte(swapped), 0o600))
		c.run("apply", "--yes", "--accept-new-host-keys").expect(t, 3, "host key is not the known one")
		must(t, os.WriteFile(known, []byte(right), 0o600))
	})
	step(t, "a host that leaves the file is drained and reset", func(t *testing.T) {
		// A volume, as a driver would leave it mounted, and a disk of the owner's.
		onGuest("host-2", `mkdir -p /srv/data "/var/lib/kubelet/plugins/a volume" /var/lib/kubelet/disk && echo precious >/srv/data/file &&
mount --bind /srv/data "/var/lib/kubelet/plugins/a volume" && mount --bind /srv/data /var/lib/kubelet/disk`).ok(t)
		c.edit(t, "[{address: behind, name: worker}]", "[]")
		c.run("apply", "--yes").expect(t, 3, "--allow-delete")
		c.apply(t, "--allow-delete")
		equal(t, "nodes", c.get(t, "{.items[*].metadata.name}", "nodes"), "host-1")
		c.kubectl("rollout", "status", "deployment/web", "--timeout=3m").ok(t)
		equal(t, "the volume's data", onGuest("host-2", "cat /srv/data/file").ok(t), "precious")
		onGuest("host-2", "umount /var/lib/kubelet/disk && rmdir /var/lib/kubelet/disk").ok(t)
		sameFootprint(t, "host-2", before["host-2"])
		c.settled(t)
	})
	step(t, "destroy undoes our changes", func(t *testing.T) {
		c.run("destroy", "--yes").expect(t, 0, "metal is gone")
		sameFootprint(t, "host-1", before["host-1"])
		c.run("destroy", "--yes").expect(t, 0, "nothing of metal")
	})
}

// TestHostsDayTwo grows, mends, saves and shrinks a control plane of hosts.
func TestHostsDayTwo(t *testing.T) {
	longTest(t)
	if !inSandbox(t, "--hosts", "4", "--host-image", "debian-12-kube") {
		return
	}
	entries := func(numbers ...int) string {
		var all []string
		for _, n := range numbers {
			all = append(all, "{address: "+sandboxHosts()[n-1]+"}")
		}
		return "hosts: [" + strings.Join(all, ", ") + "]"
	}
	c := newCluster(t, "metal", "api: {addresses: ["+os.Getenv("SANDBOX_VIP")+"]}\ncontrolPlane: {"+entries(1)+"}")
	c.args = []string{"--accept-new-host-keys"}
	for n := range sandboxHosts() {
		onGuest(fmt.Sprint("host-", n+1), `sed -i '1i echo "Welcome: this host is: watched"' /root/.bashrc /home/debian/.bashrc`).ok(t)
	}
	c.apply(t)
	c.deployWeb(t, 1)
	watch := watchCluster(t, c)

	step(t, "1 to 3", func(t *testing.T) {
		c.edit(t, entries(1), entries(1, 2, 3))
		c.apply(t)
		checkMembers(t, c, "host-1", "host-2", "host-3")
	})
	step(t, "a host in maintenance is kept drained", func(t *testing.T) {
		third := sandboxHosts()[2]
		c.edit(t, third+"}", third+", maintenance: true}")
		c.apply(t)
		equal(t, "cordoned", c.get(t, "{.spec.unschedulable}", "node", "host-3"), "true")
		c.edit(t, ", maintenance: true}", "}")
		c.apply(t)
		equal(t, "cordoned", c.get(t, "{.spec.unschedulable}", "node", "host-3"), "")
	})
	step(t, "a dead host gives way to another", func(t *testing.T) {
		onGuest("host-3", "ip link set eth0 down").ok(t)
		c.run("status").expect(t, 1, "host-3")
		c.edit(t, entries(1, 2, 3), entries(1, 2, 4))
		c.apply(t, "--allow-delete")
		checkMembers(t, c, "host-1", "host-2", "host-4")
	})
	step(t, "3 to 1", func(t *testing.T) {
		c.edit(t, entries(1, 2, 4), entries(4))
		c.apply(t, "--allow-delete")
		checkMembers(t, c, "host-4")
	})
	watch.check(t)
	step(t, "backup, destroy, restore onto another host", func(t *testing.T) {
		saved := backUp(t, c)
		c.run("destroy", "--yes").ok(t)
		c.edit(t, entries(4), entries(2))
		c.run("restore", append(saved, "--yes", "--allow-delete")...).ok(t)
		checkMembers(t, c, "host-2")
		watch.checkWrites(t)
	})
}

// TestMaintenance has one apply reach what the file says, from wherever a host was left.
func TestMaintenance(t *testing.T) {
	longTest(t)
	if !inSandbox(t, "--hosts", "3", "--host-image", "debian-12-kube") {
		return
	}
	address := sandboxHosts()
	c := newCluster(t, "metal", fmt.Sprintf(`
controlPlane: {hosts: [{address: %s}]}
pools: [{name: workers, hosts: [{address: %s}, {address: %s, maintenance: true}]}]`, address[0], address[1], address[2]))
	c.args = []string{"--accept-new-host-keys"}
	const node = "host-3"
	begin := func(t *testing.T) { c.edit(t, "maintenance: false", "maintenance: true") }
	end := func(t *testing.T) { c.edit(t, "maintenance: true", "maintenance: false") }
	leaves := func(t *testing.T, cordoned string) {
		t.Helper()
		c.apply(t)
		equal(t, "cordoned", c.get(t, "{.spec.unschedulable}", "node", node), cordoned)
		c.settled(t)
	}
	webPods := func(t *testing.T) []string {
		return strings.Fields(c.get(t, "{.items[*].metadata.name}", "pods", "-l", "app=web", "--field-selector=spec.nodeName="+node))
	}

	step(t, "a new host joins drained", func(t *testing.T) { leaves(t, "true") })
	step(t, "it ends although the kubelet was stopped", func(t *testing.T) {
		onGuest(node, "systemctl stop kubelet").ok(t)
		end(t)
		leaves(t, "")
	})
	step(t, "a drain that has failed is taken up again", func(t *testing.T) {
		c.deployWeb(t, 2)
		c.kubectl("create", "poddisruptionbudget", "all-of-web", "--selector=app=web", "--min-available=2").ok(t)
		begin(t)
		c.run("apply", "--yes", "--drain-timeout", "3s").expect(t, 1, "all-of-web")
		c.kubectl("delete", "poddisruptionbudget", "all-of-web").ok(t)
		equal(t, "pods before", len(webPods(t)), 1)
		leaves(t, "true")
		equal(t, "pods after", len(webPods(t)), 0)
		end(t)
		leaves(t, "")
	})
	step(t, "neither a user's cordon nor a pod that comes back holds a drain up", func(t *testing.T) {
		c.kubectl("patch", "deployment", "web", "-p", `{"spec": {"replicas": 1, "template": {"spec": {
			"nodeSelector": {"kubernetes.io/hostname": "`+node+`"}, "tolerations": [{"operator": "Exists"}]}}}}`).ok(t)
		c.kubectl("rollout", "status", "deployment/web", "--timeout=3m").ok(t)
		before := webPods(t)
		c.kubectl("cordon", node).ok(t)
		begin(t)
		c.apply(t, "--drain-timeout", "1m")
		equal(t, "it was evicted", slices.Contains(webPods(t), before[0]), false)
		c.settled(t)
		end(t)
		leaves(t, "true")
		begin(t)
		equal(t, "drained the next time", disruptions(c.plan(t), engine.Drains), node)
	})
}

// TestHostsBesideServers adds a bare-metal worker to a cluster in the cloud.
func TestHostsBesideServers(t *testing.T) {
	longTest(t)
	if !inSandbox(t, "--hosts", "1", "--host-image", "debian-12-kube") {
		return
	}
	project := openCloud(t, "")
	before := project.inventory(t)
	c := newCluster(t, "mixed", fmt.Sprintf(`
openstack: {image: debian-12-kube, subnets: [provider-v4]}
controlPlane: {count: 1, flavor: m1.xlarge}
pools:
  - {name: workers, count: 1, flavor: m1.xlarge}
  - {name: metal, hosts: [{address: %s}]}`, sandboxHosts()[0]))
	c.args = []string{"--accept-new-host-keys"}
	c.apply(t)
	c.checkTraffic(t, 2)
	contains(t, c.get(t, "{.spec.providerID}", "node", "mixed-workers-1"), "openstack:///")
	equal(t, "the host's taints", c.get(t, "{.spec.taints}", "node", "host-1"), "")
	equal(t, "Cinder's pods on the host", strings.Contains(c.kubectl("get", "pods", "-A", "--field-selector=spec.nodeName=host-1").ok(t), "cinder"), false)
	c.settled(t)

	// The cloud controller deletes the Node of a silent machine that it cannot find among the servers.
	uid := c.get(t, "{.metadata.uid}", "node", "host-1")
	onGuest("host-1", "systemctl stop kubelet").ok(t)
	eventually(t, func() error {
		if c.get(t, `{.spec.taints[?(@.effect=="NoExecute")].key}`, "node", "host-1") == "" {
			return fmt.Errorf("it has not been missed")
		}
		return nil
	})
	c.apply(t)
	equal(t, "the host's Node", c.get(t, "{.metadata.uid}", "node", "host-1"), uid)

	c.run("destroy", "--yes").ok(t)
	equal(t, "inventory", project.inventory(t), before)
	must(t, fails(onGuest("host-1", "test -e /etc/kubernetes/kubelet.conf")))
}
