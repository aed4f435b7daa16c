package addons

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubestead/internal/engine"
	"kubestead/internal/kubeclient"
)

// Helm's annotations on hooks.
const (
	hookAnnotation   = "helm.sh/hook"
	weightAnnotation = "helm.sh/hook-weight"
	policyAnnotation = "helm.sh/hook-delete-policy"
)

// lists reports whether an annotation has the word among others, between commas.
func lists(o *kubeclient.Object, annotation, word string) bool {
	return slices.Contains(strings.Split(strings.ReplaceAll(o.GetAnnotations()[annotation], " ", ""), ","), word)
}

// add sorts one of a chart's objects into the release. Hooks for tests, rollback and deletion are left out.
func (r *release) add(o *kubeclient.Object, installed bool) {
	event := "install"
	if installed {
		event = "upgrade"
	}
	if _, isHook := o.GetAnnotations()[hookAnnotation]; !isHook {
		r.objects = append(r.objects, o)
	}
	if lists(o, hookAnnotation, "pre-"+event) {
		r.before = append(r.before, o)
	}
	if lists(o, hookAnnotation, "post-"+event) {
		r.after = append(r.after, o)
	}
}

// runHooks runs each to its end, in the order of their weights. One that fails is left for the user to look at.
func runHooks(ctx context.Context, c *kubeclient.Client, hooks []*kubeclient.Object) error {
	weight := func(o *kubeclient.Object) int {
		n, _ := strconv.Atoi(o.GetAnnotations()[weightAnnotation]) // 0 without one
		return n
	}
	hooks = slices.SortedStableFunc(slices.Values(hooks), func(a, b *kubeclient.Object) int {
		return cmp.Or(cmp.Compare(weight(a), weight(b)), rank(a)-rank(b), strings.Compare(a.GetName(), b.GetName()))
	})
	for _, hook := range hooks {
		if err := runHook(ctx, c, hook); err != nil {
			return fmt.Errorf("the hook %s: %w", kubeclient.RefOf(hook), err)
		}
	}
	for _, hook := range slices.Backward(hooks) {
		if lists(hook, policyAnnotation, "hook-succeeded") {
			if err := pruneOne(ctx, c, kubeclient.RefOf(hook), nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func runHook(ctx context.Context, c *kubeclient.Client, hook *kubeclient.Object) error {
	ref := kubeclient.RefOf(hook)
	if kind := ref.GroupKind(); kind != "Job.batch" && kind != "Pod" {
		return applyAll(ctx, c, []*kubeclient.Object{hook})
	}
	at, _, err := c.Locate(ctx, ref)
	if err != nil {
		return err
	}
	// One that has run cannot be changed, or run again.
	err = engine.Await(ctx, rolloutTime, func(ctx context.Context) error {
		if found, err := c.Metadata(ctx, at); found == nil || err != nil {
			return err
		}
		return cmp.Or(c.Remove(ctx, at), engine.NotYet("an earlier %s is ending", ref))
	})
	if err != nil {
		return err
	}
	// A Job that is cleared away as it ends would take its failure with it, so it gets that setting once it has succeeded.
	const ttlField = "ttlSecondsAfterFinished"
	ttl, _, _ := unstructured.NestedFieldNoCopy(hook.Object, "spec", ttlField)
	hook = hook.DeepCopy()
	unstructured.RemoveNestedField(hook.Object, "spec", ttlField)
	if err := applyAll(ctx, c, []*kubeclient.Object{hook}); err != nil {
		return err
	}
	return engine.Await(ctx, rolloutTime, func(ctx context.Context) error {
		if err := ended(ctx, c, at, ref); err != nil || ttl == nil {
			return err
		}
		return kubeclient.IgnoreNotFound(c.Merge(ctx, at, map[string]any{"spec": map[string]any{ttlField: ttl}}))
	})
}

// ended gives a Passing error while a Job or a Pod runs, and a final one if it has failed.
func ended(ctx context.Context, c *kubeclient.Client, at string, ref kubeclient.Ref) error {
	found, err := c.Find[struct {
		Status struct {
			Phase      string
			Conditions []struct{ Type, Status string }
		}
	}](ctx, at)
	if found == nil || err != nil { // as in Helm, one that has been deleted counts as done
		return err
	}
	states := []string{found.Status.Phase}
	for _, condition := range found.Status.Conditions {
		if condition.Status == "True" {
			states = append(states, condition.Type)
		}
	}
	switch {
	case slices.Contains(states, "Failed"):
		return fmt.Errorf("it failed; see `kubectl -n %s logs %s/%s`", ref.Namespace, strings.ToLower(ref.Kind), ref.Name)
	case slices.Contains(states, "Complete"), slices.Contains(states, "Succeeded"):
		return nil
	}
	return engine.NotYet("%s runs", ref)
}
