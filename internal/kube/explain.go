package kube

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/host"
	"kubestead/internal/redact"
)

// unitLog is shell code that prints a unit's latest lines.
func unitLog(unit string) string { return `journalctl -q -n 6 -o cat -u ` + unit + ` | cut -c-300` }

// troubleSince is shell code that prints what the node's own programs, and its kernel, have complained of since a
// time by our clock. A script's own words seldom say that the disk is full, or that a daemon was killed.
func troubleSince(began time.Time) string {
	return fmt.Sprintf(`journalctl -q -o cat --since=-%ds -n 500 _SYSTEMD_UNIT=containerd.service _SYSTEMD_UNIT=kubelet.service + _TRANSPORT=kernel |
	grep -iE 'level=(error|fatal)|^[EF][0-9]{4} |no space|out of memory|I/O error' | tail -n 5 | cut -c-300`, int(time.Since(began).Seconds())+2)
}

// withJournal runs work, and explains a script of it that fails for good.
func (l *Link) withJournal(ctx context.Context, work func(context.Context, *Link) error) error {
	began := time.Now()
	err := work(ctx, l)
	if _, exited := errors.AsType[*host.ExitError](err); !exited || engine.IsPassing(err) {
		return err
	}
	return l.explain(ctx, err, troubleSince(began))
}

// explain is Link.explain for a node that may be unknown, or not connected yet.
func (n *Node) explain(ctx context.Context, failure error, command string) error {
	if n == nil {
		return failure
	}
	if link, connected := n.Link.Peek(); connected {
		return link.explain(ctx, failure, command)
	}
	return failure
}

// explain adds to a failure what a command on the node prints about it.
func (l *Link) explain(ctx context.Context, failure error, command string) error {
	if failure == nil || ctx.Err() != nil {
		return failure
	}
	said, err := l.Host.Ask(ctx, host.Questions{"log": command})
	if err != nil || said["log"] == "" {
		return failure
	}
	return fmt.Errorf("%w\n  %s", failure, strings.ReplaceAll(redact.Text(said["log"]), "\n", "\n  "))
}

// kubeletLog is shell code that prints the kubelet's latest errors.
const kubeletLog = `journalctl -q -n 200 -o cat -u kubelet.service | grep -E '^E|rror' | tail -n 5 | cut -c-300`

// podLog is shell code that prints the end of a static pod's newest log.
func podLog(name string) string {
	return `tail -n 3 "$(ls -t /var/log/pods/kube-system_` + name + `-*/*/*.log | head -n 1)" | cut -d' ' -f4- | cut -c-300`
}
