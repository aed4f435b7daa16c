package openstack

import (
	"slices"
	"strings"
	"testing"

	"kubestead/api"
	"kubestead/internal/openstack/rest"
	"kubestead/sandbox/cloudsim"
)

// drift is damage done by hand, and the plan that mends it.
type drift struct {
	what   string
	damage func(*Inventory)
	plan   string
}

func (w *world) mend(file *api.Cluster, drifts []drift) {
	w.Cleanup(func() { w.check(w.destroy(w.demo)) })
	w.apply(file)
	for _, d := range drifts {
		d.damage(w.inventory())
		w.equal(d.what, strings.ReplaceAll(joined(w.changes(file)), w.demo, "demo"), d.plan)
		w.apply(file)
	}
}

func (w *world) ruleFor(inv *Inventory, group, purpose string) rest.Rule {
	r, ok := first(w.one(inv.groups, group).Rules, func(r rest.Rule) bool { return w.markOf(r).resource == "rule/"+purpose })
	if !ok {
		w.Fatalf("the group %s has no rule for %s", group, purpose)
	}
	return r
}

func (w *world) awaitStatus(serverID, status string) {
	w.check(awaitStatus(w, w.api.Servers, serverID, func(s rest.Server) bool { return s.Status == status }))
}

// With KUBESTEAD_TEST_CLOUD, the drift tests run on a real cloud too.
func TestDriftIsShownAndRepaired(t *testing.T) {
	w := anyCloud(t, cloudsim.Options{})
	ctx, file := w.Context(), w.file()
	detach := func(inv *Inventory, resource string) {
		must(w.api.FloatingIPs.Update(ctx, w.one(inv.floatingIPs, resource).ID, rest.Fields{"port_id": nil}))
	}
	changePort := func(inv *Inventory, resource string, fields rest.Fields) {
		must(w.api.Ports.Update(ctx, w.one(inv.ports, resource).ID, fields))
	}
	w.mend(file, []drift{
		{"no VXLAN rule", func(inv *Inventory) { w.check(w.api.Rules.Delete(ctx, w.ruleFor(inv, theNodes, "vxlan").ID)) }, "update security-group demo-nodes"},
		{"no address pair", func(inv *Inventory) { changePort(inv, "node/cp/1", rest.Fields{"allowed_address_pairs": []string{}}) }, "update port demo-cp-1"},
		{"port security off", func(inv *Inventory) {
			changePort(inv, "node/workers/1", rest.Fields{"security_groups": []string{}, "port_security_enabled": false})
		}, "update port demo-workers-1"},
		{"a group deleted", func(inv *Inventory) {
			changePort(inv, "node/cp/1", rest.Fields{"security_groups": []string{w.one(inv.groups, theNodes).ID}})
			w.check(w.api.Groups.Delete(ctx, w.one(inv.groups, theControlPlane).ID))
		}, "create security-group demo-control-plane, update port demo-cp-1, update security-group demo-nodes"},
		{"the router unplugged", func(inv *Inventory) {
			detach(inv, theAPI)
			detach(inv, theSSH)
			router := w.one(inv.routers, theRouter)
			w.check(w.api.RemoveInterface(ctx, router.ID, w.one(inv.subnets, "network/ipv4").ID))
			must(w.api.Routers.Update(ctx, router.ID, rest.Fields{"external_gateway_info": rest.Fields{}}))
		}, "update router demo, update router demo, update floating-ip demo-api, update floating-ip demo-ssh"},
		{"a floating IP deleted", func(inv *Inventory) { w.check(w.api.FloatingIPs.Delete(ctx, w.one(inv.floatingIPs, theSSH).ID)) }, "create floating-ip demo-ssh"},
		{"a server stopped", func(inv *Inventory) {
			id := w.one(inv.servers, "node/workers/1").ID
			w.check(w.api.ServerAction(ctx, id, "os-stop"))
			w.awaitStatus(id, statusShutOff)
			w.equal("down", w.inventory().Machines()[1].Down, statusShutOff)
		}, "update server demo-workers-1"},
		{"other DNS servers", func(*Inventory) { file.Spec.OpenStack.DNSServers = addrs("192.0.2.53") }, "update subnet demo-ipv4"},
		{"other allowed ranges", func(*Inventory) {
			file.Spec.API.AllowedCIDRs, file.Spec.SSH.AllowedCIDRs = prefixes("192.0.2.0/24"), prefixes("192.0.2.7/32")
		}, "update security-group demo-control-plane"},
	})
	if rules := joined(w.rulesOf(w.inventory(), theControlPlane)); strings.Contains(rules, "0.0.0.0/0") {
		t.Errorf("the old rules remain: %s", rules)
	}
}

