package addons

import (
	"context"
	"fmt"
	"slices"

	"kubestead/internal/engine"
	"kubestead/internal/kubeclient"
)

// keepAnnotation, with the value keep, saves an object from pruning, as it does under Helm.
const keepAnnotation = "helm.sh/resource-policy"

// holdsData reports whether deleting an object could take users' data with it.
func holdsData(ref kubeclient.Ref) bool {
	return slices.Contains([]string{"Namespace", "PersistentVolume", "PersistentVolumeClaim", definitionKind}, ref.GroupKind())
}

// prune deletes what add-ons have dropped, and all of those that are not wanted. It runs
// once the wanted ones are applied, so an object that has moved between two is not touched.
func prune(ctx context.Context, c *kubeclient.Client, wanted []string) error {
	ledgers, err := readLedgers(ctx, c)
	if err != nil {
		return err
	}
	var inUse []kubeclient.Ref
	for name, l := range ledgers {
		if slices.Contains(wanted, name) {
			inUse = append(inUse, l.Objects...)
		}
	}
	for name, l := range ledgers {
		unwanted := !slices.Contains(wanted, name)
		if unwanted {
			// Should the run stop here and the add-on come back, it is applied again.
			l.Settings, l.Objects, l.Dropped = "", nil, slices.Concat(l.Dropped, l.Objects)
			if err := l.write(ctx, c); err != nil {
				return err
			}
		}
		for _, ref := range slices.Backward(l.Dropped) {
			if err := pruneOne(ctx, c, ref, inUse); err != nil {
				return fmt.Errorf("%s: %s: %w", name, ref, err)
			}
		}
		if unwanted {
			err = c.Remove(ctx, ledgerPath(name))
		} else if len(l.Dropped) > 0 {
			l.Dropped = nil
			err = l.write(ctx, c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func pruneOne(ctx context.Context, c *kubeclient.Client, ref kubeclient.Ref, inUse []kubeclient.Ref) error {
	at, found, err := look(ctx, c, ref)
	if found == nil || err != nil {
		return err
	}
	same := func(other kubeclient.Ref) bool {
		if found.Namespace == "" { // its kind has none, whatever a manifest says
			other.Namespace = ref.Namespace
		}
		return ref.Same(other)
	}
	switch {
	case slices.ContainsFunc(inUse, same):
		return nil
	case holdsData(ref) || found.Annotations[keepAnnotation] == "keep" || found.Annotations[createdAnnotation] == "":
		engine.Report(ctx, "keeping %s", ref)
		return nil
	}
	engine.Report(ctx, "deleting %s", ref)
	return c.Remove(ctx, at)
}
