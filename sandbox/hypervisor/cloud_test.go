package hypervisor

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
)

// observeFailing reads a cloud with the pools "first" and "second", in which one path answers with the status.
func observeFailing(t *testing.T, path string, status int) (*inventory, error) {
	t.Helper()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, path) {
			w.WriteHeader(status)
			return
		}
		_, _ = io.WriteString(w, `{
			"loadbalancers": [{"id": "lb"}], "pools": [{"id": "first"}, {"id": "second"}], "members": [{"id": "m"}], "networks": [{"id": "n"}],
			"servers": [], "listeners": [], "healthmonitors": [], "floatingips": [], "ports": [], "routers": [], "security_group_rules": [], "subnets": []
		}`)
	}))
	defer api.Close()
	client := &gophercloud.ServiceClient{ProviderClient: &gophercloud.ProviderClient{}, Endpoint: api.URL + "/"}
	return (&Cloud{compute: client, network: client, octavia: client}).observe(t.Context())
}

func TestPoolDeletedWhileObserved(t *testing.T) {
	inv, err := observeFailing(t, "/first/members", http.StatusNotFound)
	if err != nil {
		t.Fatal(err)
	}
	if len(inv.Pools[0].Members) != 0 || len(inv.Pools[1].Members) != 1 || len(inv.Networks) != 1 {
		t.Errorf("want only the first pool's members to be missing, got %+v", inv)
	}
}

func TestOtherFailuresSpoilTheInventory(t *testing.T) {
	for path, status := range map[string]int{"/first/members": http.StatusInternalServerError, "/healthmonitors": http.StatusNotFound} {
		if _, err := observeFailing(t, path, status); !gophercloud.ResponseCodeIs(err, status) {
			t.Errorf("%s: got %v, want status %d", path, err, status)
		}
	}
}
