package ansible

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"kubestead/api"
	"kubestead/internal/managed"
	"kubestead/internal/managed/reconcile"
	"kubestead/internal/openstack/login"
)

// defaultTimeout is that of the modules that ours replace, in seconds.
const defaultTimeout = 180

// fill turns the task into a resource whose head is already set, through spec, which points into it.
func (t *task) fill(r api.Managed, spec any) error {
	fields := newMap()
	for _, p := range t.module.parameters {
		if p.key != "" {
			put(fields, p.key, t.values.Get(p.name))
		}
	}
	problems, report := decode(fields, spec, true)
	*r.Common() = api.ManagedSpec{Cloud: t.cloudName(), State: t.State, Wait: t.Wait, Timeout: cmp.Or(t.Timeout, new(defaultTimeout))}
	r.Default()
	return append(problems, slices.DeleteFunc(r.Validate(), func(p api.Problem) bool { return report.Spoiled(p.Path) })...).Err()
}

// outcome is a resource before and after a task.
type outcome[T any] struct {
	// before and planned are for the diff. final is what the task made or, in check mode, planned.
	before, planned, final T
	session                *login.Session
}

// reconcileResource is the body of the modules for the managed kinds. In check mode it fails where a run would be refused.
func (t *task) reconcileResource[T reconcile.Subject](ctx context.Context, r api.Managed, spec any) (o outcome[T], _ error) {
	if err := t.fill(r, spec); err != nil {
		return o, err
	}
	set, err := managed.Open(ctx, []managed.Resource{{Managed: r, Locate: func(p api.Problems) api.Problems { return p }}})
	if err != nil {
		return o, err
	}
	var plan *managed.Plan
	if !t.checkMode {
		plan, err = set.Apply(ctx, func(plan *managed.Plan) error { return t.approve(plan.Changes) })
	} else if plan, err = set.Plan(ctx); err == nil {
		err = cmp.Or(t.approve(plan.Changes), plan.Failure())
	}
	if plan != nil {
		t.warn(plan.Warnings...)
	}
	if err != nil {
		return o, err
	}
	result := plan.Results[0].(*reconcile.Outcome[T])
	o = outcome[T]{before: result.Before, planned: result.Expected, final: result.Expected, session: set.Session(r)}
	if !t.checkMode {
		o.final = result.Actual.Get()
	}
	return o, nil
}

// asMap returns the JSON form of a struct, to have its keys renamed or dropped.
func asMap(value any) (fields map[string]any) {
	data, _ := json.Marshal(value) // These are plain data.
	_ = json.Unmarshal(data, &fields)
	return fields
}

// compact drops what is null or empty, which makes a diff short.
func compact(fields map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range fields {
		switch inner := value.(type) {
		case map[string]any:
			if inner = compact(inner); len(inner) > 0 {
				kept[key] = inner
			}
		case []any:
			for i, item := range inner {
				if item, ok := item.(map[string]any); ok {
					inner[i] = compact(item)
				}
			}
			kept[key] = inner
		default:
			if value != nil && value != "" {
				kept[key] = value
			}
		}
	}
	return kept
}
