package openstack

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
	"kubestead/sandbox/cloudsim"
)

func TestAllFindingsComeAtOnce(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	w.setQuota(login.Compute, "instances", 1)
	writes := len(w.writes())
	file := w.file()
	spec := &file.Spec
	spec.OpenStack.Image, spec.OpenStack.ExternalNetwork = "debian12", "pubilc"
	spec.ControlPlane.Flavor, spec.ControlPlane.Zones = "m1.small", []string{"az1", "az9"}
	spec.Pools[0].Flavor, spec.Pools[0].RootVolume = "m1.larg", &api.RootVolume{Size: 30, Types: []string{"gold"}, Zones: []string{"nova"}}
	spec.Pools[0].AdditionalNetworks, spec.Pools[0].AdditionalSecurityGroups = []string{"providr"}, []string{"defalt"}
	spec.API.FloatingIP = netip.MustParseAddr("203.0.113.99")
	w.contains(w.refusal(file),
		`openstack.image: the cloud has no active image "debian12"; did you mean "debian-12"?`,
		`openstack.externalNetwork: the cloud has no external network "pubilc"; did you mean "public"?`,
		`controlPlane.flavor: the disk of "m1.small" has 20 GiB, and a node needs 25`,
		`controlPlane.zones[1]: the cloud has no available zone "az9"`,
		`pools[0].flavor: the cloud has no flavor "m1.larg"; did you mean "m1.large"?`,
		`pools[0].rootVolume.types[0]: the cloud has no volume type "gold"`,
		`pools[0].rootVolume.zones[0]: the cloud has no available volume zone "nova"; it has az1, az2, az3`,
		`pools[0].additionalNetworks[0]: the cloud has no network "providr"; did you mean "provider"?`,
		`pools[0].additionalSecurityGroups[0]: the cloud has no security group "defalt"; did you mean "default"?`,
		`api.floatingIP: the project has no floating IP 203.0.113.99`,
		`quota is too small for: instances`)
	w.equal("calls that change something", len(w.writes())-writes, 0)
}

func TestPreflightExplains(t *testing.T) {
	onSubnet := func(w *world, s *api.Spec) rest.Subnet {
		subnet := w.addNetwork("theirs", "172.30.0.0/24")
		s.OpenStack.Subnets, s.OpenStack.ExternalNetwork = []string{subnet.Name}, ""
		return subnet
	}
	for want, spoil := range map[string]func(*world, *api.Spec){
		`openstack.subnets[0]: the cloud has no subnet "nope"`: func(_ *world, s *api.Spec) {
			s.OpenStack.Subnets, s.API.LoadBalancer, s.Pools[0].Subnet = []string{"nope"}, "", "provider-v4"
		},
		`the cloud has 2 subnets named "demo-theirs"`: func(w *world, s *api.Spec) { onSubnet(w, s); onSubnet(w, s) },
		"has no DHCP": func(w *world, s *api.Spec) {
			must(w.api.Subnets.Update(w.Context(), onSubnet(w, s).ID, rest.Fields{"enable_dhcp": false}))
		},
		"has port security off": func(w *world, s *api.Spec) {
			must(w.api.Networks.Update(w.Context(), onSubnet(w, s).NetworkID, rest.Fields{"port_security_enabled": false}))
		},
		"api.addresses: 172.30.0.50 is in the allocation pool 172.30.0.20-172.30.0.254": func(w *world, s *api.Spec) {
			onSubnet(w, s)
			s.API.Addresses = addrs("172.30.0.50")
		},
		"controlPlane.addresses: 172.30.0.9 is in use by the port demo-squatter": func(w *world, s *api.Spec) {
			subnet := onSubnet(w, s)
			s.ControlPlane.Addresses = addrs("172.30.0.9")
			w.add(w.api.Ports, rest.Port{Header: w.head("squatter"), NetworkID: subnet.NetworkID, FixedIPs: []rest.FixedIP{{SubnetID: subnet.ID, Address: s.ControlPlane.Addresses[0]}}})
		},
		"172.30.0.254 is the subnet's gateway": func(w *world, s *api.Spec) {
			network := w.add(w.api.Networks, rest.Network{Header: w.head("theirs")})
			s.API.Addresses = addrs("172.30.0.254")
			subnet := rest.Subnet{NetworkID: network.ID, CIDR: netip.MustParsePrefix("172.30.0.0/24"), IPVersion: 4, DHCP: true, Gateway: s.API.Addresses[0]}
			s.OpenStack.Subnets = []string{w.add(w.api.Subnets, subnet).ID}
		},
		"floating IPs need a router":                    func(w *world, s *api.Spec) { onSubnet(w, s); s.OpenStack.ExternalNetwork = "public" },
		"the cluster's network.machines is 10.0.0.0/16": func(w *world, s *api.Spec) { onSubnet(w, s); s.Network.Machines = prefixes("10.0.0.0/16") },
		"the subnets are on different networks": func(w *world, s *api.Spec) {
			onSubnet(w, s)
			s.OpenStack.Subnets = append(s.OpenStack.Subnets, w.addNetwork("six", "fd00:2::/64").ID)
		},
		"is slaac, where an address cannot be chosen": func(w *world, s *api.Spec) {
			s.OpenStack.Subnets, s.API.Addresses = []string{w.addNetwork("six", "fd00:2::/64").ID}, addrs("fd00:2::5")
			s.SSH.Access = api.AccessDirect
		},
		"network.pods: 10.244.0.0/16 overlaps 10.244.9.0/24": func(w *world, s *api.Spec) {
			s.Pools[0].AdditionalNetworks = []string{w.addNetwork("storage", "10.244.9.0/24").NetworkID}
		},
		"ingress: a vip moves between nodes on one subnet": func(w *world, s *api.Spec) {
			onSubnet(w, s)
			edge := s.Pools[0]
			edge.Name, edge.Subnet = "edge", w.addNetwork("edge", "172.30.1.0/24").ID
			s.Pools, s.Ingress = append(s.Pools, edge), &api.Ingress{Controller: api.IngressNone}
		},
		"is in use by the port demo-web": func(w *world, s *api.Spec) {
			subnet, ip := w.addNetwork("theirs", "172.30.0.0/24"), w.addFloatingIP()
			w.addRouter(subnet)
			must(w.api.FloatingIPs.Update(w.Context(), ip.ID, rest.Fields{"port_id": w.add(w.api.Ports, rest.Port{Header: w.head("web"), NetworkID: subnet.NetworkID}).ID}))
			s.API.FloatingIP = ip.Address
		},
		"rootVolume.size: the root volume has 24 GiB": func(_ *world, s *api.Spec) { s.Pools[0].RootVolume = &api.RootVolume{Size: 24} },
	} {
		t.Run(want, func(t *testing.T) {
			w := simulated(t, cloudsim.Options{})
			file := w.file()
			spoil(w, &file.Spec)
			w.contains(w.refusal(file), want)
		})
	}
}

