package hypervisor

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"reflect"
	"testing"
	"time"

	"kubestead/sandbox/hypervisor/balancer"
	"kubestead/sandbox/hypervisor/fabric"
)

func sample(t *testing.T) *inventory {
	t.Helper()
	content, err := os.ReadFile("testdata/inventory.json")
	if err != nil {
		t.Fatal(err)
	}
	var inv inventory
	if err := json.Unmarshal(content, &inv); err != nil {
		t.Fatal(err)
	}
	return &inv
}

func check(t *testing.T, what string, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("%s:\n got %s\nwant %s", what, text, want)
	}
}

func addresses(n fabric.Node) (all []string) {
	for _, nic := range n.NICs {
		all = append(all, fmt.Sprint(nic.Name, nic.Addresses))
	}
	return all
}

func TestTheOutsideTouchesNoTenantNetwork(t *testing.T) {
	outside := layOut(sample(t)).topology[fabric.Outside]
	check(t, "addresses", addresses(outside), "[netprovider[198.51.100.1/24] netpublic[203.0.113.1/24 2001:db8:ffff::1/64]]")
	check(t, "routes", outside.Routes, "[{fd00:1::/64 2001:db8:ffff::9 netpublic 0}]")
}

func TestARouterHoldsOnlyTheFloatingIPsBehindIt(t *testing.T) {
	inv := sample(t)
	router := layOut(inv).topology["router r"]
	check(t, "floating", router.Floating, "map[203.0.113.50:10.0.0.5]")
	check(t, "addresses", addresses(router),
		"[inr-in[10.0.0.1/24 fd00:1::1/64] gateway[203.0.113.9/24 2001:db8:ffff::9/64 203.0.113.50/32]]")

	inv.Routers[0].Gateway.SNAT = false
	if got, want := layOut(inv).topology["router r"].Rules, fabric.NATRules(gatewayNIC, netip.Addr{}, router.Floating); got != want || got == router.Rules {
		t.Errorf("without SNAT:\n%s", got)
	}
}

func TestNICsFollowNovasOrder(t *testing.T) {
	topology := layOut(sample(t)).topology
	node := topology[serverNode("on")]
	check(t, "addresses", addresses(node), "[eth0[10.0.0.11/24 fd00:1::11/64] eth1[198.51.100.7/24]]")
	check(t, "MTU", node.NICs[0].MTU, "1442")
	check(t, "routes", node.Routes, "[{172.16.0.0/12 10.0.0.2 eth0 100} {0.0.0.0/0 10.0.0.1 eth0 100} {::/0 fd00:1::1 eth0 101} {0.0.0.0/0 198.51.100.1 eth1 200}]")
	if _, there := topology[serverNode("off")]; there {
		t.Error("a server that is off is plugged in")
	}
}

func TestPortSecurity(t *testing.T) {
	inv := sample(t)
	p, _ := find(inv.Ports, "tenant-port")
	tap := inv.securedTap(p)
	check(t, "sources", tap.Sources, "[{fa:16:3e:00:00:01 10.0.0.11/32} {fa:16:3e:00:00:01 fd00:1::11/128} "+
		"{fa:16:3e:00:00:01 10.0.0.5/32} {fa:16:3e:00:00:99 10.244.0.0/16} {fa:16:3e:00:00:01 fe80::f816:3eff:fe00:1/128}]")
	check(t, "ingress", tap.Ingress, "[{false [0.0.0.0/0] 6 22 22}]")
	check(t, "egress", tap.Egress, "[{true [::/0] 0 0 -1}]")

	p.Secured = false
	check(t, "port security off", inv.securedTap(p), "{taptenant-port false [] [] [] }")
	p.Up = false
	check(t, "port down", inv.securedTap(p), "{taptenant-port true [] [] [] }")
}

func TestRules(t *testing.T) {
	inv := sample(t)
	for fields, want := range map[string]string{
		`"protocol": "udp", "port_range_min": 1, "port_range_max": 9`:  "{false [0.0.0.0/0] 17 1 9}",
		`"protocol": "112", "remote_ip_prefix": "10.0.0.3"`:            "{false [10.0.0.3/32] 112 0 -1}",
		`"protocol": "vrrp", "remote_ip_prefix": null`:                 "{false [0.0.0.0/0] 112 0 -1}",
		`"protocol": "icmp", "port_range_min": 8`:                      "{false [0.0.0.0/0] 1 2048 2303}",
		`"protocol": "icmp", "port_range_min": 0, "port_range_max": 0`: "{false [0.0.0.0/0] 1 0 0}",
		`"protocol": "icmp", "ethertype": "IPv6"`:                      "{true [::/0] 58 0 -1}",
		`"protocol": "unheard-of"`:                                     "{false [] 0 0 -1}",
		`"remote_group_id": "g"`:                                       "{false [10.0.0.11/32 10.0.0.5/32 10.244.0.0/16] 0 0 -1}",
		`"remote_group_id": "g", "ethertype": "IPv6"`:                  "{true [fd00:1::11/128] 0 0 -1}",
		`"remote_group_id": "empty"`:                                   "{false [] 0 0 -1}",
		`"remote_address_group_id": "some"`:                            "{false [] 0 0 -1}",
	} {
		var r rule
		if err := json.Unmarshal([]byte("{"+fields+"}"), &r); err != nil {
			t.Fatal(err)
		}
		check(t, fields, inv.allow(r), want)
	}
}

func TestBalancerLayout(t *testing.T) {
	inv := sample(t)
	inv.Pools[0].Members = []member{
		{Up: true, Weight: 1, Address: netip.MustParseAddr("10.0.0.11"), Port: 6443, MonitorPort: 10},
		{Up: true, Weight: 0, Address: netip.MustParseAddr("10.0.0.12"), Port: 6443},
	}
	want := map[string]balancer.Config{"balancer ready": {
		VIP: netip.MustParseAddr("10.0.0.244"),
		// The VIP's mirror image, 10.0.0.11, is a server's.
		Source: netip.MustParseAddr("10.0.0.10"),
		Listeners: []balancer.Listener{{
			Port: 443, Allowed: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}, IdleTimeout: 50 * time.Second, ConnectTimeout: 5 * time.Second,
			Members: []balancer.Member{{Address: netip.MustParseAddrPort("10.0.0.11:6443"), MonitorAddress: netip.MustParseAddrPort("10.0.0.11:10")}},
			Monitor: &balancer.Monitor{Type: "HTTPS", Delay: 5 * time.Second, Timeout: 4 * time.Second, Rise: 2, Fall: 3, Method: "GET", Path: "/readyz", ExpectedCodes: "200"},
		}},
	}}
	if got := layOut(inv).balancers; !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}
