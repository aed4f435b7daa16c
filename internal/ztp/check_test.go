package ztp

import "testing"

func TestChecks(t *testing.T) {
	inWorkspace(t)
	partition := func(fields string) edits {
		return edits{"#node", "diskPartition: [{device: /dev/sda, partitions: [{" + fields + "}]}]"}
	}
	overrides := func(text string) edits { return edits{"#cluster", "installConfigOverrides: " + text} }
	for want, e := range map[string]edits{
		"error edited.yaml:1:1: apiVersion":                  {"/v1", "/v3"},
		"error *clusterName: is required":                    {"clusterName: quay", "clusterName:"},
		"error *cannot name a namespace":                     {"quay", "Quay"},
		"error *clusterImageSetNameRef: is required":         {"release-4.18", ""},
		"error *has no master":                               {"#node", "role: worker"},
		"error *ironicInspect":                               {"#node", "ironicInspect: off"},
		"error *cpuPartitioningMode":                         {"#cluster", "cpuPartitioningMode: All"},
		"error *bootMode":                                    {"#node", "bootMode: uefi"},
		"error *start: must be at least":                     partition("mount_point: /a, size: 1, start: 24999"),
		"error *size: must be more":                          partition("mount_point: /a, start: 25000"),
		"error *absolute":                                    partition("size: 1, start: 25000"),
		"error *only for a cluster with one master":          withVIPs.and(partition("mount_point: /a, size: 1, start: 25000")...),
		"error *no kind that is generated for a node":        {"#node", "crTemplates: {InfraEnv: site.yaml}"},
		`error *there is no "bios.yaml"`:                     {"#node", "biosConfigRef: {filePath: bios.yaml}"},
		"error *given again":                                 {"#site", "baseDomain: example.org"},
		"error *takes a list":                                {"[172.30.0.0/16]", "{cidr: 172.30.0.0/16}"},
		"error *must be a JSON object":                       overrides("'[]'"),
		"error *not valid JSON":                              overrides(`'{"fips": true}}'`),
		"error *single quotes":                               overrides(`{"fips": true}`),
		`error *refuses the key "fip"*"fips"`:                overrides(`'{"fip": true}'`),
		`error *refuses the key "networking.mtu"`:            overrides(`'{"networking": {"mtu": 1400}}'`),
		"warning *gives way":                                 overrides(`'{"networking": {"networkType": "Cilium"}}'`),
		"error edited.yaml:22:11: *not a MAC address":        {"00:00:5e:00:53:01", "00:00:5e:00:53"},
		"warning edited.yaml:22:11: *not a MAC address":      {"00:00:5e:00:53:01", "00:00:5e:00:53", "#node", "crSuppression: [BareMetalHost]"},
		"warning *has a placeholder":                         {"00:00:5e:00:53:01", "<mac>"},
		"error *bmcAddress":                                  {"198.51.100.1", "198.51.100.256"},
		"error *machineNetwork[0].cidr":                      {"192.0.2.0/24", "192.0.2.0/33"},
		"error *apiVIP: *not an IP address":                  withVIPs.and("192.0.2.5", "192.0.2"),
		"error *also the name of the node at edited.yaml:19": {"#nodes", "- {hostName: crane-1, role: worker}"},
		"warning *another cluster's node":                    {"  clusters:\n", "  clusters:\n    - {clusterName: pier, nodes: [{hostName: crane-1}]}\n"},
		"error *also the name of the cluster":                {"  clusters:\n", "  clusters:\n    - {clusterName: quay, nodes: [{hostName: other}]}\n"},
		"warning *also the address":                          {"#nodes", "- {hostName: barge, role: worker, bootMACAddress: '00:00:5E:00:53:01'}"},
		`warning *is ignored; did you mean "bootMode"`:       {"#node", "bootmode: legacy"},
		"warning *suppresses nothing":                        {"#cluster", "crSuppression: [BareMetalHost]"},
		"warning *go nowhere":                                {"#site", "crAnnotations: {add: {Agent: {a: b}}}"},
		"warning *needs apiVersion":                          {"#cluster", "siteConfigMap: {name: x}"},
		"warning *is not JSON":                               {"#node", "installerArgs: -n"},
		"warning *use cpuPartitioningMode":                   withVIPs.and("#node", "cpuset: 0-1"),
		"error *nothing without API and ingress VIPs":        threeMasters,
		"warning *nothing without API and ingress VIPs":      threeMasters.and("#cluster", "holdInstallation: true"),
		"error *is required, as there is an API VIP":         withVIPs.and("ingressVIP: 192.0.2.6", ""),
		"error *must be the first of apiVIPs":                withVIPs.and("#cluster", "apiVIPs: [192.0.2.7]"),
		"error *two addresses":                               withVIPs.and("192.0.2.6", "192.0.2.5"),
		"error *as many":                                     withVIPs.and("#cluster", "apiVIPs: [192.0.2.5, '2001:db8::5']", "[{cidr: 192.0.2.0/24}]", ""),
		"warning *outside machineNetwork":                    withVIPs.and("192.0.2.6", "203.0.113.6"),
		"error *which a single master always has":            {"#cluster", "apiVIP: 192.0.2.5"},
		"error *refuses 2 masters":                           withVIPs.and("- hostName: crane-3", ""),
		"error *refuses 4 masters before":                    withVIPs.and("#nodes", "- hostName: crane-4", "4.18", "v4.17.2"),
		"error *refuses 6 masters":                           withVIPs.and("#nodes", "- hostName: a\n- hostName: b\n- hostName: c"),
	} {
		t.Run(want, func(t *testing.T) { render(t, Options{}, e).says(want) })
	}
	render(t, Options{}, withVIPs.and("#nodes", "- hostName: crane-4")).says()
}

