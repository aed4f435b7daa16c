package login

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/applicationcredentials"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"kubestead/sandbox/cloudsim"
)

// simulate starts a cloud, and returns it with a request for its entry "sandbox".
func simulate(t *testing.T, options cloudsim.Options) (*cloudsim.Cloud, Request) {
	cloud := cloudsim.New(options)
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	return cloud, request(t, map[string]string{"clouds.yaml": string(cloud.CloudsYAML(server.URL))}, "OS_CLOUD=sandbox")
}

func connect(t *testing.T, c *Config) *Session {
	t.Helper()
	s, err := c.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func get(t *testing.T, s *Session, service Service, path string) error {
	client, err := s.Client(service)
	if err == nil {
		_, err = client.Get(t.Context(), client.ServiceURL(path), nil, nil) //nolint:bodyclose // gophercloud closes it.
	}
	return err
}

func TestOneCallOpensEveryService(t *testing.T) {
	cloud, r := simulate(t, cloudsim.Options{})
	r.Cloud = "sandbox-other" // Its user and project are in different domains.
	s := connect(t, resolve(t, r))
	if s.ProjectID != cloud.ProjectID(r.Cloud) || s.ProjectName == "" || s.UserID == "" || s.Region != cloudsim.Region {
		t.Errorf("got %+v", s)
	}
	lists := map[Service]string{
		Compute: "flavors", Network: "networks", Image: "images", Volume: "volumes", LoadBalancer: "lbaas/loadbalancers", Identity: "auth/projects",
	}
	for service, path := range lists {
		if err := get(t, s, service, path); err != nil {
			t.Errorf("%s: %v", service, err)
		}
	}
	if calls := cloud.Calls(); len(calls) != 1+len(lists) {
		t.Errorf("the calls were %v", calls)
	}
}

func TestMissingService(t *testing.T) {
	_, r := simulate(t, cloudsim.Options{NoOctavia: true})
	if _, err := connect(t, resolve(t, r)).Client(LoadBalancer); !errors.Is(err, ErrNoService) {
		t.Errorf("got %v", err)
	}
}

func TestAnExpiredTokenIsRenewedOnce(t *testing.T) {
	cloud, r := simulate(t, cloudsim.Options{})
	s := connect(t, resolve(t, r))
	cloud.ExpireTokens()
	var wg sync.WaitGroup
	for range 20 {
		wg.Go(func() {
			if err := get(t, s, Network, "networks"); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	logins := 0
	for _, call := range cloud.Calls() {
		if call.Service == cloudsim.Identity {
			logins++
		}
	}
	if logins != 2 {
		t.Errorf("there were %d logins", logins)
	}
}

func TestTokensAndApplicationCredentials(t *testing.T) {
	cloud, r := simulate(t, cloudsim.Options{})
	config := resolve(t, r)
	first := connect(t, config)
	identity, _ := first.Client(Identity)
	credential, err := applicationcredentials.Create(t.Context(), identity, first.UserID, applicationcredentials.CreateOpts{Name: "ci", Secret: secret}).Extract()
	if err != nil {
		t.Fatal(err)
	}
	with := func(environ ...string) *Config {
		return resolve(t, request(t, nil, append(environ, "OS_AUTH_URL="+strings.TrimSuffix(config.AuthURL, "/v3"))...))
	}
	token, byID, withSecret := "OS_TOKEN="+identity.Token(), "OS_APPLICATION_CREDENTIAL_ID="+credential.ID, "OS_APPLICATION_CREDENTIAL_SECRET="+secret
	for _, environ := range [][]string{
		{token},
		{token, "OS_PROJECT_ID=" + first.ProjectID},
		{byID, withSecret, "OS_PROJECT_NAME=ignored"},
		{"OS_APPLICATION_CREDENTIAL_NAME=ci", withSecret, "OS_USERNAME=sandbox"},
		{"OS_APPLICATION_CREDENTIAL_NAME=ci", withSecret, "OS_USER_ID=" + first.UserID},
	} {
		if s := connect(t, with(environ...)); s.ProjectID != first.ProjectID || s.Region != cloudsim.Region || get(t, s, Compute, "flavors") != nil {
			t.Errorf("%v gave %+v", environ, s)
		}
	}

	_, err = with(byID, withSecret+"x").Connect(t.Context())
	wantError(t, err, "refused the application credential", "OS_APPLICATION_CREDENTIAL_SECRET")

	s := connect(t, with(token))
	cloud.ExpireTokens()
	wantError(t, get(t, s, Compute, "flavors"), "refused the token from OS_TOKEN")
}

func TestConnectErrors(t *testing.T) {
	_, r := simulate(t, cloudsim.Options{})
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/moved") {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
			return
		}
		body, _ := io.ReadAll(r.Body)
		http.Error(w, string(body), http.StatusBadRequest)
	}))
	defer echo.Close()
	for want, spoil := range map[string]func(*Config){
		"check the password from":   func(c *Config) { c.auth.Password = secret },
		`did you mean "RegionOne"?`: func(c *Config) { c.Region = "regionOne" },
		"there is no Keystone":      func(c *Config) { c.AuthURL = strings.Replace(c.AuthURL, "identity", "dashboard", 1) },
		"answered 400":              func(c *Config) { c.AuthURL, c.auth.Password = echo.URL, secret },
		`redirects to "/elsewhere"`: func(c *Config) { c.AuthURL = echo.URL + "/moved" },
		"Identity v2":               func(c *Config) { c.identityV2 = true },
		"holds no PEM certificate":  func(c *Config) { c.caFile = c.secretFrom },
	} {
		c := resolve(t, r)
		spoil(c)
		_, err := c.Connect(t.Context())
		wantError(t, err, want, `cloud "sandbox" in`, "clouds.yaml")
	}

	c := resolve(t, r)
	c.AuthURL = echo.URL
	if _, err := c.Connect(t.Context()); !gophercloud.ResponseCodeIs(err, http.StatusBadRequest) {
		t.Errorf("%v has lost its cause", err)
	}
}

