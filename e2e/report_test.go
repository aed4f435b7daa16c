//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// checkReport shows that the report of a healthy cluster has the logs of its
// control-plane node, and none of the secrets that are on that node.
func (c *testCluster) checkReport(t *testing.T, node string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.txt")
	c.run("status", "--report", path).expect(t, 0, "is healthy", "Wrote "+path)
	info, err := os.Stat(path)
	must(t, err)
	equal(t, "the report's mode", info.Mode(), 0o600)
	report := readFile(t, path)
	contains(t, report, "==> "+node+": journal of kubelet", "==> "+node+": journal of containerd", "kubelet: active",
		"/var/log/pods/kube-system_etcd-"+node, "==> Kubernetes: pods of kube-system", "Ready=True", "==> the last apply")
	if strings.Contains(report, ": not gathered") {
		t.Errorf("something is missing from:\n%s", report)
	}

	secrets := strings.Fields(onGuest(node, `cd /etc/kubernetes
sed -n 's/.*secret: //p' pki/encryption.yaml
for key in pki/*.key pki/etcd/*.key /etc/ssh/ssh_host_ed25519_key; do sed -n 2p "$key"; done
kubectl --kubeconfig admin.conf -n kube-system get secret cloud-config -o 'jsonpath={.data.cloud\.conf}' | base64 -d |
	sed -n 's/^application-credential-secret = "\(.*\)"/\1/p'`).ok(t))
	if len(secrets) < 5 {
		t.Fatalf("only %d secrets were found to look for", len(secrets))
	}
	for i, secret := range secrets {
		if strings.Contains(report, secret) {
			t.Errorf("secret %d of the node is in the report", i)
		}
	}
	c.run("plan", "-o", "svg").expect(t, 0, "<svg", "No changes.", ">"+node+"<")
}

// checkJournalInFailure breaks the kubelet of a cluster's only control-plane node with a flag, and mends it.
// The cluster's file must have no section "kubernetes". It takes a minute.
func (c *testCluster) checkJournalInFailure(t *testing.T) {
	t.Helper()
	const bad = "spec:\n  kubernetes: {kubelet: {extraArgs: {no-such-flag: x}}}\n"
	c.edit(t, "spec:\n", bad)
	c.run("apply", "--yes").expect(t, 1, "unknown flag: --no-such-flag")
	c.edit(t, bad, "spec:\n")
	c.apply(t)
}

// checkConsoleInFailure stops a worker's sshd, and starts it again. It takes three minutes.
// The simulator's consoles are empty, so this shows that Nova is asked, and no more.
func (c *testCluster) checkConsoleInFailure(t *testing.T, worker string) {
	t.Helper()
	onGuest(worker, "systemctl stop ssh.service").ok(t)
	path := filepath.Join(t.TempDir(), "report.txt")
	c.run("status", "--report", path).expect(t, 1, "is not healthy")
	contains(t, readFile(t, path), "==> "+worker+": console", "==> "+worker+": not gathered")
	c.run("apply", "--yes").expect(t, 1, worker+": wait for SSH", "Its console log is empty")
	onGuest(worker, "systemctl start ssh.service").ok(t)
	c.settled(t)
}

// TestFailuresExplainThemselves waits out two timeouts.
func TestFailuresExplainThemselves(t *testing.T) {
	longTest(t)
	if !inSandbox(t) {
		return
	}
	c := newCluster(t, "ill", `
openstack: {image: debian-12-kube, externalNetwork: public}
api: {loadBalancer: vip}
controlPlane: {count: 1, flavor: m1.xlarge}
pools: [{name: workers, count: 1, flavor: m1.xlarge}]`)
	c.apply(t)
	c.settled(t)
	step(t, "a report has logs and no secrets", func(t *testing.T) { c.checkReport(t, "ill-cp-1") })
	step(t, "a failed step shows the journal", c.checkJournalInFailure)
	step(t, "a silent server shows its console", func(t *testing.T) { c.checkConsoleInFailure(t, "ill-workers-1") })
}
