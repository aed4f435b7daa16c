//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"kubestead/internal/openstack/login"
)

var progressLine = regexp.MustCompile(`^\[\s*\S+\s+(\d+)/(\d+)\] done: (.*)`)

// applyUntil runs apply, and calls interrupt once, at the first step after which it is due.
// share is how many of the round's steps are done by then, from 0 to 1.
func (c *testCluster) applyUntil(t *testing.T, due func(step string, share float64) bool, interrupt func(*os.Process)) (o outcome, interrupted bool) {
	t.Helper()
	command := exec.Command("kubestead", "apply", "-f", c.file, "--yes", "--allow-delete", "--wait-for-lock")
	command.Env = append(os.Environ(), c.env...)
	pipe, err := command.StderrPipe()
	must(t, err)
	must(t, command.Start())
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		o.stderr += lines.Text() + "\n"
		if match := progressLine.FindStringSubmatch(lines.Text()); match != nil && !interrupted {
			done, _ := strconv.ParseFloat(match[1], 64)
			total, _ := strconv.ParseFloat(match[2], 64)
			if interrupted = due(match[3], done/total); interrupted {
				t.Log("interrupted at", lines.Text())
				interrupt(command.Process)
			}
		}
	}
	_ = command.Wait() // its code is the outcome
	o.command, o.code = "apply", command.ProcessState.ExitCode()
	return o, interrupted
}

// killRepeatedly ends so many runs with kill -9, each at a random step that leaves work for the next.
func (c *testCluster) killRepeatedly(t *testing.T, random *rand.Rand, times int) {
	t.Helper()
	for range times {
		at := 0.1 + 0.55*random.Float64()
		o, killed := c.applyUntil(t, func(_ string, share float64) bool { return share >= at }, func(p *os.Process) { must(t, p.Kill()) })
		if !killed {
			t.Fatalf("it ended before it could be killed: %s", o)
		}
	}
}

// killAtKubeletSwap ends an upgrade when the node has its new kubelet, and its control plane has yet to start again.
func killAtKubeletSwap(t *testing.T, c *testCluster, node string) {
	t.Helper()
	o, killed := c.applyUntil(t, func(step string, _ float64) bool { return strings.HasPrefix(step, node+": drain") }, func(p *os.Process) {
		onGuest(node, "while [ -e /usr/local/bin/kubelet.next ]; do sleep 0.01; done").ok(t)
		must(t, p.Kill())
	})
	if !killed {
		t.Fatalf("it never drained %s: %s", node, o)
	}
}

