package openstack

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
	"kubestead/sandbox/cloudsim"
)

// comings writes the servers among changes as +cp-4 and -cp-1, or xcp-4 for one that never joined.
func (w *world) comings(changes []engine.Change) []string {
	signs := map[engine.Action]string{engine.Create: "+", engine.Delete: "-", engine.Replace: "~"}
	return each(filter(changes, func(c engine.Change) bool { return c.Kind == kindServer && c.Action != engine.Update }), func(c engine.Change) string {
		if c.Action == engine.Delete && c.Disruption != engine.Deletes {
			return "x" + strings.TrimPrefix(c.Name, w.demo+"-")
		}
		return signs[c.Action] + strings.TrimPrefix(c.Name, w.demo+"-")
	})
}

// rounds runs apply as the cluster package does, and returns what each round did. It checks that the
// first plan told the whole job, that a leaver is whole and bypassed until evicted, and that nothing is left to do.
func (w *world) rounds(file *api.Cluster) (each []string) {
	w.Helper()
	var told, done []string
	for more := true; more; {
		g, infra, err := w.plan(file)
		w.check(err)
		for _, leaver := range infra.Leaving {
			infra.Retire(leaver.Name, g.Do(waitTo(leaver.Name, "evict", infra.Bypassed), func(ctx context.Context) error {
				w.checkBypassed(leaver.Machine)
				return w.MarkLeaving(ctx, leaver.ID)
			}))
		}
		now := w.comings(g.Changes())
		if each == nil {
			told = append(slices.Clone(now), w.comings(infra.Later)...)
		}
		each, done, more = append(each, strings.Join(now, " ")), append(done, now...), len(infra.Later) > 0
		w.check(w.run(w.Context(), w.demo, g))
		w.joined = nodeNames(infra)
		for _, n := range infra.Nodes {
			if m := n.Machine.Get(); !m.Joined {
				w.check(w.MarkJoined(w.Context(), m.ID))
			}
		}
	}
	w.equal("what was done, against what the first plan told", slices.Sorted(slices.Values(done)), slices.Sorted(slices.Values(told)))
	g, infra, err := w.plan(file)
	w.check(err)
	w.equal("the plan afterwards", []any{g.Changes(), infra.Leaving, infra.Later}, "[[] [] []]")
	return each
}

func (w *world) checkBypassed(m facts.Machine) {
	inv := w.inventory()
	port, _ := first(inv.ports.all(), func(port rest.Port) bool { return port.DeviceID == m.ID })
	w.equal("the leaver has its server and port", []bool{inv.servers.has(m.ID), port.ID != ""}, "[true true]")
	for _, entrance := range inv.Entrances() {
		w.equal("SSH leads to the leaver", entrance.Machine == m.Name, false)
	}
	for _, listeners := range must(w.readListeners(w.Context(), inv.balancers.all())) {
		for _, l := range listeners {
			w.equal("the leaver is a member", slices.ContainsFunc(l.Pool.Members, func(member rest.Member) bool { return member.Address == m.Addresses[0] }), false)
		}
	}
}

// running is a cluster of three control planes and two workers that have joined.
func running(w *world, change func(*api.Spec)) *api.Cluster {
	w.Cleanup(func() { w.check(w.destroy(w.demo)) })
	file := w.file()
	file.Spec.ControlPlane.Count, file.Spec.Pools[0].Count = 3, 2
	change(&file.Spec)
	w.apply(file)
	w.join()
	return file
}

func asItIs(*api.Spec) {}

func (w *world) groupSizes() []int {
	return each(w.inventory().serverGroups.all(), func(g rest.ServerGroup) int { return len(g.Members) })
}

func TestNewPolicyForEveryNode(t *testing.T) {
	w := anyCloud(t, cloudsim.Options{})
	file := running(w, func(s *api.Spec) {
		s.API.LoadBalancer, s.Ingress, s.Pools[0].RootVolume = api.BalancerOctavia, &api.Ingress{}, &api.RootVolume{Size: 25}
	})
	file.Spec.ControlPlane.ServerGroupPolicy, file.Spec.Pools[0].ServerGroupPolicy = api.SoftAffinity, api.SoftAffinity
	w.equal("rounds", joined(w.rounds(file)), "+cp-4 +workers-3, -cp-1 -workers-1, +cp-5 +workers-4, -cp-2 -workers-2, +cp-6, -cp-3")
	w.equal("server groups and volumes", []any{w.groupSizes(), len(w.inventory().volumes)}, "[[3 2] 2]")
}

