package formats

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"testing/fstest"
)

func certificate(t *testing.T) string {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func TestBmctl(t *testing.T) {
	full := readFile(t, "testdata/bmctl.yaml")
	d := draftOf(t, full)
	wantFields(t, d, `
		cloudProvider = "none"
		api = {"loadBalancer": "vip", "addresses": ["192.0.2.100"], "port": 8443, "backendPort": 8443}
		ingress = {"addresses": ["192.0.2.101"], "controller": "traefik"}
		serviceLoadBalancer.type = "metallb"
		serviceLoadBalancer.addressPools = [{"name": "shop", "addresses": ["192.0.2.101-192.0.2.120"], "avoidBuggyIPs": true, "manualAssign": true}]
		network = {"pods": ["10.32.0.0/16"], "services": ["10.33.0.0/20"], "nodePrefix": 25, "plugin": "flannel"}
		kubernetes.kubelet.maxPods = 64
		kubernetes.apiServer.extraSANs = ["api.example.com"]
		kubernetes.apiServer.oidc = {"issuerURL": "https://login.example.com", "clientID": "kube", "usernameClaim": "email", "usernamePrefix": "user:", "groupsClaim": "teams", "groupsPrefix": "team:"}
		ssh = {"user": "ops", "privateKey": "keys/id", "access": "direct"}
		controlPlane.hosts = [{"address": "192.0.2.11", "nodeIP": "198.51.100.11", "providerID": "rack://11"}]
		controlPlane.labels = {"tier": "control"}
		pools.0.labels = {"gpu": "true", "example.com/release": "1.30"}
		pools.0.taints = [{"key": "gpu", "value": "true", "effect": "NoSchedule"}]
		pools.0.maxUnavailable = 2
		pools.0.hosts.0 = {"address": "192.0.2.21", "providerID": "baremetal://192.0.2.21"}
		pools.0.hosts.1.maintenance = true
		pools.0.hosts.2.maintenance = true
		pools.0.hosts.3.maintenance = null
		pools.1 = {"name": "load-balancers", "maxUnavailable": 1, "hosts": [{"address": "192.0.2.15", "providerID": "baremetal://192.0.2.15"}]}
		proxy.https = "http://ann:SECRET@proxy.example.com:3128"
		proxy.noProxy = ["example.com", "192.0.2.0/24"]
		registries.1 = {"name": "quay.io", "mirrors": ["https://mirror.example.com:5000/v2/team"]}
		registries.2 = {"name": "mirror.example.com:5000", "caFile": "mirror.crt", "loginFile": "docker.json"}`)
	wantNotes(t, d, "spec.future: ignored", "spec.authentication.oidc.clientSecret: ignored", `: ignored: this document, of kind "Secret"`)

	for pods, prefix := range map[int]int{32: 26, 33: 25, 64: 25, 65: 24, 128: 24, 129: 23, 250: 23} {
		wantFields(t, draftOf(t, changed(t, full, "Node: 64", fmt.Sprint("Node: ", pods))), fmt.Sprint("network.nodePrefix = ", prefix))
	}
	wantFields(t, draftOf(t, changed(t, full, "mode: bundled", "mode: manual")), `
		api = {"loadBalancer": "external", "addresses": ["192.0.2.100"], "port": 8443, "backendPort": 6444}
		serviceLoadBalancer = null`)
	wantFields(t, draftOf(t, changed(t, full, "AvailableNodes: 2", "AvailableNodes: 3", "tier: control", "tier: ", "Ingress: true", "Ingress: false")), `
		pools.0.maxUnavailable = 1
		controlPlane.labels = {"tier": ""}
		ingress = null`)
	ca := certificate(t)
	d = draftOf(t, changed(t, full, "clientSecret: SECRET", "certificateAuthorityData: "+base64.StdEncoding.EncodeToString([]byte(ca))))
	wantFields(t, d, "kubernetes.apiServer.oidc.ca = "+asJSON(ca))
	wantNotes(t, draftOf(t, changed(t, full, "loginUser", "loginuser")), `spec.nodeAccess.loginuser: ignored: has no counterpart; did you mean "loginUser"?`)
}

func TestBmctlWithAnExternalProvider(t *testing.T) {
	full := readFile(t, "testdata/bmctl.yaml")
	annotated := changed(t, full, `provider: "false"`, "provider: True")
	d := draftOf(t, annotated)
	wantFields(t, d, `
		cloudProvider = "external"
		serviceLoadBalancer = {"type": "none"}
		controlPlane.hosts.0.providerID = "rack://11"
		pools.0.hosts.0.providerID = null`)
	wantNotes(t, d, "spec.loadBalancer.addressPools: ignored", "spec.nodes: changed: a node without providerID",
		`metadata.annotations["baremetal.cluster.gke.io/external-cloud-provider"]: changed`)

	// What follows from the provider follows from the patch's too.
	const ours = "spec: {cloudProvider: openstack, controlPlane: {hosts: [{address: 192.0.2.11, providerID: null}]}}"
	wantFields(t, draftOf(t, annotated, ours), "serviceLoadBalancer = null\npools.0.hosts.0.providerID = null")
	wantFields(t, draftOf(t, full, ours), "serviceLoadBalancer.type = \"metallb\"\npools.0.hosts.0.providerID = null")
}

func TestBmctlRefusals(t *testing.T) {
	refusals{
		"address: 192.0.2.24 => address: <fourth machine>":  "in:77:16: spec.nodes[3].address: <fourth machine> is a placeholder",
		"VIP: 192.0.2.100 => VIP: 192.0.2.110":              "in:39:34: spec.loadBalancer.addressPools[0].addresses[0]: holds 192.0.2.110, which is spec.loadBalancer.vips.controlPlaneVIP;",
		"type: layer2 => type: bgp":                         "in:35:11: spec.loadBalancer.type: addresses are announced only",
		"mode: bundled => mode: bundeld":                    `in:34:11: spec.loadBalancer.mode: "bundeld" is not one of: bundled, manual; did you mean`,
		"Node: 64 => Node: 251":                             "in:46:34: spec.nodeConfig.podDensity.maxPodsPerNode: must be from 32 to 250",
		"full\n  labels: {gpu => ful\n  labels: {gpu":       "in:67:16: spec.clusterName: must name a Cluster of this file",
		"kind: NodePool => kind: NodePol":                   `in:64:7: kind: "NodePol" is not one of`,
		"big, namespace: cluster-full => big, namespace: x": "in:65:34: metadata.namespace: must be that of the Cluster",
		"effect: NoSchedule => effect: Never":               `in:70:41: spec.taints[0].effect: "Never" is not one of`,
		"{loginUser: ops} => {loginUser: a, loginUser: b}":  `in:44:30: spec.nodeAccess: the key "loginUser" is on line 44 too`,
		"{loginUser: ops} => ops":                           "in:44:15: spec.nodeAccess: takes keys with values, not a single value",
		"kind: Cluster => kind: Other":                      `in:14:7: kind: "Other" is not one of: Cluster`,
	}.check(t, readFile(t, "testdata/bmctl.yaml"))
	_, err := draftsOf("{apiVersion: baremetal.cluster.gke.io/v1, kind: NodePool}")
	wantProblems(t, err, "in:1:1: this bmctl file has no document of kind Cluster")
}

// bmctlWith is the example with so many more workers.
func bmctlWith(t testing.TB, workers int) string {
	var text strings.Builder
	text.WriteString(changed(t, readFile(t, "../../examples/import/bmctl.yaml"), "10.32.0.0/16", "10.128.0.0/9"))
	for i := range workers {
		fmt.Fprintf(&text, "    - address: 172.%d.%d.%d\n", 16+i/40000, i/200%200, 1+i%200)
	}
	return text.String()
}

func TestBmctlTakesAtMost5000Nodes(t *testing.T) {
	if d := draftOf(t, bmctlWith(t, 4996)); d.Cluster.Spec.Workers() != 4997 {
		t.Errorf("got %d workers", d.Cluster.Spec.Workers())
	}
	_, err := draftsOf(bmctlWith(t, 4997))
	wantProblems(t, err, "in:51:3: spec.nodes: with these the cluster has 5001 nodes; Kubernetes supports at most 5000")
}

func TestAHeaderCountsOnceForEachCluster(t *testing.T) {
	var text strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&text, "key%d: value\n", i)
	}
	for i := range 600 {
		fmt.Fprintf(&text, "---\n{apiVersion: baremetal.cluster.gke.io/v1, kind: Cluster, metadata: {name: c%d}}\n", i)
	}
	_, err := draftsOf(text.String())
	wantProblems(t, err, "in: with all that its clusters share written out, passes the limit")
}

