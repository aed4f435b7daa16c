//go:build e2e

package e2e

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"kubestead/sandbox/hypervisor"
	"kubestead/sandbox/images"
	"kubestead/sandbox/mirror"
)

// TestSiteSettings installs a bare server through a proxy, and has it use a private registry and an identity provider.
// The provider's CA is in trustBundle alone, and the registry's in its own entry alone.
func TestSiteSettings(t *testing.T) {
	longTest(t)
	if !inSandbox(t) {
		return
	}
	proxy, proxied := startProxy(t)
	registry, registryCA := startRegistry(t, "puller", `p"a$s w'd`)
	issuer, issuerCA, token := startIssuer(t)
	c := newCluster(t, "site", fmt.Sprintf(`
openstack: {image: debian-12, externalNetwork: public}
api: {loadBalancer: vip}
controlPlane: {count: 1, flavor: m1.xlarge}
proxy: {http: %q, https: %[1]q}
trustBundle: %[2]q
registries:
  - {name: images.test, mirrors: ["https://%[3]s"]}
  - {name: %[3]q, username: puller, password: "p\"a$s w'd", ca: %[4]q}
kubernetes:
  version: %[5]q
  apiServer:
    oidc: {issuerURL: %[6]q, clientID: kubectl, usernamePrefix: "people:", groupsClaim: groups}`,
		proxy, issuerCA, registry, registryCA, servedVersion(), issuer))
	c.env = append(c.env, "KUBESTEAD_BUNDLE=")
	step(t, "packages, programs, images and the cloud are reached through the proxy", func(t *testing.T) {
		c.apply(t)
		c.checkTraffic(t, 1)
		contains(t, proxied(), images.AptHost, "dl.k8s.io", "registry.k8s.io", "registry-1.docker.io", hypervisor.ServiceIPv4.String()+":5000")
	})
	t.Run("an image comes from a mirror with a login and a CA", func(t *testing.T) {
		_, repository, _ := strings.Cut(mirror.ImageRepository, "/")
		c.kubectl("run", "private", "--image", "images.test/"+repository+"/busybox:1.37.0-1", "--", "sleep", "1d").ok(t)
		if waited := c.kubectl("wait", "pod/private", "--for", "condition=Ready", "--timeout", "1m"); waited.code != 0 {
			t.Fatal(waited, c.kubectl("describe", "pod", "private"))
		}
	})
	t.Run("a person logs in with an ID token", func(t *testing.T) {
		whoAmI := func(audience string) outcome {
			c.kubectl("config", "set-credentials", "person", "--token", token(audience)).ok(t)
			return c.kubectl("auth", "whoami", "--user", "person")
		}
		eventually(t, func() error { return whoAmI("kubectl").err() })
		whoAmI("kubectl").expect(t, 0, "people:ada", "builders")
		whoAmI("another").expect(t, 1, "Unauthorized")
	})
	t.Run("the cluster's own traffic stays off the proxy", func(t *testing.T) {
		for host := range strings.Lines(proxied()) {
			equal(t, host+" is the cluster's", strings.HasPrefix(host, "10.") || strings.HasPrefix(host, "site-"), false)
		}
		c.settled(t)
	})
}

// serveOutside starts a server where guests reach it. With TLS, it has a CA of its own, which it returns.
func serveOutside(t *testing.T, withTLS bool, handler http.HandlerFunc) (address, ca string) {
	t.Helper()
	listener, err := net.Listen("tcp", hypervisor.ServiceIPv4.String()+":0")
	must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	t.Cleanup(func() { server.Config.Close() })
	if !withTLS {
		server.Start()
		return listener.Addr().String(), ""
	}
	chain, key, err := cert.GenerateSelfSignedCertKey(hypervisor.ServiceIPv4.String(), nil, nil)
	must(t, err)
	pair, err := tls.X509KeyPair(chain, key)
	must(t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	return listener.Addr().String(), string(chain[strings.LastIndex(string(chain), "-----BEGIN"):])
}

// startProxy also returns a way to list the hosts that it has been asked for, one on a line.
func startProxy(t *testing.T) (proxyURL string, asked func() string) {
	var hosts sync.Map
	plain := &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}}
	address, _ := serveOutside(t, false, func(w http.ResponseWriter, r *http.Request) {
		hosts.Store(r.Host, true)
		if r.Method != http.MethodConnect {
			plain.ServeHTTP(w, r)
			return
		}
		far, err := net.DialTimeout("tcp", r.Host, 3*time.Second)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(near, far)
			near.Close()
		}()
		_, _ = io.Copy(far, near)
	})
	return "http://" + address, func() string {
		var list strings.Builder
		for host := range hosts.Range {
			fmt.Fprintln(&list, host)
		}
		return list.String()
	}
}

// startRegistry puts the sandbox's behind a login.
func startRegistry(t *testing.T, username, password string) (address, ca string) {
	origin, _, _ := strings.Cut(mirror.ImageRepository, "/")
	behind := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "https", Host: origin}) }}
	return serveOutside(t, true, func(w http.ResponseWriter, r *http.Request) {
		if u, p, _ := r.BasicAuth(); u != username || p != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="e2e"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		behind.ServeHTTP(w, r)
	})
}

// startIssuer serves OpenID Connect's discovery, and signs ID tokens for Ada.
func startIssuer(t *testing.T) (issuer, ca string, token func(audience string) string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	encode := base64.RawURLEncoding.EncodeToString
	address, ca := serveOutside(t, true, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/keys" {
			fmt.Fprintf(w, `{"keys": [{"kty": "RSA", "e": "AQAB", "n": %q}]}`, encode(key.N.Bytes()))
		} else {
			fmt.Fprintf(w, `{"issuer": "https://%s", "jwks_uri": "https://%[1]s/keys"}`, r.Host)
		}
	})
	issuer = "https://" + address
	return issuer, ca, func(audience string) string {
		claims := fmt.Appendf(nil, `{"iss": %q, "aud": %q, "sub": "ada", "groups": ["builders"], "exp": %d}`, issuer, audience, time.Now().Add(time.Hour).Unix())
		signed := encode([]byte(`{"alg": "RS256"}`)) + "." + encode(claims)
		sum := sha256.Sum256([]byte(signed))
		signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, sum[:])
		must(t, err)
		return signed + "." + encode(signature)
	}
}
