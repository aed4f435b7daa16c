package api

import (
	"encoding/base64"
	"net/url"
)

// Secrets lists the passwords that the file holds, in each form in which a log might repeat them.
func (s *Spec) Secrets() []string {
	var secrets []string
	add := func(user, password string) {
		if password != "" {
			secrets = append(secrets, password, url.QueryEscape(password), base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
		}
	}
	for _, r := range s.Registries {
		add(r.Username, r.Password)
	}
	for _, proxy := range []string{s.Proxy.HTTP, s.Proxy.HTTPS} {
		if u, err := url.Parse(proxy); err == nil {
			password, _ := u.User.Password()
			add(u.User.Username(), password)
		}
	}
	return secrets
}
