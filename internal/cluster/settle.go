package cluster

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
)

// settle completes the file, first from the cluster's record and then from the
// cloud, and makes the record what the run is to leave. It does so even if it refuses.
func (c *Cluster) settle(s *survey, scope Scope) error {
	var problems api.Problems
	restored := scope.restore != nil && scope.restore.Backup != nil
	switch {
	case restored && !s.exists:
		s.record = scope.restore.Backup.Record
		s.record.Founders, s.record.Fixed.LoadBalancer = nil, ""
	case restored && s.record.UID != scope.restore.Backup.Record.UID:
		problems.Add("metadata.name", "the cluster that has this name now is not the one in the backup; destroy it first")
	}
	c.complete(s)
	spec := &s.cluster.Spec
	problems = append(problems, s.cluster.Validate()...)

	switch fixed := &s.record.Fixed; {
	case !s.exists && !restored:
		s.record = facts.Record{UID: strings.ToLower(rand.Text()[:10]), Fixed: fixedOf(spec)}
	case !s.exists:
		// New machines may stand anywhere. What etcd's data depends on stays.
		now := fixedOf(spec)
		fixed.Machines, fixed.LoadBalancer, fixed.Port, fixed.BackendPort, fixed.SSHUser = now.Machines, now.LoadBalancer, now.Port, now.BackendPort, now.SSHUser
	}
	problems = append(problems, fixedChanges(s.record.Fixed, fixedOf(spec))...)
	problems = append(problems, c.settleReleases(s, scope)...)
	return engine.Refuse(problems.Err())
}

// complete gives the survey its cluster, and the machines that follow from that.
func (c *Cluster) complete(s *survey) {
	settled := *c.wanted
	spec, fixed := &settled.Spec, s.record.Fixed
	spec.Pools = slices.Clone(spec.Pools)
	provider := api.ProviderNone
	if !spec.OnHosts() {
		provider = api.ProviderOpenStack
		spec.API.LoadBalancer = cmp.Or(spec.API.LoadBalancer, fixed.LoadBalancer)
	}
	spec.CloudProvider = cmp.Or(spec.CloudProvider, fixed.CloudProvider, provider)
	balancer := serviceBalancerFor(spec, s.cloud != nil && s.cloud.HasOctavia())
	spec.ServiceLoadBalancer.Type = cmp.Or(spec.ServiceLoadBalancer.Type, fixed.ServiceLoadBalancer, balancer)
	if s.cloud != nil {
		s.cloud.Settle(&settled)
	}
	settled.Default()
	s.cluster = &settled
	s.hosts.ChooseAddresses(spec)
	s.listHosts()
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
	fixed := facts.Fixed{
		Machines: s.Network.Machines, Pods: s.Network.Pods, Services: s.Network.Services,
		NodePrefix: s.Network.NodePrefix, Plugin: s.Network.Plugin,
		LoadBalancer: s.API.LoadBalancer, Port: s.API.Port, BackendPort: s.API.BackendPort,
		CloudProvider: s.CloudProvider, ServiceLoadBalancer: s.ServiceLoadBalancer.Type,
	}
	if !s.OnHosts() {
		fixed.SSHUser = s.SSH.User
	}
	return fixed
}

// fixedChanges finds the fields that differ from the record, each with the reason that it cannot.
func fixedChanges(was, now facts.Fixed) (problems api.Problems) {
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
	return problems
}
