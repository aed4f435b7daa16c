package api

import "strings"

// ServiceLoadBalancer gives Services of type LoadBalancer their addresses.
type ServiceLoadBalancer struct {
	// Type is fixed at creation. Default: metallb with addressPools; else octavia where the cloud has
	// it and cloudProvider is openstack; else none.
	Type ServiceBalancer `json:"type,omitempty"`
	// AddressPools are MetalLB's.
	AddressPools []AddressPool `json:"addressPools,omitempty"`
}

// ServiceBalancer is what stands behind a Service's address.
type ServiceBalancer string

// The kinds of balancer for Services.
const (
	ServicesOctavia ServiceBalancer = "octavia"
	ServicesMetalLB ServiceBalancer = "metallb"
	ServicesNone    ServiceBalancer = "none"
)

// AddressPool is a set of addresses on the nodes' network.
type AddressPool struct {
	Name string `json:"name"`
	// Addresses are single ones, CIDRs, or ranges as FIRST-LAST.
	Addresses []string `json:"addresses"`
	// AvoidBuggyIPs leaves out those that end in .0 or .255.
	AvoidBuggyIPs bool `json:"avoidBuggyIPs,omitempty"`
	// ManualAssign gives them only to Services that ask for them.
	ManualAssign bool `json:"manualAssign,omitempty"`
}

// Addons are more things to install. What is taken out of the file is removed from the cluster.
type Addons struct {
	// Manifests are YAML files, relative to this one.
	Manifests []string `json:"manifests,omitempty"`
	Helm      []Chart  `json:"helm,omitempty"`
}

// Chart is a Helm chart to install.
type Chart struct {
	// Name is the release's.
	Name string `json:"name"`
	// Chart is a directory or an archive relative to this file, an oci:// reference, or a name in repository.
	Chart string `json:"chart"`
	// Repository is a chart repository's URL.
	Repository string `json:"repository,omitempty"`
	Version    string `json:"version,omitempty"`
	// Namespace is made if need be. Default: default.
	Namespace string `json:"namespace,omitempty"`
	// Values are passed to the chart as they are.
	Values map[string]any `json:"values,omitempty"`
}

// IsLocal reports whether the chart is a directory or an archive on this machine.
func (c Chart) IsLocal() bool { return c.Repository == "" && !strings.Contains(c.Chart, "://") }
