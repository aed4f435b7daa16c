package ztp

import "testing"

var usualTemplates = TemplateRefs{[]string{DefaultClusterTemplates}, []string{DefaultNodeTemplates}}

func convert(t *testing.T, o Options, e edits) result {
	t.Helper()
	output, findings := Convert([]string{write(t, "edited.yaml", e.apply(t))}, o, usualTemplates)
	return resultOf(t, output, findings)
}

func TestConvert(t *testing.T) {
	inWorkspace(t)
	r := convert(t, Options{}, withVIPs.and(
		"#site", "crAnnotations: {add: {BareMetalHost: {a: site}, InfraEnv: {b: site}}}\nsshPrivateKeySecretRef: {name: key}",
		"#cluster", "crSuppression: [KlusterletAddonConfig]",
		"#node", "crSuppression: [NMStateConfig]\nuserData: {a: b}",
		"- hostName: crane-2", "- {hostName: crane-2, bmcAddress: b, bmcCredentialsName: {name: c}, bootMACAddress: '00:00:5e:00:53:02', ironicInspect: disabled}",
	)).says("note *sshPrivateKeySecretRef: has no equivalent", "note *userData: has no equivalent",
		"warning *nodes[2].bmcAddress", "warning *bmcCredentialsName", "warning *bootMACAddress").
		hasManifests("10-motd.yaml 20-quiet.yaml").has(`"quay"`, kindNamespace, "metadata", "name")
	for key, want := range map[string]string{
		"clusterType":         `"HighlyAvailable"`,
		"apiVIPs":             `["192.0.2.5"]`,
		"ingressVIPs":         `["192.0.2.6"]`,
		"serviceNetwork":      `[{"cidr":"172.30.0.0/16"}]`,
		"extraLabels":         `{"ManagedCluster":{"region":"north","shared":"true"}}`,
		"extraAnnotations":    `{"InfraEnv":{"b":"site"}}`,
		"suppressedManifests": `["KlusterletAddonConfig"]`,
		"extraManifestsRefs":  `[{"name":"quay"}]`,
		"templateRefs":        `[{"name":"ai-cluster-templates-v1","namespace":"open-cluster-management"}]`,
		"platformType":        "null",
	} {
		r.has(want, InstanceKind, "spec", key)
	}
	nodes := objectsAt(r.resources[len(r.resources)-1], "spec", "nodes")
	const want = `{"automatedCleaningMode":"disabled","bmcAddress":"b","bmcCredentialsName":{"name":"c"},"bootMACAddress":"00:00:5e:00:53:02",` +
		`"bootMode":"UEFI","extraAnnotations":{"BareMetalHost":{"a":"site"}},"hostName":"crane-2","ironicInspect":"disabled","role":"master",` +
		`"templateRefs":[{"name":"ai-node-templates-v1","namespace":"open-cluster-management"}]}`
	if got := toJSON(nodes[1]); got != want || nodes[0]["ironicInspect"] != nil || toJSON(nodes[0]["suppressedManifests"]) != `["NMStateConfig"]` {
		t.Errorf("got %s", toJSON(nodes))
	}
}

func TestConvertUserManagedNetworking(t *testing.T) {
	inWorkspace(t)
	byOverrides := edits{"#cluster", `installConfigOverrides: '{"fips":true,"networking":{"UserManagedNetworking":"true"}}'`}
	convert(t, Options{}, threeMasters.and(byOverrides...)).
		has(`"None"`, InstanceKind, "spec", "platformType").has(toJSON(`{"fips":true}`), InstanceKind, "spec", "installConfigOverrides")
	convert(t, Options{}, withVIPs.and(installTemplate(t, "networking: {userManagedNetworking: true}")...)).
		has(`"None"`, InstanceKind, "spec", "platformType").has("null", InstanceKind, "spec", "apiVIPs")
}

func TestConvertLosesNoManifestUnnoticed(t *testing.T) {
	inWorkspace(t)
	convert(t, Options{ManifestPath: "nowhere"}, nil).says("warning *built-in manifests are not in nowhere").
		has("null", InstanceKind, "spec", "extraManifestsRefs").has(`"SNO"`, InstanceKind, "spec", "clusterType")
	convert(t, Options{}, edits{"#cluster", "extraManifests: {searchPaths: [own, nowhere]}"}).says("note", "warning *the hub waits", "warning *nowhere").
		has(`[{"name":"quay"}]`, InstanceKind, "spec", "extraManifestsRefs").has("absent", kindConfigMap)
}
