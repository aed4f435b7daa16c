package host

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func runHere(t *testing.T, s *Script) string {
	t.Helper()
	shell := exec.Command("sh", "-s")
	shell.Stdin = strings.NewReader(prelude + s.String())
	out, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestTextStaysText(t *testing.T) {
	dir := t.TempDir()
	for _, text := range []string{"", "plain", "a b", "it's", `"$(id)"`, "`id`", `back\slash\n`, "two\nlines\n\n", "%s %n", "-n", "a=b", "*", "~", "é€", "}\nexit 1"} {
		file := File{Path: filepath.Join(dir, "a dir", "it's"), Mode: 0o600, Content: text}
		printed := runHere(t, new(Script).Set("v", text).Shell(`printf '%s|' "$v"`).Command("printf", "%s", text).Write(file))
		written, err := os.ReadFile(file.Path)
		if printed != text+"|"+text || string(written) != text || err != nil {
			t.Errorf("%q was printed as %q and written as %q (%v)", text, printed, written, err)
		}
	}
}

func TestWriteTellsWhetherAFileChanged(t *testing.T) {
	file := File{Path: filepath.Join(t.TempDir(), "key"), Mode: 0o600, Content: "secret\n"}
	for _, want := range []string{"yes", ""} {
		if got := runHere(t, new(Script).Write(file).Shell(`printf %s "$changed"`)); got != want {
			t.Errorf("changed is %q, want %q", got, want)
		}
	}
	if info, err := os.Stat(file.Path); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestEmptyFollowsNoLinkAndEntersNoMount(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	s := new(Script).Set("top", dir).Set("outside", outside).Shell(Mounts).Shell(`cd "$top"
mkdir -p "pods/a volume" pods/other .hidden; touch "pods/a volume/data" pods/other/file "$outside/data"; ln -s "$outside" link
mounts_below() { case "$top/pods/a volume" in "$1"/*) echo "$top/pods/a volume" ;; esac; }
empty "$top"
find . "$outside" -type f | sed "s|$outside|outside|"; find . | wc -l`)
	if got, want := runHere(t, s), "./pods/a volume/data\noutside/data\n4\n"; got != want {
		t.Errorf("left %q, want %q", got, want)
	}
}
