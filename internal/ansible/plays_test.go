package ansible_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"kubestead/internal/ansible"
	"kubestead/sandbox/cloudsim"
)

// These tests run the real ansible-playbook, and are skipped without it.

func TestTheArchiveInstallsAndDocumentsEveryParameter(t *testing.T) {
	w := newWorld(t).withAnsible()
	w.must("ansible-galaxy", "collection", "build", "ansible_collections/kubestead/cloud")
	archives, _ := filepath.Glob(filepath.Join(w.dir, "kubestead-cloud-*.tar.gz"))
	w.check(os.RemoveAll(filepath.Join(w.dir, "ansible_collections")))
	w.must("ansible-galaxy", append([]string{"collection", "install", "--offline"}, archives...)...)

	args := []string{"--json"}
	for module := range ansible.Parameters() {
		args = append(args, "kubestead.cloud."+module)
	}
	stdout, stderr, _ := w.exec("ansible-doc", args...)
	var pages map[string]struct {
		Doc struct {
			Options map[string]struct{ Aliases []string }
		}
	}
	if err := json.Unmarshal([]byte(stdout), &pages); err != nil {
		t.Fatalf("%v\n%s", err, stderr)
	}
	for module, want := range ansible.Parameters() {
		got := map[string][]string{}
		for name, option := range pages["kubestead.cloud."+module].Doc.Options {
			got[name] = option.Aliases
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s documents %v\nand takes %v", module, got, want)
		}
	}
}

// everyField changes each field that a member may set. It needs the flavors, networks and image of the sandbox's seed.
const everyField = `flavor_id: m1.small, master_flavor_id: m1.medium, keypair_id: other, external_network_id: public, fixed_network: provider,
  dns_nameserver: "192.0.2.1,192.0.2.2", network_driver: calico, volume_driver: cinder, docker_storage_driver: overlay2, docker_volume_size: 30,
  http_proxy: "http://192.0.2.3:1", https_proxy: "http://192.0.2.3:2", no_proxy: localhost, insecure_registry: "localhost:5000",
  floating_ip_enabled: false, master_lb_enabled: true, registry_enabled: true, tls_disabled: true,
  labels: {kube_tag: v1.30.0, size: 10, flag: true, quote: "it's \"é\" \\"}`

// With KUBESTEAD_TEST_CLOUD, this and the next run on a real Magnum.
func TestATemplatesLifeByPlay(t *testing.T) {
	w := anyWorld(t).withAnsible()
	name := "test-" + strings.ToLower(rand.Text()[:8])
	t.Cleanup(func() { w.task("coe_cluster_template", "state: absent, name: "+name).gives("changed=false") })
	output := w.play(`
module_defaults:
  group/kubestead.cloud.openstack: {cloud: `+w.cloud+`}
  kubestead.cloud.coe_cluster_template: {name: `+name+`, coe: kubernetes, image_id: fedora-coreos}
tasks:
  - {kubestead.cloud.coe_cluster_template: {keypair_id: mykey, is_public: false}, register: created}
  - {kubestead.cloud.coe_cluster_template: {keypair_id: mykey, is_public: false}, register: same}
  - {kubestead.cloud.coe_cluster_template: &all {`+strings.ReplaceAll(everyField, "\n", "\n    ")+`}, register: checked, check_mode: true}
  - {kubestead.cloud.coe_cluster_template: *all, register: updated}
  - {kubestead.cloud.coe_cluster_template: *all, register: again}
  - {kubestead.cloud.coe_cluster_template: {http_proxy: "", fixed_network: "", flavor_id: "", labels: {}}, register: cleared}
  - {kubestead.cloud.coe_cluster_template: {state: absent}, register: deleted}
  - assert:
      that:
        - created is changed and created.cluster_template.id == created.cluster_template.uuid
        - same is not changed and same.cluster_template.id == created.cluster_template.id
        - checked is changed and updated is changed and again is not changed
        - updated.cluster_template.id == created.cluster_template.id
        - "checked.cluster_template == again.cluster_template | combine({'updated_at': none})"
        - cleared.cluster_template.http_proxy is none and cleared.cluster_template.labels == {}
        - cleared.cluster_template.no_proxy == 'localhost'
        - deleted is changed
`, "--diff")
	if !strings.Contains(output, `-    "keypair_id": "mykey"`) || !strings.Contains(output, `+    "keypair_id": "other"`) {
		t.Errorf("the diff is missing:\n%s", output)
	}
}

