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
	"kubestead/internal/host"
	"kubestead/internal/kube"
	"kubestead/internal/suggest"
)

// Kubeconfig signs a fresh administrator's certificate. It works while the API is down.
func (c *Cluster) Kubeconfig(ctx context.Context, ttl time.Duration) (*config.Config, error) {
	s, err := c.locate(ctx)
	if err != nil {
		return nil, err
	}
	endpoint, addressed := s.apiEndpoint()
	if !s.record.Served || !addressed {
		return nil, c.errUnfinished()
	}
	for _, m := range s.machines {
		if m.Pool != api.ControlPlanePool || !contacted(m) {
			continue
		}
		authority, err := c.authorityOf(ctx, s, m)
		if err == nil {
			return authority.Kubeconfig(c.Name(), endpoint, whoAmI(), ttl)
		}
		s.unknown[m.Name] = err
	}
	return nil, s.errNoAuthority()
}

func (s *survey) errNoAuthority() error {
	failures := []error{errors.New("no control-plane node gave the cluster's CA")}
	for _, m := range s.machines {
		if err := s.unknown[m.Name]; err != nil && m.Pool == api.ControlPlanePool {
			failures = append(failures, fmt.Errorf("%s: %w", m.Name, err))
		}
	}
	return errors.Join(failures...)
}

func (c *Cluster) authorityOf(ctx context.Context, s *survey, m facts.Machine) (*kube.Authority, error) {
	h, err := c.reach(ctx, s, m)
	if err != nil {
		return nil, err
	}
	authority, err := kube.ReadAuthority(ctx, h)
	if err == nil && authority.Fingerprint() != s.record.CA {
		return nil, errors.New("its CA is not the recorded one")
	}
	return authority, err
}

// reach connects to one machine, without looking at the other servers.
func (c *Cluster) reach(ctx context.Context, s *survey, m facts.Machine) (_ *host.Host, err error) {
	if link := s.links[m.Name]; link != nil {
		return link.Host, nil
	}
	if err := s.unknown[m.Name]; err != nil {
		return nil, err
	}
	if s.route == nil {
		if s.route, _, err = c.access.findRoute(ctx, s.cloud.Entrances(), s.servers); err != nil {
			return nil, err
		}
	}
	return s.route.to(m)
}

// Kubeconfig is Cluster.Kubeconfig with what the run has at hand. The run must
// have gone past the infrastructure.
func (r *Result) Kubeconfig(ttl time.Duration) (*config.Config, error) {
	return r.authority.Kubeconfig(r.Name, r.API, whoAmI(), ttl)
}

// ErrNoSuchNode is a mistake in a command's arguments.
var ErrNoSuchNode = errors.New("no such node")

// machineNamed also takes a server's name without the cluster's, and a host's address.
func (c *Cluster) machineNamed(s *survey, node string) (facts.Machine, error) {
	var names []string
	for _, m := range s.machines {
		if m.Name == node || m.Name == c.Name()+"-"+node || m.ID == node {
			return m, nil
		}
		names = append(names, m.Name)
	}
	return facts.Machine{}, fmt.Errorf("%w in %s: %q%s", ErrNoSuchNode, c.Name(), node, suggest.Hint(node, names))
}

// SSH runs a command line on a node, or a shell if it is empty, and returns its exit status.
func (c *Cluster) SSH(ctx context.Context, node, command string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	s, err := c.locate(ctx)
	if err != nil {
		return 0, err
	}
	m, err := c.machineNamed(s, node)
	if err != nil {
		return 0, err
	}
	h, err := c.reach(ctx, s, m)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", m.Name, err)
	}
	return h.Attach(ctx, command, stdin, stdout, stderr)
}
