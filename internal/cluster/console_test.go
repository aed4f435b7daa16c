package cluster

import (
	"strings"
	"testing"
)

func TestTheGistOfAConsoleHasTroubleThatScrolledAway(t *testing.T) {
	log := "Booting\ncloud-init: WARNING: no data source\nStarted ssh\n" + strings.Repeat("a host key\n\n", 30) + "login:"
	want := "cloud-init: WARNING: no data source\n…\n" + strings.Repeat("a host key\n", lastLinesShown-1) + "login:"
	if got := strings.Join(gistOf(log), "\n"); got != want {
		t.Errorf("got:\n%s", got)
	}
}
