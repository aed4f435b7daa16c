package login

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// accessKey is Open Telekom Cloud's AK/SK. There is no token: each request is signed.
type accessKey struct {
	id, secret string
	// securityToken comes with a temporary key.
	securityToken string
}

func (s *settings) accessKeyID() string { return s.get("ak", "access_key") }

func (c *Config) readAccessKey(s *settings) error {
	secret := s.node("sk", "secret_key")
	switch c.auth.Scope = s.scope(); {
	case s.accessKeyID() == "":
		return s.missing("access_key")
	case secret == nil:
		return s.missing("secret_key")
	case c.auth.Scope.ProjectID+c.auth.Scope.ProjectName == "":
		return s.missing("project_name")
	}
	c.key, c.secretFrom = &accessKey{s.accessKeyID(), secret.Text, s.get("security_token")}, secret.At.File
	return nil
}

// connectWithKey asks IAM for what a token would have brought: the project's ID and the catalog.
func (c *Config) connectWithKey(ctx context.Context, client http.Client, authorities []byte) (*Session, error) {
	signing := &signer{key: *c.key, project: c.auth.Scope.ProjectID, next: client.Transport}
	// A redirect would be signed too, and so hand a valid request to whoever it names.
	client.Transport, client.CheckRedirect = signing, followNoRedirect
	s := &Session{ProjectName: c.auth.Scope.ProjectName, CACert: authorities, config: c, provider: newProvider(client)}
	iam := &gophercloud.ServiceClient{ProviderClient: s.provider, Endpoint: withVersion(c.AuthURL, "v3")}
	var answer struct {
		Projects []tokens.Project      `json:"projects"`
		Catalog  []tokens.CatalogEntry `json:"catalog"`
	}
	ask := func(path string) error {
		_, err := iam.Get(ctx, iam.ServiceURL(path), &answer, nil) //nolint:bodyclose // gophercloud closes it
		if gophercloud.ResponseCodeIs(err, http.StatusUnauthorized) {
			return loginError{fmt.Sprintf("IAM refused the access key: check it, the secret key from %s, "+
				"the security_token of a temporary key, and this computer's clock", c.secretFrom), err}
		} else if err != nil {
			return loginError{c.explain(err), err}
		}
		return nil
	}
	if signing.project == "" {
		if err := ask("projects?name=" + url.QueryEscape(s.ProjectName)); err != nil {
			return nil, err
		}
		if len(answer.Projects) != 1 {
			return nil, fmt.Errorf("the access key reaches %d projects named %q; correct project_name, or set project_id", len(answer.Projects), s.ProjectName)
		}
		signing.project = answer.Projects[0].ID
	}
	if err := ask("auth/catalog"); err != nil {
		return nil, err
	}
	s.ProjectID, s.catalog = signing.project, answer.Catalog
	var err error
	s.Region, err = s.chooseRegion()
	return s, err
}

// signer signs each request by the scheme SDK-HMAC-SHA256.
type signer struct {
	key     accessKey
	project string
	next    http.RoundTripper
}

func (s *signer) RoundTrip(original *http.Request) (*http.Response, error) {
	r := original.Clone(original.Context())
	for name, value := range map[string]string{"X-Project-Id": s.project, "X-Security-Token": s.key.securityToken} {
		if value != "" {
			r.Header.Set(name, value)
		}
	}
	if err := s.key.sign(r, time.Now()); err != nil {
		return nil, err
	}
	return s.next.RoundTrip(r)
}

// sign covers the headers that carry meaning, and leaves out those that a proxy may change.
func (k accessKey) sign(r *http.Request, now time.Time) error {
	const scheme = "SDK-HMAC-SHA256"
	bodyHash := sha256.New()
	if r.GetBody != nil {
		body, err := r.GetBody()
		if err == nil {
			_, err = io.Copy(bodyHash, body)
		}
		if err != nil {
			return err
		}
	} else if r.Body != nil && r.Body != http.NoBody {
		return errors.New("a request whose body can be read only once cannot be signed")
	}
	stamp := now.UTC().Format("20060102T150405Z")
	r.Header.Set("X-Sdk-Date", stamp)
	signed := map[string]string{"host": cmp.Or(r.Host, r.URL.Host)}
	for _, name := range []string{"content-type", "x-project-id", "x-sdk-date", "x-security-token"} {
		if value := r.Header.Get(name); value != "" {
			signed[name] = strings.TrimSpace(value)
		}
	}
	names, headers := slices.Sorted(maps.Keys(signed)), ""
	for _, name := range names {
		headers += name + ":" + signed[name] + "\n"
	}
	canonical := fmt.Sprintf("%s\n%s/\n%s\n%s\n%s\n%x", r.Method, strings.TrimSuffix(r.URL.EscapedPath(), "/"),
		strings.ReplaceAll(r.URL.Query().Encode(), "+", "%20"), headers, strings.Join(names, ";"), bodyHash.Sum(nil))
	mac := hmac.New(sha256.New, []byte(k.secret))
	fmt.Fprintf(mac, "%s\n%s\n%x", scheme, stamp, sha256.Sum256([]byte(canonical)))
	r.Header.Set("Authorization", fmt.Sprintf("%s Access=%s, SignedHeaders=%s, Signature=%x", scheme, k.id, strings.Join(names, ";"), mac.Sum(nil)))
	return nil
}
