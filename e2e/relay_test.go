//go:build e2e

package e2e

import (
	"os"
	"regexp"
	"runtime"
	"strconv"
	"testing"

	"kubestead/internal/artifacts"
)

// countUploads returns a reading of the bytes that the user's computer has sent to SSH since.
func countUploads(t *testing.T) func() int64 {
	t.Helper()
	execute(nil, "table inet uplink { chain out { type filter hook output priority 0; tcp dport 22 counter; }; }", "nft", "-f", "-").ok(t)
	return func() int64 {
		listed := execute(nil, "", "nft", "list", "table", "inet", "uplink").ok(t)
		sent, err := strconv.ParseInt(regexp.MustCompile(`bytes (\d+)`).FindStringSubmatch(listed)[1], 10, 64)
		must(t, err)
		return sent
	}
}

// checkSentOnce wants one copy of what a cluster on bare hosts needs of the bundle, however many nodes it has.
func checkSentOnce(t *testing.T, sent int64) {
	t.Helper()
	bundle, err := artifacts.Open(os.Getenv("KUBESTEAD_BUNDLE"))
	must(t, err)
	defer bundle.Close()
	var needed int64
	add := func(member *artifacts.Member, err error) {
		must(t, err)
		needed += member.Size
	}
	for _, file := range artifacts.Files(bundle.Components, runtime.GOARCH, "") {
		add(bundle.File(file.Name, runtime.GOARCH))
	}
	for _, image := range artifacts.Images(bundle.Components, "") {
		if !image.Optional || image.Name == artifacts.KubeRouter {
			add(bundle.Image(image.Name, runtime.GOARCH))
		}
	}
	t.Logf("%d MB were sent, for members of %d MB", sent>>20, needed>>20)
	if sent < needed || sent > needed+needed/10 {
		t.Error("that is not one copy")
	}
}
