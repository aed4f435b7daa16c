package kube

import (
	"context"
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kubeclient"
)

const (
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
	machineLabel     = "kubestead/machine"
	// ownLabel comes from a server's kubelet, so its Node is known as ours even if the server is lost before it is marked.
	ownLabel = "kubestead/own"
	// marksAnnotation remembers which labels and taints are ours, so that one
	// taken out of the file is removed and nobody else's is.
	marksAnnotation     = "kubestead/marks"
	criSocketAnnotation = "kubeadm.alpha.kubernetes.io/cri-socket"
	registrationTime    = 4 * time.Minute
)

// marks are the labels and taints of a Node.
type marks struct {
	Labels map[string]string `json:"labels,omitempty"`
	Taints []corev1.Taint    `json:"taints,omitempty"`
	// Host is how to reach one, once it has been taken out of the file.
	Host *api.Host `json:"host,omitempty"`
}

func marksOn(node *corev1.Node) (m marks) {
	_ = json.Unmarshal([]byte(node.Annotations[marksAnnotation]), &m) // a new Node has none
	return m
}

// HostOf returns the file's entry for a Node that is a host, as it last was. It is nil for any other.
func HostOf(node *corev1.Node) *api.Host { return marksOn(node).Host }

// MachineOf is what a Node tells of its machine. Its pool is known only if that is the control plane.
func MachineOf(node *corev1.Node) facts.Machine {
	m := facts.Machine{Name: node.Name, ProviderID: node.Spec.ProviderID, Joined: true}
	if _, ok := node.Labels[controlPlaneRole]; ok {
		m.Pool = api.ControlPlanePool
	}
	for _, a := range node.Status.Addresses {
		if address, err := netip.ParseAddr(a.Address); err == nil && a.Type == corev1.NodeInternalIP {
			m.Addresses = append(m.Addresses, address)
		}
	}
	return m
}

func (p *planner) marksOf(n *Node) marks {
	m := marks{Labels: map[string]string{machineLabel: "server"}}
	if n.Host != nil {
		m.Labels[machineLabel], m.Host = "host", n.Host
		if !n.mayHoldVIPs(p.spec) {
			m.Labels[corev1.LabelNodeExcludeBalancers] = ""
		}
	}
	maps.Copy(m.Labels, n.Pool.Labels)
	for _, t := range n.Pool.Taints {
		m.Taints = append(m.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
	}
	if n.controlPlane() {
		m.Labels[controlPlaneRole] = ""
		// With no workers, the control plane has to run pods and stand behind balancers.
		reserved := corev1.Taint{Key: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule}
		if p.spec.Workers() > 0 && !hasTaint(m.Taints, reserved) {
			m.Taints = append(m.Taints, reserved)
		}
		if !p.takesIngress(n) {
			m.Labels[corev1.LabelNodeExcludeBalancers] = ""
		}
	}
	return m
}

type nodePatch struct {
	Metadata metadataPatch `json:"metadata"`
	Spec     struct {
		Taints []corev1.Taint `json:"taints"`
	} `json:"spec"`
}

// patchFor returns what gives a Node these marks, or nil if it has them.
func (m marks) patchFor(node *corev1.Node) *nodePatch {
	before := marksOn(node)
	now, _ := json.Marshal(m) // plain data

	patch := &nodePatch{Metadata: metadataPatch{
		ResourceVersion: node.ResourceVersion,
		Labels:          map[string]*string{},
		Annotations:     map[string]string{marksAnnotation: string(now)},
	}}
	differs := node.Annotations[marksAnnotation] != string(now)
	for key := range before.Labels {
		patch.Metadata.Labels[key] = nil
	}
	for key, value := range m.Labels {
		patch.Metadata.Labels[key] = &value
		actual, set := node.Labels[key]
		differs = differs || !set || actual != value
	}
	others := slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool {
		return hasTaint(before.Taints, t) || hasTaint(m.Taints, t)
	})
	patch.Spec.Taints = append(others, m.Taints...)
	for _, t := range m.Taints {
		differs = differs || !slices.ContainsFunc(node.Spec.Taints, func(a corev1.Taint) bool { return a.MatchTaint(&t) && a.Value == t.Value })
	}
	if !differs {
		return nil
	}
	return patch
}

func hasTaint(taints []corev1.Taint, t corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(other corev1.Taint) bool { return other.MatchTaint(&t) })
}

// planMarks waits for a node to register, labels it, and notes that it has joined.
func (p *planner) planMarks(n *Node, client *engine.Value[*kubeclient.Client], after ...engine.Need) engine.Need {
	wanted := p.marksOf(n)
	step := engine.Step{Name: n.Name + ": register", Needs: append(after, client, n.Link), Waits: true}
	switch {
	case !n.Joined:
		step.Changes = engine.Changing(engine.Create, "node", n.Name, "Kubernetes "+p.components.Kubernetes)
	case p.State == nil:
	case p.State.Nodes[n.Name] == nil:
		step.Changes = engine.Changing(engine.Update, "node", n.Name, "its Node was deleted: register again")
		// Only a kubelet that starts registers.
		step.Needs = append(step.Needs, p.planKubeletRestart(n, "restart the kubelet", after...))
	case wanted.patchFor(p.State.Nodes[n.Name]) == nil:
		return nil
	default:
		step.Changes = engine.Changing(engine.Update, "node", n.Name, "labels and taints")
	}
	return p.g.Do(step, func(ctx context.Context) error {
		link, path := n.Link.Get(), nodesPath+"/"+n.Name
		err := engine.Await(ctx, registrationTime, func(ctx context.Context) error {
			node, err := client.Get().Find[corev1.Node](ctx, path)
			if err != nil {
				return err
			}
			if node == nil || isAnothers(node, link) {
				return engine.NotYet("the kubelet has not registered")
			}
			patch := wanted.patchFor(node)
			if patch == nil {
				return nil
			}
			if p.components.Minor() < instanceConfigFrom {
				patch.Metadata.Annotations[criSocketAnnotation] = criSocket
			}
			return client.Get().Merge(ctx, path, patch)
		})
		if err != nil || n.Joined {
			return link.explain(ctx, err, kubeletLog)
		}
		return n.MarkJoined(ctx, link.Machine)
	})
}

// IsOurs tells a Node that kubestead made from one that was joined by other means.
func IsOurs(node *corev1.Node) bool {
	return node.Annotations[marksAnnotation] != "" || node.Labels[ownLabel] != ""
}
