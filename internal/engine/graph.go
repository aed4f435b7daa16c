// Package engine runs a graph of steps. It knows neither clouds nor Kubernetes.
//
// Planning adds steps to a Graph and does nothing else. A step hands its result
// to later steps as a typed Value, and what exists already is a Known value, so
// the code that uses a value does not care which it is.
package engine

import (
	"context"
	"slices"
	"time"
)

// Step describes one piece of work.
type Step struct {
	// Name is shown while the step runs and starts its errors, as in
	// "demo-cp-1: install".
	Name string
	// Changes are what the plan shows. Steps that only connect or check have none.
	Changes []Change
	// Needs must be done first. Nil entries are ignored.
	Needs []Need
	// Waits marks a step that mostly waits, which does not count against the
	// limit on parallel work.
	Waits bool
}

// Graph is a plan. A step can only need steps added before it, so there are no cycles.
type Graph struct {
	tasks []*task
}

type task struct {
	Step
	needs []*task
	run   func(context.Context) error
	done  chan struct{} // closed on success
	id    int
	ended time.Time
}

// Add plans a step that yields a value. The runner calls run again after a
// Passing error, so it must be safe to repeat.
func (g *Graph) Add[T any](s Step, run func(context.Context) (T, error)) *Value[T] {
	var result T
	t := &task{Step: s, needs: tasksOf(s.Needs), done: make(chan struct{}), id: len(g.tasks) + 1}
	t.run = func(ctx context.Context) (err error) {
		result, err = run(ctx)
		return err
	}
	g.tasks = append(g.tasks, t)
	return &Value[T]{from: []*task{t}, get: func() T { return result }}
}

// Do plans a step that yields nothing.
func (g *Graph) Do(s Step, run func(context.Context) error) Need {
	return g.Add(s, func(ctx context.Context) (struct{}, error) { return struct{}{}, run(ctx) })
}

// Changes lists what running the graph would change, in the order of planning.
func (g *Graph) Changes() []Change {
	changes := []Change{}
	for _, t := range g.tasks {
		changes = append(changes, t.Changes...)
	}
	return changes
}

// Len counts the steps.
func (g *Graph) Len() int { return len(g.tasks) }

// SoFar is a graph of the steps that have been added until now. Only one of the two may run.
func (g *Graph) SoFar() *Graph { return &Graph{tasks: slices.Clone(g.tasks)} }

// Planned is done when all the steps that have been added until now are.
func (g *Graph) Planned() Need { return &Value[struct{}]{from: slices.Clone(g.tasks)} }
