package cluster

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack"
	"kubestead/internal/versions"
)

// settle completes the file, first from the cluster's record and then from the
// cloud. It returns that record, or the one that a new cluster gets.
func (c *Cluster) settle(observed *openstack.Observed) (*api.Cluster, facts.Record, error) {
	settled := *c.wanted
	spec := &settled.Spec
	spec.Pools = slices.Clone(spec.Pools)
	record, exists := observed.Record()
	spec.API.LoadBalancer = cmp.Or(spec.API.LoadBalancer, record.Fixed.LoadBalancer)
	spec.CloudProvider = cmp.Or(spec.CloudProvider, record.Fixed.CloudProvider, api.ProviderOpenStack)
	spec.ServiceLoadBalancer.Type = cmp.Or(spec.ServiceLoadBalancer.Type, record.Fixed.ServiceLoadBalancer, serviceBalancerFor(spec, observed.HasOctavia()))
	observed.Settle(&settled)
	settled.Default()

	problems := settled.Validate()
	if exists {
		problems = append(problems, fixedChanges(record, spec)...)
	} else {
		record = facts.Record{UID: strings.ToLower(rand.Text()[:10]), Fixed: fixedOf(spec)}
		var err error
		if record.Components, err = c.newComponents(); err != nil {
			problems.Add("artifacts.bundle", "%v", err)
		}
	}
	return &settled, record, engine.Refuse(problems.Err())
}

func serviceBalancerFor(spec *api.Spec, octavia bool) api.ServiceBalancer {
	switch {
	case len(spec.ServiceLoadBalancer.AddressPools) > 0:
		return api.ServicesMetalLB
	case octavia && spec.CloudProvider == api.ProviderOpenStack:
		return api.ServicesOctavia
	}
	return api.ServicesNone
}

func fixedOf(s *api.Spec) facts.Fixed {
	return facts.Fixed{
		Machines: s.Network.Machines, Pods: s.Network.Pods, Services: s.Network.Services,
		NodePrefix: s.Network.NodePrefix, Plugin: s.Network.Plugin,
		LoadBalancer: s.API.LoadBalancer, Port: s.API.Port, BackendPort: s.API.BackendPort,
		CloudProvider: s.CloudProvider, ServiceLoadBalancer: s.ServiceLoadBalancer.Type, SSHUser: s.SSH.User,
	}
}

// fixedChanges finds the fields that differ from the record, each with the reason that it cannot.
func fixedChanges(record facts.Record, spec *api.Spec) (problems api.Problems) {
	was, now := record.Fixed, fixedOf(spec)
	for _, f := range []struct {
		path     string
		was, now any
		reason   string
	}{
		{"network.machines", was.Machines, now.Machines, "the nodes and etcd are known by their addresses"},
		{"network.pods", was.Pods, now.Pods, "each Node keeps its part of the range for life"},
		{"network.services", was.Services, now.Services, "Services, cluster DNS and certificates hold addresses from it"},
		{"network.nodePrefix", was.NodePrefix, now.NodePrefix, "each Node keeps its part of the pod range for life"},
		{"network.plugin", was.Plugin, now.Plugin, "every pod would lose its network"},
		{"api.loadBalancer", was.LoadBalancer, now.LoadBalancer, "every node and client depends on the endpoint"},
		{"api.port", was.Port, now.Port, "every node and client depends on the endpoint"},
		{"api.backendPort", was.BackendPort, now.BackendPort, "the balancer and the control plane depend on it"},
		{"cloudProvider", was.CloudProvider, now.CloudProvider, "a Node is initialised by its provider only when it registers"},
		{"serviceLoadBalancer.type", was.ServiceLoadBalancer, now.ServiceLoadBalancer, "every Service would lose its address"},
		{"ssh.user", was.SSHUser, now.SSHUser, "cloud-init makes the user only at a server's first boot"},
	} {
		if before, after := fmt.Sprint(f.was), fmt.Sprint(f.now); before != after {
			problems.Add(f.path, "cannot change from %s to %s: %s. Put it back, or make a new cluster", before, after, f.reason)
		}
	}
	if running := record.Components.Kubernetes; !satisfies(running, spec.Kubernetes.Version) {
		problems.Add("kubernetes.version", "the cluster runs %s, and this release of kubestead cannot upgrade it", running)
	}
	return problems
}

// satisfies reports whether a release is one that the file's version allows.
func satisfies(release, version string) bool {
	return version == "" || strings.HasPrefix(release+".", strings.TrimPrefix(version, "v")+".")
}

func (c *Cluster) newComponents() (versions.Components, error) {
	version := c.wanted.Spec.Kubernetes.Version
	bundle, err := c.openBundle()
	switch {
	case err != nil:
		return versions.Components{}, err
	case bundle == nil && version == "":
		return versions.Newest(), nil
	case bundle == nil:
		return versions.For(version)
	case !satisfies(bundle.Components.Kubernetes, version):
		return versions.Components{}, fmt.Errorf("%s holds Kubernetes %s, but kubernetes.version is %s", c.bundlePath(), bundle.Components.Kubernetes, version)
	}
	return bundle.Components, nil
}

func (c *Cluster) bundlePath() string {
	return cmp.Or(c.wanted.Spec.Artifacts.Bundle, os.Getenv("KUBESTEAD_BUNDLE"))
}

// openBundle returns nil if there is to be none.
func (c *Cluster) openBundle() (_ *artifacts.Bundle, err error) {
	if path := c.bundlePath(); c.bundle == nil && path != "" {
		c.bundle, err = artifacts.Open(path)
	}
	return c.bundle, err
}
