package api

import "slices"

// Proxy is how the nodes reach the world outside.
type Proxy struct {
	// HTTP is the proxy's URL for plain requests.
	HTTP string `json:"http,omitempty"`
	// HTTPS is the proxy's URL for TLS.
	HTTPS string `json:"https,omitempty"`
	// NoProxy are names, domains and ranges to reach directly. The cluster's own are added.
	NoProxy []string `json:"noProxy,omitempty"`
}

// NoProxy is proxy.noProxy with what is the cluster's own, and then more. It has
// ranges and not nodes, so that adding a node restarts nothing on the others.
func (s *Spec) NoProxy(more ...string) []string {
	direct := []string{"localhost", "127.0.0.1", "::1", "169.254.169.254", ".svc", ".cluster.local"}
	for _, r := range slices.Concat(s.Network.Machines, s.Network.Pods, s.Network.Services) {
		direct = append(direct, r.String())
	}
	for _, a := range s.API.Addresses {
		direct = append(direct, a.String())
	}
	if s.API.Hostname != "" {
		direct = append(direct, s.API.Hostname)
	}
	return slices.Concat(s.Proxy.NoProxy, direct, more)
}

// Set reports whether there is a proxy.
func (p Proxy) Set() bool { return p.HTTP != "" || p.HTTPS != "" }
