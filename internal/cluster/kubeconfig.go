package cluster

import (
	"context"
	"errors"
	"time"

	config "k8s.io/client-go/tools/clientcmd/api"

	"kubestead/api"
	"kubestead/internal/facts"
	"kubestead/internal/kube"
)

// KubeconfigTTL is how long one is valid unless the user says otherwise.
const KubeconfigTTL = 30 * 24 * time.Hour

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

// Kubeconfig is Cluster.Kubeconfig with what the run has at hand. The run must
// have gone past the infrastructure.
func (r *Result) Kubeconfig(ttl time.Duration) (*config.Config, error) {
	return r.authority.Kubeconfig(r.Name, r.API, whoAmI(), ttl)
}
