package managed_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kubestead/api"
	"kubestead/internal/openstack/login"
	"kubestead/sandbox/cloudsim"
)

// The samples of the services' references check both sides: the simulator must take their requests, and we their answers.

func sample(t *testing.T, name string) string {
	t.Helper()
	root := os.Getenv("KUBESTEAD_CORPUS")
	if root == "" {
		t.Skip("KUBESTEAD_CORPUS is not set")
	}
	data, err := os.ReadFile(filepath.Join(root, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheSimulatorTakesTheReferencesRequests(t *testing.T) {
	create, update := sample(t, "magnum/api-clustertemplate-create-req.json"), sample(t, "magnum/api-clustertemplate-update-req.json")
	var documented map[string]any
	if err := json.Unmarshal([]byte(sample(t, "magnum/api-clustertemplate-create-resp.json")), &documented); err != nil {
		t.Fatal(err)
	}
	pair, turbo := sample(t, "cce/api-node-create-req.json"), sample(t, "cce/api-node-create-turbo-req.json")
	inWorld(t, func(w *world) {
		w.sim.AddImage("fedora-atomic-latest")
		made := w.call("sandbox", login.Magnum, http.MethodPost, "clustertemplates", create)
		for _, own := range []string{"uuid", "links", "created_at", "cluster_distro"} {
			documented[own] = made[own]
		}
		want, _ := json.Marshal(documented)
		w.holds(made, string(want))
		w.holds(w.call("sandbox", login.Magnum, http.MethodPatch, "clustertemplates/k8s-bm2", update), `{"registry_enabled": true}`)

		shop, network := w.sim.AddCCECluster("sandbox", "shop", "shop-net")
		// The sample's script is partly starred out.
		pair = strings.NewReplacer("bbfc0a20-d66c-4f36-b4c1-265d669b8c62", network, "******", "AAAAAA").Replace(pair)
		for _, request := range []string{pair, turbo} {
			w.holds(w.call("sandbox", login.CCE, http.MethodPost, "clusters/"+shop+"/nodes", request), `{"status": {"phase": null}}`)
		}
		if nodes := w.list(api.KindCCENode); len(nodes) != 3 {
			t.Errorf("want 3 nodes, got %v", nodes)
		}
	})
}

type answering struct {
	*world
	// answers are by method and the end of the path.
	answers map[string]string
}

func (a answering) RoundTrip(r *http.Request) (*http.Response, error) {
	for call, body := range a.answers {
		if method, end, _ := strings.Cut(call, " "); method == r.Method && strings.HasSuffix(r.URL.Path, end) {
			status := http.StatusOK
			if strings.Contains(body, "errorCode") {
				status = http.StatusBadRequest
			}
			return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(bytes.NewBufferString(body))}, nil
		}
	}
	return a.world.RoundTrip(r)
}

func TestTheReferencesAnswersAreRead(t *testing.T) {
	answers := map[string]string{
		"GET /clusters":         sample(t, "cce/api-cluster-list-resp.json"),
		"GET /nodes":            sample(t, "cce/api-node-list-resp.json"),
		"POST /nodes":           sample(t, "cce/api-node-create-resp.json"),
		"GET 0255ac100ceb":      sample(t, "cce/api-node-delete-resp.json"),
		"DELETE 0255ac100ceb":   sample(t, "cce/api-node-delete-resp.json"),
		"GET d1a95622a568":      sample(t, "cce/api-job-resp.json"),
		"GET 0255ac10575d":      sample(t, "cce/api-job-resp.json"),
		"GET /clusters/detail":  `{"clusters": [` + sample(t, "magnum/api-cluster-get-one-resp.json") + `]}`,
		"GET /clustertemplates": `{"clustertemplates": [` + sample(t, "magnum/api-clustertemplate-create-resp.json") + `]}`,
	}
	refusals := map[string]string{sample(t, "cce/api-error-observed.json"): "invalid primary fixedIp", sample(t, "cce/api-error-documented.json"): "CCE.01401001: Authorization failed."}
	inWorld(t, func(w *world) {
		w.ctx = login.WithCaller(w.Context(), login.Caller{Wrap: func(http.RoundTripper) http.RoundTripper { return answering{w, answers} }})
		w.run(0, "", "list").says("k8s-bm2", "1 + 1 nodes, v1.2.0", "myhost", "cluster mycluster, s1.medium in eu-de-01, 192.168.1.23")
		host := func(name string) string {
			return doc(api.KindCCENode, name, "cluster: mycluster, availabilityZone: eu-de-01, flavor: s1.medium, sshKey: KeyPair-demo, os: EulerOS 2.5, "+
				"dataVolumes: [{volumetype: SAS, size: 100}], k8sTags: {a: b}, annotations: {c: d}, timeout: 60")
		}
		w.settled(host("myhost"))
		// The sample's job is Running, though its parts have succeeded.
		w.run(1, host("second"), "apply --yes").says("gave up after "+time.Minute.String(), "is Running")
		w.run(1, host("myhost"), "destroy --yes").says("job 661f6f7d-956c-11e8-a916-0255ac10575d is Running")
		for body, words := range refusals {
			answers["POST /nodes"] = body
			w.run(1, host("second"), "apply --yes").says(words)
		}
	})
}

func TestACloudWithoutTheService(t *testing.T) {
	inWorld(t, func(w *world) {
		ak, sk := w.sim.AddAccessKey("sandbox", "")
		w.write("clouds.yaml", "clouds: {sandbox: {auth: {auth_url: "+baseURL+"/"+cloudsim.IAM+", project_name: sandbox, ak: "+ak+", sk: "+sk+"}}}")
		empty := answering{w, map[string]string{"GET /auth/catalog": `{"catalog": []}`}}
		w.ctx = login.WithCaller(w.Context(), login.Caller{Wrap: func(http.RoundTripper) http.RoundTripper { return empty }})
		w.refuses(template("t", ""), "lists no public endpoint for container-infra")
		w.refuses(node("n", ""), "lists no public endpoint for ccev2.0")
	})
}
