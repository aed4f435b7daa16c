package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"

	"kubestead/sandbox/hypervisor"
	"kubestead/sandbox/hypervisor/balancer"
	"kubestead/sandbox/hypervisor/fabric"
)

// loginOnHost is the way to a cloud on the host's loopback. Nothing else of the host's network is reached.
func (d *daemon) loginOnHost(host *fabric.Namespace) (login hypervisor.Login, err error) {
	login = hypervisor.Login{Member: d.Cloud, Admin: d.AdminCloud}
	login.Dial = func(ctx context.Context, _, address string) (net.Conn, error) {
		to, err := loopbackAddress(address)
		if err != nil {
			return nil, err
		}
		return host.Dial(ctx, netip.Addr{}, to)
	}
	d.env = append(d.env, "OS_CLOUD="+d.Cloud)
	if file := os.Getenv("OS_CLIENT_CONFIG_FILE"); file != "" {
		login.File, err = filepath.Abs(file)
	}
	return login, err
}

func loopbackAddress(hostPort string) (netip.AddrPort, error) {
	literal := hostPort
	if host, port, _ := net.SplitHostPort(hostPort); host == "localhost" {
		literal = net.JoinHostPort("127.0.0.1", port)
	}
	address, err := netip.ParseAddrPort(literal)
	if err != nil || !address.Addr().IsLoopback() {
		return address, fmt.Errorf("%s is not on this machine's loopback, and --cloud serves only a cloud that is", hostPort)
	}
	return address, nil
}

// forwardEndpoints makes the cloud's ports appear on the sandbox's own loopback, and calls used as traffic passes.
func forwardEndpoints(ctx context.Context, endpoints []string, host *fabric.Namespace, used func()) error {
	forwarded := map[netip.AddrPort]bool{}
	for _, endpoint := range endpoints {
		u, err := url.Parse(endpoint)
		if err != nil {
			return err
		}
		port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
		address, err := loopbackAddress(net.JoinHostPort(u.Hostname(), port))
		if err != nil {
			return err
		}
		if forwarded[address] {
			continue
		}
		forwarded[address] = true
		socket, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
		if err != nil {
			return err
		}
		background("forwarding "+address.String(), func() error {
			for {
				client, err := socket.AcceptTCP()
				if err != nil {
					return err
				}
				go func() {
					defer client.Close()
					if server, err := host.Dial(ctx, netip.Addr{}, address); err == nil {
						balancer.Splice(ctx, client, server, 0, used)
					}
				}()
			}
		})
	}
	return nil
}
