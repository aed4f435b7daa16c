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

// cordonAnnotation says why we cordoned a Node, so that a later run can undo
// that, and leaves alone what a person cordoned.
const cordonAnnotation = "kubestead/cordoned-for"

// The values of cordonAnnotation. An apply uncordons such a node once the reason has passed.
const (
	forUpgrade     = "upgrade"
	forMaintenance = "maintenance"
	forMigration   = "migration"
	forEviction    = "eviction"
)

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
	return engine.Await(ctx, cmp.Or(opts.Timeout, DefaultDrainTime), func(ctx context.Context) error {
		pods, err := podsToMove(ctx, c, node)
		if err != nil || len(pods) == 0 {
			return err
		}
		if err := cordonIsNoticed(ctx, c, node); err != nil {
			return err
		}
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
		if len(held) > 0 {
			return engine.PassingAfter(errors.New(strings.Join(held, "; ")), time.Second)
		}
		return engine.NotYet("still ending: %s", strings.Join(ending, ", "))
	})
}

// cordonIsNoticed looks for the taint with which a controller manager answers a cordon. None may be
// at work just after one has stopped, and an evicted pod would then stay in its Services and get no successor.
func cordonIsNoticed(ctx context.Context, c *kubeclient.Client, name string) error {
	node, err := c.Find[corev1.Node](ctx, nodesPath+"/"+name)
	if err != nil || node == nil || !node.Spec.Unschedulable {
		return err
	}
	if !hasTaint(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}) {
		return engine.NotYet("its pods stay, since no kube-controller-manager is at work to replace them")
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
	if apierrors.IsNotFound(err) {
		return "", nil
	}
	return "", err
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

type cordonPatch struct {
	Metadata struct {
		// A nil value removes an annotation.
		Annotations map[string]*string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Unschedulable bool `json:"unschedulable"`
	} `json:"spec"`
}

// cordon with an empty reason is one that the user asked for. That replaces a cordon of ours, and no apply undoes it.
func cordon(ctx context.Context, c *kubeclient.Client, name, reason string) error {
	node, err := c.Find[corev1.Node](ctx, nodesPath+"/"+name)
	if err != nil || node == nil || node.Spec.Unschedulable && reason != "" {
		return err
	}
	var patch cordonPatch
	patch.Spec.Unschedulable, patch.Metadata.Annotations = true, map[string]*string{cordonAnnotation: nil}
	if reason != "" {
		patch.Metadata.Annotations[cordonAnnotation] = &reason
	}
	return c.Merge(ctx, nodesPath+"/"+name, patch)
}

// uncordon undoes a cordon of ours, and no other.
func uncordon(ctx context.Context, c *kubeclient.Client, name string) error {
	node, err := c.Find[corev1.Node](ctx, nodesPath+"/"+name)
	if err != nil || node == nil || node.Annotations[cordonAnnotation] == "" {
		return err
	}
	var patch cordonPatch
	patch.Metadata.Annotations = map[string]*string{cordonAnnotation: nil}
	return c.Merge(ctx, nodesPath+"/"+name, patch)
}

func (p *planner) planDrain(node string, client clientValue, reason, detail string, after ...engine.Need) engine.Need {
	step := engine.Step{Name: node + ": drain", Changes: engine.Disrupting(engine.Drains, engine.Update, "node", node, detail), Needs: append(after, client), Waits: true}
	return p.g.Do(step, func(ctx context.Context) error { return drain(ctx, client.Get(), node, reason, p.Drain) })
}
