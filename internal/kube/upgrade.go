package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/host"
	"kubestead/internal/versions"
)

// An upgrade is an ordinary apply in which the record's releases have changed:
// each part that depends on one is made again, in the order that Plan gives them.

func kubeletRelease(node *corev1.Node) string {
	return strings.TrimPrefix(node.Status.NodeInfo.KubeletVersion, "v")
}

// Behind lists our Nodes whose kubelets are not of the given release.
func (s *State) Behind(release string) (names []string) {
	for name, node := range s.Nodes {
		if IsOurs(node) && kubeletRelease(node) != release {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// planUpgradeStart takes the snapshot and then records the new releases. From
// then on every run goes on with the upgrade, whatever its file says.
func (p *planner) planUpgradeStart() engine.Need {
	if p.UpgradeFrom == nil {
		return nil
	}
	name, from, to := p.Cluster.Metadata.Name, p.UpgradeFrom.Kubernetes, p.components.Kubernetes
	step := engine.Step{Name: "etcd snapshot", Changes: engine.Changing(engine.Create, "snapshot", upgradeSnapshot, "on each control-plane node")}
	var saved []engine.Need
	for _, n := range p.controlPlane {
		if n.inService() {
			step.Name, step.Needs = n.Name+": etcd snapshot", []engine.Need{n.Link}
			saved = append(saved, p.g.Do(step, func(ctx context.Context) error { return n.Link.Get().saveSnapshot(ctx, upgradeSnapshot) }))
			step.Changes = nil
		}
	}
	detail := fmt.Sprintf("Kubernetes %s to %s", from, to)
	if from == to {
		detail = "newer components"
	}
	step = engine.Step{Name: "record the new releases", Changes: engine.Changing(engine.Update, "cluster", name, detail), Needs: append(saved, p.Recorded)}
	return p.g.Do(step, func(ctx context.Context) error { return p.SaveRecord(ctx, p.Record) })
}

// planKubelets brings the kubelets that are in service up to date: the control
// plane, and then pool by pool, with at most maxUnavailable nodes at a time.
func (p *planner) planKubelets(client clientValue, prepared map[*Node]engine.Need, after engine.Need) engine.Need {
	for _, pool := range p.spec.AllPools() {
		lanes, next := make([]engine.Need, max(1, pool.MaxUnavailable)), 0
		for _, n := range p.Nodes {
			if n.Pool.Name != pool.Name || !n.inService() {
				continue
			}
			if done := p.planKubelet(n, client, engine.All(after, lanes[next], prepared[n])); done != nil {
				lanes[next], next = done, (next+1)%len(lanes)
			}
		}
		after = engine.All(append(lanes, after)...)
	}
	return after
}

// planKubelet drains for a new minor release, as Kubernetes requires, unless the pods have nowhere to go.
func (p *planner) planKubelet(n *Node, client clientValue, after engine.Need) (done engine.Need) {
	node := p.observed(n)
	behind := node != nil && kubeletRelease(node) != p.components.Kubernetes
	drains := behind && len(p.Nodes) > 1 && (versions.Components{Kubernetes: kubeletRelease(node)}).Minor() != p.components.Minor()
	if drains {
		after = p.planDrain(n.Name, client, forUpgrade, "to upgrade its kubelet", p.planReconnect(n, after))
	}
	server := p.localAPI
	if !n.controlPlane() {
		server = func(*Link) string { return p.API.Get().ForNodes() }
	}
	kubelet := p.kubeletPart(n, server, after)
	// Where Kubernetes could not be asked, any kubelet may be behind.
	if n.controlPlane() && (behind || node == nil) {
		kubelet = p.withControlPlane(kubelet)
	}
	done = p.converge(n, kubelet)
	if behind {
		step := engine.Step{Name: n.Name + ": wait for the new kubelet", Needs: []engine.Need{done, after, client, n.Link}, Waits: true}
		done = p.g.Do(step, func(ctx context.Context) error {
			if p.spec.Network.Plugin == api.PluginNone && NotReady(node) != "" {
				return nil // it still waits for the user's pod network
			}
			err := engine.Await(ctx, nodeReadyTime, func(ctx context.Context) error {
				return nodeIsReady(ctx, client.Get(), n.Name, p.components.Kubernetes)
			})
			return n.Link.Get().explain(ctx, err, kubeletLog)
		})
	}
	return cmp.Or(p.planCordon(n, client, drains, done, after), done)
}

// planReconnect restarts a worker's kubelet before its drain. After the API servers' many restarts
// it has backed off so far that it would hear of an eviction only a minute later.
func (p *planner) planReconnect(n *Node, after engine.Need) engine.Need {
	if n.controlPlane() {
		return after
	}
	return p.planKubeletRestart(n, "reconnect its kubelet", after)
}

// withControlPlane is a kubelet's part that takes the node's control plane down with it. It asks the
// others how they are, since the last to restart may have been left by a run that was interrupted.
func (p *planner) withControlPlane(kubelet part) part {
	pt := kubelet
	pt.waits, pt.after = true, append(pt.after, p.leader.Link)
	pt.script = func(ctx context.Context, l *Link) (*host.Script, error) {
		for _, n := range p.controlPlane {
			if other, seen := n.Link.Peek(); seen && n.Joined && other != l {
				if err := p.awaitStaticPods(ctx, other); err != nil {
					return nil, fmt.Errorf("it does not restart while %s is unwell: %w", n.Name, err)
				}
			}
		}
		if err := p.passGate(ctx, func(m Membership) error { return m.MayStop(l.Machine.Name) }); err != nil {
			return nil, err
		}
		return kubelet.script(ctx, l)
	}
	pt.check = func(ctx context.Context, l *Link) error {
		if err := kubelet.check(ctx, l); err != nil {
			return err
		}
		return p.awaitStaticPods(ctx, l)
	}
	return pt
}
