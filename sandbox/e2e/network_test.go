//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// announce sends what keepalived does on taking an address: guests have arp_notify on.
const announce = "; ip link set eth0 address $(cat /sys/class/net/eth0/address)"

func TestGuestLifecycle(t *testing.T) {
	inSandbox(t, func(c *cloud) {
		network, _ := c.routedNetwork("10.0.0.0/24")
		group := c.create("security_group", `"name": "g"`).ID
		c.allow(group, `"protocol": "tcp"`)
		port := c.port(network, group, "10.0.0.11")
		address := c.float(port).Floating
		key, err := os.ReadFile(os.Getenv("KUBESTEAD_SSH_KEY") + ".pub")
		if err != nil {
			c.Fatal(err)
		}
		userData := fmt.Appendf(nil, "#cloud-config\nusers: [{name: tester, ssh_authorized_keys: [%q]}]\n", strings.TrimSpace(string(key)))
		a := c.boot("a", fromImage+`, "user_data": "`+base64.StdEncoding.EncodeToString(userData)+`"`, port)
		ssh := func(script string) func() string {
			return func() string {
				out, _ := exec.Command("ssh", "-F", "none", "-i", os.Getenv("KUBESTEAD_SSH_KEY"), "-o", "StrictHostKeyChecking=no",
					"-o", "UserKnownHostsFile=/dev/null", "-o", "BatchMode=yes", "-o", "ConnectTimeout=1", "tester@"+address, script).Output()
				return strings.Join(strings.Fields(string(out)), " ")
			}
		}
		const settings = "hostname; cat /sys/class/net/eth0/mtu /proc/sys/net/ipv4/ip_forward /proc/sys/net/bridge/bridge-nf-call-iptables"
		eventually(c.T, "SSH to a bare guest", "a 1400 0 0", ssh(settings))
		a.sh(`printf 'net.ipv4.ip_forward=1\nnet.bridge.bridge-nf-call-iptables=1\n' > /etc/sysctl.d/test.conf; sysctl -p /etc/sysctl.d/test.conf
			test ! -w /proc/sys/kernel/pid_max
			test "$(getent ahostsv4 dl.k8s.io | head -c 10)" = 198.18.0.1
			test -z "$(getent hosts example.org)"
			python3 -c 'import socket, ssl; ssl.create_default_context().wrap_socket(socket.create_connection(("dl.k8s.io", 443)), server_hostname="dl.k8s.io")'`)
		run(c.T, "curl", "-sS", "https://registry.k8s.io/v2/")
		if _, err := net.LookupHost("example.org"); err == nil {
			c.Error("a name that the mirror does not have resolves outside")
		}

		a.power("os-stop")
		c.outside().hears("", address, noAnswer)
		a.power("os-start")
		eventually(c.T, "the disk outlives a power cut", "a 1400 1 1", ssh(settings))
		a.sh("touch /run/old-boot; systemd-run --on-active=0.1 --timer-property=AccuracySec=1ms systemctl reboot")
		eventually(c.T, "a reboot from within", "new", ssh("test -e /run/old-boot || echo new"))
		a.sh("touch /run/old-boot")
		c.call(c.nova, http.MethodPost, "servers/"+a.id+"/action", `{"reboot": {"type": "HARD"}}`)
		eventually(c.T, "a reboot through the API", "new", ssh("test -e /run/old-boot || echo new"))

		dir := os.Getenv("SANDBOX_DIR") + "/guests/" + a.id
		if console, _ := os.ReadFile(dir + "/console.log"); strings.Count(string(console), "Welcome to") != 4 {
			c.Errorf("the console log should show four boots:\n%s", console)
		}
		c.call(c.nova, http.MethodDelete, "servers/"+a.id, "")
		eventually(c.T, "the disk goes with the server", "true", func() string {
			_, err := os.Stat(dir)
			return fmt.Sprint(os.IsNotExist(err))
		})
	})
}

