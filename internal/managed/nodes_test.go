package managed_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"kubestead/api"
	"kubestead/internal/openstack/login"
	"kubestead/sandbox/cloudsim"
)

func node(name, more string) string {
	return doc(api.KindCCENode, name, "cluster: shop, availabilityZone: eu-de-01, flavor: s3.large.2, sshKey: ops, dataVolumes: [{volumetype: SAS, size: 100}], "+more)
}

func TestEveryFieldOfANodeIsSentAndCompared(t *testing.T) {
	inWorld(t, func(w *world) {
		shop, _ := w.sim.AddCCECluster("sandbox", "shop", "shop-net")
		_, side := w.sim.AddCCECluster("sandbox", "other", "side-net")
		host := w.sim.AddDedicatedHost("rack-1")
		w.sim.AddDedicatedHost("rack-2")
		public := w.call("sandbox", login.Network, http.MethodGet, "networks?name=public", "")["networks"].([]any)[0].(map[string]any)["id"]
		address := func() string {
			ip := w.call("sandbox", login.Network, http.MethodPost, "floatingips", fmt.Sprintf(`{"floatingip": {"floating_network_id": %q}}`, public))
			return ip["floatingip"].(map[string]any)["floating_ip_address"].(string)
		}
		ip := address()
		// Each field, with its value and with another.
		fields := [][3]string{
			{"availabilityZone", "eu-de-01", "eu-de-02"}, {"flavor", "s3.large.2", "s3.xlarge.2"}, {"sshKey", "ops", "dev"},
			{"network", "side-net", "shop-net"}, {"os", "HCE OS 2.0", "Ubuntu 22.04"}, {"nodeImageID", "image-1", "image-2"},
			{"rootVolumeSize", "50", "60"}, {"rootVolumeType", "GPSSD", "ESSD"},
			{"dataVolumes", "[{volumetype: SSD, size: 100, encrypted: true, cmkID: k1}, {volumetype: SAS, size: 200}]", "[{volumetype: SSD, size: 100, encrypted: true, cmkID: k2}, {volumetype: SAS, size: 200}]"},
			{"lvmConfig", "lvType=linear", "lvType=striped"}, {"floatingIP", ip, address()}, {"maxPods", "16", "32"},
			{"preinstallScript", `"cHJl\nc2VjcmV0\n"`, "b3RoZXI="}, {"postinstallScript", "cG9zdA==", "b3RoZXI="},
			{"ecsGroup", "g1", "g2"}, {"faultDomain", "d1", "d2"}, {"dedicatedHost", "rack-1", "rack-2"}, {"offloadNode", "true", "false"},
			{"tags", "[{key: team, value: a}]", "[{key: team, value: b}]"}, {"k8sTags", "{tier: web}", "{tier: web, more: x}"},
			{"labels", "{l: 1}", "{l: 2}"}, {"annotations", "{a: 1}", "{a: 2}"},
		}
		file := func(changed string) string {
			spec := "cluster: shop"
			for _, f := range fields {
				spec += ", " + f[0] + ": " + map[bool]string{false: f[1], true: f[2]}[f[0] == changed]
			}
			return doc(api.KindCCENode, "n", spec)
		}
		w.apply(file(""))
		w.holds(w.call("sandbox", login.CCE, http.MethodGet, "clusters/"+shop+"/nodes/"+w.list(api.KindCCENode)[0].ID, ""), fmt.Sprintf(`{
			"metadata": {"name": "n", "labels": {"l": "1"}, "annotations": {"a": "1"}}, "status": {"phase": "Active", "publicIP": %q},
			"spec": {"az": "eu-de-01", "flavor": "s3.large.2", "os": "HCE OS 2.0", "login": {"sshKey": "ops"}, "nodeNicSpec": {"primaryNic": {"subnetId": %q}},
				"rootVolume": {"volumetype": "GPSSD", "size": 50},
				"dataVolumes": [{"volumetype": "SSD", "size": 100, "metadata": {"__system__encrypted": "1", "__system__cmkid": "k1"}}, {"volumetype": "SAS", "size": 200}],
				"extendParam": {"maxPods": 16, "alpha.cce/preInstall": "cHJlc2VjcmV0", "alpha.cce/postInstall": "cG9zdA==", "alpha.cce/NodeImageID": "image-1", "DockerLVMConfigOverride": "lvType=linear"},
				"ecsGroupId": "g1", "faultDomain": "d1", "dedicatedHostId": %q, "offloadNode": true, "userTags": [{"key": "team", "value": "a"}], "k8sTags": {"tier": "web"}}}`,
			ip, side, host))
		w.quiet(0, file(""), "apply --yes").says("No changes.").hides("warning")
		for _, f := range fields {
			w.quiet(3, file(f[0]), "apply --yes").says(": "+f[0], "is fixed at creation").hides("cHJlc2VjcmV0")
		}
	})
}

