package openstack

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
	"kubestead/sandbox/cloudsim"
)

// shape changes the plain file, and returns what must hold once that is applied.
type shape struct {
	name  string
	cloud cloudsim.Options
	setUp func(w *world, spec *api.Spec) func(*Infrastructure, *Inventory)
}

// TestLifecycle applies and destroys each shape beside decoys and a cluster of a like name.
// With KUBESTEAD_TEST_CLOUD it does so on a real cloud.
func TestLifecycle(t *testing.T) {
	for _, s := range shapes() {
		t.Run(s.name, func(t *testing.T) {
			w := anyCloud(t, s.cloud)
			file := w.file()
			verify := s.setUp(w, &file.Spec)
			w.addDecoys()
			neighbour := w.file()
			neighbour.Metadata.Name, neighbour.Spec.Pools = w.demo+"-2", nil
			t.Cleanup(func() { w.check(errors.Join(w.destroy(w.demo), w.destroy(neighbour.Metadata.Name))) })
			_, err := w.tryApply(neighbour)
			w.check(err)
			before := w.contents()

			infra := w.apply(file)
			inv := w.inventory()
			w.equal("machines", inv.Machines(), each(infra.Nodes, func(n Node) facts.Machine { return n.Machine.Get() }))
			endpoint, _ := inv.Endpoint(file)
			w.equal("endpoint", endpoint, infra.API.Get())
			verify(infra, inv)

			w.check(w.destroy(w.demo))
			w.unchanged(before)
			w.equal("the neighbour's plan", w.changes(neighbour), "[]")
		})
	}
}

// addDecoys makes things with the cluster's names, and with marks that are nearly its own.
func (w *world) addDecoys() {
	ours := mark{cluster: w.demo, resource: theNetwork}.String()
	network := w.add(w.api.Networks, rest.Network{Name: w.demo, Description: "copy of " + ours})
	w.add(w.api.Ports, rest.Port{Name: w.demo + "-cp-1", Description: ours + " ", NetworkID: network.ID})
	w.add(w.api.Groups, rest.SecurityGroup{Name: w.demo + "-nodes", Description: strings.ToUpper(ours)})
	w.add(w.api.ServerGroups, rest.ServerGroup{Header: w.head("cp"), Policies: []string{"affinity"}})
}

func shapes() []shape {
	return []shape{
		{name: "vip", cloud: cloudsim.Options{NoOctavia: true, NoCinder: true, PageSize: 2, MaxNovaMicroversion: 52}, setUp: vipShape},
		{name: "amphora", setUp: amphoraShape},
		{name: "ovn", cloud: cloudsim.Options{OctaviaProviders: []string{"ovn"}}, setUp: ovnShape},
		{name: "external", setUp: externalShape},
		{name: "existing-subnet", setUp: existingSubnetShape},
		{name: "provider-network", setUp: providerShape},
		{name: "pool-networks", setUp: poolNetworksShape},
		{name: "dual-stack", setUp: dualStackShape},
		{name: "dual-stack-octavia-slaac", setUp: slaacShape},
		{name: "ipv6", setUp: ipv6Shape},
		{name: "metallb", setUp: metalLBShape},
		{name: "zones-and-volumes", cloud: cloudsim.Options{SoftDelete: true}, setUp: placementShape},
	}
}

func pairsOf(port rest.Port) []string {
	pairs := each(port.Pairs, func(p rest.AddressPair) string { return p.Address })
	slices.Sort(pairs)
	return pairs
}

