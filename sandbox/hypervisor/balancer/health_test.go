package balancer

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"
)

func TestMembersRiseAndFall(t *testing.T) {
	for results, want := range map[string]string{
		"-":       "d", // A new member gets no second chance.
		"+--+---": "uuuuuud",
		"-+-++-":  "dddduu",
	} {
		h, got := health{up: true, left: 1}, ""
		for _, result := range results {
			was := h.up
			if changed := h.record(Monitor{Rise: 2, Fall: 3}, result == '+'); changed != (was != h.up) {
				t.Errorf("%s: changed is %v after %s", results, changed, got)
			}
			got += map[bool]string{true: "u", false: "d"}[h.up]
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", results, got, want)
		}
	}
}

// loopback is the test's own network.
type loopback struct{ Network }

func (loopback) Dial(ctx context.Context, _ netip.Addr, to netip.AddrPort) (*net.TCPConn, error) {
	return new(net.Dialer).DialTCP(ctx, "tcp", netip.AddrPort{}, to)
}

func TestChecks(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/readyz" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	plain, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	defer plain.Close()
	defer secure.Close()
	for _, c := range []struct {
		server            *httptest.Server
		kind, path, codes string
		want              bool
	}{
		{secure, "HTTPS", "/readyz", "200", true},
		{secure, "HTTPS", "/", "200", false},
		{secure, "HTTPS", "/", "200, 401", true},
		{secure, "HTTPS", "/", "400-404", true},
		{secure, "HTTPS", "/", "200-204", false},
		{secure, "HTTP", "/readyz", "200", false},
		{secure, "TLS-HELLO", "", "", true},
		{plain, "TLS-HELLO", "", "", false},
		{plain, "HTTP", "/readyz", "200", true},
		{plain, "TCP", "", "", true},
	} {
		monitor := Monitor{Type: c.kind, Timeout: time.Minute, Method: http.MethodGet, Path: c.path, ExpectedCodes: c.codes}
		address := netip.MustParseAddrPort(c.server.Listener.Addr().String())
		if got := (check{monitor, address}).passes(t.Context(), loopback{}, netip.Addr{}); got != c.want {
			t.Errorf("%s check of %s%s for %q: got %v", c.kind, c.server.URL, c.path, c.codes, got)
		}
	}
}
