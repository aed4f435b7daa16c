package artifacts

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"kubestead/internal/versions"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is a file server and a registry that hold every artifact for both architectures.
// Each file, and the layer of each image, is "NAME for ARCH".
type site struct {
	options BuildOptions
	// bodies overrides the registry too. A nil body is a 404.
	bodies map[string][]byte
}

func contentOf(name, arch string) []byte { return []byte(name + " for " + arch) }

func imageOf(name, arch string) v1.Image {
	image := must(mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: arch}))
	return must(mutate.AppendLayers(image, static.NewLayer(contentOf(name, arch), types.OCIUncompressedLayer)))
}

func newSite(t *testing.T) *site { return newSiteFor(t, example()) }

func newSiteFor(t *testing.T, c versions.Components) *site {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	s := &site{bodies: map[string][]byte{}}
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, ok := s.bodies[r.URL.Path]; {
		case !ok:
			images.ServeHTTP(w, r)
		case body == nil:
			http.NotFound(w, r)
		default:
			if strings.HasSuffix(r.URL.Path, "gz") { // as some mirrors label them
				w.Header().Set("Content-Encoding", "gzip")
			}
			_, _ = w.Write(body)
		}
	}))
	t.Cleanup(server.Close)
	s.options = BuildOptions{
		Components: c, Architectures: Architectures(), Output: filepath.Join(t.TempDir(), "bundle.tar"),
		BaseURL: "http://user:secret@" + server.Listener.Addr().String(), ImageRepository: server.Listener.Addr().String() + "/mirror",
	}
	for _, arch := range Architectures() {
		for _, file := range Files(c, arch, "/") {
			s.bodies[file.URL] = contentOf(file.Name, arch)
			s.bodies[file.ChecksumURL] = fmt.Appendf(s.bodies[file.ChecksumURL], "%x  %s\n", sha256.Sum256(s.bodies[file.URL]), file.Asset())
		}
	}
	for _, image := range Images(c, s.options.ImageRepository) {
		var index v1.ImageIndex = empty.Index
		for _, arch := range Architectures() {
			index = mutate.AppendManifests(index, mutate.IndexAddendum{
				Add: imageOf(image.Name, arch), Platform: &v1.Platform{OS: "linux", Architecture: arch},
			})
		}
		s.push(t, image.Name, index)
	}
	return s
}

func (s *site) push(t *testing.T, image string, content remote.Taggable) {
	ref := must(name.ParseReference(ImageNamed(s.options.Components, s.options.ImageRepository, image).Ref))
	if err := remote.Push(ref, content); err != nil {
		t.Fatal(err)
	}
}

func (s *site) build(t *testing.T) []byte {
	if err := Build(t.Context(), s.options); err != nil {
		t.Fatal(err)
	}
	return must(os.ReadFile(s.options.Output))
}

func TestBuild(t *testing.T) {
	s := newSite(t)
	reported := map[string]int{}
	s.options.Progress = func(name string) { reported[name]++ }
	first := s.build(t)
	if len(reported) != 30 || reported["kubelet (arm64)"] != 1 {
		t.Errorf("progress: %v", reported)
	}
	s.options.Architectures = []string{"arm64", "amd64", "arm64"}
	if !bytes.Equal(first, s.build(t)) {
		t.Error("the same artifacts gave another bundle")
	}

	bundle := must(Open(s.options.Output))
	defer bundle.Close()
	if bundle.Components != example() || fmt.Sprint(bundle.Architectures) != "[amd64 arm64]" {
		t.Errorf("the bundle has %+v for %v", bundle.Components, bundle.Architectures)
	}
	var readers sync.WaitGroup
	for _, arch := range Architectures() {
		for _, file := range Files(example(), arch, "") {
			for range 3 {
				readers.Go(func() {
					member, want := must(bundle.File(file.Name, arch)), contentOf(file.Name, arch)
					got, err := io.ReadAll(member)
					if err != nil || !bytes.Equal(got, want) || member.Size != int64(len(want)) || member.SHA256 != fmt.Sprintf("%x", sha256.Sum256(want)) {
						t.Errorf("%s: read %q, %v from %+v", want, got, err, member)
					}
				})
			}
		}
		for _, image := range Images(example(), "") {
			checkImageArchive(t, must(bundle.Image(image.Name, arch)), image, arch)
		}
	}
	readers.Wait()
}

func TestABundleHasTheAddonsImages(t *testing.T) {
	c := example()
	c.CloudProvider, c.Traefik = "1.34.1", "3.6.12"
	s := newSiteFor(t, c)
	s.build(t)
	bundle := must(Open(s.options.Output))
	defer bundle.Close()
	for _, name := range []string{CloudController, CinderPlugin, Traefik} {
		checkImageArchive(t, must(bundle.Image(name, "arm64")), ImageNamed(c, "", name), "arm64")
	}
	if _, err := bundle.Image(KubeRouter, "arm64"); err == nil || HasImage(bundle.Components, KubeRouter) {
		t.Errorf("an image without a version is in the bundle: %v", err)
	}
}