// checkFullDisk moves a member's data to a small disk, and fills that until the member dies. The file asks for an upgrade.
func checkFullDisk(t *testing.T, c *testCluster, node string) {
	t.Helper()
	// The API server ends too: it would hang without etcd, and a kubelet that starts waits minutes for one that hangs.
	onGuest(node, `systemctl stop kubelet; pkill -9 -x 'etcd|kube-apiserver'; while pgrep -x etcd; do sleep 0.1; done
mv /var/lib/etcd /var/lib/moved && mkdir /var/lib/etcd && mount -t tmpfs -o size=400m,mode=700 small /var/lib/etcd &&
cp -a /var/lib/moved/. /var/lib/etcd && systemctl start kubelet`).ok(t)
	c.awaitHealth(t)

	member := onGuest(node, "pgrep -x etcd").ok(t)
	onGuest(node, "cat /dev/zero >/var/lib/etcd/filler").expect(t, 1, "No space left")
	large := strings.Repeat("x", 900_000)
	eventually(t, func() error {
		c.kubectlWith(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"generateName": "large-"}, "data": {"x": "`+large+`"}}`, "create", "-f", "-", "--request-timeout=5s")
		return fails(onGuest(node, "test -e /proc/"+member))
	})
	const cause = ": the disk under /var/lib/etcd is full"
	c.run("status").expect(t, 1, node+cause)
	c.run("apply", "--yes").expect(t, 3, "an upgrade needs a healthy cluster", node+cause)

	onGuest(node, "rm /var/lib/etcd/filler").ok(t)
	c.awaitHealth(t)
}

// checkOneCluster wants one CA on all nodes, and these members in one etcd.
func checkOneCluster(t *testing.T, c *testCluster, members ...string) {
	t.Helper()
	c.apply(t, "--allow-delete", "--wait-for-lock")
	checkMembers(t, c, members...)
	const sum = "sha256sum </etc/kubernetes/pki/ca.crt"
	for _, n := range c.result.Nodes {
		equal(t, "the CA of "+n.Name, onGuest(n.Name, sum).ok(t), onGuest(members[0], sum).ok(t))
		must(t, fails(onGuest(n.Name, "test -e /var/cache/kubestead")))
	}
}

func (c cloud) powerCycle(t *testing.T, server string) {
	t.Helper()
	const bootID = "cat /proc/sys/kernel/random/boot_id"
	before := onGuest(server, bootID).ok(t)
	c.call(t, login.Compute, http.MethodPost, "servers/"+c.named(t, servers, server).ID+"/action", fields{"reboot": fields{"type": "HARD"}}, nil)
	eventually(t, func() error {
		if now := onGuest(server, bootID); now.code != 0 || now.stdout == before {
			return fmt.Errorf("%s has not booted again", server)
		}
		return nil
	})
}

// TestInterruptions breaks off each kind of run in each kind of way. Most of its time goes to the dead runs' locks.
func TestInterruptions(t *testing.T) {
	longTest(t)
	if !inSandbox(t, "--kubernetes", "1.33,1.34") {
		return
	}
	random := rand.New(rand.NewPCG(1, 2))
	project := openCloud(t, "")
	empty := project.inventory(t)
	c := newCluster(t, "hit", `
kubernetes: {version: "1.33"}
openstack: {image: debian-12-kube, externalNetwork: public}
api: {loadBalancer: vip}
cloudProvider: none
controlPlane: {count: 3, flavor: m1.xlarge}
pools: [{name: workers, count: 1, flavor: m1.xlarge}]`)
	first := []string{"hit-cp-1", "hit-cp-2", "hit-cp-3"}
	step(t, "a creation is killed", func(t *testing.T) {
		c.killRepeatedly(t, random, 8)
		checkOneCluster(t, c, first...)
	})
	c.deployWeb(t, 1)
	watch := watchCluster(t, c)

	c.edit(t, `"1.33"`, `"1.34"`)
	c.env = append(c.env, "KUBESTEAD_BUNDLE="+os.Getenv("SANDBOX_BUNDLE_1_34"))
	step(t, "etcd's disk fills up", func(t *testing.T) { checkFullDisk(t, c, "hit-cp-2") })
	step(t, "the disk for uploads is full", func(t *testing.T) {
		onGuest("hit-cp-2", "mkdir /var/cache/kubestead && mount -t tmpfs -o size=1m full /var/cache/kubestead").ok(t)
		c.run("apply", "--yes").expect(t, 1, "hit-cp-2", "No space left on device")
		onGuest("hit-cp-2", "umount -l /var/cache/kubestead").ok(t)
	})
	step(t, "SSH is cut during an upload, and an upgrade is killed", func(t *testing.T) {
		// Each node that is sent one loses all its connections.
		const cut = `until pgrep -f '^/bin/sh -c .*draft=' >/dev/null; do [ ! -e /run/spared ] || exit 0; sleep 0.01; done; pkill -9 -f '^sshd: debian'; echo cut`
		stop := watchCluster(t, c).stop
		var cuts [3]outcome
		var cutters sync.WaitGroup
		for i, node := range first {
			cutters.Go(func() { cuts[i] = onGuest(node, cut) })
		}
		killAtKubeletSwap(t, c, "hit-cp-1")
		c.killRepeatedly(t, random, 6)
		for _, node := range first {
			onGuest(node, "touch /run/spared").ok(t)
		}
		cutters.Wait()
		contains(t, cuts[0].stdout+cuts[1].stdout+cuts[2].stdout, "cut")
		checkOneCluster(t, c, first...)
		checkOutage(t, stop())
		equal(t, "kubelets of 1.34", strings.Count(c.get(t, "{.items[*].status.nodeInfo.kubeletVersion}", "nodes"), "v1.34."), 4)
	})
	step(t, "a replacement meets a reboot, and is killed", func(t *testing.T) {
		c.edit(t, "3, flavor: m1.xlarge", "3, flavor: m1.large")
		joining := func(step string, _ float64) bool { return strings.HasPrefix(step, "hit-cp-4: etcd") }
		o, rebooted := c.applyUntil(t, joining, func(*os.Process) { project.powerCycle(t, "hit-cp-4") })
		if !rebooted || o.code > 1 {
			t.Fatal(o)
		}
		checkOneCluster(t, c, "hit-cp-4", "hit-cp-5", "hit-cp-6")
		c.edit(t, "3, flavor: m1.large", "3, flavor: m1.xlarge")
		c.killRepeatedly(t, random, 6)
		checkOneCluster(t, c, "hit-cp-7", "hit-cp-8", "hit-cp-9")
	})
	step(t, "all nodes lose power at once", func(t *testing.T) {
		for _, n := range c.result.Nodes {
			project.act(t, n.Name, "os-stop")
		}
		for _, n := range c.result.Nodes {
			eventually(t, func() error { return fails(onGuest(n.Name, "true")) })
		}
		for _, n := range c.result.Nodes {
			project.act(t, n.Name, "os-start")
		}
		c.awaitHealth(t)
		checkOneCluster(t, c, "hit-cp-7", "hit-cp-8", "hit-cp-9")
	})
	watch.stop()
	watch.checkWrites(t)
	c.run("destroy", "--yes").ok(t)
	equal(t, "inventory", project.inventory(t), empty)
}
