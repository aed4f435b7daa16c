package artifacts

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"kubestead/internal/versions"
	"kubestead/internal/wholefile"
)

// Writer makes a bundle. Members can be added concurrently; they wait in a directory
// beside the output, which appears only when Commit succeeds.
type Writer struct {
	output, staging string

	mu       sync.Mutex
	manifest manifest
}

// NewWriter starts a bundle. The caller must Close it.
func NewWriter(output string, c versions.Components, architectures []string) (*Writer, error) {
	if err := wholefile.Check(output); err != nil {
		return nil, fmt.Errorf("cannot write the bundle: %w", err)
	}
	staging, err := os.MkdirTemp(filepath.Dir(output), "."+filepath.Base(output)+".partial-")
	if err != nil {
		return nil, fmt.Errorf("cannot write the bundle to %s: %w", output, err)
	}
	m := manifest{Format: BundleFormat, Components: c, Architectures: architectures, SHA256: map[string]string{}}
	return &Writer{output: output, staging: staging, manifest: m}, nil
}

// Close removes the staged members.
func (w *Writer) Close() error { return os.RemoveAll(w.staging) }

// AddFile stores what write produces as one of Files, and returns its SHA-256.
func (w *Writer) AddFile(name, arch string, write func(io.Writer) error) (string, error) {
	return w.stage(filePath(name, arch), write)
}

// AddImage stores content as one of Images, under that image's upstream name.
func (w *Writer) AddImage(name, arch string, content v1.Image) error {
	ref := ImageNamed(w.manifest.Components, "", name).Ref
	_, err := w.stage(imagePath(name, arch), func(out io.Writer) error { return writeImageArchive(out, ref, content) })
	return err
}

func (w *Writer) stage(path string, write func(io.Writer) error) (string, error) {
	staged := filepath.Join(w.staging, path)
	if err := os.MkdirAll(filepath.Dir(staged), 0o700); err != nil {
		return "", err
	}
	file, err := os.Create(staged)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	if err := errors.Join(write(io.MultiWriter(file, hash)), file.Close()); err != nil {
		return "", err
	}
	sum := hex.EncodeToString(hash.Sum(nil))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.manifest.SHA256[path] = sum
	return sum, nil
}

// Commit writes the bundle, once every file and image of every architecture has been added.
// The same members always give the same bytes.
func (w *Writer) Commit() error {
	file, err := os.Create(filepath.Join(w.staging, "bundle.tar"))
	if err != nil {
		return err
	}
	if err := errors.Join(w.writeTar(file), file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("writing the bundle %s: %w", w.output, err)
	}
	return os.Rename(file.Name(), w.output)
}

func (w *Writer) writeTar(out io.Writer) error {
	archive := tar.NewWriter(out)
	if err := addJSON(archive, manifestPath, w.manifest); err != nil {
		return err
	}
	for _, path := range w.manifest.memberPaths() {
		if w.manifest.SHA256[path] == "" {
			return fmt.Errorf("%s was not added", path)
		}
		if err := w.moveInto(archive, path); err != nil {
			return err
		}
	}
	return archive.Close()
}

// moveInto deletes each member once it is copied, so that the disk never holds the bundle twice.
func (w *Writer) moveInto(archive *tar.Writer, path string) error {
	file, err := os.Open(filepath.Join(w.staging, path))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return errors.Join(addEntry(archive, path, info.Size(), file), os.Remove(file.Name()))
}

func addEntry(archive *tar.Writer, path string, size int64, content io.Reader) error {
	if err := archive.WriteHeader(&tar.Header{Name: path, Size: size, Mode: 0o644}); err != nil {
		return err
	}
	_, err := io.Copy(archive, content)
	return err
}

func addJSON(archive *tar.Writer, path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return addEntry(archive, path, int64(len(data)), bytes.NewReader(data))
}
