package contract

import (
	"slices"
	"testing"
	"time"
)

func TestKeystoneDiscovery(t *testing.T) {
	c := connect(t)
	anonymous := c.keystone().with("X-Auth-Token", "")
	anonymous.get(c.provider.IdentityBase).is(300).has("versions.values.0.status", "stable", "versions.values.0.links.0.href", anonymous.base+"/")
	anonymous.get("").is(200).has("version.status", "stable")
	types := c.keystone().get("/auth/catalog").is(200).column("catalog", "type")
	for _, want := range []string{"identity", "compute", "network", "image"} {
		if !slices.Contains(types, want) {
			t.Errorf("the catalog has %v, and no %s", types, want)
		}
	}
	c.keystone().get("/projects/"+c.project).is(200).has("project.id", c.project)
	c.keystone().get("/projects").is(403)
	c.keystone().get("/domains").is(403)
}

func TestKeystoneLogins(t *testing.T) {
	c := connect(t)
	keystone := c.keystone().with("X-Auth-Token", "")
	const byPassword = `{"auth": {"identity": {"methods": ["password"], "password": {"user": {%s: %q, "password": %q}}}}}`
	keystone.post("/auth/tokens", byPassword, `"name"`, newName(), "x").is(400)
	keystone.post("/auth/tokens", byPassword, `"domain": {"id": "default"}, "name"`, newName(), "x").is(401).has("error.title", "Unauthorized")

	unscoped := keystone.post("/auth/tokens", byPassword, `"id"`, c.user, c.login.Password).is(201)
	unscoped.has("token.project", absent, "token.catalog", absent).hasTime("token.expires_at", time.RFC3339)

	const byToken = `{"auth": {"identity": {"methods": ["token"], "token": {"id": %q}}, "scope": {"project": {"id": %q}}}}`
	id := unscoped.header.Get("X-Subject-Token")
	keystone.post("/auth/tokens", byToken, id, "0123456789abcdef0123456789abcdef").is(401)
	keystone.post("/auth/tokens", byToken, "gAAAAAnonsense", c.project).is(404)
	keystone.post("/auth/tokens", byToken, id, c.project).is(201).
		has("token.project.id", c.project, "token.expires_at", unscoped.text("token.expires_at"))
}

func TestEveryServiceRefusesABadToken(t *testing.T) {
	c := connect(t)
	for path, service := range map[string]api{"/servers": c.nova("2.1"), "/ports": c.neutron(), "/images": c.glance()} {
		service.with("X-Auth-Token", "gAAAAAnonsense").get(path).is(401)
	}
}

func TestApplicationCredentials(t *testing.T) {
	c := connect(t)
	keystone, name := c.keystone(), newName()
	path, key := "/users/"+c.user+"/application_credentials", "application_credential"
	credential := keystone.create(path, key, `"name": %q, "description": "mark"`, name)
	credential.has("unrestricted", "null", "project_id", c.project, "expires_at", "null")
	credential.read().has("secret", absent, "description", "mark")
	keystone.get(path+"?name="+name).is(200).holds("application_credentials", "id", credential.id)
	keystone.refuses(409, path, key, `"name": %q`, name)

	login := func(secret, scope string) answer {
		return keystone.post("/auth/tokens", `{"auth": {"identity": {"methods": ["application_credential"],
			"application_credential": {"id": %q, "secret": %q}} %s}}`, credential.id, secret, scope)
	}
	secret := credential.text("secret")
	login("wrong", "").is(401)
	login(secret, `, "scope": {"project": {"id": "`+c.project+`"}}`).is(401)
	token := login(secret, "").is(201)
	token.has("token.project.id", c.project, "token.application_credential.restricted", "true")

	restricted := keystone.with("X-Auth-Token", token.header.Get("X-Subject-Token"))
	restricted.refuses(403, path, key, `"name": %q`, newName())
	restricted.delete(credential.path).is(403)
	restricted.get(path).is(200)

	credential.delete().is(204)
	login(secret, "").is(404)
}
