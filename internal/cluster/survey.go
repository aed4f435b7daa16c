package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"kubestead/api"
	"kubestead/internal/addons"
	"kubestead/internal/facts"
	"kubestead/internal/kube"
	"kubestead/internal/kubeclient"
	"kubestead/internal/openstack"
)

const (
	// lookTime bounds each look at a node or an API server, which is never retried: silence is an answer.
	lookTime = 20 * time.Second
	// sshd drops logins when more than ten are under way, and a gateway opens only so many tunnels at once.
	parallelLooks = 32
)

var errUncontacted = errors.New("it has not been set up")

// survey is everything that was observed of a cluster, at one time.
type survey struct {
	cloud *openstack.Observed
	// cluster is the file, completed from record.
	cluster  *api.Cluster
	record   facts.Record
	machines []facts.Machine

	// route is nil if there is no way in.
	route *route
	// Each machine is in links or, with the reason, in unknown.
	links   map[string]*kube.Link
	unknown map[string]error
	// silent has the machines that were tried and did not answer.
	silent map[string]bool

	// These are nil if no control-plane node could tell.
	authority *kube.Authority
	state     *kube.State
	addons    *addons.State
	// apiServers has the verdict on each control-plane node's own.
	apiServers map[string]error
	// endpoint is the verdict on the API as a user reaches it.
	endpoint error
}

// surveyCloud looks at the cloud alone.
func (c *Cluster) surveyCloud(ctx context.Context) (*survey, error) {
	observed, err := c.cloud.Observe(ctx, c.wanted)
	if err != nil {
		return nil, err
	}
	s := &survey{
		cloud: observed, machines: observed.Machines(),
		links: map[string]*kube.Link{}, unknown: map[string]error{}, silent: map[string]bool{}, apiServers: map[string]error{},
	}
	s.cluster, s.record, err = c.settle(observed)
	return s, err
}

// surveyNodes looks at the machines and, through them, at Kubernetes.
func (c *Cluster) surveyNodes(ctx context.Context, s *survey) error {
	c.inspectMachines(ctx, s)
	s.endpoint = errors.New("no control-plane node with the cluster's CA answers")
	for _, link := range s.controlPlane() {
		if s.authority == nil && s.record.CA != "" && link.State.CA == s.record.CA {
			var err error
			if s.authority, err = kube.ReadAuthority(ctx, link.Host); err != nil {
				return fmt.Errorf("%s: %w", link.Machine.Name, err)
			}
		}
	}
	if s.authority != nil {
		var wg sync.WaitGroup
		wg.Go(func() { s.endpoint = c.checkEndpoint(ctx, s) })
		s.observeKubernetes(ctx)
		wg.Wait()
	}
	return ctx.Err()
}

func (c *Cluster) inspectMachines(ctx context.Context, s *survey) {
	// A machine that still has its one-time key has nothing of ours on it.
	contacted := func(m facts.Machine) bool { return m.HostKeys.OneTime == "" }
	noRoute := errUncontacted
	if slices.ContainsFunc(s.machines, contacted) {
		var silent string
		s.route, silent, noRoute = c.access.findRoute(ctx, s.cloud.Entrances(), s.machines)
		s.silent[silent] = true
	}

	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(parallelLooks)
	for _, m := range s.machines {
		group.Go(func() error {
			var link *kube.Link
			err, tried := noRoute, s.route != nil && contacted(m)
			if tried {
				link, err = s.route.inspect(ctx, m)
			} else if !contacted(m) {
				err = errUncontacted
			}
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				s.links[m.Name] = link
				return nil
			}
			s.unknown[m.Name] = err
			s.silent[m.Name] = s.silent[m.Name] || tried && m.Down == ""
			return nil
		})
	}
	_ = group.Wait() // each failure is a fact about its machine
}

func (r *route) inspect(ctx context.Context, m facts.Machine) (*kube.Link, error) {
	h, err := r.to(m)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lookTime)
	defer cancel()
	return kube.Inspect(ctx, m, h)
}

// controlPlane lists its nodes that have answered.
func (s *survey) controlPlane() []*kube.Link {
	var links []*kube.Link
	for _, m := range s.machines {
		if link := s.links[m.Name]; link != nil && m.Pool == api.ControlPlanePool {
			links = append(links, link)
		}
	}
	return links
}

// observeKubernetes asks every API server whether it is ready, and the first that is for the rest.
func (s *survey) observeKubernetes(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lookTime)
	defer cancel()
	var mu sync.Mutex
	var wg sync.WaitGroup
	for _, link := range s.controlPlane() {
		wg.Go(func() {
			client, err := link.LocalAPI(s.authority, s.cluster.Spec.API.BackendPort)
			if err == nil {
				err = client.Ready(ctx)
			}
			mu.Lock()
			defer mu.Unlock()
			if err == nil && s.state == nil {
				err = s.observeThrough(ctx, client)
			}
			s.apiServers[link.Machine.Name] = err
		})
	}
	wg.Wait()
}

func (s *survey) observeThrough(ctx context.Context, client *kubeclient.Client) error {
	state, err := kube.Observe(ctx, client)
	if err != nil {
		return err
	}
	installed, err := addons.Observe(ctx, client)
	if err == nil {
		s.state, s.addons = state, installed
	}
	return err
}

func (c *Cluster) checkEndpoint(ctx context.Context, s *survey) error {
	endpoint, ok := s.cloud.Endpoint(s.cluster)
	if !ok {
		return errors.New("it has no address")
	}
	dial, err := c.access.userDial(&s.cluster.Spec)
	if err != nil {
		return err
	}
	client, err := s.authority.Client(endpoint.ForUsers(), dial)
	if err != nil {
		return err
	}
	return client.Ready(ctx)
}

// joined says whether a node has been part of the cluster, and yes when unsure.
func (s *survey) joined(name string) bool {
	at := slices.IndexFunc(s.machines, func(m facts.Machine) bool { return m.Name == name })
	switch {
	case at >= 0 && s.machines[at].Joined:
		return true
	case s.record.CA == "", at >= 0 && s.machines[at].HostKeys.OneTime != "":
		return false
	case at >= 0 && s.machines[at].Pool == api.ControlPlanePool:
		return true // it may hold etcd's data without being a Node
	}
	return s.state == nil || s.state.Nodes[name] != nil
}
