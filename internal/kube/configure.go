package kube

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/host"
	"kubestead/internal/kubeclient"
)

const proxyStartTime = 5 * time.Minute

// planState yields what was observed or, failing that, looks once the API answers.
func (p *planner) planState(client *engine.Value[*kubeclient.Client]) *engine.Value[*State] {
	if p.State != nil {
		return engine.Known(p.State)
	}
	return p.g.Add(engine.Step{Needs: []engine.Need{client}}, func(ctx context.Context) (*State, error) {
		return Observe(ctx, client.Get())
	})
}

// ensure plans work on the cluster as a whole, unless its state is known to be
// as wanted. A cluster that serves but could not be observed shows no change.
func (p *Planned) ensure(step engine.Step, wanted func(*State) bool, run func(context.Context) error) engine.Need {
	if p.State != nil && !engine.Pending(p.API) && wanted(p.State) {
		return nil
	}
	if p.State == nil && p.Record.Served {
		step.Changes = nil
	}
	step.Needs = append(step.Needs, p.state, p.Client, p.API)
	return p.g.Do(step, func(ctx context.Context) error {
		if wanted(p.state.Get()) {
			return nil
		}
		return run(ctx)
	})
}

// runKubeadm is for phases that call the API, and may be repeated. kubeadm gives up on an API
// server that is busy for ten seconds, and its exit status does not tell that from a lasting fault.
func (p *Planned) runKubeadm(ctx context.Context, phases ...string) error {
	leader := p.leader.Link.Get()
	_, err := leader.Host.Run(ctx, p.kubeadm(leader, phases...))
	if _, failed := errors.AsType[*host.ExitError](err); failed {
		return engine.Passing(err)
	}
	return err
}

// planConfiguration stores kubeadm's configuration in the cluster, with the
// rights that joining and certificate rotation need, and starts kube-proxy.
func (p *Planned) planConfiguration(controlPlane engine.Need) engine.Need {
	wanted := func() string {
		return digest([]any{p.API.Get().Hosts(), p.spec.Kubernetes.APIServer, p.spec.Kubernetes.Kubelet.MaxPods, p.spec.Artifacts.ImageRepository, p.components})
	}
	proxy := p.planProxy()
	// Only a cluster that serves has settings to try on its API servers first.
	if !p.Record.Served {
		controlPlane = nil
	}
	action := engine.Create
	if p.State != nil && p.State.stamps[configuredStamp] != "" {
		action = engine.Update
	}
	step := engine.Step{Name: "kubeadm configuration", Changes: engine.Changing(action, "configuration", "kubeadm", ""), Needs: []engine.Need{proxy, controlPlane}}
	stored := p.ensure(step, func(s *State) bool { return s.stamps[configuredStamp] == wanted() }, func(ctx context.Context) error {
		if err := p.runKubeadm(ctx, "upload-config all", "bootstrap-token"); err != nil {
			return err
		}
		return stampCluster(ctx, p.Client.Get(), configuredStamp, wanted())
	})
	return engine.All(proxy, stored)
}

// planAddon installs or upgrades one of kubeadm's two add-ons.
func (p *Planned) planAddon(name, stamp string, state func(*State) kubeclient.Workload, install func(context.Context) error, after ...engine.Need) engine.Need {
	image := p.image(name).Ref
	step := engine.Step{Name: name, Changes: engine.Changing(engine.Create, "addon", name, ""), Needs: after}
	if p.State != nil && state(p.State).Present {
		step.Changes = engine.Disrupting(engine.Restarts, engine.Update, "addon", name, image)
	}
	return p.ensure(step, func(s *State) bool {
		// Another pod network may replace kube-proxy, so there it is added only the first time.
		replaced := name == artifacts.KubeProxy && p.spec.Network.Plugin == api.PluginNone && s.stamps[stamp] != "" && !state(s).Present
		return replaced || state(s).Present && s.stamps[stamp] == image
	}, func(ctx context.Context) error {
		if err := install(ctx); err != nil {
			return err
		}
		return stampCluster(ctx, p.Client.Get(), stamp, image)
	})
}

// planProxy upgrades the image alone, since kubeadm would undo what the user has set in its ConfigMap.
func (p *Planned) planProxy() engine.Need {
	var after engine.Need
	if p.State != nil && p.State.KubeProxy.Present {
		after = p.Joined // by then each node has the image
	}
	return p.planAddon(artifacts.KubeProxy, proxyStamp, func(s *State) kubeclient.Workload { return s.KubeProxy }, func(ctx context.Context) error {
		if !p.state.Get().KubeProxy.Present {
			return p.runKubeadm(ctx, "addon kube-proxy")
		}
		const patch = `{"apiVersion": "apps/v1", "kind": "DaemonSet", "spec": {"template": {"spec": {"containers": [{"name": "kube-proxy", "image": %q}]}}}}`
		return p.Client.Get().Apply(ctx, proxyPath, fmt.Appendf(nil, patch, p.image(artifacts.KubeProxy).Ref))
	}, after)
}

// planDNS holds CoreDNS back until Services work on every node. Its first
// connection would otherwise go astray, and take half a minute to time out. With
// all nodes Ready, its replicas also land on different ones.
func (p *Planned) planDNS() engine.Need {
	present := func(s *State) bool { return s.CoreDNS.Present }
	plan := func(after ...engine.Need) engine.Need {
		return p.planAddon(artifacts.CoreDNS, dnsStamp, func(s *State) kubeclient.Workload { return s.CoreDNS },
			func(ctx context.Context) error { return p.runKubeadm(ctx, "addon coredns") }, after...)
	}
	if p.awaited() != "" {
		return plan(p.configured)
	}
	needs := []engine.Need{p.configured, p.NodesReady}
	for _, n := range p.Nodes {
		needs = append(needs, n.Link)
	}
	proxied := p.ensure(engine.Step{Name: "wait for kube-proxy", Needs: needs, Waits: true}, present, p.awaitServices)
	// Where CoreDNS exists, proxied is nil, and an update still waits for the nodes.
	return plan(proxied, p.NodesReady)
}

func (p *Planned) awaitServices(ctx context.Context) error {
	service := netip.AddrPortFrom(p.serviceAddress(apiServiceIndex), 443).String()
	group, ctx := errgroup.WithContext(ctx)
	for _, n := range p.Nodes {
		group.Go(func() error {
			err := awaitReach(ctx, n.Name, func(ctx context.Context) error { return n.Link.Get().reaches(ctx, service) })
			return n.explain(ctx, err, podLog("kube-proxy"))
		})
	}
	return group.Wait()
}

// awaitReach lets its tries overlap, since one that comes before kube-proxy's rules hangs until its time is up.
func awaitReach(ctx context.Context, node string, try func(context.Context) error) error {
	const patience = 100 * time.Millisecond
	reached := make(chan struct{})
	succeed := sync.OnceFunc(func() { close(reached) })
	return engine.Await(ctx, proxyStartTime, func(ctx context.Context) error {
		go func() {
			if try(ctx) == nil {
				succeed()
			}
		}()
		select {
		case <-reached:
			return nil
		case <-time.After(patience):
			return engine.NotYet("%s does not reach the API's Service", node)
		}
	})
}
