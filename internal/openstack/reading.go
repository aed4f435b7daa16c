package openstack

import (
	"context"

	"golang.org/x/sync/errgroup"

	"kubestead/internal/engine"
)

// retried is engine.Retry for a call with a result.
func retried[T any](ctx context.Context, call func(context.Context) (T, error)) (result T, err error) {
	err = engine.Retry(ctx, func(ctx context.Context) error {
		result, err = call(ctx)
		return err
	})
	return result, err
}

// reading runs reads side by side. The first to fail for good ends the others.
type reading struct {
	*errgroup.Group
	ctx context.Context
}

func startReading(ctx context.Context) reading {
	group, ctx := errgroup.WithContext(ctx)
	return reading{group, ctx}
}

// read starts a read whose result is in place after r.Wait.
func (r reading) read[T any](into *T, get func(context.Context) (T, error)) {
	r.Go(func() (err error) {
		*into, err = retried(r.ctx, get)
		return err
	})
}
