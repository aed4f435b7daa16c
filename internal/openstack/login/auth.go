package login

import (
	"cmp"
	"fmt"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// readAuth builds the request for a token. Keystone takes an ID or a name, never both, so an ID wins.
func (c *Config) readAuth(s *settings) error {
	c.auth = &tokens.AuthOptions{}
	switch method := s.authType(); method {
	case "password", "v3password", "v2password":
		c.auth.Scope = s.scope()
		return cmp.Or(c.readUser(s), c.readSecret(s, "password", &c.auth.Password))
	case "token", "v3token", "v2token":
		c.auth.Scope = s.scope()
		return c.readSecret(s, "token", &c.auth.TokenID)
	case "aksk":
		return c.readAccessKey(s)
	case "v3applicationcredential":
		// It carries its own project, and Keystone refuses a scope beside it.
		if c.auth.ApplicationCredentialID = s.get("application_credential_id"); c.auth.ApplicationCredentialID == "" {
			if c.auth.ApplicationCredentialName = s.get("application_credential_name"); c.auth.ApplicationCredentialName == "" {
				return s.missing("application_credential_id")
			}
			if err := c.readUser(s); err != nil {
				return err
			}
		}
		return c.readSecret(s, "application_credential_secret", &c.auth.ApplicationCredentialSecret)
	default:
		return fmt.Errorf("%s %q is not supported, only password, token, aksk and v3applicationcredential; "+
			"make a credential with `openstack application credential create`, and log in with that", s.name("auth_type"), method)
	}
}

// authType follows from the keys where it is not given, as files written for Go programs expect.
func (s *settings) authType() string {
	switch given := s.get("auth_type", "auth_plugin"); {
	case given != "":
		return given
	case s.get("application_credential_id", "application_credential_name") != "":
		return "v3applicationcredential"
	case s.get("token") != "" && s.get("username", "user_name", "user_id") == "":
		return "token"
	case s.accessKeyID() != "" && s.get("username", "user_name", "user_id") == "": // Beside a user, it is for object storage.
		return "aksk"
	}
	return "password"
}

func (c *Config) readUser(s *settings) error {
	if c.auth.UserID = s.get("user_id"); c.auth.UserID != "" {
		return nil
	}
	if c.auth.Username = s.get("username", "user_name"); c.auth.Username == "" {
		return s.missing("username")
	}
	c.auth.DomainID, c.auth.DomainName = s.domain("user_")
	return nil
}

func (c *Config) readSecret(s *settings, key string, secret *string) error {
	n := s.node(key)
	if n == nil {
		return s.missing(key)
	}
	*secret, c.secretFrom = n.Text, n.At.File
	return nil
}

// scope is empty without a project, which leaves it to the user's default one, or to the token's.
func (s *settings) scope() tokens.Scope {
	if id := s.get("trust_id"); id != "" {
		return tokens.Scope{TrustID: id}
	}
	if id := s.get("project_id", "tenant_id"); id != "" {
		return tokens.Scope{ProjectID: id}
	}
	scope := tokens.Scope{ProjectName: s.get("project_name", "tenant_name")}
	if scope.ProjectName != "" {
		scope.DomainID, scope.DomainName = s.domain("project_")
	}
	return scope
}

// domain returns the user's or the project's, else the one that both share, else the default.
func (s *settings) domain(whose string) (id, name string) {
	for _, prefix := range []string{whose, ""} {
		if id := s.get(prefix + "domain_id"); id != "" {
			return id, ""
		}
		if name := s.get(prefix + "domain_name"); name != "" {
			return "", name
		}
	}
	return cmp.Or(s.get("default_domain"), "default"), ""
}
