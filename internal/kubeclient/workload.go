package kubeclient

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
)

// Workload is the state of a DaemonSet or a Deployment.
type Workload struct {
	Name    string `json:"name"`
	Present bool   `json:"present"`
	Ready   int    `json:"ready"`
	Wanted  int    `json:"wanted"`
	// Settled says that the counts are about the newest spec, and that every pod has it.
	Settled     bool              `json:"-"`
	Annotations map[string]string `json:"-"`
}

// Healthy reports whether every pod that is wanted is current and ready.
func (w Workload) Healthy() bool { return w.Present && w.Settled && w.Ready >= w.Wanted }

func (w Workload) String() string {
	if !w.Present {
		return w.Name + " is missing"
	}
	return fmt.Sprintf("%s has %d of %d pods ready", w.Name, w.Ready, w.Wanted)
}

// DaemonSet reads one's state.
func (c *Client) DaemonSet(ctx context.Context, namespace, name string) (Workload, error) {
	d, err := Find[appsv1.DaemonSet](ctx, c, "/apis/apps/v1/namespaces/"+namespace+"/daemonsets/"+name)
	if d == nil || err != nil {
		return Workload{Name: name}, err
	}
	return Workload{
		Name: name, Present: true, Annotations: d.Annotations,
		Ready: int(d.Status.NumberReady), Wanted: int(d.Status.DesiredNumberScheduled),
		Settled: d.Status.ObservedGeneration == d.Generation && d.Status.UpdatedNumberScheduled == d.Status.DesiredNumberScheduled,
	}, nil
}

// Deployment reads one's state.
func (c *Client) Deployment(ctx context.Context, namespace, name string) (Workload, error) {
	d, err := Find[appsv1.Deployment](ctx, c, "/apis/apps/v1/namespaces/"+namespace+"/deployments/"+name)
	if d == nil || err != nil {
		return Workload{Name: name}, err
	}
	return Workload{
		Name: name, Present: true, Annotations: d.Annotations,
		Ready: int(d.Status.ReadyReplicas), Wanted: int(*d.Spec.Replicas),
		Settled: d.Status.ObservedGeneration == d.Generation && d.Status.UpdatedReplicas == *d.Spec.Replicas,
	}, nil
}
