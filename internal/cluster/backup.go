package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"filippo.io/age"

	"kubestead/internal/backup"
	"kubestead/internal/engine"
	"kubestead/internal/kube"
)

// Backup writes etcd's data, the CAs, the encryption key and the spec to one encrypted file.
func (c *Cluster) Backup(ctx context.Context, path string, to []age.Recipient) error {
	s, err := c.surveyFinished(ctx)
	if err != nil {
		return err
	}
	controlPlane := s.controlPlane()
	at := slices.IndexFunc(controlPlane, func(l *kube.Link) bool { return s.sound(l.Machine.Name) })
	if at < 0 {
		return errors.New("no member of etcd is well, so none can give a current snapshot; see `kubestead status`")
	}
	spec, err := json.MarshalIndent(c.wanted, "", "  ")
	if err != nil {
		return err
	}
	contents := backup.Contents{Cluster: c.Name(), Taken: time.Now().UTC().Truncate(time.Second), Record: s.record, Spec: spec, Secrets: s.authority.Files()}
	return engine.Retry(ctx, func(ctx context.Context) error {
		return backup.Write(path, to, contents, func(open func(int64) (io.Writer, error)) error { return controlPlane[at].FetchSnapshot(ctx, open) })
	})
}

// Snapshots lists those that the control plane keeps, the newest first.
func (c *Cluster) Snapshots(ctx context.Context) ([]kube.Snapshot, error) {
	s, err := c.surveyFinished(ctx)
	if err != nil {
		return nil, err
	}
	all := []kube.Snapshot{}
	for _, link := range s.controlPlane() {
		own, err := link.Snapshots(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", link.Machine.Name, err)
		}
		all = append(all, own...)
	}
	slices.SortStableFunc(all, func(a, b kube.Snapshot) int { return b.Taken.Compare(a.Taken) })
	return all, nil
}
