package openstack

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"golang.org/x/crypto/ssh"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
	"kubestead/sandbox/cloudsim"
)

func TestServerInErrorIsMadeAgainOnItsPort(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	file.Spec.Pools[0].RootVolume = &api.RootVolume{Size: 30}
	w.sim.FailNextServer("demo-workers-1", "No valid host was found. ")
	_, err := w.tryApply(file)
	w.contains(err, "demo-workers-1", "Nova could not place the server: No valid host was found. Nothing was deleted")
	broken := w.inventory()

	w.setQuota(login.Compute, "instances", 2)
	g, _, err := w.plan(file)
	w.check(err)
	w.contains(g.Changes(), "replace server demo-workers-1 none in ERROR, and never joined: No valid host", "replace volume demo-workers-1")
	w.apply(file)
	inv := w.inventory()
	port := w.one(inv.ports, "node/workers/1")
	w.equal("port", port.ID, w.one(broken.ports, "node/workers/1").ID)
	w.equal("its server", port.DeviceID, w.one(inv.servers, "node/workers/1").ID)
	w.equal("volumes", len(inv.project.volumes), 1)
}

// The remedy that the error gives must work. With KUBESTEAD_TEST_CLOUD this needs zones of fewer than three hosts.
func TestTooFewHostsForAntiAffinity(t *testing.T) {
	w := anyCloud(t, cloudsim.Options{})
	w.Cleanup(func() { w.check(w.destroy(w.demo)) })
	file := w.file()
	cp := &file.Spec.ControlPlane
	cp.Count, cp.Zones, cp.ServerGroupPolicy, file.Spec.Pools = 3, w.offer.Zones[:1], api.AntiAffinity, nil
	_, err := w.tryApply(file)
	if err == nil && w.sim == nil {
		t.Skip("the zone has enough hosts")
	}
	w.contains(err, "-cp-3", "No valid host", "zone "+cp.Zones[0]+" needs 3 hosts; use soft-anti-affinity or add zones")
	cp.ServerGroupPolicy = api.SoftAntiAffinity
	w.apply(file)
	w.equal("members of the server groups", each(w.inventory().serverGroups.all(), func(g rest.ServerGroup) int { return len(g.Members) }), "[3]")
}

func TestJoinedServerInErrorIsNeverReplaced(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	w.apply(file)
	w.join()
	w.joined = nil // the server's own mark is enough
	w.sim.BreakServer("demo-workers-1", "the host is on fire")
	w.contains(w.refusal(file), "demo-workers-1 is in ERROR (the host is on fire)")
}

func TestNodesThatNeverCameUpCanBeDropped(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	w.apply(file)
	w.join()
	before := w.contents()
	file.Spec.Pools[0].Count = 2
	w.sim.FailNextServer("demo-workers-2", "No valid host was found.")
	_, err := w.tryApply(file)
	w.contains(err, "No valid host")
	file.Spec.Pools[0].Count = 1
	w.apply(file)
	w.unchanged(before)
}

func TestLostServers(t *testing.T) {
	lose := func(t *testing.T, opts cloudsim.Options, resource string, change func(*api.Spec)) (*world, *api.Cluster, rest.Port) {
		w := simulated(t, opts)
		file := w.file()
		change(&file.Spec)
		w.apply(file)
		w.join()
		inv := w.inventory()
		w.check(w.api.Servers.Delete(w.Context(), w.one(inv.servers, resource).ID))
		return w, file, w.one(inv.ports, resource)
	}
	plain := func(*api.Spec) {}
	t.Run("a worker gets a successor", func(t *testing.T) {
		w, file, _ := lose(t, cloudsim.Options{}, "node/workers/1", plain)
		w.equal("plan", joined(w.changes(file)), "create port demo-workers-2, create server demo-workers-2, delete port demo-workers-1")
		w.equal("nodes", nodeNames(w.apply(file)), "[demo-cp-1 demo-workers-2]")
	})
	t.Run("even if its port went too", func(t *testing.T) {
		w, file, port := lose(t, cloudsim.Options{}, "node/workers/1", plain)
		w.check(w.api.Ports.Delete(w.Context(), port.ID))
		w.equal("nodes", nodeNames(w.apply(file)), "[demo-cp-1 demo-workers-2]")
	})
	t.Run("which keeps a fixed address", func(t *testing.T) {
		w, file, old := lose(t, cloudsim.Options{SoftDelete: true}, "node/workers/1", func(s *api.Spec) { s.Pools[0].Addresses = addrs("10.0.0.50") })
		g, _, err := w.plan(file)
		w.check(err)
		w.contains(g.Changes(), "delete server demo-workers-1 delete")
		w.apply(file)
		w.equal("port", w.one(w.inventory().ports, "node/workers/2").ID, old.ID)
	})
	t.Run("a control plane too, though its Node has gone with it", func(t *testing.T) {
		w, file, port := lose(t, cloudsim.Options{}, "node/cp/3", func(s *api.Spec) { s.ControlPlane.Count = 3 })
		w.joined = nil
		w.equal("plan", joined(w.changes(file)), "create port demo-cp-4, create server demo-cp-4, delete port demo-cp-3")
		w.check(w.api.Ports.Delete(w.Context(), port.ID))
		w.equal("nodes", nodeNames(w.apply(file)), "[demo-cp-1 demo-cp-2 demo-cp-4 demo-workers-1]")
	})
}

