package kube

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/host"
	"kubestead/internal/kubeclient"
)

// apiServerStartTime is kubeadm's own patience.
const apiServerStartTime = 4 * time.Minute

// planControlPlane founds etcd if it has never served, and joins the other nodes
// to it one by one. It returns when the leader's API server is up, and when all is.
func (p *planner) planControlPlane(prepared map[*Node]engine.Need) (served, done engine.Need) {
	trusted := map[*Node]engine.Need{}
	var all []engine.Need
	for _, n := range p.controlPlane {
		trusted[n] = p.converge(n, p.authorityPart())
		all = append(all, trusted[n])
	}
	local := func(l *Link) string { return l.address(p.spec.API.BackendPort) }

	joining := p.controlPlane
	if !p.Record.Served {
		// A fingerprint that no node could match would end the cluster, so it is recorded second.
		recorded := p.planRecord("record the CA", false, all...)
		for _, n := range p.founders {
			etcd := p.converge(n, p.foundEtcdPart(prepared[n], trusted[n]))
			apiServer := p.converge(n, p.apiServerPart(etcd, prepared[n], trusted[n]))
			kubelet := p.converge(n, p.kubeletPart(n, local, apiServer, etcd, prepared[n], recorded, p.Reachable))
			ready := p.planAPIServerReady(n, kubelet, apiServer)
			if n == p.leader {
				served = p.planRecord("record that etcd has served", true, ready, recorded)
			}
			all = append(all, p.converge(n, p.controllersPart(ready)))
		}
		joining = slices.DeleteFunc(slices.Clone(joining), func(n *Node) bool { return slices.Contains(p.founders, n) })
	}

	previous := served
	for _, n := range joining {
		etcd := p.converge(n, p.joinEtcdPart(prepared[n], trusted[n], previous, p.Reachable))
		kubelet := p.kubelets.converge(p, n, p.kubeletPart(n, local, etcd, prepared[n], trusted[n]))
		apiServer := p.apiServers.converge(p, n, p.joinedAPIServerPart(kubelet, etcd, prepared[n], previous))
		if etcd != nil || !n.Joined {
			previous = engine.All(previous, apiServer) // etcd takes one learner at a time
		}
		all = append(all, apiServer, kubelet, p.converge(n, p.controllersPart(apiServer, kubelet)))
	}
	return served, engine.All(append(all, served)...)
}

// apiServerPart writes the API server's manifest, and what names the endpoint.
func (p *planner) apiServerPart(after ...engine.Need) part {
	wanted := engine.Derive(func() any {
		return []any{p.API.Get().Hosts(), p.spec.Kubernetes.APIServer, p.image(artifacts.APIServer).Ref, p.spec.Proxy.Set() && p.spec.Kubernetes.APIServer.OIDC != nil}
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
		if !l.State.has(partAPIServer) {
			if err := p.promote(ctx, l); err != nil {
				return nil, err
			}
		}
		return write(ctx, l)
	}
	pt.check = func(ctx context.Context, l *Link) error {
		return p.awaitAPIServer(ctx, l, l.State.has(partControllers))
	}
	return pt
}

func (p *planner) planAPIServerReady(n *Node, after ...engine.Need) engine.Need {
	step := engine.Step{Name: n.Name + ": wait for the API server", Needs: append(after, n.Link, p.authority), Waits: true}
	return p.g.Do(step, func(ctx context.Context) error { return p.awaitAPIServer(ctx, n.Link.Get(), false) })
}

// awaitAPIServer waits until the node's own is ready. If one was running before,
// it must also be the one that the manifest now describes.
func (p *planner) awaitAPIServer(ctx context.Context, l *Link, replaced bool) error {
	client, err := l.LocalAPI(p.authority.Get(), p.spec.API.BackendPort)
	if err != nil {
		return err
	}
	var manifest corev1.Pod
	if replaced {
		text, err := l.Host.Run(ctx, host.Command("cat", manifestDir+"/kube-apiserver.yaml"))
		if err != nil {
			return err
		}
		if err := yaml.Unmarshal([]byte(text), &manifest); err != nil {
			return err
		}
	}
	err = engine.Await(ctx, apiServerStartTime, func(ctx context.Context) error {
		if replaced {
			if err := runsAsWritten(ctx, client, l.Machine.Name, manifest.Spec.Containers[0]); err != nil {
				return err
			}
		}
		return client.Ready(ctx)
	})
	return l.explain(ctx, err, podLog("etcd")+"; "+podLog("kube-apiserver"))
}

// runsAsWritten relies on the kubelet, which mirrors a changed static pod only
// after the old one has stopped.
func runsAsWritten(ctx context.Context, c *kubeclient.Client, node string, written corev1.Container) error {
	pod, err := kubeclient.Find[corev1.Pod](ctx, c, systemPath+"/pods/kube-apiserver-"+node)
	if err != nil {
		return err
	}
	if pod == nil || pod.Spec.Containers[0].Image != written.Image || !slices.Equal(pod.Spec.Containers[0].Command, written.Command) {
		return engine.NotYet("the old API server is still stopping")
	}
	return nil
}

// controllersPart comes after the API server is ready, for speed: a scheduler or
// a kubelet that has been refused backs off for up to half a minute.
func (p *planner) controllersPart(after ...engine.Need) part {
	return part{
		name: partControllers, settings: settings(p.spec.Artifacts.ImageRepository), after: append(after, p.API), restarts: true,
		script: func(_ context.Context, l *Link) (*host.Script, error) {
			s := p.kubeadm(l, "kubeconfig controller-manager", "kubeconfig scheduler", "control-plane controller-manager", "control-plane scheduler")
			return s.Command("systemctl", "restart", "kubelet.service"), nil
		},
	}
}

// podLog is shell code that prints the end of a static pod's newest log.
func podLog(name string) string {
	return `tail -n 3 "$(ls -t /var/log/pods/kube-system_` + name + `-*/*/*.log | head -n 1)" | cut -d' ' -f4- | cut -c-300`
}
