package api

import (
	"strings"
	"testing"
)

func TestCloudConfig(t *testing.T) {
	for config, want := range map[string]string{
		`"LoadBalancer": {"monitor-delay": ["1m"], "create-monitor": ["No"], "max-shared-lb": ["3"], "subnet-id": []}`: "",
		`"LoadBalancerClass \"a\"": {"subnet-id": ["s"]}, "Networking": {"public-network-name": ["a", "b"]}`:           "",

		`"LoadBalancer": {"lb-provder": ["ovn"]}`:        `did you mean "lb-provider"`,
		`"LoadBalancer": {"use-octavia": ["true"]}`:      "has no such option",
		`"Loadbalancer": {}`:                             `did you mean "LoadBalancer"`,
		`"Global": {"search-order": ["configDrive"]}`:    "it belongs in Metadata",
		`"Global": {"password": ["p"]}`:                  "application credential",
		`"Global other": {}`:                             "takes no name",
		`"LoadBalancerClass": {}`:                        "needs a name",
		`"Route": {"router-id": ["r"]}`:                  "a pod network that tunnels",
		`"LoadBalancer": {"subnet-id": ["a", "b"]}`:      "takes one value",
		`"LoadBalancer": {"monitor-delay": ["5"]}`:       "a time such as 5s",
		`"LoadBalancer": {"enabled": ["maybe"]}`:         "true or false",
		`"LoadBalancer": {"max-shared-lb": ["-1"]}`:      "a whole number",
		`"LoadBalancer": {"flavor-id": ["a\n[Global]"]}`: "one line of plain text",
	} {
		problems := onHosts(t, `"cloudProvider": "openstack", "openstack": {"cloudConfig": {`+config+`}}`).Validate()
		if want == "" && problems != nil || want != "" && (len(problems) != 1 || !strings.Contains(problems.Error(), want)) {
			t.Errorf("%s: got %v, want %q", config, problems, want)
		}
	}
}
