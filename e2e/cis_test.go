//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestCISBenchmark holds docs/security.md to what a node has.
func TestCISBenchmark(t *testing.T) {
	longTest(t)
	if !inSandbox(t) {
		return
	}
	const node = "cis-cp-1"
	c := newCluster(t, "cis", `
openstack: {image: debian-12-kube, externalNetwork: public}
api: {loadBalancer: vip}
controlPlane: {count: 1, flavor: m1.xlarge}`)
	c.apply(t)
	// Each flag has a space after it, so that a value can be matched to its end.
	flagsOf := func(t *testing.T, program string) string {
		return onGuest(node, "ps -ww -o args= -C "+program).ok(t) + " "
	}

	t.Run("the files' owners and modes", func(t *testing.T) {
		for mode, files := range map[string]string{
			"600": "manifests/*.yaml *.conf pki/*.key pki/etcd/*.key pki/encryption.yaml /var/lib/kubelet/config.yaml",
			"644": "pki/*.crt pki/etcd/*.crt /etc/cni/net.d/*.conflist /etc/systemd/system/kubelet.service",
			"700": "/var/lib/etcd",
		} {
			for line := range strings.Lines(onGuest(node, "cd /etc/kubernetes && stat -c '%a %U:%G %n' "+files).ok(t)) {
				if !strings.HasPrefix(line, mode+" root:root ") {
					t.Errorf("want %s root:root, got %s", mode, line)
				}
			}
		}
	})
	t.Run("the control plane's flags", func(t *testing.T) {
		const pki = "=/etc/kubernetes/pki/"
		for pod, flags := range map[string][]string{
			"kube-apiserver": {
				"authorization-mode=Node,RBAC", "enable-admission-plugins=NodeRestriction", "kubelet-client-certificate" + pki, "service-account-key-file" + pki,
				"etcd-certfile" + pki, "etcd-cafile" + pki + "etcd/ca.crt", "tls-cert-file" + pki, "client-ca-file" + pki + "ca.crt", "encryption-provider-config" + pki,
			},
			"kube-controller-manager": {"use-service-account-credentials=true", "service-account-private-key-file" + pki, "root-ca-file" + pki, "bind-address=127.0.0.1"},
			"kube-scheduler":          {"bind-address=127.0.0.1"},
			"etcd":                    {"cert-file" + pki, "client-cert-auth=true", "peer-cert-file" + pki, "peer-client-cert-auth=true", "trusted-ca-file" + pki + "etcd/ca.crt"},
		} {
			command := c.get(t, "{.spec.containers[0].command}", "-n", "kube-system", "pod", pod+"-"+node)
			for _, flag := range flags {
				contains(t, command, `"--`+flag)
			}
			for _, flag := range []string{"token-auth-file", "disable-admission-plugins", "service-account-lookup", "auto-tls"} {
				if strings.Contains(command, flag) {
					t.Errorf("%s has %s", pod, flag)
				}
			}
		}
	})
	t.Run("the kubelet and kube-proxy", func(t *testing.T) {
		config := c.kubectl("get", "--raw", "/api/v1/nodes/"+node+"/proxy/configz").ok(t)
		contains(t, config, `"anonymous":{"enabled":false}`, `"mode":"Webhook"`, `"rotateCertificates":true`, `"makeIPTablesUtilChains":true`)
		listening := onGuest(node, "ss -Hltn").ok(t)
		if contains(t, listening, "127.0.0.1:10249 "); strings.Contains(listening, ":10255 ") {
			t.Errorf("the kubelet's read-only port is open:\n%s", listening)
		}
	})
	t.Run("the page's patch", func(t *testing.T) {
		_, rest, _ := strings.Cut(readFile(t, "../docs/security.md"), "```yaml\n")
		patch, _, _ := strings.Cut(rest, "```")
		c.args = []string{"--patch", filepath.Join(t.TempDir(), "patch.yaml")}
		must(t, os.WriteFile(c.args[1], []byte(patch), 0o600))
		c.apply(t)
		contains(t, flagsOf(t, "kube-apiserver"), "--profiling=false ", "--enable-admission-plugins=NodeRestriction,DenyServiceExternalIPs ")
		contains(t, flagsOf(t, "kubelet"), "--seccomp-default=true ", "--pod-max-pids=4096 ")
		c.checkTraffic(t, 1)
	})
}
