package openstack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
	"kubestead/internal/versions"
	"kubestead/sandbox/cloudsim"
)

const testKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl test"

// world is a cloud, and the user who works with it.
type world struct {
	*testing.T
	*Cloud
	// sim is nil on a real cloud.
	sim *cloudsim.Cloud
	dir string
	// demo is the name of the cluster under test. All else that a test makes has it in its name.
	demo   string
	offer  Offer
	joined []string
	silent []string
	// refresh is apply's --refresh.
	refresh bool
	// options are the rest of a plan's.
	options PlanOptions
	// tamper changes what was observed, for states that the simulator cannot be put in.
	tamper func(*Observed)
	// ctx, if set, stands in for the test's.
	ctx context.Context
}

func (w *world) Context() context.Context {
	if w.ctx != nil {
		return w.ctx
	}
	return w.T.Context()
}

// inBubble is a simulated cloud for synctest: it has no socket, and is polled at the product's own pace.
func inBubble(t *testing.T, opts cloudsim.Options) *world {
	w := &world{T: t, sim: cloudsim.New(opts), dir: t.TempDir(), demo: "demo"}
	w.ctx = through(t.Context(), w.sim)
	w.check(os.WriteFile(filepath.Join(w.dir, "clouds.yaml"), w.sim.CloudsYAML("http://127.0.0.1"), 0o600))
	w.Cloud = must(w.tryLogIn("sandbox"))
	w.offer = must(w.Offer(w.ctx))
	return w
}

// through sends the calls of the logins under ctx to a transport.
func through(ctx context.Context, transport http.RoundTripper) context.Context {
	return login.WithCaller(ctx, login.Caller{Wrap: func(http.RoundTripper) http.RoundTripper { return transport }})
}

func simulated(t *testing.T, opts cloudsim.Options) *world {
	t.Parallel()
	w := &world{T: t, sim: cloudsim.New(opts), dir: t.TempDir(), demo: "demo"}
	server := httptest.NewServer(w.sim)
	t.Cleanup(server.Close)
	w.check(os.WriteFile(filepath.Join(w.dir, "clouds.yaml"), w.sim.CloudsYAML(server.URL), 0o600))
	w.Cloud = w.logIn("sandbox")
	w.offer = must(w.Offer(t.Context()))
	return w
}

// anyCloud is the real cloud that KUBESTEAD_TEST_CLOUD names, and else a simulated one.
func anyCloud(t *testing.T, opts cloudsim.Options) *world {
	name := os.Getenv("KUBESTEAD_TEST_CLOUD")
	if name == "" {
		return simulated(t, opts)
	}
	t.Parallel()
	w := &world{T: t, demo: "kt" + strings.ToLower(rand.Text()[:6])}
	w.Cloud = must(Connect(t.Context(), api.OpenStack{Cloud: name}))
	w.offer = must(w.Offer(t.Context()))
	return w
}

func (w *world) tryLogIn(entry string) (*Cloud, error) {
	return connect(w.Context(), login.Request{Cloud: entry, Environ: []string{}, Dirs: []string{w.dir}}, "")
}

func (w *world) logIn(entry string) *Cloud {
	c := must(w.tryLogIn(entry))
	c.pollEvery = 10 * time.Millisecond
	return c
}

// must is for the calls that only set a test up.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (w *world) contains(got any, wants ...string) {
	w.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			w.Errorf("%q is missing from:\n%v", want, got)
		}
	}
}

// file is a cluster of one control plane and one worker behind a VIP.
func (w *world) file() *api.Cluster {
	flavor, _ := first(w.offer.Flavors, func(f Flavor) bool { return !f.NeedsVolume })
	machines := api.Machines{Count: 1, Flavor: flavor.Name}
	return &api.Cluster{APIVersion: api.Version, Kind: api.KindCluster, Metadata: api.Metadata{Name: w.demo}, Spec: api.Spec{
		API:          api.API{LoadBalancer: api.BalancerVIP},
		OpenStack:    api.OpenStack{Image: w.offer.Images[0].Name, ExternalNetwork: w.offer.ExternalNetworks[0].Name},
		ControlPlane: machines, Pools: []api.Pool{{Name: "workers", Machines: machines}},
	}}
}