func vipShape(w *world, spec *api.Spec) func(*Infrastructure, *Inventory) {
	spec.ControlPlane.Count, spec.Pools[0].Count = 3, 2
	spec.Ingress = &api.Ingress{Controller: api.IngressNone, Addresses: addrs("10.0.0.2")}
	spec.OpenStack.DNSServers = addrs("192.0.2.53")
	return func(infra *Infrastructure, inv *Inventory) {
		w.equal("nodes", strings.ReplaceAll(joined(nodeNames(infra)), w.demo+"-", ""), "cp-1, cp-2, cp-3, workers-1, workers-2")
		endpoint := infra.API.Get()
		w.equal("pairs of a control plane", pairsOf(w.one(inv.ports, "node/cp/3")), endpoint.Private)
		w.equal("pairs of a worker", pairsOf(w.one(inv.ports, "node/workers/2")), "[10.0.0.2]")
		w.equal("the API's floating IP leads to", w.one(inv.floatingIPs, theAPI).PortID, w.one(inv.ports, theAPI).ID)
		w.equal("the ingress's floating IP", infra.Ingress.Get().Public, w.one(inv.floatingIPs, theIngress).Address)
		w.equal("entrances", inv.Entrances(), []facts.Entrance{infra.Entrance.Get(), {Address: endpoint.Public}})
		w.equal("holder", infra.Entrance.Get().Machine, w.demo+"-cp-1")
		w.equal("MTU", infra.MTU.Get(), w.one(inv.networks, theNetwork).MTU)
		w.equal("DNS", w.one(inv.subnets, "network/ipv4").DNSServers, "[192.0.2.53]")
		w.equal("members", len(w.one(inv.serverGroups, "pool/cp/soft-anti-affinity/1").Members), 3)

		clusters := filter(must(w.List(w.Context())), func(s Summary) bool { return strings.HasPrefix(s.Name, w.demo) })
		w.equal("list", each(clusters, func(s Summary) string {
			return fmt.Sprint(s.Name, " ", s.ControlPlanes, s.Workers, !s.Created.IsZero())
		}),
			[]string{w.demo + " 3 2 true", w.demo + "-2 1 0 true"})
		w.equal("listed endpoint", clusters[0].Endpoint, endpoint.ForUsers())
	}
}

func (w *world) needProvider(name string) {
	if !w.offer.Octavia || !slices.Contains(must(w.api.Providers.List(w.Context())), rest.Provider{Name: name}) {
		w.Skipf("the cloud has no Octavia with the provider %s", name)
	}
}

func (w *world) listenersOf(inv *Inventory, resource string) []rest.Listener {
	balancer := w.one(inv.balancers, resource)
	return must(w.readListeners(w.Context(), []rest.Balancer{balancer}))[balancer.ID]
}

func amphoraShape(w *world, spec *api.Spec) func(*Infrastructure, *Inventory) {
	w.needProvider(providerAmphora)
	theirs := w.addFloatingIP()
	spec.API = api.API{Port: 443, AllowedCIDRs: prefixes("192.0.2.0/24"), FloatingIP: theirs.Address}
	spec.Ingress = &api.Ingress{Controller: api.IngressNone}
	return func(infra *Infrastructure, inv *Inventory) {
		w.equal("endpoint", infra.API.Get().ForUsers(), theirs.Address.String()+":443")
		w.equal("entrances", len(inv.Entrances()), 1)
		l := w.listenersOf(inv, "api/ipv4")[0]
		w.equal("listener", fmt.Sprint(l.Port, l.ClientTimeout, l.MemberTimeout, l.Pool.Members[0].Port), "443 3600000 3600000 6443")
		w.equal("member", l.Pool.Members[0].Address, infra.Nodes[0].Addresses.Get()[0])
		w.equal("its subnet, which is the VIP's", l.Pool.Members[0].SubnetID, "")
		w.equal("statuses", []string{l.Status, l.Pool.Status, l.Pool.Monitor.Status, l.Pool.Members[0].Status}, "[ACTIVE ACTIVE ACTIVE ACTIVE]")
		w.equal("monitor", l.Pool.Monitor.Type+l.Pool.Monitor.Path, "HTTPS/readyz")
		gateway := w.one(inv.routers, theRouter).Gateway.FixedIPs
		router, _ := first(gateway, func(ip rest.FixedIP) bool { return ip.Address.Is4() })
		want := append(prefixes("192.0.2.0/24", "10.0.0.0/16"), justAddress(router.Address), justAddress(infra.Entrance.Get().Address))
		if !sameSet(l.Allowed, want) {
			w.Errorf("allowed: got %v, want %v", l.Allowed, want)
		}
		for _, l := range w.listenersOf(inv, "ingress/ipv4") {
			w.equal("ingress member", l.Pool.Members[0].Address, infra.Nodes[1].Addresses.Get()[0])
		}
		w.equal("pairs", pairsOf(w.one(inv.ports, "node/cp/1")), "[]")
	}
}

