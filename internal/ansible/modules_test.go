package ansible_test

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"kubestead/sandbox/cloudsim"
)

const (
	aTemplate = "name: t, coe: kubernetes, image_id: fedora-coreos, "
	aCluster  = "name: c, cluster_template_id: t, "
	aNode     = "name: web, cluster: shop, availability_zone: eu-de-01, flavor: s3.large.2, ssh_key: ops, data_volumes: [{volumetype: SAS, size: 100}], "
	checking  = "_ansible_check_mode: true, _ansible_diff: true, "
)

func TestArgumentsAreConvertedAsAnsibleDoes(t *testing.T) {
	w := newWorld(t)
	w.task("coe_cluster_template", aTemplate+`master_lb_enabled: "True", is_registry_enabled: "t", tls_disabled: 1, floating_ip_enabled: "no",
		docker_volume_size: "10", keypair_id: 7, flavor_id: null, _ansible_of_the_future: 1, labels: {size: 10, ratio: 1.5, flag: true, text: "😀"}`).gives(
		"cluster_template.is_master_lb_enabled=true", "cluster_template.is_registry_enabled=true", "cluster_template.is_tls_disabled=true",
		"cluster_template.is_floating_ip_enabled=false", "cluster_template.docker_volume_size=10", "cluster_template.keypair_id=7",
		"cluster_template.flavor_id=<nil>", "cluster_template.labels=map[flag:True ratio:1.5 size:10 text:😀]")
	for _, labels := range []string{
		"url:https://a.example/x,cidrs:10.0.0.0/8,fd00::/8", "url=https://a.example/x, cidrs=10.0.0.0/8,fd00::/8",
		"{'url': 'https://a.example/x', 'cidrs': '10.0.0.0/8,fd00::/8'}",
	} {
		w.task("coe_cluster_template", aTemplate+fmt.Sprintf("labels: %q", labels)).gives("cluster_template.labels=map[cidrs:10.0.0.0/8,fd00::/8 url:https://a.example/x]")
	}
	w.task("coe_cluster_template", aTemplate+"is_public: true, public: false").gives("changed=false", "warnings.0=Both option is_public and its alias public are set.")

	w.sim.AddCCECluster("sandbox", "shop", "shop-net")
	w.task("cce_cluster_node", aNode+`k8s_tags: "a=b, c='d'", labels: '{"e": "f"}', max_pods: 0`).gives(
		"cce_cluster_node.spec.k8s_tags.c=d", "cce_cluster_node.metadata.labels.e=f", "cce_cluster_node.spec.root_volume.type=SATA", "cce_cluster_node.status.status=Active")
}

func TestBadArgumentsAreNamed(t *testing.T) {
	w := newWorld(t)
	for _, c := range [][]string{
		{"coe_cluster_template", aTemplate + "flavor: x", "Unsupported parameters for (kubestead.cloud.coe_cluster_template) module: flavor"},
		{"coe_cluster_template", "name: t", "coe: is required", "image_id: is required"},
		{"coe_cluster_template", "coe: kubernetes, image_id: x", "name: is required"},
		{"coe_cluster_template", aTemplate + "network_driver: weave, docker_volume_size: big", `network_driver: "weave" is not one of`, `docker_volume_size: "big" is not a whole number`},
		{"coe_cluster_template", aTemplate + "state: gone, wait: maybe", "value of state must be one of", `wait: "maybe"`},
		{"coe_cluster_template", aTemplate + "labels: nonsense", "labels: must be a dictionary"},
		{"coe_cluster_template", aTemplate + `labels: "no_proxy=a,host:5000"`, `labels: has keys that end in : and in =, so "host" may be`},
		{"coe_cluster_template", aTemplate + `labels: "gates:A=true,B=false"`, `"B" may be a label or part of the value before it`},
		{"coe_cluster_template", aTemplate + "cloud: {auth: {}}, region_name: x", "region_name: cannot be given beside"},
		{"coe_cluster_template", aTemplate + "cloud: sandbx", `did you mean "sandbox"`},
		{"coe_cluster", "name: c", "cluster_template_id: is required"},
		{"cce_cluster_node", "name: web, cluster: shop, data_volumes: [{SATA: 100, SAS: 100}]", "more than one volume"},
		{"cce_cluster_node", "name: web, cluster: shop, data_volumes: [{SATA: 100, encrypted: true}]", "data_volumes[0].cmk_id: is required", "ssh_key: is required"},
		{"cluster", "state: present", "one of src and definition"},
		{"cluster", "definition: {apiVersion: kubestead/v1, kind: Cluster, metadata: {name: a}, spec: {pols: []}}", `definition: spec: unknown key "pols"`},
	} {
		w.task(c[0], c[1]).fails(c[2:]...)
	}
	if calls := w.sim.Calls(); len(calls) > 0 {
		t.Errorf("they called %v", calls)
	}
}

