//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"
)

func TestBalancers(t *testing.T) {
	inSandbox(t, func(c *cloud) {
		network, subnet := c.routedNetwork("10.0.0.0/24")
		group := c.create("security_group", `"name": "g"`).ID
		c.allow(group, greeterRule+`, "remote_ip_prefix": "10.0.0.0/24"`)
		a, b := c.boot("a", fromImage, c.port(network, group, "10.0.0.11")), c.boot("b", fromImage, c.port(network, group, "10.0.0.12"))
		outside := c.outside()
		balance := func(provider, vip, algorithm, listenerFields string) (floating string) {
			made := c.call(c.octavia, http.MethodPost, "lbaas/loadbalancers", `{"loadbalancer": {
				"provider": %q, "vip_subnet_id": %q, "vip_address": %q,
				"listeners": [{"name": "l", "protocol": "TCP", "protocol_port": 7000, %s "default_pool": {
					"name": "p", "protocol": "TCP", "lb_algorithm": %q,
					"healthmonitor": {"type": "TCP", "delay": 1, "timeout": 1, "max_retries": 1, "max_retries_down": 1},
					"members": [{"address": "10.0.0.11", "protocol_port": 7000}, {"address": "10.0.0.12", "protocol_port": 7000}]}}]}}`,
				provider, subnet, vip, listenerFields, algorithm)[0]
			return c.float(made.VIPPortID).Floating
		}
		amphora := balance("amphora", "10.0.0.5", "ROUND_ROBIN",
			`"allowed_cidrs": ["203.0.113.0/24", "10.0.0.0/24"], "timeout_client_data": 2000, "timeout_member_data": 2000,`)
		ovn := balance("ovn", "10.0.0.6", "SOURCE_IP_PORT", "")

		c.Log("an amphora connects from the subnet, to each member in turn")
		outside.hears("", amphora, "a sees 10.0.0.250")
		idle := outside.hears("", amphora, "b sees 10.0.0.250")
		a.hears("", "10.0.0.5", "a sees 10.0.0.250")
		outside.isBlocked("198.18.0.1", amphora)
		_ = idle.SetReadDeadline(time.Now().Add(time.Minute))
		if _, err := io.ReadAll(idle); err != nil {
			c.Errorf("the amphora should close an idle connection: %v", err)
		}

		c.Log("OVN keeps the client's address, so the members' rules must let it in")
		a.hears("", "10.0.0.6", "b sees 10.0.0.11")
		a.hears("", "10.0.0.6", "a sees 10.0.0.6")
		outside.isBlocked("", ovn)
		c.allow(group, greeterRule)
		if got := echo(outside.hears("", ovn, "b sees 203.0.113.1")); got != "echo" {
			c.Errorf("through OVN: %s", got)
		}

		c.Log("monitors take a dead member out")
		b.power("os-stop")
		for _, address := range []string{amphora, ovn} {
			eventually(c.T, "four in a row reach a through "+address, "aaaa", func() (names string) {
				for range 4 {
					got, _ := outside.greet("", address)
					names += fmt.Sprintf("%.1s", got)
				}
				return names
			})
		}
	})
}
