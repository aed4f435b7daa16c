package kube

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/host"
)

const (
	snapshotDir     = "/var/lib/kubestead/snapshots"
	snapshotCommand = "/usr/local/sbin/kubestead-snapshot"
	snapshotUnit    = "kubestead-snapshot"
	upgradeSnapshot = "before-upgrade"
)

const snapshotScript = `#!/bin/sh
# Saves a snapshot of etcd as ` + snapshotDir + `/NAME.db. With no NAME it is
# the day's, of which seven are kept. ` + "`kubestead restore --snapshot`" + ` brings one back.
set -eu
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
` + withImage + `
umask 077
mkdir -p ` + snapshotDir + `
cd ` + snapshotDir + `
with_image "$(sed -n 's/^ *image: //p' ` + manifestDir + `/etcd.yaml)" usr/local/bin/etcdctl \
	--endpoints "$(sed -n 's/^ *- --advertise-client-urls=//p' ` + manifestDir + `/etcd.yaml)" --cacert ` + pkiDir + `/etcd/ca.crt \
	--cert ` + pkiDir + `/etcd/healthcheck-client.crt --key ` + pkiDir + `/etcd/healthcheck-client.key \
	--command-timeout 10m snapshot save "$PWD/${1:-daily-$(date -u +%F)}.db" >/dev/null
ls -r | grep '^daily-.*\.db$' | tail -n +8 | xargs -r rm --
`

func (p *planner) snapshotsPart(after ...engine.Need) part {
	const unit = "/etc/systemd/system/" + snapshotUnit
	s := new(host.Script).Write(
		host.File{Path: snapshotCommand, Mode: 0o755, Content: snapshotScript},
		host.File{Path: unit + ".service", Mode: 0o644, Content: "[Unit]\nDescription=Snapshot of etcd\n\n[Service]\nType=oneshot\nExecStart=" + snapshotCommand + "\n"},
		host.File{Path: unit + ".timer", Mode: 0o644, Content: "[Unit]\nDescription=Daily snapshot of etcd\n\n" +
			"[Timer]\nOnCalendar=daily\nRandomizedDelaySec=1h\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"},
	)
	// systemd reads a unit that it has never seen without a reload.
	s.Command("systemctl", "-q", "--no-reload", "enable", snapshotUnit+".timer").Command("systemctl", "start", snapshotUnit+".timer")
	return part{name: partSnapshots, after: after, script: fixedScript(s)}
}

func (l *Link) saveSnapshot(ctx context.Context, name string) error {
	_, err := l.Host.Run(ctx, host.Command(snapshotCommand, name))
	return err
}

// Snapshot is one that a control-plane node keeps.
type Snapshot struct {
	Name  string    `json:"name"`
	Node  string    `json:"node"`
	Taken time.Time `json:"taken"`
	Bytes int64     `json:"bytes"`
}

// Snapshots lists the node's.
func (l *Link) Snapshots(ctx context.Context) ([]Snapshot, error) {
	listed, err := l.Host.Ask(ctx, host.Questions{"files": `cd ` + snapshotDir + ` && stat -c '%Y %s %n' -- *.db`})
	var all []Snapshot
	for line := range strings.Lines(listed["files"]) {
		var seconds int64
		s := Snapshot{Node: l.Machine.Name}
		if _, err := fmt.Sscan(line, &seconds, &s.Bytes, &s.Name); err == nil {
			s.Name, s.Taken = strings.TrimSuffix(s.Name, ".db"), time.Unix(seconds, 0)
			all = append(all, s)
		}
	}
	return all, err
}

// FetchSnapshot takes a fresh snapshot, and sends it to the writer that open gives for its size.
func (l *Link) FetchSnapshot(ctx context.Context, open func(size int64) (io.Writer, error)) error {
	const prefix = ".backup-"
	name := prefix + rand.Text()
	file := snapshotDir + "/" + name + ".db"
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), etcdCallTime)
		defer cancel()
		// A run that was killed has left its own. One of today's may belong to a run that is still at work.
		_, _ = l.Host.Run(ctx, host.Command("rm", "-f", file, file+".part").Command("find", snapshotDir, "-name", prefix+"*", "-mtime", "+0", "-delete"))
	}()
	if err := l.saveSnapshot(ctx, name); err != nil {
		return err
	}
	said, err := l.Host.Ask(ctx, host.Questions{"size": host.Quote("stat", "-c", "%s", file)})
	if err != nil {
		return err
	}
	size, err := strconv.ParseInt(said["size"], 10, 64)
	if err != nil {
		return fmt.Errorf("the size of %s: %w", file, err)
	}
	w, err := open(size)
	if err != nil {
		return err
	}
	return l.Host.Stream(ctx, host.Command("cat", file), w)
}
