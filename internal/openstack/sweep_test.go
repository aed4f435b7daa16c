package openstack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"kubestead/api"
	"kubestead/internal/openstack/rest"
	"kubestead/sandbox/cloudsim"
)

// full is a file that makes every kind of object.
func (w *world) full() *api.Cluster {
	file := w.file()
	file.Spec.API = api.API{AllowedCIDRs: prefixes("192.0.2.0/24")}
	file.Spec.ControlPlane.RootVolume = &api.RootVolume{Size: 30}
	return file
}

// counts says how much the cluster owns, twins too.
func (w *world) counts() string {
	i := w.inventory()
	return fmt.Sprint(len(i.networks.all()), len(i.subnets.all()), len(i.routers.all()), len(i.ports.all()), len(i.floatingIPs.all()),
		len(i.groups.all()), len(i.servers.all()), len(i.serverGroups.all()), len(i.volumes.all()), len(i.balancers.all()), len(i.locks))
}

const fullCounts = "1 1 1 3 2 2 2 2 1 1 0"

// Ctrl-C at any point leaves something that apply completes and that destroy removes.
func TestInterruptedApply(t *testing.T) {
	for after := 1; after < 22; after += 2 {
		t.Run(fmt.Sprint(after), func(t *testing.T) {
			w := simulated(t, cloudsim.Options{})
			before, file := w.contents(), w.full()
			g, _, err := w.plan(file)
			w.check(err)
			ctx, interrupt := context.WithCancel(w.Context())
			defer interrupt()
			writes := 0
			stop := w.sim.Inject(func(c cloudsim.Call) cloudsim.Fault {
				if writes += oneIf(c.Method != http.MethodGet); writes > after {
					interrupt()
				}
				return cloudsim.Fault{}
			})
			if err := w.run(ctx, w.demo, g); !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v, want a cancellation", err)
			}
			stop()
			if slices.ContainsFunc(w.writes(), func(c cloudsim.Call) bool { return c.Status == 0 }) {
				t.Error("a change was cut short")
			}
			w.equal("listed", len(must(w.List(w.Context()))), 1)
			if after%4 == 1 {
				w.equal("nodes", nodeNames(w.apply(file)), "[demo-cp-1 demo-workers-1]")
				w.equal("objects", w.counts(), fullCounts)
			}
			w.check(w.destroy(w.demo))
			w.unchanged(before)
		})
	}
}

func TestTwinsAreResolvedToTheOneInUse(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	w.apply(file)
	before, inv := w.contents(), w.inventory()
	twin := func(resource string) rest.Header {
		return rest.Header{Name: "twin", Description: mark{cluster: w.demo, resource: resource}.String()}
	}
	for range 4 { // some get a lower ID than the original
		w.add(w.api.Networks, rest.Network{Header: twin(theNetwork)})
		w.add(w.api.Routers, rest.Router{Header: twin(theRouter)})
		w.add(w.api.Groups, rest.SecurityGroup{Header: twin(theNodes)})
		w.add(w.api.Ports, rest.Port{Header: twin(theAPI), NetworkID: w.one(inv.networks, theNetwork).ID})
		w.add(w.api.Ports, rest.Port{Header: twin("node/cp/1"), NetworkID: w.one(inv.networks, theNetwork).ID})
		w.add(w.api.FloatingIPs, rest.FloatingIP{Description: twin(theSSH).Description, NetworkID: w.offer.ExternalNetworks[0].ID})
		w.add(w.api.ServerGroups, rest.ServerGroup{Name: twin("pool/cp/soft-anti-affinity/1").Description, Policies: []string{"soft-anti-affinity"}})
	}
	w.apply(file)
	w.unchanged(before)
}

func TestRepeatedFalse404DoesNotHideAnything(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	before := w.contents()
	w.apply(w.full())
	seen := map[string]int{}
	w.sim.Inject(func(c cloudsim.Call) cloudsim.Fault {
		kind := kindOf(c)
		deletes := c.Method == http.MethodDelete || strings.HasSuffix(kind, "/action") || strings.HasSuffix(kind, "remove_router_interface")
		if seen[kind]++; !deletes || seen[kind] > 2 {
			return cloudsim.Fault{}
		}
		return cloudsim.Fault{Status: http.StatusNotFound}
	})
	w.check(w.destroy(w.demo))
	w.unchanged(before)
}

func TestDestroyNamesWhatIsInTheWay(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	before := w.contents()
	w.apply(w.file())
	port := w.add(w.api.Ports, rest.Port{Header: w.head("database"), NetworkID: w.one(w.inventory().networks, theNetwork).ID})
	w.contains(w.destroy(w.demo), "the network still has the port demo-database "+port.ID)

	inv := w.inventory()
	_, recorded := inv.Record()
	w.equal("servers, routers on the subnet, and the record", fmt.Sprint(len(inv.servers), len(routersOn(w.one(inv.subnets, "network/ipv4"), inv.project.ports)), recorded), "0 1 true")
	w.check(w.api.Ports.Delete(w.Context(), port.ID))
	w.check(w.destroy(w.demo))
	w.unchanged(before)
}

func TestDestroyForcesOutSoftDeletedServers(t *testing.T) {
	w := simulated(t, cloudsim.Options{SoftDelete: true})
	w.apply(w.file())
	servers := idsOf(w.inventory().servers.all())
	w.check(w.api.Servers.Delete(w.Context(), servers[0]))
	w.check(w.destroy(w.demo))
	for _, id := range servers {
		if server, err := w.api.Servers.Get(w.Context(), id); !rest.Is(err, http.StatusNotFound) {
			t.Errorf("a server is %s (%v)", server.Status, err)
		}
	}
}

func TestAdministratorOwnsNothingInOtherProjects(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	w.apply(w.full())
	before, admin := w.contents(), *w
	admin.Cloud = w.logIn("sandbox-admin")
	w.equal("clusters", must(admin.List(w.Context())), "[]")
	admin.apply(admin.file())
	w.check(admin.destroy(w.demo))
	w.unchanged(before)
}

func TestDestroyLeavesARouterThatServesOthers(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	w.apply(w.file())
	router := w.one(w.inventory().routers, theRouter)
	theirs := w.addNetwork("theirs", "172.30.0.0/24")
	w.check(w.api.AddInterface(w.Context(), router.ID, theirs.ID))
	w.contains(w.destroy(w.demo), "the router also has the port")
	w.equal("routers on their subnet", routersOn(theirs, w.inventory().project.ports), []string{router.ID})
}

func TestDestroyRefusesToOverlookBalancers(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	w.apply(w.full())
	stop := w.sim.Inject(cloudsim.Matching(http.MethodGet, "/lbaas/", 0, cloudsim.Fault{Status: http.StatusForbidden}))
	w.contains(w.destroy(w.demo), "load balancers, which this login cannot see")
	stop()
	w.equal("objects", w.counts(), fullCounts)
}
