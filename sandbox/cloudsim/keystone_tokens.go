package cloudsim

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"time"
)

type token struct {
	user *user
	// project is nil in an unscoped token.
	project    *inDomain
	roles      []named
	credential *applicationCredential
	methods    []string
	issued     string
	expires    time.Time
}

// reference names a domain, user or project in a login.
type reference struct {
	ID     string     `json:"id"`
	Name   string     `json:"name"`
	Domain *reference `json:"domain"`
}

type loginRequest struct {
	Identity struct {
		Methods  []string `json:"methods"`
		Password struct {
			User struct {
				reference
				Password string `json:"password"`
			} `json:"user"`
		} `json:"password"`
		Token      idRef `json:"token"`
		Credential struct {
			ID     string    `json:"id"`
			Name   string    `json:"name"`
			Secret string    `json:"secret"`
			User   reference `json:"user"`
		} `json:"application_credential"`
	} `json:"identity"`
	// Scope is an object, or the word "unscoped".
	Scope json.RawMessage `json:"scope"`
}

func errUnauthorized() error {
	return fail(http.StatusUnauthorized, "The request you have made requires authentication.")
}

func (ref reference) check(what string) error {
	switch {
	case ref.ID == "" && ref.Name == "":
		return badRequest("Expecting to find id or name in %s.", what)
	case ref.ID == "" && (ref.Domain == nil || ref.Domain.ID == "" && ref.Domain.Name == ""):
		return badRequest("Expecting to find domain in %s.", what)
	}
	return nil
}

func (ref reference) names(v inDomain) bool {
	if ref.ID != "" {
		return ref.ID == v.ID
	}
	if ref.Domain.ID != "" {
		return ref.Name == v.Name && ref.Domain.ID == v.Domain.ID
	}
	return ref.Name == v.Name && ref.Domain.Name == v.Domain.Name
}

func (k *keystone) findUser(ref reference) (*user, error) {
	if err := ref.check("user"); err != nil {
		return nil, err
	}
	for _, u := range k.users {
		if ref.names(u.inDomain) {
			return u, nil
		}
	}
	return nil, errUnauthorized()
}

func (k *keystone) login(r *request) (reply, error) {
	var in loginRequest
	if json.Unmarshal(r.member("auth"), &in) != nil || len(in.Identity.Methods) == 0 {
		return reply{}, badRequest("Invalid input for field identity/methods: expecting auth.identity.methods.")
	}
	now := k.cloud.clock.now
	t := &token{methods: in.Identity.Methods, issued: k.cloud.clock.stamp(zuluMicros), expires: now.Add(k.cloud.opts.TokenLifetime)}
	if err := k.identify(t, &in); err != nil {
		return reply{}, err
	}
	if err := t.scope(in.Scope); err != nil {
		return reply{}, err
	}
	maps.DeleteFunc(k.tokens, func(_ string, old *token) bool { return !now.Before(old.expires) })
	id := "gAAAAA" + rand.Text()
	k.tokens[id] = t
	r.replyHeader.Set("X-Subject-Token", id)
	return created(k.viewToken(r, t))
}

func (k *keystone) identify(t *token, in *loginRequest) (err error) {
	switch in.Identity.Methods[0] {
	case "password":
		given := in.Identity.Password.User
		if t.user, err = k.findUser(given.reference); err == nil && given.Password != t.user.password {
			return errUnauthorized()
		}
		return err
	case "token":
		parent, err := k.validate(in.Identity.Token.ID)
		if err != nil {
			return notFound("Failed to validate token")
		}
		// Exchanging a token never prolongs it.
		t.user, t.credential, t.expires = parent.user, parent.credential, parent.expires
		t.methods = append(t.methods, parent.methods...)
		return nil
	case "application_credential":
		return k.identifyByCredential(t, in)
	}
	return fail(http.StatusUnauthorized, "Attempted to authenticate with an unsupported method.")
}

func (k *keystone) identifyByCredential(t *token, in *loginRequest) error {
	given := in.Identity.Credential
	credential, found := k.credentials.get(given.ID)
	if given.ID == "" {
		owner, err := k.findUser(given.User)
		if err != nil {
			return err
		}
		if credential, found = k.credentialNamed(owner, given.Name); !found {
			return errUnauthorized()
		}
	}
	switch {
	case !found:
		return notFound("Could not find Application Credential: %s.", given.ID)
	case in.Scope != nil:
		return fail(http.StatusUnauthorized, "Error authenticating with application credential: Application credentials cannot request a scope.")
	case given.Secret != credential.secret, !credential.expires.IsZero() && !k.cloud.clock.now.Before(credential.expires):
		return errUnauthorized()
	}
	t.user, t.credential = credential.user, credential
	if !credential.expires.IsZero() && credential.expires.Before(t.expires) {
		t.expires = credential.expires
	}
	return nil
}

func (t *token) scope(given json.RawMessage) error {
	if t.credential != nil {
		t.project, t.roles = t.user.project, t.credential.Roles
	}
	if given == nil || string(given) == `"unscoped"` {
		return nil
	}
	var scope struct {
		Project *reference `json:"project"`
	}
	if err := json.Unmarshal(given, &scope); err != nil {
		return badRequest("Invalid input for field scope.")
	}
	if scope.Project == nil {
		return errUnauthorized() // Nobody has a role on a domain or on the system.
	}
	if err := scope.Project.check("project"); err != nil {
		return err
	}
	if !scope.Project.names(*t.user.project) {
		return errUnauthorized()
	}
	if t.credential == nil {
		t.project, t.roles = t.user.project, t.user.roles
	}
	return nil
}

func (k *keystone) validate(id string) (*token, error) {
	t := k.tokens[id]
	if t == nil || !k.cloud.clock.now.Before(t.expires) {
		return nil, errUnauthorized()
	}
	return t, nil
}

func (k *keystone) viewToken(r *request, t *token) object {
	view := object{
		"methods": t.methods, "user": t.user.inDomain,
		"issued_at": t.issued, "expires_at": t.expires.UTC().Format(zuluMicros),
	}
	if t.project != nil {
		view["project"], view["roles"], view["is_domain"] = t.project, t.roles, false
		if !r.query.Has("nocatalog") {
			view["catalog"] = k.catalog(r, t.project.ID)
		}
	}
	if c := t.credential; c != nil {
		view["application_credential"] = object{"id": c.ID, "name": c.Name, "restricted": c.restricted()}
	}
	return object{"token": view}
}

func (k *keystone) subjectToken(r *request) (*token, error) {
	t, err := k.validate(r.Header.Get("X-Subject-Token"))
	if err != nil {
		return nil, notFound("Failed to validate token")
	}
	if t.user != r.token.user && !r.admin() {
		return nil, errNotAuthorized("validate_token")
	}
	return t, nil
}

func (k *keystone) showToken(r *request) (reply, error) {
	t, err := k.subjectToken(r)
	if err != nil {
		return reply{}, err
	}
	r.replyHeader.Set("X-Subject-Token", r.Header.Get("X-Subject-Token"))
	return ok(k.viewToken(r, t))
}

func (k *keystone) revokeToken(r *request) (reply, error) {
	if _, err := k.subjectToken(r); err != nil {
		return reply{}, err
	}
	delete(k.tokens, r.Header.Get("X-Subject-Token"))
	return noContent()
}
