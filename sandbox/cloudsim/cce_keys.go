package cloudsim

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// accessKey signs requests in place of a token.
type accessKey struct {
	user                  *user
	secret, securityToken string
}

// AddAccessKey gives the user of an entry of CloudsYAML an AK and an SK, for the auth_url /iam/v3.
// With a security token it is a temporary key, which works only beside that token.
func (c *Cloud) AddAccessKey(entry, securityToken string) (ak, sk string) {
	ak, sk = rand.Text()[:20], rand.Text()
	i := slices.IndexFunc(c.keystone.users, func(u *user) bool { return u.Name == entry })
	c.locked(func() { c.cce.keys[ak] = accessKey{c.keystone.users[i], sk, securityToken} })
	return ak, sk
}

// iam has the two calls by which the holder of a key finds the project and the catalog.
func (e *cce) iam() *service {
	s := &service{name: IAM, codeName: "iam", catalogType: "iam", endpoint: "/v3", envelope: keystoneEnvelope}
	s.handle("GET /v3/auth/catalog", e.cloud.keystone.showCatalog)
	s.handle("GET /v3/projects", func(r *request) (reply, error) {
		projects := []projectView{}
		if r.wants("name", r.token.project.Name) {
			projects = append(projects, viewProject(r.token.project))
		}
		return keystoneList(r, "projects", projects)
	})
	return s
}

var signedAuthorization = regexp.MustCompile(`^SDK-HMAC-SHA256 Access=([^,]+), ?SignedHeaders=([^,]+), ?Signature=([0-9a-f]+)$`)

// authenticate takes a token, or a signature as Open Telekom Cloud's gateway does.
func (c *Cloud) authenticate(r *request) (*token, error) {
	parts := signedAuthorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if parts == nil {
		return c.keystone.validate(r.Header.Get("X-Auth-Token"))
	}
	key, known := c.cce.keys[parts[1]]
	signedAt, err := time.Parse("20060102T150405Z", r.Header.Get("X-Sdk-Date"))
	if !known || err != nil || c.clock.now.Sub(signedAt).Abs() > 15*time.Minute || !strings.Contains(parts[2], "x-sdk-date") ||
		r.Header.Get("X-Security-Token") != key.securityToken || parts[3] != signature(r, parts[2], key.secret) {
		return nil, errUnauthorized()
	}
	if project := r.Header.Get("X-Project-Id"); project != "" && project != key.user.project.ID {
		return nil, errUnauthorized()
	}
	return &token{user: key.user, project: key.user.project, roles: key.user.roles}, nil
}

func signature(r *request, signedHeaders, secret string) string {
	digest := func(data []byte) string { sum := sha256.Sum256(data); return hex.EncodeToString(sum[:]) }
	var query []string
	for name, values := range r.query {
		for _, value := range values {
			query = append(query, strings.ReplaceAll(url.QueryEscape(name)+"="+url.QueryEscape(value), "+", "%20"))
		}
	}
	slices.Sort(query)
	path := strings.TrimPrefix(r.root, r.origin) + r.URL.EscapedPath() + "/"
	lines := []string{r.Method, path, strings.Join(query, "&")}
	for name := range strings.SplitSeq(signedHeaders, ";") {
		value := r.Header.Get(name)
		if name == "host" {
			value = r.Host
		}
		lines = append(lines, name+":"+value)
	}
	lines = append(lines, "", signedHeaders, digest(r.body))
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("SDK-HMAC-SHA256\n" + r.Header.Get("X-Sdk-Date") + "\n" + digest([]byte(strings.Join(lines, "\n")))))
	return hex.EncodeToString(mac.Sum(nil))
}
