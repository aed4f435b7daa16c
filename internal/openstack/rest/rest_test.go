package rest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"kubestead/internal/engine"
)

func portsAt(server *httptest.Server) Collection[Port] {
	client := &gophercloud.ServiceClient{ProviderClient: &gophercloud.ProviderClient{}, Endpoint: server.URL + "/"}
	return Collection[Port]{name: "Neutron", client: client, path: "ports", one: "port", many: "ports"}
}

func serving(t *testing.T, handler http.HandlerFunc) Collection[Port] {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return portsAt(server)
}

func TestWhatIsWorthARetry(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, says string
		passing    bool
	}{
		{503, "<h1>Busy</h1>\n try later", "Busy</h1> try later", true},
		{501, "", "Not Implemented", false},
		{429, `{"overLimit": {"message": "slow down"}}`, "slow down", true},
		{409, `{"NeutronError": {"type": "OverQuota", "message": "Quota exceeded"}}`, "Quota exceeded", false},
		{409, `{"NeutronError": {"type": "SubnetInUse", "message": "has ports"}}`, "has ports", true},
		{409, `{"faultstring": "Load Balancer 1 is immutable", "debuginfo": null}`, "immutable", true},
		{409, `{"conflictingRequest": {"code": 409, "message": "Instance 1 is locked"}}`, "locked", false},
		{400, `{"badRequest": {"message": "Value: ` + strings.Repeat("c2Vj", 30) + ` is too long"}}`, "Value: [hidden] is too long", false},
		{200, `{"welcome": "to the proxy"}`, `no readable "ports"`, false},
	} {
		_, err := serving(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}).List(t.Context())
		if err == nil || !strings.Contains(err.Error(), c.says) || engine.IsPassing(err) != c.passing {
			t.Errorf("%d %s: got %v, passing %t", c.status, c.body, err, engine.IsPassing(err))
		}
	}
}

func TestNetworkErrors(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	if _, err := portsAt(server).List(t.Context()); err == nil || engine.IsPassing(err) {
		t.Errorf("an untrusted certificate: got %v, want a final error", err)
	}
	server.Close()
	if _, err := portsAt(server).List(t.Context()); !engine.IsPassing(err) {
		t.Errorf("a closed port: got %v, want a passing error", err)
	}
}

func TestRetryAfter(t *testing.T) {
	if got := retryAfter(http.Header{"Retry-After": {"7"}}); got != 7*time.Second {
		t.Errorf("got %s, want 7s", got)
	}
}

func TestNextPageIsAskedOfTheSameHost(t *testing.T) {
	ports, err := serving(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "marker=a&network_id=n" {
			fmt.Fprint(w, `{"ports": [{"id": "b"}], "ports_links": [{"rel": "previous", "href": "http://internal.invalid/ports?marker=b"}]}`)
			return
		}
		fmt.Fprint(w, `{"ports": [{"id": "a"}], "ports_links": [{"rel": "next", "href": "http://internal.invalid/ports?marker=a"}]}`)
	}).With("network_id", "n").List(t.Context())
	if err != nil || len(ports) != 2 || ports[1].ID != "b" {
		t.Errorf("got %v, %v", ports, err)
	}
}

func TestChangeInFlightOutlivesCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ports := serving(t, func(w http.ResponseWriter, _ *http.Request) {
		cancel()
		fmt.Fprint(w, `{"port": {"id": "a"}}`)
	})
	if port, err := ports.Create(ctx, Port{}); err != nil || port.ID != "a" {
		t.Errorf("got %v, %v", port, err)
	}
	if _, err := ports.Create(ctx, Port{}); err == nil {
		t.Error("a change started after the cancellation")
	}
}

func TestCopyOfAVolumeHasNoMark(t *testing.T) {
	head := Header{Description: "a mark"}
	for _, v := range []Volume{{Header: head, SnapshotID: "1"}, {Header: head, SourceVolumeID: "1"}, {Header: head, Metadata: map[string]string{"src_backup_id": "1"}}} {
		if v.Head().Description != "" {
			t.Errorf("%+v passes for its source", v)
		}
	}
}
