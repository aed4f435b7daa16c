package addons

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"kubestead/api"
)

func (w *world) manifest(text string) api.Addons {
	return api.Addons{Manifests: []string{w.file("manifest.yaml", text)}}
}

func TestManifestsAreAppliedInOrderAndOnlyOnce(t *testing.T) {
	w := newWorld(t)
	text := objects("Deployment web", "ConfigMap settings", "Namespace shop")
	w.expect(w.manifest(text), "create manifests", "PATCH shop", "PATCH settings", "PATCH web")
	for name, saved := range map[string]string{
		"a comment": "# Ours.\n" + text + "---\n",
		"CRLF":      strings.ReplaceAll(text, "\n", "\r\n"),
		"a BOM":     "\ufeff" + text,
		"UTF-16":    must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
	} {
		t.Log(name)
		w.expect(w.manifest(saved), "")
	}
	delete(w.objects, "/api/v1/namespaces/default/configmaps/settings")
	w.expect(w.manifest(text), "update manifests ConfigMap settings is missing", "PATCH shop", "PATCH settings", "PATCH web")
}

func TestPruningSparesDataAndWhatIsNotOurs(t *testing.T) {
	w := newWorld(t)
	w.put("/api/v1/namespaces/default/configmaps/theirs", "{kind: ConfigMap}")
	all := objects("ConfigMap stays", "ConfigMap goes", "ConfigMap theirs", "Namespace shop", "PersistentVolumeClaim data",
		"Secret kept, annotations: {helm.sh/resource-policy: keep}")
	must(0, w.apply(w.manifest(all)))
	w.expect(w.manifest(objects("ConfigMap stays", "Namespace shop")),
		"update manifests new settings, without ConfigMap goes, ConfigMap theirs, PersistentVolumeClaim data, and 1 more",
		"PATCH shop", "PATCH stays", "DELETE goes")
	w.expect(api.Addons{}, "delete manifests keeps Namespace shop", "DELETE stays")
}

func TestAnObjectThatMovesIsNotDeleted(t *testing.T) {
	w := newWorld(t)
	text := objects("Secret moving")
	must(0, w.apply(w.manifest(text)))
	w.expect(api.Addons{Helm: []api.Chart{{Name: "a", Chart: w.chart(text)}}}, "create helm.default.a; delete manifests", "PATCH moving")
}

func TestARunThatIsCutShortForgetsNothing(t *testing.T) {
	w := newWorld(t)
	w.refused = "second"
	wantError(t, w.apply(w.manifest(objects("ConfigMap first", "ConfigMap second"))), "ConfigMap second: Forbidden")
	w.refused = "first"
	third := w.manifest(objects("ConfigMap third"))
	wantError(t, w.apply(third), "ConfigMap first: Forbidden")
	w.refused = ""
	w.expect(third, "update manifests prune what it no longer has", "DELETE first")
}

func TestAnExportedObjectIsApplied(t *testing.T) {
	w := newWorld(t)
	must(0, w.apply(w.manifest(`{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "ConfigMap",
	"metadata": {"name": "a", "uid": "1", "resourceVersion": "2", "managedFields": [{}]}}]}`)))
	if got, want := toJSON(w.named("a").Object["metadata"]), `{"annotations":{"kubestead/created":"true"},"name":"a","namespace":"default"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBadManifestsChangeNothing(t *testing.T) {
	w := newWorld(t)
	must(0, w.apply(w.manifest(objects("ConfigMap precious"))))
	for text, want := range map[string]string{
		"":                                       "holds no objects",
		"404: Not Found":                         "document 1: an object needs apiVersion",
		"<html>":                                 "it is not a Kubernetes object",
		objects("Secret a") + "---\nkind: [":     "document 2: ",
		objects("Secret a", "Secret a"):          "Secret a is also in",
		objects("Secret a, annotations: {b: 1}"): "in quotes",
		objects("Secret ../configmaps/a"):        "is not a name",
		objects("Confgimap a"):                   "Confgimap of v1: the cluster has no such kind",
	} {
		wantError(t, w.apply(w.manifest(text)), want)
		if len(w.writes) > 0 {
			t.Errorf("%q: %q", text, w.writes)
		}
	}
	wantError(t, w.apply(api.Addons{Manifests: []string{w.dir}}), "is a directory")
	w.expect(w.manifest(objects("ConfigMap precious")),
		"update manifests it was not finished, without Confgimap a; update manifests prune what it no longer has", "PATCH precious")
}
