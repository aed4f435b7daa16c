package api

import (
	"net/netip"
	"strings"

	"golang.org/x/crypto/ssh"
)

func (v *validator) hosts(pool string, m *Machines) {
	for _, key := range m.serverFields() {
		v.Add(pool+"."+key, "describes servers, but this is a pool of hosts%s; remove it", v.becauseOfControlPlane(m))
	}
	if m.Hosts == nil && len(m.serverFields()) == 0 {
		v.Require(pool+".hosts", "is required, since the control plane is hosts")
	}
	for i, h := range m.Hosts {
		v.host(ItemPath(pool+".hosts", i), h)
	}
}

func (v *validator) becauseOfControlPlane(m *Machines) string {
	if len(m.Hosts) > 0 {
		return ""
	}
	return ", as all are where the control plane is hosts"
}

func (v *validator) host(path string, h Host) {
	switch address, err := netip.ParseAddr(h.Address); {
	case !v.required(path+".address", h.Address):
	case err == nil:
		if v.claim(path+".address", address) && !h.NodeIP.IsValid() {
			v.outsideCluster(path+".address", address)
		}
	case strings.ContainsAny(h.Address, ":[") || !isHostPort(h.Address):
		v.Add(path+".address", "is neither an IP address nor a host name; a user goes in ssh.user and a port in ssh.port")
	default:
		v.unique("address", path+".address", strings.ToLower(h.Address))
	}

	if ip := h.NodeIP; ip.IsValid() && (v.claimed[ip] == path+".address" || v.claim(path+".nodeIP", ip)) {
		// Beside servers, network.machines is the cloud's subnet, which hosts need not be on.
		v.place(path+".nodeIP", ip, v.OnHosts())
	}
	switch {
	case h.Name == "":
	case !isDNSName(h.Name) || len(h.Name) > maxLabel:
		v.Add(path+".name", "%.80q is not a Node's name, which has at most %d of a-z, 0-9 and inner - .", h.Name, maxLabel)
	default:
		v.unique("name", path+".name", h.Name)
	}
	switch id := h.ProviderID; {
	case id == "" || !v.printable(path+".providerID", id):
	case strings.ContainsFunc(id, breaksFlagsFile):
		v.Add(path+".providerID", "cannot hold spaces, quotes or backslashes")
	case v.CloudProvider == ProviderOpenStack && v.OnHosts() && !strings.HasPrefix(id, "openstack://"):
		v.Add(path+".providerID", "must start with openstack://, or OpenStack's controller refuses the node; left out, the controller sets it")
	default:
		v.unique("providerID", path+".providerID", id)
	}
	if h.HostKey != "" && v.printable(path+".hostKey", h.HostKey) {
		if _, _, options, _, err := ssh.ParseAuthorizedKey([]byte(h.HostKey)); err != nil || len(options) > 0 {
			v.Add(path+".hostKey", `is not a public key; paste the line of /etc/ssh/ssh_host_ed25519_key.pub, as in "ssh-ed25519 AAAA..."`)
		}
	}
}

// withoutCloud refuses, where the control plane is hosts, all that only a cloud can give.
func (v *validator) withoutCloud() {
	const firewall, public = "needs security groups; use the hosts' own firewall", "needs servers; give the address in addresses"
	const servers = "is for servers"
	o := v.OpenStack
	for _, field := range []struct {
		path  string
		given bool
		why   string
	}{
		{"api.loadBalancer", v.API.LoadBalancer == BalancerOctavia, "cannot be octavia; use vip or external"},
		{"api.floatingIP", v.API.FloatingIP.IsValid(), public},
		{"api.allowedCIDRs", v.API.AllowedCIDRs != nil, firewall},
		{"ingress.floatingIP", v.Ingress != nil && v.Ingress.FloatingIP.IsValid(), public},
		{"ssh.access", v.SSH.Access == AccessFloatingIP, "cannot be floatingIP; use direct or jumpHost"},
		{"ssh.allowedCIDRs", v.SSH.AllowedCIDRs != nil, firewall},
		{"openstack.image", o.Image != "", servers},
		{"openstack.subnets", len(o.Subnets) > 0, servers},
		{"openstack.dnsServers", len(o.DNSServers) > 0, servers},
	} {
		if field.given {
			v.Add(field.path, "the control plane is hosts, and this %s", field.why)
		}
	}
}

func (v *validator) endpointsOnHosts() {
	balancer := v.API.LoadBalancer
	switch {
	case balancer == BalancerVIP && len(v.API.Addresses) == 0:
		v.Require("api.addresses", "is required for a vip on hosts: a spare address on the control plane's network")
	case balancer == "" && len(v.ControlPlane.Hosts) > 1:
		v.Require("api.addresses", "is required for several control planes: a spare address for a vip; or name your own balancer in api.hostname")
	case v.Ingress == nil:
	case balancer == BalancerVIP && len(v.Ingress.Addresses) == 0:
		v.Require("ingress.addresses", "is required for a vip on hosts: a spare address on the workers' network")
	case balancer == "" && len(v.Ingress.Addresses) > 0:
		v.Add("ingress.addresses", "has no balancer to hold it, since the API has none; set api.addresses too, or leave this out to use the nodes' own")
	}
}
