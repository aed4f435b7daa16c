package sandbox

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"

	"kubestead/sandbox/hypervisor"
)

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