func TestAbsentServices(t *testing.T) {
	w := simulated(t, cloudsim.Options{NoOctavia: true, NoCinder: true})
	file := w.file()
	file.Spec.API.LoadBalancer, file.Spec.ControlPlane.RootVolume = api.BalancerOctavia, &api.RootVolume{Size: 50}
	w.contains(w.refusal(file), "api.loadBalancer: octavia is not available", "controlPlane.rootVolume: needs Cinder")
	file.Spec.API.LoadBalancer, file.Spec.ControlPlane.RootVolume = "", nil
	w.apply(file)
	w.equal("pairs, as the default is a vip", len(w.one(w.inventory().ports, "node/cp/1").Pairs), 1)
}

func TestRangeOverTheCloudsAPI(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	w.tamper = func(o *Observed) {
		w.equal("the cloud's addresses", o.cloudAddresses, "[127.0.0.1]")
		o.cloudAddresses = addrs("10.244.3.4")
	}
	w.contains(w.refusal(w.file()), "network.pods: 10.244.0.0/16 covers 10.244.3.4, where the cloud's API answers")
}

func TestVIPOnAnotherProjectsNetwork(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	file.Spec.OpenStack.Subnets, file.Spec.OpenStack.ExternalNetwork = []string{w.providerSubnet().ID}, ""
	infra, err := w.tryApply(file)
	const cause = "only its owner may set the address pairs that a vip needs"
	w.contains(infra.Warnings, cause, `the disk of "m1.medium" has 40 GiB`)
	w.contains(err, "403", cause)
}

func TestAnotherProjectIsRefused(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	_, err := connect(w.Context(), login.Request{Cloud: "sandbox-other", Environ: []string{}, Dirs: []string{w.dir}}, w.api.ProjectID)
	if _, refused := errors.AsType[engine.Refusal](err); !refused {
		t.Fatalf("got %v, want a refusal", err)
	}
	w.contains(err, "openstack.projectID", w.sim.ProjectID("sandbox-other"))
}

// Each quota must fit exactly: one short is refused with nothing made, and with none to spare all is made.
func TestEachQuota(t *testing.T) {
	keys := map[string]struct {
		service login.Service
		key     string
	}{
		"instances": {login.Compute, "instances"}, "cores": {login.Compute, "cores"}, "RAM (MiB)": {login.Compute, "ram"},
		"server groups": {login.Compute, "server_groups"}, "server group members": {login.Compute, "server_group_members"},
		"ports": {login.Network, "port"}, "networks": {login.Network, "network"}, "subnets": {login.Network, "subnet"},
		"routers": {login.Network, "router"}, "security groups": {login.Network, "security_group"},
		"security group rules": {login.Network, "security_group_rule"}, "floating IPs": {login.Network, "floatingip"},
		"volumes": {login.Volume, "volumes"}, "gigabytes": {login.Volume, "gigabytes"}, "load balancers": {login.LoadBalancer, "load_balancer"},
	}
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	file.Spec.API = api.API{AllowedCIDRs: prefixes("192.0.2.0/24")}
	file.Spec.Ingress = &api.Ingress{Controller: api.IngressNone}
	file.Spec.ControlPlane.Count, file.Spec.ControlPlane.RootVolume = 3, &api.RootVolume{Size: 30}
	_, infra, err := w.plan(file)
	w.check(err)
	w.equal("rows", len(infra.Quota), len(keys))
	before := w.contents()
	for _, row := range infra.Quota {
		q, exact := keys[row.Resource], row.Limit-row.Free+row.Needed
		w.setQuota(q.service, q.key, exact-1)
		w.contains(w.refusal(file), "quota is too small for: "+row.Resource+";", "(1 short)")
		w.setQuota(q.service, q.key, exact)
	}
	w.unchanged(before)
	w.apply(file)

	file.Spec.Pools[0].Count++
	w.contains(w.refusal(file), "too small for: instances, cores, RAM (MiB), ports;")
	w.check(w.destroy(w.demo))
	w.unchanged(before)
}

