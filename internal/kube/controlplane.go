package kube

import (
	"context"
	"slices"
	"time"

	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/host"
)

const foundingTime = 15 * time.Minute

// planControlPlane founds or restores etcd if that is due, and brings the other
// nodes to it one by one. It returns when the leader's API server is up, and when all is.
func (p *planner) planControlPlane(startable, prepared map[*Node]engine.Need, before engine.Need) (served, done engine.Need) {
	var all []engine.Need
	trusted, ready := map[*Node]engine.Need{}, map[*Node]engine.Need{}
	for _, n := range p.controlPlane {
		trusted[n] = p.converge(n, p.authorityPart())
		ready[n] = engine.All(prepared[n], trusted[n])
		all = append(all, p.converge(n, p.snapshotsPart(ready[n])))
	}

	var started []*Node
	switch {
	case p.Restore != nil:
		started = []*Node{p.leader}
		up := p.planStart(p.leader, p.converge(p.leader, p.restoreEtcdPart(ready[p.leader])), ready[p.leader])
		served = p.planCleanup(up)
		all = append(all, p.converge(p.leader, p.controllersPart(served)))
	case !p.Record.Served:
		started = p.founders
		var founded engine.Need
		served, founded = p.planFounding(startable, prepared, trusted)
		all = append(all, founded)
	default:
		before = engine.All(before, p.planStaleMembers())
	}
	rest := slices.DeleteFunc(slices.Clone(p.controlPlane), func(n *Node) bool { return slices.Contains(started, n) })
	return served, engine.All(append(all, served, before, p.planJoins(rest, ready, engine.All(served, before)))...)
}

// planStart runs a node's etcd, whose manifest is written, and then an API server
// beside it. One that starts before etcd has a leader backs off for ten seconds or more.
func (p *planner) planStart(n *Node, etcd, ready engine.Need, beforeKubelet ...engine.Need) engine.Need {
	kubelet := p.converge(n, p.kubeletPart(n, p.localAPI, append(beforeKubelet, etcd, ready, p.Reachable)...))
	step := engine.Step{Name: n.Name + ": wait for etcd", Needs: []engine.Need{kubelet, etcd, n.Link, p.authority}, Waits: true}
	led := p.g.Do(step, func(ctx context.Context) error {
		l := n.Link.Get()
		// The other founders may still be installing.
		return l.explain(ctx, engine.Await(ctx, foundingTime, func(ctx context.Context) error {
			member, err := l.Etcd(ctx, p.authority.Get())
			if err == nil && !member.Quorate {
				return engine.NotYet("etcd has no leader")
			}
			return err
		}), podLog("etcd"))
	})
	apiServer := p.converge(n, p.apiServerPart(led, ready))
	step = engine.Step{Name: n.Name + ": wait for the API server", Needs: []engine.Need{led, apiServer, n.Link, p.authority}, Waits: true}
	return p.g.Do(step, func(ctx context.Context) error { return p.awaitStaticPods(ctx, n.Link.Get()) })
}

func (p *planner) localAPI(l *Link) string { return l.address(p.spec.API.BackendPort) }

// planJoins takes one node at a time: etcd has room for one learner, and a bad
// setting stops at the first. No controller may be newer than any API server.
func (p *planner) planJoins(nodes []*Node, ready map[*Node]engine.Need, previous engine.Need) engine.Need {
	for _, n := range nodes {
		etcd := p.converge(n, p.joinEtcdPart(ready[n], previous, p.Reachable))
		var kubelet engine.Need
		// A stopped kubelet is started at once: the node before it may be waiting for etcd's quorum.
		if !n.inService() {
			after := []engine.Need{ready[n]}
			if !n.Joined || p.Restore != nil {
				after = append(after, etcd)
			}
			kubelet = p.converge(n, p.kubeletPart(n, p.localAPI, after...))
		}
		previous = engine.All(previous, etcd, kubelet, p.converge(n, p.joinedAPIServerPart(kubelet, etcd, ready[n], previous)))
	}
	for _, n := range nodes {
		previous = engine.All(previous, p.converge(n, p.controllersPart(previous, ready[n])))
	}
	return previous
}

// apiServerPart writes the API server's manifest, and what names the endpoint.
func (p *planner) apiServerPart(after ...engine.Need) part {
	wanted := engine.Derive(func() any {
		all := []any{p.API.Get().Hosts(), p.spec.Kubernetes.APIServer, p.image(artifacts.APIServer).Ref}
		if p.spec.Kubernetes.APIServer.OIDC != nil {
			all = append(all, p.spec.Proxy, p.spec.TrustBundle)
		}
		return all
	}, p.API)
	return part{name: partAPIServer, settings: wanted, after: after, restarts: true, script: func(_ context.Context, l *Link) (*host.Script, error) {
		// kubeadm keeps a certificate that it finds. A running server goes on with the one that it has loaded.
		s := host.Command("rm", "-f", pkiDir+"/apiserver.crt", pkiDir+"/apiserver.key", "/etc/kubernetes/admin.conf", "/etc/kubernetes/super-admin.conf")
		if oidc := p.spec.Kubernetes.APIServer.OIDC; oidc != nil && oidc.CA != "" {
			s.Write(host.File{Path: oidcCAFile, Mode: 0o644, Content: oidc.CA})
		}
		return s.Shell(p.kubeadm(l, "certs apiserver", "kubeconfig admin", "kubeconfig super-admin", "control-plane apiserver").String()), nil
	}}
}

// joinedAPIServerPart is apiServerPart beside an etcd that is serving. It is
// done only when the new pod is ready, so that the next node may follow.
func (p *planner) joinedAPIServerPart(after ...engine.Need) part {
	pt := p.apiServerPart(append(after, p.leader.Link, p.authority)...)
	write := pt.script
	pt.waits = true
	pt.script = func(ctx context.Context, l *Link) (*host.Script, error) {
		if l.State.has(partAPIServer) {
			s, err := write(ctx, l)
			return replacing(s, "kube-apiserver"), err
		}
		if err := p.promote(ctx, l); err != nil {
			return nil, err
		}
		return write(ctx, l)
	}
	pt.check = func(ctx context.Context, l *Link) error {
		if !l.State.has(partControllers) {
			return p.awaitStaticPods(ctx, l)
		}
		return p.awaitStaticPods(ctx, l, "kube-apiserver")
	}
	return pt
}

var controllers = []string{"kube-controller-manager", "kube-scheduler"}

// controllersPart comes after the API server is ready, for speed: a scheduler or
// a kubelet that has been refused backs off for up to half a minute.
func (p *planner) controllersPart(after ...engine.Need) part {
	return part{
		name: partControllers, settings: settings(p.image(artifacts.ControllerManager).Ref), after: append(after, p.API, p.authority), restarts: true,
		script: func(_ context.Context, l *Link) (*host.Script, error) {
			s, err := serveControllers()
			if err != nil {
				return nil, err
			}
			s.Shell(p.kubeadm(l, "kubeconfig controller-manager", "kubeconfig scheduler", "control-plane controller-manager", "control-plane scheduler").String())
			if !l.State.has(partControllers) {
				return s.Command("systemctl", "restart", "kubelet.service"), nil
			}
			return replacing(s, controllers...), nil
		},
		check: func(ctx context.Context, l *Link) error {
			if !l.State.has(partControllers) {
				return nil
			}
			return p.awaitStaticPods(ctx, l, controllers...)
		},
	}
}
