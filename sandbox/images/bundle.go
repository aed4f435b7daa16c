package images

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"kubestead/internal/artifacts"
	"kubestead/internal/versions"
	"kubestead/sandbox/tools"
)

// packagesComponents changes a row of the version table to what a `packages` bundle has, but for Debian's
// runc and CNI plugins, which are known only once they are downloaded. Pause and Busybox, which are Debian's
// busybox, and the CSI attacher and registrar keep the table's tags, since they are not of any release.
func packagesComponents(c versions.Components, etcdFrom tools.Module) versions.Components {
	c.Etcd = etcdFrom.Version(tools.Etcd) + "-0"
	c.Flannel, c.KubeRouter = tools.Recent.Version(tools.Flannel), tools.Recent.Version(tools.KubeRouter)
	for dependency, version := range map[string]*string{
		tools.CoreDNS: &c.CoreDNS, tools.Containerd: &c.Containerd, tools.MetalLB: &c.MetalLB,
		tools.CloudProvider: &c.CloudProvider, tools.CSIProvisioner: &c.CSIProvisioner, tools.CSIResizer: &c.CSIResizer,
	} {
		*version = tools.Shared.Version(dependency)
	}
	return c
}

// writeBundle packs what recipes/members.sh left in the directory members.
func writeBundle(output, members string, c versions.Components) error {
	for name, version := range map[string]*string{artifacts.Runc: &c.Runc, artifacts.CNIPlugins: &c.CNIPlugins} {
		text, err := os.ReadFile(filepath.Join(members, "versions", name))
		if err != nil {
			return err
		}
		*version = strings.TrimSpace(string(text))
	}
	writer, err := artifacts.NewWriter(output, c, []string{runtime.GOARCH})
	if err != nil {
		return err
	}
	defer writer.Close()
	for _, file := range artifacts.Files(c, runtime.GOARCH, "") {
		_, err := writer.AddFile(file.Name, runtime.GOARCH, func(out io.Writer) error {
			content, err := os.Open(filepath.Join(members, "files", file.Name))
			if err != nil {
				return err
			}
			defer content.Close()
			_, err = io.Copy(out, content)
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, image := range artifacts.Images(c, "") {
		content, err := containerImage(image.Name, filepath.Join(members, "layers", image.Name+".tar"))
		if err != nil {
			return err
		}
		if err := writer.AddImage(image.Name, runtime.GOARCH, content); err != nil {
			return err
		}
	}
	return writer.Commit()
}

// containerImage has one layer, uncompressed, because guests have more disk than CPU.
func containerImage(name, layerPath string) (v1.Image, error) {
	layer, err := os.ReadFile(layerPath)
	if err != nil {
		return nil, err
	}
	config := v1.Config{Env: []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}}
	switch name {
	case artifacts.CoreDNS:
		config.Entrypoint = []string{"/coredns"}
	case artifacts.Flannel:
		config.Entrypoint = []string{"/opt/bin/flanneld"}
	case artifacts.KubeRouter, artifacts.Traefik:
		config.Entrypoint = []string{"/usr/local/bin/" + name}
	case artifacts.MetalLBController, artifacts.MetalLBSpeaker,
		artifacts.CSIProvisioner, artifacts.CSIAttacher, artifacts.CSIResizer, artifacts.CSIRegistrar:
		config.Entrypoint = []string{"/" + name}
	case artifacts.Pause:
		config.Entrypoint = []string{"/bin/busybox", "sleep", "2147483647"}
		config.User = "65535:65535"
	case artifacts.Busybox:
		config.Cmd = []string{"sh"}
	}
	image, err := mutate.ConfigFile(
		mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON),
		&v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: config, RootFS: v1.RootFS{Type: "layers"}})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, static.NewLayer(layer, types.OCIUncompressedLayer))
}
