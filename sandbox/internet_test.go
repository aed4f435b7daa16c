package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"testing"
)

func TestDNS(t *testing.T) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	go func() { _ = serveDNS(socket, []string{"mirror.test"}) }()
	resolver := net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", socket.LocalAddr().String())
	}}
	for network, want := range map[string]string{"ip4": "[198.18.0.1]", "ip6": "[2001:2::1]"} {
		if got, err := resolver.LookupIP(t.Context(), network, "Mirror.test."); fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, %v; want %s", network, got, err, want)
		}
	}
	_, err = resolver.LookupHost(t.Context(), "other.test.")
	if failure, ok := errors.AsType[*net.DNSError](err); !ok || !failure.IsNotFound {
		t.Errorf("another name: got %v, want that it does not exist", err)
	}
}

func TestOnlyTheHostsLoopbackIsReached(t *testing.T) {
	allowed := []string{"127.0.0.1:5000", "127.0.0.9:80", "[::1]:5000", "localhost:5000"}
	for _, address := range append(allowed, "192.0.2.1:5000", "0.0.0.0:5000", "cloud.test:5000", "localhost.test:5000", "") {
		if _, err := loopbackAddress(address); (err == nil) != slices.Contains(allowed, address) {
			t.Errorf("%q: %v", address, err)
		}
	}
}
