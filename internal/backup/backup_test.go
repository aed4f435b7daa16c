package backup_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"kubestead/internal/backup"
	"kubestead/internal/facts"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var contents = backup.Contents{
	Format: 1, Cluster: "demo", Taken: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC), Record: facts.Record{UID: "abc", Served: true},
	Spec: []byte("{}"), Secrets: map[string]string{"ca.key": "the key\n", "etcd/ca.crt": "a certificate\n"},
}

const data = "etcd's data"

func sending(text string, failure error) backup.Snapshotter {
	return func(open func(int64) (io.Writer, error)) error {
		w, err := open(int64(len(data)))
		if err == nil {
			_, err = io.WriteString(w, text)
		}
		return errors.Join(err, failure)
	}
}

func checkWhole(t *testing.T, path string, identities ...age.Identity) {
	t.Helper()
	b, err := backup.Open(path, identities)
	must(t, err)
	snapshot, err := b.Snapshot()
	must(t, err)
	defer snapshot.Close()
	got, err := io.ReadAll(snapshot)
	if err != nil || string(got) != data || !reflect.DeepEqual(b.Contents, contents) {
		t.Fatalf("got %q and %+v (%v)", got, b.Contents, err)
	}
}

func TestBackup(t *testing.T) {
	identity, err := age.GenerateHybridIdentity()
	must(t, err)
	to, err := backup.ParseRecipients(identity.Recipient().String())
	must(t, err)
	path := filepath.Join(t.TempDir(), "demo.age")
	must(t, backup.Write(path, to, contents, sending(data, nil)))
	if info, _ := os.Stat(path); info.Mode() != 0o600 {
		t.Errorf("its mode is %v", info.Mode())
	}

	for _, broken := range []backup.Snapshotter{sending(data[:3], nil), sending(data, errors.New("the connection broke"))} {
		if backup.Write(path, to, contents, broken) == nil {
			t.Error("a broken snapshot was saved")
		}
	}
	checkWhole(t, path, identity)
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("left %v", files)
	}

	stranger, _ := age.GenerateHybridIdentity()
	if _, err := backup.Open(path, []age.Identity{stranger}); err == nil || !strings.Contains(err.Error(), "not encrypted to this identity") {
		t.Errorf("with another key: %v", err)
	}
	whole, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, whole[:len(whole)-1], 0o600))
	if _, err := backup.Open(path, []age.Identity{identity}); err == nil {
		t.Error("a file that was cut short opened")
	}
}

// The fixture was written by the first release, and every later one must open it.
func TestFormat1StillOpens(t *testing.T) {
	identities, err := backup.ReadIdentities("testdata/identity.txt", nil)
	must(t, err)
	checkWhole(t, "testdata/format-1.age", identities...)
}

func TestAPrivateKeyIsNoRecipientAndIsNotShown(t *testing.T) {
	if _, err := backup.ParseRecipients("testdata/identity.txt"); err == nil || strings.Contains(err.Error(), "AGE-SECRET") {
		t.Fatalf("got %v", err)
	}
}