func TestServerWithoutItsMarkIsLeftAlone(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	w.apply(file)
	server := w.one(w.inventory().servers, "node/workers/1")
	w.check(w.api.SetMetadata(w.Context(), server.ID, map[string]string{rest.MarkKey: "mine now"}))
	w.contains(w.refusal(file), "the port of demo-workers-1 belongs to the server")
	w.contains(w.destroy(w.demo), `of the server "demo-workers-1"`)
	w.equal("its port", w.one(w.inventory().ports, "node/workers/1").DeviceID, server.ID)
}

func TestControlPlaneStartsInTurnAndWorkersAtOnce(t *testing.T) {
	// The clock moves only with the polls, so the order cannot depend on the machine's speed.
	clock := newClock()
	w := simulated(t, cloudsim.Options{Now: clock.now, TokenLifetime: 1000 * time.Hour, Latency: cloudsim.Latency{ServerPlace: 2 * time.Second, ServerBoot: time.Hour}})
	file := w.file()
	file.Spec.ControlPlane.Count, file.Spec.Pools[0].Count = 3, 4
	var createdAt []time.Time
	w.sim.Inject(func(c cloudsim.Call) cloudsim.Fault {
		switch {
		case c.Method == http.MethodPost && strings.HasSuffix(c.Path, "/servers"):
			createdAt = append(createdAt, clock.now())
		case strings.Contains(c.Query, "tags=") && len(createdAt) == 7:
			clock.advance(time.Hour)
		case strings.Contains(c.Query, "tags=") && len(createdAt) >= 5:
			clock.advance(time.Second)
		}
		return cloudsim.Fault{}
	})
	g, _, err := w.plan(file)
	w.check(err)
	w.check(g.Run(w.Context(), 16))
	w.equal("the first five start together", createdAt[4].Sub(createdAt[0]), "0s")
	for i := 5; i < 7; i++ {
		if gap := createdAt[i].Sub(createdAt[i-1]); gap < 2*time.Second || gap >= time.Hour {
			t.Errorf("a control plane started %s after the last by the cloud's clock, want it after placement and before boot", gap)
		}
	}
}

func TestUserDataAndHostKeys(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	file.Spec.SSH.User = "no"
	infra := w.apply(file)
	machine := infra.Nodes[0].Machine.Get()
	var answer struct {
		Server struct {
			UserData    []byte `json:"OS-EXT-SRV-ATTR:user_data"`
			ConfigDrive string `json:"config_drive"`
		}
	}
	w.call(w.logIn("sandbox-admin"), login.Compute, http.MethodGet, "servers/"+machine.ID, nil, &answer)
	data := answer.Server.UserData
	w.equal("config drive, header, and under a kilobyte", []any{answer.Server.ConfigDrive, strings.HasPrefix(string(data), "#cloud-config\n"), len(data) < 1024}, "[True true true]")
	var config cloudConfig
	w.check(yaml.UnmarshalWithOptions(data, &config, yaml.Strict()))
	w.equal("host name and user", []any{config.Hostname, config.Users}, []any{"demo-cp-1", []cloudUser{{"no", "ALL=(ALL) NOPASSWD:ALL", "/bin/bash", []string{testKey}}}})
	signer := must(ssh.ParsePrivateKey([]byte(config.HostKeys.Private)))
	w.equal("pins", machine.HostKeys, facts.HostKeys{OneTime: strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey())))})
	if machine.HostKeys == infra.Nodes[1].Machine.Get().HostKeys {
		t.Error("two servers share a host key")
	}

	for _, keys := range []facts.HostKeys{{OneTime: machine.HostKeys.OneTime, Own: testKey}, {Own: testKey}} {
		w.check(w.PinHostKeys(w.Context(), machine.ID, keys))
		w.equal("pins", w.inventory().Machines()[0].HostKeys, keys)
	}
}

