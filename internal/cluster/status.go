package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kube"
	"kubestead/internal/kubeclient"
)

// certificateNotice is how long before a certificate expires that is worth a warning.
const certificateNotice = 60 * 24 * time.Hour

// Status is a cluster's health.
type Status struct {
	Name       string                `json:"name"`
	Healthy    bool                  `json:"healthy"`
	Kubernetes string                `json:"kubernetes"`
	API        facts.Endpoint        `json:"api,omitzero"`
	Nodes      []NodeStatus          `json:"nodes"`
	Addons     []kubeclient.Workload `json:"addons"`
	// Drift is what apply would change.
	Drift []engine.Change `json:"drift"`
	// Problems make a cluster unhealthy; Warnings do not.
	Problems []string `json:"problems,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// NodeStatus is one node's health.
type NodeStatus struct {
	Name      string       `json:"name"`
	Pool      string       `json:"pool"`
	Addresses []netip.Addr `json:"addresses"`
	// State is Ready, NotReady or Unknown.
	State   string           `json:"state"`
	Version string           `json:"version,omitempty"`
	System  string           `json:"system,omitempty"`
	Etcd    *kube.EtcdMember `json:"etcd,omitempty"`
	// CertificatesExpire is when the first of the node's does.
	CertificatesExpire time.Time `json:"certificatesExpire,omitzero"`
}

// Status looks at everything, and changes nothing.
func (c *Cluster) Status(ctx context.Context) (*Status, error) {
	s, err := c.locate(ctx)
	if err != nil {
		return nil, err
	}
	return c.statusOf(ctx, s)
}

func (c *Cluster) statusOf(ctx context.Context, s *survey) (_ *Status, err error) {
	if err := c.surveyNodes(ctx, s); err != nil {
		return nil, err
	}
	status := &Status{Name: c.Name(), Kubernetes: s.record.Components.Kubernetes, Addons: s.workloads(), Problems: s.problems()}
	status.API, _ = s.apiEndpoint()
	for _, m := range s.machines {
		status.Nodes = append(status.Nodes, s.nodeStatus(m))
	}
	status.checkEtcd(s)
	status.checkCertificates(s, time.Now())

	var plan *Plan
	if err = c.settle(s, Scope{}); err == nil {
		plan, err = c.drift(s)
	}
	if refusal, refused := errors.AsType[engine.Refusal](err); refused {
		status.Warnings = append(status.Warnings, "apply would refuse: "+refusal.Error())
	} else if err != nil {
		return nil, err
	} else {
		status.Drift = plan.Changes
	}
	status.Healthy = len(status.Problems) == 0
	return status, nil
}

// drift plans without measuring new hosts.
func (c *Cluster) drift(s *survey) (*Plan, error) {
	if err := s.hosts.Check(s.cluster, s.record, nil).Problems.Err(); err != nil {
		return nil, engine.Refuse(err)
	}
	return c.plan(s, Scope{})
}

func (s *survey) nodeStatus(m facts.Machine) NodeStatus {
	n := NodeStatus{Name: m.Name, Pool: m.Pool, Addresses: m.Addresses, State: "Unknown"}
	link := s.links[m.Name]
	if link != nil {
		n.System = link.State.System.Name
	}
	if s.state == nil {
		return n
	}
	node := s.state.Nodes[m.Name]
	if node != nil {
		n.Version = node.Status.NodeInfo.KubeletVersion
	}
	// Kubernetes goes on calling a node Ready for most of a minute after it has gone.
	if kube.NotReady(node) != "" {
		n.State = "NotReady"
	} else if link != nil {
		n.State = "Ready"
	}
	return n
}

// workloads lists the add-ons that the cluster should have.
func (s *survey) workloads() []kubeclient.Workload {
	if s.state == nil {
		return nil
	}
	workloads := []kubeclient.Workload{s.state.CoreDNS}
	if s.state.KubeProxy.Present || s.cluster.Spec.Network.Plugin != api.PluginNone {
		workloads = append(workloads, s.state.KubeProxy)
	}
	return append(workloads, s.addons.Workloads...)
}

// problems says what keeps the cluster from being as usable as kubestead can make it.
func (s *survey) problems() []string {
	var problems []string
	note := func(format string, args ...any) { problems = append(problems, fmt.Sprintf(format, args...)) }
	if !s.record.Served {
		return []string{"the cluster is not finished; run `kubestead apply`"}
	}
	if s.endpoint != nil {
		note("the API's endpoint: %v", s.endpoint)
	}
	spec := &s.cluster.Spec
	present := map[string]bool{}
	for _, m := range s.machines {
		present[m.Name] = true
		switch {
		case s.unknown[m.Name] != nil:
			note("%s: %v", m.Name, s.unknown[m.Name])
		case s.links[m.Name] != nil && s.links[m.Name].State.Full != "":
			note("%s: the disk under %s is full", m.Name, s.links[m.Name].State.Full)
		case s.apiServers[m.Name] != nil:
			note("%s: %v", m.Name, s.apiServers[m.Name])
		case s.state != nil && spec.Network.Plugin != api.PluginNone && kube.NotReady(s.state.Nodes[m.Name]) != "":
			note("%s is not Ready: %s", m.Name, kube.NotReady(s.state.Nodes[m.Name]))
		}
	}
	if s.state == nil {
		return problems
	}
	for _, name := range slices.Sorted(maps.Keys(s.state.Nodes)) {
		if !present[name] && kube.IsOurs(s.state.Nodes[name]) {
			note("%s: its machine is gone", name)
		}
	}
	for _, w := range s.workloads() {
		waiting := w.Name == s.state.CoreDNS.Name && kube.Awaited(spec) != ""
		if !w.Healthy() && !waiting {
			note("%s", w)
		}
	}
	return problems
}

func (status *Status) checkEtcd(s *survey) {
	controlPlanes := 0
	for i, n := range status.Nodes {
		if n.Pool == api.ControlPlanePool {
			controlPlanes++
		}
		if err := s.etcdFailures[n.Name]; err != nil {
			status.Problems = append(status.Problems, fmt.Sprintf("%s: %v", n.Name, err))
		} else if member, ok := s.etcd[n.Name]; ok {
			status.Nodes[i].Etcd = &member
			if len(member.Problems) > 0 {
				status.Problems = append(status.Problems, fmt.Sprintf("etcd on %s: %s", n.Name, member.Problems[0]))
			}
		}
	}
	if members := s.membership(); members != nil && len(members) != controlPlanes {
		status.Problems = append(status.Problems, fmt.Sprintf("etcd has %d members for %d control-plane nodes", len(members), controlPlanes))
	}
}

func (status *Status) checkCertificates(s *survey, now time.Time) {
	for i, n := range status.Nodes {
		link := s.links[n.Name]
		if link == nil || len(link.State.Certificates) == 0 {
			continue
		}
		expiry := link.State.Certificates
		first := slices.MinFunc(slices.Sorted(maps.Keys(expiry)), func(a, b string) int { return expiry[a].Compare(expiry[b]) })
		status.Nodes[i].CertificatesExpire = expiry[first]
		day, remedy, outlook := expiry[first].Format(time.DateOnly), "run `kubestead certs renew`", "apply renews it in its last 30 days"
		if kube.IsAuthority(first) {
			remedy = "kubestead does not renew a CA: rotate it by hand, as Kubernetes' manual describes"
			outlook = remedy
		}
		if left := expiry[first].Sub(now); left <= 0 {
			status.Problems = append(status.Problems, fmt.Sprintf("%s: %s expired on %s; %s", n.Name, first, day, remedy))
		} else if left < certificateNotice && first != kube.KubeletCertificate {
			status.Warnings = append(status.Warnings, fmt.Sprintf("%s: %s expires on %s; %s", n.Name, first, day, outlook))
		}
	}
}