func TestWhatIsLeftOutStays(t *testing.T) {
	w := newWorld(t)
	w.sim.AddCCECluster("sandbox", "shop", "shop-net")
	w.task("coe_cluster_template", aTemplate+"floating_ip_enabled: false, master_lb_enabled: true, labels: {a: b}").gives("changed=true")
	w.task("coe_cluster", aCluster+"node_count: 4, master_count: 3").gives("changed=true", "cluster.status=CREATE_COMPLETE", "cluster.create_timeout=60")
	w.task("cce_cluster_node", aNode+"count: 3, root_volume_size: 80, root_volume_type: SSD").gives("changed=true")
	w.quietly(func() {
		w.task("coe_cluster_template", aTemplate).gives("changed=false", "cluster_template.is_master_lb_enabled=true", "cluster_template.labels.a=b")
		w.task("coe_cluster", aCluster).gives("changed=false", "cluster.node_count=4")
		w.task("cce_cluster_node", aNode).gives("changed=false", "cce_cluster_nodes.#=3")
	})
}

func TestDisruptionTakesConsent(t *testing.T) {
	w := newWorld(t)
	w.sim.AddCCECluster("sandbox", "shop", "shop-net")
	w.task("coe_cluster_template", aTemplate).gives()
	w.task("coe_cluster_template", strings.Replace(aTemplate, "name: t", "name: u", 1)).gives()
	w.task("coe_cluster", aCluster+"node_count: 2").gives()
	w.task("coe_cluster", aCluster+"node_count: 3").gives("changed=true", "changes.0.detail=node_count: 2 → 3")
	w.task("cce_cluster_node", aNode+"count: 2").gives()
	for _, c := range [][3]string{
		{"coe_cluster", aCluster + "node_count: 1, ", "cluster.node_count=1"},
		{"coe_cluster", "name: c, cluster_template_id: u, ", "cluster.name=c"},
		{"cce_cluster_node", aNode + "count: 1, ", "cce_cluster_nodes.#=1"},
	} {
		w.quietly(func() {
			w.task(c[0], c[1]).fails("allow_disruption: true")
			w.task(c[0], c[1]+checking).fails("allow_disruption: true")
			w.task(c[0], c[1]+checking+"allow_disruption: yes").gives("changed=true", c[2])
		})
		w.task(c[0], c[1]+"allow_disruption: yes").gives("changed=true", c[2])
		w.task(c[0], c[1]).gives("changed=false")
	}
	w.task("coe_cluster_template", "name: u, state: absent").fails("used by the cluster c")
	w.task("cce_cluster_node", aNode+"os: Ubuntu 22.04").fails("os: is fixed at creation")
	w.task("coe_cluster", "name: c, state: absent").gives("changed=true")
	w.task("cce_cluster_node", "name: web, cluster: shop, state: absent").gives("changed=true")
}

func TestAFailedTaskSaysWhetherItChanged(t *testing.T) {
	w := newWorld(t)
	w.sim.AddCCECluster("sandbox", "shop", "shop-net")
	w.sim.FailCCENode("web", "no capacity")
	if r := w.task("cce_cluster_node", aNode).fails("no capacity"); r.at("changed") != "true" {
		t.Errorf("it left a node, and says %s", r.text)
	}
	if r := w.task("coe_cluster_template", aTemplate+"flavor_id: m9").fails("Unable to find flavor"); r.at("changed") != "false" {
		t.Errorf("its one call was refused, and it says %s", r.text)
	}
}

func TestMagnumsReasonIsShownWithoutSecrets(t *testing.T) {
	w := newWorld(t)
	w.task("coe_cluster_template", aTemplate).gives()
	// The proxy's password stands where a long reason is cut.
	userData, filler := strings.Repeat("c2VjcmV0", 20), strings.Repeat("x ", 230)
	w.sim.FailMagnumCluster("c", "bad "+userData+" "+filler+"http://ops:proxy-secret-that-is-long@proxy.example")
	failed := w.task("coe_cluster", aCluster).fails("CREATE_FAILED: bad [hidden] x", "http://[hidden]@")
	found := w.task("coe_cluster", aCluster+"wait: false").gives("cluster.status=CREATE_FAILED")
	w.hides(failed.text+found.text, userData, "proxy-secret")
}

