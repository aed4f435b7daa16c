package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"kubestead/sandbox/hypervisor"
	"kubestead/sandbox/hypervisor/balancer"
	"kubestead/sandbox/hypervisor/fabric"
)

// With --cloud, the APIs are on the loopback of the host's network namespace, which nothing in a sandbox reaches by itself.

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

// shareEndpoints lets guests, and their pods, call a cloud on the host's loopback. Its plain HTTP ports appear on the
// outside's address, which replaces the loopback one in its answers and in the clouds.yaml that commands get.
func (d *daemon) shareEndpoints(endpoints []string, login hypervisor.Login) error {
	origins := map[uint16]*url.URL{}
	var renames []string
	for _, endpoint := range endpoints {
		u, err := url.Parse(endpoint)
		if err != nil {
			return err
		}
		if address, err := loopbackAddress(u.Host); err == nil && u.Scheme == "http" {
			origins[address.Port()] = &url.URL{Scheme: u.Scheme, Host: u.Host}
			renames = append(renames, "http://"+u.Host, "http://"+netip.AddrPortFrom(hypervisor.ServiceIPv4, address.Port()).String())
		}
	}
	rename := strings.NewReplacer(renames...)
	for port, origin := range origins {
		socket, err := net.Listen("tcp", netip.AddrPortFrom(hypervisor.ServiceIPv4, port).String())
		if err != nil {
			return err
		}
		proxy := &httputil.ReverseProxy{
			Transport: &http.Transport{DialContext: login.Dial, DisableKeepAlives: true},
			Rewrite: func(r *httputil.ProxyRequest) {
				r.SetURL(origin)
				r.Out.Header.Del("Accept-Encoding")
			},
			ModifyResponse: func(answer *http.Response) error {
				if answer.Request.Method != http.MethodGet {
					d.hypervisor.Nudge()
				}
				return renameIn(answer, rename)
			},
		}
		background("sharing "+origin.Host, func() error { return http.Serve(socket, proxy) })
	}
	file, err := os.ReadFile(login.File)
	if err != nil {
		return err
	}
	return d.addFile("OS_CLIENT_CONFIG_FILE", "clouds.yaml", []byte(rename.Replace(string(file))))
}

func renameIn(answer *http.Response, rename *strings.Replacer) error {
	if location := answer.Header.Get("Location"); location != "" {
		answer.Header.Set("Location", rename.Replace(location))
	}
	if !strings.Contains(answer.Header.Get("Content-Type"), "json") {
		return nil
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	body = []byte(rename.Replace(string(body)))
	answer.Body, answer.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	answer.Header.Set("Content-Length", strconv.Itoa(len(body)))
	return err
}