func TestChangesThatTakeRounds(t *testing.T) {
	const bothWorkers = "+workers-3, -workers-1, +workers-4, -workers-2"
	for name, c := range map[string]struct {
		// before is nil for a cluster on an existing subnet.
		before func(*api.Spec)
		change func(*world, *api.Spec)
		rounds string
	}{
		"a flavor": {asItIs, func(_ *world, s *api.Spec) { s.Pools[0].Flavor = "m1.large" }, bothWorkers},
		"an image": {asItIs, func(w *world, s *api.Spec) { s.Pools[0].Image = w.offer.Images[1].Name }, bothWorkers},
		"zones": {func(s *api.Spec) { s.Pools[0].Zones = []string{"az1"} },
			func(_ *world, s *api.Spec) { s.Pools[0].Zones = []string{"az2", "az3"} }, bothWorkers},
		"a root volume": {asItIs, func(_ *world, s *api.Spec) { s.Pools[0].RootVolume = &api.RootVolume{Size: 30} }, bothWorkers},
		"one more network": {asItIs, func(w *world, s *api.Spec) {
			s.Pools[0].AdditionalNetworks = []string{w.addNetwork("storage", "172.30.0.0/24").NetworkID}
		}, bothWorkers},
		"another subnet": {nil, func(w *world, s *api.Spec) {
			s.Pools[0].Subnet = w.addNetwork("edge", "172.30.0.0/24").ID
		}, bothWorkers},
		"two at a time": {asItIs, func(_ *world, s *api.Spec) { s.Pools[0].Flavor, s.Pools[0].MaxUnavailable = "m1.large", 2 },
			"+workers-3 +workers-4, -workers-1 -workers-2"},
		"a smaller control plane": {asItIs, func(_ *world, s *api.Spec) { s.ControlPlane.Count = 1 }, "-cp-3, -cp-2"},
		"a smaller pool in zones": {func(s *api.Spec) { s.Pools[0].Count, s.Pools[0].Zones = 5, []string{"az1", "az2"} },
			func(_ *world, s *api.Spec) { s.Pools[0].Count = 2 }, "-workers-5, -workers-4, -workers-3"},
		"no pool and no ingress": {func(s *api.Spec) { s.Ingress = &api.Ingress{} },
			func(_ *world, s *api.Spec) { s.Pools, s.Ingress = nil, nil }, "-workers-2, -workers-1"},
		"hosts in place of servers": {asItIs, func(_ *world, s *api.Spec) {
			s.Pools[0].Machines = api.Machines{Hosts: []api.Host{{Address: "192.0.2.1"}}}
		},
			"-workers-2, -workers-1"},
		"one node by name": {asItIs, func(w *world, _ *api.Spec) { w.options.Replace = []string{"demo-cp-1"} }, "+cp-4, -cp-1"},
		"one that does not answer": {asItIs, func(w *world, _ *api.Spec) {
			w.options.Replace, w.silent = []string{"demo-cp-3"}, []string{"demo-cp-3", "demo-workers-1"}
		}, "-cp-3, +cp-4"},
		"one in ERROR": {asItIs, func(w *world, _ *api.Spec) {
			w.options.Replace = []string{"demo-workers-2"}
			w.sim.BreakServer("demo-workers-2", "the host is on fire")
		}, "-workers-2, +workers-3"},
		"one whose removal has begun": {asItIs, func(w *world, _ *api.Spec) { w.check(w.MarkLeaving(w.Context(), w.inventory().Machines()[0].ID)) }, "-cp-1, +cp-4"},
		"fewer fixed addresses": {func(s *api.Spec) { s.Pools[0].Addresses = addrs("10.0.0.50", "10.0.0.51") },
			func(_ *world, s *api.Spec) { s.Pools[0].Count, s.Pools[0].Addresses = 1, addrs("10.0.0.51") }, "-workers-1"},
		"another fixed address": {func(s *api.Spec) { s.Pools[0].Addresses = addrs("10.0.0.50", "10.0.0.51") },
			func(_ *world, s *api.Spec) { s.Pools[0].Addresses = addrs("10.0.200.1", "10.0.0.51") }, "-workers-1, +workers-3"},
	} {
		t.Run(name, func(t *testing.T) {
			w := simulated(t, cloudsim.Options{})
			if c.before == nil {
				c.before = func(s *api.Spec) {
					s.OpenStack.Subnets, s.OpenStack.ExternalNetwork = []string{w.addNetwork("home", "172.30.1.0/24").ID}, ""
				}
			}
			file := running(w, c.before)
			c.change(w, &file.Spec)
			w.equal("rounds", joined(w.rounds(file)), c.rounds)
			w.equal("empty server groups", slices.Contains(w.groupSizes(), 0), false)
		})
	}
}

