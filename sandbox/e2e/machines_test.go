//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
)

func (c *cloud) volume() string {
	return c.call(c.cinder, http.MethodPost, "volumes", `{"volume": {"size": 1}}`)[0].ID
}

func byID(volume string) string { return fmt.Sprintf("/dev/disk/by-id/virtio-%.20s", volume) }

func (h *host) sees(volume, want string) {
	h.Helper()
	eventually(h.T, h.name+" sees the volume", want, func() string { return h.sh("blockdev --getsize64 " + byID(volume) + " 2>/dev/null || echo no") })
}

// plug attaches a volume of 1 GiB.
func (h *host) plug(volume string) {
	h.Helper()
	h.call(h.nova, http.MethodPost, "servers/"+h.id+"/os-volume_attachments", `{"volumeAttachment": {"volumeId": %q}}`, volume)
	h.sees(volume, "1073741824")
}

func TestVolumesMoveAndServersMigrate(t *testing.T) {
	inSandbox(t, func(c *cloud) {
		network, _ := c.routedNetwork("10.0.0.0/24")
		group, volume := c.create("security_group", `"name": "g"`).ID, c.volume()
		a, b := c.boot("a", fromImage, c.port(network, group, "10.0.0.11")), c.boot("b", fromImage, c.port(network, group, "10.0.0.12"))
		a.sh("grep -q " + a.id + " /dev/disk/by-label/config-2/openstack/latest/meta_data.json")
		a.plug(volume)
		a.sh("echo kept > " + byID(volume))
		c.call(c.nova, http.MethodDelete, "servers/"+a.id+"/os-volume_attachments/"+volume, "")
		a.sees(volume, "no")
		b.plug(volume)

		const bootID = "cat /proc/sys/kernel/random/boot_id"
		before := b.sh(bootID)
		c.call(c.nova, http.MethodPost, "servers/"+b.id+"/action", `{"os-migrateLive": {"host": null, "block_migration": "auto"}}`)
		c.cinder.Microversion = "3.42"
		c.call(c.cinder, http.MethodPost, "volumes/"+volume+"/action", `{"os-extend": {"new_size": 2}}`)
		b.sees(volume, "2147483648")
		if got := b.sh("head -1 " + byID(volume) + "; " + bootID); got != "kept\n"+before {
			t.Errorf("after a live migration: %q", got)
		}

		b.power("migrate")
		eventually(t, "a cold migration reboots, and keeps the volume", "kept", func() string {
			script := fmt.Sprintf(`test "$(%s)" != %s && head -1 %s`, bootID, before, byID(volume))
			return run(t, "sh", "-c", `"$0" exec --guest b -- sh -c "$1" 2>&1 || true`, program, script)
		})
	})
}

func TestHostsStandBesideServers(t *testing.T) {
	inSandbox(t, func(c *cloud) {
		addresses := strings.Fields(os.Getenv("SANDBOX_HOSTS"))
		if got := run(t, "ssh", "-F", "none", "-i", os.Getenv("KUBESTEAD_SSH_KEY"), "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null",
			"-o", "LogLevel=error", "root@"+addresses[1], "hostname"); got != "host-2" {
			t.Errorf("the second host is %q", got)
		}
		group := c.create("security_group", `"name": "g"`).ID
		port := c.create("port", `"network_id": %q, "security_groups": [%q]`, c.named(c.neutron, "networks", "provider"), group)
		server, first := c.boot("a", fromImage, port.ID), &host{cloud: c, name: "host-1", id: "host-1"}
		first.attach()
		server.hears("", addresses[0], "host-1 sees "+port.FixedIPs[0].Address)
		first.isBlocked("", port.FixedIPs[0].Address)
		c.allow(group, greeterRule+`, "remote_ip_prefix": "%s/32"`, addresses[0])
		first.hears("", port.FixedIPs[0].Address, "a sees "+addresses[0])

		vip := os.Getenv("SANDBOX_VIP")
		first.sh("ip address add " + vip + "/32 dev eth0")
		c.outside().hears("", vip, "host-1 sees 198.51.100.1")
	}, "--hosts", "2")
}
