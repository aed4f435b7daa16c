package ztp

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var needsManifests = edits{
	"#cluster", "diskEncryption: {type: nbde, tang: [{url: 'http://192.0.2.9'}]}",
	"#node", "cpuset: 0-1\ndiskPartition: [{device: /dev/sda, partitions: [{mount_point: /var/my-data/, size: 9, start: 25000}]}]",
}

func (r result) hasManifests(want string) result {
	r.t.Helper()
	if got := strings.Join(slices.Sorted(maps.Keys(r.manifests())), " "); got != want {
		r.t.Errorf("manifests:\n got %s\nwant %s", got, want)
	}
	return r
}

func (r result) manifests() object {
	return get[object]((&job{resources: r.resources}).find(kindConfigMap), "data")
}

func (r result) manifest(name string) result {
	return result{t: r.t, resources: documentsOf(r.t, textOf(r.manifests()[name]))}
}

func TestManifests(t *testing.T) {
	inWorkspace(t)
	r := render(t, Options{}, needsManifests.and("#cluster", "extraManifestPath: own", "#nodes", "- {hostName: barge, role: worker}")).says().
		hasManifests("03-master-workload-partitioning.yaml 10-motd.yaml 20-quiet.yaml master-locks.yaml master-mounts.yaml namespaces.yaml worker-locks.yaml worker-mounts.yaml")
	r.manifest("worker-locks.yaml").has(`["http://192.0.2.9"]`, "Lock/lock-worker", "servers")
	r.manifest("master-mounts.yaml").has(`"var-my\\x2ddata.mount"`, "Mount/var-my-data", "unit").has(`"xfs"`, "Mount", "format")
	r.manifest("03-master-workload-partitioning.yaml").has(`"a3ViZWxldCAwLTE="`, "Pinning/pin-master", "kubelet")
	r.manifest("namespaces.yaml").has(`"{}"`, "Namespace/second", "metadata", "annotations", generatedKey)

	write(t, "later/20-quiet.yaml", "kind: Later")
	render(t, Options{}, edits{"#cluster", "extraManifests: {searchPaths: [extra-manifest, later], filter: {inclusionDefault: EXCLUDE, include: [20-quiet.yaml]}}"}).
		says().hasManifests("20-quiet.yaml").manifest("20-quiet.yaml").has(`"Later"`, "Later", "kind")
	render(t, Options{}, edits{"#cluster", "extraManifests: {filter: {exclude: [20-quiet.yaml]}}"}).says().hasManifests("10-motd.yaml")
	render(t, Options{}, edits{"#cluster", "extraManifests: {searchPaths: [own]}\nextraManifestPath: later"}).says("warning *is ignored").hasManifests("namespaces.yaml")
	if r := render(t, Options{ExtraManifestOnly: true}, edits{"#cluster", "extraManifestPath: own"}).says(); len(r.resources) != 4 || r.value(kindInstall) != "absent" {
		t.Errorf("got %v", r.resources)
	}

	write(t, "broken/notes.txt", "some words")
	write(t, "failing/a.tmpl", "\n{{ .Data.Nothing }}")
	for cluster, want := range map[string]string{
		"extraManifestPath: later":                            "error *name of a built-in manifest",
		"extraManifestPath: nowhere":                          `error *there is no "nowhere"`,
		"extraManifestPath: broken":                           "error broken/notes.txt:1:1: this is not a manifest",
		"extraManifests: {searchPaths: [failing]}":            "error failing/a.tmpl:2:",
		"extraManifests: {filter: {exclude: [10-motd.yml]}}":  `error *did you mean "10-motd.yaml"`,
		"extraManifests: {filter: {include: [10-motd.yaml]}}": "error *must be empty",
		"extraManifests: {filter: {inclusionDefault: all}}":   "error *must be include or exclude",
	} {
		render(t, Options{}, edits{"#cluster", cluster}).says(want)
	}
}

func TestManifestsNeverVanishUnnoticed(t *testing.T) {
	inWorkspace(t)
	must(t, os.Mkdir("bin", 0o777))
	must(t, os.Rename(ManifestDir, "bin/"+ManifestDir))
	const missing = "error edited.yaml:12:*--no-builtin-manifests"
	without := Options{NoBuiltinManifests: true}
	fields := func(severity string) []string {
		return []string{severity + " *diskEncryption", severity + " *cpuset", severity + " *diskPartition"}
	}
	render(t, Options{}, nil).says(missing)
	render(t, Options{ManifestPath: t.TempDir()}, nil).says(missing)
	render(t, without, nil).says().hasManifests("")
	render(t, Options{}, needsManifests).says(append([]string{missing}, fields("error")...)...)
	render(t, without, needsManifests).says(fields("warning")...)
	render(t, without, edits{"#cluster", "extraManifests: {filter: {exclude: [10-motd.yaml]}}"}).says("warning *there is no manifest")

	own := needsManifests.and("#cluster", "extraManifests: {searchPaths: [own]}")
	render(t, Options{}, own).says(fields("error")...)
	render(t, without, own).says(fields("warning")...)

	var beside Options
	beside.Beside("bin/SiteConfig")
	for _, o := range []Options{beside, {ManifestPath: "bin/" + ManifestDir}} {
		render(t, o, nil).says().hasManifests("10-motd.yaml 20-quiet.yaml")
	}
	render(t, beside, needsManifests.and("#cluster", "extraManifests: {filter: {inclusionDefault: exclude}}")).says(fields("error")...)
	render(t, beside, needsManifests.and("#cluster", "extraManifests: {filter: {exclude: [master-locks.yaml]}}")).says("warning *filter excludes")
	template := installTemplate(t, "")
	write(t, "install.yaml", strings.Replace(read(t, "install.yaml"), "manifestsConfigMapRefs", "#", 1))
	render(t, beside, template).says("warning install.yaml:*no manifest is installed")
	render(t, beside, needsManifests.and(template...)).says("error install.yaml:*no manifest is installed")
	render(t, beside, edits{"#cluster", "diskEncryption: {type: tpmv2}"}).says("error *diskEncryption: takes effect only", "warning *none of")
}

func TestMerge(t *testing.T) {
	inWorkspace(t)
	write(t, ManifestDir+"/other.yaml", "kind: Namespace")
	render(t, Options{}, edits{"#cluster", "mergeDefaultMachineConfigs: true\nextraManifestPath: own\ndiskEncryption: {type: tpm2}"}).says().
		hasManifests("master-locks.yaml namespaces.yaml other.yaml predefined-extra-manifests-master.yaml").
		manifest("predefined-extra-manifests-master.yaml").
		has(`{"config":{"ignition":{"version":"3.2.0"},`+
			`"storage":{"files":[{"contents":{"source":"data:,hello"},"mode":420,"overwrite":true,"path":"/etc/motd"}]},`+
			`"systemd":{"units":[{"contents":"[Service]\nExecStart=/bin/true\n","enabled":false,"name":"motd.service"}]}},`+
			`"kernelArguments":["quiet","loglevel=3"],"kernelType":"default"}`, "MachineConfig/predefined-extra-manifests-master", "spec")
}
