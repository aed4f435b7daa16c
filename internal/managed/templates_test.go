package managed_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"kubestead/api"
	"kubestead/internal/openstack/login"
	"kubestead/sandbox/cloudsim"
)

func template(name, more string) string {
	return doc(api.KindMagnumTemplate, name, "coe: kubernetes, imageID: debian-12, "+more)
}

func (w *world) magnum(path string) map[string]any {
	w.Helper()
	return w.call("sandbox", login.Magnum, http.MethodGet, path, "")
}

func TestEveryFieldOfATemplateIsCreatedAndPatched(t *testing.T) {
	const spec = `cloud: sandbox-admin, regionName: RegionOne, coe: kubernetes, imageID: debian-12-kube, flavorID: m1.small, masterFlavorID: m1.large, keypairID: ops,
		externalNetworkID: public, fixedNetwork: provider, fixedSubnet: provider-v4, dnsNameserver: "192.0.2.1, 192.0.2.2", networkDriver: calico,
		volumeDriver: cinder, dockerStorageDriver: overlay2, dockerVolumeSize: 30, serverType: bm, httpProxy: "http://a:1", httpsProxy: "http://b:2",
		noProxy: localhost, insecureRegistry: "r:5000", labels: {kube_tag: v1.30.0, size: 1.10, quote: "it's \"é\" \\", flag: true},
		isFloatingIPEnabled: false, masterLBEnabled: true, isPublic: true, registryEnabled: yes, isTLSDisabled: true`
	const stored = `{"image_id": "debian-12-kube", "flavor_id": "m1.small", "master_flavor_id": "m1.large", "keypair_id": "ops",
		"external_network_id": "public", "fixed_network": "provider", "fixed_subnet": "provider-v4", "dns_nameserver": "192.0.2.1,192.0.2.2",
		"network_driver": "calico", "volume_driver": "cinder", "docker_storage_driver": "overlay2", "docker_volume_size": 30, "server_type": "bm",
		"http_proxy": "http://a:1", "https_proxy": "http://b:2", "no_proxy": "localhost", "insecure_registry": "r:5000",
		"labels": {"kube_tag": "v1.30.0", "size": "1.10", "quote": "it's \"é\" \\", "flag": "true"},
		"floating_ip_enabled": false, "master_lb_enabled": true, "public": true, "registry_enabled": true, "tls_disabled": true}`
	inWorld(t, func(w *world) {
		w.apply(template("patched", "cloud: sandbox-admin"))
		file := doc(api.KindMagnumTemplate, "created", spec) + doc(api.KindMagnumTemplate, "patched", spec)
		w.run(4, file, "plan --check").says("1 to create, 1 to update", "flavorID: none → m1.small")
		w.apply(file)
		w.holds(w.magnum("clustertemplates/created"), stored)
		w.holds(w.magnum("clustertemplates/patched"), stored)
		w.settled(file)

		// What is left out stays, and what is empty goes.
		w.settled(doc(api.KindMagnumTemplate, "created", "cloud: sandbox-admin, coe: kubernetes, imageID: debian-12-kube"))
		w.apply(template("created", `cloud: sandbox-admin, httpProxy: "", labels: {}`))
		w.holds(w.magnum("clustertemplates/created"), `{"http_proxy": null, "labels": {}, "https_proxy": "http://b:2", "master_lb_enabled": true}`)
	})
}

func TestUnchangedTemplatesCostOneList(t *testing.T) {
	inWorld(t, func(w *world) {
		file := template("a", "") + template("b", "labels: {x: TRUE}")
		w.apply(file)
		before := len(w.sim.Calls())
		w.settled(strings.Replace(file, "TRUE", `"True"`, 1))
		if calls := w.sim.Calls()[before:]; len(calls) != 2 {
			t.Errorf("want a login and a list, got %v", calls)
		}
	})
}

func TestNewTemplatesShareOneLookAtTheirImageAndNeedNone(t *testing.T) {
	for name, fault := range map[string]cloudsim.Fault{"answered": {}, "refused": {Status: http.StatusForbidden}, "silent": {Hang: true}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				looks := 0
				w.sim.Inject(func(c cloudsim.Call) cloudsim.Fault {
					if c.Service != cloudsim.Image {
						return cloudsim.Fault{}
					}
					looks++
					return fault
				})
				w.apply(template("a", "") + template("b", "") + template("c", ""))
				if distro := w.magnum("clustertemplates/c")["cluster_distro"]; looks != 1 || distro != "debian" {
					t.Errorf("after %d calls to Glance, the distribution is %v", looks, distro)
				}
			})
		})
	}
}

