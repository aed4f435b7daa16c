// Package tools carries the separate Go modules that pin the programs which the sandbox's
// `packages` bundles build from source.
//
// A directory that holds a go.mod cannot be embedded, so a module's files are named
// tools.mod and tools.sum. docs/artifacts.md says how to change a version.
package tools

import (
	"embed"
	"io/fs"
	"regexp"
)

// Module is a directory of _modules.
type Module string

const (
	// Shared has containerd, CoreDNS, etcd and the add-ons, so that gRPC and client-go compile once.
	Shared Module = "shared"
	// Recent has flannel, kube-router and the CSI registrar, which need a newer client-go than the rest.
	Recent Module = "recent"
	// Newest has a release of Kubernetes that conda-forge lacks, and the etcd that goes with it.
	Newest Module = "kubernetes"
)

// The dependencies whose versions go into bundles.
const (
	Containerd = "github.com/containerd/containerd/v2"
	CoreDNS    = "github.com/coredns/coredns"
	Etcd       = "go.etcd.io/etcd/server/v3"
	Flannel    = "github.com/flannel-io/flannel"
	Kubernetes = "k8s.io/kubernetes"

	CloudProvider  = "k8s.io/cloud-provider-openstack"
	CSIProvisioner = "github.com/kubernetes-csi/external-provisioner/v5"
	CSIResizer     = "github.com/kubernetes-csi/external-resizer"
	KubeRouter     = "github.com/cloudnativelabs/kube-router/v2"
	MetalLB        = "go.universe.tf/metallb"
)

//go:embed all:_modules
var files embed.FS

// Files returns the module's files.
func (m Module) Files() fs.FS {
	module, _ := fs.Sub(files, "_modules/"+string(m)) // fails only on a malformed name
	return module
}

// Version returns the pinned version of one of the module's dependencies, without its "v".
func (m Module) Version(dependency string) string {
	modFile, _ := fs.ReadFile(m.Files(), "tools.mod") // every module has one
	return string(regexp.MustCompile(`(?m)^(?:\t|require )` + regexp.QuoteMeta(dependency) + ` v(\S+)`).FindSubmatch(modFile)[1])
}
