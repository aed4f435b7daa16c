package artifacts

import (
	"archive/tar"
	"bytes"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// containerdName is the annotation by which containerd names an imported image.
const containerdName = "io.containerd.image.name"

// writeImageArchive writes an OCI image layout as a tar. Unlike Docker's archive format it
// keeps the manifest's bytes, so the image has the digest that its registry gave it.
func writeImageArchive(out io.Writer, ref string, image v1.Image) error {
	descriptor, err := partial.Descriptor(image)
	if err != nil {
		return err
	}
	index := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{{
		MediaType: descriptor.MediaType, Digest: descriptor.Digest, Size: descriptor.Size,
		Annotations: map[string]string{containerdName: ref},
	}}}
	archive := tar.NewWriter(out)
	if err := addJSON(archive, "oci-layout", map[string]string{"imageLayoutVersion": "1.0.0"}); err != nil {
		return err
	}
	if err := addJSON(archive, "index.json", index); err != nil {
		return err
	}
	for _, read := range []func() ([]byte, error){image.RawManifest, image.RawConfigFile} {
		data, err := read()
		if err != nil {
			return err
		}
		digest, size, err := v1.SHA256(bytes.NewReader(data))
		if err != nil {
			return err
		}
		if err := addEntry(archive, blobPath(digest), size, bytes.NewReader(data)); err != nil {
			return err
		}
	}
	layers, err := image.Layers()
	if err != nil {
		return err
	}
	for _, layer := range layers {
		if err := addLayer(archive, layer); err != nil {
			return err
		}
	}
	return archive.Close()
}

// addLayer relies on a remote layer's reader, which fails at its end on a wrong digest.
func addLayer(archive *tar.Writer, layer v1.Layer) error {
	descriptor, err := partial.Descriptor(layer)
	if err != nil {
		return err
	}
	content, err := layer.Compressed()
	if err != nil {
		return err
	}
	defer content.Close()
	return addEntry(archive, blobPath(descriptor.Digest), descriptor.Size, content)
}

func blobPath(digest v1.Hash) string { return "blobs/" + digest.Algorithm + "/" + digest.Hex }