func TestTemplatesAreFoundOnEveryPage(t *testing.T) {
	inWorld(t, func(w *world) {
		file := ""
		for i := range 7 {
			file += template(fmt.Sprint("t", i), "")
		}
		w.run(1, file, "status").says("the MagnumTemplate t6 does not exist", "Not healthy.")
		w.quiet(3, file, "apply").says("use --yes")
		w.apply(file)
		w.settled(file)
		w.run(0, file, "status").says("t6", "Healthy.")
		w.run(0, file, "list").says("t0", "t6")
		w.run(0, "", "list").says("MagnumTemplate", "t6")
		w.apply(template("other", ""))
		w.run(0, file, "destroy --yes").says("Deleted 7 resources")
		w.has(api.KindMagnumTemplate, "other:private")
		w.quiet(0, file, "destroy --yes").says("nothing")
	})
}

func TestATemplateInUseNamesItsClusters(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(template("t", "") + cluster("blue", "") + cluster("green", ""))
		w.refuses(template("t", "flavorID: m1.large"), "<stdin>:5:", "flavorID: none → m1.large", "the clusters", "blue", "green")
		w.quiet(3, template("t", "")+cluster("blue", ""), "destroy --yes").says("used by the cluster green")
	})
}

func TestARepeatedNameIsNeverAGuess(t *testing.T) {
	inWorld(t, func(w *world) {
		var ids []string
		for range 2 {
			ids = append(ids, w.call("sandbox", login.Magnum, http.MethodPost, "clustertemplates", `{"name": "t", "coe": "kubernetes", "image_id": "debian-12"}`)["uuid"].(string))
		}
		w.refuses(template("t", ""), ids...)
		w.refuses(cluster("c", ""), ids...)
		w.quiet(3, template("t", ""), "destroy --yes").says(ids...)
		w.run(0, template(ids[0], ""), "destroy --yes")
		w.settled(template("t", ""))

		w.quiet(2, template("u", "")+template("u", ""), "apply --yes").says("is also the name")
		w.refuses(template("u", "")+template("u", "cloud: sandbox-colleague"), "an earlier MagnumTemplate has this name")
	})
}

func TestOtherProjectsTemplatesAreLeftAlone(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(template("t", "cloud: sandbox-admin, public: true") + template("mine", ""))
		w.settled(template("t", ""))
		w.refuses(template("t", "keypairID: k"), "is a public template of the project")
		w.quiet(0, template("t", ""), "destroy --yes")
		// An administrator's list has all projects' templates.
		w.run(0, template("mine", "cloud: sandbox-admin"), "destroy --yes").says("nothing")
		w.apply(cluster("c", ""))
		w.refuses(template("x", "projectID: elsewhere"), "the login is to the project")
	})
}

func TestMagnumsRefusalsAreShown(t *testing.T) {
	inWorld(t, func(w *world) {
		w.run(1, template("t", "flavorID: m9"), "apply --yes").says("Magnum answered 400", "Unable to find flavor m9.")
		w.apply(template("t", ""))
		w.refuses(strings.Replace(template("t", ""), "debian-12", "nothing", 1), `there is no image "nothing"`)
	})
}

func TestAMagnumThatIsLoadingItsDriversFailsNoTemplate(t *testing.T) {
	inWorld(t, func(w *world) {
		const loadTime = 5 * time.Second
		var loaded time.Time
		w.sim.Inject(func(c cloudsim.Call) cloudsim.Fault {
			switch {
			case c.Service != cloudsim.Magnum || c.Method != http.MethodPost:
			case loaded.IsZero():
				loaded = time.Now().Add(loadTime)
				return cloudsim.Fault{Delay: loadTime}
			case time.Now().Before(loaded):
				return cloudsim.Fault{Status: http.StatusBadRequest, Message: "Cluster type (vm, debian, kubernetes) not supported."}
			}
			return cloudsim.Fault{}
		})
		w.apply(template("a", "") + template("b", "") + template("c", ""))
		w.has(api.KindMagnumTemplate, "a:private", "b:private", "c:private")
		w.run(1, strings.Replace(template("d", ""), "kubernetes", "swarm", 1), "apply --yes").says("Cluster type (vm, swarm) not supported")
	})
}

