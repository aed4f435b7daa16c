package api

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Registry says how to pull from one image registry.
type Registry struct {
	// Name is the registry's host, with any port, as in image names: docker.io, say.
	Name string `json:"name"`
	// Mirrors are URLs that are tried first. One with a path, such as https://host/v2/project, is used as it is.
	// A mirror's own login or CA goes in an entry with its name.
	Mirrors  []string `json:"mirrors,omitempty"`
	Username string   `json:"username,omitempty"`
	Password string   `json:"password,omitempty"`
	// CA is the registry's, in PEM.
	CA string `json:"ca,omitempty"`
	// CAFile is a file that holds ca.
	CAFile string `json:"caFile,omitempty"`
	// LoginFile is a config.json, as written by docker login, that holds username and password.
	LoginFile string `json:"loginFile,omitempty"`
}

// TakeCA replaces CAFile with its content.
func (r *Registry) TakeCA(content []byte) error {
	if CheckCertificates(string(content)) != nil {
		return fmt.Errorf("%q must hold whole certificates in PEM, and nothing else", r.CAFile)
	}
	r.CA, r.CAFile = string(content), ""
	return nil
}

// TakeLogin replaces LoginFile with this registry's login in its content. Errors never quote that.
func (r *Registry) TakeLogin(content []byte) error {
	var config struct {
		Auths map[string]struct{ Auth, Username, Password string }
	}
	if json.Unmarshal(content, &config) != nil {
		return fmt.Errorf("%q is not a config.json as docker login writes it", r.LoginFile)
	}
	for _, key := range slices.Sorted(maps.Keys(config.Auths)) {
		// A key is a host, perhaps with a scheme and a path. Docker Hub's has another name.
		host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://"), "/")
		if !strings.EqualFold(host, r.Name) && (host != "index.docker.io" || r.Name != "docker.io") {
			continue
		}
		login := config.Auths[key]
		if joined, err := base64.StdEncoding.DecodeString(login.Auth); err == nil && len(joined) > 0 {
			login.Username, login.Password, _ = strings.Cut(string(joined), ":")
		}
		if login.Username != "" && login.Password != "" {
			r.Username, r.Password, r.LoginFile = login.Username, login.Password, ""
			return nil
		}
	}
	return fmt.Errorf("%q holds no user and password for %s; a credential helper's are not read", r.LoginFile, r.Name)
}
