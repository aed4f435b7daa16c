// Package addons installs what runs inside a cluster, from manifests of its own.
package addons

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"text/template"
	"time"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kubeclient"
)

//go:embed flannel.yaml
var flannelManifest string

const (
	// settingsAnnotation holds what a workload was made from. It is applied again
	// when that changes, not when a newer kubestead words the manifest differently.
	settingsAnnotation = "kubestead/settings"
	rolloutTime        = 10 * time.Minute
	// flannel allows for VXLAN in IPv4, and an IPv6 header is longer by this much.
	ipv6HeaderExtra = 20
)

// Inputs are the add-ons that are wanted, and the way to the cluster.
type Inputs struct {
	Cluster *api.Cluster
	Record  facts.Record
	API     *engine.Value[facts.Endpoint]
	// MTU is that of the network between the nodes.
	MTU    *engine.Value[int]
	Client *engine.Value[*kubeclient.Client]
	// Observed is nil if the cluster's API did not answer.
	Observed []kubeclient.Workload
}

// Observe reads the state of the add-ons that the cluster should have.
func Observe(ctx context.Context, c *kubeclient.Client, spec *api.Spec) ([]kubeclient.Workload, error) {
	if spec.Network.Plugin != api.PluginFlannel {
		return []kubeclient.Workload{}, nil
	}
	flannel, err := observeFlannel(ctx, c)
	return []kubeclient.Workload{flannel}, err
}

func observeFlannel(ctx context.Context, c *kubeclient.Client) (kubeclient.Workload, error) {
	return c.DaemonSet(ctx, "kube-system", "flannel")
}

// Plan adds the steps for the add-ons, which are done when their pods are ready.
func Plan(g *engine.Graph, in Inputs) engine.Need {
	if in.Cluster.Spec.Network.Plugin != api.PluginFlannel {
		return nil
	}
	step := engine.Step{Name: "flannel", Needs: []engine.Need{in.Client, in.API, in.MTU}, Waits: true}
	switch {
	case in.Observed == nil && in.Record.Served: // unknown, so the step looks
	case in.Observed == nil || !in.Observed[0].Present:
		step.Changes = engine.Changing(engine.Create, "addon", "flannel", "")
	case engine.Pending(in.API, in.MTU) || !in.flannel().matches(in.Observed[0]):
		step.Changes = engine.Changing(engine.Update, "addon", "flannel", "new settings; running pods keep their MTU")
		step.Changes[0].Disruption = engine.Restarts
	}
	return g.Do(step, func(ctx context.Context) error {
		return engine.Await(ctx, rolloutTime, func(ctx context.Context) error { return in.flannel().converge(ctx, in.Client.Get()) })
	})
}

// flannel is what its manifest is made from.
type flannel struct {
	Image, APIHost, APIPort string
	Network                 flannelNetwork
}

// flannelNetwork is flanneld's net-conf.json.
type flannelNetwork struct {
	EnableIPv4, EnableIPv6 bool
	Network, IPv6Network   netip.Prefix `json:",omitzero"`
	Backend                struct {
		Type string
		MTU  int
	}
}

func (in Inputs) flannel() flannel {
	spec := &in.Cluster.Spec
	f := flannel{Image: artifacts.ImageNamed(in.Record.Components, spec.Artifacts.ImageRepository, artifacts.Flannel).Ref}
	f.APIHost, f.APIPort, _ = net.SplitHostPort(in.API.Get().ForNodes())
	f.Network.Backend.Type, f.Network.Backend.MTU = "vxlan", in.MTU.Get()
	for _, pods := range spec.Network.Pods {
		if pods.Addr().Is4() {
			f.Network.EnableIPv4, f.Network.Network = true, pods
		} else {
			f.Network.EnableIPv6, f.Network.IPv6Network = true, pods
			f.Network.Backend.MTU -= ipv6HeaderExtra
		}
	}
	return f
}

// Settings are the choices that can change in a cluster's life.
func (f flannel) Settings() string {
	return fmt.Sprintf("image=%s api=%s mtu=%d", f.Image, net.JoinHostPort(f.APIHost, f.APIPort), f.Network.Backend.MTU)
}

func (f flannel) matches(w kubeclient.Workload) bool {
	return w.Annotations[settingsAnnotation] == f.Settings()
}

// converge gives a Passing error until flannel runs as wanted on every node.
func (f flannel) converge(ctx context.Context, c *kubeclient.Client) error {
	found, err := observeFlannel(ctx, c)
	if err != nil {
		return err
	}
	if !f.matches(found) {
		manifest, err := f.render()
		if err != nil {
			return err
		}
		if err := c.ApplyManifest(ctx, manifest); err != nil {
			return err
		}
		return engine.NotYet("its pods are starting")
	}
	if !found.Healthy() {
		return engine.NotYet("%s", found)
	}
	return nil
}

// render puts every value in as JSON, which YAML reads back as the same text.
func (f flannel) render() (string, error) {
	quote := func(v any) (string, error) {
		text, err := json.Marshal(v)
		return string(text), err
	}
	manifest, err := template.New("flannel").Funcs(template.FuncMap{"json": quote}).Parse(flannelManifest)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = manifest.Execute(&text, f)
	return text.String(), err
}
