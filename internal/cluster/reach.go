package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	config "k8s.io/client-go/tools/clientcmd/api"

	"kubestead/api"
	"kubestead/internal/facts"
	"kubestead/internal/kube"
	"kubestead/internal/suggest"
)

// Kubeconfig signs a fresh administrator's certificate. It works while the API is down.
func (c *Cluster) Kubeconfig(ctx context.Context, ttl time.Duration) (*config.Config, error) {
	inventory, err := c.existing(ctx)
	if err != nil {
		return nil, err
	}
	record, _ := inventory.Record()
	settled := *c.wanted
	settled.Spec.API.LoadBalancer = record.Fixed.LoadBalancer
	endpoint, addressed := inventory.Endpoint(&settled)
	if !record.Served || !addressed {
		return nil, fmt.Errorf("%s is not finished; run `kubestead apply`", c.Name())
	}
	route, _, err := c.access.findRoute(ctx, inventory.Entrances(), inventory.Machines())
	if err != nil {
		return nil, err
	}
	failures := []error{errors.New("no control-plane node gave the cluster's CA")}
	for _, m := range inventory.Machines() {
		if m.Pool != api.ControlPlanePool || m.HostKeys.OneTime != "" {
			continue
		}
		authority, err := route.authorityOf(ctx, m, record)
		if err == nil {
			return authority.Kubeconfig(c.Name(), endpoint, whoAmI(), ttl)
		}
		failures = append(failures, fmt.Errorf("%s: %w", m.Name, err))
	}
	return nil, errors.Join(failures...)
}

func (r *route) authorityOf(ctx context.Context, m facts.Machine, record facts.Record) (*kube.Authority, error) {
	h, err := r.to(m)
	if err != nil {
		return nil, err
	}
	authority, err := kube.ReadAuthority(ctx, h)
	if err == nil && authority.Fingerprint() != record.CA {
		return nil, errors.New("its CA is not the recorded one")
	}
	return authority, err
}

// Kubeconfig is Cluster.Kubeconfig with what the run has at hand. The run must
// have gone past the infrastructure.
func (r *Result) Kubeconfig(ttl time.Duration) (*config.Config, error) {
	return r.authority.Kubeconfig(r.Name, r.API, whoAmI(), ttl)
}

// ErrNoSuchNode is a mistake in a command's arguments.
var ErrNoSuchNode = errors.New("no such node")

// SSH runs a command line on a node, or a shell if it is empty, and returns its
// exit status. The node's name may be given without the cluster's.
func (c *Cluster) SSH(ctx context.Context, node, command string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	inventory, err := c.existing(ctx)
	if err != nil {
		return 0, err
	}
	var names []string
	for _, m := range inventory.Machines() {
		if m.Name != node && m.Name != c.Name()+"-"+node {
			names = append(names, m.Name)
			continue
		}
		route, _, err := c.access.findRoute(ctx, inventory.Entrances(), inventory.Machines())
		if err != nil {
			return 0, err
		}
		h, err := route.to(m)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", m.Name, err)
		}
		return h.Attach(ctx, command, stdin, stdout, stderr)
	}
	return 0, fmt.Errorf("%w in %s: %q%s", ErrNoSuchNode, c.Name(), node, suggest.Hint(node, names))
}
