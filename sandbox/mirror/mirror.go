// Package mirror is the sandbox's stand-in for the internet. It serves an apt repository,
// and bundles' files and images both under their upstream names and as a site's mirror
// would. The sandbox's DNS must point every one of Hosts at it, and clients must trust CACert.
package mirror

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"kubestead/internal/artifacts"
	"kubestead/internal/versions"
	"kubestead/sandbox/images"
)

// The values for a cluster file's artifacts.baseURL and artifacts.imageRepository.
const (
	BaseURL         = "https://files.sandbox.test"
	ImageRepository = "registry.sandbox.test/mirror"
)

// Mirror serves one images.Set.
type Mirror struct {
	bundles     []*artifacts.Bundle
	apt         http.Handler
	routes      routes
	caCert      []byte
	certificate tls.Certificate
}

// routes holds everything that is served over HTTPS, by "HOST/PATH".
type routes map[string]http.Handler

// New indexes the set's bundles, which stay open until Serve returns, and makes a new CA.
func New(set *images.Set) (_ *Mirror, err error) {
	m := &Mirror{apt: http.FileServer(http.Dir(set.Apt)), routes: routes{}}
	// Where two have a member of the same name, the first one's is served.
	for _, bundle := range slices.Backward(set.Bundles) {
		err = errors.Join(err, m.add(bundle.Path))
	}
	if err == nil {
		m.caCert, m.certificate, err = newCertificates(m.Hosts())
	}
	if err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

// add serves each member under the version that the bundle gives it, and under the one
// that the product asks for when it has no bundle. The two differ in a `packages` bundle.
func (m *Mirror) add(path string) error {
	bundle, err := artifacts.Open(path)
	if err != nil {
		return err
	}
	m.bundles = append(m.bundles, bundle)
	table, err := versions.For(bundle.Components.Kubernetes)
	if err != nil {
		return err
	}
	for _, c := range []versions.Components{table, bundle.Components} {
		if err := errors.Join(m.routes.addFiles(bundle, c), m.routes.addImages(bundle, c)); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mirror) close() {
	for _, bundle := range m.bundles {
		bundle.Close()
	}
}

// CACert returns, as PEM, the authority that vouches for this Mirror alone.
func (m *Mirror) CACert() []byte { return m.caCert }

// Hosts returns every name that the Mirror answers for.
func (m *Mirror) Hosts() []string {
	hosts := map[string]bool{images.AptHost: true}
	for route := range m.routes {
		host, _, _ := strings.Cut(route, "/")
		hosts[host] = true
	}
	return slices.Sorted(maps.Keys(hosts))
}

// Serve answers on the listeners for ports 80 and 443 until ctx ends, and then returns nil.
// It may serve several pairs at once. The first call to return closes the bundles, and so ends the Mirror.
func (m *Mirror) Serve(ctx context.Context, httpListener, httpsListener net.Listener) error {
	defer m.close()
	server := &http.Server{
		Handler:           http.HandlerFunc(m.route),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0), // a client that distrusts the CA reports that itself
	}
	defer server.Close()
	secure := tls.NewListener(httpsListener, &tls.Config{Certificates: []tls.Certificate{m.certificate}})
	failed := make(chan error, 2)
	for _, listener := range []net.Listener{httpListener, secure} {
		defer listener.Close()
		go func() { failed <- server.Serve(listener) }()
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

func (m *Mirror) route(w http.ResponseWriter, r *http.Request) {
	host, _, _ := strings.Cut(r.Host, ":")
	handler := m.routes[host+r.URL.Path]
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		http.Error(w, "the mirror is read-only", http.StatusMethodNotAllowed)
	case host == images.AptHost:
		m.apt.ServeHTTP(w, r)
	case handler == nil || r.TLS == nil:
		http.NotFound(w, r)
	default:
		handler.ServeHTTP(w, r)
	}
}

// resource is fixed content, served with ranges.
type resource struct {
	content   *io.SectionReader
	mediaType string
	digest    string // for what a registry serves
}

func text(s string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(s), 0, int64(len(s)))
}

func (res resource) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", res.mediaType)
	if res.digest != "" {
		w.Header().Set("Docker-Content-Digest", res.digest)
	}
	http.ServeContent(w, r, "", time.Time{}, io.NewSectionReader(res.content, 0, res.content.Size()))
}

const octetStream = "application/octet-stream"
