package formats

import (
	"slices"
	"testing"
)

func TestMagnum(t *testing.T) {
	full := readFile(t, "testdata/magnum.yaml")
	d := draftOf(t, full)
	wantFields(t, d, `
		kubernetes.version = "1.33.4"
		kubernetes.apiServer = {"extraSANs": ["api.example.com"], "oidc": {"issuerURL": "https://login.example.com", "clientID": "kube", "usernameClaim": "sub"}}
		network = {"machines": ["10.20.0.0/24"], "pods": ["10.32.0.0/16"], "services": ["10.33.0.0/16"], "nodePrefix": 24, "plugin": "flannel"}
		api = {"loadBalancer": "octavia", "port": 8443, "backendPort": 6443, "allowedCIDRs": ["198.51.100.0/24", "203.0.113.0/24"]}
		ingress.controller = "traefik"
		openstack.cloudConfig = {"LoadBalancer": {"lb-provider": ["ovn"], "lb-method": ["SOURCE_IP_PORT"], "create-monitor": ["false"]}}
		openstack.dnsServers = ["192.0.2.53", "192.0.2.54"]
		openstack.region = "north"
		ssh.access = "floatingIP"
		controlPlane = {"count": 1, "flavor": "large", "image": "debian", "zones": ["a"], "serverGroupPolicy": "anti-affinity", "rootVolume": {"size": 40, "types": ["ssd"]}, "maxUnavailable": 1}
		pools.0.flavor = "small"
		proxy.https = "http://proxy.example.com:3129"`)
	wantNotes(t, d, `name: changed: becomes "full-1-34"`, "auth: ignored", "labels.kube_tag: changed", "labels.grafana_admin_passwd: ignored")
	if named := draftOf(t, full, "metadata: {name: mine}"); d.Name != "full-1-34" || named.Cluster.Metadata.Name != "mine" {
		t.Errorf("the names are %s and %s", d.Name, named.Name)
	}

	d = draftOf(t, changed(t, full, "v1.33.4", "v1.21.1", "image_id: debian", "image_id: fedora-coreos-38"))
	wantFields(t, d, "kubernetes.version = null")
	wantNotes(t, d, "labels.kube_tag: changed: this release of kubestead does not support Kubernetes 1.21", "image_id: changed")

	refusals{
		"is_tls_disabled: false => tls_disabled: \"True\"": "in:18:15: tls_disabled: Kubernetes no longer serves its API without TLS",
		"coe: kubernetes => coe: swarm":                    `in:7:6: coe: only kubernetes can be built, not "swarm"`,
		"coe: kubernetes => coe: mesos":                    `in:7:6: coe: only kubernetes can be built, not "mesos"`,
		"state: present => state: absent":                  "in:6:8: state: absent describes no cluster",
		"flavor_id: small => flavor_id: \"{{ flavor }}\"":  "in:9:12: flavor_id: {{ flavor }} is a placeholder",
		"192.0.2.54 => 192.0.2":                            `in:12:17: dns_nameserver: "192.0.2" is not an IP address`,
	}.check(t, full)
}

const leastTemplate = "{name: t, coe: kubernetes, image_id: debian, flavor_id: small, external_network_id: public"

func TestAPrivateMagnumTemplateStaysPrivate(t *testing.T) {
	private := leastTemplate + ", floating_ip_enabled: false"
	wantProblems(t, draftOf(t, private+"}").Needs, "in:1:114: floating_ip_enabled: with an external network the API always has a floating IP")
	wantProblems(t, draftOf(t, private+", labels: {master_lb_floating_ip_enabled: true}}").Needs)
	d := draftOf(t, private+", fixed_subnet: inside}")
	wantProblems(t, d.Needs)
	wantFields(t, d, "openstack = {\"image\": \"debian\", \"subnets\": [\"inside\"]}\nssh.access = \"direct\"")
}

func TestMagnumLabelsAsOneText(t *testing.T) {
	for _, labels := range []string{
		"kube_tag:v1.34.3,master_lb_allowed_cidrs:192.0.2.0/24,2001:db8::/32,other:x",
		"kube_tag=v1.34.3, master_lb_allowed_cidrs=192.0.2.0/24,2001:db8::/32, other=x",
	} {
		d := draftOf(t, leastTemplate+`, labels: "`+labels+`"}`)
		wantFields(t, d, "kubernetes.version = \"1.34.3\"\napi.allowedCIDRs = [\"192.0.2.0/24\", \"2001:db8::/32\"]")
		wantNotes(t, d, "labels.other: ignored")
	}
	// If this were lost, the API would be open to all.
	d := draftOf(t, leastTemplate+`, labels: "other=x , master_lb_allowed_cidrs=2001:db8::/32,fd00:1:2:3:4:5:6:7/128,"}`)
	wantFields(t, d, `api.allowedCIDRs = ["2001:db8::/32", "fd00:1:2:3:4:5:6:7/128"]`)
	refusals{
		"a:b => no_proxy=a,host:5000": `in:1:101: labels: has keys that end in : and in =, so "host" may be`,
		"a:b => nonsense":             "in:1:101: labels: must be a dictionary",
	}.check(t, leastTemplate+`, labels: "a:b"}`)
}

func TestAMagnumClusterIsLaidOverItsTemplate(t *testing.T) {
	example := readFile(t, "../../examples/import/magnum.yaml")
	own := example + "flavor_id: huge\nlabels: {availability_zone: az2}\n"
	d := draftOf(t, own)
	wantFields(t, d, "controlPlane.count = 3\npools.0.count = 2\npools.0.flavor = \"huge\"\npools.0.zones = [\"az2\"]\nkubernetes.version = null")
	wantNotes(t, d, "flavor_id: ignored: the cluster has its own", "labels: ignored: the cluster has labels of its own")
	wantFields(t, draftOf(t, own+"merge_labels: true"), "pools.0.zones = [\"az2\"]\nkubernetes.version = \"1.34.3\"")

	for _, collection := range []string{"openstack.cloud", "kubestead.cloud"} {
		d = draftOf(t, `- hosts: localhost
  tasks:
    - {name: a task, openstack.cloud.coe_cluster_template: `+leastTemplate+`}, register: made}
    - `+collection+`.coe_cluster: {name: played, cluster_template_id: "{{ made.cluster_template.id }}", node_count: 7}`)
		wantFields(t, d, "pools.0.count = 7\npools.0.flavor = \"small\"")
		wantNotes(t, d, "[0].tasks[0].register: ignored")
	}

	file, err := Read(Source{File: "in", Text: `{"clustertemplates": [` + leastTemplate + "}, " + changed(t, leastTemplate, "t,", "u,") + "}]}"})
	if err != nil || !slices.Equal(file.Clusters(), []string{"t", "u"}) {
		t.Errorf("got %v, %v", file, err)
	}
}