func TestSecretsOfATemplateStayOutOfItsPlan(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(template("t", `httpProxy: "http://u:old-secret@proxy:3128"`))
		w.apply(template("t", `httpProxy: "u:new/se@cret@proxy:3128", labels: {grafana_admin_passwd: label-secret}`)).
			says("http://u:********@proxy:3128 → u:********@proxy:3128").hides("old-secret", "new/se", "cret@", "label-secret")
	})
}

func TestBadFilesAreRefusedBeforeAnyCall(t *testing.T) {
	for file, words := range map[string]string{
		template("t", "flavorId: x"):                            `did you mean "flavorID"`,
		template("t", "public: true, isPublic: false"):          "another name for isPublic",
		template("t", "dnsNameserver: 8.8.8"):                   "not an IP address",
		template("t", "timeout: 0"):                             "at least 1 second",
		doc(api.KindMagnumTemplate, "t", "coe: kubernetes"):     "imageID: is required",
		cluster("9lives", ""):                                   "must start with a letter",
		cluster("c", "nodeCount: -1"):                           "nodeCount: must be from 0",
		node("Web", ""):                                         "must start with a letter",
		node(strings.Repeat("a", 47), "count: 2"):               "room for a suffix",
		node("n", "count: 2, floatingIP: 203.0.113.9"):          "one node only",
		node("n", "preinstallScript: 'echo hi!'"):               "must be in base64",
		node("n", "tags: [{key: a b}]"):                         "tags[0].key",
		node("n", "rootVolumeSize: 10"):                         "from 40 to 1024",
		template("t", "") + doc(api.KindCluster, "own", "x: 1"): "both the Cluster own and the MagnumTemplate t",
	} {
		t.Run(words, func(t *testing.T) {
			inWorld(t, func(w *world) {
				if w.run(2, file, "apply --yes").says(words); len(w.sim.Calls()) > 0 {
					t.Errorf("it called %v", w.sim.Calls())
				}
			})
		})
	}
	inWorld(t, func(w *world) {
		w.run(2, template("t", ""), "plan --until infrastructure").says("--until is for a Cluster")
	})
}

// Each change of a whole life fails once, in each way. The end must be the same, with nothing made twice.
func TestAnyOneCallMayFail(t *testing.T) {
	life := func(w *world) {
		w.sim.AddCCECluster("sandbox", "shop", "shop-net")
		w.apply(template("t", "") + cluster("c", "") + node("n", ""))
		w.has(api.KindMagnumTemplate, "t:private")
		w.has(api.KindMagnumCluster, "c:CREATE_COMPLETE")
		w.has(api.KindCCENode, "n:Active")
		next := template("u", "") + doc(api.KindMagnumCluster, "c", "clusterTemplateID: u, nodeCount: 2")
		w.apply(next)
		w.apply(template("t", "keypairID: k"))
		w.settled(next)
		w.run(0, template("t", "")+next+node("n", ""), "destroy --yes")
		for _, kind := range api.ManagedKinds() {
			w.has(kind)
		}
	}
	var writes int
	inWorld(t, func(w *world) { life(w); writes = len(w.writes()) })
	for name, fault := range map[string]cloudsim.Fault{
		"lost answer": {Drop: true, AfterEffect: true}, "late 504": {Status: 504, AfterEffect: true}, "503": {Status: 503}, "429": {Status: 429},
	} {
		for victim := range writes {
			t.Run(fmt.Sprint(name, " ", victim), func(t *testing.T) {
				inWorld(t, func(w *world) {
					seen := 0
					w.sim.Inject(func(c cloudsim.Call) cloudsim.Fault {
						if c.Method != http.MethodGet && c.Service != cloudsim.Identity {
							if seen++; seen == victim+1 {
								return fault
							}
						}
						return cloudsim.Fault{}
					})
					life(w)
				})
			})
		}
	}
}
