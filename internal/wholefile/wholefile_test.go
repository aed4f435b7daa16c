package wholefile

import (
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
)

// The socket stands for /dev/null, and the link for /dev/stdout: root may rename a file over both.
func TestOnlyARegularFileIsReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	socket, err := net.Listen("unix", "socket")
	if err := errors.Join(err, os.WriteFile("file", nil, 0o600), os.Symlink("file", "link"), os.Mkdir("directory", 0o700)); err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	for _, path := range []string{"socket", "link", "directory", "-"} {
		err := Write(path, func(io.Writer) error { t.Errorf("%s: the content was asked for", path); return nil })
		if err == nil || !strings.Contains(err.Error(), path+" is not a regular file") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestAFailureLeavesWhatWasThere(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(text string, failure error) error {
		return Write("file", func(w io.Writer) error { _, err := io.WriteString(w, text); return errors.Join(err, failure) })
	}
	if err := write("first", nil); err != nil {
		t.Fatal(err)
	}
	if err := write("half", io.ErrUnexpectedEOF); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	content, _ := os.ReadFile("file")
	if files, _ := os.ReadDir("."); string(content) != "first" || len(files) != 1 {
		t.Errorf("the file has %q, and the directory %v", content, files)
	}
}
