package kube

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/host"
	"kubestead/internal/kubeclient"
)

// A restore stops the whole control plane, makes one node a new etcd of one
// member from the snapshot, and lets the others join as new nodes would. The
// record says all along that etcd has served, so no run can found an empty one.

const (
	// formerData, in etcdDir, is what a member had before the last restore.
	formerData   = "before-restore"
	restoringDir = etcdDir + "/restoring"
	// revisionBump puts the restored revision past any that a client has seen, so that all caches are dropped.
	revisionBump = "1000000000"
)

// Restore says where etcd's data is to come from. With neither Snapshot nor Open, it is Node's own member's.
type Restore struct {
	// Node names the control-plane node that restores the data. If it is empty, the planner's leader does.
	Node string
	// Snapshot names one that Node keeps.
	Snapshot string
	// Open reads a snapshot from elsewhere, each time from its start.
	Open func() (io.ReadCloser, error)
	// Detail describes the source, for the plan.
	Detail string
	// Forget removes from the restored cluster what must be made afresh.
	Forget func(context.Context, *kubeclient.Client) error
}

// HasData reports whether the node has any of etcd's data, in use or set aside.
func (s NodeState) HasData() bool { return s.etcdData }

// StoredRevision reads from the disk how far a member got that does not answer. One that has started without
// a quorum never does, and keeps its database locked, so this looks at a copy. etcdutl also checks that it is whole.
func (l *Link) StoredRevision(ctx context.Context, etcd artifacts.Image) (int64, error) {
	s := new(host.Script).Set("image", etcd.Ref).Shell(withImage).Shell(`cd ` + etcdDir + `; umask 077; mkdir -p ` + restoringDir + `
copy=$(mktemp -p ` + restoringDir + `); trap 'rm -f "$copy"' EXIT
if [ -e member/snap/db ]; then cp member/snap/db "$copy"; else cp ` + formerData + `/snap/db "$copy"; fi
with_image "$image" usr/local/bin/etcdutl snapshot status --write-out json "$copy"`)
	said, err := l.Host.Run(ctx, s)
	if err != nil {
		return 0, err
	}
	var status struct{ Revision int64 }
	err = json.Unmarshal([]byte(said), &status)
	return status.Revision, err
}

// IsMember reports whether the node was set up as a member of etcd.
func (s NodeState) IsMember() bool { return s.has(partEtcd) }

// planFences stops every node's etcd once all have answered, so that no old
// member can meet the new. Later steps get a new look at each node.
func (p *planner) planFences() {
	var links, fences []engine.Need
	for _, n := range p.controlPlane {
		links = append(links, n.Link)
	}
	changes := engine.Disrupting(engine.Restarts, engine.Replace, "etcd", p.Cluster.Metadata.Name, "all its data, with "+p.Restore.Detail)
	fenced := make([]*engine.Value[*Link], len(p.controlPlane))
	for i, n := range p.controlPlane {
		before := n.Link
		fenced[i] = p.g.Add(engine.Step{Name: n.Name + ": stop the control plane", Changes: changes, Needs: links}, func(ctx context.Context) (*Link, error) {
			l := before.Get()
			if l.State.has(partContainerd) {
				if _, err := l.Host.Run(ctx, fenceScript()); err != nil {
					return nil, err
				}
			}
			return Inspect(ctx, l.Machine, l.Host)
		})
		fences, changes = append(fences, fenced[i]), nil
	}
	for i, n := range p.controlPlane {
		n.Link = engine.Derive(fenced[i].Get, fences...)
	}
}

func fenceScript() *host.Script {
	// With the kubelet stopped, nothing starts a pod again behind our back.
	s := new(host.Script).Shell("systemctl start containerd.service; systemctl stop kubelet.service 2>/dev/null || true")
	s.Command("rm", "-f", stampDir+"/"+partEtcd, stampDir+"/"+partAPIServer, stampDir+"/"+partControllers)
	return s.Shell(stopStaticPods("kube-scheduler", "kube-controller-manager", "etcd").String()).Shell(`kill -9 $(pids kube-apiserver) 2>/dev/null || true
rm -f ` + manifestDir + `/kube-apiserver.yaml
cd ` + etcdDir + ` 2>/dev/null || exit 0
if [ -e member/snap/db ]; then rm -rf ` + formerData + `; mv member ` + formerData + `; sync .; else rm -rf member; fi`)
}

func (p *planner) restoreEtcdPart(after ...engine.Need) part {
	pt := p.etcdPart("existing", func(ctx context.Context, l *Link) (map[string]string, error) {
		return map[string]string{l.Machine.Name: peerURL(l.Machine.Addresses[0])}, p.restoreData(ctx, l)
	}, after...)
	pt.waits = true
	return pt
}

