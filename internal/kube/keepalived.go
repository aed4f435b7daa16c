package kube

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/host"
)

const (
	keepalivedConfig = "/etc/keepalived/keepalived.conf"
	// checkDir is where SELinux lets keepalived run scripts.
	checkDir = "/usr/libexec/keepalived"
)

// yieldVIP is shell code for a node whose API server has just been ended. Its peers take the address at once from a
// keepalived that stops, but need six seconds to act on a failing check. It spares a keepalived that is the site's
// own, has no peers, or also serves the ingress, whose connections would break.
const yieldVIP = `if [ "$(grep -so 'kubestead-[a-z]*' ` + keepalivedConfig + `)" = kubestead-api ] && grep -q unicast_peer ` + keepalivedConfig + `; then
	systemctl --no-block try-restart keepalived.service
fi`

// vip is an endpoint that moves among the nodes which serve it.
type vip struct {
	name string
	// slot keeps the VIPs of one node apart: 1 or 2.
	slot     int
	endpoint *engine.Value[facts.Endpoint]
	holders  []*Node
	// check is the end of a curl command that succeeds while the node serves.
	check func(*Link) []string
}

// routerID follows from the address, since a lone holder's multicast reaches other clusters on its network.
func (v vip) routerID(address netip.Addr) int { return int(address.As16()[15])%127*2 + v.slot }

// vips lists those that the node may hold.
func (p *planner) vips(n *Node) []vip {
	if p.spec.API.LoadBalancer != api.BalancerVIP {
		return nil
	}
	var vips []vip
	if n.controlPlane() {
		vips = append(vips, vip{"api", 1, p.API, p.vipNodesWhere((*Node).controlPlane), func(l *Link) []string {
			return []string{"--fail", "--cacert", caFile, "https://" + p.localAPI(l) + "/readyz"}
		}})
	}
	if p.Ingress != nil && p.takesIngress(n) {
		vips = append(vips, vip{"ingress", 2, p.Ingress, p.vipNodesWhere(p.takesIngress), func(l *Link) []string {
			return []string{"http://" + net.JoinHostPort(l.Machine.Addresses[0].String(), "80")}
		}})
	}
	return vips
}

// vipNodesWhere counts a leaver in until its eviction, since it may hold an address until then.
func (p *planner) vipNodesWhere(is func(*Node) bool) []*Node {
	nodes := slices.Clone(p.Nodes)
	for _, l := range p.Leaving {
		if p.serves(l) {
			nodes = append(nodes, &l.Node)
		}
	}
	return slices.DeleteFunc(nodes, func(n *Node) bool { return !is(n) })
}

// takesIngress reports whether the node stands behind the ingress endpoint and Services' balancers.
func (p *planner) takesIngress(n *Node) bool {
	return n.mayHoldVIPs(p.spec) && n.controlPlane() == p.spec.IngressOnControlPlane()
}

// mayHoldVIPs leaves out the hosts beside servers, which are not on the cloud's network.
func (n *Node) mayHoldVIPs(spec *api.Spec) bool { return n.Host == nil || spec.OnHosts() }

// vipMembers are a VIP's addresses and those of all its holders.
type vipMembers struct {
	Virtual []netip.Addr   `json:"virtual"`
	Nodes   [][]netip.Addr `json:"nodes"`
}

func (v vip) members() *engine.Value[vipMembers] {
	addresses := addressesOf(v.holders)
	return engine.Derive(func() vipMembers {
		sorted := slices.SortedFunc(slices.Values(addresses.Get()), func(a, b []netip.Addr) int { return a[0].Compare(b[0]) })
		return vipMembers{v.endpoint.Get().Private, sorted}
	}, v.endpoint, addresses)
}