func TestAnAmphoraIsToldOfAMembersOtherSubnet(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	home, edge := w.addNetwork("home", "172.30.0.0/24"), w.addNetwork("edge", "172.30.1.0/24")
	file := w.file()
	file.Spec.OpenStack.Subnets, file.Spec.OpenStack.ExternalNetwork = []string{home.ID}, ""
	file.Spec.API, file.Spec.Ingress = api.API{LoadBalancer: api.BalancerOctavia}, &api.Ingress{Controller: api.IngressNone}
	file.Spec.Pools[0].Subnet = edge.ID
	w.apply(file)
	w.equal("the subnet", w.listenersOf(w.inventory(), "ingress/ipv4")[0].Pool.Members[0].SubnetID, edge.ID)
}

func ovnShape(w *world, spec *api.Spec) func(*Infrastructure, *Inventory) {
	if w.needProvider(providerOVN); w.sim == nil && slices.Contains(must(w.api.Providers.List(w.Context())), rest.Provider{Name: providerAmphora}) {
		w.Skip("the cloud has the amphora too, which is preferred")
	}
	spec.API = api.API{AllowedCIDRs: prefixes("192.0.2.0/24")}
	return func(_ *Infrastructure, inv *Inventory) {
		l := w.listenersOf(inv, "api/ipv4")[0]
		w.equal("listener", fmt.Sprint(l.Pool.Algorithm, l.Allowed, l.Pool.Monitor.Type), "SOURCE_IP_PORT[]TCP")
		w.equal("a member's subnet", l.Pool.Members[0].SubnetID, w.one(inv.subnets, "network/ipv4").ID)
		w.contains(w.rulesOf(inv, theControlPlane), "tcp/6443 from 192.0.2.0/24", "tcp/6443 from 10.0.0.0/16")
	}
}

func externalShape(w *world, spec *api.Spec) func(*Infrastructure, *Inventory) {
	spec.API = api.API{LoadBalancer: api.BalancerExternal, Hostname: "api.example.com", Addresses: addrs("10.0.0.9"), Port: 443, AllowedCIDRs: prefixes("192.0.2.0/24")}
	spec.ControlPlane.Addresses = addrs("10.0.0.11")
	spec.Ingress = &api.Ingress{Controller: api.IngressNone}
	return func(infra *Infrastructure, inv *Inventory) {
		w.contains(infra.Forward, "api: listen on TCP port 443 of 10.0.0.9, api.example.com", "-cp-1: 10.0.0.11:6443", "/readyz", "-workers-1: port 80, at an address that")
		w.equal("address", infra.Nodes[0].Addresses.Get(), "[10.0.0.11]")
		w.equal("ports and floating IPs", fmt.Sprint(len(inv.ports), len(inv.floatingIPs)), "2 1")
		w.contains(w.rulesOf(inv, theControlPlane), "tcp/6443 from 10.0.0.9/32")
	}
}

func existingSubnetShape(w *world, spec *api.Spec) func(*Infrastructure, *Inventory) {
	subnet := w.addNetwork("theirs", "172.30.0.0/24")
	router := w.addRouter(subnet)
	forAPI, forIngress := w.addFloatingIP(), w.addFloatingIP()
	spec.OpenStack.Subnets = []string{subnet.Name}
	spec.API.Addresses, spec.API.FloatingIP, spec.API.AllowedCIDRs = addrs("172.30.0.5"), forAPI.Address, prefixes("192.0.2.0/24")
	spec.Ingress = &api.Ingress{Controller: api.IngressNone, FloatingIP: forIngress.Address}
	spec.ControlPlane.Addresses = addrs("172.30.0.20")
	return func(infra *Infrastructure, inv *Inventory) {
		w.equal("endpoint", infra.API.Get().Hosts(), []string{"172.30.0.5", forAPI.Address.String()})
		w.equal("ingress", infra.Ingress.Get().Public, forIngress.Address)
		w.equal("address", infra.Nodes[0].Addresses.Get(), "[172.30.0.20]")
		w.equal("networks, routers and floating IPs", fmt.Sprint(len(inv.networks), len(inv.routers), len(inv.floatingIPs)), "0 0 1")
		gateway, _ := first(router.Gateway.FixedIPs, func(ip rest.FixedIP) bool { return ip.Address.Is4() })
		w.contains(w.rulesOf(inv, theControlPlane), fmt.Sprintf("tcp/6443 from %s/32", gateway.Address))
	}
}

