package addons

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kubeclient"
)

const (
	// createdAnnotation tells what kubestead made, and may delete, from what it found and only changed.
	createdAnnotation = "kubestead/created"
	definitionKind    = "CustomResourceDefinition.apiextensions.k8s.io"
	// admissionTime is how long an object waits for its namespace, its kind's definition or a webhook.
	admissionTime = 5 * time.Minute
)

// converge applies the add-on unless the cluster has all of it, as made from these settings.
func (a *addon) converge(ctx context.Context, c *kubeclient.Client) error {
	ledgers, err := readLedgers(ctx, c)
	if err != nil {
		return err
	}
	old, settings := cmp.Or(ledgers[a.name], new(ledger)), facts.Digest(a.settings.Get())
	if old.Settings == settings {
		if _, missing, err := old.inspect(ctx, c); err != nil || len(missing) == 0 {
			return err
		}
	}
	r, err := a.render(ctx, c, old)
	if err != nil {
		return err
	}

	// The ledger comes first, so that no object is forgotten if the run is cut short.
	now := &ledger{Name: a.name, Installed: old.Installed, Chart: r.chart}
	for _, o := range slices.Concat(r.definitions, r.objects) {
		now.Objects = append(now.Objects, kubeclient.RefOf(o))
	}
	now.Dropped = slices.DeleteFunc(slices.Concat(old.Dropped, old.Objects), func(ref kubeclient.Ref) bool { return slices.Contains(now.Objects, ref) })
	if err := now.write(ctx, c); err != nil {
		return err
	}
	if err := r.apply(ctx, c); err != nil {
		return err
	}
	now.Settings, now.Installed = settings, true
	return now.write(ctx, c)
}

func (r *release) apply(ctx context.Context, c *kubeclient.Client) error {
	if r.namespace != "" {
		if err := ensureNamespace(ctx, c, r.namespace); err != nil {
			return err
		}
	}
	if err := applyAll(ctx, c, r.definitions); err != nil {
		return err
	}
	if err := runHooks(ctx, c, r.before); err != nil {
		return err
	}
	if err := applyAll(ctx, c, r.objects); err != nil {
		return err
	}
	return runHooks(ctx, c, r.after)
}

// ensureNamespace leaves one that exists alone: applying it would take away the labels that a manifest gave it.
func ensureNamespace(ctx context.Context, c *kubeclient.Client, name string) error {
	return c.Create(ctx, "/api/v1/namespaces", fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": %s}}`, toJSON(name)))
}

// rank puts what pods need before them, and webhooks after the pods that serve them.
func rank(o *kubeclient.Object) int {
	switch o.GetKind() {
	case "Namespace", "CustomResourceDefinition":
		return 0
	case "DaemonSet", "Deployment", "StatefulSet", "ReplicaSet", "Job", "CronJob", "Pod":
		return 2
	case "APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration":
		return 3
	}
	return 1
}

// applyAll goes on past an object that cannot be applied yet, since a later one may be what it waits for.
func applyAll(ctx context.Context, c *kubeclient.Client, objects []*kubeclient.Object) error {
	pending := slices.SortedStableFunc(slices.Values(objects), func(a, b *kubeclient.Object) int { return rank(a) - rank(b) })
	return engine.Await(ctx, admissionTime, func(ctx context.Context) error {
		var later []*kubeclient.Object
		var cause error
		for _, o := range pending {
			if err := applyOne(ctx, c, o); engine.IsPassing(err) {
				later, cause = append(later, o), cmp.Or(cause, err)
			} else if err != nil {
				return err
			}
		}
		pending = later
		return cause
	})
}

func applyOne(ctx context.Context, c *kubeclient.Client, o *kubeclient.Object) error {
	ref := kubeclient.RefOf(o)
	at, namespaced, err := c.Locate(ctx, ref)
	if err != nil {
		return err
	}
	found, err := c.Metadata(ctx, at)
	if err != nil {
		return fmt.Errorf("%s: %w", ref, err)
	}
	o = o.DeepCopy()
	// A file that `kubectl get` wrote has these, and with them it could never be applied.
	o.SetResourceVersion("")
	o.SetUID("")
	o.SetManagedFields(nil)
	if !namespaced {
		o.SetNamespace("")
	}
	if found == nil || found.Annotations[createdAnnotation] != "" {
		annotations := o.GetAnnotations()
		if annotations == nil {
			annotations = map[string]string{}
		}
		annotations[createdAnnotation] = "true"
		o.SetAnnotations(annotations)
	}
	if err := c.Apply(ctx, at, []byte(toJSON(o.Object))); err != nil {
		return fmt.Errorf("%s: %w", ref, judge(err))
	}
	return nil
}

// judge corrects two verdicts. A missing namespace may be on its way, while a field that
// the kind does not have is reported as a fault of the server's.
func judge(err error) error {
	switch {
	case apierrors.IsNotFound(err):
		return engine.Passing(err)
	case strings.Contains(err.Error(), "failed to create typed patch object"):
		return engine.Final(err)
	}
	return err
}
