package cloudsim

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"
)

type applicationCredential struct {
	named
	Description  nullable `json:"description"`
	ProjectID    string   `json:"project_id"`
	UserID       string   `json:"user_id"`
	Roles        []named  `json:"roles"`
	Unrestricted *bool    `json:"unrestricted"`
	ExpiresAt    nullable `json:"expires_at"`

	user    *user
	secret  string
	expires time.Time
}

func (a *applicationCredential) identity() (id, project string) { return a.ID, a.ProjectID }

func (a *applicationCredential) restricted() bool { return a.Unrestricted == nil || !*a.Unrestricted }

func (k *keystone) credentialNamed(owner *user, name string) (*applicationCredential, bool) {
	for c := range k.credentials.all() {
		if c.user == owner && c.Name == name {
			return c, true
		}
	}
	return nil, false
}

func mayManageCredentials(r *request) error {
	if c := r.token.credential; c != nil && c.restricted() {
		return forbidden("You are not authorized to perform the requested action: " +
			"Using method 'application_credential' is not allowed for managing additional application credentials.")
	}
	return nil
}

func (k *keystone) createCredential(r *request) (reply, error) {
	var in struct {
		Name         string   `json:"name"`
		Description  nullable `json:"description"`
		Secret       string   `json:"secret"`
		ExpiresAt    string   `json:"expires_at"`
		Roles        []named  `json:"roles"`
		Unrestricted *bool    `json:"unrestricted"`
	}
	owner := r.token.user
	if r.PathValue("user") != owner.ID || r.token.project == nil {
		return reply{}, errNotAuthorized("create_application_credential")
	}
	if err := cmp.Or(r.decode("application_credential", &in), mayManageCredentials(r)); err != nil {
		return reply{}, err
	}
	if in.Name == "" || len(in.Name) > 255 {
		return reply{}, badRequest("Invalid input for field 'name'.")
	}
	if _, taken := k.credentialNamed(owner, in.Name); taken {
		return reply{}, conflict("Conflict occurred attempting to store application_credential - Duplicate entry found with name %s.", in.Name)
	}
	c := &applicationCredential{
		named: named{newHexID(), in.Name}, Description: in.Description, ProjectID: r.project(), UserID: owner.ID,
		Unrestricted: in.Unrestricted, user: owner, secret: cmp.Or(in.Secret, rand.Text()+rand.Text()),
	}
	for _, want := range in.Roles {
		i := slices.IndexFunc(r.token.roles, func(role named) bool { return role.ID == want.ID || role.Name == want.Name })
		if i < 0 {
			return reply{}, notFound("Could not find role: %s.", cmp.Or(want.ID, want.Name))
		}
		c.Roles = append(c.Roles, r.token.roles[i])
	}
	if c.Roles == nil {
		c.Roles = r.token.roles
	}
	if in.ExpiresAt != "" {
		var err error
		if c.expires, err = time.Parse(time.RFC3339, in.ExpiresAt); err != nil {
			c.expires, err = time.Parse(bareSeconds, strings.TrimSpace(in.ExpiresAt))
		}
		if err != nil || c.expires.Before(k.cloud.clock.now) {
			return reply{}, badRequest("The 'expires_at' must be a time that is not before now.")
		}
		c.ExpiresAt = nullable(c.expires.UTC().Format(bareMicros))
	}
	k.credentials.add(c)
	return created(object{"application_credential": struct {
		*applicationCredential
		Secret string `json:"secret"`
	}{c, c.secret}})
}

func (k *keystone) listCredentials(r *request) (reply, error) {
	if r.PathValue("user") != r.token.user.ID && !r.admin() {
		return reply{}, errNotAuthorized("list_application_credentials")
	}
	return keystoneList(r, "application_credentials", k.credentials.where(func(c *applicationCredential) bool {
		return c.UserID == r.PathValue("user") && r.wants("name", c.Name)
	}))
}

func (k *keystone) findCredential(r *request) (*applicationCredential, error) {
	c, found := k.credentials.get(r.id())
	if !found {
		return nil, notFound("Could not find Application Credential: %s.", r.id())
	}
	if c.user != r.token.user && !r.admin() {
		return nil, errNotAuthorized("get_application_credential")
	}
	return c, nil
}

func (k *keystone) showCredential(r *request) (reply, error) {
	c, err := k.findCredential(r)
	if err != nil {
		return reply{}, err
	}
	return ok(object{"application_credential": c})
}

func (k *keystone) deleteCredential(r *request) (reply, error) {
	c, err := k.findCredential(r)
	if err := cmp.Or(mayManageCredentials(r), err); err != nil {
		return reply{}, err
	}
	k.credentials.remove(c)
	maps.DeleteFunc(k.tokens, func(_ string, t *token) bool { return t.credential == c })
	return noContent()
}
