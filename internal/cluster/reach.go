package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"

	"kubestead/internal/facts"
	"kubestead/internal/host"
	"kubestead/internal/suggest"
)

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
