//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kubestead/internal/cluster"
)

// watcher writes to the API and calls the example's Service while a cluster is being changed.
type watcher struct {
	c    *testCluster
	stop func() time.Duration

	mu sync.Mutex
	// acknowledged names the ConfigMaps whose creation the API has confirmed.
	acknowledged  []string
	calls, failed int
}

func watchCluster(t *testing.T, c *testCluster) *watcher {
	t.Helper()
	w := &watcher{c: c}
	series := time.Now().Unix()
	w.stop = watchAPI(t, c, func(ctx context.Context, client *http.Client, server string, serial int) error {
		name := fmt.Sprintf("write-%d-%d", series, serial)
		err := request(ctx, client, http.MethodPost, server+"/api/v1/namespaces/default/configmaps", `{"metadata": {"name": "`+name+`"}}`)
		if err != nil {
			return err
		}
		// Through the API server, since the nodes and their addresses come and go.
		called := request(ctx, client, http.MethodGet, server+"/api/v1/namespaces/default/services/web:8080/proxy/", "")
		w.mu.Lock()
		defer w.mu.Unlock()
		w.acknowledged = append(w.acknowledged, name)
		if ctx.Err() == nil {
			if w.calls++; called != nil {
				w.failed++
			}
		}
		return nil
	})
	return w
}

// check ends the watch.
func (w *watcher) check(t *testing.T) {
	t.Helper()
	checkOutage(t, w.stop())
	t.Logf("%d of %d calls to the Service failed", w.failed, w.calls)
	if w.failed*2 > w.calls {
		t.Error("that is most of them")
	}
	w.checkWrites(t)
}

func (w *watcher) checkWrites(t *testing.T) {
	t.Helper()
	stored := strings.Fields(w.c.get(t, "{.items[*].metadata.name}", "configmaps"))
	lost := slices.DeleteFunc(slices.Clone(w.acknowledged), func(name string) bool { return slices.Contains(stored, name) })
	t.Logf("%d of %d acknowledged writes were lost", len(lost), len(w.acknowledged))
	if len(lost) > 0 || len(w.acknowledged) == 0 {
		t.Errorf("lost: %v", lost)
	}
}

// checkMembers wants exactly these control-plane Nodes and members of etcd, and nothing left to do.
func checkMembers(t *testing.T, c *testCluster, names ...string) {
	t.Helper()
	c.settled(t)
	equal(t, "control-plane Nodes", c.get(t, "{.items[*].metadata.name}", "nodes", "-l", "node-role.kubernetes.io/control-plane"), strings.Join(names, " "))
	const pki = "/etc/kubernetes/pki/etcd/"
	listed := c.kubectl("-n", "kube-system", "exec", "etcd-"+names[0], "--", "etcdctl", "member", "list",
		"--cacert", pki+"ca.crt", "--cert", pki+"peer.crt", "--key", pki+"peer.key").ok(t)
	var members []string
	for line := range strings.Lines(listed) {
		members = append(members, strings.Split(line, ", ")[2])
	}
	slices.Sort(members)
	equal(t, "etcd's members", strings.Join(members, " "), strings.Join(names, " "))
}

func (c *testCluster) status(t *testing.T) cluster.Status {
	t.Helper()
	return decode[cluster.Status](t, c.run("status", "-o", "json").stdout)
}

func sandboxKey(t *testing.T) string {
	t.Helper()
	return execute(nil, "", "ssh-keygen", "-y", "-f", os.Getenv("KUBESTEAD_SSH_KEY")).ok(t)
}

// backUp saves the cluster for the sandbox's SSH key, and returns the flags that restore it.
func backUp(t *testing.T, c *testCluster) []string {
	t.Helper()
	file, key := filepath.Join(filepath.Dir(c.file), "backup.age"), os.Getenv("KUBESTEAD_SSH_KEY")
	c.run("backup", "--to", file, "--recipient", sandboxKey(t)).expect(t, 0, "is saved")
	return []string{"--from", file, "--identity", key}
}
