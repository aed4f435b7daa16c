package login

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// Session is a login to one project and region. It logs in again when its token expires, and is safe for concurrent use.
type Session struct {
	ProjectID, ProjectName, UserID, Region string
	UserName                               string
	// Roles are the names of the user's roles in the project.
	Roles []string
	// CredentialID is that of the application credential behind the login, if any. A Restricted one can manage no others.
	CredentialID string
	Restricted   bool
	// CACert holds the certificates of cacert, in PEM, for the nodes. It is nil without one.
	CACert []byte

	config   *Config
	provider *gophercloud.ProviderClient
	catalog  []tokens.CatalogEntry
}

// grant is Keystone's answer to a login.
type grant struct {
	token      string
	User       tokens.User           `json:"user"`
	Project    tokens.Project        `json:"project"`
	Catalog    []tokens.CatalogEntry `json:"catalog"`
	Roles      []tokens.Role         `json:"roles"`
	Credential struct {
		ID         string `json:"id"`
		Restricted bool   `json:"restricted"`
	} `json:"application_credential"`
}

// Connect logs in, with no retry. The error wraps gophercloud's or the network's.
func (c *Config) Connect(ctx context.Context) (*Session, error) {
	s, err := c.connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Source, err)
	}
	return s, nil
}

func (c *Config) connect(ctx context.Context) (*Session, error) {
	if c.identityV2 {
		return nil, errors.New("this login is for Identity v2, and v3 is needed; end auth_url in /v3, and drop any v2 from auth_type and identity_api_version")
	}
	client, authorities, err := c.httpClient()
	if err != nil {
		return nil, err
	}
	if c.wrap != nil {
		client.Transport = c.wrap(client.Transport)
	}
	if c.key != nil {
		return c.connectWithKey(ctx, client, authorities)
	}
	g, err := c.logIn(ctx, client)
	if err != nil {
		return nil, err
	}
	if g.Project.ID == "" {
		return nil, errors.New("the login is to no project; set project_name or project_id")
	}
	s := &Session{
		ProjectID: g.Project.ID, ProjectName: g.Project.Name, UserID: g.User.ID, CACert: authorities,
		UserName: g.User.Name, CredentialID: g.Credential.ID, Restricted: g.Credential.Restricted,
		config: c, provider: newProvider(client), catalog: g.Catalog,
	}
	for _, role := range g.Roles {
		s.Roles = append(s.Roles, role.Name)
	}
	s.provider.SetToken(g.token)
	s.provider.ReauthFunc = func(ctx context.Context) error {
		again, err := c.logIn(ctx, client)
		if err != nil {
			return fmt.Errorf("%s: %w", c.Source, err)
		}
		s.provider.SetToken(again.token)
		return nil
	}
	s.Region, err = s.chooseRegion()
	return s, err
}

func newProvider(client http.Client) *gophercloud.ProviderClient {
	provider := &gophercloud.ProviderClient{HTTPClient: client}
	provider.UseTokenLock()
	provider.UserAgent.Prepend("kubestead")
	return provider
}

func (c *Config) logIn(ctx context.Context, client http.Client) (*grant, error) {
	// Following a redirect would either drop the secret or send it somewhere that the user did not name.
	client.CheckRedirect = followNoRedirect
	keystone := &gophercloud.ServiceClient{ProviderClient: newProvider(client), Endpoint: withVersion(c.AuthURL, "v3")}
	g := &grant{token: c.auth.TokenID}
	var err error
	if g.token != "" && c.auth.Scope == (tokens.Scope{}) {
		keystone.SetToken(g.token)
		err = tokens.Get(ctx, keystone, g.token).ExtractInto(g)
	} else {
		options := *c.auth
		result := tokens.Create(ctx, keystone, &options)
		g.token, err = result.Header.Get("X-Subject-Token"), result.ExtractInto(g)
	}
	if err != nil {
		return nil, loginError{c.explain(err), err}
	}
	return g, nil
}

// loginError keeps its cause for those who classify it, but out of the message: an answer can echo the request.
type loginError struct {
	message string
	cause   error
}

func (e loginError) Error() string { return e.message }
func (e loginError) Unwrap() error { return e.cause }

func (c *Config) explain(err error) string {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		remedy := "set cacert (or OS_CACERT) to a file with the cloud's CA certificate"
		if c.caFile != "" {
			remedy = "it was checked against " + c.caFile
		}
		return fmt.Sprintf("the certificate of %s is not trusted (%v); %s", c.AuthURL, untrusted.Err, remedy)
	}
	answer, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	switch {
	case !ok:
		return fmt.Sprintf("cannot log in: %v", err)
	case c.auth.TokenID != "" && (answer.Actual == http.StatusUnauthorized || answer.Actual == http.StatusNotFound):
		return fmt.Sprintf("Keystone refused the token from %s: it has expired, or is not for this project; get a new one", c.secretFrom)
	case answer.Actual == http.StatusUnauthorized && answer.ResponseHeader.Get("Openstack-Auth-Receipt") != "":
		return "Keystone asks for a second factor; log in with an application credential instead"
	case c.auth.ApplicationCredentialSecret != "" && (answer.Actual == http.StatusUnauthorized || answer.Actual == http.StatusNotFound):
		return fmt.Sprintf("Keystone refused the application credential %q: it has expired or was deleted, or the secret from %s is wrong",
			cmp.Or(c.auth.ApplicationCredentialID, c.auth.ApplicationCredentialName), c.secretFrom)
	case answer.Actual == http.StatusUnauthorized:
		return fmt.Sprintf("Keystone refused the user %s for the project %s: check the password from %s, these names, and that the user has a role there",
			inDomain(c.auth.UserID+c.auth.Username, c.auth.DomainID+c.auth.DomainName),
			inDomain(c.auth.Scope.ProjectID+c.auth.Scope.ProjectName, c.auth.Scope.DomainID+c.auth.Scope.DomainName), c.secretFrom)
	case answer.ResponseHeader.Get("Location") != "":
		return fmt.Sprintf("%s redirects to %q; correct auth_url", answer.URL, answer.ResponseHeader.Get("Location"))
	case answer.Actual == http.StatusNotFound:
		return fmt.Sprintf("there is no Keystone at %s (404 Not Found); check auth_url", answer.URL)
	}
	return fmt.Sprintf("%s answered %d %s", answer.URL, answer.Actual, http.StatusText(answer.Actual))
}

func inDomain(name, domain string) string {
	if domain == "" {
		return fmt.Sprintf("%q", name)
	}
	return fmt.Sprintf("%q (domain %q)", name, domain)
}
