// Package cluster composes the cloud, the nodes and the add-ons into the
// operations that users ask for. Each starts by observing; none keeps any state.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"time"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/openstack"
)

// Cluster is a handle on a cluster that may or may not exist yet.
type Cluster struct {
	wanted *api.Cluster
	// cloud is nil for a cluster of hosts that has no use for one.
	cloud  *openstack.Cloud
	access *access
	bundle *artifacts.Bundle
	// vipsVacantAt is when a knock at the hosts' VIPs last went unanswered.
	vipsVacantAt time.Time
}

// Open logs in to the cloud of a cluster of servers. The caller must Close the result.
func Open(ctx context.Context, wanted *api.Cluster) (*Cluster, error) {
	c := &Cluster{wanted: wanted, access: newAccess(ctx, &wanted.Spec)}
	if wanted.Spec.OnHosts() {
		return c, nil
	}
	return c, c.connect(ctx)
}

// connect logs in to the cloud, once. A cluster of hosts may never need to.
func (c *Cluster) connect(ctx context.Context) (err error) {
	if c.cloud == nil {
		c.cloud, err = openstack.Connect(ctx, c.wanted.Spec.OpenStack)
	}
	return err
}

// TrustNewHostKeys names who decides about a host or a jump host that is not in known_hosts. By default it is refused.
func (c *Cluster) TrustNewHostKeys(trust func(ctx context.Context, name, fingerprint string) (bool, error)) {
	c.access.directory.Trust = trust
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

func (c *Cluster) errUnfinished() error {
	return fmt.Errorf("%s is not finished; run `kubestead apply`", c.Name())
}

func (c *Cluster) errAbsent(s *survey) error {
	if c.wanted.Spec.OnHosts() {
		failures := []error{fmt.Errorf("no host that answers is a node of %s; `kubestead apply` makes it", c.Name())}
		for _, h := range s.hosts {
			if h.Silent != nil {
				failures = append(failures, fmt.Errorf("%s: %w", h, h.Silent))
			}
		}
		return errors.Join(failures...)
	}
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
