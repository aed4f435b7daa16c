package engine

// Need is something that a step can wait for.
type Need interface {
	tasks() []*task
}

// Value is a result that is known now or will be once some steps are done.
type Value[T any] struct {
	from []*task
	get  func() T
}

func (v *Value[T]) tasks() []*task {
	if v == nil {
		return nil
	}
	return v.from
}

// Known wraps a value that needs no step.
func Known[T any](v T) *Value[T] {
	return &Value[T]{get: func() T { return v }}
}

// Derive computes a value from others without a step. Each Get calls compute.
func Derive[T any](compute func() T, from ...Need) *Value[T] {
	return &Value[T]{from: tasksOf(from), get: compute}
}

// Gather turns many values into one.
func Gather[T any](values []*Value[T]) *Value[[]T] {
	needs := make([]Need, len(values))
	for i, v := range values {
		needs[i] = v
	}
	return Derive(func() []T {
		all := make([]T, len(values))
		for i, v := range values {
			all[i] = v.Get()
		}
		return all
	}, needs...)
}

// All is done when each of needs is.
func All(needs ...Need) Need {
	return Derive(func() struct{} { return struct{}{} }, needs...)
}

// Pending reports whether any of needs has a step still to run.
func Pending(needs ...Need) bool {
	for _, t := range tasksOf(needs) {
		select {
		case <-t.done:
		default:
			return true
		}
	}
	return false
}

// Get returns the value. It panics in a step that does not need the value,
// if the value is not ready.
func (v *Value[T]) Get() T {
	value, ok := v.Peek()
	if !ok {
		panic("engine: a step used a value that it does not need")
	}
	return value
}

// Peek returns the value if it is ready, as a Known one is while planning.
func (v *Value[T]) Peek() (value T, ok bool) {
	if Pending(v) {
		return value, false
	}
	return v.get(), true
}

func tasksOf(needs []Need) []*task {
	var all []*task
	for _, n := range needs {
		if n != nil {
			all = append(all, n.tasks()...)
		}
	}
	return all
}
