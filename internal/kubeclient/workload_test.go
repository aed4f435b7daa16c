package kubeclient

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestARolloutThatIsHeldOnPurposeIsHealthy(t *testing.T) {
	const partition = `"updateStrategy": {"rollingUpdate": {"partition": 2}}`
	for name, c := range map[string]struct {
		kind, spec, updated string
		healthy             bool
	}{
		"under way":              {"Deployment", `"paused": false`, "1", false},
		"done":                   {"Deployment", `"paused": false`, "3", true},
		"paused":                 {"Deployment", `"paused": true`, "1", true},
		"short of its partition": {"StatefulSet", partition, "0", false},
		"at its partition":       {"StatefulSet", partition, "1", true},
		"waiting for a deletion": {"StatefulSet", `"updateStrategy": {"type": "OnDelete"}`, "0", true},
	} {
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"spec": {"replicas": 3, `+c.spec+`}, "status": {"replicas": 3, "readyReplicas": 3, "updatedReplicas": `+c.updated+`}}`)
		}))
		t.Cleanup(server.Close)
		client, err := New(server.Listener.Addr().String(), server.Client().Transport.(*http.Transport).TLSClientConfig, nil)
		if err != nil {
			t.Fatal(err)
		}
		if w, err := client.Workload(t.Context(), Ref{Kind: c.kind, Namespace: "default", Name: "web"}); err != nil || w.Healthy() != c.healthy {
			t.Errorf("%s: %+v, %v", name, w, err)
		}
	}
}