func TestConnectionOptions(t *testing.T) {
	w := newWorld(t)
	server := httptest.NewUnstartedServer(w.sim)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca := w.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	auth, password := w.auth(server.URL)
	w.sim.AddCCECluster("sandbox", "shop", "shop-net")
	ak, sk := w.sim.AddAccessKey("sandbox", "")
	key := fmt.Sprintf("{auth_url: %q, project_name: sandbox, ak: %s, sk: %s}", server.URL+"/iam/v3", ak, sk)
	absent := func(options string) result {
		return w.task("cce_cluster_node", "name: web, cluster: shop, state: absent, "+options)
	}

	// Options are laid over a named cloud.
	absent("cloud: sandbox-other").gives(`warnings.0=there is no CCE cluster "shop", and so no node web`)
	absent("cloud: sandbox-other, ca_cert: " + ca + ", auth: " + auth).gives("warnings=<nil>")
	absent("region_name: Mars").fails(`no region "Mars"`)
	absent("endpoint_type: admin").fails("no admin endpoint")

	// And need none.
	w.env = append(w.env, "OS_CLOUD=")
	for _, login := range []string{auth, key} {
		absent("auth: " + login).fails("is not trusted")
		absent("verify: false, auth: " + login).gives("warnings=<nil>")
		absent("cacert: " + ca + ", interface: internal, region_name: RegionOne, auth: " + login).gives("warnings=<nil>")
		absent("cloud: {cacert: " + ca + ", auth: " + login + "}").gives("warnings=<nil>")
	}
	absent("verify: false, auth_type: token, auth: " + auth).fails("auth.token is missing")
	absent("client_cert: /no/such.pem, auth: " + auth).fails("the client certificate /no/such.pem")

	w.sim.Inject(cloudsim.Matching(http.MethodGet, "/clusters$", 1, cloudsim.Fault{Hang: true}))
	logFile := filepath.Join(w.dir, "sdk.log")
	r := absent("verify: false, api_timeout: 2, sdk_log_level: DEBUG, sdk_log_path: " + logFile + ", auth: " + auth).gives()
	logged, err := os.ReadFile(logFile)
	w.check(err)
	if !strings.Contains(string(logged), "/nodes") {
		t.Errorf("the log has no calls:\n%s", logged)
	}
	w.hides(r.text+string(logged), password, "gAAAAA")
}

func TestTheClusterModule(t *testing.T) {
	w := newWorld(t)
	block, err := ssh.MarshalPrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), "")
	w.check(err)
	key := w.write("key", string(pem.EncodeToMemory(block)))
	file := func(workers int) string {
		return fmt.Sprintf(`{apiVersion: kubestead/v1, kind: Cluster, metadata: {name: demo}, spec: {ssh: {privateKey: %q},
			openstack: {cloud: nowhere, image: debian-12, externalNetwork: public}, controlPlane: {count: 1, flavor: m1.large},
			pools: [{name: workers, count: %d, flavor: m1.large}]}}`, key, workers)
	}
	const common = "cloud: sandbox, until: infrastructure, "
	w.quietly(func() {
		if r := w.task("cluster", common+checking+"definition: "+file(1)).gives("changed=true"); !strings.Contains(r.at("diff.after"), "server demo-workers-1") {
			t.Errorf("the diff lacks the server: %s", r.text)
		}
	})
	w.task("cluster", common+"definition: "+file(1)).gives("changed=true", "cluster.nodes.#=2")
	w.task("cluster", common+"src: "+w.write("demo.yaml", file(1))).gives("changed=false", "cluster.name=demo")
	w.task("cluster", common+"definition: "+strings.Replace(file(1), "m1.large}]", "m1.larg}]", 1)).fails("definition: pools[0].flavor")
	w.quietly(func() { w.task("cluster", checking+"name: demo, state: absent").gives("changed=true", "diff.after=") })
	w.task("cluster", "name: demo, state: absent").gives("changed=true")
	w.task("cluster", "name: demo, state: absent").gives("changed=false")
}
