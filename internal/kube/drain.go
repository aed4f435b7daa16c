package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubestead/internal/engine"
	"kubestead/internal/kubeclient"
)

// DefaultDrainTime is how long pods get to leave a node.
const DefaultDrainTime = 10 * time.Minute

// DrainOptions are the user's say in a drain.
type DrainOptions struct {
	// Force also evicts pods that no controller will make again.
	Force   bool
	Timeout time.Duration
}

// Drain cordons a node until somebody uncordons it, and moves its pods off it.
func Drain(ctx context.Context, c *kubeclient.Client, node string, opts DrainOptions) error {
	return drain(ctx, c, node, "", opts)
}

// LoosePods are those that a drain would lose.
type LoosePods struct {
	Node string
	Pods []string
}

func (e LoosePods) Error() string {
	return fmt.Sprintf("%s has pods that no controller would make again: %s. Move them yourself, or let them go with --force", e.Node, strings.Join(e.Pods, ", "))
}

// CheckDrain gives LoosePods if a node has any, and they may not go.
func CheckDrain(ctx context.Context, c *kubeclient.Client, node string, opts DrainOptions) error {
	pods, err := podsToMove(ctx, c, node)
	if err != nil || opts.Force {
		return err
	}
	var loose []string
	for _, pod := range pods {
		if metav1.GetControllerOf(&pod) == nil && pod.DeletionTimestamp == nil && (pod.Namespace != systemNamespace || pod.Name != probeName) {
			loose = append(loose, pod.Namespace+"/"+pod.Name)
		}
	}
	if len(loose) > 0 {
		return LoosePods{node, loose}
	}
	return nil
}

// drain evicts, and so honours disruption budgets.
func drain(ctx context.Context, c *kubeclient.Client, node, reason string, opts DrainOptions) error {
	if err := CheckDrain(ctx, c, node, opts); err != nil {
		return err
	}
	if err := cordon(ctx, c, node, reason); err != nil {
		return err
	}
	// Only these go. A pod that tolerates the cordon, or names the node, may get one successor after another there.
	var first []corev1.Pod
	return engine.Await(ctx, cmp.Or(opts.Timeout, DefaultDrainTime), func(ctx context.Context) error {
		pods, err := podsToMove(ctx, c, node)
		if err != nil || len(pods) == 0 {
			return err
		}
		if first == nil {
			if err := cordonIsNoticed(ctx, c, node); err != nil {
				return err
			}
			first = slices.Clone(pods)
		}
		return evictPods(ctx, c, slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
			return !slices.ContainsFunc(first, func(other corev1.Pod) bool { return other.UID == pod.UID })
		}))
	})
}

// evictPods gives a Passing error unless there are none.
func evictPods(ctx context.Context, c *kubeclient.Client, pods []corev1.Pod) error {
	var held, ending []string
	for _, pod := range pods {
		name := pod.Namespace + "/" + pod.Name
		if why, err := evictPod(ctx, c, pod); err != nil {
			return fmt.Errorf("evicting %s: %w", name, err)
		} else if why != "" {
			held = append(held, name+": "+why)
		} else {
			ending = append(ending, name)
		}
	}
	switch {
	case len(held) > 0:
		return engine.PassingAfter(errors.New(strings.Join(held, "; ")), time.Second)
	case len(ending) > 0:
		return engine.NotYet("still ending: %s", strings.Join(ending, ", "))
	}
	return nil
}

// evictPod returns the API server's reason if a budget holds the pod.
func evictPod(ctx context.Context, c *kubeclient.Client, pod corev1.Pod) (held string, _ error) {
	if pod.DeletionTimestamp != nil {
		return "", nil
	}
	eviction := fmt.Appendf(nil, `{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, pod.Name)
	err := c.Create(ctx, "/api/v1/namespaces/"+pod.Namespace+"/pods/"+pod.Name+"/eviction", eviction)
	if cause, ok := apierrors.StatusCause(err, "DisruptionBudget"); ok {
		return cause.Message, nil
	}
	return "", kubeclient.IgnoreNotFound(err)
}

// podsToMove leaves out those that belong to the node, and those that have ended.
func podsToMove(ctx context.Context, c *kubeclient.Client, node string) ([]corev1.Pod, error) {
	list, err := c.Get[corev1.PodList](ctx, "/api/v1/pods?fieldSelector="+url.QueryEscape("spec.nodeName="+node))
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOf(&pod)
		return hasEnded(pod) || owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node")
	}), err
}

// hasEnded is false for an evicted pod until its kubelet has let it go, which ends its grace period. Its containers
// stop sooner. With the kubelet gone in between, its volumes would stay mounted, and a StatefulSet would wait for its name.
func hasEnded(pod corev1.Pod) bool {
	grace := pod.DeletionGracePeriodSeconds
	return (pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed) && (grace == nil || *grace == 0)
}

func (p *planner) planDrain(node string, client clientValue, reason, detail string, after ...engine.Need) engine.Need {
	step := engine.Step{Name: node + ": drain", Changes: engine.Disrupting(engine.Drains, engine.Update, "node", node, detail), Needs: append(after, client), Waits: true}
	return p.g.Do(step, func(ctx context.Context) error { return drain(ctx, client.Get(), node, reason, p.Drain) })
}
