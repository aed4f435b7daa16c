package artifacts

import (
	"path"
	"slices"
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

	CloudController   = "openstack-cloud-controller-manager"
	CinderPlugin      = "cinder-csi-plugin"
	CSIProvisioner    = "csi-provisioner"
	CSIAttacher       = "csi-attacher"
	CSIResizer        = "csi-resizer"
	CSIRegistrar      = "csi-node-driver-registrar"
	KubeRouter        = "kube-router"
	MetalLBController = "controller"
	MetalLBSpeaker    = "speaker"
	Traefik           = "traefik"
)

// Image is one container image that a cluster runs.
type Image struct {
	Name             string
	Ref              string // such as registry.k8s.io/coredns/coredns:v1.12.1
	ControlPlaneOnly bool
	// Optional marks an add-on's image. Nodes get it only if the cluster has that add-on, and a bundle may lack it.
	Optional bool
}

// Tag returns the part of Ref after the last colon. kubeadm's configuration must be given
// the tags of Etcd and CoreDNS, because its own defaults change between patch releases.
func (i Image) Tag() string { return i.Ref[strings.LastIndexByte(i.Ref, ':')+1:] }

// kubernetesRegistry is kubeadm's default imageRepository.
const kubernetesRegistry = "registry.k8s.io"

// Images returns every image that c has a release of. Under an imageRepository each is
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
	images := []Image{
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
	optional := func(name, upstream, version string, controlPlaneOnly bool) {
		if version != "" {
			i := image(name, upstream, "v"+version, controlPlaneOnly)
			i.Optional = true
			images = append(images, i)
		}
	}
	optional(CloudController, kubernetesRegistry+"/provider-os", c.CloudProvider, true)
	optional(CinderPlugin, kubernetesRegistry+"/provider-os", c.CloudProvider, false)
	optional(CSIProvisioner, kubernetesRegistry+"/sig-storage", c.CSIProvisioner, true)
	optional(CSIAttacher, kubernetesRegistry+"/sig-storage", c.CSIAttacher, true)
	optional(CSIResizer, kubernetesRegistry+"/sig-storage", c.CSIResizer, true)
	optional(CSIRegistrar, kubernetesRegistry+"/sig-storage", c.CSIRegistrar, false)
	optional(KubeRouter, "docker.io/cloudnativelabs", c.KubeRouter, false)
	optional(MetalLBController, "quay.io/metallb", c.MetalLB, false)
	optional(MetalLBSpeaker, "quay.io/metallb", c.MetalLB, false)
	optional(Traefik, "docker.io/library", c.Traefik, false)
	return images
}

// HasImage reports whether c has a release of the image, as it has of all but the Optional ones.
func HasImage(c versions.Components, name string) bool {
	return slices.ContainsFunc(Images(c, ""), func(i Image) bool { return i.Name == name })
}

// ImageNamed returns the one of Images that has the given name, which must be among them.
func ImageNamed(c versions.Components, imageRepository, name string) Image {
	for _, image := range Images(c, imageRepository) {
		if image.Name == name {
			return image
		}
	}
	panic("artifacts: no image is named " + name)
}
