package addons

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kubeclient"
	"kubestead/internal/versions"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// world is an API server that keeps whole objects, and whose pods are all ready at once.
// The end-to-end tests show the rest on real ones.
type world struct {
	t      *testing.T
	dir    string
	client *kubeclient.Client

	mu      sync.Mutex
	objects map[string]*kubeclient.Object // by path
	// writes are "PATCH name" or "DELETE name", but for ledgers.
	writes []string
	// refused is the name of an object that cannot be written.
	refused string
}

var servedKinds = map[string]string{
	"/api/v1":                       "ConfigMap Secret Service PersistentVolumeClaim *Namespace",
	"/apis/apps/v1":                 "Deployment DaemonSet",
	"/apis/batch/v1":                "Job",
	"/apis/apiextensions.k8s.io/v1": "*CustomResourceDefinition",
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, dir: t.TempDir(), objects: map[string]*kubeclient.Object{}}
	server := httptest.NewUnstartedServer(w)
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	w.client = must(kubeclient.New(server.Listener.Addr().String(), server.Client().Transport.(*http.Transport).TLSClientConfig, nil))
	w.put("/apis/apps/v1/namespaces/kube-system/deployments/coredns", `{kind: Deployment, spec: {replicas: 0}}`)
	return w
}

func (w *world) put(at, text string) {
	o := new(kubeclient.Object)
	must(0, yaml.Unmarshal([]byte(text), &o.Object))
	if o.GetKind() == "Job" {
		o.Object["status"] = map[string]any{"conditions": []map[string]string{{"type": cmp.Or(o.GetLabels()["ends"], "Complete"), "status": "True"}}}
	}
	w.objects[at] = o
}

func (w *world) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	answer, code := w.answer(r.Method, r.URL.Path, string(must(io.ReadAll(r.Body))))
	if code != http.StatusOK {
		answer = metav1.Status{APIVersion: "v1", Kind: "Status", Status: "Failure", Code: int32(code), Message: http.StatusText(code)}
	}
	out.Header().Set("Content-Type", "application/json")
	out.WriteHeader(code)
	must(0, json.NewEncoder(out).Encode(answer))
}

func (w *world) answer(method, at, body string) (any, int) {
	name := path.Base(at)
	if (method == http.MethodPatch || method == http.MethodDelete) && !strings.HasPrefix(name, ledgerPrefix) {
		w.writes = append(w.writes, method+" "+name)
	}
	switch {
	case at == "/api":
		return metav1.APIVersions{Versions: []string{"v1"}}, http.StatusOK
	case at == "/apis" || method == http.MethodPost:
		return struct{}{}, http.StatusOK
	case servedKinds[at] != "":
		list := metav1.APIResourceList{GroupVersion: strings.SplitN(at, "/", 3)[2]}
		for kind := range strings.FieldsSeq(servedKinds[at]) {
			kind, clusterWide := strings.CutPrefix(kind, "*")
			list.APIResources = append(list.APIResources, metav1.APIResource{Kind: kind, Name: strings.ToLower(kind) + "s", Namespaced: !clusterWide})
		}
		return list, http.StatusOK
	case at == secretsPath:
		var ledgers struct {
			Items []map[string]any `json:"items"`
		}
		for _, o := range w.objects {
			if o.Object["type"] == ledgerType {
				ledgers.Items = append(ledgers.Items, o.Object)
			}
		}
		return ledgers, http.StatusOK
	case method != http.MethodGet && name == w.refused:
		return nil, http.StatusForbidden
	case method == http.MethodPatch:
		if w.put(at, body); strings.Contains(body, `"ttlSecondsAfterFinished":0`) { // its Job has ended already
			defer delete(w.objects, at)
		}
	case w.objects[at] == nil:
		return nil, http.StatusNotFound
	case method == http.MethodDelete:
		defer delete(w.objects, at)
	}
	return w.objects[at].Object, http.StatusOK
}

// named returns nil if the world has no such object.
func (w *world) named(name string) *kubeclient.Object {
	for at, o := range w.objects {
		if path.Base(at) == name {
			return o
		}
	}
	return nil
}

// file writes one of the user's, and returns its path.
func (w *world) file(name, text string) string {
	name = filepath.Join(w.dir, name)
	must(0, os.MkdirAll(filepath.Dir(name), 0o755))
	must(0, os.WriteFile(name, []byte(text), 0o644))
	return name
}

// inputsFor describes a cluster of servers with some YAML laid over its spec.
func inputsFor(spec string) Inputs {
	c := &api.Cluster{Metadata: api.Metadata{Name: "demo"}}
	c.Spec.ControlPlane.Count = 1
	must(0, yaml.UnmarshalStrict([]byte(spec), &c.Spec))
	c.Default()
	endpoint := func(private, public string, port int) *engine.Value[facts.Endpoint] {
		return engine.Known(facts.Endpoint{Private: []netip.Addr{netip.MustParseAddr(private)}, Public: netip.MustParseAddr(public), Port: port})
	}
	return Inputs{
		Cluster: c, Record: facts.Record{UID: "uid", Components: must(versions.For("1.34"))},
		API: endpoint("10.0.0.5", "203.0.113.5", 6443), Ingress: endpoint("10.0.0.6", "203.0.113.6", 0), MTU: engine.Known(1450),
		Bring: func(string, []artifacts.Image) engine.Need { return nil }, PullAhead: func(string, []artifacts.Image) {},
	}
}

// plan observes the world, and plans for a cluster that has only the user's add-ons.
func (w *world) plan(addons api.Addons) (*engine.Graph, error) {
	in := inputsFor("network: {plugin: none}")
	in.Cluster.Spec.Addons = addons
	in.Cluster.Default()
	in.Client, in.Observed = engine.Known(w.client), must(Observe(w.t.Context(), w.client))
	g := new(engine.Graph)
	_, err := Plan(g, in)
	return g, err
}

func (w *world) apply(addons api.Addons) error {
	w.writes = nil
	g, err := w.plan(addons)
	if err != nil {
		return err
	}
	return g.Run(w.t.Context(), 4)
}

// expect checks the plan and the writes that applying it makes, and that nothing is then left to do.
func (w *world) expect(addons api.Addons, changes string, writes ...string) {
	w.t.Helper()
	if got := describe(must(w.plan(addons))); got != changes {
		w.t.Errorf("the plan is %q, want %q", got, changes)
	}
	if err := w.apply(addons); err != nil {
		w.t.Fatal(err)
	}
	if !slices.Equal(w.writes, writes) {
		w.t.Errorf("the writes are %q, want %q", w.writes, writes)
	}
	if left := describe(must(w.plan(addons))); left != "" {
		w.t.Errorf("afterwards the plan is %q, with the objects %v", left, slices.Sorted(maps.Keys(w.objects)))
	}
}

func describe(g *engine.Graph) string {
	var changes []string
	for _, c := range g.Changes() {
		changes = append(changes, strings.TrimSpace(fmt.Sprint(c.Action, " ", c.Name, " ", c.Detail)))
	}
	return strings.Join(changes, "; ")
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

// objects writes a manifest from pairs such as "ConfigMap a".
func objects(pairs ...string) string {
	var text strings.Builder
	for _, pair := range pairs {
		kind, name, _ := strings.Cut(pair, " ")
		version := cmp.Or(map[string]string{"Deployment": "apps/v1", "Job": "batch/v1"}[kind], "v1")
		fmt.Fprintf(&text, "---\napiVersion: %s\nkind: %s\nmetadata: {name: %s}\n", version, kind, name)
	}
	return text.String()
}