func TestRefusedUserDataIsNotShown(t *testing.T) {
	w := anyCloud(t, cloudsim.Options{})
	data := must(json.Marshal(strings.Repeat("secret", 10_000)))
	_, err := w.api.CreateServer(w.Context(), rest.NewServer{
		Name: w.demo, FlavorID: w.offer.Flavors[0].ID, ImageID: w.offer.Images[0].ID, UserData: data, Tags: []string{}, Metadata: map[string]string{},
		PortIDs: []string{"0e9d4c52-5b0a-4d51-9c5e-000000000000"}, GroupID: "0e9d4c52-5b0a-4d51-9c5e-000000000001",
	})
	w.contains(err, "400", "user_data", "[hidden]")
	if err != nil && strings.Contains(err.Error(), base64.StdEncoding.EncodeToString(data)[:16]) {
		t.Errorf("the error shows user data: %v", err)
	}
}

func TestNothingWaitsForASlowAmphora(t *testing.T) {
	clock := newClock()
	w := simulated(t, cloudsim.Options{Now: clock.now, Latency: cloudsim.Latency{Amphora: 180 * time.Second}})
	file := w.file()
	file.Spec.API.LoadBalancer = api.BalancerOctavia
	g, infra, err := w.plan(file)
	w.check(err)
	// The cloud's time stands still until all else is ready.
	needs := []engine.Need{infra.API, infra.Reachable, infra.Entrance, infra.Nodes[0].Machine, infra.Nodes[1].Machine}
	g.Do(engine.Step{Name: "bring Kubernetes up", Needs: needs}, func(context.Context) error {
		w.equal("the balancer is pending", engine.Pending(infra.Balanced), true)
		return engine.Await(w.Context(), time.Minute, func(context.Context) error {
			if len(w.inventory().balancers) == 0 {
				return engine.NotYet("no balancer")
			}
			clock.advance(180 * time.Second)
			return nil
		})
	})
	w.check(g.Run(w.Context(), 16))
}

func TestTheWayOutYieldsOnlyToANewAmphora(t *testing.T) {
	for name, c := range map[string]struct {
		settings api.API
		yields   bool
	}{
		"amphora":    {api.API{LoadBalancer: api.BalancerOctavia}, true},
		"allow list": {api.API{LoadBalancer: api.BalancerOctavia, AllowedCIDRs: prefixes("192.0.2.0/24")}, false},
		"vip":        {api.API{LoadBalancer: api.BalancerVIP}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := simulated(t, cloudsim.Options{})
			file := w.file()
			file.Spec.API.LoadBalancer, file.Spec.API.AllowedCIDRs = c.settings.LoadBalancer, c.settings.AllowedCIDRs
			_, infra, err := w.plan(file)
			w.check(err)
			w.equal("it waits for the servers", infra.planner.lull != nil, c.yields)

			w.apply(file)
			posted := func(path string) int {
				return slices.IndexFunc(w.writes(), func(c cloudsim.Call) bool { return strings.HasSuffix(c.Path, path) })
			}
			if c.yields && posted("/routers") < posted("/servers") {
				t.Error("the router was asked for before any server")
			}
		})
	}
}

func TestServerInAnotherStateIsLeftToItsOwner(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	w.apply(file)
	w.tamper = func(o *Observed) { o.servers["node/cp/1"][0].Status = "RESCUE" }
	w.contains(w.refusal(file), "demo-cp-1 is RESCUE")
}