// plan does what the cluster package does, on a copy of the file.
func (w *world) plan(file *api.Cluster) (*engine.Graph, *Infrastructure, error) {
	w.Helper()
	cluster := *file
	cluster.Spec.Pools = slices.Clone(file.Spec.Pools)
	cluster.Default()
	o, err := w.Observe(w.Context(), &cluster)
	if err != nil {
		return nil, nil, err
	}
	if w.tamper != nil {
		w.tamper(o)
	}
	o.Settle(&cluster)
	cluster.Default()
	w.check(cluster.Validate().Err())
	g, spec := &engine.Graph{}, cluster.Spec
	opts := w.options
	opts.Record.UID, opts.Record.Components = "1", versions.Newest()
	opts.Record.Fixed = facts.Fixed{Machines: spec.Network.Machines, LoadBalancer: spec.API.LoadBalancer, Port: spec.API.Port}
	opts.AuthorizedKeys, opts.Refresh = []string{testKey}, w.refresh
	opts.Joined = func(node string) bool { return slices.Contains(w.joined, node) }
	opts.Unreachable = func(node string) bool { return slices.Contains(w.silent, node) }
	infra, err := w.Plan(g, &cluster, o, opts)
	return g, infra, err
}

func (w *world) tryApply(file *api.Cluster) (*Infrastructure, error) {
	w.Helper()
	g, infra, err := w.plan(file)
	if err != nil {
		return nil, err
	}
	return infra, w.run(w.Context(), file.Metadata.Name, g)
}

func (w *world) run(ctx context.Context, name string, g *engine.Graph) error {
	return engine.WithLock(ctx, w.Lock(name), "test", false, func(ctx context.Context) error { return g.Run(ctx, 16) })
}

// apply also checks that nothing is left to do.
func (w *world) apply(file *api.Cluster) *Infrastructure {
	w.Helper()
	infra, err := w.tryApply(file)
	w.check(err)
	g, again, err := w.plan(file)
	w.check(err)
	if g.Len() > 0 || len(again.Quota) > 0 {
		w.Fatalf("the second plan has %d steps: %v, and needs %v", g.Len(), g.Changes(), again.Quota)
	}
	return infra
}

// changes is a plan in words.
func (w *world) changes(file *api.Cluster) []string {
	w.Helper()
	g, _, err := w.plan(file)
	w.check(err)
	return each(g.Changes(), func(c engine.Change) string { return fmt.Sprintf("%s %s %s", c.Action, c.Kind, c.Name) })
}

// refusal is the text of all that preflight finds.
func (w *world) refusal(file *api.Cluster) string {
	w.Helper()
	_, _, err := w.plan(file)
	_, refused := errors.AsType[engine.Refusal](err)
	if _, hasProblems := errors.AsType[api.Problems](err); !refused || !hasProblems {
		w.Fatalf("got %v, want a refusal with problems", err)
	}
	return err.Error()
}

func (w *world) destroy(name string) error {
	ctx := context.WithoutCancel(w.Context()) // it also runs as a clean-up
	inv, err := w.Inventory(ctx, name)
	if err != nil || inv.Empty() && len(inv.locks) == 0 {
		return err
	}
	g := &engine.Graph{}
	w.PlanTeardown(g, inv, TeardownOptions{})
	return w.run(ctx, name, g)
}

func (w *world) inventory() *Inventory { return must(w.Inventory(w.Context(), w.demo)) }

// join does to the cloud what bringing Kubernetes up does.
func (w *world) join() {
	inv := w.inventory()
	record, _ := inv.Record()
	record.CA, record.Served = "0123456789abcdef0123456789abcdef", true
	for _, m := range inv.Machines() {
		w.check(w.MarkJoined(w.Context(), m.ID))
		w.joined = append(w.joined, m.Name)
		if m.Pool == api.ControlPlanePool {
			record.Founders = append(record.Founders, len(record.Founders)+1)
		}
	}
	w.check(w.SaveRecord(w.Context(), w.demo, record))
}

// contents lists all in the project. On a real cloud, which others may be using, it lists what bears this test's name.
func (w *world) contents() []string {
	p := must(w.readProject(w.Context()))
	all := each(p.heads(), func(h rest.Header) string { return fmt.Sprintf("%s %q %q", h.ID, h.Name, h.Description) })
	slices.Sort(all)
	return filter(all, func(line string) bool { return w.sim != nil || strings.Contains(line, w.demo) })
}

func (w *world) unchanged(before []string) {
	w.Helper()
	if after := w.contents(); !slices.Equal(before, after) {
		w.Errorf("the project has changed:\n left: %s\n lost: %s", joined(without(after, before)), joined(without(before, after)))
	}
}