func TestSuccessorsTakeThePortsBehindTheUsersBalancer(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := running(w, func(s *api.Spec) { s.API = api.API{LoadBalancer: api.BalancerExternal, Hostname: "api.example.com"} })
	before := idsOf(w.inventory().ports.all())
	file.Spec.ControlPlane.Flavor = "m1.large"
	w.setQuota(login.Compute, "instances", 5)
	w.equal("rounds", joined(w.rounds(file)), "-cp-1, +cp-4, -cp-2, +cp-5, -cp-3, +cp-6")
	w.equal("ports", idsOf(w.inventory().ports.all()), before)

	file.Spec.ControlPlane.Count, file.Spec.ControlPlane.Flavor = 1, "m1.medium"
	w.contains(w.refusal(file), "it is the whole control plane")
}

func TestSpentSerialsAreNotUsedAgain(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := running(w, asItIs)
	for _, want := range []string{"-workers-2", "+workers-3", "-workers-3", "+workers-4"} {
		file.Spec.Pools[0].Count = 3 - file.Spec.Pools[0].Count
		w.equal("rounds", joined(w.rounds(file)), want)
	}
}

func TestQuotaForTheWholeJobIsCheckedFirst(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := running(w, asItIs)
	file.Spec.Pools[0].Flavor = "m1.large"
	// Of 10 cores, the first successor makes 14, and the second 16.
	w.setQuota(login.Compute, "cores", 15)
	w.contains(w.refusal(file), "too small for: cores", "successor is made before", "(1 short)")
	w.setQuota(login.Compute, "cores", 16)
	w.equal("rounds", len(w.rounds(file)), 4)

	w.setQuota(login.Compute, "cores", -1)
	w.setQuota(login.Compute, "server_group_members", 5)
	file.Spec.ControlPlane.Count, file.Spec.ControlPlane.Flavor = 5, "m1.large"
	w.contains(w.refusal(file), "too small for: server group members", "(1 short)")
}

func TestNoNodeLeavesBeforeItsSuccessorHasJoined(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := running(w, asItIs)
	before := w.contents()
	file.Spec.Pools[0].Flavor = "m1.large"
	must(w.tryApply(file))
	g, infra, err := w.plan(file)
	w.check(err)
	w.equal("now, and later", []any{g.Changes(), infra.Leaving, w.comings(infra.Later)}, "[[] [] [-workers-1 +workers-4 -workers-2]]")

	file.Spec.Pools[0].Flavor = "m1.medium"
	w.equal("rounds after a change of mind", joined(w.rounds(file)), "xworkers-3")
	w.unchanged(before)
}

func TestKeepJoined(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := running(w, asItIs)
	before := w.contents()
	w.options.KeepJoined = true
	w.check(w.MarkLeaving(w.Context(), w.inventory().Machines()[2].ID))
	file.Spec.ControlPlane.Flavor, file.Spec.Pools = "m1.large", nil
	infra := w.apply(file)
	w.equal("leaving and later", []any{infra.Leaving, infra.Later}, "[[] []]")
	w.contains(infra.Warnings, "takes a whole apply: demo-cp-3, demo-workers-2, demo-workers-1, demo-cp-1, demo-cp-2")
	w.unchanged(before)
}

func TestRestore(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	w.options.Record = facts.Record{CA: "0123456789abcdef0123456789abcdef", Served: true}
	file := w.file()
	file.Spec.ControlPlane.Count = 3
	w.equal("onto new servers", joined(w.rounds(file)), "+cp-1 +cp-2 +cp-3 +workers-1")
	for _, m := range w.inventory().Machines()[:3] {
		w.check(w.api.Servers.Delete(w.Context(), m.ID))
	}
	w.equal("after all of the control plane is lost", joined(w.rounds(file)), "+cp-4 +cp-5 +cp-6")
	w.equal("SSH", w.inventory().Entrances()[0].Machine, "demo-cp-4")
}