func TestUnlimitedAndUnreadableQuotas(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	w.setQuota(login.Compute, "instances", -1)
	w.sim.Inject(cloudsim.Matching(http.MethodGet, "/quotas/.*/details", 0, cloudsim.Fault{Status: http.StatusForbidden}))
	infra := w.apply(w.file())
	w.contains(strings.Join(strings.Fields(QuotaTable(infra.Quota)), " "), "instances 2 unlimited", "cores 4 200 200", "networks 1 unknown")
	w.contains(infra.Warnings, "were not checked: ports, networks")
}

func TestWorkersAreSplitOverServerGroups(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	w.setQuota(login.Compute, "server_group_members", 2)
	file := w.file()
	for _, step := range []struct {
		count int
		sizes string
	}{{3, "[1 2 1]"}, {5, "[1 2 2 1]"}} {
		file.Spec.Pools[0].Count = step.count
		w.apply(file)
		w.equal("members", each(w.inventory().serverGroups.all(), func(g rest.ServerGroup) int { return len(g.Members) }), step.sizes)
	}
}

func TestWhatCannotChangeIsRefused(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	base := func() *api.Cluster {
		file := w.file()
		file.Spec.Pools[0].Count = 2
		return file
	}
	w.apply(base())
	other, theirs := w.addNetwork("other", "172.30.0.0/24"), w.addFloatingIP()
	for want, change := range map[string]func(*api.Spec){
		"demo-api has the address":                                func(s *api.Spec) { s.OpenStack.Subnets, s.ControlPlane.Subnet = []string{"demo-ipv4"}, other.ID },
		"api.addresses: the endpoint has the address":             func(s *api.Spec) { s.API.Addresses = addrs("10.0.255.254") },
		"api.floatingIP: the endpoint has the floating IP":        func(s *api.Spec) { s.API.FloatingIP = theirs.Address },
		"network.machines: the cluster's subnet is 10.0.0.0/16":   func(s *api.Spec) { s.Network.Machines = prefixes("10.1.0.0/16") },
		"openstack.subnets: the cluster has a network of its own": func(s *api.Spec) { s.OpenStack.Subnets = []string{other.ID} },
	} {
		file := base()
		change(&file.Spec)
		w.contains(w.refusal(file), want)
	}

	file := base()
	flavor, _ := first(w.offer.Flavors, func(f Flavor) bool { return f.Name == file.Spec.ControlPlane.Flavor })
	file.Spec.ControlPlane.Flavor, file.Spec.OpenStack.Image = flavor.ID, w.offer.Images[0].ID
	w.equal("plan with IDs for names", w.changes(file), "[]")
}

func TestAllocationPoolsLeaveOutExactlyTheReserved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := netip.MustParsePrefix(rapid.SampledFrom([]string{"10.0.0.16/28", "fd00::10/124"}).Draw(t, "range"))
		var all []netip.Addr
		for a := r.Addr().Prev(); len(all) < 18; a = a.Next() {
			all = append(all, a)
		}
		reserved := rapid.SliceOf(rapid.SampledFrom(all)).Draw(t, "reserved")
		pools := allocationPools(r, reserved)
		got := filter(all, func(a netip.Addr) bool {
			return slices.ContainsFunc(pools, func(p rest.Range) bool { return p.Contains(a) })
		})
		// Not the address before the range, its first, the gateway, IPv4's broadcast address, or the one after.
		if want := without(all[3:17-oneIf(r.Addr().Is4())], reserved); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("pools %v hold %v, want %v", pools, got, want)
		}
		if slices.ContainsFunc(pools, func(p rest.Range) bool { return p.End.Less(p.Start) }) {
			t.Fatalf("an empty pool among %v", pools)
		}
	})
}

func TestBareMetalFlavorsAreExempt(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	w.tamper = func(o *Observed) {
		o.flavors = []rest.Flavor{{ID: "1", Name: "m1.medium", ExtraSpecs: map[string]string{"baremetal": "true"}}}
	}
	_, infra, err := w.plan(w.file())
	w.check(err)
	w.equal("warnings", infra.Warnings, "[]")
}