func (w *world) providerSubnet() rest.Subnet {
	subnet, ok := first(must(w.api.Subnets.List(w.Context())), func(s rest.Subnet) bool { return s.ProjectID != w.api.ProjectID && s.DHCP && isIPv4(s) })
	if !ok {
		w.Skip("the cloud shares no network")
	}
	return subnet
}

func providerShape(w *world, spec *api.Spec) func(*Infrastructure, *Inventory) {
	w.needProvider(providerAmphora)
	subnet := w.providerSubnet()
	spec.OpenStack.Subnets, spec.OpenStack.ExternalNetwork, spec.API.LoadBalancer = []string{subnet.ID}, "", ""
	return func(infra *Infrastructure, inv *Inventory) {
		w.equal("entrance and floating IPs", fmt.Sprint(infra.Entrance == nil, len(inv.floatingIPs)), "true 0")
		w.equal("on the subnet", subnet.CIDR.Contains(netip.MustParseAddrPort(infra.API.Get().ForUsers()).Addr()), true)
		w.contains(w.rulesOf(inv, theNodes), "tcp/22 from 0.0.0.0/0")
	}
}

func poolNetworksShape(w *world, spec *api.Spec) func(*Infrastructure, *Inventory) {
	home, edge, storage := w.addNetwork("home", "172.30.0.0/24"), w.addNetwork("edge", "172.30.1.0/24"), w.addNetwork("storage", "172.30.2.0/24")
	open := w.add(w.api.Networks, rest.Network{Header: w.head("open"), PortSecurity: new(false)})
	w.addSubnet(open, "open", "172.30.3.0/24")
	group := w.add(w.api.Groups, rest.SecurityGroup{Header: w.head("extra")})
	spec.OpenStack.Subnets, spec.OpenStack.ExternalNetwork = []string{home.ID}, ""
	workers := &spec.Pools[0]
	workers.Subnet, workers.AdditionalNetworks, workers.AdditionalSecurityGroups = edge.Name, []string{storage.NetworkID, open.Name}, []string{group.Name}
	return func(infra *Infrastructure, inv *Inventory) {
		w.equal("on the pool's subnet", edge.CIDR.Contains(infra.Nodes[1].Addresses.Get()[0]), true)
		server, id := w.one(inv.servers, "node/workers/1"), nodeID{"workers", 1}
		for resource, groups := range map[string]int{id.resource(): 2, id.portOn(storage.NetworkID): 2, id.portOn(open.ID): 0} {
			port := w.one(inv.ports, resource)
			w.equal(resource, fmt.Sprint(port.DeviceID, len(port.Groups), slices.Contains(port.Groups, group.ID)), fmt.Sprint(server.ID, groups, groups > 0))
		}
	}
}

func familiesOf(addresses []netip.Addr) string { return joined(each(addresses, familyOf)) }

func dualStackShape(w *world, spec *api.Spec) func(*Infrastructure, *Inventory) {
	spec.Network.Machines = prefixes("fd00:1::/64", "10.1.0.0/24")
	spec.API.Addresses = addrs("fd00:1::5")
	return func(infra *Infrastructure, inv *Inventory) {
		private := infra.API.Get().Private
		w.equal("the VIP", infra.API.Get().ForNodes(), "[fd00:1::5]:6443")
		w.equal("a node's families", familiesOf(infra.Nodes[1].Addresses.Get()), "IPv6, IPv4")
		w.equal("pairs", pairsOf(w.one(inv.ports, "node/cp/1")), []netip.Addr{private[1], private[0]})
		w.contains(w.rulesOf(inv, theNodes), "ipv6-icmp/2 from ::/0", "icmp/3 from 0.0.0.0/0")
	}
}

