package addons

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"kubestead/api"
)

const chartHead = "apiVersion: v2\nname: shop\nversion: "

// chart writes one with a single template, and returns its directory.
func (w *world) chart(template string) string {
	w.file("chart/templates/all.yaml", template)
	return filepath.Dir(w.file("chart/Chart.yaml", chartHead+"1.0.0"))
}

// archive packs a chart whose one object shows its version.
func (w *world) archive(version string) []byte {
	dir := w.chart(objects("ConfigMap shop") + "data: {version: {{ .Chart.Version }}}")
	w.file("chart/Chart.yaml", chartHead+version)
	return must(os.ReadFile(must(chartutil.Save(must(loader.Load(dir)), w.dir))))
}

func (w *world) expectData(name, want string) {
	w.t.Helper()
	if got := toJSON(w.named(name).Object["data"]); got != want {
		w.t.Errorf("%s has %s, want %s", name, got, want)
	}
}

func releaseOf(c api.Chart) api.Addons {
	c.Name = "a"
	return api.Addons{Helm: []api.Chart{c}}
}

func TestChartsSeeWhatTheyDoUnderHelm(t *testing.T) {
	w := newWorld(t)
	dir := w.chart(objects("ConfigMap shop") + `data:
  values: {{ list .Values.text .Values.default .Values.unset (kindOf .Values.number) | toJson | quote }}
  release: {{ include "release" . }}
  cluster: {{ .Capabilities.KubeVersion }} {{ range list "v1/Secret" "shop.test/v1/Cart" "none.test/v1" }} {{ $.Capabilities.APIVersions.Has . }}{{ end }}`)
	w.file("chart/Chart.yaml", chartHead+"1.0.0\ndependencies: [{name: extra, version: 1.0.0, condition: extra.enabled}]")
	w.file("chart/values.yaml", "{default: 1, unset: 2, extra: {enabled: false}}")
	w.file("chart/templates/_helpers.tpl", `{{ define "release" }}{{ .Release.Namespace }}/{{ .Release.Name }} {{ .Release.IsUpgrade }}{{ end }}`)
	w.file("chart/templates/NOTES.txt", "Thank you: [")
	w.file("chart/crds/cart.yaml", "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: carts}\n"+
		"spec: {group: shop.test, names: {kind: Cart}, versions: [{name: v1}]}")
	w.file("chart/charts/extra/Chart.yaml", "apiVersion: v2\nname: extra\nversion: 1.0.0")
	w.file("chart/charts/extra/templates/all.yaml", objects("Secret extra"))

	c := api.Chart{Chart: dir, Namespace: "shop", Values: map[string]any{"text": "no: #{{ x }}", "number": 3, "unset": nil}}
	w.expect(releaseOf(c), "create helm.shop.a", "PATCH carts", "PATCH shop")
	w.expectData("shop", `{"cluster":"v1.34.3  true true false","release":"shop/a false","values":"[\"no: #{{ x }}\",1,null,\"float64\"]"}`)
	c.Values = map[string]any{"extra": map[string]any{"enabled": true}}
	w.expect(releaseOf(c), "update helm.shop.a new settings", "PATCH carts", "PATCH extra", "PATCH shop")
	w.expectData("shop", `{"cluster":"v1.34.3  true true false","release":"shop/a true","values":"[null,1,2,\"invalid\"]"}`)
	w.expect(api.Addons{}, "delete helm.shop.a keeps CustomResourceDefinition carts", "DELETE shop", "DELETE extra")
}

func TestHooks(t *testing.T) {
	w := newWorld(t)
	hook := func(name, events, more string) string {
		return fmt.Sprintf("Job %s, labels: {ends: {{ .Values.ends }} }, annotations: {helm.sh/hook: %q, %s}", name, events, more)
	}
	c := api.Chart{Values: map[string]any{"ends": "Complete"}, Chart: w.chart(objects(
		"ConfigMap shop", hook("after", "post-install, post-upgrade", ""), hook("test", "test", ""),
		hook("a-second", "pre-install", `helm.sh/hook-weight: "10"`),
		hook("b-first", "pre-install", `helm.sh/hook-weight: "9", helm.sh/hook-delete-policy: hook-succeeded`),
	))}
	w.expect(releaseOf(c), "create helm.default.a", "PATCH b-first", "PATCH a-second", "DELETE b-first", "PATCH shop", "PATCH after")
	c.Values["ends"] = "Failed"
	wantError(t, w.apply(releaseOf(c)), "the hook Job after: it failed; see `kubectl -n default logs job/after`")
	c.Values["ends"] = "Complete"
	w.expect(releaseOf(c), "update helm.default.a it was not finished", "PATCH shop", "DELETE after", "PATCH after")
}