func TestHostsBesideServers(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	file.Spec.API = api.API{LoadBalancer: api.BalancerOctavia, AllowedCIDRs: prefixes("198.51.100.0/24")}
	file.Spec.Pools = append(file.Spec.Pools, api.Pool{Name: "metal", Hosts: []api.Host{{Address: "metal.example.com"}}})
	w.options.Hosts = addrs("192.0.2.7", "192.0.2.3", "192.0.2.4", "192.0.2.5", "192.0.2.6")
	w.equal("nodes", nodeNames(w.apply(file)), "[demo-cp-1 demo-workers-1]")
	inv := w.inventory()
	w.equal("rules", joined(filter(w.rulesOf(inv, theNodes), func(r string) bool { return strings.Contains(r, "192.0.2.") })),
		"tcp/10250 from 192.0.2.3/32, tcp/10250 from 192.0.2.4/30, udp/8472 from 192.0.2.3/32, udp/8472 from 192.0.2.4/30")
	w.contains(w.rulesOf(inv, theControlPlane), "tcp/6443 from 192.0.2.4/30")
	w.contains(w.listenersOf(inv, "api/ipv4")[0].Allowed, "192.0.2.3/32 192.0.2.4/30")
}

func TestMigrate(t *testing.T) {
	for name, c := range map[string]struct {
		may     cloudsim.Migration
		policy  api.ServerGroupPolicy
		failure string
	}{
		"live":     {may: cloudsim.Migration{Live: true}},
		"cold":     {may: cloudsim.Migration{Cold: true}},
		"no right": {failure: "this login lacks the right to migrate"},
		"no host":  {cloudsim.Migration{Live: true, Cold: true}, api.AntiAffinity, "the server stays where it is"},
	} {
		t.Run(name, func(t *testing.T) {
			w := simulated(t, cloudsim.Options{MembersMigrate: c.may})
			file := w.file()
			pool := &file.Spec.Pools[0]
			pool.Count, pool.Zones, pool.ServerGroupPolicy = 2, []string{"az1"}, c.policy
			w.apply(file)
			before := w.one(w.inventory().servers, "node/workers/1")
			err := w.Migrate(w.Context(), before.ID)
			if c.failure == "" {
				w.check(err)
			}
			w.contains(err, c.failure)
			after := w.one(w.inventory().servers, "node/workers/1")
			w.equal("status, and moved", []any{after.Status, after.HostID != before.HostID}, []any{statusActive, c.failure == ""})
		})
	}
}

// On a real cloud this needs KUBESTEAD_TEST_ADMIN_CLOUD too.
func TestAdministratorMigratesAndLearnsWhyNot(t *testing.T) {
	w := anyCloud(t, cloudsim.Options{})
	var admin *Cloud
	switch name := os.Getenv("KUBESTEAD_TEST_ADMIN_CLOUD"); {
	case w.sim != nil:
		admin = w.logIn("sandbox-admin")
	case name == "":
		t.Skip("set KUBESTEAD_TEST_ADMIN_CLOUD")
	default:
		admin = must(Connect(w.Context(), api.OpenStack{Cloud: name}))
	}
	w.Cleanup(func() { w.check(w.destroy(w.demo)) })
	file := w.file()
	file.Spec.ControlPlane.Zones = w.offer.Zones[:1]
	file.Spec.Pools[0].Count, file.Spec.Pools[0].ServerGroupPolicy = 2, api.Affinity
	w.apply(file)
	inv := w.inventory()
	free, tied := w.one(inv.servers, "node/cp/1"), w.one(inv.servers, "node/workers/1")
	w.equal("doubts", []bool{w.MigrationDoubt() != "", admin.MigrationDoubt() != ""}, "[true false]")
	w.contains(w.Migrate(w.Context(), free.ID), "lacks the right")
	w.contains(admin.Migrate(w.Context(), tied.ID), "the server stays where it is", "No valid host")
	for _, status := range []string{statusActive, statusShutOff} { // the first moves live, and the second cold
		if status == statusShutOff {
			w.check(w.api.ServerAction(w.Context(), free.ID, "os-stop"))
			w.awaitStatus(free.ID, status)
		}
		w.check(admin.Migrate(w.Context(), free.ID))
		moved := must(w.api.Servers.Get(w.Context(), free.ID))
		w.equal("status, and moved", []any{moved.Status, moved.HostID != free.HostID}, []any{status, true})
		free = moved
	}
}