func slaacShape(w *world, spec *api.Spec) func(*Infrastructure, *Inventory) {
	w.needProvider(providerAmphora)
	network := w.add(w.api.Networks, rest.Network{Header: w.head("theirs")})
	v4, v6 := w.addSubnet(network, "v4", "172.30.0.0/24"), w.addSubnet(network, "v6", "fd00:2::/64")
	spec.OpenStack.Subnets, spec.OpenStack.ExternalNetwork = []string{v4.Name, v6.Name}, ""
	spec.API = api.API{LoadBalancer: api.BalancerOctavia, AllowedCIDRs: prefixes("2001:db8::/48")}
	return func(infra *Infrastructure, inv *Inventory) {
		w.equal("the endpoint's families", familiesOf(infra.API.Get().Private), "IPv4, IPv6")
		w.equal("allowed over IPv4", w.listenersOf(inv, "api/ipv4")[0].Allowed, "[172.30.0.0/24]")
		l := w.listenersOf(inv, "api/ipv6")[0]
		w.equal("allowed over IPv6", sameSet(l.Allowed, prefixes("2001:db8::/48", "fd00:2::/64")), true)
		w.equal("member", l.Pool.Members[0].Address, infra.Nodes[0].Addresses.Get()[1])
	}
}

func ipv6Shape(w *world, spec *api.Spec) func(*Infrastructure, *Inventory) {
	spec.Network.Machines = prefixes("fd00:3::/64")
	return func(infra *Infrastructure, inv *Inventory) {
		w.equal("families", familiesOf(slices.Concat(infra.API.Get().Private, infra.Nodes[0].Addresses.Get())), "IPv6, IPv6")
		w.equal("floating IPs", len(inv.floatingIPs), 0)
		w.equal("the router is on the subnet", routersOn(w.one(inv.subnets, "network/ipv6"), inv.project.ports), []string{w.one(inv.routers, theRouter).ID})
	}
}

func placementShape(w *world, spec *api.Spec) func(*Infrastructure, *Inventory) {
	zones, volumeZones := w.offer.Zones, availableZones(must(w.api.VolumeZones.List(w.Context())))
	if len(zones) < 2 || !slices.Equal(zones, volumeZones) {
		w.Skip("the cloud lacks two zones with both servers and volumes")
	}
	volumeType := must(w.api.VolumeTypes.List(w.Context()))[0].Name
	spec.ControlPlane.Count, spec.ControlPlane.Zones, spec.ControlPlane.ServerGroupPolicy = 3, zones[:2], api.AntiAffinity
	spec.ControlPlane.RootVolume = &api.RootVolume{Size: 25}
	workers := &spec.Pools[0]
	workers.Count, workers.Zones = 3, zones[:2]
	workers.RootVolume = &api.RootVolume{Size: 30, Types: []string{volumeType}, Zones: zones[1:2]}
	return func(_ *Infrastructure, inv *Inventory) {
		for i, zone := range []string{zones[0], zones[1], zones[0]} {
			cp, worker := nodeID{"cp", i + 1}.resource(), nodeID{"workers", i + 1}.resource()
			w.equal(cp, []string{w.one(inv.servers, cp).Zone, w.one(inv.volumes, cp).Zone}, []string{zone, zone})
			volume := w.one(inv.volumes, worker)
			w.equal(worker, fmt.Sprint(w.one(inv.servers, worker).Zone, volume.Zone, volume.Type, volume.Size, volume.Attachments),
				fmt.Sprint(zone, zones[1], volumeType, 30, []rest.Attachment{{ServerID: w.one(inv.servers, worker).ID}}))
		}
		w.equal("members of the server groups", each(inv.serverGroups.all(), func(g rest.ServerGroup) int { return len(g.Members) }), "[3 2 1]")
	}
}

// rulesOf lists a group's inbound rules in words, sorted.
func (w *world) rulesOf(inv *Inventory, resource string) []string {
	p := &planner{groups: map[string]*engine.Value[rest.SecurityGroup]{}}
	for name := range inv.groups {
		p.groups[name] = engine.Known(w.one(inv.groups, name))
	}
	inbound := filter(each(w.one(inv.groups, resource).Rules, p.fromNeutron), func(r rule) bool { return !r.outbound })
	return slices.Sorted(slices.Values(each(inbound, rule.String)))
}
