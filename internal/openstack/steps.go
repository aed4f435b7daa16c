package openstack

import (
	"context"
	"fmt"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// The kinds of object in a plan's changes.
const (
	kindNetwork     = "network"
	kindSubnet      = "subnet"
	kindRouter      = "router"
	kindPort        = "port"
	kindFloatingIP  = "floating-ip"
	kindGroup       = "security-group"
	kindServer      = "server"
	kindServerGroup = "server-group"
	kindVolume      = "volume"
	kindBalancer    = "load-balancer"
	kindRecord      = "record"
	kindLock        = "lock"
)

// stepTo is a step that makes one harmless change.
func stepTo(action engine.Action, kind, name, detail string, needs ...engine.Need) engine.Step {
	return engine.Step{
		Name: fmt.Sprintf("%s: %s %s", name, action, kind), Changes: engine.Changing(action, kind, name, detail), Needs: needs,
	}
}

// waitTo is a step that changes nothing.
func waitTo(name, what string, needs ...engine.Need) engine.Step {
	return engine.Step{Name: name + ": " + what, Needs: needs, Waits: true}
}

// creation says how to make one marked object.
type creation[T rest.Object] struct {
	step     engine.Step
	in       rest.Collection[T]
	resource string
	costs    map[quota]int
	// call is given the object's name and mark.
	call func(context.Context, rest.Header) (T, error)
}

// posting is the call of most creations.
func posting[T any](in rest.Collection[T], object func(rest.Header) T) func(context.Context, rest.Header) (T, error) {
	return func(ctx context.Context, head rest.Header) (T, error) { return in.Create(ctx, object(head)) }
}

// ensure keeps the object that the cluster has for a resource, or else plans its creation.
func (p *planner) ensure[T rest.Object](have marked[T], c creation[T]) *engine.Value[T] {
	if object, ok := have.get(c.resource); ok {
		p.sweeper.spare(object)
		return engine.Known(object)
	}
	return p.create(c)
}

// create plans a creation. A call that failed may have taken effect, so a retry looks first.
func (p *planner) create[T rest.Object](c creation[T]) *engine.Value[T] {
	for q, amount := range c.costs {
		p.needed[q] += amount
	}
	return p.g.Add(c.step, func(ctx context.Context) (object T, _ error) {
		if engine.Retried(ctx) {
			all, err := c.in.List(ctx)
			if made, ok := p.Cloud.ownedBy(p.name, all).get(c.resource); ok || err != nil {
				return made, err
			}
		}
		return c.call(ctx, rest.Header{Name: c.step.Changes[0].Name, Description: p.markFor(c.resource)})
	})
}

func creating[T any](in rest.Collection[T], object T) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := in.Create(ctx, object)
		return err
	}
}

func updating[T any](in rest.Collection[T], id string, fields rest.Fields) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := in.Update(ctx, id, fields)
		return err
	}
}
