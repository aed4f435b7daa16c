package images

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"kubestead/internal/artifacts"
	"kubestead/internal/versions"
	"kubestead/sandbox/tools"
)

const (
	bundleFile = "bundle.tar"
	// newestInConda is the last minor release of Kubernetes that conda-forge is known to have.
	newestInConda = 34
)

func (c *cache) debian() *piece {
	return c.add(recipe{name: "debian"}.piece("Debian 12",
		program{"mmdebstrap", "mmdebstrap"},
		program{"/usr/share/keyrings/debian-archive-keyring.gpg", "debian-archive-keyring"}))
}

func (c *cache) apt(debian *piece) *piece {
	return c.add(recipe{name: "apt", from: []*piece{debian}}.piece("the apt repository"))
}

func (c *cache) site(debian *piece) *piece {
	files, _ := fs.Sub(sources, "site") // fails only on a malformed name
	return c.add(recipe{name: "site", from: []*piece{debian}, env: []string{"APT_HOST=" + AptHost}, files: files}.piece("the image " + Bare))
}

func (c *cache) bundle(source string, components versions.Components, debian *piece) (*piece, error) {
	switch source {
	case Upstream:
		return c.upstreamBundle(components), nil
	case Packages:
		return c.packagesBundle(components, debian)
	}
	return nil, fmt.Errorf("there is no source %q; use %s or %s", source, Upstream, Packages)
}

func (c *cache) upstreamBundle(components versions.Components) *piece {
	return c.add(piece{
		name: "bundle", title: "the bundle of " + components.Kubernetes + " from upstream releases",
		inputs: []string{Upstream, layout(components)},
		fill: func(ctx context.Context, dir, _ string) error {
			return artifacts.Build(ctx, artifacts.BuildOptions{
				Components: components, Architectures: []string{runtime.GOARCH}, Output: filepath.Join(dir, bundleFile),
				Progress: func(name string) { c.progress.Printf("Downloaded %s", name) },
			})
		},
	})
}

func (c *cache) packagesBundle(row versions.Components, debian *piece) (*piece, error) {
	stamp := []string{"KUBERNETES_VERSION=" + row.Kubernetes}
	var kubernetes piece
	etcdModule, etcdPiece := tools.Shared, "TOOLS"
	switch pinned := tools.Newest.Version(tools.Kubernetes); {
	case row.Minor() <= newestInConda:
		kubernetes = recipe{name: "kubernetes", env: stamp}.piece("Kubernetes "+row.Kubernetes+" from conda-forge", program{name: "micromamba"})
	case row.Kubernetes == pinned:
		kubernetes = recipe{name: "newest", files: tools.Newest.Files(), env: stamp}.piece("Kubernetes "+pinned+" from source", program{name: "go"})
		kubernetes.name, etcdModule, etcdPiece = "kubernetes", tools.Newest, "KUBERNETES"
	default:
		return nil, fmt.Errorf("the source %s has Kubernetes up to 1.%d, and %s; for %s use the source %s", Packages, newestInConda, pinned, row.Kubernetes, Upstream)
	}
	components := packagesComponents(row, etcdModule)
	traefik := c.add(recipe{name: "traefik", env: []string{"TRAEFIK_VERSION=" + components.Traefik}}.
		piece("Traefik from conda-forge", program{name: "micromamba"}, program{"strip", "binutils"}))
	stamps := []string{"CONTAINERD_VERSION=" + components.Containerd, "CLOUD_PROVIDER_VERSION=" + components.CloudProvider}
	cgo := []program{{name: "go"}, {"gcc", "gcc"}, {"/usr/include/stdio.h", "libc6-dev"}}
	programs := c.add(recipe{name: "tools", files: tools.Shared.Files(), env: stamps}.
		piece("containerd, etcd, CoreDNS and the add-ons from source", cgo...))
	recent := c.add(recipe{name: "recent", files: tools.Recent.Files(), env: []string{"FLANNEL_VERSION=" + components.Flannel}}.
		piece("flannel, kube-router and the CSI registrar from source", cgo...))

	members := recipe{name: "members", from: []*piece{debian, c.add(kubernetes), traefik, programs, recent}, env: []string{"ETCD_FROM=" + etcdPiece}}
	bundle := members.piece("the bundle of " + row.Kubernetes + " from packages")
	bundle.name = "bundle"
	bundle.inputs = append(bundle.inputs, source("bundle.go"), layout(components))
	bundle.fill = func(ctx context.Context, dir, scratch string) error {
		if err := members.run(ctx, dir, scratch); err != nil {
			return err
		}
		return writeBundle(filepath.Join(dir, bundleFile), filepath.Join(scratch, "members"), components)
	}
	return c.add(bundle), nil
}

// layout is what the product expects of a bundle.
func layout(c versions.Components) string {
	return fmt.Sprint(artifacts.BundleFormat, artifacts.Files(c, runtime.GOARCH, ""), artifacts.Images(c, ""))
}

func (c *cache) kube(debian, site, apt, bundle *piece) *piece {
	install := recipe{name: "kube", from: []*piece{debian, site, apt, bundle}}
	kube := install.piece("the image " + Kube)
	kube.fill = func(ctx context.Context, dir, scratch string) error {
		if err := unpackBundle(bundle.path(bundleFile), filepath.Join(scratch, "members")); err != nil {
			return err
		}
		return install.run(ctx, dir, scratch)
	}
	return c.add(kube)
}

// unpackBundle writes dir/files/NAME and dir/images/NAME.
func unpackBundle(path, dir string) error {
	bundle, err := artifacts.Open(path)
	if err != nil {
		return err
	}
	defer bundle.Close()
	unpack := func(kind, name string, open func(name, arch string) (*artifacts.Member, error)) error {
		member, err := open(name, runtime.GOARCH)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Join(dir, kind), 0o755); err != nil {
			return err
		}
		file, err := os.Create(filepath.Join(dir, kind, name))
		if err != nil {
			return err
		}
		_, err = io.Copy(file, member)
		return errors.Join(err, file.Close())
	}
	for _, file := range artifacts.Files(bundle.Components, runtime.GOARCH, "") {
		err = errors.Join(err, unpack("files", file.Name, bundle.File))
	}
	for _, image := range artifacts.Images(bundle.Components, "") {
		err = errors.Join(err, unpack("images", image.Name, bundle.Image))
	}
	return err
}