// add makes something of the user's, for as long as the test runs.
func (w *world) add[T rest.Object](in rest.Collection[T], object T) T {
	w.Helper()
	made, err := in.Create(w.Context(), object)
	w.check(err)
	w.Cleanup(func() {
		if w.sim == nil {
			w.check(engine.Retry(context.Background(), func(ctx context.Context) error { return remove(ctx, in, made.Head().ID) }))
		}
	})
	return made
}

func (w *world) head(name string) rest.Header { return rest.Header{Name: w.demo + "-" + name} }

// addSubnet makes a subnet with DHCP whose first 19 addresses are outside its allocation pool.
func (w *world) addSubnet(network rest.Network, name, cidr string) rest.Subnet {
	r := netip.MustParsePrefix(cidr)
	pool := rest.Range{Start: r.Addr(), End: lastHost(r)}
	for range 20 {
		pool.Start = pool.Start.Next()
	}
	subnet := rest.Subnet{Header: w.head(name), NetworkID: network.ID, CIDR: r, IPVersion: 4, DHCP: true, Pools: []rest.Range{pool}}
	if r.Addr().Is6() {
		subnet.IPVersion, subnet.AddressMode, subnet.RAMode = 6, "slaac", "slaac"
	}
	return w.add(w.api.Subnets, subnet)
}

func (w *world) addNetwork(name, cidr string) rest.Subnet {
	return w.addSubnet(w.add(w.api.Networks, rest.Network{Header: w.head(name)}), name, cidr)
}

func (w *world) addRouter(subnets ...rest.Subnet) rest.Router {
	router := w.add(w.api.Routers, rest.Router{Header: w.head("theirs"), Gateway: rest.Gateway{NetworkID: w.offer.ExternalNetworks[0].ID}})
	for _, subnet := range subnets {
		w.check(w.api.AddInterface(w.Context(), router.ID, subnet.ID))
		w.Cleanup(func() {
			if w.sim == nil {
				w.check(w.api.RemoveInterface(context.Background(), router.ID, subnet.ID))
			}
		})
	}
	return router
}

func (w *world) addFloatingIP() rest.FloatingIP {
	return w.add(w.api.FloatingIPs, rest.FloatingIP{Description: w.demo + ", but the user's", NetworkID: w.offer.ExternalNetworks[0].ID})
}

// call makes one that the product has no need of.
func (w *world) call(as *Cloud, service login.Service, method, path string, body, result any) {
	w.Helper()
	client := must(as.Session.Client(service))
	if service == login.Compute {
		client.Microversion = "2.61"
	}
	_, err := client.Request(w.Context(), method, client.ServiceURL(path), &gophercloud.RequestOpts{ //nolint:bodyclose // gophercloud closes it
		JSONBody: body, JSONResponse: result, OkCodes: []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent},
	})
	w.check(err)
}

func (w *world) setQuota(service login.Service, key string, limit int) {
	w.Helper()
	path, wrapper := "os-quota-sets/", "quota_set"
	switch service {
	case login.Network:
		path, wrapper = "quotas/", "quota"
	case login.LoadBalancer:
		path, wrapper = "lbaas/quotas/", "quota"
	}
	w.call(w.logIn("sandbox-admin"), service, http.MethodPut, path+w.api.ProjectID, rest.Fields{wrapper: rest.Fields{key: limit}}, nil)
}

// one is the cluster's object for a resource.
func (w *world) one[T rest.Object](among marked[T], resource string) T {
	w.Helper()
	if len(among[resource]) != 1 {
		w.Fatalf("the cluster has %d of %s, want one", len(among[resource]), resource)
	}
	return among[resource][0]
}

// writes are the calls so far that could change something, but for logins.
func (w *world) writes() []cloudsim.Call {
	return filter(w.sim.Calls(), func(c cloudsim.Call) bool { return c.Method != http.MethodGet && c.Service != cloudsim.Identity })
}

func addrs(texts ...string) []netip.Addr      { return each(texts, netip.MustParseAddr) }
func prefixes(texts ...string) []netip.Prefix { return each(texts, netip.MustParsePrefix) }

func nodeNames(infra *Infrastructure) []string {
	return each(infra.Nodes, func(n Node) string { return n.Name })
}

func awaitStatus[T any](w *world, in rest.Collection[T], id string, reached func(T) bool) error {
	return engine.Await(w.Context(), 5*time.Minute, func(ctx context.Context) error {
		object, err := in.Get(ctx, id)
		if err == nil && !reached(object) {
			return engine.NotYet("waiting for %s", id)
		}
		return err
	})
}
