package addons

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kubeclient"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	name = "testdata/" + name
	if *update {
		must(0, os.WriteFile(name, []byte(got), 0o644))
	}
	if got != string(must(os.ReadFile(name))) {
		t.Errorf("%s differs; run the test with -update, and look at `git diff`", name)
	}
}

var amphoraCloud = facts.CloudSettings{
	FloatingNetworkID: "public", NetworkID: "net", SubnetID: "subnet", MemberSubnetID: "members",
	Octavia: true, Provider: "amphora", Cinder: true, ZonesAgree: true,
}

func plannerFor(spec string, cloud facts.CloudSettings) *planner {
	in := inputsFor(spec)
	in.Cloud = &Cloud{Settings: engine.Known(cloud), Cinder: cloud.Cinder, Login: engine.Known(facts.CloudLogin{
		AuthURL: "https://cloud.test/v3", Region: "one", Interface: "public", CredentialID: "id", CredentialSecret: "secret", CACert: []byte("CA"),
	})}
	return &planner{Inputs: in, spec: &in.Cluster.Spec}
}

// rendered returns each add-on's objects. Those of Kubernetes' own kinds must have no field that it lacks.
func rendered(t *testing.T, p *planner) map[string][]*kubeclient.Object {
	strict := serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()
	all := map[string][]*kubeclient.Object{}
	for _, a := range p.builtIns() {
		all[a.name] = must(a.render(t.Context(), nil, nil)).objects
		for _, o := range all[a.name] {
			if _, _, err := strict.Decode([]byte(toJSON(o.Object)), nil, nil); err != nil && !runtime.IsNotRegisteredError(err) {
				t.Errorf("%s: %s: %v", a.name, kubeclient.RefOf(o), err)
			}
		}
	}
	return all
}

func TestGoldenManifests(t *testing.T) {
	p := plannerFor(`
network: {machines: [10.0.0.0/24, "fd00::/64"]}
pools: [{name: workers, count: 1}]
ingress: {addresses: [10.0.0.101]}
serviceLoadBalancer: {type: metallb, addressPools: [{name: "123", addresses: [10.0.0.100-10.0.0.103], manualAssign: true}]}
proxy: {https: "http://user:password@proxy.test:3128"}
artifacts: {imageRepository: registry.test/mirror}`, amphoraCloud)
	for name, objects := range rendered(t, p) {
		var text strings.Builder
		for _, o := range objects {
			if slices.Contains([]string{"ConfigMap", "DaemonSet", "Deployment", "IPAddressPool"}, o.GetKind()) { // the rest hardly varies
				text.WriteString("---\n" + string(must(yaml.Marshal(o.Object))))
			}
			if o.GetKind() != "Secret" && strings.Contains(toJSON(o.Object), "password") {
				t.Errorf("%s shows the proxy's password", kubeclient.RefOf(o))
			}
		}
		golden(t, name+".yaml", text.String())
	}
}

func TestWhereTrafficArrives(t *testing.T) {
	const onHosts, hostWorkers = "controlPlane: {count: 0, hosts: [{address: a}]}\n", "pools: [{name: w, hosts: [{address: b}]}]"
	for spec, want := range map[string]string{
		"":                             "Exists server",
		"network: {plugin: none}":      "Exists server",
		"pools: [{name: w, count: 1}]": "DoesNotExist server",
		hostWorkers:                    "Exists server",
		onHosts:                        "Exists",
		onHosts + hostWorkers:          "DoesNotExist",
	} {
		objects := rendered(t, plannerFor("ingress: {}\n"+spec, amphoraCloud))[traefikName]
		pods := toJSON(objects[len(objects)-1].Object)
		controlPlane, machine, _ := strings.Cut(want, " ")
		if !strings.Contains(pods, `control-plane","operator":"`+controlPlane) || strings.Contains(pods, `"kubestead/machine":"server"`) != (machine != "") {
			t.Errorf("%q: want %s in %s", spec, want, pods)
		}
	}
}

func TestCloudConf(t *testing.T) {
	const octavia = "serviceLoadBalancer: {type: octavia}\n"
	ovn := facts.CloudSettings{SubnetID: "subnet", Provider: "ovn", ManageSecurityGroups: true}
	for name, p := range map[string]*planner{
		"amphora":    plannerFor(octavia, amphoraCloud),
		"ovn":        plannerFor(octavia, ovn),
		"no-octavia": plannerFor("", facts.CloudSettings{}),
		"overridden": plannerFor(octavia+`openstack:
  cloudConfig:
    LoadBalancer: {create-monitor: ["false"], member-subnet-id: [], subnet-id: [mine], floating-network-id: [mine]}
    LoadBalancerClass "a\b": {floating-subnet: ['a;b #c "d" \ [Global] {{ .e }}']}
    Networking: {public-network-name: [one, " two "]}`, facts.CloudSettings{NetworkID: "net", MemberSubnetID: "members"}),
	} {
		golden(t, name+".conf", string(p.cloudClient().Files()["cloud.conf"]))
	}
}

func TestNodesGetNoLogin(t *testing.T) {
	got := cinderSettings{Client: plannerFor("", amphoraCloud).cloudClient()}.NodeConf()
	if want := "[BlockStorage]\nignore-volume-az = \"false\"\n[Metadata]\nsearch-order = \"configDrive\"\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestCinderIsNotAskedForZonesThatItLacks(t *testing.T) {
	if got := toJSON(rendered(t, plannerFor("", facts.CloudSettings{Cinder: true}))[cinderName]); !strings.Contains(got, "--with-topology=false") {
		t.Errorf("got %s", got)
	}
}

func TestMissingImages(t *testing.T) {
	p := plannerFor("ingress: {}", amphoraCloud)
	p.Record.Components.Traefik = ""
	wanted := must(p.wanted())
	if len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], "nothing serves Ingresses") || len(wanted) != len(p.builtIns())-1 {
		t.Errorf("got %d add-ons, and %q", len(wanted), p.Warnings)
	}
	p.Record.Components.CloudProvider = ""
	_, err := p.wanted()
	wantError(t, err, "artifacts.bundle: the cluster's bundle has no image of openstack-cloud-controller-manager")
}

func TestOnlyTheEarlyAddonsImagesArePulledAhead(t *testing.T) {
	in := plannerFor("ingress: {}", amphoraCloud).Inputs
	var pulled []string
	in.PullAhead = func(addon string, _ []artifacts.Image) { pulled = append(pulled, addon) }
	must(Plan(new(engine.Graph), in))
	if want := []string{cloudControllerName, cinderName, policyName}; !slices.Equal(slices.Sorted(slices.Values(pulled)), slices.Sorted(slices.Values(want))) {
		t.Errorf("pulled for %q, want %q", pulled, want)
	}
}
