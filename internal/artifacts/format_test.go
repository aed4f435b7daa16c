package artifacts

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// The fixture was written by the first release, with a few words for each program, and every later one must open it.
// A new image therefore cannot simply be required of all bundles.
func TestFormat1StillOpens(t *testing.T) {
	packed := must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("testdata/format-1.tar.gz")))))
	path := filepath.Join(t.TempDir(), "bundle.tar")
	must(0, os.WriteFile(path, must(io.ReadAll(packed)), 0o600))
	bundle, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer bundle.Close()
	if got := must(io.ReadAll(must(bundle.File(Kubelet, "amd64")))); string(got) != "kubelet for amd64" || bundle.Components.Kubernetes != "1.34.3" {
		t.Errorf("got %q of %+v", got, bundle.Components)
	}
	if image := must(io.ReadAll(must(bundle.Image(Pause, "amd64")))); !bytes.Contains(image, []byte("pause for amd64")) {
		t.Error("the image of pause lacks its layer")
	}
}
