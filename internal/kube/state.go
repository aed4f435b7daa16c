package kube

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"kubestead/internal/engine"
	"kubestead/internal/kubeclient"
)

const (
	systemNamespace = "kube-system"
	systemPath      = "/api/v1/namespaces/" + systemNamespace
	proxyPath       = "/apis/apps/v1/namespaces/" + systemNamespace + "/daemonsets/kube-proxy"
	nodesPath       = "/api/v1/nodes"

	// Annotations of kube-system, which say how far the cluster as a whole has got.
	configuredStamp = "kubestead/configured"
	// Those of kubeadm's two add-ons have the image that each was last given.
	proxyStamp    = "kubestead/kube-proxy"
	dnsStamp      = "kubestead/coredns"
	verifiedStamp = "kubestead/verified"
)

// State is what the Kubernetes API tells of a cluster.
type State struct {
	Nodes              map[string]*corev1.Node
	KubeProxy, CoreDNS kubeclient.Workload
	stamps             map[string]string
}

// Observe reads a cluster's State.
func Observe(ctx context.Context, c *kubeclient.Client) (*State, error) {
	s := &State{}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s.Nodes, err = listNodes(ctx, c)
		return err
	})
	group.Go(func() (err error) {
		s.KubeProxy, err = c.DaemonSet(ctx, systemNamespace, "kube-proxy")
		return err
	})
	group.Go(func() (err error) {
		s.CoreDNS, err = c.Deployment(ctx, systemNamespace, "coredns")
		return err
	})
	group.Go(func() error {
		namespace, err := c.Find[corev1.Namespace](ctx, systemPath)
		if namespace != nil {
			s.stamps = namespace.Annotations
		}
		return err
	})
	return s, group.Wait()
}

// observed is a node's Node, or nil if it has none or Kubernetes could not be asked.
func (p *planner) observed(n *Node) *corev1.Node {
	if p.State == nil {
		return nil
	}
	return p.State.Nodes[n.Name]
}

func listNodes(ctx context.Context, c *kubeclient.Client) (map[string]*corev1.Node, error) {
	list, err := c.Get[corev1.NodeList](ctx, nodesPath)
	nodes := make(map[string]*corev1.Node, len(list.Items))
	for i := range list.Items {
		nodes[list.Items[i].Name] = &list.Items[i]
	}
	return nodes, err
}

// NotReady says why a node is not Ready, or is empty if it is. The node may be nil.
func NotReady(node *corev1.Node) string {
	if node == nil {
		return "it has not registered"
	}
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			if c.Status == corev1.ConditionTrue {
				return ""
			}
			return c.Reason + ": " + c.Message
		}
	}
	return "it has reported no status"
}

// unheard reports whether a Node's kubelet has stopped reporting.
func unheard(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown
	})
}

type metadataPatch struct {
	// ResourceVersion makes the patch fail if another has written since.
	ResourceVersion string `json:"resourceVersion,omitempty"`
	// A nil value removes a label.
	Labels      map[string]*string `json:"labels,omitempty"`
	Annotations map[string]string  `json:"annotations,omitempty"`
}

func stampCluster(ctx context.Context, c *kubeclient.Client, stamp, value string) error {
	return annotate(ctx, c, systemPath, stamp, value)
}

func annotate(ctx context.Context, c *kubeclient.Client, path, key, value string) error {
	return c.Merge(ctx, path, map[string]metadataPatch{"metadata": {Annotations: map[string]string{key: value}}})
}

// nodeIsReady gives a Passing error until it is, with the given release of the kubelet if that is not empty.
func nodeIsReady(ctx context.Context, c *kubeclient.Client, name, release string) error {
	node, err := c.Find[corev1.Node](ctx, nodesPath+"/"+name)
	switch {
	case err != nil:
		return err
	case NotReady(node) != "":
		return engine.NotYet("it is not Ready: %s", NotReady(node))
	case release != "" && kubeletRelease(node) != release:
		return engine.NotYet("it still reports %s", kubeletRelease(node))
	}
	return nil
}
