package login

import (
	"context"
	"net/http"
	"slices"

	"kubestead/internal/yamldoc"
)

// Caller is what a front end with connection options of its own adds to a login.
type Caller struct {
	// Settings have the shape of an entry of clouds.yaml, and are stronger than files and variables.
	Settings *yamldoc.Node
	// Wrap, if set, sees every call.
	Wrap func(http.RoundTripper) http.RoundTripper
}

type callerKey struct{}

// WithCaller gives c to the logins under ctx, however deep they are made.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// For returns the request with the Caller of ctx, if it has one.
func (r Request) For(ctx context.Context) Request {
	r.caller, _ = ctx.Value(callerKey{}).(Caller)
	return r
}

// standsAlone reports whether the settings say where to log in, so that they need no entry of clouds.yaml.
func (c Caller) standsAlone() bool {
	return c.Settings.Get("auth", "auth_url").String()+c.Settings.Get("auth_url").String()+c.Settings.Get("profile").String() != ""
}

// rivalKeys say one thing in several ways. A caller's name must not lose to an ID from a file.
var rivalKeys = [][]string{
	{"project_id", "project_name", "tenant_id", "tenant_name"},
	{"user_id", "username", "user_name"},
	{"user_domain_id", "user_domain_name"},
	{"project_domain_id", "project_domain_name"},
	{"domain_id", "domain_name"},
	{"verify", "insecure"},
	{"interface", "endpoint_type"},
}

// override lays the caller's settings over all others.
func (s *settings) override(layer *yamldoc.Node) {
	for _, key := range slices.Concat(layer.Keys(), layer.Get("auth").Keys()) {
		beaten := []string{normalize(key)}
		if i := slices.IndexFunc(rivalKeys, func(keys []string) bool { return slices.Contains(keys, beaten[0]) }); i >= 0 {
			beaten = rivalKeys[i]
		}
		for _, key := range beaten {
			delete(s.auth, key)
			delete(s.outer, key)
		}
	}
	s.lay(layer)
}
