package contract

import (
	"fmt"
	"strings"
	"testing"
)

const rulesPath, ruleKey = "/security-group-rules", "security_group_rule"

func TestSecurityGroups(t *testing.T) {
	c := connect(t)
	neutron, group, other := c.neutron(), c.securityGroup(), c.securityGroup()
	group.holds("security_group_rules", "direction", "egress", "egress")
	group.holds("security_group_rules", "ethertype", "IPv4", "IPv6")
	group.holds("security_group_rules", "protocol", "null", "null")
	neutron.create("/security-groups", "security_group", `"name": %q`, group.text("name")) // Names may repeat.
	neutron.refuses(409, "/security-groups", "security_group", `"name": "default"`)

	// A rule does not keep its remote group in use, but goes with it.
	rule := neutron.create(rulesPath, ruleKey, `"security_group_id": %q, "direction": "ingress", "remote_group_id": %q`, group.id, other.id)
	other.delete().is(204)
	neutron.get(rule.path).is(404)
}

func TestRulesAreRewritten(t *testing.T) {
	c := connect(t)
	group := c.securityGroup()
	for fields, want := range map[string][]string{
		`"protocol": "TCP", "port_range_min": 22, "port_range_max": 22`:   {"protocol", "tcp", "ethertype", "IPv4", "remote_ip_prefix", "null"},
		`"protocol": "udp", "port_range_min": 1, "port_range_max": 65535`: {"port_range_min", "null", "port_range_max", "null"},
		`"protocol": 112, "remote_ip_prefix": "10.77.0.9"`:                {"protocol", "112", "remote_ip_prefix", "10.77.0.9/32"},
		`"protocol": "vrrp", "remote_ip_prefix": "10.77.0.9/24"`:          {"protocol", "vrrp", "remote_ip_prefix", "10.77.0.9/24"},
		`"protocol": "icmp", "ethertype": "IPv6"`:                         {"protocol", "ipv6-icmp"},
		`"protocol": "icmp", "remote_ip_prefix": "0.0.0.0/0"`:             {"remote_ip_prefix", "0.0.0.0/0"},
	} {
		c.neutron().create(rulesPath, ruleKey, `"security_group_id": %q, "direction": "ingress", %s`, group.id, fields).read().has(want...)
	}
}

func TestRulesAreChecked(t *testing.T) {
	c := connect(t)
	neutron, group := c.neutron(), c.securityGroup()
	const ssh = `"port_range_min": 22, "port_range_max": 22`
	neutron.create(rulesPath, ruleKey, `"security_group_id": %q, "direction": "ingress", "protocol": "tcp", %s`, group.id, ssh)
	for fields, status := range map[string]int{
		ssh:                         400,
		ssh + `, "protocol": "112"`: 400,
		ssh + `, "protocol": "6"`:   409,
		ssh + `, "protocol": "tcp", "description": "other"`:                       409,
		ssh + `, "protocol": "tcp", "remote_ip_prefix": "0.0.0.0/0"`:              409,
		`"protocol": "tcp", "port_range_min": 23, "port_range_max": 22`:           400,
		`"protocol": "nonsense"`:                                                  400,
		`"protocol": "ipv6-icmp"`:                                                 400,
		`"remote_ip_prefix": "::/0"`:                                              400,
		`"remote_ip_prefix": "10.0.0.0/8", "remote_group_id": "` + group.id + `"`: 400,
		`"remote_group_id": "` + noSuchID + `"`:                                   404,
	} {
		if got := neutron.post(rulesPath, `{%q: {"security_group_id": %q, "direction": "ingress", %s}}`, ruleKey, group.id, fields); got.status != status {
			t.Errorf("%s: got %d, want %d: %s", fields, got.status, status, got.body)
		}
	}
}

func TestBulkRulesAreAllOrNothing(t *testing.T) {
	c := connect(t)
	neutron, group, other := c.neutron(), c.securityGroup(), c.securityGroup()
	rule := func(group resource, port int) string {
		return fmt.Sprintf(`{"security_group_id": %q, "direction": "ingress", "protocol": "tcp", "port_range_min": %d, "port_range_max": %[2]d}`, group.id, port)
	}
	bulk := func(rules ...string) answer {
		return neutron.post(rulesPath, `{"security_group_rules": [%s]}`, strings.Join(rules, ","))
	}
	bulk(rule(group, 1), rule(group, 2)).is(201).holds("security_group_rules", "port_range_min", "1", "2")
	bulk(rule(group, 3), rule(group, 2)).is(409)
	bulk(rule(group, 4), rule(group, 4)).is(409)
	bulk(rule(group, 5), rule(other, 5)).is(400)
	neutron.get(rulesPath+"?direction=ingress&security_group_id="+group.id).is(200).holds("security_group_rules", "port_range_min", "1", "2")
}
