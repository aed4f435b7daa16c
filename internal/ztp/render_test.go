package ztp

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func TestResourcesAndTheirOrder(t *testing.T) {
	inWorkspace(t)
	write(t, "bios.yaml", "Turbo: on\nCores: 8\n")
	r := render(t, Options{}, edits{
		"/v1", "/v2",
		"#site", "biosConfigRef: {filePath: bios.yaml}",
		"#cluster", "siteConfigMap: {data: {vlan: 7}}\nholdInstallation: yes",
		"#node", "ironicInspect: disabled\nnodeLabels: {rack: , tall: true}\nrootDeviceHints: {wwn: 0x5000c5, minSizeGigabytes: 200}",
		"#nodes", "- {hostName: barge, role: worker, crSuppression: [HostFirmwareSettings]}",
	}).says()
	var kinds []string
	for _, o := range r.resources {
		kinds = append(kinds, textOf(o["kind"])+get[string](o, "metadata", "annotations", waveKey))
	}
	if got, want := strings.Join(kinds, " "), "Namespace0 AgentClusterInstall1 ClusterDeployment1 NMStateConfig1 InfraEnv1 BareMetalHost3 "+
		"BareMetalHost3 HostFirmwareSettings1 ConfigMap1 ConfigMap2 ManagedCluster2 KlusterletAddonConfig2"; got != want {
		t.Errorf("got %s", got)
	}
	r.has(`{"controlPlaneAgents":1}`, kindInstall, "spec", "provisionRequirements").
		has(`true`, kindInstall, "spec", "holdInstallation").
		has(`[{"name":"quay"}]`, kindInstall, "spec", "manifestsConfigMapRefs").
		has(`{"Cores":"8","Turbo":"on"}`, kindFirmware, "spec", "settings").
		has(`{"minSizeGigabytes":200,"wwn":"0x5000c5"}`, kindHost, "spec", "rootDeviceHints").
		has(`"disabled"`, kindHost, "metadata", "annotations", inspectKey).
		has(`null`, kindHost+"/barge", "metadata", "annotations", inspectKey).
		has(`""`, kindHost, "metadata", "annotations", nodeLabelKey+".rack").
		has(`"true"`, kindHost, "metadata", "annotations", nodeLabelKey+".tall").
		has(`"ztp-site"`, "ConfigMap/ztp-site-quay", "metadata", "namespace").
		has(`{"vlan":"7"}`, "ConfigMap/ztp-site-quay", "data").
		has(`{"cloud":"auto-detect","region":"north","shared":"true","vendor":"auto-detect"}`, kindManaged, "metadata", "labels")
}

func TestNearestLevelWins(t *testing.T) {
	inWorkspace(t)
	for _, level := range []string{"site", "cluster", "node"} {
		write(t, level+"-host.yaml", templateText(kindHost, "3", "from: "+level))
		write(t, level+"-bios.yaml", "From: "+level)
	}
	at := func(level string) []string {
		return []string{"#" + level, strings.ReplaceAll(`crTemplates: {BareMetalHost: L-host.yaml}
biosConfigRef: {filePath: L-bios.yaml}
crAnnotations: {add: {BareMetalHost: {L: x, argocd.argoproj.io/sync-wave: "9"}}}`, "L", level)}
	}
	e := edits{"#nodes", "- {hostName: barge, role: worker}"}
	for _, levels := range [][2]string{{"site", "site"}, {"cluster", "cluster"}, {"node", "cluster"}} {
		e = e.and(at(levels[0])...)
		r := render(t, Options{}, e).says()
		for i, node := range []string{"/crane-1", "/barge"} {
			r.has(`"`+levels[i]+`"`, kindHost+node, "from").
				has(`{"From":"`+levels[i]+`"}`, kindFirmware+node, "spec", "settings").
				has(toJSON(object{levels[i]: "x", waveKey: "3", generatedKey: "{}"}), kindHost+node, "metadata", "annotations")
		}
	}
}

func TestPlaceholders(t *testing.T) {
	inWorkspace(t)
	write(t, "env.yaml", templateText("InfraEnv", "1", `spec:
  old: "{{ .Cluster.ProxySettings }}"
  new: {{ .Cluster.Proxy.NoProxy }}
  count: "{{ .Cluster.NumMasters }}"
  empty: "{{ .Cluster.NumWorkers }}"
  items: [7, null, {ranges: "{{ .Cluster.ServiceNetwork }}"}]
  slip: "{{ .Cluster.Clustername }}"
  node: "{{ .Node.HostName }}"
  two: "{{ .Cluster.ClusterName }}.{{ .Site.BaseDomain }}"
  text: "api.{{ .Site.BaseDomain }}"
  hidden: "{{ .Cluster.place }}"`))
	render(t, Options{}, edits{"#cluster", "crTemplates: {InfraEnv: env.yaml}\nproxy: {noProxy: .example.net}"}).says(
		`warning env.yaml:13:3: slip: *did you mean "ClusterName"`, "warning env.yaml:14:*needs a node", "warning env.yaml:15:*two",
		"warning env.yaml:16:*stays as it is written", "warning env.yaml:17:*unknown",
	).has(`{"count":1,"items":[7,null,{"ranges":["172.30.0.0/16"]}],"new":".example.net","old":{"noProxy":".example.net"},"text":"api.{{ .Site.BaseDomain }}"}`, "InfraEnv", "spec")
}

