// Package backup reads and writes the one file that holds a whole cluster: a
// gzipped tar archive inside age, which `age -d FILE | tar xz` also opens.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"filippo.io/age"

	"kubestead/internal/facts"
	"kubestead/internal/wholefile"
)

// Format is the version of the layout. Later releases must go on reading it.
const Format = 1

// The archive's members, in their order.
const (
	manifestMember = "backup.json"
	specMember     = "cluster.json"
	secretsPrefix  = "pki/"
	snapshotMember = "etcd.db"

	largestSmallMember = 16 << 20
)

// Contents are all of a backup but etcd's snapshot.
type Contents struct {
	Format  int          `json:"format"`
	Cluster string       `json:"cluster"`
	Taken   time.Time    `json:"taken"`
	Record  facts.Record `json:"record"`
	// Spec is the cluster's file, as JSON.
	Spec []byte `json:"-"`
	// Secrets are the CAs and the encryption key, by file name.
	Secrets map[string]string `json:"-"`
}

// Snapshotter sends etcd's snapshot to the writer that open gives for its size.
type Snapshotter func(open func(size int64) (io.Writer, error)) error

// Write makes the file whole or not at all, so a failure never costs the backup that was there.
func Write(path string, to []age.Recipient, contents Contents, snapshot Snapshotter) error {
	return wholefile.Write(path, func(w io.Writer) error { return write(w, to, contents, snapshot) })
}

func write(w io.Writer, to []age.Recipient, contents Contents, snapshot Snapshotter) error {
	sealed, err := age.Encrypt(w, to...)
	if err != nil {
		return err
	}
	packed, _ := gzip.NewWriterLevel(sealed, gzip.BestSpeed) // the level is valid
	archive := tar.NewWriter(packed)
	begin := func(name string, size int64) (io.Writer, error) {
		return archive, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: size, ModTime: contents.Taken})
	}
	contents.Format = Format
	manifest, err := json.MarshalIndent(contents, "", "  ")
	if err != nil {
		return err
	}
	members := [][2]string{{manifestMember, string(manifest)}, {specMember, string(contents.Spec)}}
	for _, name := range slices.Sorted(maps.Keys(contents.Secrets)) {
		members = append(members, [2]string{secretsPrefix + name, contents.Secrets[name]})
	}
	for _, member := range members {
		if _, err := begin(member[0], int64(len(member[1]))); err != nil {
			return err
		}
		if _, err := io.WriteString(archive, member[1]); err != nil {
			return err
		}
	}
	if err := snapshot(func(size int64) (io.Writer, error) { return begin(snapshotMember, size) }); err != nil {
		return err
	}
	return errors.Join(archive.Close(), packed.Close(), sealed.Close())
}

// Backup is a file that has been found whole.
type Backup struct {
	Contents
	path       string
	identities []age.Identity
}

// Open reads the file to its end, so that damage shows before anything is stopped for it.
func Open(path string, identities []age.Identity) (*Backup, error) {
	b := &Backup{path: path, identities: identities}
	contents, snapshot, err := b.read()
	if err == nil {
		defer snapshot.Close()
		b.Contents = contents
		_, err = io.Copy(io.Discard, io.MultiReader(snapshot, snapshot.rest))
	}
	if _, wrongKey := errors.AsType[*age.NoIdentityMatchError](err); wrongKey {
		return nil, fmt.Errorf("%s was not encrypted to this identity", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s cannot be read as a backup: %w", path, err)
	}
	return b, nil
}

// Snapshot reads etcd's.
func (b *Backup) Snapshot() (io.ReadCloser, error) {
	_, snapshot, err := b.read()
	return snapshot, err
}

type snapshotReader struct {
	io.Reader
	io.Closer
	// rest is what follows the archive, whose end proves that nothing was cut off.
	rest io.Reader
}

func (b *Backup) read() (contents Contents, _ *snapshotReader, err error) {
	file, err := os.Open(b.path)
	if err != nil {
		return contents, nil, err
	}
	defer func() {
		if err != nil {
			_ = file.Close()
		}
	}()
	packed, err := age.Decrypt(file, b.identities...)
	if err != nil {
		return contents, nil, err
	}
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return contents, nil, err
	}
	contents.Secrets = map[string]string{}
	for archive := tar.NewReader(unpacked); ; {
		header, err := archive.Next()
		if err != nil {
			return contents, nil, fmt.Errorf("looking for %s: %w", snapshotMember, err)
		}
		if header.Name == snapshotMember && contents.Format == Format {
			return contents, &snapshotReader{archive, file, unpacked}, nil
		}
		text, err := io.ReadAll(io.LimitReader(archive, largestSmallMember))
		if err == nil {
			err = contents.take(header.Name, text)
		}
		if err != nil {
			return contents, nil, err
		}
	}
}

func (c *Contents) take(member string, text []byte) error {
	switch secret, isSecret := strings.CutPrefix(member, secretsPrefix); {
	case member == manifestMember:
		if err := json.Unmarshal(text, c); err != nil || c.Format == Format {
			return err
		}
		return fmt.Errorf("it has format %d, and this release reads format %d; use a newer kubestead", c.Format, Format)
	case member == specMember:
		c.Spec = text
	case isSecret:
		c.Secrets[secret] = string(text)
	}
	return nil
}
