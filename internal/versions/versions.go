// Package versions says which release of each component goes with a Kubernetes release.
package versions

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Components is one cluster's set of releases. No version has a leading "v".
// Etcd and Busybox are image tags, which end in a revision: "3.6.5-0".
type Components struct {
	Kubernetes string `json:"kubernetes"`
	Etcd       string `json:"etcd"`
	CoreDNS    string `json:"coreDNS"`
	Pause      string `json:"pause"`
	Containerd string `json:"containerd"`
	Runc       string `json:"runc"`
	CNIPlugins string `json:"cniPlugins"`
	Flannel    string `json:"flannel"`
	Busybox    string `json:"busybox"`

	// The rest are add-ons. One is empty where a bundle was made without it.

	// CloudProvider is the release of both OpenStack's cloud controller and Cinder's CSI plugin.
	CloudProvider  string `json:"cloudProvider,omitempty"`
	CSIProvisioner string `json:"csiProvisioner,omitempty"`
	CSIAttacher    string `json:"csiAttacher,omitempty"`
	CSIResizer     string `json:"csiResizer,omitempty"`
	CSIRegistrar   string `json:"csiRegistrar,omitempty"`
	KubeRouter     string `json:"kubeRouter,omitempty"`
	MetalLB        string `json:"metalLB,omitempty"`
	Traefik        string `json:"traefik,omitempty"`
}

// table has one row for each supported minor release, oldest first. Etcd, CoreDNS and Pause are
// kubeadm's defaults. docs/artifacts.md gives the source of each column.
func table() []Components {
	row := func(kubernetes, etcd, coreDNS, pause, containerd, runc, cloudProvider string) Components {
		return Components{
			Kubernetes: kubernetes, Etcd: etcd, CoreDNS: coreDNS, Pause: pause,
			Containerd: containerd, Runc: runc, CNIPlugins: "1.9.1", Flannel: "0.29.0", Busybox: "1.37.0-1",
			CloudProvider: cloudProvider, CSIProvisioner: "5.3.0", CSIAttacher: "4.10.0", CSIResizer: "1.14.0", CSIRegistrar: "2.15.0",
			KubeRouter: "2.12.1", MetalLB: "0.15.2", Traefik: "3.6.12",
		}
	}
	return []Components{
		row("1.33.4", "3.5.24-0", "1.12.0", "3.10", "2.2.10", "1.3.6", "1.33.1"),
		row("1.34.3", "3.6.5-0", "1.12.1", "3.10.1", "2.2.10", "1.3.6", "1.34.1"),
		row("1.35.12", "3.6.6-0", "1.13.1", "3.10.1", "2.3.9", "1.4.5", "1.35.0"),
		row("1.36.8", "3.6.8-0", "1.14.2", "3.10.2", "2.3.9", "1.4.5", "1.36.0"),
		row("1.37.3", "3.7.0-0", "1.14.6", "3.10.2", "2.3.9", "1.4.5", "1.36.0"),
		row("1.38.0", "3.7.3-0", "1.15.0", "3.10.2", "2.3.9", "1.4.5", "1.36.0"),
	}
}

// Newest returns the newest supported release, which is the default.
func Newest() Components {
	rows := table()
	return rows[len(rows)-1]
}

var syntax = regexp.MustCompile(`^v?(\d+\.\d+)(\.(?:0|[1-9]\d*))?$`)

// For returns the components for a Kubernetes version such as "1.34", "1.34.3" or "v1.34.3".
// Without a patch number it picks the table's; any other patch of a supported minor release
// gets the same companions.
func For(version string) (Components, error) {
	match := syntax.FindStringSubmatch(version)
	if match == nil {
		return Components{}, fmt.Errorf("%q is not a Kubernetes version; write it like %s or %s", version, Newest().series(), Newest().Kubernetes)
	}
	series, patch := match[1], match[2]
	var supported []string
	for _, row := range table() {
		if row.series() == series {
			if patch != "" {
				row.Kubernetes = series + patch
			}
			return row, nil
		}
		supported = append(supported, row.series())
	}
	return Components{}, fmt.Errorf("this release of kubestead does not support Kubernetes %s; use one of %s", series, strings.Join(supported, ", "))
}

// Minor returns 34 for Kubernetes 1.34.3, and 0 if c holds no version.
func (c Components) Minor() int {
	_, minor, _ := strings.Cut(c.series(), ".")
	n, _ := strconv.Atoi(minor)
	return n
}

// series returns "1.34" for Kubernetes 1.34.3.
func (c Components) series() string {
	if match := syntax.FindStringSubmatch(c.Kubernetes); match != nil {
		return match[1]
	}
	return ""
}