func TestWhatCCEDoesNotShowIsAWarning(t *testing.T) {
	inWorld(t, func(w *world) {
		shop, network := w.sim.AddCCECluster("sandbox", "shop", "shop-net")
		w.apply(node("n", "k8sTags: {a: b, c: d}"))
		w.holds(w.call("sandbox", login.CCE, http.MethodGet, "clusters/"+shop+"/nodes/"+w.list(api.KindCCENode)[0].ID, ""),
			fmt.Sprintf(`{"spec": {"rootVolume": {"volumetype": "SAS", "size": 40}, "nodeNicSpec": {"primaryNic": {"subnetId": %q}}}}`, network))
		w.quiet(0, node("n", "maxPods: 16, labels: {x: y}, k8sTags: {a: b}"), "apply --yes").says(`does not show maxPods, labels["x"]`, "also has the k8sTags c")
		w.refuses(strings.Replace(node("n", ""), "size: 100", "size: 200", 1), "n has 100 GB SAS, not 200 GB SAS")
		w.refuses(strings.Replace(node("m", ""), "shop", "shap", 1), `there is no CCE cluster "shap"; did you mean "shop"?`)
		w.refuses(node("m", "network: none, floatingIP: 203.0.113.77, dedicatedHost: none"), "no network", "no floating IP", "no dedicated host")
	})
}

func TestCountScalesAndSparesOtherNodes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.sim.AddCCECluster("sandbox", "shop", "shop-net")
		others := []string{"web-2:Active", "web-ab12c:Active", "webby:Active"}
		w.apply(node("web-2", "") + node("web-ab12c", "") + node("webby", ""))
		w.apply(node("web", "")).says("the nodes web-ab12c are not counted as web")
		w.apply(node("web", "count: 3")).says("2 to create")
		w.has(api.KindCCENode, "web-2-4b5e:Active", others[0], "web-3-4b5e:Active", "web-ab12c:Active", "web:Active", "webby:Active")
		w.settled(node("web", "count: 3"))
		w.settled(node("web", ""))

		w.quiet(3, node("web", "count: 2"), "apply --yes").says("removes web-3-4b5e", "--allow-delete")
		w.run(0, node("web", "count: 2"), "apply --yes --allow-delete")
		w.has(api.KindCCENode, "web-2-4b5e:Active", others[0], "web-ab12c:Active", "web:Active", "webby:Active")

		// A node on its way out is made again, once it is gone.
		w.run(0, node("web", "count: 1, wait: false"), "apply --yes --allow-delete")
		w.apply(node("web", "count: 2")).says("1 to create")
		w.run(0, node("web", "count: 2"), "status").says("web-2-4b5e", "Healthy.").hides("webby")

		w.run(0, doc(api.KindCCENode, "web", "cluster: shop, state: absent"), "apply --yes --allow-delete").says("2 to delete")
		w.has(api.KindCCENode, others...)
	})
}