func TestDriftOfABalancer(t *testing.T) {
	w := anyCloud(t, cloudsim.Options{})
	w.needProvider(providerAmphora)
	ctx, file := w.Context(), w.file()
	file.Spec.API.LoadBalancer, file.Spec.Pools = api.BalancerOctavia, nil
	breaking := func(damage func(rest.Listener) error) func(*Inventory) {
		return func(inv *Inventory) {
			w.check(damage(w.listenersOf(inv, "api/ipv4")[0]))
			w.check(awaitStatus(w, w.api.Balancers, w.one(inv.balancers, "api/ipv4").ID, func(b rest.Balancer) bool { return b.Status == statusActive }))
		}
	}
	const mended = "update load-balancer demo-api"
	w.mend(file, []drift{
		{"no member", breaking(func(l rest.Listener) error { return w.api.Members(l.Pool.ID).Delete(ctx, l.Pool.Members[0].ID) }), mended},
		{"no monitor", breaking(func(l rest.Listener) error { return w.api.Monitors.Delete(ctx, l.Pool.MonitorID) }), mended},
		{"no listener", breaking(func(l rest.Listener) error { return w.api.Listeners.Delete(ctx, l.ID) }), mended},
		{"an allow list", func(*Inventory) { file.Spec.API.AllowedCIDRs = prefixes("192.0.2.0/24") }, "update security-group demo-control-plane, " + mended},
		{"no allow list", func(*Inventory) { file.Spec.API.AllowedCIDRs = nil }, "update security-group demo-control-plane, " + mended},
		{"a larger control plane", func(*Inventory) { file.Spec.ControlPlane.Count = 3 },
			"create port demo-cp-2, create port demo-cp-3, create server demo-cp-2, create server demo-cp-3, " + mended},
	})
	w.equal("members", len(w.listenersOf(w.inventory(), "api/ipv4")[0].Pool.Members), 3)
}

func TestFirewall(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	file.Spec.Ingress = &api.Ingress{Controller: api.IngressNone}
	file.Spec.SSH.AllowedCIDRs = prefixes("192.0.2.0/24")
	infra := w.apply(file)
	inv := w.inventory()
	w.equal("nodes", joined(w.rulesOf(inv, theNodes)), "icmp from nodes, icmp/3 from 0.0.0.0/0, tcp/10250 from nodes, tcp/22 from control-plane, "+
		"tcp/30000-32767 from nodes, udp/30000-32767 from nodes, udp/8472 from nodes")
	w.equal("control plane", joined(w.rulesOf(inv, theControlPlane)),
		"tcp/22 from 192.0.2.0/24, tcp/2379-2380 from control-plane, tcp/6443 from 0.0.0.0/0, tcp/6443 from nodes, vrrp from control-plane")
	w.equal("ingress", joined(w.rulesOf(inv, theIngress)), "tcp/443 from 0.0.0.0/0, tcp/80 from 0.0.0.0/0, vrrp from ingress")
	w.equal("open", joined(infra.Open), "tcp/6443 (api) on the control plane, tcp/80 (ingress) on the ingress nodes, tcp/443 (ingress) on the ingress nodes")

	file.Spec.Network.Plugin = api.PluginNone
	w.apply(file)
	w.contains(w.rulesOf(w.inventory(), theNodes), "everything from nodes")
}

