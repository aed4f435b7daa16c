package cce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/managed/reconcile"
)

// nodeAppears is how long CCE may go on with a call for which its gateway has answered 504.
const nodeAppears = time.Minute

// create returns the node with its job, or without one if the answer was lost.
func (c *Client) create(ctx context.Context, k *cluster, request *Node) (*Node, error) {
	return reconcile.CreateOnce(ctx, nodeAppears,
		func(ctx context.Context) (*Node, error) {
			return c.nodeCall(ctx, http.MethodPost, nodesPath(k), request)
		},
		func(ctx context.Context) (*Node, bool, error) {
			nodes, err := c.nodes(ctx, k)
			if err != nil {
				return nil, false, err
			}
			return reconcile.Find("CCE node", request.Name, nodes)
		})
}

// remove looks first, since it is repeated after a lost answer.
func (c *Client) remove(ctx context.Context, k *cluster, n *Node) (*Node, error) {
	now, err := c.nodeCall(ctx, http.MethodGet, nodePath(k, n), nil)
	if err == nil && !now.deleting() {
		now, err = c.nodeCall(ctx, http.MethodDelete, nodePath(k, n), nil)
	}
	if reconcile.Gone(err) {
		return &Node{Metadata: n.Metadata}, nil
	}
	return now, err
}

// jobEnded gives a Passing error while the node's job runs, and its reason if it failed. A node may have none.
func (c *Client) jobEnded(ctx context.Context, n *Node) error {
	id := n.Status.JobID
	if id == "" {
		return nil
	}
	j, err := c.job(ctx, id)
	switch {
	case reconcile.Gone(err) || j.Status.Phase == "Success":
		return nil
	case err != nil:
		return err
	case j.Status.Phase == "Failed":
		return fmt.Errorf("CCE's job %s failed: %s", id, cmp.Or(strings.Join(j.reasons(), "; "), "it gives no reason"))
	}
	return engine.NotYet("CCE's job %s is %s", id, j.Status.Phase)
}

// built looks once whether a new node is ready.
func (c *Client) built(ctx context.Context, k *cluster, accepted *Node) (*Node, error) {
	if err := c.jobEnded(ctx, accepted); err != nil {
		return nil, err
	}
	n, err := c.nodeCall(ctx, http.MethodGet, nodePath(k, accepted), nil)
	switch {
	case reconcile.Gone(err):
		return nil, errors.New("the node is gone: CCE gave up on it, or someone deleted it")
	case err != nil:
		return nil, err
	case n.failed():
		return nil, fmt.Errorf("the node is %s; CCE's console has the reason", n.Status.Phase)
	case !n.active():
		return nil, engine.NotYet("the node is %s", n.Status.Phase)
	}
	return n, nil
}

// gone looks once whether a node has been deleted.
func (c *Client) gone(ctx context.Context, k *cluster, accepted *Node) (*Node, error) {
	if err := c.jobEnded(ctx, accepted); err != nil {
		return nil, err
	}
	n, err := c.nodeCall(ctx, http.MethodGet, nodePath(k, accepted), nil)
	switch {
	case reconcile.Gone(err):
		return nil, nil
	case err != nil:
		return nil, err
	case n.failed() && accepted.deleting():
		return nil, fmt.Errorf("the deletion failed, and left the node %s", n.Status.Phase)
	}
	return nil, engine.NotYet("the node is %s", n.Status.Phase)
}
