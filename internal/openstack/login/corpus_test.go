package login

import (
	"os"
	"path/filepath"
	"testing"
)

// These files name real hosts, so they are only resolved.
func TestCorpus(t *testing.T) {
	if os.Getenv("KUBESTEAD_CORPUS") == "" {
		t.Skip("KUBESTEAD_CORPUS is not set")
	}
	root := filepath.Join(os.Getenv("KUBESTEAD_CORPUS"), "clouds-yaml")
	const utils = "gophercloud-utils/clouds.yaml"
	from := func(file, cloud string) Request {
		path := filepath.Join(root, file)
		return Request{Cloud: cloud, Dirs: []string{filepath.Dir(path)}, Environ: []string{"OS_CLIENT_CONFIG_FILE=" + path}}
	}
	rackspace := func(c *Config) bool {
		return c.AuthURL == "https://identity.api.rackspacecloud.com/v2.0/" && c.Region == "ORD"
	}
	byID := func(c *Config) bool { return c.auth.DomainID == "default" && c.auth.Scope.DomainID == "default" }

	for _, c := range []struct {
		file, cloud string
		holds       func(*Config) bool
	}{
		{utils, "hawaii", func(c *Config) bool { return c.auth.DomainName == "default" && c.auth.Scope.DomainName == "default" }},
		{utils, "newmexico", func(c *Config) bool {
			return c.auth.DomainName == "Other Domain" && c.auth.Scope.DomainName == "Some Domain"
		}},
		{utils, "texas", func(c *Config) bool { return c.auth.DomainName == "Some Domain" && c.auth.Scope.DomainID == "default" }},
		{utils, "california", func(c *Config) bool { return c.Region == "SAN" && c.services[Network].face == "internal" }},
		{utils, "philadelphia_complex", func(c *Config) bool { return c.Region == "PHL1" && c.AuthURL == "https://phl1.example.com:5000/v3" }},
		{utils, "disconnected_clouds", func(c *Config) bool { return c.AuthURL == "https://somewhere.example.com:5000/v3" }},
		{utils, "virginia", func(c *Config) bool { return c.auth.ApplicationCredentialID == "app-cred-id" }},
		{utils, "arizona", func(c *Config) bool { return c.auth.TokenID == "12345" && !c.identityV2 }},
		{utils, "alberta", func(c *Config) bool { return c.identityV2 }},
		{utils, "yukon", func(c *Config) bool { return c.identityV2 && c.auth.TokenID == "12345" }},
		{utils, "florida_insecure", func(c *Config) bool { return c.Insecure }},
		{utils, "florida_secure", func(c *Config) bool { return !c.Insecure && c.caFile != "" && c.certFile != "" && c.keyFile != "" }},
		{utils, "philadelphia", func(c *Config) bool { return c.auth.Username == "admin" && c.auth.Password == "password" }},
		{utils, "chicago", rackspace},
		{utils, "chicago_legacy", rackspace},
		{utils, "chicago_useprofile", func(c *Config) bool { return rackspace(c) && c.auth.Password == "securepassword" }},
		{"sdk-fixture.yaml", "_test_cloud_", func(c *Config) bool { return c.AuthURL == "https://identity.example.com" && !c.identityV2 }},
		{"sdk-fixture.yaml", "_test_cloud_v2_", func(c *Config) bool { return c.identityV2 }},
		{"sdk-devstack.yaml", "devstack", byID},
		{"sdk-devstack.yaml", "devstack-admin", byID},
		{"sdk-devstack.yaml", "devstack-alt", byID},
		{"otc-profile.yaml", "", func(c *Config) bool { return c.Region == "eu-de" && c.auth.Password != "" && !c.identityV2 }},
	} {
		if got := resolve(t, from(c.file, c.cloud)); !c.holds(got) {
			t.Errorf("%s in %s is %+v, with %+v", c.cloud, c.file, got, got.auth)
		}
	}

	for _, c := range [][3]string{
		{utils, "", "name a cloud"},
		{"sdk-fixture.yaml", "_bogus_test_", `"bogus" is not supported`},
		{"sdk-multifactor.yaml", "", `"v3multifactor" is not supported`},
		{"otc-agency.yaml", "", `"agency" is not supported`},
		{"sdk-clouds-public.yaml", "", "has no entry under clouds"},
	} {
		_, err := Resolve(from(c[0], c[1]))
		wantError(t, err, c[2])
	}

	profiles, err := os.ReadFile(filepath.Join(root, "sdk-clouds-public.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for profile, want := range map[string]string{"my-corp-cloud": "https://keystone.example.com:5000/v3", "acme-public": "https://us-east-1.acme-cloud.com:5000/v3/"} {
		files := map[string]string{"clouds-public.yaml": string(profiles), "clouds.yaml": "clouds: {c: {token: t, profile: " + profile + "}}"}
		if got := resolve(t, request(t, files)).AuthURL; got != want {
			t.Errorf("%s has the URL %s", profile, got)
		}
	}
}
