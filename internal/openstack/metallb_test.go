package openstack

import (
	"strings"
	"testing"

	"kubestead/api"
	"kubestead/sandbox/cloudsim"
)

func metalLB(addresses ...string) api.ServiceLoadBalancer {
	return api.ServiceLoadBalancer{Type: api.ServicesMetalLB, AddressPools: []api.AddressPool{{Name: "main", Addresses: addresses, AvoidBuggyIPs: true}}}
}

func metalLBShape(w *world, spec *api.Spec) func(*Infrastructure, *Inventory) {
	spec.Network.Machines = prefixes("10.0.0.0/16", "fd00:4::/64")
	spec.Ingress = &api.Ingress{Addresses: addrs("10.0.0.3", "fd00:4::3")}
	spec.ServiceLoadBalancer = metalLB("10.0.0.2-10.0.0.3", "10.0.1.0/31", "fd00:4::9")
	return func(infra *Infrastructure, inv *Inventory) {
		w.equal("pairs of the worker", pairsOf(w.one(inv.ports, "node/workers/1")), "[10.0.0.2 10.0.0.3 10.0.1.1 fd00:4::3 fd00:4::9]")
		w.equal("pairs of the control plane", pairsOf(w.one(inv.ports, "node/cp/1")), infra.API.Get().Private)
		w.equal("an unbound port", addressesIn(nil, w.one(inv.ports, "service/10.0.1.1")), "[10.0.1.1]")
		open := joined(filter(w.rulesOf(inv, theServices), func(r string) bool { return strings.HasSuffix(r, " from 0.0.0.0/0") }))
		w.equal("open ports", strings.ReplaceAll(open, " from 0.0.0.0/0", ""), "tcp/1-21, tcp/10261-29999, tcp/112-2378, tcp/23-110, tcp/2382-6442, "+
			"tcp/6444-7471, tcp/7474-7945, tcp/7947-10244, udp/1-110, udp/112-7945, udp/7947-8471, udp/8473-29999")
		w.contains(w.rulesOf(inv, theNodes), "tcp/7946 from nodes", "udp/7946 from nodes")
		w.contains(infra.Open, "tcp/23-110 (services)")
	}
}

func TestMetalLBsAddressesFollowTheFile(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	file.Spec.Pools, file.Spec.ServiceLoadBalancer = nil, metalLB("10.0.9.1-10.0.9.9")
	vip := w.apply(file).API.Get().Private[0]
	file.Spec.ServiceLoadBalancer = metalLB("10.0.9.9-10.0.9.10")
	w.apply(file)
	inv := w.inventory()
	w.equal("pairs, and ports", []any{pairsOf(w.one(inv.ports, "node/cp/1")), len(inv.ports)}, []any{[]any{vip, "10.0.9.10", "10.0.9.9"}, 4})

	file.Spec.ServiceLoadBalancer = metalLB("10.0.9.1-10.0.9.10")
	w.contains(w.refusal(file), "addressPools: has more than 9 addresses", "Neutron takes 10 on a port")
	file.Spec.ServiceLoadBalancer = metalLB("192.0.2.1")
	w.contains(w.refusal(file), "192.0.2.1 is outside the subnet of controlPlane")
}

func TestNodePortsAreOpenToServicesBalancersAlone(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	file.Spec.ServiceLoadBalancer.Type = api.ServicesOctavia
	w.apply(file)
	w.equal("rules", joined(filter(w.rulesOf(w.inventory(), theNodes), func(r string) bool { return strings.HasPrefix(r, "tcp/30000") })),
		"tcp/30000-32767 from 10.0.0.0/16, tcp/30000-32767 from nodes")
}