func TestUserManagedNetworkingByOverrides(t *testing.T) {
	inWorkspace(t)
	for _, text := range []string{
		`"{\"networking\":{\"UserManagedNetworking\":\"true\"}}"`,
		`'{"networking":{"userManagedNetworking":true}}'`,
		`'{"Networking": {"USERMANAGEDNETWORKING": "True"}}'`,
	} {
		e := edits{"#cluster", "installConfigOverrides: " + text}
		render(t, Options{}, threeMasters.and(e...)).says("note edited.yaml:17:*left out of the annotation").
			has("true", kindInstall, "spec", "networking", userManagedKey).
			has(toJSON(`{"networking":{"networkType":"OVNKubernetes"}}`), kindInstall, "metadata", "annotations", overridesKey)
		render(t, Options{}, withVIPs.and(e...)).says("error *apiVIP: the hub refuses VIPs together with user-managed", "error *ingressVIP", "note")
	}
	say := func(value string) edits {
		return edits{"#cluster", `installConfigOverrides: '{"fips":true,"networking":{"userManagedNetworking":` + value + `}}'`}
	}
	render(t, Options{}, withVIPs.and(say(`"false"`)...)).says("note").has("false", kindInstall, "spec", "networking", userManagedKey)
	render(t, Options{}, withVIPs.and(say(`"maybe"`)...)).says("error *neither true nor false", "note")
	render(t, Options{}, threeMasters.and(say("true")...).and(installTemplate(t, "networking: {}")...)).says("note").
		has("true", kindInstall, "spec", "networking", userManagedKey).
		has(toJSON(`{"networking":{"networkType":"OVNKubernetes"},"fips":true}`), kindInstall, "metadata", "annotations", overridesKey)
	render(t, Options{}, threeMasters.and(say("true")...).and(installTemplate(t, "networking: {userManagedNetworking: false}")...)).says("error *keep one", "note")
}

func TestUserManagedNetworkingByTemplate(t *testing.T) {
	inWorkspace(t)
	const on = "networking: {userManagedNetworking: true}"
	render(t, Options{}, threeMasters.and(installTemplate(t, on)...)).says().has("true", kindInstall, "spec", "networking", userManagedKey)
	render(t, Options{}, withVIPs.and(installTemplate(t, on)...)).says("warning *apiVIP: the template leaves this out", "warning *ingressVIP")
	render(t, Options{}, withVIPs.and(installTemplate(t, on+"\napiVIP: '{{ .Cluster.ApiVIP }}'")...)).says("error edited.yaml:*refuses VIPs", "warning")
	render(t, Options{}, threeMasters.and(installTemplate(t, on+"\napiVIPs: [192.0.2.5]")...)).says("error install.yaml:12:*refuses VIPs")
	render(t, Options{}, threeMasters.and(installTemplate(t, "networking: {userManagedNetworking: 'true'}")...)).says("error install.yaml:11:*without quotes")
}

// TestPlatforms has the hub's verdict for the flag unset, true and false: u if user-managed, v if it needs VIPs, else refused.
func TestPlatforms(t *testing.T) {
	inWorkspace(t)
	for _, row := range []struct {
		nodes              edits
		platform, verdicts string
	}{
		{nil, "", "uu-"}, {nil, "None", "uu-"}, {nil, "External", "uu-"}, {nil, "BareMetal", "---"},
		{threeMasters, "", "vuv"}, {threeMasters, "BareMetal", "v-v"}, {threeMasters, "Nutanix", "v-v"},
		{threeMasters, "None", "uu-"}, {threeMasters, "External", "uu-"}, {threeMasters, "VSphere", "vuv"},
	} {
		for i, flag := range []string{"{}", "{userManagedNetworking: true}", "{userManagedNetworking: false}"} {
			accepts := func(vips string) bool {
				template := installTemplate(t, "platformType: '"+row.platform+"'\nnetworking: "+flag+vips)
				return len(render(t, Options{}, row.nodes.and(template...)).resources) > 0
			}
			without, with := accepts(""), accepts("\napiVIP: 192.0.2.5\ningressVIP: 192.0.2.6")
			if verdict := row.verdicts[i]; without != (verdict == 'u') || with != (verdict == 'v') {
				t.Errorf("%v, %q, %s: accepted without VIPs: %t, with: %t", row.nodes, row.platform, flag, without, with)
			}
		}
	}
}
