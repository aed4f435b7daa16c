package mirror

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"kubestead/internal/artifacts"
	"kubestead/internal/versions"
)

// addImages serves the pull half of the OCI distribution API.
func (r routes) addImages(bundle *artifacts.Bundle, c versions.Components) error {
	for _, imageRepository := range []string{"", ImageRepository} {
		for _, image := range artifacts.Images(c, imageRepository) {
			if !artifacts.HasImage(bundle.Components, image.Name) {
				continue
			}
			contents, err := repositoryContents(bundle, image)
			if err != nil {
				return fmt.Errorf("reading the bundle's image %s: %w", image.Name, err)
			}
			host, repository, _ := strings.Cut(strings.TrimSuffix(image.Ref, ":"+image.Tag()), "/")
			hosts := []string{host}
			if host == "docker.io" { // which containerd and go-containerregistry each know by another name
				hosts = []string{"registry-1.docker.io", "index.docker.io"}
			}
			for _, host := range hosts {
				r[host+"/v2/"] = resource{content: text("{}"), mediaType: "application/json"}
				for path, content := range contents {
					r[host+"/v2/"+repository+"/"+path] = content
				}
			}
		}
	}
	return nil
}

// repositoryContents returns an image's manifests and blobs by their path in a repository.
// As upstream, its tag names an index of platforms.
func repositoryContents(bundle *artifacts.Bundle, image artifacts.Image) (map[string]resource, error) {
	contents := map[string]resource{}
	index := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex}
	for _, arch := range bundle.Architectures {
		manifest, blobs, err := readArchive(bundle, image.Name, arch)
		if err != nil {
			return nil, err
		}
		maps.Copy(contents, blobs)
		served := blobs["blobs/"+manifest.Digest.String()]
		served.mediaType = string(manifest.MediaType)
		contents["manifests/"+manifest.Digest.String()] = served
		manifest.Annotations, manifest.Platform = nil, &v1.Platform{OS: "linux", Architecture: arch}
		index.Manifests = append(index.Manifests, manifest)
	}
	encoded, err := json.Marshal(index)
	if err != nil {
		return nil, err
	}
	digest, _, err := v1.SHA256(text(string(encoded)))
	if err != nil {
		return nil, err
	}
	served := resource{content: text(string(encoded)), mediaType: string(index.MediaType), digest: digest.String()}
	contents["manifests/"+image.Tag()], contents["manifests/"+served.digest] = served, served
	return contents, nil
}

// readArchive finds the one manifest of an image's archive, and its blobs by their path in a repository.
func readArchive(bundle *artifacts.Bundle, name, arch string) (v1.Descriptor, map[string]resource, error) {
	member, err := bundle.Image(name, arch)
	if err != nil {
		return v1.Descriptor{}, nil, err
	}
	entries, err := artifacts.IndexTar(member.Unverified()) // clients check digests
	if err != nil {
		return v1.Descriptor{}, nil, err
	}
	index, err := v1.ParseIndexManifest(entries["index.json"])
	if err != nil {
		return v1.Descriptor{}, nil, err
	}
	blobs := map[string]resource{}
	for path, content := range entries {
		if sum, ok := strings.CutPrefix(path, "blobs/sha256/"); ok {
			blobs["blobs/sha256:"+sum] = resource{content: content, mediaType: octetStream, digest: "sha256:" + sum}
		}
	}
	return index.Manifests[0], blobs, nil
}
