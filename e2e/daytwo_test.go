//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/login"
)

func disruptions(changes []engine.Change, cost engine.Disruption) string {
	var names []string
	for _, change := range changes {
		if change.Disruption == cost {
			names = append(names, change.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

// TestUpgradeAndReplace takes 3+2 from 1.33 to 1.34, and then onto a new flavor, while it is in use.
func TestUpgradeAndReplace(t *testing.T) {
	longTest(t)
	if !inSandbox(t, "--kubernetes", "1.33,1.34") {
		return
	}
	project := openCloud(t, "")
	c := newCluster(t, "up", `
kubernetes: {version: "1.33"}
openstack: {image: debian-12-kube, externalNetwork: public}
api: {loadBalancer: vip}
controlPlane: {count: 3, flavor: m1.xlarge}
pools: [{name: workers, count: 2, flavor: m1.xlarge}]`)
	// The sandbox's bundles share one etcd. From the mirror it has a tag for each release, and so is replaced too.
	c.env = append(c.env, "KUBESTEAD_BUNDLE=")
	const all = "up-cp-1 up-cp-2 up-cp-3 up-workers-1 up-workers-2"
	c.apply(t)
	c.deployWeb(t, 2)
	c.kubectl("create", "poddisruptionbudget", "web", "--selector=app=web", "--min-available=1").ok(t)
	// A pod may share a node with its twin while the other is drained.
	c.kubectl("patch", "deployment", "web", "--type=json", "-p", `[{"op": "replace", "path": "/spec/template/spec/topologySpreadConstraints/0/whenUnsatisfiable", "value": "ScheduleAnyway"}]`).ok(t)
	c.kubectl("rollout", "status", "deployment/web", "--timeout=3m").ok(t)

	step(t, "1.33 to 1.34", func(t *testing.T) {
		c.edit(t, `"1.33"`, `"1.35"`)
		c.run("apply", "--yes").expect(t, 3, "no minor release may be skipped")
		c.edit(t, `"1.35"`, `"1.34"`)
		equal(t, "drained", disruptions(c.plan(t), engine.Drains), all)
		watch := watchCluster(t, c)
		c.apply(t)
		watch.check(t)
		equal(t, "kubelets of 1.34", strings.Count(c.get(t, "{.items[*].status.nodeInfo.kubeletVersion}", "nodes"), "v1.34."), 5)
		equal(t, "cordons", c.get(t, "{.items[*].spec.unschedulable}", "nodes"), "")
		equal(t, "images of 1.33", strings.Contains(c.get(t, "{.items[*].spec.containers[*].image}", "pods", "-n", "kube-system"), ":v1.33."), false)
		c.run("restore", "--list").expect(t, 0, "before-upgrade")
		c.settled(t)
	})
	step(t, "a new flavor for all five", func(t *testing.T) {
		c.edit(t, "m1.xlarge", "m1.large")
		equal(t, "deleted", disruptions(c.plan(t), engine.Deletes), all)
		before := project.inventory(t)
		c.run("apply", "--yes").expect(t, 3, "--allow-delete")
		equal(t, "inventory", project.inventory(t), before)
		watch := watchCluster(t, c)
		c.apply(t, "--allow-delete")
		watch.check(t)
		checkMembers(t, c, "up-cp-4", "up-cp-5", "up-cp-6")
		equal(t, "flavors", c.get(t, `{.items[*].metadata.labels.node\.kubernetes\.io/instance-type}`, "nodes"), strings.TrimSpace(strings.Repeat("m1.large ", 5)))
		equal(t, "servers", len(project.list(t, servers)), 5)
	})
}

// TestTheControlPlaneLeavesLast holds a worker's drain up while both nodes of a cluster are being replaced.
func TestTheControlPlaneLeavesLast(t *testing.T) {
	longTest(t)
	if !inSandbox(t) {
		return
	}
	c := newCluster(t, "last", `
openstack: {image: debian-12-kube, externalNetwork: public}
api: {loadBalancer: vip}
cloudProvider: none
controlPlane: {count: 1, flavor: m1.xlarge}
pools: [{name: workers, count: 1, flavor: m1.xlarge}]`)
	c.apply(t)
	c.deployWeb(t, 1)
	c.kubectl("create", "poddisruptionbudget", "all-of-web", "--selector=app=web", "--min-available=1").ok(t)
	c.edit(t, "m1.xlarge", "m1.large")
	c.run("apply", "--yes", "--allow-delete", "--drain-timeout", "30s").expect(t, 1, "all-of-web")
	onGuest("last-cp-1", "test -e /etc/kubernetes/manifests/kube-controller-manager.yaml").ok(t)

	c.kubectl("delete", "poddisruptionbudget", "all-of-web").ok(t)
	c.apply(t, "--allow-delete")
	checkMembers(t, c, "last-cp-2")
	equal(t, "the pod's node", c.get(t, "{.items[*].spec.nodeName}", "pods", "-l", "app=web"), "last-workers-2")
}

// TestDisasters loses one control plane, then the quorum, and then the whole cluster.
func TestDisasters(t *testing.T) {
	longTest(t)
	if !inSandbox(t) {
		return
	}
	project := openCloud(t, "")
	empty := project.inventory(t)
	c := newCluster(t, "luck", `
openstack: {image: debian-12-kube, externalNetwork: public}
controlPlane: {count: 3, flavor: m1.xlarge}
pools: [{name: workers, count: 1, flavor: m1.xlarge}]`)
	c.apply(t)
	c.deployWeb(t, 2)
	c.kubectl("create", "secret", "generic", "precious", "--from-literal=key=value").ok(t)

	watch := watchCluster(t, c)
	step(t, "a deleted control plane is replaced", func(t *testing.T) {
		project.lose(t, "luck-cp-1") // which has the SSH address
		c.apply(t)
		checkMembers(t, c, "luck-cp-2", "luck-cp-3", "luck-cp-4")
	})
	watch.check(t)
	step(t, "after a lost quorum, restore brings the data back", func(t *testing.T) {
		project.lose(t, "luck-cp-2", "luck-cp-4")
		before := project.inventory(t)
		c.run("apply", "--yes", "--allow-delete").expect(t, 3, "quorum", "kubestead restore")
		equal(t, "inventory", project.inventory(t), before)
		c.run("restore", "--yes").expect(t, 0, "luck is restored")
		checkMembers(t, c, "luck-cp-3", "luck-cp-5", "luck-cp-6")
		watch.checkWrites(t)
	})
	step(t, "of members that do not answer, the one that got furthest is restored", func(t *testing.T) {
		const stop = "systemctl stop kubelet; pkill -9 -x kube-apiserver; pkill -x etcd; while pgrep -x etcd; do sleep 0.1; done"
		onGuest("luck-cp-3", stop).ok(t)
		eventually(t, func() error {
			return c.kubectl("label", "--overwrite", "secret", "precious", "age=late", "--request-timeout=3s").err()
		})
		// This one keeps its database locked, as one does that has started without a quorum.
		onGuest("luck-cp-5", "systemctl stop kubelet; pkill -STOP -x etcd").ok(t)
		onGuest("luck-cp-6", stop).ok(t)
		restored := c.run("restore", "--yes")
		restored.expect(t, 0, "luck is restored")
		equal(t, "a warning", strings.Contains(restored.stdout+restored.stderr, "cannot be read"), false)
		equal(t, "the last write", c.get(t, "{.metadata.labels.age}", "secret", "precious"), "late")
	})
	step(t, "backup, destroy, restore", func(t *testing.T) {
		saved := backUp(t, c)
		c.run("destroy", "--yes").ok(t)
		equal(t, "inventory", project.inventory(t), empty)
		c.edit(t, "count: 3", "count: 1")
		c.run("restore", append(saved, "--yes")...).expect(t, 0, "luck is restored")
		c.apply(t) // for the new address
		checkMembers(t, c, "luck-cp-1")
		equal(t, "the Secret", c.get(t, "{.data.key}", "secret", "precious"), "dmFsdWU=")
		eventually(t, func() error {
			return c.kubectl("exec", "deployment/web", "--", "wget", "-qO-", "http://web:8080").err()
		})
		watch.checkWrites(t)
	})
	c.run("destroy", "--yes").ok(t)
	equal(t, "inventory", project.inventory(t), empty)
}

// TestUpkeep does the small jobs of a cluster's life.
func TestUpkeep(t *testing.T) {
	if !inSandbox(t) {
		return
	}
	project := openCloud(t, "")
	c := newCluster(t, "keep", `
openstack: {image: debian-12-kube, externalNetwork: public}
api: {loadBalancer: vip}
controlPlane: {count: 1, flavor: m1.xlarge}
pools: [{name: workers, count: 1, flavor: m1.xlarge}]`)
	c.apply(t)
	c.deployWeb(t, 1)

	step(t, "adding a node touches that node alone", func(t *testing.T) {
		running, two := processes(t, c), *c
		c.edit(t, "workers, count: 1", "workers, count: 2")
		c.apply(t)
		equal(t, "disrupted", disruptions(c.result.Changes, engine.Restarts), "")
		equal(t, "processes", processes(t, &two), running)
	})
	t.Run("an image republished under the same name changes nothing", func(t *testing.T) {
		admin := openCloud(t, "sandbox-admin")
		old := admin.named(t, diskImages, "debian-12-kube")
		admin.publishImage(t, old.Name)
		admin.call(t, login.Image, http.MethodDelete, "images/"+old.ID, nil, nil)
		c.run("plan", "--check").expect(t, 0, "No changes.")
		c.run("plan", "--check", "--refresh").expect(t, 4, "deletes the node")
	})
	t.Run("a budget that cannot be met is named", func(t *testing.T) {
		c.kubectl("create", "poddisruptionbudget", "all-of-web", "--selector=app=web", "--min-available=1").ok(t)
		c.run("node drain", "workers-1", "--yes", "--drain-timeout", "3s").expect(t, 1, "default/web-", "all-of-web")
		c.kubectl("delete", "poddisruptionbudget", "all-of-web").ok(t)
		c.kubectl("uncordon", "keep-workers-1").ok(t)
	})
	t.Run("a pod without a controller blocks a migration until --force", func(t *testing.T) {
		image := c.get(t, "{.spec.template.spec.containers[0].image}", "deployment", "web")
		c.kubectl("run", "loose", "--image", image, "--overrides", `{"spec": {"nodeName": "keep-workers-2", "terminationGracePeriodSeconds": 1}}`, "--", "sleep", "3600").ok(t)
		hypervisor := func() string { return project.named(t, servers, "keep-workers-2").HostID }
		before := hypervisor()
		c.run("node migrate", "workers-2", "--yes").expect(t, 3, "default/loose", "--force")
		equal(t, "hypervisor", hypervisor(), before)
		c.run("node migrate", "workers-2", "--yes", "--force").ok(t)
		equal(t, "it has moved", hypervisor() != before, true)
		equal(t, "cordons", c.get(t, "{.items[*].spec.unschedulable}", "nodes"), "")
	})
	step(t, "a controller manager that is ended frees its lease, and no pod is evicted without one", func(t *testing.T) {
		// Those that run go on with the certificate that they have loaded, and new ones cannot start.
		const serving = "/etc/kubernetes/controllers-serving.pem"
		node := c.get(t, "{.items[0].spec.nodeName}", "pods", "-l", "app=web")
		// The answer to this cordon is stale by the time of the drain.
		c.kubectl("cordon", node).ok(t)
		c.kubectl("wait", "node/"+node, "--for=jsonpath={.spec.taints[0].key}=node.kubernetes.io/unschedulable").ok(t)
		onGuest("keep-cp-1", "cp "+serving+" /root/serving && : >"+serving).ok(t)
		c.run("certs renew", "--yes").ok(t)
		equal(t, "the holder", c.get(t, "{.spec.holderIdentity}", "-n", "kube-system", "lease", "kube-controller-manager"), "")
		c.run("node drain", node, "--yes", "--drain-timeout", "3s").expect(t, 1, "no kube-controller-manager is at work")
		equal(t, "evicted", c.get(t, "{.items[*].metadata.deletionTimestamp}", "pods", "-l", "app=web"), "")
		onGuest("keep-cp-1", "cat /root/serving >"+serving).ok(t)
		c.run("node drain", node, "--yes").ok(t)
		c.kubectl("uncordon", node).ok(t)
	})
	step(t, "scaling down takes --allow-delete", func(t *testing.T) {
		c.edit(t, "workers, count: 2", "workers, count: 1")
		c.run("apply", "--yes").expect(t, 3, "keep-workers-2", "--allow-delete")
		equal(t, "servers", len(project.list(t, servers)), 3)
		c.apply(t, "--allow-delete")
		equal(t, "nodes", c.get(t, "{.items[*].metadata.name}", "nodes"), "keep-cp-1 keep-workers-1")
		equal(t, "servers", len(project.list(t, servers)), 2)
	})
	t.Run("a new credential replaces the old", func(t *testing.T) {
		before := project.list(t, project.credentials())
		c.run("credentials rotate", "--yes").ok(t)
		after := project.list(t, project.credentials())
		equal(t, "credentials", len(after), 1)
		equal(t, "it is another", after[0].ID != before[0].ID, true)
	})
	step(t, "expired certificates are renewed", func(t *testing.T) {
		expireCertificates(t, "keep-cp-1", "keep-workers-1", time.Now().Add(-time.Minute))
		eventually(t, func() error { return fails(c.kubectl("get", "nodes", "--request-timeout=2s")) })
		c.run("status").expect(t, 1, "expired", "certs renew")
		c.run("certs renew", "--yes").ok(t)
		awaitHeartbeat(t, c, "keep-workers-1")
		c.settled(t)
	})
	step(t, "a daily snapshot can be restored", func(t *testing.T) {
		onGuest("keep-cp-1", "mkdir -p /var/lib/kubestead/snapshots; cd /var/lib/kubestead/snapshots; for day in 1 2 3 4 5 6 7; do touch daily-2020-01-0$day.db; done").ok(t)
		onGuest("keep-cp-1", "systemctl is-active kubestead-snapshot.timer && systemctl start kubestead-snapshot.service").ok(t)
		listed := c.run("restore", "--list").ok(t)
		equal(t, "daily snapshots", strings.Count(listed, "daily-"), 7)
		c.kubectl("delete", "deployment", "web").ok(t)
		c.run("restore", "--yes", "--snapshot", regexp.MustCompile(`daily-20(2[1-9]|[3-9]\d)\S+`).FindString(listed)).ok(t)
		c.kubectl("rollout", "status", "deployment/web", "--timeout=3m").ok(t)
		c.settled(t)
	})
}

// TestScaling takes a control plane from 1 to 3 to 5 and back, and has settings follow the file.
func TestScaling(t *testing.T) {
	longTest(t)
	if !inSandbox(t) {
		return
	}
	project := openCloud(t, "")
	c := newCluster(t, "size", `
openstack: {image: debian-12-kube, externalNetwork: public}
api: {loadBalancer: vip}
cloudProvider: none
controlPlane: {count: 1, flavor: m1.xlarge}
pools: [{name: old, count: 1, flavor: m1.xlarge}]`)
	c.apply(t)
	c.deployWeb(t, 2)
	watch := watchCluster(t, c)
	resize := func(from, to int, members ...string) {
		step(t, fmt.Sprint(from, " to ", to), func(t *testing.T) {
			c.edit(t, fmt.Sprint("{count: ", from), fmt.Sprint("{count: ", to))
			c.apply(t, "--allow-delete")
			checkMembers(t, c, members...)
		})
	}
	resize(1, 3, "size-cp-1", "size-cp-2", "size-cp-3")
	step(t, "settings follow the file", func(t *testing.T) {
		c.edit(t, "spec:", "spec:\n  kubernetes: {kubelet: {maxPods: 77}, apiServer: {extraArgs: {event-ttl: 2h}}}")
		c.edit(t, "name: old,", "name: old, labels: {tier: back}, taints: [{key: shy, effect: PreferNoSchedule}],")
		c.apply(t)
		equal(t, "API servers", strings.Count(c.get(t, "{.items[*].spec.containers[0].command}", "pods", "-n", "kube-system"), "--event-ttl=2h"), 3)
		equal(t, "the worker", c.get(t, "{.metadata.labels.tier} {.spec.taints[*].key}", "node", "size-old-1"), "back shy")
		eventually(t, func() error {
			if pods := c.get(t, "{.items[*].status.capacity.pods}", "nodes"); pods != "77 77 77 77" {
				return fmt.Errorf("the nodes take %s pods", pods)
			}
			return nil
		})
	})
	step(t, "authorised keys follow the file", func(t *testing.T) {
		colleague, key := *c, filepath.Join(t.TempDir(), "key")
		colleague.env = append(slices.Clone(c.env), "KUBESTEAD_SSH_KEY="+key)
		execute(nil, "", "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).ok(t)
		theirs := ", " + strings.TrimSpace(readFile(t, key+".pub"))
		c.edit(t, "spec:", "spec:\n  ssh: {authorizedKeys: ["+sandboxKey(t)+theirs+"]}")
		c.apply(t)
		colleague.run("ssh", "old-1", "--", "true").ok(t)
		c.edit(t, theirs, "")
		c.apply(t)
		colleague.run("ssh", "old-1", "--", "true").expect(t, 1, "no SSH key was accepted")
	})
	step(t, "apply renews certificates in their last 30 days", func(t *testing.T) {
		expireCertificates(t, "size-cp-2", "", time.Now().Add(20*24*time.Hour))
		c.run("status").expect(t, 0, "expires on")
		c.apply(t)
		equal(t, "warnings", fmt.Sprint(c.status(t).Warnings), "[]")
	})
	resize(3, 5, "size-cp-1", "size-cp-2", "size-cp-3", "size-cp-4", "size-cp-5")
	resize(5, 3, "size-cp-1", "size-cp-2", "size-cp-3")
	step(t, "a control plane that is down is replaced on request", func(t *testing.T) {
		project.act(t, "size-cp-3", "os-stop")
		eventually(t, func() error { return fails(onGuest("size-cp-3", "true")) })
		c.run("node replace", "cp-3", "--yes").expect(t, 3, "--allow-delete")
		c.run("node replace", "cp-3", "--yes", "--allow-delete").ok(t)
		checkMembers(t, c, "size-cp-1", "size-cp-2", "size-cp-6")
	})
	resize(3, 1, "size-cp-1")
	step(t, "one pool gives way to another", func(t *testing.T) {
		c.edit(t, "name: old,", "name: new,")
		c.apply(t, "--allow-delete")
		equal(t, "nodes", c.get(t, "{.items[*].metadata.name}", "nodes"), "size-cp-1 size-new-1")
	})
	step(t, "a server that was lost before its Node was marked leaves no Node", func(t *testing.T) {
		const brief = "{name: brief, count: 1, flavor: m1.xlarge}, "
		c.edit(t, "pools: [", "pools: ["+brief)
		c.apply(t)
		c.kubectl("annotate", "node", "size-brief-1", "kubestead/marks-").ok(t)
		project.lose(t, "size-brief-1")
		c.edit(t, brief, "")
		c.apply(t, "--allow-delete")
		equal(t, "nodes", c.get(t, "{.items[*].metadata.name}", "nodes"), "size-cp-1 size-new-1")
	})
	watch.check(t)
}