func TestTLS(t *testing.T) {
	cloud := cloudsim.New(cloudsim.Options{})
	server := httptest.NewUnstartedServer(cloud)
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	with := func(settings string) *Config {
		return resolve(t, request(t, map[string]string{
			"clouds.yaml": string(cloud.CloudsYAML(server.URL)),
			"secure.yaml": "clouds: {sandbox: {" + settings + "}}",
			"both.pem":    string(certificate) + string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		}, "OS_CLOUD=sandbox"))
	}

	if s := connect(t, with("cacert: ~/both.pem, cert: ~/both.pem")); !bytes.Equal(s.CACert, certificate) {
		t.Errorf("the nodes would get %s", s.CACert)
	}
	connect(t, with("verify: False, cert: ~/both.pem, key: ~/both.pem"))
	_, err = with("cert: ~/both.pem").Connect(t.Context())
	wantError(t, err, "is not trusted", "set cacert", "clouds.yaml")
	_, err = with("cacert: ~/both.pem").Connect(t.Context())
	wantError(t, err, "cannot log in")
}

func TestEndpoints(t *testing.T) {
	entry := func(kind, region, face, url string) tokens.CatalogEntry {
		return tokens.CatalogEntry{Type: kind, Endpoints: []tokens.Endpoint{{RegionID: region, Interface: face, URL: url}}}
	}
	s := &Session{ProjectID: "p", catalog: []tokens.CatalogEntry{
		entry("compute", "two", "public", "https://two.test/v2.1"),
		entry("compute", "one", "internal", "https://inner.test/v2.1"),
		entry("compute", "one", "public", "https://v1.test/nova-dev1"),
		entry("network", "one", "internal", "https://neutron.test/v2.0"),
		entry("volume", "one", "public", "https://cinder.test/v1/p"),
		entry("volume", "one", "public", "https://cinder.test"),
		entry("load-balancer", "", "public", "https://octavia.test/"),
	}}
	s.config = resolve(t, request(t, nil, "OS_AUTH_URL=https://k.test", "OS_TOKEN=t",
		"OS_NETWORK_INTERFACE=internal", "OS_IMAGE_ENDPOINT_OVERRIDE=https://glance.test/v2/%(project_id)s"))
	_, err := s.chooseRegion()
	wantError(t, err, "the regions one, two")

	s.Region = "one"
	for service, want := range map[Service]string{
		Compute: "https://v1.test/nova-dev1/v2.1/", Network: "https://neutron.test/v2.0/", Image: "https://glance.test/v2/p/",
		Volume: "https://cinder.test/v3/p/", LoadBalancer: "https://octavia.test/v2.0/", Identity: "https://k.test/v3/",
	} {
		if client, err := s.Client(service); err != nil || client.Endpoint != want {
			t.Errorf("%s is %+v, %v; want %s", service, client, err, want)
		}
	}
}
