// Package cluster composes the cloud, the nodes and the add-ons into the
// operations that users ask for. Each starts by observing; none keeps any state.
package cluster

import (
	"context"
	"fmt"
	"os"
	"os/user"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/openstack"
)

// Cluster is a handle on a cluster that may or may not exist yet.
type Cluster struct {
	wanted *api.Cluster
	cloud  *openstack.Cloud
	access *access
	bundle *artifacts.Bundle
}

// Open logs in to the cluster's cloud. The caller must Close the result.
func Open(ctx context.Context, wanted *api.Cluster) (*Cluster, error) {
	cloud, err := openstack.Connect(ctx, wanted.Spec.OpenStack)
	if err != nil {
		return nil, err
	}
	return &Cluster{wanted: wanted, cloud: cloud, access: newAccess(wanted.Spec.SSH)}, nil
}

// Close ends every connection.
func (c *Cluster) Close() {
	c.access.close()
	if c.bundle != nil {
		_ = c.bundle.Close()
	}
}

// Name is the cluster's.
func (c *Cluster) Name() string { return c.wanted.Metadata.Name }

// List finds the clusters in a project.
func List(ctx context.Context, where api.OpenStack) ([]openstack.Summary, error) {
	cloud, err := openstack.Connect(ctx, where)
	if err != nil {
		return nil, err
	}
	return cloud.List(ctx)
}

// existing finds what the cluster owns, which must be something.
func (c *Cluster) existing(ctx context.Context) (*openstack.Inventory, error) {
	inventory, err := c.cloud.Inventory(ctx, c.Name())
	if err == nil && inventory.Empty() {
		return nil, c.errAbsent()
	}
	return inventory, err
}

func (c *Cluster) errAbsent() error {
	return fmt.Errorf("the project %s has no cluster %s; `kubestead apply` makes it, and `kubestead list` shows the others", c.cloud.Session.ProjectName, c.Name())
}

// whoAmI names the person at this computer, in locks and in certificates.
func whoAmI() string {
	name := "unknown"
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	computer, _ := os.Hostname() // it is only a label
	return name + "@" + computer
}