func TestEnforcement(t *testing.T) {
	inSandbox(t, func(c *cloud) {
		network, _ := c.routedNetwork("10.0.0.0/24")
		group := c.create("security_group", `"name": "g"`).ID
		portA, portB := c.port(network, group, "10.0.0.11"), c.port(network, group, "10.0.0.12")
		floatA := c.float(portA)
		floatVIP := c.float(c.port(network, c.create("security_group", `"name": "unused"`).ID, "10.0.0.5")).Floating
		a, b, outside := c.boot("a", fromImage, portA), c.boot("b", fromImage, portB), c.outside()

		c.Log("groups start closed, and open only to whom a rule names")
		b.isBlocked("", "10.0.0.11")
		revoke := c.allow(group, greeterRule+`, "remote_group_id": %q`, group)
		flow := b.hears("", "10.0.0.11", "a sees 10.0.0.12")
		outside.isBlocked("", floatA.Floating)
		c.allow(group, greeterRule+`, "remote_ip_prefix": "203.0.113.0/24"`)
		outside.hears("", floatA.Floating, "a sees 203.0.113.1")
		outside.isBlocked("198.18.0.1", floatA.Floating)
		outside.isBlocked("", "10.0.0.11")
		a.hears("", floatA.Floating, "a sees "+floatA.Floating)

		c.Log("an address needs a pair, which also makes it part of the group")
		a.sh("ip addr add 10.0.0.5/32 dev eth0" + announce)
		outside.isBlocked("", floatVIP)
		a.isBlocked("10.0.0.5", "10.0.0.12")
		for _, port := range []string{portA, portB} {
			c.update("port", port, `"allowed_address_pairs": [{"ip_address": "10.0.0.5"}]`)
		}
		outside.hears("", floatVIP, "a sees 203.0.113.1")
		a.hears("10.0.0.5", "10.0.0.12", "b sees 10.0.0.5")
		b.sh("ip addr add 10.0.0.5/32 dev eth0" + announce)
		if got, _ := outside.greet("", floatVIP); got != "b sees 203.0.113.1" {
			c.Errorf("a gratuitous ARP should move the VIP at once: %s", got)
		}
		c.update("port", portB, `"allowed_address_pairs": []`)
		outside.hears("", floatVIP, noAnswer)

		c.Log("a port cannot claim its neighbour's address by ARP")
		b.sh("ip addr add 10.0.0.11/32 dev eth0" + announce + "; ip addr del 10.0.0.11/32 dev eth0")
		if got, _ := outside.greet("", floatA.Floating); got != "a sees 203.0.113.1" {
			c.Errorf("after a false ARP: %s", got)
		}

		c.Log("protocols by number")
		vrrp := func() string { return sendRaw(b, a, 112, "10.0.0.11") }
		if got := vrrp(); got != noAnswer {
			c.Errorf("VRRP without a rule: %s", got)
		}
		c.allow(group, `"protocol": "112"`)
		eventually(c.T, "VRRP with a rule", "advert", vrrp)

		c.Log("a flow ends with its rule")
		if got := echo(flow); got != "echo" {
			c.Errorf("a flow should outlive changes to other rules: %s", got)
		}
		revoke()
		eventually(c.T, "the established flow stops", noAnswer, func() string { return echo(flow) })

		c.Log("floating IPs move, also to another router with the same addresses behind it")
		c.update("floatingip", floatA.ID, `"port_id": %q`, portB)
		outside.hears("", floatA.Floating, "b sees 203.0.113.1")
		twinNetwork, _ := c.routedNetwork("10.0.0.0/24")
		twinPort := c.port(twinNetwork, group, "10.0.0.12")
		c.boot("twin", fromImage, twinPort)
		c.update("floatingip", floatA.ID, `"port_id": %q`, twinPort)
		outside.hears("", floatA.Floating, "twin sees 203.0.113.1")

		c.Log("no thread of the daemon has strayed from the outside's namespace")
		own, _ := os.Readlink("/proc/1/ns/net")
		eventually(c.T, "the daemon's threads", own, func() string {
			return run(c.T, "sh", "-c", `readlink /proc/$(pgrep -f '^kubestead-sandbox internal-daemon')/task/*/ns/net | sort -u`)
		})

		c.Log("egress")
		floatB := c.float(portB).Floating
		b.hears("", floatA.Floating, "twin sees "+floatB)
		for _, rule := range c.call(c.neutron, http.MethodGet, "security-group-rules?direction=egress&security_group_id="+group, "") {
			c.call(c.neutron, http.MethodDelete, "security-group-rules/"+rule.ID, "")
		}
		b.hears("", floatA.Floating, noAnswer)
		outside.hears("", floatB, "b sees 203.0.113.1")
	})
}

// sendRaw returns what arrives of one packet of an IP protocol.
func sendRaw(from, to *host, protocol int, address string) string {
	open := func(h *host) (socket net.PacketConn) {
		if err := h.network.Do(func() (err error) { socket, err = net.ListenPacket(fmt.Sprint("ip4:", protocol), ""); return err }); err != nil {
			h.Fatal(err)
		}
		return socket
	}
	sender, receiver := open(from), open(to)
	defer sender.Close()
	defer receiver.Close()
	if _, err := sender.WriteTo([]byte("advert"), &net.IPAddr{IP: net.ParseIP(address)}); err != nil {
		from.Fatal(err)
	}
	_ = receiver.SetDeadline(time.Now().Add(700 * time.Millisecond))
	packet := make([]byte, 100)
	n, _, err := receiver.ReadFrom(packet)
	if err != nil {
		return noAnswer
	}
	return string(packet[:n])
}

func TestProviderNetworksAndIPv6(t *testing.T) {
	inSandbox(t, func(c *cloud) {
		dual, _ := c.routedNetwork("10.0.0.0/24", "fd00:1::/64")
		alone, _ := c.routedNetwork("fd00:2::/64")
		provider := c.named(c.neutron, "networks", "provider")
		group := c.create("security_group", `"name": "g"`).ID
		c.allow(group, greeterRule)
		dualPort := c.port(dual, group, "10.0.0.11", "fd00:1::11")
		providerPort := c.create("port", `"network_id": %q, "security_groups": [%q]`, provider, group)
		both := c.boot("both", fromImage, providerPort.ID, dualPort)
		six := c.boot("six", `"block_device_mapping_v2": [
			{"source_type": "image", "uuid": "IMAGE", "destination_type": "volume", "volume_size": 25, "boot_index": 0}]`,
			c.port(alone, group, "fd00:2::11"))
		outside := c.outside()

		outside.hears("", providerPort.FixedIPs[0].Address, "both sees 198.51.100.1")
		if got := both.sh("ip route get 198.18.0.1"); !strings.Contains(got, "via 198.51.100.1 dev eth0") {
			c.Errorf("the default route should be on the first port: %s", got)
		}
		six.isBlocked("", "fd00:1::11")
		c.allow(group, greeterRule+`, "ethertype": "IPv6"`)
		six.hears("", "fd00:1::11", "both sees fd00:2::11")
		outside.hears("", "fd00:2::11", "six sees 2001:2::1")
		six.sh("getent ahostsv6 dl.k8s.io | grep 2001:2::1")

		both.sh("ip addr add fd00:1::5/128 dev eth1")
		six.isBlocked("", "fd00:1::5")
		c.update("port", dualPort, `"allowed_address_pairs": [{"ip_address": "fd00:1::5"}]`)
		six.hears("", "fd00:1::5", "both sees fd00:2::11")
	})
}
