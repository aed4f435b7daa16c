//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kubestead/internal/cluster"
	"kubestead/internal/engine"
)

// testCluster is a cluster's file, and the commands that a user runs on it.
type testCluster struct {
	name, file, kubeconfig string
	// env is laid over the sandbox's for kubestead.
	env []string
	// args follow the file's name in each command, as --patch would.
	args []string
	// result is that of the last apply.
	result cluster.Result
}

// newCluster writes a file with the given spec, which starts at column one.
func newCluster(t *testing.T, name, spec string) *testCluster {
	t.Helper()
	header := "apiVersion: kubestead/v1\nkind: Cluster\nmetadata: {name: " + name + "}\nspec:"
	return clusterFromText(t, name, header+strings.ReplaceAll("\n"+strings.TrimSpace(spec), "\n", "\n  ")+"\n")
}

func clusterFromText(t *testing.T, name, text string) *testCluster {
	t.Helper()
	dir := t.TempDir()
	c := &testCluster{name: name, file: filepath.Join(dir, "cluster.yaml"), kubeconfig: filepath.Join(dir, "kubeconfig")}
	c.env = []string{"HOME=" + dir, "XDG_CACHE_HOME=" + dir}
	must(t, os.WriteFile(c.file, []byte(text), 0o600))
	return c
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// edit replaces a text in the cluster's file.
func (c *testCluster) edit(t *testing.T, old, replacement string) {
	t.Helper()
	text := readFile(t, c.file)
	contains(t, text, old)
	must(t, os.WriteFile(c.file, []byte(strings.ReplaceAll(text, old, replacement)), 0o600))
}

// run runs a kubestead command, such as "node drain", on the cluster's file.
func (c *testCluster) run(command string, args ...string) outcome {
	return execute(c.env, "", slices.Concat([]string{"kubestead"}, strings.Fields(command), []string{"-f", c.file}, c.args, args)...)
}

func (c *testCluster) apply(t *testing.T, args ...string) outcome {
	t.Helper()
	started := time.Now()
	applied := c.run("apply", append(args, "--yes", "--kubeconfig", c.kubeconfig, "-o", "json")...)
	if applied.code != 0 && !strings.Contains(applied.stderr, "Nothing was changed") {
		t.Log(c.run("status"))
	}
	c.result = decode[cluster.Result](t, applied.ok(t))
	t.Logf("apply made %d changes to %s in %s", len(c.result.Changes), c.name, time.Since(started).Round(100*time.Millisecond))
	return applied
}

func (c *testCluster) plan(t *testing.T) []engine.Change {
	t.Helper()
	return decode[cluster.Plan](t, c.run("plan", "-o", "json").ok(t)).Changes
}

// settled checks that nothing is left to do, and that all is well.
func (c *testCluster) settled(t *testing.T) {
	t.Helper()
	c.run("plan", "--check").expect(t, 0, "No changes.")
	c.awaitHealth(t)
}

// awaitHealth returns the first status that is healthy. A kubelet that has just restarted reports its pods as unready for a moment.
func (c *testCluster) awaitHealth(t *testing.T) (status outcome) {
	t.Helper()
	eventually(t, func() error {
		status = c.run("status")
		return status.err()
	})
	return status
}

func (c *testCluster) kubectl(args ...string) outcome { return c.kubectlWith("", args...) }

func (c *testCluster) kubectlWith(stdin string, args ...string) outcome {
	return execute(append(c.env, "KUBECONFIG="+c.kubeconfig), stdin, append([]string{"kubectl"}, args...)...)
}

// get reads part of some objects with a JSONPath.
func (c *testCluster) get(t *testing.T, path string, what ...string) string {
	t.Helper()
	return c.kubectl(append([]string{"get", "-o", "jsonpath=" + path}, what...)...).ok(t)
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

// webPod is one of the example's, each of which serves its own name.
type webPod struct {
	name, node string
	addresses  []string
}

// deployWeb starts the example's pods, one on each of so many nodes, and the Service web.
func (c *testCluster) deployWeb(t *testing.T, replicas int) []webPod {
	t.Helper()
	manifest := strings.Replace(readFile(t, "../examples/web.yaml"), "replicas: 2", fmt.Sprint("replicas: ", replicas), 1)
	c.kubectlWith(manifest, "apply", "-f", "-").ok(t)
	c.kubectl("rollout", "status", "deployment/web", "--timeout=3m").ok(t)
	var pods []webPod
	for line := range strings.Lines(c.get(t, `{range .items[*]}{.metadata.name} {.spec.nodeName} {.status.podIPs[*].ip}{"\n"}{end}`, "pods", "-l", "app=web")) {
		fields := strings.Fields(line)
		pods = append(pods, webPod{fields[0], fields[1], fields[2:]})
	}
	return pods
}

// fetch gets the example's page from a host, in a pod.
func (c *testCluster) fetch(from webPod, host string) outcome {
	return c.kubectl("exec", from.name, "--", "timeout", "2", "wget", "-q", "-O-", "http://"+net.JoinHostPort(host, "8080"))
}

// checkTraffic shows that pods reach each other across nodes in every family, and
// that DNS, a Service, exec and logs work.
func (c *testCluster) checkTraffic(t *testing.T, nodes int) []webPod {
	t.Helper()
	pods := c.deployWeb(t, nodes)
	first, last := pods[0], pods[len(pods)-1]
	if nodes > 1 && first.node == last.node {
		t.Fatalf("both pods are on %s", first.node)
	}
	for _, address := range last.addresses {
		eventually(t, func() error { return c.fetch(first, address).err() })
		contains(t, c.fetch(first, address).ok(t), last.name)
	}
	eventually(t, func() error { return c.fetch(first, "web").err() })
	contains(t, c.kubectl("logs", last.name).ok(t), "serving")
	return pods
}

// fails turns a check around, for eventually.
func fails(o outcome) error {
	if o.code == 0 {
		return errors.New("it still works: " + o.String())
	}
	return nil
}
