package openstack

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"testing"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
	"kubestead/sandbox/cloudsim"
)

// leftBehind is a project as a release has left it, in the cloud's own spelling.
type leftBehind struct {
	ProjectID    string
	Networks     []rest.Network
	Subnets      []rest.Subnet
	Routers      []rest.Router
	Ports        []rest.Port
	FloatingIPs  []rest.FloatingIP
	Groups       []rest.SecurityGroup
	Servers      []rest.Server
	ServerGroups []rest.ServerGroup
	Volumes      []rest.Volume
	Balancers    []rest.Balancer
	Credentials  []rest.Credential
	Images       []rest.Image
	Forwarding   map[string][]rest.Listener
}

// markedEverywhere is a file that leaves every kind of mark. Like the fixtures, it must not be changed.
func (w *world) markedEverywhere() *api.Cluster {
	file := w.file()
	s := &file.Spec
	s.API, s.Ingress = api.API{LoadBalancer: api.BalancerOctavia}, &api.Ingress{}
	s.ServiceLoadBalancer = api.ServiceLoadBalancer{Type: api.ServicesMetalLB, AddressPools: []api.AddressPool{{Name: "main", Addresses: []string{"10.0.9.1/32"}}}}
	s.Pools[0].Zones, s.Pools[0].RootVolume, s.Pools[0].AdditionalNetworks = []string{"az1"}, &api.RootVolume{Size: 30}, []string{"demo-storage"}
	return file
}

// A cluster that any release has made must stay known, whole and undisturbed.
func TestFormat1IsStillRead(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	inv := w.restore("testdata/format-1.json")

	record, _ := inv.Record()
	w.equal("tags that the record has lost", without(w.one(inv.groups, theNodes).Tags, must(encodeRecord(record))), "[]")
	w.equal("the record", []any{record.UID, record.Components.Kubernetes, record.Fixed.Pods, record.Fixed.BackendPort, record.Founders, record.Served},
		"[1 1.37.3 [10.244.0.0/16] 6444 [1] true]")
	w.equal("the machines", each(inv.Machines(), func(m facts.Machine) []any {
		return []any{m.Name, m.Joined, m.Leaving, m.HostKeys.OneTime != "", m.HostKeys.Own == testKey}
	}), "[[demo-cp-1 true false false true] [demo-workers-1 true true true false]]")
	w.equal("SSH", inv.Entrances()[0].Machine, "demo-cp-1")
	w.equal("the lock's holders", each(w.leasesOf(w.demo, "", inv.locks, inv.project.now).rivals, func(l lease) string { return l.holder }), "[ann@laptop (apply, process 7)]")

	keys := w.keyringOf(inv, record)
	owner, theirs := keys.colleague(keys.own[0].ID)
	w.equal("the credential's owner", []any{owner, theirs}, "[sandbox true]")

	// The worker was leaving, and the serial number after its own is spent.
	g, infra, err := w.plan(w.markedEverywhere())
	w.check(err)
	w.equal("changes but for updates", filter(g.Changes(), func(c engine.Change) bool { return c.Action != engine.Update }), "[]")
	w.equal("leaving, and later", []any{each(infra.Leaving, func(l Leaver) string { return l.Name }), w.comings(infra.Later)}, "[[demo-workers-1] [+workers-3]]")
	w.equal("differences", each(infra.planner.pools, func(pl *pool) string {
		id := nodeID{pl.Name, 1}
		return infra.planner.difference(pl, id, w.one(inv.servers, id.resource()))
	}), []string{"", ""})

	g = &engine.Graph{}
	w.PlanTeardown(g, inv, TeardownOptions{})
	deleted := map[string]int{}
	for _, change := range g.Changes() {
		deleted[change.Kind]++
	}
	w.equal("what destroy deletes", deleted, "map[floating-ip:3 load-balancer:2 network:1 port:6 router:1 security-group:4 server:2 server-group:2 subnet:1 volume:1]")
}

// restore makes a fixture what plans observe.
func (w *world) restore(path string) *Inventory {
	var left leftBehind
	data := must(os.ReadFile(path))
	w.check(json.Unmarshal(data, &left))
	w.check(json.Unmarshal(bytes.ReplaceAll(data, []byte(left.ProjectID), []byte(w.api.ProjectID)), &left))
	inv := w.inventoryOf(w.demo, &project{
		networks: left.Networks, subnets: left.Subnets, routers: left.Routers, ports: left.Ports, floatingIPs: left.FloatingIPs, groups: left.Groups,
		servers: left.Servers, serverGroups: left.ServerGroups, volumes: left.Volumes, balancers: left.Balancers, credentials: credentialList{all: left.Credentials},
	})
	w.tamper = func(o *Observed) { o.Inventory, o.images, o.listeners = inv, left.Images, left.Forwarding }
	return inv
}

// The first run under a new format writes its fixture.
func TestTodaysFormatHasAFixture(t *testing.T) {
	path := "testdata/format-" + recordFormat + ".json"
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return
	}
	w := simulated(t, cloudsim.Options{})
	w.addNetwork("storage", "172.30.0.0/24")
	file := w.markedEverywhere()
	w.apply(file)
	w.join()
	inv := w.inventory()
	record, _ := inv.Record()
	record.Fixed = facts.Fixed{
		Machines: record.Fixed.Machines, Pods: prefixes("10.244.0.0/16"), Services: prefixes("10.96.0.0/16"), NodePrefix: 24, Plugin: api.PluginFlannel,
		LoadBalancer: api.BalancerOctavia, Port: 6443, BackendPort: 6444, CloudProvider: api.ProviderOpenStack, ServiceLoadBalancer: api.ServicesMetalLB, SSHUser: "kubestead",
	}
	w.check(w.SaveRecord(w.Context(), w.demo, record))
	w.issue(w.Cloud, file, record, "")
	w.check(w.PinHostKeys(w.Context(), inv.Machines()[0].ID, facts.HostKeys{Own: testKey}))
	w.check(w.MarkLeaving(w.Context(), inv.Machines()[1].ID))
	w.check(w.note(w.Context(), ledger{w.one(inv.groups, theControlPlane)}, serialKey("workers")+"=2"))
	w.check(w.Lock(w.demo).Acquire(w.Context(), "ann@laptop (apply, process 7)"))

	o := must(w.Observe(w.Context(), file))
	p := o.project
	left := leftBehind{
		w.api.ProjectID, p.networks, p.subnets, p.routers, p.ports, p.floatingIPs, p.groups,
		p.servers, p.serverGroups, p.volumes, p.balancers, p.credentials.all, o.images, o.listeners,
	}
	w.check(os.MkdirAll("testdata", 0o777))
	w.check(os.WriteFile(path, append(must(json.MarshalIndent(left, "", " ")), '\n'), 0o666))
	t.Errorf("%s has been written; add a test that reads it, and commit both", path)
}
