package mirror

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"kubestead/internal/artifacts"
	"kubestead/internal/versions"
	"kubestead/sandbox/images"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bundled differs from the version table, as a `packages` bundle does.
func bundled() versions.Components {
	c := versions.Newest()
	c.Runc, c.Etcd = "1.1.5", "3.6.17-0"
	return c
}

// newSet also returns each image's digest by "NAME ARCH", which is each file's content too.
func newSet(t *testing.T, c versions.Components) (*images.Set, map[string]v1.Hash) {
	set := &images.Set{Bundles: []images.Bundle{{Path: filepath.Join(t.TempDir(), "bundle.tar")}}, Apt: t.TempDir()}
	must(0, os.WriteFile(filepath.Join(set.Apt, "Packages"), []byte("Package: keepalived"), 0o644))
	writer := must(artifacts.NewWriter(set.Bundles[0].Path, c, artifacts.Architectures()))
	defer writer.Close()
	digests := map[string]v1.Hash{}
	for _, arch := range artifacts.Architectures() {
		for _, file := range artifacts.Files(c, arch, "") {
			must(writer.AddFile(file.Name, arch, func(w io.Writer) error {
				_, err := io.WriteString(w, file.Name+" "+arch)
				return err
			}))
		}
		for _, image := range artifacts.Images(c, "") {
			content := must(random.Image(64, 2))
			must(0, writer.AddImage(image.Name, arch, content))
			digests[image.Name+" "+arch] = must(content.Digest())
		}
	}
	must(0, writer.Commit())
	return set, digests
}

// serve returns a client that finds the mirror's hosts on loopback, and no other host at all.
func serve(t *testing.T, m *Mirror, trusted []byte) *http.Client {
	listeners := map[string]net.Listener{"80": must(net.Listen("tcp", "127.0.0.1:0")), "443": must(net.Listen("tcp", "127.0.0.1:0"))}
	stopped := make(chan error)
	go func() { stopped <- m.Serve(t.Context(), listeners["80"], listeners["443"]) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Errorf("Serve: %v", err)
		}
	})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(trusted)
	return &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots},
		DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
			host, port, _ := net.SplitHostPort(address)
			if !slices.Contains(m.Hosts(), host) {
				return nil, fmt.Errorf("%s is not among the mirror's hosts", host)
			}
			return net.Dial("tcp", listeners[port].Addr().String())
		},
	}}
}

func call(t *testing.T, client *http.Client, method, url string) (int, string) {
	t.Helper()
	response, err := client.Do(must(http.NewRequest(method, url, nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestEveryArtifactIsServedUnderEveryName(t *testing.T) {
	set, digests := newSet(t, bundled())
	m := must(New(set))
	client := serve(t, m, m.CACert())
	for _, c := range []versions.Components{bundled(), versions.Newest()} {
		for _, arch := range artifacts.Architectures() {
			for _, file := range slices.Concat(artifacts.Files(c, arch, ""), artifacts.Files(c, arch, BaseURL)) {
				_, content := call(t, client, http.MethodGet, file.URL)
				_, list := call(t, client, http.MethodGet, file.ChecksumURL)
				sum, err := artifacts.ParseChecksum([]byte(list), file)
				if content != file.Name+" "+arch || sum != fmt.Sprintf("%x", sha256.Sum256([]byte(content))) {
					t.Errorf("%s: got %q with the sum %q, %v", file.URL, content, sum, err)
				}
			}
			for _, image := range slices.Concat(artifacts.Images(c, ""), artifacts.Images(c, ImageRepository)) {
				pulled := must(remote.Image(must(name.ParseReference(image.Ref)),
					remote.WithTransport(client.Transport), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch})))
				if err := validate.Image(pulled); err != nil || must(pulled.Digest()) != digests[image.Name+" "+arch] {
					t.Errorf("%s (%s): got %s, %v", image.Ref, arch, must(pulled.Digest()), err)
				}
			}
		}
	}
}

func TestAnswers(t *testing.T) {
	set, _ := newSet(t, bundled())
	m := must(New(set))
	client := serve(t, m, m.CACert())
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	kubelet := "dl.k8s.io/release/v" + bundled().Kubernetes + "/bin/linux/amd64/kubelet"
	const runc = "github.com/opencontainers/runc/releases/download/v1.1.5/"
	for _, test := range []struct {
		method, url string
		status      int
		prefix      string
	}{
		{"GET", "http://apt.sandbox.test/./Packages", 200, "Package: keepalived"},
		{"GET", "https://" + kubelet + ".sha256", 200, fmt.Sprintf("%x", sha256.Sum256([]byte("kubelet amd64")))},
		{"GET", BaseURL + "/" + runc + "runc.sha256sum", 200, "-----BEGIN PGP SIGNED MESSAGE-----"},
		{"GET", "https://" + runc + "runc.amd64", 302, ""},
		{"GET", "http://" + kubelet, 404, ""},
		{"GET", "https://dl.k8s.io/release/v1.0.0/bin/linux/amd64/kubelet", 404, ""},
		{"HEAD", "https://registry.k8s.io/v2/pause/manifests/" + bundled().Pause, 200, ""},
		{"HEAD", "https://ghcr.io/v2/pause/manifests/" + bundled().Pause, 404, ""},
		{"HEAD", "https://registry.k8s.io/v2/pause/manifests/latest", 404, ""},
		{"POST", "https://registry.k8s.io/v2/pause/blobs/uploads/", 405, ""},
	} {
		if status, body := call(t, client, test.method, test.url); status != test.status || !strings.HasPrefix(body, test.prefix) {
			t.Errorf("%+v: got %d, %q", test, status, body)
		}
	}
}

func TestEveryBundleIsServedAndTheFirstComesFirst(t *testing.T) {
	older := must(versions.For("1.33"))
	set, first := newSet(t, older)
	more, second := newSet(t, bundled())
	set.Bundles = append(set.Bundles, more.Bundles...)
	m := must(New(set))
	transport := remote.WithTransport(serve(t, m, m.CACert()).Transport)
	for ref, want := range map[string]v1.Hash{
		artifacts.ImageNamed(older, "", artifacts.KubeProxy).Ref:     first["kube-proxy amd64"],
		artifacts.ImageNamed(bundled(), "", artifacts.KubeProxy).Ref: second["kube-proxy amd64"],
		artifacts.ImageNamed(bundled(), "", artifacts.Busybox).Ref:   first["busybox amd64"],
	} {
		if got := must(must(remote.Image(must(name.ParseReference(ref)), transport)).Digest()); got != want {
			t.Errorf("%s: got %s, want %s", ref, got, want)
		}
	}
}

func TestEachMirrorHasItsOwnCA(t *testing.T) {
	set, _ := newSet(t, bundled())
	other := must(New(set))
	defer other.close()
	response, err := serve(t, must(New(set)), other.CACert()).Get("https://registry.k8s.io/v2/")
	if err == nil {
		response.Body.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "unknown authority") {
		t.Errorf("got %v", err)
	}
}
