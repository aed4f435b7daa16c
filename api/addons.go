package api

import "strings"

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
