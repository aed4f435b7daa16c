package login

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// request is one that sees only these files and variables.
func request(t *testing.T, files map[string]string, environ ...string) Request {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Request{Dirs: []string{dir}, Environ: append([]string{"HOME=" + dir}, environ...)}
}

func resolve(t *testing.T, r Request) *Config {
	t.Helper()
	c, err := Resolve(r)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// secret stands for every password and token, so that wantError can look for a leak.
const secret = "s3cr3t"

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q lacks %q", err, part)
		}
	}
	if strings.Contains(err.Error(), secret) {
		t.Errorf("%q holds the secret", err)
	}
}

func wantAuth(t *testing.T, c *Config, want tokens.AuthOptions) {
	t.Helper()
	if !reflect.DeepEqual(*c.auth, want) {
		t.Errorf("the login is\n%+v, want\n%+v", *c.auth, want)
	}
}

const twoClouds = `clouds:
  production:
    auth: {auth_url: "https://keystone.test/v3", username: ann, password: s3cr3t, project_name: web}
    region_name: one
  staging:
    auth: {auth_url: "https://{region_name}.test", username: ann, project_id: 0012}
    regions: [north, {name: south, values: {interface: internalURL}}]
`

func TestOpenrc(t *testing.T) {
	c := resolve(t, request(t, map[string]string{"clouds.yaml": "not: [yaml"},
		"OS_AUTH_URL=https://keystone.test", "OS_USERNAME=ann", "OS_PASSWORD=a=b", "OS_USER_DOMAIN_NAME=people",
		"OS_TENANT_NAME=web", "OS_PROJECT_DOMAIN_ID=d1", "OS_REGION_NAME=one", "OS_PROJECT_ID=", "OS_INSECURE=true"))
	wantAuth(t, c, tokens.AuthOptions{Username: "ann", Password: "a=b", DomainName: "people", Scope: tokens.Scope{ProjectName: "web", DomainID: "d1"}})
	if strings.Contains(c.Source, "clouds.yaml") || c.Region != "one" || !c.Insecure {
		t.Errorf("got %+v", c)
	}
}

func TestVariablesFillGapsButDoNotRedirectANamedCloud(t *testing.T) {
	environ := []string{"OS_AUTH_URL=https://other.test", "OS_PROJECT_NAME=other", "OS_USERNAME=bob", "OS_PASSWORD=typed"}
	files := map[string]string{"clouds.yaml": twoClouds}

	c := resolve(t, request(t, files, append(environ, "OS_CLOUD=production")...))
	wantAuth(t, c, tokens.AuthOptions{Username: "ann", Password: secret, DomainID: "default", Scope: tokens.Scope{ProjectName: "web", DomainID: "default"}})

	c = resolve(t, request(t, files, append(environ, "OS_CLOUD=staging", "OS_REGION_NAME=south")...))
	wantAuth(t, c, tokens.AuthOptions{Username: "ann", Password: "typed", DomainID: "default", Scope: tokens.Scope{ProjectID: "0012"}})
	if c.AuthURL != "https://south.test" || c.services[Compute].face != "internal" {
		t.Errorf("got %+v", c)
	}
}

func TestLayersAndSpellings(t *testing.T) {
	r := request(t, map[string]string{
		"clouds-public.yaml": `public-clouds: {corp: {auth: {auth-url: "https://corp.test", user_domain_name: corp, project_name: weak}}}`,
		"clouds.yml":         "clouds:\n  only:\n    profile: corp\n    username: weak\n    project-name: web\n    cacert: ~/ca.pem\n    auth: {username: old, username: ann}",
		"secure.json":        `{"clouds": {"only": {"auth": {"password": 1.10}}}}`,
	})
	c := resolve(t, r)
	wantAuth(t, c, tokens.AuthOptions{Username: "ann", Password: "1.10", DomainName: "corp", Scope: tokens.Scope{ProjectName: "web", DomainID: "default"}})
	if !strings.Contains(c.Source, "only") || c.AuthURL != "https://corp.test" || c.caFile != filepath.Join(r.Dirs[0], "ca.pem") || filepath.Base(c.secretFrom) != "secure.json" {
		t.Errorf("got %+v", c)
	}
}

func TestTheFirstFileWins(t *testing.T) {
	entry := func(user string) map[string]string {
		return map[string]string{"clouds.yaml": `clouds: {c: {auth: {auth_url: "https://k.test", password: p, user_id: ` + user + `}}}`}
	}
	r, second, named := request(t, entry("first")), request(t, entry("second")), request(t, entry("named"))
	r.Dirs = []string{t.TempDir(), r.Dirs[0], second.Dirs[0]}
	if got := resolve(t, r).auth.UserID; got != "first" {
		t.Errorf("got %s", got)
	}
	r.Environ = []string{"OS_CLIENT_CONFIG_FILE=" + filepath.Join(named.Dirs[0], "clouds.yaml")}
	if got := resolve(t, r).auth.UserID; got != "named" {
		t.Errorf("got %s", got)
	}
}

func TestResolveErrors(t *testing.T) {
	entry := func(rest string) string {
		return "clouds:\n  c:\n    auth_url: https://k.test\n    username: u\n    " + rest
	}
	for name, c := range map[string]struct {
		file    string
		environ []string
		want    []string
	}{
		"no login":        {"", []string{"OS_CLIENT_CONFIG_FILE=/missing.yaml"}, []string{"no OpenStack login", "/missing.yaml"}},
		"no name":         {twoClouds, nil, []string{"OS_CLOUD", "production, staging"}},
		"unknown name":    {twoClouds, []string{"OS_CLOUD=stagin"}, []string{"clouds.yaml", `did you mean "staging"?`}},
		"unknown region":  {twoClouds, []string{"OS_CLOUD=staging", "OS_REGION_NAME=North"}, []string{`did you mean "north"?`}},
		"no password":     {twoClouds, []string{"OS_CLOUD=staging"}, []string{`cloud "staging" in`, "secure.yaml", "OS_PASSWORD"}},
		"partial openrc":  {"", []string{"OS_AUTH_URL=https://k.test"}, []string{"OS_USERNAME is not set"}},
		"unknown profile": {"clouds: {c: {profile: nimbus}}", nil, []string{`"nimbus"`, "auth_url"}},
		"password in URL": {"", []string{"OS_AUTH_URL=https://u:s3cr3t@k.test"}, []string{"OS_AUTH_URL must look like"}},
		"leading *":       {entry("password: *s3cr3t"), nil, []string{"clouds.yaml:5:15", "quotes"}},
		"leading !":       {entry("password: !s3cr3t"), nil, []string{"clouds.yaml:5:15", "quotes"}},
		"bad interface":   {entry("password: s3cr3t\n    interface: inner"), nil, []string{`"inner"`}},
		"bad verify":      {entry("password: s3cr3t\n    verify: maybe"), nil, []string{"verify", "neither true nor false"}},
		"other method":    {entry("auth_type: v3oidcpassword"), nil, []string{`"v3oidcpassword"`, "application credential"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Resolve(request(t, map[string]string{"clouds.yaml": c.file}, c.environ...))
			wantError(t, err, c.want...)
		})
	}
}
