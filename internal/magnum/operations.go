package magnum

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/managed/reconcile"
)

// Magnum's calls only queue their work. For a moment after one, a new cluster is
// not found, and an old one shows the status that its last operation left.

// action starts an operation on a cluster, and returns the cluster as it was before.
type action func(context.Context, *Cluster) (*Cluster, error)

func (act action) on(cluster *engine.Value[*Cluster]) func(context.Context) (*Cluster, error) {
	return func(ctx context.Context) (*Cluster, error) { return act(ctx, cluster.Get()) }
}

// ending looks once whether an operation is over. It gives a Passing error if not, and a final one if it failed.
type ending func(ctx context.Context, before *Cluster) (*Cluster, error)

func (end ending) await(timeout time.Duration) action {
	return func(ctx context.Context, before *Cluster) (*Cluster, error) {
		return reconcile.Await(ctx, timeout, func(ctx context.Context) (*Cluster, error) { return end(ctx, before) })
	}
}

// effect reports whether an operation shows in the cluster.
type effect func(context.Context, *Cluster) (bool, error)

// settled ends when the cluster is at rest and shows the effect, if one is given.
func (c *Client) settled(shows effect) ending {
	return func(ctx context.Context, before *Cluster) (*Cluster, error) {
		k, err := c.cluster(ctx, before.UUID)
		if err != nil {
			return nil, err
		}
		if inProgress(k.Status) {
			return nil, engine.NotYet("the cluster is %s", k.Status)
		}
		taken := true
		if shows != nil {
			if taken, err = shows(ctx, k); err != nil {
				return nil, err
			}
			// The status that was read may be older than the effect.
			if k, err = c.cluster(ctx, before.UUID); err != nil {
				return nil, err
			}
		}
		switch {
		case inProgress(k.Status) || !taken && k.sameStatus(before):
			return nil, engine.NotYet("the cluster is %s, and the change does not show yet", k.Status)
		case k.failed() || k.Status == "ROLLBACK_COMPLETE":
			return nil, errors.New(k.explanation())
		case !taken:
			return nil, engine.NotYet("the cluster is %s, but without the change", k.Status)
		}
		return k, nil
	}
}

func (c *Cluster) sameStatus(other *Cluster) bool {
	return c.Status == other.Status && reconcile.Value(c.StatusReason) == reconcile.Value(other.StatusReason) &&
		reconcile.Value(c.UpdatedAt) == reconcile.Value(other.UpdatedAt)
}

func (c *Client) hasSize(role string, count int) effect {
	return func(ctx context.Context, k *Cluster) (bool, error) {
		groups, err := c.nodeGroups(ctx, k.UUID)
		group, _ := groups.defaultFor(role)
		return group.NodeCount == count && !inProgress(group.Status), err
	}
}

func (c *Client) gone(ctx context.Context, before *Cluster) (*Cluster, error) {
	k, err := c.cluster(ctx, before.UUID)
	switch {
	case reconcile.Gone(err) || err == nil && k.Status == "DELETE_COMPLETE":
		return nil, nil
	case err != nil:
		return nil, err
	case k.Status == "DELETE_FAILED" && !k.sameStatus(before):
		return nil, errors.New(k.explanation())
	}
	return nil, engine.NotYet("the cluster is %s", k.Status)
}

// clusterAppears is how long a call without an answer may take to get through Magnum's checks and its queue.
const clusterAppears = time.Minute

// create returns once the cluster can be found, even if nobody waits for the rest: until then, a second run would make another.
func (c *Client) create(body fields, template *engine.Value[*Template], timeout time.Duration) action {
	return func(ctx context.Context, _ *Cluster) (*Cluster, error) {
		body, version := maps.Clone(body), baseVersion
		if body["cluster_template_id"] = template.Get().UUID; body["node_count"] == 0 {
			version = noWorkersVersion
		}
		accepted, err := reconcile.CreateOnce(ctx, clusterAppears,
			func(ctx context.Context) (*Cluster, error) {
				return c.write[Cluster](ctx, version, http.MethodPost, "clusters", body)
			},
			func(ctx context.Context) (*Cluster, bool, error) { return c.findCluster(ctx, body["name"].(string)) })
		if err != nil {
			return nil, err
		}
		return reconcile.Await(ctx, timeout, func(ctx context.Context) (*Cluster, error) {
			k, err := c.cluster(ctx, accepted.UUID)
			if reconcile.Gone(err) {
				return nil, engine.NotYet("Magnum has accepted the cluster as %s, but its conductor has not taken it up", accepted.UUID)
			}
			return k, err
		})
	}
}

func (c *Client) upgrade(template *engine.Value[*Template]) action {
	return func(ctx context.Context, k *Cluster) (*Cluster, error) {
		id := template.Get().UUID
		// Magnum refuses a second upgrade during the first.
		if engine.Retried(ctx) {
			if now, err := c.cluster(ctx, k.UUID); err != nil || now.TemplateID == id || inProgress(now.Status) {
				return k, err
			}
		}
		return k, c.at(upgradeVersion).Call(ctx, http.MethodPost, clusterPath(k.UUID)+"/actions/upgrade", fields{"cluster_template": id}, nil)
	}
}

func (c *Client) resize(group nodeGroup, count int) action {
	version := resizeVersion
	if count == 0 {
		version = noWorkersVersion
	}
	return func(ctx context.Context, k *Cluster) (*Cluster, error) {
		return k, c.at(version).Call(ctx, http.MethodPost, clusterPath(k.UUID)+"/actions/resize", fields{"nodegroup": group.Name, "node_count": count}, nil)
	}
}

func (c *Client) remove(ctx context.Context, k *Cluster) (*Cluster, error) {
	if err := c.at(baseVersion).Call(ctx, http.MethodDelete, clusterPath(k.UUID), nil, nil); !reconcile.Gone(err) {
		return k, err
	}
	return k, nil
}
