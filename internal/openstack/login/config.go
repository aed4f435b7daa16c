// Package login finds an OpenStack login where the openstack command does, and turns it into service clients.
//
// Resolve reads only files and variables. Connect makes one call (two at most with an access key), and Session.Client none. No error holds a secret.
package login

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"kubestead/internal/home"
)

// Request says which login is wanted.
type Request struct {
	// Cloud is an entry of clouds.yaml. Left out: OS_CLOUD, else an openrc's variables, else the only entry.
	Cloud string
	// Region overrides the login's.
	Region string
	// Environ is the environment, as NAME=value. Nil means the process's.
	Environ []string
	// Dirs are searched for clouds.yaml, secure.yaml and clouds-public.yaml. Nil means the usual ones.
	Dirs []string

	caller Caller
}

// Config is a login that has not been tried yet.
type Config struct {
	// Source says where the login came from, for messages.
	Source  string
	AuthURL string
	// Region is empty if the login names none.
	Region string
	// Insecure says that the user turned off the verification of certificates.
	Insecure bool

	// identityV2 marks a login to the API that OpenStack removed in 2018.
	identityV2 bool
	auth       *tokens.AuthOptions
	// key is set for a login that signs its requests, and auth then has only the scope.
	key *accessKey
	// secretFrom is the file or variable that gave the password, secret or token.
	secretFrom                string
	caFile, certFile, keyFile string
	services                  map[Service]serviceConfig
	timeout                   time.Duration
	wrap                      func(http.RoundTripper) http.RoundTripper
}

// serviceConfig says how to find one service: at override, or else in the catalog by face (public, internal or admin) and region.
type serviceConfig struct{ override, face, region string }

// Resolve finds the login and checks that it is complete.
func Resolve(r Request) (*Config, error) {
	if r.Environ == nil {
		r.Environ = os.Environ()
	}
	env := parseEnviron(r.Environ)
	if r.Dirs == nil {
		r.Dirs = usualDirs(env)
	}
	s, err := findSettings(r, env)
	if err != nil {
		return nil, err
	}
	c := &Config{
		Source: s.source, Region: s.region, wrap: r.caller.Wrap,
		caFile:   home.Expand(s.get("cacert"), env["HOME"]),
		certFile: home.Expand(s.get("cert"), env["HOME"]),
		keyFile:  home.Expand(s.get("key"), env["HOME"]),
	}
	for _, read := range []func(*settings) error{c.readURL, c.readAuth, c.readVerify, c.readTimeout, c.readServices} {
		if err := read(s); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Source, err)
		}
	}
	return c, nil
}

func (c *Config) readURL(s *settings) error {
	c.AuthURL = s.get("auth_url")
	if profile := s.get("profile", "cloud"); c.AuthURL == "" && profile != "" {
		return fmt.Errorf("the profile %q is neither built in nor in clouds-public.yaml with an auth_url; set auth.auth_url", profile)
	}
	if c.AuthURL == "" {
		return s.missing("auth_url")
	}
	if c.Region == "" && strings.Contains(c.AuthURL, regionMark) {
		return fmt.Errorf("auth_url holds %s, but no region is named; set region_name", regionMark)
	}
	c.AuthURL = strings.ReplaceAll(c.AuthURL, regionMark, c.Region)
	if !isHTTP(c.AuthURL) {
		return fmt.Errorf("%s must look like https://HOST:5000/v3, without a user or password", s.name("auth_url"))
	}
	version := versionOf(c.AuthURL)
	c.identityV2 = strings.HasPrefix(version, "v2") || strings.HasPrefix(s.get("auth_type", "auth_plugin"), "v2") ||
		version == "" && strings.HasPrefix(s.get("identity_api_version"), "2")
	return nil
}

func isHTTP(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil
}

func (c *Config) readVerify(s *settings) error {
	for key, insecureIf := range map[string]bool{"verify": false, "insecure": true} {
		if n := s.node(key); n != nil {
			value, err := n.Bool()
			if err != nil {
				return fmt.Errorf("%s: %w", s.name(key), err)
			}
			c.Insecure = c.Insecure || value == insecureIf
		}
	}
	return nil
}

func (c *Config) readTimeout(s *settings) error {
	c.timeout = callTimeout
	if text := s.get("api_timeout"); text != "" {
		seconds, err := strconv.ParseFloat(text, 64)
		if err != nil || seconds <= 0 {
			return fmt.Errorf("%s must be a number of seconds above 0, not %q", s.name("api_timeout"), text)
		}
		c.timeout = time.Duration(seconds * float64(time.Second))
	}
	return nil
}

func (c *Config) readServices(s *settings) error {
	c.services = map[Service]serviceConfig{}
	for _, service := range []Service{Compute, Network, Image, Volume, LoadBalancer, Identity, Magnum, CCE, DedicatedHost} {
		own := func(suffixes ...string) string {
			var keys []string
			for _, name := range service.catalogTypes() {
				for _, suffix := range suffixes {
					keys = append(keys, name+"_"+suffix)
				}
			}
			return s.get(keys...)
		}
		face := cmp.Or(own("interface", "endpoint_type"), s.get("interface", "endpoint_type"), "public")
		config := serviceConfig{
			override: strings.ReplaceAll(own("endpoint_override", "endpoint"), regionMark, c.Region),
			face:     strings.TrimSuffix(face, "URL"),
			region:   own("region_name"),
		}
		if !slices.Contains([]string{"public", "internal", "admin"}, config.face) {
			return fmt.Errorf("the interface %q is none of public, internal and admin", face)
		}
		if config.override != "" && !isHTTP(fillProject(config.override, "0")) {
			return fmt.Errorf("the endpoint override for %s must look like https://HOST/PATH", service)
		}
		c.services[service] = config
	}
	return nil
}
