package artifacts

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"slices"
	"strings"

	"kubestead/internal/versions"
)

const (
	manifestPath = "manifest.json"
	// BundleFormat changes when an older kubestead could no longer use a new bundle.
	BundleFormat = 1
)

// manifest is the first member of a bundle.
type manifest struct {
	Format        int                 `json:"format"`
	Components    versions.Components `json:"components"`
	Architectures []string            `json:"architectures"`
	// SHA256 has the sum of every other member, by path.
	SHA256 map[string]string `json:"sha256"`
}

func filePath(name, arch string) string  { return arch + "/files/" + name }
func imagePath(name, arch string) string { return arch + "/images/" + name + ".tar" }

// memberPaths returns what a complete bundle holds beside its manifest.
func (m manifest) memberPaths() []string {
	var paths []string
	for _, arch := range m.Architectures {
		for _, file := range Files(m.Components, arch, "") {
			paths = append(paths, filePath(file.Name, arch))
		}
		for _, image := range Images(m.Components, "") {
			paths = append(paths, imagePath(image.Name, arch))
		}
	}
	return paths
}

// Bundle is an open air-gap archive. It is safe for concurrent use.
type Bundle struct {
	Components    versions.Components
	Architectures []string

	file    *os.File
	sums    map[string]string
	members map[string]*io.SectionReader
}

// Open reads a bundle's manifest and checks that no member is missing or cut short.
// It reads no member: each is checked against its sum as it is used.
func Open(path string) (*Bundle, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the bundle: %w", err)
	}
	bundle, err := readBundle(file)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s is not a usable bundle: %w; copy it again, uncompressed, or make one with `kubestead bundle`", path, err)
	}
	return bundle, nil
}

func readBundle(file *os.File) (*Bundle, error) {
	members, err := IndexTar(file)
	if err != nil {
		return nil, err
	}
	if members[manifestPath] == nil {
		return nil, errors.New("it has no " + manifestPath)
	}
	var m manifest
	if err := json.NewDecoder(members[manifestPath]).Decode(&m); err != nil {
		return nil, fmt.Errorf("%s: %w", manifestPath, err)
	}
	if m.Format != BundleFormat {
		return nil, fmt.Errorf("it has format %d, and this release of kubestead reads format %d", m.Format, BundleFormat)
	}
	if _, err := versions.For(m.Components.Kubernetes); err != nil {
		return nil, err
	}
	for _, path := range m.memberPaths() {
		if members[path] == nil || !sha256Hex.MatchString(m.SHA256[path]) {
			return nil, fmt.Errorf("it lacks %s or its sum", path)
		}
	}
	return &Bundle{Components: m.Components, Architectures: m.Architectures, file: file, sums: m.SHA256, members: members}, nil
}

// IndexTar finds the regular files of an uncompressed tar, seeking past their content.
func IndexTar(archive io.ReaderAt) (map[string]*io.SectionReader, error) {
	const unbounded = 1<<63 - 1
	cursor := io.NewSectionReader(archive, 0, unbounded)
	entries := tar.NewReader(cursor)
	members := map[string]*io.SectionReader{}
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return members, nil
		}
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg {
			offset, _ := cursor.Seek(0, io.SeekCurrent) // cannot fail: it does not move
			members[header.Name] = io.NewSectionReader(archive, offset, header.Size)
		}
	}
}

// Close ends every Member's life too.
func (b *Bundle) Close() error { return b.file.Close() }

// File returns a new reader of one of Files, byte for byte as upstream publishes it.
func (b *Bundle) File(name, arch string) (*Member, error) {
	return b.member(filePath(name, arch), arch)
}

// Image returns a new reader of one of Images, as an archive that
// `ctr -n k8s.io images import -` stores under the image's upstream name.
func (b *Bundle) Image(name, arch string) (*Member, error) {
	return b.member(imagePath(name, arch), arch)
}

func (b *Bundle) member(path, arch string) (*Member, error) {
	if !slices.Contains(b.Architectures, arch) {
		return nil, fmt.Errorf("the bundle %s is for %s, not %s; make one that includes %[3]s with `kubestead bundle`",
			b.file.Name(), strings.Join(b.Architectures, " and "), arch)
	}
	content := b.members[path]
	if content == nil {
		return nil, fmt.Errorf("the bundle %s has no %s", b.file.Name(), path)
	}
	return &Member{Size: content.Size(), SHA256: b.sums[path], bundle: b.file.Name(), path: path, content: content, hash: sha256.New()}, nil
}

// Member reads one file or image of a bundle. It needs no closing, and any number of
// them can be read at once, each by one goroutine.
type Member struct {
	Size   int64
	SHA256 string // lower-case hex

	bundle, path string
	content      *io.SectionReader
	offset       int64
	hash         hash.Hash
}

// Read fails in place of returning the last bytes if the content does not have its sum,
// so that a caller who stops at Size sees the failure too.
func (m *Member) Read(p []byte) (int, error) {
	n, err := m.content.ReadAt(p, m.offset)
	m.offset += int64(n)
	m.hash.Write(p[:n])
	if m.offset == m.Size || errors.Is(err, io.EOF) {
		if sum := hex.EncodeToString(m.hash.Sum(nil)); sum != m.SHA256 {
			return 0, fmt.Errorf("the bundle %s is damaged: %s has the SHA-256 %s, not %s; copy it again", m.bundle, m.path, sum, m.SHA256)
		}
	}
	return n, err
}

// Unverified gives random access to the content, which no sum can cover.
func (m *Member) Unverified() *io.SectionReader { return io.NewSectionReader(m.content, 0, m.Size) }
