package artifacts

import (
	"path"
	"strings"

	"kubestead/internal/versions"
)

// The names of the images.
const (
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	Etcd              = "etcd"
	KubeProxy         = "kube-proxy"
	CoreDNS           = "coredns"
	Pause             = "pause"
	Flannel           = "flannel"
	Busybox           = "busybox"
)

// Image is one container image that a cluster runs.
type Image struct {
	Name             string
	Ref              string // such as registry.k8s.io/coredns/coredns:v1.12.1
	ControlPlaneOnly bool
}

// Tag returns the part of Ref after the last colon. kubeadm's configuration must be given
// the tags of Etcd and CoreDNS, because its own defaults change between patch releases.
func (i Image) Tag() string { return i.Ref[strings.LastIndexByte(i.Ref, ':')+1:] }

// kubernetesRegistry is kubeadm's default imageRepository.
const kubernetesRegistry = "registry.k8s.io"

// Images returns every image of a cluster. Under an imageRepository each is
// imageRepository/NAME:TAG, which is how kubeadm names its own, CoreDNS included.
func Images(c versions.Components, imageRepository string) []Image {
	imageRepository = strings.TrimRight(imageRepository, "/")
	image := func(name, upstream, tag string, controlPlaneOnly bool) Image {
		repository := imageRepository
		if repository == "" || repository == kubernetesRegistry {
			repository = upstream
		}
		return Image{Name: name, Ref: path.Join(repository, name) + ":" + tag, ControlPlaneOnly: controlPlaneOnly}
	}
	return []Image{
		image(APIServer, kubernetesRegistry, "v"+c.Kubernetes, true),
		image(ControllerManager, kubernetesRegistry, "v"+c.Kubernetes, true),
		image(Scheduler, kubernetesRegistry, "v"+c.Kubernetes, true),
		image(Etcd, kubernetesRegistry, c.Etcd, true),
		image(KubeProxy, kubernetesRegistry, "v"+c.Kubernetes, false),
		image(CoreDNS, kubernetesRegistry+"/coredns", "v"+c.CoreDNS, false),
		image(Pause, kubernetesRegistry, c.Pause, false),
		image(Flannel, "ghcr.io/flannel-io", "v"+c.Flannel, false),
		image(Busybox, kubernetesRegistry+"/e2e-test-images", c.Busybox, false),
	}
}

// ImageNamed returns the one of Images that has the given name, which must be one of the constants.
func ImageNamed(c versions.Components, imageRepository, name string) Image {
	for _, image := range Images(c, imageRepository) {
		if image.Name == name {
			return image
		}
	}
	panic("artifacts: no image is named " + name)
}
