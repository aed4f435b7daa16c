package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubestead/internal/engine"
	"kubestead/internal/kubeclient"
)

const (
	// cordonAnnotation says why we cordoned a Node, so that a later run can undo that, and leaves alone what a person cordoned.
	cordonAnnotation = "kubestead/cordoned-for"
	// drainedAnnotation says that the drain of a host in maintenance has ended. A cordon shows only that one has begun.
	drainedAnnotation = "kubestead/drained"
)

// The values of cordonAnnotation. An apply uncordons such a node once the reason has passed.
const (
	forUpgrade     = "upgrade"
	forMaintenance = "maintenance"
	forMigration   = "migration"
	forEviction    = "eviction"
)

// cordonNotice is the taint with which a controller manager answers a cordon.
var cordonNotice = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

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
	if err != nil || node == nil {
		return err
	}
	if err := forgetNotice(ctx, c, node); err != nil || node.Spec.Unschedulable && reason != "" {
		return err
	}
	var patch cordonPatch
	patch.Spec.Unschedulable, patch.Metadata.Annotations = true, map[string]*string{cordonAnnotation: nil, drainedAnnotation: nil}
	if reason != "" {
		patch.Metadata.Annotations[cordonAnnotation] = &reason
	}
	return c.Merge(ctx, nodesPath+"/"+name, patch)
}

// forgetNotice removes the answer to an earlier cordon, whose controller manager may have stopped since.
// One that is at work answers again at once. Meanwhile the cordon itself keeps new pods away.
func forgetNotice(ctx context.Context, c *kubeclient.Client, node *corev1.Node) error {
	if !hasTaint(node.Spec.Taints, cordonNotice) {
		return nil
	}
	patch := nodePatch{Metadata: metadataPatch{ResourceVersion: node.ResourceVersion}}
	patch.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&cordonNotice) })
	return c.Merge(ctx, nodesPath+"/"+node.Name, patch)
}

// cordonIsNoticed shows that a controller manager is at work. None may be just after one
// has stopped, and an evicted pod would then stay in its Services and get no successor.
func cordonIsNoticed(ctx context.Context, c *kubeclient.Client, name string) error {
	node, err := c.Find[corev1.Node](ctx, nodesPath+"/"+name)
	if err == nil && node != nil && node.Spec.Unschedulable && !hasTaint(node.Spec.Taints, cordonNotice) {
		return engine.NotYet("its pods stay, since no kube-controller-manager is at work to replace them")
	}
	return err
}

// uncordon undoes a cordon of ours, and no other.
func uncordon(ctx context.Context, c *kubeclient.Client, name string) error {
	node, err := c.Find[corev1.Node](ctx, nodesPath+"/"+name)
	if err != nil || node == nil || node.Annotations[cordonAnnotation]+node.Annotations[drainedAnnotation] == "" {
		return err
	}
	var patch cordonPatch
	patch.Spec.Unschedulable = node.Spec.Unschedulable && node.Annotations[cordonAnnotation] == ""
	patch.Metadata.Annotations = map[string]*string{cordonAnnotation: nil, drainedAnnotation: nil}
	return c.Merge(ctx, nodesPath+"/"+name, patch)
}

func (n *Node) inMaintenance() bool { return n.Host != nil && n.Host.Maintenance }

// planCordon leaves a host in maintenance drained, and any other node without a cordon of ours.
// cordons says that this run gives it one first. The result is nil if there is nothing to do.
func (p *planner) planCordon(n *Node, client clientValue, cordons bool, after ...engine.Need) engine.Need {
	if n.inMaintenance() {
		return p.planMaintenance(n, client, after)
	}
	step := engine.Step{Name: n.Name + ": uncordon", Needs: append(after, client)}
	switch node := p.observed(n); {
	case node == nil && n.Joined && p.State == nil: // the step looks when it runs
	case node == nil:
		return nil
	case node.Annotations[cordonAnnotation] != "":
		step.Changes = engine.Changing(engine.Update, "node", n.Name, "uncordon: it was cordoned for "+node.Annotations[cordonAnnotation])
	case node.Annotations[drainedAnnotation] != "":
		step.Changes = engine.Changing(engine.Update, "node", n.Name, "out of maintenance; a cordon of yours stays")
	case !cordons:
		return nil
	}
	return p.g.Do(step, func(ctx context.Context) error { return uncordon(ctx, client.Get(), n.Name) })
}

func (p *planner) planMaintenance(n *Node, client clientValue, after []engine.Need) engine.Need {
	if node := p.observed(n); node != nil && node.Spec.Unschedulable && node.Annotations[drainedAnnotation] != "" {
		return nil
	}
	step := engine.Step{Name: n.Name + ": drain", Needs: append(after, client), Waits: true}
	if n.Joined {
		step.Changes = engine.Disrupting(engine.Drains, engine.Update, "node", n.Name, "for maintenance")
	}
	return p.g.Do(step, func(ctx context.Context) error {
		if err := drain(ctx, client.Get(), n.Name, forMaintenance, p.Drain); err != nil {
			return err
		}
		return annotate(ctx, client.Get(), nodesPath+"/"+n.Name, drainedAnnotation, "true")
	})
}
