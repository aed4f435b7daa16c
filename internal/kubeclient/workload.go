package kubeclient

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubestead/internal/engine"
)

// Workload is the state of a DaemonSet, a Deployment or a StatefulSet.
type Workload struct {
	// Name starts with the namespace, unless that is kube-system.
	Name    string `json:"name"`
	Present bool   `json:"present"`
	Ready   int    `json:"ready"`
	Wanted  int    `json:"wanted"`
	// Settled says that the counts are about the newest spec, and that every pod which is to get it has it.
	Settled bool `json:"-"`
	// HostNetwork says that its pods need no pod network.
	HostNetwork bool `json:"-"`
}

// Healthy reports whether every pod that is wanted is current and ready.
func (w Workload) Healthy() bool { return w.Present && w.Settled && w.Ready >= w.Wanted }

func (w Workload) String() string {
	switch {
	case !w.Present:
		return w.Name + " is missing"
	case !w.Settled && w.Ready >= w.Wanted:
		return w.Name + " is replacing its pods"
	}
	return fmt.Sprintf("%s has %d of %d pods ready", w.Name, w.Ready, w.Wanted)
}

// IsWorkload reports whether r is of a kind that Client.Workload reads.
func (r Ref) IsWorkload() bool {
	return r.APIVersion == "apps/v1" && (r.Kind == "DaemonSet" || r.Kind == "Deployment" || r.Kind == "StatefulSet")
}

// DaemonSet reads one's state.
func (c *Client) DaemonSet(ctx context.Context, namespace, name string) (Workload, error) {
	return c.Workload(ctx, Ref{Kind: "DaemonSet", Namespace: namespace, Name: name})
}

// Deployment reads one's state.
func (c *Client) Deployment(ctx context.Context, namespace, name string) (Workload, error) {
	return c.Workload(ctx, Ref{Kind: "Deployment", Namespace: namespace, Name: name})
}

// AwaitHealthy waits until a workload is.
func (c *Client) AwaitHealthy(ctx context.Context, r Ref, timeout time.Duration) error {
	return engine.Await(ctx, timeout, func(ctx context.Context) error {
		w, err := c.Workload(ctx, r)
		if err == nil && !w.Healthy() {
			return engine.NotYet("%s", w)
		}
		return err
	})
}

// workload has what is read of the three kinds.
type workload struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Replicas       int
		Paused         bool
		UpdateStrategy struct {
			Type          string
			RollingUpdate struct{ Partition int }
		}
		Template struct{ Spec struct{ HostNetwork bool } }
	}
	Status struct {
		ObservedGeneration                                          int64
		Replicas, UpdatedReplicas, ReadyReplicas                    int
		DesiredNumberScheduled, UpdatedNumberScheduled, NumberReady int
	}
}

// Workload reads one's state.
func (c *Client) Workload(ctx context.Context, r Ref) (Workload, error) {
	w := Workload{Name: strings.TrimPrefix(r.Namespace+"/"+r.Name, metav1.NamespaceSystem+"/")}
	found, err := c.Find[workload](ctx, path.Join("/apis/apps/v1/namespaces", r.Namespace, strings.ToLower(r.Kind)+"s", r.Name))
	if found == nil || err != nil {
		return w, err
	}
	w.Present, w.HostNetwork = true, found.Spec.Template.Spec.HostNetwork
	spec, status := found.Spec, found.Status
	w.Ready, w.Wanted = status.ReadyReplicas, spec.Replicas
	current := status.UpdatedReplicas >= w.Wanted-spec.UpdateStrategy.RollingUpdate.Partition && status.Replicas == w.Wanted
	if r.Kind == "DaemonSet" {
		w.Ready, w.Wanted = status.NumberReady, status.DesiredNumberScheduled
		current = status.UpdatedNumberScheduled == w.Wanted
	}
	w.Settled = status.ObservedGeneration == found.Metadata.Generation && (current || spec.Paused || spec.UpdateStrategy.Type == "OnDelete")
	return w, nil
}