func TestWhatOthersAddStays(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	ctx, file := w.Context(), w.file()
	w.apply(file)
	inv := w.inventory()
	nodes, port := w.one(inv.groups, theNodes), w.one(inv.ports, "node/cp/1")
	w.add(w.api.Rules, rest.Rule{GroupID: nodes.ID, Direction: "ingress", EtherType: "IPv4", Protocol: "6", Min: 9100, Max: 9100})
	ofService, byHand := w.add(w.api.Groups, rest.SecurityGroup{Name: "lb-sg-1-default-web"}), w.add(w.api.Groups, rest.SecurityGroup{Header: w.head("x")})
	must(w.api.Ports.Update(ctx, port.ID, rest.Fields{
		"allowed_address_pairs": []rest.AddressPair{{Address: "10.244.0.0/24"}}, "security_groups": append(port.Groups, ofService.ID, byHand.ID),
	}))

	infra := w.apply(file)
	port = w.one(w.inventory().ports, "node/cp/1")
	w.equal("pairs", sameSet(pairsOf(port), []string{"10.244.0.0/24", infra.API.Get().Private[0].String()}), true)
	w.equal("the Service's group, and the one that the file lacks", []bool{slices.Contains(port.Groups, ofService.ID), slices.Contains(port.Groups, byHand.ID)}, "[true false]")
	w.contains(infra.Open, "tcp/9100 by a rule of yours")
}

func TestIngressComesMovesAndGoes(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	workers := file.Spec.Pools
	file.Spec.Pools = nil
	w.apply(file)
	holders := func() string {
		inv := w.inventory()
		return joined(each(inv.nodeIDs, func(id nodeID) []int {
			port := w.one(inv.ports, id.resource())
			return []int{len(port.Pairs), len(port.Groups)}
		}))
	}
	file.Spec.Ingress = &api.Ingress{Controller: api.IngressNone}
	w.apply(file)
	w.equal("pairs and groups without workers", holders(), "[2 3]")
	file.Spec.Pools = workers
	w.apply(file)
	w.equal("with workers", holders(), "[1 2], [1 2]")
	file.Spec.Ingress = nil
	w.equal("plan", joined(w.changes(file)), "update port demo-workers-1, delete floating-ip demo-ingress, delete port demo-ingress, delete security-group demo-ingress")
	w.apply(file)
	w.equal("without ingress", holders(), "[1 2], [0 1]")
}

func TestEntranceLeavesASilentHolder(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	file.Spec.ControlPlane.Count = 3
	w.apply(file)
	w.silent = []string{"demo-cp-1"}
	w.equal("plan before any node has joined", w.changes(file), "[]")
	w.join()
	w.equal("holder", w.apply(file).Entrance.Get().Machine, "demo-cp-2")
	w.silent = nil
	w.equal("holder afterwards", w.inventory().Entrances()[0].Machine, "demo-cp-2")
	w.equal("plan afterwards", w.changes(file), "[]")
}

func TestPoolKeepsItsImage(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	w.apply(file)
	old := w.offer.Images[0]
	w.sim.AddImage(old.Name)
	w.equal("plan with a second image of that name", w.changes(file), "[]")
	imageOf := func(resource string) string { return w.one(w.inventory().servers, resource).Metadata[keyImageID] }

	file.Spec.Pools[0].Count = 2
	w.apply(file)
	w.equal("image of a new server", imageOf("node/workers/2"), old.ID)

	w.sim.DeleteImages(old.Name)
	w.equal("plan once the image is deleted", w.changes(file), "[]")
	republished := w.sim.AddImage(old.Name)
	file.Spec.Pools[0].Count = 3
	w.contains(w.refusal(file), "is no longer available; with --refresh")
	w.refresh = true
	w.join()
	w.equal("rounds", joined(w.rounds(file)), "+cp-2 +workers-3, +workers-4 -cp-1, -workers-1, +workers-5, -workers-2")
	for _, server := range w.inventory().servers.all() {
		w.equal("image with refresh", server.Metadata[keyImageID], republished)
	}
}

func TestBalancerInErrorIsReplacedOnItsAddress(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	file.Spec.API.LoadBalancer = api.BalancerOctavia
	before := w.apply(file).API.Get()
	w.sim.BreakBalancer("demo-api")
	w.equal("plan", w.changes(file), "[replace load-balancer demo-api]")
	w.equal("endpoint", w.apply(file).API.Get(), before)
}

func TestLostVIPPortNeedsItsAddress(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	before := w.apply(file).API.Get()
	w.join()
	w.check(w.api.Ports.Delete(w.Context(), w.one(w.inventory().ports, theAPI).ID))
	w.contains(w.refusal(file), "api.addresses: the port demo-api is gone")
	file.Spec.API.Addresses = before.Private
	w.equal("endpoint", w.apply(file).API.Get(), before)
}
