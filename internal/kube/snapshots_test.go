package kube

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"kubestead/internal/testkit/sshtest"
)

func TestABackupLeavesNoSnapshotAndClearsThoseOfDeadRuns(t *testing.T) {
	m := sshtest.NewMachine(t, "find", "stat")
	dir := m.Root + snapshotDir
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.MkdirAll(m.Root+path.Dir(snapshotCommand), 0o700))
	must(t, os.WriteFile(m.Root+snapshotCommand, fmt.Appendf(nil, "#!/bin/sh\nprintf data >%q/\"$1\".db\n", dir), 0o700))
	for name, age := range map[string]time.Duration{".backup-dead.db": 48, ".backup-dead.db.part": 48, ".backup-running.db": 1, "daily-old.db": 48} {
		must(t, os.WriteFile(dir+"/"+name, nil, 0o600))
		must(t, os.Chtimes(dir+"/"+name, time.Time{}, time.Now().Add(-age*time.Hour)))
	}

	var sent strings.Builder
	link := &Link{Host: logInTo(t, m)}
	must(t, link.FetchSnapshot(t.Context(), func(int64) (io.Writer, error) { return &sent, nil }))
	if sent.String() != "data" {
		t.Errorf("it sent %q", sent.String())
	}
	if left, err := fs.Glob(os.DirFS(dir), "*"); fmt.Sprint(left) != "[.backup-running.db daily-old.db]" {
		t.Errorf("it left %v (%v)", left, err)
	}
}
