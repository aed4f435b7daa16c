package api

import (
	"crypto/x509"
	"encoding/pem"
	"net/url"
	"strings"
)

// webURL checks an http or https URL. It never quotes it, since it may hold a password.
func (v *validator) webURL(path, text, example string) (*url.URL, bool) {
	if !v.printable(path, text) {
		return nil, false
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || !isHostPort(u.Host) || strings.ContainsAny(text, "?# \"\\") {
		v.Add(path, "must look like %s", example)
		return nil, false
	}
	return u, true
}

// publicURL is a webURL that holds no login.
func (v *validator) publicURL(path, text, example, remedy string) bool {
	u, ok := v.webURL(path, text, example)
	if ok && u.User != nil {
		v.Add(path, "must not hold a user or password%s", remedy)
		return false
	}
	return ok
}

// certificates checks PEM, which may be left out.
func (v *validator) certificates(path, text string) {
	if text == "" || !v.printable(path, strings.NewReplacer("\n", "", "\r", "", "\t", "").Replace(text)) {
		return
	}
	n := 0
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if n++; block.Type != "CERTIFICATE" {
			v.Add(path, "takes only certificates, and block %d is not one; never put a private key here", n)
			return
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			v.Add(path, "certificate %d cannot be read: %v", n, err)
			return
		}
	}
	if n == 0 || n != strings.Count(text, "-----BEGIN") {
		v.Add(path, "takes whole certificates in PEM, from -----BEGIN CERTIFICATE----- to the end line, not a file's name")
	}
}

func (v *validator) proxy() {
	const example = "http://proxy.example.com:3128"
	p := v.Proxy
	if p.HTTP != "" {
		v.webURL("proxy.http", p.HTTP, example)
	}
	if p.HTTPS != "" {
		v.webURL("proxy.https", p.HTTPS, example)
	}
	if len(p.NoProxy) > 0 && p.HTTP+p.HTTPS == "" {
		v.Add("proxy.noProxy", "has no use without proxy.http or proxy.https")
	}
	for i, entry := range p.NoProxy {
		if entry == "" || strings.Trim(entry, lettersAndDigits+"-_.:/*[]") != "" {
			v.Add(ItemPath("proxy.noProxy", i), "%.80q is not one name, domain, address or CIDR", entry)
		}
	}
}

func (v *validator) registries() {
	for i, r := range v.Registries {
		path := ItemPath("registries", i)
		switch {
		case !v.required(path+".name", r.Name):
		case !isHostPort(r.Name):
			v.Add(path+".name", "must look like registry.example.com:5000, with no scheme or path")
		default:
			v.unique("registry", path+".name", strings.ToLower(r.Name))
		}
		for j, mirror := range r.Mirrors {
			v.publicURL(ItemPath(path+".mirrors", j), mirror, "https://mirror.example.com:5000", "; put them in an entry with the mirror's name")
		}
		v.printable(path+".username", r.Username)
		v.printable(path+".password", r.Password)
		if (r.Username == "") != (r.Password == "") {
			v.Add(path, "takes username and password together")
		}
		v.certificates(path+".ca", r.CA)
		if v.printable(path+".caFile", r.CAFile) && r.CAFile != "" && r.CA != "" {
			v.Add(path+".caFile", "cannot stand beside ca; remove one")
		}
		if v.printable(path+".loginFile", r.LoginFile) && r.LoginFile != "" && r.Username != "" {
			v.Add(path+".loginFile", "cannot stand beside username and password; remove one")
		}
	}
}

func (v *validator) oidc() {
	const path, example = "kubernetes.apiServer.oidc", "https://login.example.com/realm"
	server := v.Kubernetes.APIServer
	o := server.OIDC
	if o == nil {
		return
	}
	if issuer := path + ".issuerURL"; v.required(issuer, o.IssuerURL) && v.publicURL(issuer, o.IssuerURL, example, "") && !strings.HasPrefix(o.IssuerURL, "https://") {
		v.Add(issuer, "must start with https://")
	}
	v.required(path+".clientID", o.ClientID)
	for _, field := range [][3]string{
		{"issuerURL", "", "oidc-issuer-url"}, {"clientID", o.ClientID, "oidc-client-id"},
		{"usernameClaim", o.UsernameClaim, "oidc-username-claim"}, {"usernamePrefix", o.UsernamePrefix, "oidc-username-prefix"},
		{"groupsClaim", o.GroupsClaim, "oidc-groups-claim"}, {"groupsPrefix", o.GroupsPrefix, "oidc-groups-prefix"},
		{"ca", "", "oidc-ca-file"},
	} {
		v.printable(path+"."+field[0], field[1])
		v.unexpanded(path+"."+field[0], field[1], "")
		if _, twice := server.ExtraArgs[field[2]]; twice {
			v.Add(KeyPath("kubernetes.apiServer.extraArgs", field[2]), "is not yours to set beside oidc: use %s.%s", path, field[0])
		}
	}
	for _, address := range [][2]string{{path + ".issuerURL", o.IssuerURL}, {"proxy.http", v.Proxy.HTTP}, {"proxy.https", v.Proxy.HTTPS}} {
		v.unexpanded(address[0], address[1], "; write $ as %24")
	}
	if _, both := server.ExtraArgs["authentication-config"]; both {
		v.Add(path, "cannot stand beside the flag authentication-config; remove one")
	}
	v.certificates(path+".ca", o.CA)
}
