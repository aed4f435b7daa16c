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
	"strings"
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

// AptHost is the only apt repository that guests know.
const AptHost = "apt.sandbox.test"

// Options says what Prepare builds.
type Options struct {
	CacheDir string
	Source   string    // Upstream or Packages
	Progress io.Writer // gets plain lines, and none when everything is cached; may be nil
}

// Set is everything that a sandbox needs. Its paths are in the cache and must not be written to.
type Set struct {
	Bundle  string
	Kubectl string // alone in its directory
	Apt     string // a directory to serve as http://AptHost/

	images map[string]Image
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
	var bundle *piece
	switch o.Source {
	case Upstream:
		bundle = c.upstreamBundle()
	case Packages:
		bundle = c.packagesBundle(debian)
	default:
		return nil, fmt.Errorf("there is no source %q; use %s or %s", o.Source, Upstream, Packages)
	}
	site, apt := c.site(debian), c.apt(debian)
	kube := c.kube(debian, site, apt, bundle)
	if err := checkHost(c.missing()); err != nil {
		return nil, err
	}
	if err := c.build(ctx); err != nil {
		return nil, err
	}
	return &Set{
		Bundle:  bundle.path(bundleFile),
		Kubectl: kube.path("bin/kubectl"),
		Apt:     apt.dir,
		images: map[string]Image{
			Bare: {Layers: []string{site.path("root"), debian.path("root")}},
			Kube: {Layers: []string{kube.path("root"), site.path("root"), debian.path("root")}, seed: kube.path("seed")},
		},
	}, nil
}