// planVIPs tells the nodes in service of their new peers before those start:
// a newcomer that heard nobody would take the address for itself.
func (p *planner) planVIPs(prepared map[*Node]engine.Need) engine.Need {
	var inService, all []engine.Need
	for _, joined := range []bool{true, false} {
		for _, n := range p.vipNodesWhere(func(*Node) bool { return true }) {
			if n.Joined != joined {
				continue
			}
			after := []engine.Need{prepared[n], p.Reachable}
			if !joined {
				after = append(after, inService...)
			}
			if pt, needed := p.vipPart(n, after...); needed {
				all = append(all, p.converge(n, pt))
			}
		}
		inService = []engine.Need{engine.All(all...)}
	}
	return engine.All(all...)
}

func (p *planner) vipPart(n *Node, after ...engine.Need) (_ part, needed bool) {
	vips := p.vips(n)
	if len(vips) == 0 {
		// The ingress section may have been taken out of the file.
		link, seen := n.Link.Peek()
		stop := host.Command("systemctl", "-q", "disable", "--now", "keepalived.service")
		return part{name: partVIP, script: fixedScript(stop)}, seen && link.State.has(partVIP)
	}
	values := make([]*engine.Value[vipMembers], len(vips))
	for i, v := range vips {
		values[i] = v.members()
	}
	all := engine.Gather(values)
	return part{
		name: partVIP, settings: engine.Derive(func() any { return all.Get() }, all), unit: "keepalived", after: after,
		script: func(_ context.Context, l *Link) (*host.Script, error) {
			return new(host.Script).Write(keepalivedFiles(l, vips, all.Get())...).Start("reload-or-restart", "keepalived.service"), nil
		},
	}, true
}

// keepalivedFiles gives all nodes one priority, and a bonus while they serve. So
// the address leaves a node that fails, does not come back to it unasked, and
// stays put when all fail at once.
func keepalivedFiles(l *Link, vips []vip, all []vipMembers) []host.File {
	var files []host.File
	var config strings.Builder
	config.WriteString("global_defs {\n  vrrp_version 3\n  script_user root\n  enable_script_security\n  vrrp_garp_master_refresh 30\n}\n")
	for i, v := range vips {
		check := checkDir + "/kubestead-" + v.name
		curl := append([]string{"curl", "--silent", "--output", "/dev/null", "--max-time", "2", "--noproxy", "*", "--globoff"}, v.check(l)...)
		files = append(files, host.File{Path: check, Mode: 0o755, Content: "#!/bin/sh\nexec " + host.Quote(curl...) + "\n"})
		fmt.Fprintf(&config, "\nvrrp_script %s {\n  script %s\n  interval 2\n  timeout 3\n  rise 1\n  fall 2\n  weight 100\n  init_fail\n}\n", v.name, check)

		for _, virtual := range all[i].Virtual {
			own, family := ofFamily(l.Machine.Addresses, virtual), "ipv6"
			if virtual.Is4() {
				family = "ipv4"
			}
			fmt.Fprintf(&config, "\nvrrp_instance %s_%s {\n  state BACKUP\n  interface %s\n  virtual_router_id %d\n  priority 100\n  advert_int 1\n",
				v.name, family, l.State.System.Interfaces[own].Name, v.routerID(virtual))
			// Clouds seldom carry multicast.
			if len(all[i].Nodes) > 1 {
				fmt.Fprintf(&config, "  unicast_src_ip %s\n  unicast_peer {\n", own)
				for _, addresses := range all[i].Nodes {
					if peer := ofFamily(addresses, virtual); peer != own {
						fmt.Fprintf(&config, "    %s\n", peer)
					}
				}
				config.WriteString("  }\n")
			}
			fmt.Fprintf(&config, "  virtual_ipaddress {\n    %s/%d\n  }\n  track_script {\n    %s\n  }\n}\n", virtual, virtual.BitLen(), v.name)
		}
	}
	return append(files, host.File{Path: keepalivedConfig, Mode: 0o644, Content: config.String()})
}

// ofFamily picks the address that is of like's family. Every node has one of each.
func ofFamily(addresses []netip.Addr, like netip.Addr) netip.Addr {
	return addresses[slices.IndexFunc(addresses, func(a netip.Addr) bool { return a.Is4() == like.Is4() })]
}