func TestAMirrorsFilesAreReadOnlyToApply(t *testing.T) {
	ca := certificate(t)
	files := fstest.MapFS{"dir/in": {Data: []byte(readFile(t, "testdata/bmctl.yaml"))}}
	source := Source{FS: files, File: "dir/in"}
	_, err := Load(source)
	wantProblems(t, err, "dir/in:6:17: registryMirrors[0].caCertPath: open mirror.crt", "dir/in:7:31: registryMirrors[0].pullCredentialConfigPath: open docker.json")

	files["mirror.crt"] = &fstest.MapFile{Data: []byte("\ufeff" + ca)}
	files["docker.json"] = &fstest.MapFile{Data: []byte(`{"auths": {"other.example.com": {"auth": "YTpi"}}}`)}
	_, err = Load(source)
	wantProblems(t, err, `dir/in:7:31: registryMirrors[0].pullCredentialConfigPath: "docker.json" holds no user and password for mirror.example.com:5000`)

	files["docker.json"].Data = fmt.Appendf(nil, `{"auths": {"https://mirror.example.com:5000/v2/": {"auth": %q}}}`, base64.StdEncoding.EncodeToString([]byte("ann:a:b")))
	wantFields(t, must(t)(Load(source)), `registries.2 = {"name": "mirror.example.com:5000", "username": "ann", "password": "a:b", "ca": `+asJSON(ca)+"}")
}