func TestATemplatesLifeByCommand(t *testing.T) {
	w := anyWorld(t)
	name := "test-" + strings.ToLower(rand.Text()[:8])
	run := func(spec, command, want string) {
		t.Helper()
		file := w.write("t.yaml", fmt.Sprintf("{apiVersion: kubestead/v1, kind: MagnumTemplate, metadata: {name: %s}, spec: {coe: kubernetes, imageID: fedora-coreos, %s}}", name, spec))
		if output := w.must(w.self(), append(strings.Fields(command), "-f", file)...); !strings.Contains(output, want) {
			t.Errorf("%s: %q is not in:\n%s", command, want, output)
		}
	}
	t.Cleanup(func() { run("", "destroy --yes", "nothing") })
	run("externalNetworkID: public, labels: {a: 1}", "apply --yes", "1 to create")
	run("externalNetworkID: public, labels: {a: 1}", "apply", "No changes.")
	run("masterLBEnabled: true, labels: {b: 2}", "apply --yes", "isMasterLBEnabled: false → true; labels: a, b")
	run("masterLBEnabled: true, labels: {b: 2}", "plan --check", "No changes.")
	run("", "status", "Healthy.")
	run("", "list", name)
	run("", "destroy --yes", "Deleted 1 resource")
}

// corpusTask returns a task of the corpus as JSON, with some words replaced.
func (w *world) corpusTask(name string, replacements ...string) string {
	root := os.Getenv("KUBESTEAD_CORPUS")
	if root == "" {
		w.Skip("KUBESTEAD_CORPUS is not set")
	}
	data, err := os.ReadFile(filepath.Join(root, name))
	w.check(err)
	data, err = yaml.YAMLToJSON([]byte(strings.NewReplacer(replacements...).Replace(string(data))))
	w.check(err)
	return string(data)
}

func TestTheCorpusOfCCETasks(t *testing.T) {
	for name, firstVolume := range map[string]int{"task-create-0.4.yaml": 150, "task-create-current.yaml": 100, "task-create-doc-example.yaml": 100} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).withAnsible()
			_, network := w.sim.AddCCECluster("sandbox", "mycluster", "mynetwork")
			w.play(fmt.Sprintf(`
tasks:
  - {kubestead.cloud.cce_cluster_node: &node %s, register: created}
  - {kubestead.cloud.cce_cluster_node: *node, register: same}
  - {kubestead.cloud.cce_cluster_node: &gone %s, register: deleted}
  - {kubestead.cloud.cce_cluster_node: *gone, register: gone}
  - assert:
      that:
        - created is changed and same is not changed and deleted is changed and gone is not changed
        - created.id == same.id and created.id == created.cce_cluster_node.metadata.id
        - created.cce_cluster_node.status.status == 'Active' and created.cce_cluster_node.metadata.labels.mein == 'label'
        - spec.data_volumes[0].size == %d and spec.data_volumes[0].type == 'SATA' and spec.data_volumes[1].type == 'SAS'
        - spec.extend_params.max_pods == 16 and spec.k8s_tags.testtag == 'value' and spec.tags[1].key == 'key2'
        - spec.login.sshKey in ['mykey', 'sshkey-pub'] and spec.os == 'CentOS 7.7'
    vars: {spec: "{{ created.cce_cluster_node.spec }}"}
`, w.corpusTask("cce/"+name, "25d24fc8-d019-4a34-9fff-0a09fde6a123", network), w.corpusTask("cce/task-delete.yaml"), firstVolume))
		})
	}
}

func TestTheCorpusOfMagnumTasks(t *testing.T) {
	w := newWorld(t)
	image := w.sim.AddImage("ubuntu-22.04-v1.34.6")
	w.sim.AddImage("ubuntu-22.04-v1.34.8")
	run := func(module, name string, replacements ...string) result {
		task := w.corpusTask("magnum/"+name, append(replacements, "devstack", "sandbox")...)
		return w.task(module, task[1:len(task)-1])
	}
	for _, c := range [][]string{
		{"coe_cluster_template", "task-template-doc-example.yaml", "2a8c9888-9054-4b06-a1ca-2bb61f9adb72", image},
		{"coe_cluster_template", "task-template-ci.yaml"},
		{"coe_cluster_template", "task-template-heat.yaml"},
		{"coe_cluster_template", "task-template-capi.yaml"},
		{"coe_cluster_template", "task-template-capi-helm.yaml", "cluster_distro: ubuntu", "cloud: sandbox-admin"},
		{"coe_cluster", "task-cluster-doc-example.yaml", "k8s-ha", "k8s-heat"},
	} {
		run(c[0], c[1], c[2:]...).gives("changed=true")
		run(c[0], c[1], c[2:]...).gives("changed=false")
	}
	run("coe_cluster_template", "task-template-capi-helm.yaml").fails("Unsupported parameters", "cluster_distro")
}

