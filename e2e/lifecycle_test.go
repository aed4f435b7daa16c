//go:build e2e

package e2e

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"kubestead/internal/openstack/login"
)

// TestLifecycle takes the example's 3+2 cluster from an empty project and back to one.
func TestLifecycle(t *testing.T) {
	if !inSandbox(t) {
		return
	}
	project := openCloud(t, "")
	empty := project.inventory(t)
	neighbour := newCluster(t, "demo-2", `
kubernetes: {version: "`+servedVersion()+`"}
openstack: {image: debian-12, externalNetwork: public}
api: {loadBalancer: vip}
cloudProvider: none
controlPlane: {count: 1, flavor: m1.xlarge}`)
	step(t, "1+0 on a bare image downloads from upstream", func(t *testing.T) {
		neighbour.env = append(neighbour.env, "KUBESTEAD_BUNDLE=")
		neighbour.apply(t)
		neighbour.checkTraffic(t, 1)
	})
	decoys := []object{
		project.create(t, networks, fields{"name": "demo"}),
		project.create(t, groups, fields{"name": "demo-nodes", "description": "kubestead demo"}),
	}
	before := project.inventory(t)

	demo := clusterFromText(t, "demo", readFile(t, "../examples/ha.yaml"))
	var pods []webPod
	step(t, "3+2 comes up and carries traffic", func(t *testing.T) {
		demo.apply(t)
		demo.run("status").ok(t)
		equal(t, "Ready nodes", demo.get(t, `{.items[*].status.conditions[?(@.type=="Ready")].status}`, "nodes"), "True True True True True")
		pods = demo.checkTraffic(t, 2)
		contains(t, demo.run("ssh", "workers-2", "--", "hostname").ok(t), "demo-workers-2")
		demo.run("ssh", "demo-cp-2", "--", "exit 7").expect(t, 7)
		contains(t, execute(nil, "", "kubestead", "list").ok(t), "demo ", "demo-2 ")
	})
	t.Run("a second apply plans and restarts nothing", func(t *testing.T) {
		running := processes(t, demo)
		demo.settled(t)
		demo.apply(t)
		equal(t, "changes", len(demo.result.Changes), 0)
		equal(t, "processes", processes(t, demo), running)
	})
	t.Run("secrets", func(t *testing.T) { checkSecrets(t, demo) })
	t.Run("the kubelet and the controllers serve with the keys that they were given", func(t *testing.T) {
		for _, port := range []string{"10250", "10257", "10259"} {
			contains(t, onGuest("demo-cp-1", "openssl s_client -connect 127.0.0.1:"+port+" </dev/null").ok(t), "Peer signature type: ECDSA")
		}
	})
	t.Run("only the API and SSH are open", func(t *testing.T) {
		for _, ip := range project.list(t, floatingIPs) {
			equal(t, "open ports of "+ip.FloatingIP, fmt.Sprint(openPorts(ip.FloatingIP)), "[22 6443]")
		}
		contains(t, onGuest("demo-cp-1", "ss -Hltn").ok(t), ":2379", ":2380", ":10250")
	})
	step(t, "a missing VXLAN rule is shown and repaired", func(t *testing.T) {
		for _, rule := range project.list(t, rules) {
			if rule.Port == 8472 && !strings.Contains(before, rule.ID) {
				project.call(t, login.Network, http.MethodDelete, rules.path+"/"+rule.ID, nil, nil)
			}
		}
		eventually(t, func() error { return fails(demo.fetch(pods[0], pods[1].addresses[0])) })
		demo.run("plan", "--check").expect(t, 4, "security-group", "8472")
		demo.apply(t)
		eventually(t, func() error { return demo.fetch(pods[0], pods[1].addresses[0]).err() })
	})
	step(t, "a missing address pair is shown and repaired", func(t *testing.T) {
		holder := vipHolder(t, demo)
		project.call(t, login.Network, http.MethodPut, "ports/"+project.named(t, ports, holder).ID, fields{"port": fields{"allowed_address_pairs": []any{}}}, nil)
		eventually(t, func() error { return fails(demo.kubectl("get", "--raw=/readyz", "--request-timeout=1s")) })
		demo.run("plan", "--check").expect(t, 4, "port", holder)
		demo.apply(t)
		demo.kubectl("get", "--raw=/readyz").ok(t)
	})
	step(t, "the API outlives the VIP's holder", func(t *testing.T) {
		holder := vipHolder(t, demo)
		stop := watchAPI(t, demo, func(ctx context.Context, client *http.Client, server string, _ int) error {
			return request(ctx, client, http.MethodGet, server+"/api/v1/namespaces/default", "")
		})
		project.act(t, holder, "os-stop")
		eventually(t, func() error { return fails(onGuest(holder, "true")) })
		eventually(t, func() error { return demo.kubectl("get", "namespace", "default", "--request-timeout=2s").err() })
		checkOutage(t, stop())
		demo.run("status").expect(t, 1, holder, "SHUTOFF")
		demo.run("kubeconfig").expect(t, 0, "client-key-data")
		demo.apply(t)
		demo.settled(t)
	})
	t.Run("stock kubeadm upgrades a worker", func(t *testing.T) {
		// From 1.35 its check of the system refuses cgroup v1, which the sandbox's host may have.
		demo.run("ssh", "demo-workers-1", "--", "sudo kubeadm upgrade node --ignore-preflight-errors SystemVerification && sudo systemctl restart kubelet").expect(t, 0, "successfully upgraded")
		awaitHeartbeat(t, demo, "demo-workers-1")
		demo.settled(t)
		stored := demo.get(t, "{.data.ClusterConfiguration}", "-n", "kube-system", "configmap", "kubeadm-config")
		equal(t, "initial-cluster is stored", strings.Contains(stored, "initial-cluster"), false)
	})
	t.Run("a kubelet outlives its first certificate", func(t *testing.T) { checkRotation(t, demo, "demo-workers-2") })

	step(t, "an empty home and the SSH key are enough", func(t *testing.T) {
		elsewhere := clusterFromText(t, "demo", readFile(t, demo.file))
		elsewhere.env = append(elsewhere.env, "KUBESTEAD_BUNDLE=")
		elsewhere.awaitHealth(t).expect(t, 0, "demo is healthy", "leader")
		must(t, os.WriteFile(elsewhere.kubeconfig, []byte(elsewhere.run("kubeconfig", "--ttl", "1h").ok(t)), 0o600))
		contains(t, elsewhere.kubectl("get", "nodes").ok(t), "demo-workers-2")
		elsewhere.run("destroy").expect(t, 3, "--yes")
		elsewhere.run("destroy", "--yes").expect(t, 0, "demo is gone")
	})
	step(t, "destroy leaves the rest of the project as it was", func(t *testing.T) {
		equal(t, "inventory", project.inventory(t), before)
		neighbour.settled(t)
		execute(neighbour.env, "", "kubestead", "destroy", "--cluster", "demo-2", "--yes").ok(t)
		project.call(t, login.Network, http.MethodDelete, "networks/"+decoys[0].ID, nil, nil)
		project.call(t, login.Network, http.MethodDelete, "security-groups/"+decoys[1].ID, nil, nil)
		equal(t, "inventory", project.inventory(t), empty)
	})
}

