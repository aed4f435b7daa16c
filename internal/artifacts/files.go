// Package artifacts knows where a node's programs and images come from, and reads and
// writes the bundle that carries them across an air gap. docs/artifacts.md has the sources.
package artifacts

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"kubestead/internal/versions"
)

// The names of the files.
const (
	Kubeadm    = "kubeadm"     // a program
	Kubelet    = "kubelet"     // a program
	Kubectl    = "kubectl"     // a program
	Containerd = "containerd"  // a gzipped tar of bin/containerd, bin/containerd-shim-runc-v2 and bin/ctr
	Runc       = "runc"        // a program
	CNIPlugins = "cni-plugins" // a gzipped tar of ./bridge, ./host-local and so on
)

// Architectures returns the processors that every file and image is published for, by Go's names.
func Architectures() []string { return []string{"amd64", "arm64"} }

// File is one download of an upstream release.
type File struct {
	Name    string
	Version string // without a leading "v"
	URL     string
	// ChecksumURL is where the project publishes the file's SHA-256; see ParseChecksum.
	ChecksumURL string
}

// Files returns what a node of the given architecture downloads. With a baseURL,
// https://HOST/PATH becomes baseURL/HOST/PATH.
func Files(c versions.Components, arch, baseURL string) []File {
	prefix := "https://"
	if baseURL != "" {
		prefix = strings.TrimRight(baseURL, "/") + "/"
	}
	kubernetes := func(name string) File {
		url := fmt.Sprintf("%sdl.k8s.io/release/v%s/bin/linux/%s/%s", prefix, c.Kubernetes, arch, name)
		return File{Name: name, Version: c.Kubernetes, URL: url, ChecksumURL: url + ".sha256"}
	}
	github := func(name, repository, version, asset, checksums string) File {
		release := fmt.Sprintf("%sgithub.com/%s/releases/download/v%s/", prefix, repository, version)
		return File{Name: name, Version: version, URL: release + asset, ChecksumURL: release + checksums}
	}
	// containerd's other build is for glibc 2.35 and later, and Rocky 9 has 2.34.
	containerd := fmt.Sprintf("containerd-static-%s-linux-%s.tar.gz", c.Containerd, arch)
	plugins := fmt.Sprintf("cni-plugins-linux-%s-v%s.tgz", arch, c.CNIPlugins)
	return []File{
		kubernetes(Kubeadm),
		kubernetes(Kubelet),
		kubernetes(Kubectl),
		github(Containerd, "containerd/containerd", c.Containerd, containerd, containerd+".sha256sum"),
		github(Runc, "opencontainers/runc", c.Runc, "runc."+arch, "runc.sha256sum"),
		github(CNIPlugins, "containernetworking/plugins", c.CNIPlugins, plugins, plugins+".sha256"),
	}
}

// Asset returns the file's name at its publisher, such as "runc.amd64".
func (f File) Asset() string { return path.Base(f.URL) }

var sha256Hex = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)

// ParseChecksum returns f's SHA-256, in lower-case hex, from the content of f.ChecksumURL.
// That is either a sum alone, or sha256sum's output, which may list other files and be
// wrapped in a PGP signature. The signature is not checked.
func ParseChecksum(list []byte, f File) (string, error) {
	if sum := strings.TrimSpace(string(list)); sha256Hex.MatchString(sum) {
		return strings.ToLower(sum), nil
	}
	for line := range strings.Lines(string(list)) {
		fields := strings.Fields(line)
		if len(fields) == 2 && sha256Hex.MatchString(fields[0]) && strings.TrimPrefix(fields[1], "*") == f.Asset() {
			return strings.ToLower(fields[0]), nil
		}
	}
	return "", fmt.Errorf("%s has no SHA-256 for %s (it begins %.40q); check that the mirror or proxy serves the upstream file unchanged",
		path.Base(f.ChecksumURL), f.Asset(), list)
}
