//go:build e2e

package e2e

import (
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
	packagesFailure = "late-cp-2: packages: installing iptables, keepalived"
)

// failPackagesAfter makes the servers, and has a founder's package manager fail once command has ended.
func failPackagesAfter(t *testing.T, c *testCluster, command string) {
	t.Helper()
	c.run("apply", "--yes", "--until", "infrastructure").ok(t)
	eventually(t, func() error { return onGuest("late-cp-2", "true").err() })
	onGuest("late-cp-2", `echo 'DPkg::Pre-Invoke {"`+command+`; false";};' >/etc/apt/apt.conf.d/fail`).ok(t)
}

// failLate leaves a cluster whose etcd has started, and has not been recorded as serving.
func failLate(t *testing.T, c *testCluster) {
	t.Helper()
	failPackagesAfter(t, c, "until [ -e /run/fail ]; do sleep 0.1; done")
	serves := func(step string, _ float64) bool {
		return strings.HasPrefix(step, "late-cp-2: wait for the API server")
	}
	o, _ := c.applyUntil(t, serves, func(*os.Process) { onGuest("late-cp-2", "touch /run/fail").ok(t) })
	o.expect(t, 1, packagesFailure)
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
		failPackagesAfter(t, c, "true")
		// This holds the node's start back.
		onGuest("late-cp-2", "mkdir -p /etc/containerd && mkfifo /etc/containerd/config.toml").ok(t)
		c.run("apply", "--yes").expect(t, 1, packagesFailure)
		c.edit(t, "m1.large", "m1.xlarge")
		c.run("plan").expect(t, 0, "never joined, and its pool has changed")
	})
	step(t, "the API servers do not wait for packages, but the cluster does", func(t *testing.T) { failLate(t, c) })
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
	failLate(t, c)
	c.edit(t, "flavor: m1.large", "flavor: m1.large, image: debian-12-kube")
	c.run("plan").expect(t, 0, "begins again")
	c.apply(t)
	checkOneCluster(t, c, "late-cp-4", "late-cp-5", "late-cp-6")
	equal(t, "nodes", c.get(t, "{.items[*].metadata.name}", "nodes"), "late-cp-4 late-cp-5 late-cp-6 late-workers-1")
	c.settled(t)
}
