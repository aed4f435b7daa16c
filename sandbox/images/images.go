// Package images builds what the sandbox boots and serves: a bundle, the guests' root
// file systems and a small apt repository. Building needs root; everything is cached.
//
// pieces.go says what is made from what, recipes/ has the shell scripts that do it, and
// site/ has the files that make Debian a cloud image for a container.
package images

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kubestead/internal/versions"
)

// The guest images.
const (
	Bare = "debian-12"      // as bare as a vendor's cloud image
	Kube = "debian-12-kube" // with a node's programs and container images in place
)

// The sources of the bundle.
const (
	Upstream = "upstream" // the product's own `bundle`
	Packages = "packages" // conda-forge, Debian and Go modules
)

// DefaultKubernetes is the newest release that the source Packages need not compile.
var DefaultKubernetes = fmt.Sprint("1.", newestInConda)

// AptHost is the only apt repository that guests know.
const AptHost = "apt.sandbox.test"

// Options says what Prepare builds.
type Options struct {
	CacheDir string
	Source   string // Upstream or Packages
	// Kubernetes lists the versions that get a bundle. Left empty, it is DefaultKubernetes.
	Kubernetes []string
	Progress   io.Writer // gets plain lines, and none when everything is cached; may be nil
}

// Set is everything that a sandbox needs. Its paths are in the cache and must not be written to.
type Set struct {
	// Bundles are in the order of Options.Kubernetes. Kubectl and the image Kube are made from the first.
	Bundles []Bundle
	Kubectl string // alone in its directory
	Apt     string // a directory to serve as http://AptHost/

	images map[string]Image
}

// Bundle is that of one minor release of Kubernetes.
type Bundle struct {
	Minor int
	Path  string
}

// Image returns Bare or Kube.
func (s *Set) Image(name string) (Image, bool) {
	image, ok := s.images[name]
	return image, ok
}

// Image is a guest's root file system. Its /etc/resolv.conf is empty.
type Image struct {
	// Layers are an overlay's lower directories, top first.
	Layers []string

	seed string
}

// Seed fills dir, a new guest's /var/lib/containerd, with the image's container images, if
// it has any. Files are hard links, so dir must be on the cache's file system.
func (i Image) Seed(dir string) error {
	if i.seed == "" {
		return nil
	}
	// containerd changes only its databases in place.
	const script = `cp -al . "$1" && find . -maxdepth 2 -name '*.db' -exec cp -p --parents --remove-destination -t "$1" {} +`
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	command := exec.Command("sh", "-c", script, "seed", dir)
	command.Dir = i.seed
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("linking %s into %s, which must be on the same file system: %w\n%s", i.seed, dir, err, lastLines(output))
	}
	return nil
}

// DefaultCacheDir returns $KUBESTEAD_SANDBOX_CACHE, or else a directory in the user's cache,
// which is /var/cache for one who has no home.
func DefaultCacheDir() string {
	userCache, _ := os.UserCacheDir()
	return cmp.Or(os.Getenv("KUBESTEAD_SANDBOX_CACHE"), filepath.Join(cmp.Or(userCache, "/var/cache"), "kubestead-sandbox"))
}

// Releases looks up Options.Kubernetes in the product's version table.
func Releases(kubernetes []string) (rows []versions.Components, _ error) {
	if len(kubernetes) == 0 {
		kubernetes = []string{DefaultKubernetes}
	}
	for _, version := range kubernetes {
		row, err := versions.For(version)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(rows, func(other versions.Components) bool { return other.Minor() == row.Minor() }) {
			return nil, fmt.Errorf("1.%d is given twice", row.Minor())
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// Prepare builds whatever the cache lacks. Several processes may call it at once.
func Prepare(ctx context.Context, o Options) (*Set, error) {
	dir, err := filepath.Abs(cmp.Or(o.CacheDir, DefaultCacheDir()))
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(dir, `:,\`) {
		return nil, fmt.Errorf("an overlay cannot be mounted from %s; set KUBESTEAD_SANDBOX_CACHE to a path without colons, commas or backslashes", dir)
	}
	c := newCache(dir, o.Progress)
	debian := c.debian()
	rows, err := Releases(o.Kubernetes)
	if err != nil {
		return nil, err
	}
	site, apt := c.site(debian), c.apt(debian)
	var bundles []Bundle
	var kube *piece
	for _, row := range rows {
		bundle, err := c.bundle(o.Source, row, debian)
		if err != nil {
			return nil, err
		}
		bundles = append(bundles, Bundle{row.Minor(), bundle.path(bundleFile)})
		if kube == nil {
			kube = c.kube(debian, site, apt, bundle)
		}
	}
	if err := checkHost(c.missing()); err != nil {
		return nil, err
	}
	if err := c.build(ctx); err != nil {
		return nil, err
	}
	return &Set{
		Bundles: bundles,
		Kubectl: kube.path("bin/kubectl"),
		Apt:     apt.dir,
		images: map[string]Image{
			Bare: {Layers: []string{site.path("root"), debian.path("root")}},
			Kube: {Layers: []string{kube.path("root"), site.path("root"), debian.path("root")}, seed: kube.path("seed")},
		},
	}, nil
}