func TestFaultyTemplates(t *testing.T) {
	inWorkspace(t)
	good := templateText("InfraEnv", "1", "")
	for text, want := range map[string]string{
		templateText("Secret", "1", ""):                             `error env.yaml:1:1: kind: is "Secret"`,
		templateText("InfraEnv", "2", ""):                           `error env.yaml:6:*must be "1"`,
		"kind: InfraEnv":                                            "error *metadata: is required",
		strings.Replace(good, "{{ .Cluster.ClusterName }}", "x", 1): `warning env.yaml:3:*template is dropped`,
		good + `x: "{{ .Spec.Name }}"`:                              "error env.yaml:8:*must start with",
		good + `spec: {pullSecretRef: "{{ .Site.PullSecret }}"}`:    "error env.yaml:8:*nothing installs without",
		good + "---\nkind: Secret":                                  "warning env.yaml:9:*left out",
		good + "x: [":                                               "error env.yaml:*not valid YAML",
		"":                                                          `error edited.yaml:10:*is empty`,
	} {
		write(t, "env.yaml", text)
		render(t, Options{}, edits{"#site", "crTemplates: {InfraEnv: env.yaml}"}).says(want)
	}
}

func TestLaterStepsApplyToTemplates(t *testing.T) {
	inWorkspace(t)
	write(t, "map.yaml", templateText(kindConfigMap, "1", "data: {10-motd.yaml: mine}"))
	write(t, "managed.yaml", strings.Replace(templateText(kindManaged, "2", "  labels: {cloud: harbour, tier: 1}"), "  namespace", "#", 1))
	r := render(t, Options{}, edits{"/v1", "/v2", "#cluster", "siteConfigMap: {name: other}\ncrTemplates: {ConfigMap: map.yaml, ManagedCluster: managed.yaml}"}).says().
		has(`"mine"`, "ConfigMap/quay", "data", "10-motd.yaml").
		has(`null`, "ConfigMap/other", "data").
		has(`{"cloud":"harbour","tier":"1","vendor":"auto-detect"}`, kindManaged, "metadata", "labels")
	if r.value("ConfigMap/quay", "data", "20-quiet.yaml") == "null" {
		t.Error("the template displaced the manifests")
	}
}

func TestOverrides(t *testing.T) {
	inWorkspace(t)
	const plugin = `"networking":{"networkType":"OVNKubernetes"}`
	for given, want := range map[string]string{
		"''":                               "{" + plugin + "}",
		"'{}'":                             "{" + plugin + "}",
		`' {"sshKey": "b", "fips": true}'`: "{" + plugin + `,"sshKey": "b", "fips": true}`,
		`'{"sshKey": "b", "networking": {"serviceNetwork": []}}'`:                 `{"networking":{"networkType":"OVNKubernetes","serviceNetwork":[]},"sshKey":"b"}`,
		`'{"compute": 12345678901234567890}'` + "\ncpuPartitioningMode: AllNodes": "{" + plugin + `,"compute":12345678901234567890,"cpuPartitioningMode":"AllNodes"}`,
	} {
		render(t, Options{}, edits{"#cluster", "installConfigOverrides: " + given}).says().has(toJSON(want), kindInstall, "metadata", "annotations", overridesKey)
	}
}

func TestEveryDocumentAndEveryError(t *testing.T) {
	inWorkspace(t)
	first := edits{"192.0.2.11", "192.0.2.311"}.apply(t)
	last := edits{"quay", "pier", "harbour", "bay", "00:00:5e:00:53:01", "00:00:5e"}.apply(t)
	files := []string{write(t, "a.yaml", first+"---\nbad: [\n  'x\n---\nkind: Secret\n--- # last\n"+last), "b.yaml"}
	output, findings := Render(files, Options{})
	resultOf(t, output, findings).says("error a.yaml:34:*192.0.2.311", "error a.yaml:39:*starts on line 38", "warning a.yaml:40:*Secret",
		"error a.yaml:63:11: clusters[0].nodes[0].bootMACAddress", "error b.yaml: cannot be read")
	if _, findings = Render(files, Options{StopOnError: true}); len(findings) != 4 {
		t.Errorf("StopOnError went on: %v", findings)
	}

	both := edits{}.apply(t) + "---\n" + edits{"quay", "pier", "harbour", "bay"}.apply(t)
	output, findings = Render([]string{"-"}, Options{Stdin: strings.NewReader(both)})
	resultOf(t, output, findings).says().has(`"pier"`, "Namespace/pier", "metadata", "name").has(`"quay"`, "Namespace/quay", "metadata", "name")
}

func TestJSONAndFiles(t *testing.T) {
	inWorkspace(t)
	want := render(t, Options{}, nil).resources
	output, _ := Render([]string{"site.yaml"}, Options{JSON: true})
	var text strings.Builder
	must(t, output.Write(&text))
	for i, line := range strings.Split(strings.TrimSpace(text.String()), "\n") {
		var got object
		if must(t, json.Unmarshal([]byte(line), &got)); toJSON(got) != toJSON(want[i]) {
			t.Errorf("got %s", line)
		}
	}

	output, _ = Render([]string{"site.yaml"}, Options{})
	must(t, output.WriteFiles("out"))
	if got := documentsOf(t, read(t, "out/harbour/quay_baremetalhost_crane-1.yaml")); toJSON(got[0]) != toJSON(want[5]) {
		t.Errorf("got %v", got)
	}
	output, _ = Render([]string{write(t, "up.yaml", edits{"harbour", "../up"}.apply(t))}, Options{})
	if err := output.WriteFiles("out"); err == nil {
		t.Error("a site's name led out of the directory")
	}
	if _, err := os.Stat("up"); err == nil {
		t.Error("it was written")
	}
}