func TestAHookThatAsksToBeClearedAwayIsFirstSeenToSucceed(t *testing.T) {
	w := newWorld(t)
	c := api.Chart{Values: map[string]any{"ends": "Failed"}, Chart: w.chart(objects("ConfigMap shop") + `---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, labels: {ends: {{ .Values.ends }} }, annotations: {helm.sh/hook: pre-install}}
spec: {ttlSecondsAfterFinished: 0}
`)}
	wantError(t, w.apply(releaseOf(c)), "the hook Job migrate: it failed")
	if w.named("migrate") == nil || w.named("shop") != nil {
		t.Errorf("after the failure, the writes are %q", w.writes)
	}
	c.Values["ends"] = "Complete"
	if err := w.apply(releaseOf(c)); err != nil || w.named("migrate") != nil || w.named("shop") == nil {
		t.Errorf("got %v, and the writes %q", err, w.writes)
	}
}

func TestBadChartsAreRefusedWhilePlanning(t *testing.T) {
	for want, file := range map[string][2]string{
		"needs Kubernetes <1.30":     {"Chart.yaml", chartHead + "1.0.0\nkubeVersion: <1.30"},
		"lacks its dependency extra": {"Chart.yaml", chartHead + "1.0.0\ndependencies: [{name: extra}]"},
		"missing property 'size'":    {"values.schema.json", `{"required": ["size"]}`},
	} {
		w := newWorld(t)
		dir := w.chart("")
		w.file("chart/"+file[0], file[1])
		_, err := w.plan(releaseOf(api.Chart{Chart: dir}))
		wantError(t, err, want)
	}
}

func TestAChartKeepsItsVersionUntilTheFileAsksForAnother(t *testing.T) {
	w := newWorld(t)
	files := map[string][]byte{"/charts/index.yaml": []byte("entries:\n shop:\n")}
	publish := func(version string) {
		archive := w.archive(version)
		files["/charts/"+version+".tgz"] = archive
		files["/charts/index.yaml"] = fmt.Appendf(files["/charts/index.yaml"], " - {version: %s, digest: '%x', urls: [%[1]s.tgz]}\n", version, sha256.Sum256(archive))
	}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { must(out.Write(files[r.URL.Path])) }))
	defer server.Close()
	c := api.Chart{Chart: "shop", Repository: server.URL + "/charts"}
	publish("1.10.0")
	publish("1.9.0")
	publish("2.0.0-rc.1")
	must(0, w.apply(releaseOf(c)))
	w.expectData("shop", `{"version":"1.10.0"}`)

	publish("1.11.0")
	c.Values = map[string]any{"changed": true}
	w.expect(releaseOf(c), "update helm.default.a new settings", "PATCH shop")
	w.expectData("shop", `{"version":"1.10.0"}`)
	c.Version = "^1"
	must(0, w.apply(releaseOf(c)))
	w.expectData("shop", `{"version":"1.11.0"}`)

	files["/charts/1.9.0.tgz"] = files["/charts/1.10.0.tgz"]
	for version, want := range map[string]string{"1.9.0": "but the index says", "3": "none of its 4 versions", "newest": "neither a version nor a range"} {
		c.Version = version
		wantError(t, w.apply(releaseOf(c)), want)
	}
}

func TestAChartFromARegistry(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	w := newWorld(t)
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repository := server.Listener.Addr().String() + "/charts/shop"
	for tag, version := range map[string]string{"1.0.0": "1.0.0", "1.1.0_build": "1.1.0+build"} {
		artifact := must(mutate.AppendLayers(empty.Image, static.NewLayer(w.archive(version), chartMediaType)))
		must(0, remote.Write(must(name.ParseReference(repository+":"+tag)), artifact))
	}
	for _, test := range [][3]string{{"", "", "1.1.0+build"}, {"", "1.0.0", "1.0.0"}, {":1.1.0_build", "", "1.1.0+build"}} {
		must(0, w.apply(releaseOf(api.Chart{Chart: "oci://" + repository + test[0], Version: test[1]})))
		w.expectData("shop", `{"version":"`+test[2]+`"}`)
	}
}
