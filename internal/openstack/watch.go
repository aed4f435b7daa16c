package openstack

import (
	"context"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// restPerObject spaces the polls of a long list, so that the load on the cloud does not grow with the cluster.
const restPerObject = time.Millisecond

// watch polls a collection once for all the steps that wait on its objects.
type watch[T rest.Object] struct {
	in     rest.Collection[T]
	poller *engine.Poller[map[string]T]
}

func newWatch[T rest.Object](c *Cloud, in rest.Collection[T]) watch[T] {
	var rested time.Time
	return watch[T]{in, engine.NewPoller(c.pollEvery, func(ctx context.Context) (map[string]T, error) {
		if err := engine.Sleep(ctx, time.Until(rested)); err != nil {
			return nil, err
		}
		all, err := in.List(ctx)
		rested = time.Now().Add(time.Duration(len(all)) * restPerObject)
		return indexByID(all), err
	})}
}

// latest finds an object in the next poll, and asks for it alone only if it is not there.
func (w watch[T]) latest(ctx context.Context, id string) (T, error) {
	all, err := w.poller.Next(ctx)
	if object, ok := all[id]; ok || err != nil {
		return object, err
	}
	return w.in.Get(ctx, id)
}

// awaitGone polls until the list lacks the object. While it is there, meanwhile says why, and may push it along.
func (w watch[T]) awaitGone(ctx context.Context, id string, meanwhile func(context.Context, T) error) error {
	return engine.Await(ctx, deleteTimeout, func(ctx context.Context) error {
		all, err := w.poller.Next(ctx)
		if current, listed := all[id]; listed {
			return meanwhile(ctx, current)
		}
		return err
	})
}

// detailsEvery is how many polls of a server that keeps a step waiting pass between two looks at its details.
const detailsEvery = 10

// serverWatch polls servers mostly by their IDs alone. For their details Nova
// asks Neutron, which is at its busiest just when servers come and go.
type serverWatch struct{ ids, details watch[rest.Server] }

// watchServers watches those servers of a collection that pass a filter.
func watchServers(c *Cloud, all, filtered rest.Collection[rest.Server]) serverWatch {
	return serverWatch{ids: newWatch(c, filtered.WithoutDetails()), details: newWatch(c, all)}
}

// follow returns a function that polls whether a server still passes the filter, and gives the last details that it has read.
func (w serverWatch) follow(known rest.Server) func(context.Context) (_ rest.Server, listed bool, _ error) {
	polls := 0
	return func(ctx context.Context) (rest.Server, bool, error) {
		all, err := w.ids.poller.Next(ctx)
		_, listed := all[known.ID]
		if polls++; listed && polls%detailsEvery == 0 {
			all, err = w.details.poller.Next(ctx)
			if current, ok := all[known.ID]; ok {
				known = current
			}
		}
		return known, listed, err
	}
}
