package kube

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/kubeclient"
)

const (
	nodeReadyTime      = 5 * time.Minute
	uninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"
)

// Finish plans what follows the add-ons: cluster DNS, the proof that the cluster is usable, as far as
// complete says that pods can run, and only then the eviction of nodes that still serve. userDial is how
// the user reaches the endpoint; nil is directly.
func (p *Planned) Finish(addons engine.Need, complete *engine.Value[bool], userDial kubeclient.Dialer) {
	p.planRelayEnd()
	dns := p.planDNS()

	step := engine.Step{Name: "reach the API as a user", Needs: []engine.Need{p.configured, p.Client, p.API, p.authority}, Waits: true}
	user := p.g.Add(step, func(ctx context.Context) (*kubeclient.Client, error) {
		address := p.API.Get().ForUsers()
		client, err := p.authority.Get().clientIn(adminGroup, address, userDial)
		if err != nil {
			return nil, err
		}
		if err := engine.Await(ctx, endpointTime, client.Ready); err != nil {
			return nil, fmt.Errorf("the nodes reach the API, but this computer does not, at %s: %w\n  Check api.allowedCIDRs, api.hostname and the route from here", address, err)
		}
		return client, nil
	})

	// The pod tries until it succeeds, so it need not wait for DNS. It does wait for the user's add-ons, which could break that.
	step = engine.Step{Name: "check DNS and a Service from a pod", Needs: []engine.Need{user, p.NodesReady, dns, p.state}, Waits: true}
	if own := p.spec.Addons; p.awaited() != "" || len(own.Manifests)+len(own.Helm) > 0 {
		step.Needs = append(step.Needs, addons, complete)
	}
	if p.awaited() != "" {
		step.Name = "check DNS and a Service, if pods can run"
	}
	probed := p.g.Do(step, func(ctx context.Context) error {
		if p.awaited() != "" && !complete.Get() {
			return nil
		}
		if err := awaitProxy(ctx, user.Get()); err != nil {
			return err
		}
		if err := p.probe(ctx, user.Get()); err != nil || dns == nil {
			return err
		}
		// One replica of a CoreDNS that this run has set up is enough for the probe, and not for status.
		return user.Get().AwaitHealthy(ctx, kubeclient.Ref{Kind: "Deployment", Namespace: systemNamespace, Name: "coredns"}, probeTime)
	})

	step = engine.Step{Name: "check the nodes as a user", Needs: []engine.Need{probed, addons}, Waits: true}
	if p.State == nil && !p.Record.Served || p.State != nil && p.State.stamps[verifiedStamp] == "" {
		step.Changes = engine.Changing(engine.Create, "cluster", p.Cluster.Metadata.Name, "done once it is usable")
	}
	usable := p.g.Do(step, func(ctx context.Context) error {
		if err := p.awaitNodes(ctx, user.Get()); err != nil {
			return err
		}
		return stampCluster(ctx, user.Get(), verifiedStamp, "true")
	})
	p.planEvictions(true, p.direct, usable)
}

func (p *Planned) planNodesReady() engine.Need {
	return p.g.Do(engine.Step{Name: "wait for the nodes", Needs: []engine.Need{p.Client, p.Joined}, Waits: true}, func(ctx context.Context) error {
		return p.awaitNodes(ctx, p.Client.Get())
	})
}

// awaitProxy waits for the end of an upgrade of kube-proxy, which goes node by node.
func awaitProxy(ctx context.Context, c *kubeclient.Client) error {
	return engine.Await(ctx, 6*proxyStartTime, func(ctx context.Context) error {
		proxy, err := c.DaemonSet(ctx, systemNamespace, "kube-proxy")
		if err == nil && proxy.Present && !proxy.Settled {
			return engine.NotYet("%s, and not all are new", proxy)
		}
		return err
	})
}

func (p *planner) awaited() string { return Awaited(p.spec) }

// Awaited names what the user must install before pods can run. It is empty if
// kubestead installs everything.
func Awaited(spec *api.Spec) string {
	var missing []string
	if spec.Network.Plugin == api.PluginNone {
		missing = append(missing, "a pod network")
	}
	if spec.CloudProvider == api.ProviderExternal {
		missing = append(missing, "a cloud controller")
	}
	return strings.Join(missing, " and ")
}

// awaitNodes settles for registered nodes where the pod network is the user's to install.
func (p *planner) awaitNodes(ctx context.Context, c *kubeclient.Client) error {
	var last *Node
	err := engine.Await(ctx, nodeReadyTime, func(ctx context.Context) error {
		nodes, err := listNodes(ctx, c)
		if err != nil {
			return err
		}
		for _, n := range p.Nodes {
			if why := NotReady(nodes[n.Name]); why != "" && (nodes[n.Name] == nil || p.spec.Network.Plugin != api.PluginNone) {
				last = n
				return engine.NotYet("%s is not Ready: %s", n.Name, why)
			}
			if p.awaited() == "" && hasTaint(nodes[n.Name].Spec.Taints, corev1.Taint{Key: uninitializedTaint, Effect: corev1.TaintEffectNoSchedule}) {
				last = nil
				return engine.NotYet("%s waits for the cloud controller", n.Name)
			}
		}
		return nil
	})
	return last.explain(ctx, err, kubeletLog)
}