// processes identifies the cluster's long-running programs, so that a restart of any shows.
func processes(t *testing.T, c *testCluster) string {
	t.Helper()
	var all strings.Builder
	for _, n := range c.result.Nodes {
		listed := onGuest(n.Name, `ps -o pid=,comm= -C containerd,kubelet,etcd,kube-apiserver,kube-scheduler,kube-proxy,flanneld,coredns`).ok(t)
		contains(t, listed, "kubelet")
		all.WriteString(n.Name + "\n" + listed + "\n")
	}
	return all.String()
}

func checkSecrets(t *testing.T, c *testCluster) {
	admin := openCloud(t, "sandbox-admin")
	all := admin.list(t, collection{login.Compute, "servers/detail?all_tenants=1&name=^demo-(cp|workers)", "servers"})
	equal(t, "servers", len(all), 5)
	for _, server := range all {
		text, err := base64.StdEncoding.DecodeString(server.UserData)
		must(t, err)
		var config struct {
			Keys map[string]string `json:"ssh_keys"`
		}
		must(t, yaml.Unmarshal(text, &config))
		oneTime, err := ssh.ParsePrivateKey([]byte(config.Keys["ed25519_private"]))
		must(t, err)
		equal(t, "private keys in user data", strings.Count(string(text), "PRIVATE KEY"), 2) // its BEGIN and its END
		for _, word := range []string{"CERTIFICATE", "token", "secret", "password:"} {
			equal(t, word+" in user data", strings.Contains(string(text), word), false)
		}
		// That one key opens nothing: sshd no longer has it, and nobody trusts it.
		public := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(oneTime.PublicKey())))
		inUse := strings.Fields(onGuest(server.Name, "ssh-keyscan -t ed25519 127.0.0.1").ok(t))[2]
		equal(t, "the one-time key is in use", strings.Contains(public, inUse), false)
		equal(t, "the one-time key is pinned", strings.Contains(fmt.Sprint(server.Metadata), public), false)
		contains(t, fmt.Sprint(server.Metadata), inUse)
	}

	must(t, fails(onGuest("demo-workers-1", "test -e /etc/kubernetes/pki/ca.key")))
	c.kubectl("create", "secret", "generic", "canary", "--from-literal=key=secret-canary").ok(t)
	c.kubectl("create", "configmap", "canary", "--from-literal=key=plain-canary").ok(t)
	eventually(t, func() error { return onGuest("demo-cp-1", "grep -rq plain-canary /var/lib/etcd").err() })
	must(t, fails(onGuest("demo-cp-1", "grep -rq secret-canary /var/lib/etcd")))
}

