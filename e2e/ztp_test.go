//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kubestead/internal/fleet"
)

const siteConfig = `apiVersion: ran.openshift.io/v1
kind: SiteConfig
metadata: {name: edge}
spec:
  baseDomain: example.test
  clusterImageSetNameRef: openshift-4.18
  clusters:
    - clusterName: edge
      installConfigOverrides: "{\"networking\":{\"UserManagedNetworking\":\"true\"}}"
      machineNetwork: [{cidr: 198.51.100.0/24}]
      nodes:
`

func siteNode(name, role, address string) string {
	return fmt.Sprintf("        - {hostName: %s, role: %s, nodeNetwork: {config: {interfaces: [{name: eth0, ipv4: {address: [{ip: %s}]}}]}}}\n", name, role, address)
}

// TestFleetFromGit has commits add a site behind the user's HAProxy, and then a worker.
func TestFleetFromGit(t *testing.T) {
	longTest(t)
	if !inSandbox(t, "--hosts", "3", "--host-image", "debian-12-kube") {
		return
	}
	hosts := strings.Fields(os.Getenv("SANDBOX_HOSTS"))
	balancer, master, worker := hosts[0], hosts[1], hosts[2]
	startHAProxy(t, "host-1", 6443, net.JoinHostPort(master, "6443"))

	// The user's DNS record. For this machine's commands it is in a mount namespace of their own.
	record := balancer + " api.edge.example.test"
	for _, host := range []string{"host-2", "host-3"} {
		onGuest(host, "echo "+record+" >>/etc/hosts").ok(t)
	}
	home, repository := t.TempDir(), t.TempDir()
	names := filepath.Join(home, "hosts")
	must(t, os.WriteFile(names, []byte("127.0.0.1 localhost\n"+record+"\n"), 0o600))
	run := func(args ...string) outcome {
		env := []string{"HOME=" + home, "XDG_CACHE_HOME=" + home, "KUBECONFIG=" + filepath.Join(home, "kubeconfig")}
		return execute(env, "", append([]string{"unshare", "--mount", "sh", "-c", `mount --bind "$0" /etc/hosts && exec "$@"`, names}, args...)...)
	}
	commit := func(t *testing.T, files map[string]string) {
		for name, text := range files {
			must(t, os.WriteFile(filepath.Join(repository, name), []byte(text), 0o600))
		}
		run("git", "-C", repository, "add", "--all").ok(t)
		run("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "--message=change").ok(t)
	}
	sync := func(t *testing.T, want fleet.State, flags ...string) {
		t.Helper()
		synced := run(append([]string{"kubestead", "sync", repository, "--once", "--accept-new-host-keys", "-o", "json"}, flags...)...)
		if status := decode[fleet.Status](t, synced.stdout); status.State != want || (synced.code == 0) != (status.Error == "") {
			t.Fatalf("want %s, got %s", want, synced)
		}
	}
	nodes := func(t *testing.T) string {
		const readiness = `{range .items[*]}{.metadata.name}={.status.conditions[?(@.type=="Ready")].status} {end}`
		return run("kubectl", "get", "nodes", "-o", "jsonpath="+readiness).ok(t)
	}
	run("git", "init", repository).ok(t)
	alone := siteConfig + siteNode("edge-master", "master", master)

	step(t, "a commit adds a site", func(t *testing.T) {
		commit(t, map[string]string{"kustomization.yaml": "generators: [edge.yaml]", "edge.yaml": alone, "edge.patch.yaml": "spec: {ssh: {user: debian}}"})
		sync(t, fleet.Applied)
		run("kubestead", "kubeconfig", "--merge", "-f", filepath.Join(repository, "edge.yaml")).ok(t)
		contains(t, run("kubectl", "cluster-info").ok(t), "https://api.edge.example.test:6443")
		equal(t, "nodes", nodes(t), "edge-master=True")
	})
	step(t, "a second adds a worker", func(t *testing.T) {
		commit(t, map[string]string{"edge.yaml": alone + siteNode("edge-worker", "worker", worker)})
		sync(t, fleet.Applied)
		equal(t, "nodes", nodes(t), "edge-master=True edge-worker=True")
		contains(t, onGuest("host-3", "cat /etc/kubernetes/kubelet.conf").ok(t), "api.edge.example.test")
		sync(t, fleet.Unchanged)
	})
	step(t, "a third removes it only with consent", func(t *testing.T) {
		commit(t, map[string]string{"edge.yaml": alone})
		sync(t, fleet.Refused)
		equal(t, "nodes", nodes(t), "edge-master=True edge-worker=True")
		sync(t, fleet.Applied, "--allow-delete")
		equal(t, "nodes", nodes(t), "edge-master=True")
	})
}
