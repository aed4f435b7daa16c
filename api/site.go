package api

// Proxy is how the nodes reach the world outside.
type Proxy struct {
	// HTTP is the proxy's URL for plain requests.
	HTTP string `json:"http,omitempty"`
	// HTTPS is the proxy's URL for TLS.
	HTTPS string `json:"https,omitempty"`
	// NoProxy are names, domains and ranges to reach directly. The cluster's own are added.
	NoProxy []string `json:"noProxy,omitempty"`
}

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