func (p *planner) restoreData(ctx context.Context, l *Link) error {
	url := peerURL(l.Machine.Addresses[0])
	args := []string{
		"with_image", p.image(artifacts.Etcd).Ref, "usr/local/bin/etcdutl", "snapshot", "restore", "--data-dir", restoringDir + "/data",
		"--name", l.Machine.Name, "--initial-cluster", l.Machine.Name + "=" + url, "--initial-advertise-peer-urls", url,
		"--initial-cluster-token", rand.Text(), "--bump-revision", revisionBump, "--mark-compacted",
	}
	const upload = restoringDir + "/upload.db"
	prepare := host.Command("rm", "-rf", restoringDir).Shell("umask 077").Command("mkdir", "-p", restoringDir)
	var snapshot io.Reader = strings.NewReader("")
	switch r := p.Restore; {
	case r.Open != nil:
		opened, err := r.Open()
		if err != nil {
			return err
		}
		defer opened.Close()
		engine.Report(ctx, "sending the snapshot")
		snapshot, args = opened, append(args, upload) // etcdutl checks its digest
		prepare.Shell("cat >" + upload)
	case r.Snapshot != "":
		args = append(args, snapshotDir+"/"+r.Snapshot+".db")
	default:
		args = append(args, "--skip-hash-check", etcdDir+"/"+formerData+"/snap/db") // only snapshots end in one
	}
	if err := l.Host.Feed(ctx, prepare, snapshot); err != nil {
		return err
	}
	engine.Report(ctx, "restoring")
	_, err := l.Host.Run(ctx, new(host.Script).Shell(withImage).Command(args...).Shell(`cd `+etcdDir+`
rm -rf member; mv `+restoringDir+`/data/member .; sync .; rm -rf `+restoringDir))
	return err
}

// planCleanup removes what the snapshot says of machines and addresses that are
// gone, before any controller or other kubelet acts on it.
func (p *planner) planCleanup(served engine.Need) engine.Need {
	needs := []engine.Need{served, p.leader.Link, p.authority, p.API}
	for _, n := range p.Nodes {
		needs = append(needs, n.Link)
	}
	return p.g.Do(engine.Step{Name: "remove what is stale", Needs: needs}, func(ctx context.Context) error {
		c, err := p.leader.Link.Get().LocalAPI(p.authority.Get(), p.spec.API.BackendPort)
		if err != nil {
			return err
		}
		state, err := Observe(ctx, c)
		if err != nil {
			return err
		}
		stale := p.departed(state)
		for _, n := range p.Nodes {
			if node := state.Nodes[n.Name]; node != nil && isAnothers(node, n.Link.Get()) {
				stale = append(stale, n.Name)
			}
		}
		if err := forgetNodes(ctx, c, stale); err != nil {
			return err
		}
		if err := p.forgetEndpoint(ctx, c); err != nil {
			return err
		}
		return p.Restore.Forget(ctx, c)
	})
}

// isAnothers reports whether a Node is that of an earlier machine of the same name.
func isAnothers(node *corev1.Node, l *Link) bool {
	return node.Spec.ProviderID != "" && l.Machine.ProviderID != "" && node.Spec.ProviderID != l.Machine.ProviderID
}

// forgetNodes also drops their attachments, which no driver could detach from a machine that is gone.
func forgetNodes(ctx context.Context, c *kubeclient.Client, nodes []string) error {
	const attachments = "/apis/storage.k8s.io/v1/volumeattachments"
	list, err := c.Get[storagev1.VolumeAttachmentList](ctx, attachments)
	if err != nil {
		return err
	}
	for _, a := range list.Items {
		if !slices.Contains(nodes, a.Spec.NodeName) {
			continue
		}
		if err := c.Merge(ctx, attachments+"/"+a.Name, map[string]map[string][]string{"metadata": {"finalizers": nil}}); err != nil {
			return err
		}
		if err := c.Delete(ctx, attachments+"/"+a.Name); err != nil {
			return err
		}
	}
	for _, name := range nodes {
		if err := c.Delete(ctx, nodesPath+"/"+name); err != nil {
			return fmt.Errorf("deleting the Node %s: %w", name, err)
		}
	}
	return nil
}

// forgetEndpoint has kube-proxy made again if it names another endpoint than the cluster now has.
func (p *planner) forgetEndpoint(ctx context.Context, c *kubeclient.Client) error {
	config, err := c.Find[corev1.ConfigMap](ctx, systemPath+"/configmaps/kube-proxy")
	if err != nil || config == nil || strings.Contains(config.Data["kubeconfig.conf"], "https://"+p.API.Get().ForNodes()+"\n") {
		return err
	}
	return c.Remove(ctx, proxyPath)
}