func TestCheckModeLostAnswersAndSecrets(t *testing.T) {
	w := newWorld(t).withAnsible()
	w.sim.AddCCECluster("sandbox", "shop", "shop-net")
	w.task("coe_cluster_template", aTemplate).gives()
	w.task("cce_cluster_node", strings.Replace(aNode, "web", "old", 1)).gives()
	auth, password := w.auth("")
	play := `
module_defaults:
  group/kubestead.cloud.cloud: {auth: ` + auth + `, sdk_log_path: sdk.log, sdk_log_level: DEBUG}
tasks:
  - kubestead.cloud.coe_cluster_template: {` + aTemplate + `http_proxy: !unsafe "http://u:proxy-secret@p:1", labels: {grafana_admin_passwd: label-secret}}
  - kubestead.cloud.coe_cluster: {` + aCluster + `}
  - kubestead.cloud.cce_cluster_node: {` + aNode + `count: "{{ 1 + 1 }}"}
  - kubestead.cloud.cce_cluster_node: {name: old, cluster: shop, state: absent}
  - {kubestead.cloud.cluster: {name: never-made, state: absent}}
`
	var output string
	w.quietly(func() { output = w.play(play, "--check", "--diff", "-vvv") })
	w.sim.Inject(cloudsim.Matching(http.MethodPost, "/nodes$", 0, cloudsim.Fault{Drop: true, AfterEffect: true}))
	output += w.play(play, "--diff", "-vvv")
	if strings.Count(output, "changed=4") != 2 {
		t.Errorf("check mode and the run must each change 4:\n%s", output)
	}
	if nodes := w.must(w.self(), "list", "--kind", "CCENode"); strings.Count(nodes, "CCENode") != 2 {
		t.Errorf("want two nodes:\n%s", nodes)
	}
	logged, err := os.ReadFile(filepath.Join(w.dir, "sdk.log"))
	w.check(err)
	w.hides(output+string(logged), password, "proxy-secret", "label-secret", "gAAAAA")
}

func TestAMissingBinaryIsNamed(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "KUBESTEAD_BINARY=/no/such/kubestead")
	script, err := filepath.Abs("../../ansible/plugins/modules/cluster.sh")
	w.check(err)
	if stdout, _, code := w.exec("sh", script, "args"); code == 0 || !json.Valid([]byte(stdout)) || !strings.Contains(stdout, "KUBESTEAD_BINARY") {
		t.Errorf("exit code %d with: %s", code, stdout)
	}
}

// A task on the controller takes a short way, and any other the usual one, as async does here.
func TestBothWaysToRunAModule(t *testing.T) {
	w := newWorld(t).withAnsible()
	w.env = append(w.env, "ANSIBLE_ASYNC_DIR="+t.TempDir()) // else it is in the account's own home
	auth, password := w.auth("")
	vaultKey := w.write("vault-key", "key")
	vaulted, _, _ := w.exec("ansible-vault", "encrypt_string", "--vault-password-file", vaultKey, "--name", "password", password)
	output := w.play(`
collections: [kubestead.cloud]
environment: {OS_REGION_NAME: "{{ region | default('RegionOne') }}"}
vars:
  `+strings.ReplaceAll(vaulted, "\n", "\n  ")+`
module_defaults:
  group/kubestead.cloud.otc:
    auth: `+strings.Replace(auth, password, "{{ password }}", 1)+`
tasks:
  - coe_cluster_template: {`+aTemplate+`keypair_id: !unsafe "{{ 1 + 1 }} $(id) 'é'", labels: {day: 2026-01-02}, is_public: true, public: false}
    register: short
  - {coe_cluster_template: {`+aTemplate+`labels: {day: 2026-01-02}}, async: 60, poll: 1, register: usual}
  - {coe_cluster_template: {`+aTemplate+`}, vars: {region: Mars}, register: lost, ignore_errors: true}
  - assert:
      that:
        - short is changed and usual is not changed
        - short.cluster_template.keypair_id == usual.cluster_template.keypair_id and '1 + 1' in short.cluster_template.keypair_id
        - short.cluster_template.labels.day == '2026-01-02'
        - lost is failed and 'Mars' in lost.msg
`, "--vault-password-file", vaultKey, "-vvv")
	if strings.Count(output, "/dev/stdin") < 2 || !strings.Contains(output, "AnsiballZ_coe_cluster_template") || !strings.Contains(output, "[WARNING]: Both option") {
		t.Errorf("want both ways, and a warning:\n%s", output)
	}
	w.hides(output, password)
}
