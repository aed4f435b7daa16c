package api

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

const maxUserName = 32

func (v *validator) api() {
	a := v.API
	v.oneOf("api.loadBalancer", a.LoadBalancer)
	v.endpoint("api", a.Addresses, a.FloatingIP, v.ControlPlane.Subnet == "")
	v.allowList("api.allowedCIDRs", a.AllowedCIDRs)
	switch {
	case isAddress(a.Hostname):
		v.Add("api.hostname", "takes a DNS name; an address goes in api.addresses or api.floatingIP")
	case a.Hostname != "" && !isHostName(a.Hostname):
		v.Add("api.hostname", "%.80q is not a lower-case DNS name, such as api.example.com", a.Hostname)
	case a.LoadBalancer == BalancerExternal && a.Hostname == "" && len(a.Addresses) == 0:
		v.Add("api.loadBalancer", "external needs api.addresses or api.hostname, to say where your balancer is")
	}

	if !v.between("api.port", a.Port, 1, maxPort) || a.BackendPort == 0 {
		return
	}
	path := "api.backendPort"
	if v.forwardsNothing() && a.BackendPort == a.Port {
		path = "api.port"
	}
	switch user := v.portUser(a.BackendPort); {
	case !v.between(path, a.BackendPort, 1, maxPort):
	case v.forwardsNothing() && a.BackendPort != a.Port:
		v.Add(path, "must equal api.port, %d: only octavia and an external balancer forward to another port", a.Port)
	case user != "":
		v.Add(path, "the API servers cannot listen on %d, which %s uses", a.BackendPort, user)
	}
}

// portUser names what else listens on a port of a control-plane node.
func (v *validator) portUser(port int) string {
	switch port {
	case cmp.Or(v.SSH.Port, defaultSSHPort):
		return "SSH"
	case 2379, 2380, 2381:
		return "etcd"
	case 10248, 10249, 10250, 10256, 10257, 10259:
		return "Kubernetes itself"
	case 80, 443:
		if v.Ingress != nil && v.IngressOnControlPlane() {
			return "the ingress, on a control plane without workers,"
		}
	}
	return ""
}

func (v *validator) ingress() {
	if in := v.Ingress; in != nil {
		v.oneOf("ingress.controller", in.Controller)
		onMachines := !slices.ContainsFunc(v.AllPools(), func(p Pool) bool { return p.Subnet != "" })
		v.endpoint("ingress", in.Addresses, in.FloatingIP, onMachines)
	}
}

// endpoint checks the addresses of the API or the ingress, which the same kind of balancer serves.
func (v *validator) endpoint(section string, addresses []netip.Addr, floating netip.Addr, onMachines bool) {
	external := v.API.LoadBalancer == BalancerExternal
	before := len(v.Problems)
	for i, addr := range addresses {
		if path := ItemPath(section+".addresses", i); external && v.address(path, addr) {
			// The user's balancer may serve both on one address, or be on a node.
			v.place(path, addr, false)
		} else if !external && v.claim(path, addr) {
			v.place(path, addr, onMachines)
		}
	}
	if len(v.Problems) == before && (len(addresses) > 2 || len(addresses) == 2 && addresses[0].Is4() == addresses[1].Is4()) {
		v.Add(section+".addresses", "takes at most one address of each family")
	}

	switch path := section + ".floatingIP"; {
	case !floating.IsValid() || !v.claim(path, floating):
	case external:
		v.Add(path, "cannot be attached to an external balancer; put its public address in %s.addresses", section)
	case !floating.Is4():
		v.Add(path, "%s is IPv6, and floating IPs are IPv4", floating)
	default:
		v.place(path, floating, false)
	}
}

func (v *validator) ssh() {
	s := v.SSH
	if len(s.User) > maxUserName || strings.Trim(s.User, lowerAndDigits+"_-.") != "" || strings.IndexAny(s.User, "0123456789-.") == 0 {
		v.Add("ssh.user", "%.80q is not a user name: it takes at most %d of a-z, 0-9 and _ - . and starts with a letter or _", s.User, maxUserName)
	}
	if s.Port != 0 {
		v.between("ssh.port", s.Port, 1, maxPort)
	}
	if strings.Contains(s.PrivateKey, "PRIVATE KEY") {
		v.Add("ssh.privateKey", "takes the path of a file, not the key itself")
	} else {
		v.printable("ssh.privateKey", s.PrivateKey)
	}
	if s.AuthorizedKeys != nil && len(s.AuthorizedKeys) == 0 {
		v.Add("ssh.authorizedKeys", "is empty, which would lock everyone out; list a key, or leave it out")
	}
	for i, key := range s.AuthorizedKeys {
		v.authorizedKey(ItemPath("ssh.authorizedKeys", i), key)
	}
	v.allowList("ssh.allowedCIDRs", s.AllowedCIDRs)

	v.oneOf("ssh.access", s.Access)
	switch {
	case s.JumpHost != "" && !isJumpHost(s.JumpHost):
		v.Add("ssh.jumpHost", "must look like [user@]host[:port]")
	case s.JumpHost != "" && (s.Access == AccessDirect || s.Access == AccessFloatingIP):
		v.Add("ssh.jumpHost", "is not used with access: %s; remove one of them", s.Access)
	case s.Access == AccessJumpHost && s.JumpHost == "":
		v.Add("ssh.access", "jumpHost needs ssh.jumpHost")
	case s.Access == AccessFloatingIP && v.Network.lacksIPv4():
		v.Add("ssh.access", "a floating IP cannot lead to nodes with IPv6 alone; set this to direct, or set ssh.jumpHost")
	case s.Access == AccessFloatingIP && v.OpenStack.ExternalNetwork == "" && len(v.OpenStack.Subnets) > 0:
		v.Add("ssh.access", "floatingIP needs openstack.externalNetwork; without one, use direct or jumpHost")
	}
}

func (v *validator) authorizedKey(path, key string) {
	if strings.Contains(key, "PRIVATE KEY") {
		v.Add(path, "is a private key; put the public one here, from the .pub file")
	} else if v.printable(path, key) {
		if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(key)); err != nil && strings.Contains(key, "...") {
			v.Add(path, "is a placeholder, cut short with ...; paste the whole line of a .pub file")
		} else if err != nil {
			v.Add(path, `is not a public key; paste the whole line of a .pub file, as in "ssh-ed25519 AAAA..."`)
		}
	}
}

func isJumpHost(s string) bool {
	if user, address, ok := strings.CutLast(s, "@"); ok {
		return isWord(user, lettersAndDigits+"_", "-.@") && isHostPort(address)
	}
	return isHostPort(s)
}
