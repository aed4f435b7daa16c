//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

const (
	founders = `
openstack: {image: debian-12, externalNetwork: public}
api: {loadBalancer: vip}
cloudProvider: none
controlPlane: {count: 3, flavor: m1.large}`
	packagesFailure = ": packages: installing iptables, keepalived"
)

// failPackagesAfter makes any servers, and has a founder's package manager fail once command has ended.
func failPackagesAfter(t *testing.T, c *testCluster, founder, command string) {
	t.Helper()
	c.run("apply", "--yes", "--until", "infrastructure").ok(t)
	eventually(t, func() error { return onGuest(founder, "true").err() })
	onGuest(founder, `echo 'DPkg::Pre-Invoke {"`+command+`; false";};' >/etc/apt/apt.conf.d/fail`).ok(t)
}

// failLate leaves a cluster whose etcd has started, and has not been recorded as serving.
func failLate(t *testing.T, c *testCluster, founder string) {
	t.Helper()
	failPackagesAfter(t, c, founder, "until [ -e /run/fail ]; do sleep 0.1; done")
	waiting := 3
	allServe := func(step string, _ float64) bool {
		if strings.Contains(step, ": wait for the API server") {
			waiting--
		}
		return waiting == 0
	}
	o, _ := c.applyUntil(t, allServe, func(*os.Process) { onGuest(founder, "touch /run/fail").ok(t) })
	o.expect(t, 1, founder+packagesFailure)
	c.run("status").expect(t, 1, "the cluster is not finished")
}

// TestFoundersThatFail has a package manager fail before etcd has started, and after.
func TestFoundersThatFail(t *testing.T) {
	longTest(t)
	if !inSandbox(t) {
		return
	}
	project := openCloud(t, "")
	c := newCluster(t, "late", founders)

	step(t, "after an early failure, the servers can be made anew", func(t *testing.T) {
		failPackagesAfter(t, c, "late-cp-2", "true")
		// This holds the node's start back.
		onGuest("late-cp-2", "mkdir -p /etc/containerd && mkfifo /etc/containerd/config.toml").ok(t)
		c.run("apply", "--yes").expect(t, 1, "late-cp-2"+packagesFailure)
		c.edit(t, "m1.large", "m1.xlarge")
		c.run("plan").expect(t, 0, "never joined, and its pool has changed")
	})
	step(t, "the API servers do not wait for packages, but the cluster does", func(t *testing.T) { failLate(t, c, "late-cp-2") })
	step(t, "a founder that is deleted gets a successor", func(t *testing.T) {
		project.lose(t, "late-cp-2")
		checkOneCluster(t, c, "late-cp-1", "late-cp-3", "late-cp-4")
		equal(t, "nodes", c.get(t, "{.items[*].metadata.name}", "nodes"), "late-cp-1 late-cp-3 late-cp-4")
		c.settled(t)
	})
}

// TestFoundingAgain follows the advice of a late failure's message, which is to use another image. The worker's pool keeps its own.
func TestFoundingAgain(t *testing.T) {
	longTest(t)
	if !inSandbox(t) {
		return
	}
	c := newCluster(t, "late", founders+"\npools: [{name: workers, count: 1, flavor: m1.medium}]")
	failLate(t, c, "late-cp-2")
	c.edit(t, "flavor: m1.large", "flavor: m1.large, image: debian-12-kube")
	c.run("plan").expect(t, 0, "begins again")
	c.apply(t)
	checkOneCluster(t, c, "late-cp-4", "late-cp-5", "late-cp-6")
	equal(t, "nodes", c.get(t, "{.items[*].metadata.name}", "nodes"), "late-cp-4 late-cp-5 late-cp-6 late-workers-1")
	c.settled(t)
}

// TestAFounderIsInstalledAnew follows the same advice on the file's first host, which keeps its name and address.
func TestAFounderIsInstalledAnew(t *testing.T) {
	longTest(t)
	if !inSandbox(t, "--hosts", "3") {
		return
	}
	c := newCluster(t, "metal", fmt.Sprintf("api: {addresses: [%s]}\ncontrolPlane: {hosts: [{address: %s}]}",
		os.Getenv("SANDBOX_VIP"), strings.Join(sandboxHosts(), "}, {address: ")))
	c.args = []string{"--accept-new-host-keys"}
	failLate(t, c, "host-1")
	onGuest("host-1", `systemctl stop kubelet
for task in $(ctr -n k8s.io tasks ls -q); do ctr -n k8s.io tasks kill -s KILL "$task" || true; done
rm -r /etc/apt/apt.conf.d/fail /etc/kubestead /etc/kubernetes /var/lib/kubestead /var/lib/etcd /var/lib/kubelet/*`).ok(t)
	checkOneCluster(t, c, "host-1", "host-2", "host-3")
	c.settled(t)
}