// openPorts tries the well-known ports, and all that a cluster's programs listen on.
func openPorts(address string) []int {
	candidates := []int{2379, 2380, 2381, 6443, 7472, 7946, 8080, 8181, 9153, 30000, 32767}
	for port := range 1024 {
		candidates = append(candidates, port+1)
	}
	for port := range 20 {
		candidates = append(candidates, 10245+port)
	}
	var open []int
	var mu sync.Mutex
	var wg sync.WaitGroup
	for _, port := range candidates {
		wg.Go(func() {
			if conn, err := net.DialTimeout("tcp", net.JoinHostPort(address, fmt.Sprint(port)), 2500*time.Millisecond); err == nil {
				_ = conn.Close()
				mu.Lock()
				defer mu.Unlock()
				open = append(open, port)
			}
		})
	}
	wg.Wait()
	slices.Sort(open)
	return open
}

func vipHolder(t *testing.T, c *testCluster) (holder string) {
	t.Helper()
	eventually(t, func() error {
		var holders []string
		for _, n := range c.result.Nodes {
			if strings.Contains(onGuest(n.Name, "ip -o address").stdout, " "+c.result.API.Private[0].String()+"/") {
				holders = append(holders, n.Name)
			}
		}
		if len(holders) != 1 {
			return fmt.Errorf("the VIP is held by %v", holders)
		}
		holder = holders[0]
		return nil
	})
	return holder
}

// watchAPI makes a call again and again, each on a new connection. stop waits
// for one more to succeed, and returns the longest time between two that did.
func watchAPI(t *testing.T, c *testCluster, call func(_ context.Context, _ *http.Client, server string, serial int) error) (stop func() time.Duration) {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig)
	must(t, err)
	identity, err := rest.TLSConfigFor(config)
	must(t, err)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: identity, DisableKeepAlives: true}, Timeout: 3 * time.Second}

	var mu sync.Mutex
	var longest time.Duration
	last := time.Now()
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	var calls sync.WaitGroup
	calls.Go(func() {
		for serial, ticks := 0, time.Tick(250*time.Millisecond); ctx.Err() == nil; serial++ {
			calls.Go(func() {
				if call(ctx, client, config.Host, serial) == nil {
					mu.Lock()
					defer mu.Unlock()
					longest, last = max(longest, time.Since(last)), time.Now()
				}
			})
			<-ticks
		}
	})
	return func() time.Duration {
		asked := time.Now()
		eventually(t, func() error {
			mu.Lock()
			defer mu.Unlock()
			if last.Before(asked) {
				return errors.New("the API does not answer")
			}
			return nil
		})
		cancel()
		calls.Wait()
		return longest
	}
}

func request(ctx context.Context, client *http.Client, method, url, body string) error {
	r, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	r.Header.Set("Content-Type", "application/json")
	response, err := client.Do(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return errors.New(response.Status)
	}
	return nil
}

// checkOutage holds the API to its promise. The bound follows from VRRP's and
// etcd's timers, not from this machine's speed.
func checkOutage(t *testing.T, longest time.Duration) {
	t.Helper()
	t.Logf("the API was away for %s at most", longest.Round(100*time.Millisecond))
	if longest > 10*time.Second {
		t.Error("that is over 10 s")
	}
}

// awaitHeartbeat waits until a node's kubelet has renewed its lease, from now on.
func awaitHeartbeat(t *testing.T, c *testCluster, node string) {
	t.Helper()
	renewed := func() string { return c.get(t, "{.spec.renewTime}", "-n", "kube-node-lease", "lease", node) }
	before := renewed()
	eventually(t, func() error {
		if renewed() == before {
			return errors.New("no heartbeat from " + node)
		}
		return nil
	})
}

// checkRotation winds the clock forward by swapping the first certificate for one with seconds to live.
func checkRotation(t *testing.T, c *testCluster, node string) {
	const current = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	contains(t, onGuest(node, "cat /etc/kubernetes/kubelet.conf").ok(t), "client-certificate: "+current)
	first := onGuest(node, "readlink -f "+current).ok(t)
	expiry := time.Now().Add(15 * time.Second)
	shortLived := reissue(t, onGuest(node, "cat "+first).ok(t), onGuest(c.name+"-cp-1", "cat /etc/kubernetes/pki/ca.crt /etc/kubernetes/pki/ca.key").ok(t), expiry)
	onGuest(node, fmt.Sprintf("echo '%s' >%s && systemctl restart kubelet", shortLived, first)).ok(t)

	eventually(t, func() error {
		if now := onGuest(node, "readlink -f "+current).stdout; filepath.Base(now) == filepath.Base(first) || time.Now().Before(expiry.Add(time.Second)) {
			return errors.New("the first certificate is still current, or still valid")
		}
		return nil
	})
	onGuest(node, "systemctl restart kubelet").ok(t)
	awaitHeartbeat(t, c, node)
}
