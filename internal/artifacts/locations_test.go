package artifacts

import (
	"slices"
	"strings"
	"testing"

	"kubestead/internal/versions"
)

// example is fixed, so that these tests outlive a change to the version table.
func example() versions.Components {
	return versions.Components{
		Kubernetes: "1.34.3", Etcd: "3.6.5-0", CoreDNS: "1.12.1", Pause: "3.10.1",
		Containerd: "2.2.10", Runc: "1.3.6", CNIPlugins: "1.9.1", Flannel: "0.27.4", Busybox: "1.37.0-1",
	}
}

func TestFiles(t *testing.T) {
	want := []string{
		"dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubeadm",
		"dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubeadm.sha256",
		"dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubelet",
		"dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubelet.sha256",
		"dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubectl",
		"dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubectl.sha256",
		"github.com/containerd/containerd/releases/download/v2.2.10/containerd-static-2.2.10-linux-arm64.tar.gz",
		"github.com/containerd/containerd/releases/download/v2.2.10/containerd-static-2.2.10-linux-arm64.tar.gz.sha256sum",
		"github.com/opencontainers/runc/releases/download/v1.3.6/runc.arm64",
		"github.com/opencontainers/runc/releases/download/v1.3.6/runc.sha256sum",
		"github.com/containernetworking/plugins/releases/download/v1.9.1/cni-plugins-linux-arm64-v1.9.1.tgz",
		"github.com/containernetworking/plugins/releases/download/v1.9.1/cni-plugins-linux-arm64-v1.9.1.tgz.sha256",
	}
	for baseURL, prefix := range map[string]string{
		"":                      "https://",
		"http://m.test:81/k8s":  "http://m.test:81/k8s/",
		"https://m.test/a%20b/": "https://m.test/a%20b/",
	} {
		for i, file := range Files(example(), "arm64", baseURL) {
			if file.URL != prefix+want[2*i] || file.ChecksumURL != prefix+want[2*i+1] {
				t.Errorf("under %q: got %+v, want %q", baseURL, file, want[2*i:2*i+2])
			}
		}
	}
}

// The first seven of each list are what `kubeadm config images list` 1.34.3 prints.
func TestImages(t *testing.T) {
	upstream := `registry.k8s.io/kube-apiserver:v1.34.3 registry.k8s.io/kube-controller-manager:v1.34.3
		registry.k8s.io/kube-scheduler:v1.34.3 registry.k8s.io/etcd:3.6.5-0 registry.k8s.io/kube-proxy:v1.34.3
		registry.k8s.io/coredns/coredns:v1.12.1 registry.k8s.io/pause:3.10.1
		ghcr.io/flannel-io/flannel:v0.27.4 registry.k8s.io/e2e-test-images/busybox:1.37.0-1`
	mirrored := `r.test:5000/m/kube-apiserver:v1.34.3 r.test:5000/m/kube-controller-manager:v1.34.3
		r.test:5000/m/kube-scheduler:v1.34.3 r.test:5000/m/etcd:3.6.5-0 r.test:5000/m/kube-proxy:v1.34.3
		r.test:5000/m/coredns:v1.12.1 r.test:5000/m/pause:3.10.1
		r.test:5000/m/flannel:v0.27.4 r.test:5000/m/busybox:1.37.0-1`
	for repository, want := range map[string]string{"": upstream, "registry.k8s.io": upstream, "r.test:5000/m": mirrored} {
		var refs, controlPlane []string
		for _, image := range Images(example(), repository) {
			refs = append(refs, image.Ref)
			if image.ControlPlaneOnly {
				controlPlane = append(controlPlane, image.Name)
			}
		}
		if !slices.Equal(refs, strings.Fields(want)) || !slices.Equal(controlPlane, []string{APIServer, ControllerManager, Scheduler, Etcd}) {
			t.Errorf("under %q: got %q, of which %q are for the control plane", repository, refs, controlPlane)
		}
		if tag := ImageNamed(example(), repository, Etcd).Tag(); tag != "3.6.5-0" {
			t.Errorf("under %q: etcd's tag is %q", repository, tag)
		}
	}
}

func TestTheNewestHasEveryAddon(t *testing.T) {
	var repositories []string
	for _, image := range Images(versions.Newest(), "") {
		if image.Optional {
			repositories = append(repositories, strings.TrimSuffix(image.Ref, ":"+image.Tag()))
		}
	}
	want := `registry.k8s.io/provider-os/openstack-cloud-controller-manager registry.k8s.io/provider-os/cinder-csi-plugin
		registry.k8s.io/sig-storage/csi-provisioner registry.k8s.io/sig-storage/csi-attacher registry.k8s.io/sig-storage/csi-resizer
		registry.k8s.io/sig-storage/csi-node-driver-registrar docker.io/cloudnativelabs/kube-router
		quay.io/metallb/controller quay.io/metallb/speaker docker.io/library/traefik`
	if !slices.Equal(repositories, strings.Fields(want)) {
		t.Errorf("got %q", repositories)
	}
}

func TestParseChecksum(t *testing.T) {
	sum, other := strings.Repeat("ab", 32), strings.Repeat("12", 32)
	file := File{URL: "https://m.test/runc.amd64", ChecksumURL: "https://m.test/runc.sha256sum"}
	for list, want := range map[string]string{
		sum:                         sum,
		strings.ToUpper(sum) + "\n": sum,
		sum + "  runc.amd64\n":      sum,
		sum + " *runc.amd64\r\n":    sum,
		"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n" + other + "  runc.amd64.asc\n" + sum + "  runc.amd64\n" +
			other + "  runc.arm64\n-----BEGIN PGP SIGNATURE-----\n\n" + other + "\n-----END PGP SIGNATURE-----\n": sum,
		"":                           "",
		"<html>Please log in</html>": "",
		other + "  runc.arm64\n":     "",
		sum[2:] + "  runc.amd64\n":   "",
		sum + sum:                    "",
	} {
		if got, err := ParseChecksum([]byte(list), file); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", list, got, err, want)
		}
	}
}