func TestNodesThatAreBusyOrBroken(t *testing.T) {
	inWorld(t, func(w *world) {
		w.sim.AddCCECluster("sandbox", "shop", "shop-net")
		w.apply(node("n", "wait: false"))
		w.has(api.KindCCENode, "n:Build")
		w.quiet(1, node("n", "timeout: 10"), "apply --yes").says("gave up after 10s: the node is Installing")
		w.run(0, node("n", ""), "destroy --yes") // The node is locked until it is built.
		w.has(api.KindCCENode)

		w.sim.FailCCENode("n", "Insufficient resources in eu-de-01")
		w.run(1, node("n", ""), "apply --yes").says("failed: InstallNode: Insufficient resources in eu-de-01")
		// A broken node fails the run, but does not keep the others from coming.
		w.run(1, node("n", "count: 2"), "apply --yes").says("n is Abnormal")
		w.has(api.KindCCENode, "n-2-1b16:Active", "n:Abnormal")
		w.sim.FailCCENode("n", "the volume is busy")
		w.run(1, node("n", ""), "destroy --yes").says("the volume is busy")
		w.run(0, node("n", ""), "destroy --yes")
		w.has(api.KindCCENode)
	})
}

func TestCCEsRefusalsAreShown(t *testing.T) {
	inWorld(t, func(w *world) {
		shop, _ := w.sim.AddCCECluster("sandbox", "shop", "shop-net")
		w.run(1, node("n", "dedicatedHost: 00000000-0000-4000-8000-000000000000"), "apply --yes").says("CCE answered 400", "CCE_CM.0201", "dedicated host 0000")
		remove := w.sim.Inject(cloudsim.Matching(http.MethodGet, "/clusters$", 0, cloudsim.Fault{Status: http.StatusForbidden}))
		w.run(1, node("n", ""), "plan").says("CCE.01403001: Forbidden")
		w.run(0, "", "list").says("the kind CCENode is left out")
		remove()
		for range 2 {
			w.call("sandbox", login.CCE, http.MethodPost, "clusters/"+shop+"/nodes", `{"kind": "Node", "apiVersion": "v3", "metadata": {"name": "n"}, "spec": {"count": 1,
				"flavor": "f", "az": "a", "login": {"sshKey": "k"}, "rootVolume": {"volumetype": "SAS", "size": 40}, "dataVolumes": [{"volumetype": "SAS", "size": 100}]}}`)
		}
		w.quiet(3, node("n", ""), "destroy --yes").says(`2 CCE nodes are named "n"`)
	})
}

func TestLoginByAccessKey(t *testing.T) {
	for _, token := range []string{"", "temporary"} {
		inWorld(t, func(w *world) {
			w.sim.AddCCECluster("sandbox", "shop", "shop-net")
			ak, sk := w.sim.AddAccessKey("sandbox", token)
			entry := func(project, secret string) string {
				return fmt.Sprintf("clouds: {sandbox: {auth: {auth_url: %s/iam/v3, %s, ak: %s, sk: %s, security_token: %q}}}", baseURL, project, ak, secret, token)
			}
			w.write("clouds.yaml", entry("project_name: sandbox", sk))
			w.apply(node("n", "network: shop-net")).says("Active")
			w.write("clouds.yaml", entry("project_id: "+w.sim.ProjectID("sandbox"), sk))
			w.run(0, node("n", ""), "destroy --yes").says("Deleted 1 resource")
			for _, call := range w.sim.Calls() {
				if call.Service == cloudsim.Identity {
					t.Errorf("it asked Keystone: %v", call)
				}
			}
			w.write("clouds.yaml", entry("project_name: sandbox", "wrong-secret"))
			w.run(1, node("n", ""), "plan").says("IAM refused the access key").hides("wrong-secret")
			w.write("clouds.yaml", entry("project_name: other", sk))
			w.run(1, node("n", ""), "plan").says(`0 projects named "other"`)
		})
	}
}
