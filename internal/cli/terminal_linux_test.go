package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
)

// onTerminal runs a command line in a pty, with something typed ahead, and returns all that was written there.
func onTerminal(t *testing.T, columns uint16, typed, line string) (screen string, code int) {
	t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("there is no pty: %v", err)
	}
	defer keyboard.Close()
	fd := int(keyboard.Fd())
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	if err != nil || unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0) != nil || unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: columns}) != nil {
		t.Fatalf("the pty cannot be set up (%v)", err)
	}
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(keyboard, typed)
	ended := make(chan int)
	go func() {
		code := Main(t.Context(), strings.Fields(line), terminal, terminal, terminal)
		terminal.Close()
		ended <- code
	}()
	written, _ := io.ReadAll(keyboard) // a pty ends with an error
	return strings.ReplaceAll(string(written), "\r\n", "\n"), <-ended
}

func TestOutputFitsTheWindowAndHeedsNoColor(t *testing.T) {
	newcomer(t)
	t.Setenv("TERM", "xterm")
	expectOutput(t, 0, initLine)
	for _, columns := range []uint16{50, 160} {
		for _, noColour := range []string{"", "1"} {
			t.Setenv("NO_COLOR", noColour)
			for _, line := range []string{"--help", "plan"} {
				screen, code := onTerminal(t, columns, "", line)
				if coloured := strings.Contains(screen, "\x1b["); code != 0 || coloured != (noColour == "") {
					t.Errorf("%s, with NO_COLOR=%s: exit %d:\n%q", line, noColour, code, screen)
				}
				for row := range strings.SplitSeq(screen, "\n") {
					if ansi.StringWidth(row) > int(columns) {
						t.Errorf("%s: wider than %d: %s", line, columns, row)
					}
				}
			}
		}
	}
}

func TestANewHostKeyIsAskedAboutEvenWithYes(t *testing.T) {
	newcomer(t)
	key := oneHost(t)
	for _, c := range []struct{ typed, then string }{{"n\n", "it is new"}, {"y\n", "no SSH key was accepted"}} {
		screen, code := onTerminal(t, 300, c.typed, "apply --yes")
		if code != exitRefused || !strings.Contains(screen, key+"\nTrust it? [y/N]") || !strings.Contains(screen, c.then) {
			t.Errorf("after %q: exit %d:\n%s", c.typed, code, screen)
		}
		if known, _ := os.ReadFile(".ssh/known_hosts"); (len(known) > 0) != (c.typed == "y\n") {
			t.Errorf("after %q, known_hosts has %q", c.typed, known)
		}
	}
}
