// Package tools carries a separate Go module, which pins the programs that the sandbox's
// `packages` bundle builds from source: containerd, CoreDNS, etcd and the add-ons. They share
// one set of dependencies, so that gRPC and client-go compile once.
//
// A directory that holds a go.mod cannot be embedded, so the module's files are named
// tools.mod and tools.sum. docs/artifacts.md says how to change a version.
package tools

import (
	"embed"
	"io/fs"
	"regexp"
)

// The modules whose programs are built.
const (
	Containerd = "github.com/containerd/containerd/v2"
	CoreDNS    = "github.com/coredns/coredns"
	Etcd       = "go.etcd.io/etcd/server/v3"
	Flannel    = "github.com/flannel-io/flannel"

	CloudProvider = "k8s.io/cloud-provider-openstack"
	KubeRouter    = "github.com/cloudnativelabs/kube-router/v2"
	MetalLB       = "go.universe.tf/metallb"
)

//go:embed all:_module
var files embed.FS

//go:embed _module/tools.mod
var modFile string

// Module returns the module's files.
func Module() fs.FS {
	module, _ := fs.Sub(files, "_module") // fails only on a malformed name
	return module
}

// Version returns the pinned version of one of the modules above, without its "v".
func Version(module string) string {
	return regexp.MustCompile(`(?m)^\t` + regexp.QuoteMeta(module) + ` v(\S+)`).FindStringSubmatch(modFile)[1]
}
