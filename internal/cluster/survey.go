package cluster

import (
	"cmp"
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
	"kubestead/internal/hosts"
	"kubestead/internal/kube"
	"kubestead/internal/kubeclient"
	"kubestead/internal/openstack"
	"kubestead/internal/versions"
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
	// cloud is nil for a cluster of hosts that has no use for one.
	cloud *openstack.Observed
	// exists says that the cluster has a record.
	exists bool
	// cluster is the file, completed from the record. After settle, record is the one that the run is to leave.
	cluster *api.Cluster
	record  facts.Record
	// upgradeFrom is nil unless the stored record has other releases.
	upgradeFrom *versions.Components

	// machines are the servers and then the hosts.
	machines, servers []facts.Machine
	hosts             hosts.Hosts
	hostLinks         map[*hosts.Host]*kube.Link

	// route is nil if there is no way in.
	route *route
	// Each machine is in links or, with the reason, in unknown.
	links   map[string]*kube.Link
	unknown map[string]error
	// silent has the machines that were tried and did not answer.
	silent map[string]bool

	// These are nil if no control-plane node could tell.
	authority *kube.Authority
	client    *kubeclient.Client
	state     *kube.State
	addons    *addons.State
	// apiServers has the verdict on each control-plane node's own.
	apiServers map[string]error
	// Each control-plane node that answered is in etcd or, with the reason, in etcdFailures.
	etcd         map[string]kube.EtcdMember
	etcdFailures map[string]error
	// endpoint is the verdict on the API as a user reaches it.
	endpoint error
}

// observe looks at the cloud and at the file's hosts, which between them have the record.
func (c *Cluster) observe(ctx context.Context) (_ *survey, err error) {
	c.access.closeServers()
	s := &survey{
		hostLinks: map[*hosts.Host]*kube.Link{}, links: map[string]*kube.Link{}, unknown: map[string]error{}, silent: map[string]bool{},
		apiServers: map[string]error{}, etcd: map[string]kube.EtcdMember{}, etcdFailures: map[string]error{},
	}
	spec := &c.wanted.Spec
	c.lookAt(ctx, s, hosts.InFile(spec))
	if spec.OnHosts() {
		s.record, s.exists = s.hosts.Record(c.Name())
	}
	if !spec.OnHosts() || cmp.Or(spec.CloudProvider, s.record.Fixed.CloudProvider) == api.ProviderOpenStack {
		if err := c.connect(ctx); err != nil {
			return nil, err
		}
		if s.cloud, err = c.cloud.Observe(ctx, c.wanted); err != nil {
			return nil, err
		}
	}
	if !spec.OnHosts() {
		s.record, s.exists = s.cloud.Record()
		s.servers = s.cloud.Machines()
	}
	return s, ctx.Err()
}

// surveyGround looks at all but the servers' insides and Kubernetes.
func (c *Cluster) surveyGround(ctx context.Context, scope Scope) (*survey, error) {
	s, err := c.observe(ctx)
	if err != nil {
		return nil, err
	}
	return s, c.settle(s, scope)
}

// locate is surveyGround for a cluster that must exist, and is not to be changed to fit the file.
func (c *Cluster) locate(ctx context.Context) (*survey, error) {
	s, err := c.observe(ctx)
	if err != nil {
		return nil, err
	}
	if !s.exists && (c.wanted.Spec.OnHosts() || s.cloud.Empty()) {
		return nil, c.errAbsent(s)
	}
	c.complete(s)
	return s, nil
}

func (s *survey) apiEndpoint() (_ facts.Endpoint, known bool) {
	if spec := &s.cluster.Spec; spec.OnHosts() {
		endpoint := s.hosts.Endpoint(spec)
		return endpoint, len(endpoint.Hosts()) > 0
	}
	return s.cloud.Endpoint(s.cluster)
}

// surveyNodes looks at the machines and, through them, at Kubernetes.
func (c *Cluster) surveyNodes(ctx context.Context, s *survey) error {
	c.inspectServers(ctx, s)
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
		wg.Go(func() { s.observeEtcd(ctx) })
		s.observeKubernetes(ctx)
		wg.Wait()
	}
	if s.state != nil {
		c.findOtherHosts(ctx, s)
		for _, h := range s.hosts {
			delete(s.unknown, h.Entry.Address) // it may have a name now
		}
		s.listHosts()
	}
	return ctx.Err()
}

func (c *Cluster) inspectServers(ctx context.Context, s *survey) {
	noRoute := errUncontacted
	if s.contacted() {
		var silent string
		s.route, silent, noRoute = c.access.findRoute(ctx, s.cloud.Entrances(), s.servers)
		s.silent[silent] = true
	}

	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(parallelLooks)
	for _, m := range s.servers {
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

// contacted is false for a server that still has its one-time key, and so has nothing of ours on it.
func contacted(m facts.Machine) bool { return m.HostKeys.OneTime == "" }

func (s *survey) contacted() bool { return slices.ContainsFunc(s.servers, contacted) }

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
		s.client, s.state, s.addons = client, state, installed
	}
	return err
}

// runsPods reports whether any pod of cluster DNS is ready.
func (s *survey) runsPods() bool { return s.state != nil && s.state.CoreDNS.Ready > 0 }

// userClient reaches the API as the user would.
func (c *Cluster) userClient(s *survey) (*kubeclient.Client, error) {
	endpoint, ok := s.apiEndpoint()
	if !ok {
		return nil, errors.New("it has no address")
	}
	dial, err := c.access.userDial(&s.cluster.Spec)
	if err != nil {
		return nil, err
	}
	return s.authority.Client(endpoint.ForUsers(), dial)
}

func (c *Cluster) checkEndpoint(ctx context.Context, s *survey) error {
	client, err := c.userClient(s)
	if err != nil {
		return err
	}
	return client.Ready(ctx)
}

// server finds a machine that is one of the cloud's, and not a host.
func (s *survey) server(name string) (_ facts.Machine, found bool) {
	if at := slices.IndexFunc(s.servers, func(m facts.Machine) bool { return m.Name == name }); at >= 0 {
		return s.servers[at], true
	}
	return facts.Machine{}, false
}

// joined says whether a node has been part of the cluster, and yes when unsure.
func (s *survey) joined(name string) bool {
	switch m, _ := s.server(name); {
	case m.Joined:
		return true
	case s.record.CA == "", !contacted(m):
		return false
	case m.Pool == api.ControlPlanePool:
		return true // it may hold etcd's data without being a Node
	}
	return s.record.Served && (s.state == nil || s.state.Nodes[name] != nil)
}

// forgetFounding leaves the survey as it would be had etcd never been started.
func (s *survey) forgetFounding() {
	s.record.CA, s.record.Founders = "", nil
	s.authority, s.client, s.state, s.addons = nil, nil, nil, nil
}

// surveyFinished looks at a cluster that has served, and whose CA can be had.
func (c *Cluster) surveyFinished(ctx context.Context) (*survey, error) {
	s, err := c.locate(ctx)
	if err != nil {
		return nil, err
	}
	if !s.record.Served {
		return nil, c.errUnfinished()
	}
	if err := c.surveyNodes(ctx, s); err != nil {
		return nil, err
	}
	if s.authority == nil {
		return nil, s.errNoAuthority()
	}
	return s, nil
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