// checkImageArchive reads the archive as an OCI layout, with another implementation.
func checkImageArchive(t *testing.T, archive io.Reader, image Image, arch string) {
	dir := t.TempDir()
	for path, content := range must(IndexTar(bytes.NewReader(must(io.ReadAll(archive))))) {
		path = filepath.Join(dir, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, must(io.ReadAll(content)), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	index := must(layout.ImageIndexFromPath(dir))
	entry := must(index.IndexManifest()).Manifests[0]
	if entry.Annotations["io.containerd.image.name"] != image.Ref || entry.Digest != must(imageOf(image.Name, arch).Digest()) {
		t.Errorf("%s (%s): the index has %+v", image.Ref, arch, entry)
	}
	stored := must(index.Image(entry.Digest))
	layer := must(must(stored.Layers())[0].Compressed())
	defer layer.Close()
	if got := must(io.ReadAll(layer)); !bytes.Equal(got, contentOf(image.Name, arch)) || must(stored.ConfigFile()).Architecture != arch {
		t.Errorf("%s (%s) holds %q", image.Ref, arch, got)
	}
}

func TestBuildFailsAndKeepsTheOldBundle(t *testing.T) {
	const kubelet = "/dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubelet"
	for want, spoil := range map[string]func(*testing.T, *site){
		"kubelet (arm64): kubelet has the SHA-256": func(_ *testing.T, s *site) { s.bodies[kubelet] = []byte("something else") },
		"kubelet answered 404":                     func(_ *testing.T, s *site) { s.bodies[kubelet] = nil },
		"kubelet.sha256 answered 404":              func(_ *testing.T, s *site) { s.bodies[kubelet+".sha256"] = nil },
		"has no SHA-256 for kubelet":               func(_ *testing.T, s *site) { s.bodies[kubelet+".sha256"] = []byte("<html>") },
		"error verifying sha256 checksum": func(_ *testing.T, s *site) {
			layer := contentOf(Etcd, "amd64")
			s.bodies[fmt.Sprintf("/v2/mirror/etcd/blobs/sha256:%x", sha256.Sum256(layer))] = bytes.ToUpper(layer)
		},
		"the registry has it only for amd64": func(t *testing.T, s *site) { s.push(t, Pause, imageOf(Pause, "amd64")) },
		"/mirror/flannel:v0.0.1":             func(_ *testing.T, s *site) { s.options.Components.Flannel = "0.0.1" },
		`"x86_64" is not supported`:          func(_ *testing.T, s *site) { s.options.Architectures = []string{"x86_64"} },
		"needs an architecture":              func(_ *testing.T, s *site) { s.options.Architectures = nil },
		"not a regular file":                 func(_ *testing.T, s *site) { s.options.Output = filepath.Dir(s.options.Output) },
	} {
		t.Run(want, func(t *testing.T) {
			s := newSite(t)
			output := s.options.Output
			if err := os.WriteFile(output, []byte("old"), 0o644); err != nil {
				t.Fatal(err)
			}
			spoil(t, s)
			if err := Build(t.Context(), s.options); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
				t.Errorf("got %v", err)
			}
			if left := must(os.ReadDir(filepath.Dir(output))); len(left) != 1 || string(must(os.ReadFile(output))) != "old" {
				t.Errorf("the old bundle was changed, or something was left: %v", left)
			}
		})
	}
}

func TestBuildStopsWhenCancelled(t *testing.T) {
	s := newSite(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.options.Progress = func(string) { cancel() }
	err := Build(ctx, s.options)
	if left := must(os.ReadDir(filepath.Dir(s.options.Output))); !errors.Is(err, context.Canceled) || len(left) != 0 {
		t.Errorf("got %v, and left %v", err, left)
	}
}

func TestDamagedBundles(t *testing.T) {
	s := newSite(t)
	s.options.Architectures = []string{"amd64"}
	good := s.build(t)
	open := func(content []byte) (*Bundle, error) {
		path := filepath.Join(t.TempDir(), "bundle.tar")
		if err := os.WriteFile(path, content, 0o644); err != nil {
			t.Fatal(err)
		}
		return Open(path)
	}
	replace := func(from, to string) []byte { return bytes.Replace(good, []byte(from), []byte(to), 1) }

	for want, content := range map[string][]byte{
		"it has no manifest.json":         nil,
		"invalid tar header":              bytes.Repeat([]byte("text"), 500),
		"unexpected EOF":                  good[:len(good)-1100],
		"it has format 2":                 replace(`"format": 1`, `"format": 2`),
		"does not support Kubernetes 1.9": replace(`"1.34.3"`, `"1.9.30"`),
		"it lacks amd64/files/runc":       without(good, "amd64/files/runc"),
	} {
		if _, err := open(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	bundle := must(open(replace("runc for amd64", "runc for amd65")))
	defer bundle.Close()
	member := must(bundle.File(Runc, "amd64"))
	if _, err := io.CopyN(io.Discard, member, member.Size); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("reading a changed file up to its size: %v", err)
	}
	if _, err := bundle.Image(Pause, "arm64"); err == nil || !strings.Contains(err.Error(), "is for amd64, not arm64") {
		t.Errorf("asking for another architecture: %v", err)
	}
}

func without(bundle []byte, path string) []byte {
	members := must(IndexTar(bytes.NewReader(bundle)))
	delete(members, path)
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for name, content := range members {
		must(0, addEntry(archive, name, content.Size(), content))
	}
	must(0, archive.Close())
	return out.Bytes()
}
