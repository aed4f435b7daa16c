package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kubestead/api"
	"kubestead/internal/addons"
	"kubestead/internal/artifacts"
	"kubestead/internal/backup"
	"kubestead/internal/engine"
	"kubestead/internal/kube"
	"kubestead/internal/suggest"
)

// RestoreSource is a backup, or the name of a snapshot on the control plane. With neither, it is the data of the best member that is left.
type RestoreSource struct {
	Backup   *backup.Backup
	Snapshot string
}

// restoration is a restore that has been checked as far as can be before the survey.
type restoration struct {
	RestoreSource
	// authority is the backup's.
	authority *kube.Authority
	// snapshots has each node's copy of the one that was named.
	snapshots []kube.Snapshot
	// revisions are those of the nodes' own data, where that is the source.
	revisions map[string]int64
}

// Restore replaces etcd's data, making any machines that are missing, and then goes on as Apply.
func (c *Cluster) Restore(ctx context.Context, source RestoreSource, scope Scope, consent Consent) (_ *Result, err error) {
	r := &restoration{RestoreSource: source}
	switch {
	case source.Backup != nil && source.Backup.Cluster != c.Name():
		err = fmt.Errorf("the backup is of the cluster %s, and the file describes %s; a restored cluster keeps its name", source.Backup.Cluster, c.Name())
	case source.Backup != nil:
		r.authority, err = kube.AuthorityOf(source.Backup.Secrets)
	case source.Snapshot != "":
		err = c.findSnapshot(ctx, r)
	}
	if err != nil {
		return nil, engine.Refuse(err)
	}
	scope.restore = r
	return c.Apply(ctx, scope, consent)
}

func (c *Cluster) findSnapshot(ctx context.Context, r *restoration) error {
	all, err := c.Snapshots(ctx)
	var names []string
	for _, snapshot := range all {
		if names = append(names, snapshot.Name); snapshot.Name == r.Snapshot {
			r.snapshots = append(r.snapshots, snapshot)
		}
	}
	if err == nil && len(r.snapshots) == 0 {
		return fmt.Errorf("no control-plane node has the snapshot %q%s; see `kubestead restore --list`", r.Snapshot, suggest.Hint(r.Snapshot, names))
	}
	return err
}

// prepare turns the inputs of an apply into those of a restore. In a prelude, the nodes may not have been seen.
func (r *restoration) prepare(s *survey, in *kube.Inputs, prelude bool) error {
	if r.Backup == nil && !s.record.Served {
		return errors.New("the cluster has no data of its own to restore from; name a backup with --from")
	}
	var staying []string
	for _, n := range in.Nodes {
		if n.Pool.Name != api.ControlPlanePool {
			continue
		}
		if staying = append(staying, n.Name); s.silent[n.Name] && !prelude {
			return fmt.Errorf("%s does not answer, and must never run its old etcd again. Bring it back, or else delete its server or take its host out of the file", n.Name)
		}
	}
	restore := &kube.Restore{Snapshot: r.Snapshot, Forget: addons.ForgetLogin}
	switch {
	case r.Backup != nil:
		restore.Open, restore.Detail = r.Backup.Snapshot, "the backup of "+r.Backup.Taken.Format(time.DateTime+" MST")
		in.Authority = r.authority
	case r.Snapshot != "":
		if at := slices.IndexFunc(r.snapshots, func(s kube.Snapshot) bool { return slices.Contains(staying, s.Node) }); at >= 0 {
			restore.Node = r.snapshots[at].Node
			restore.Detail = fmt.Sprintf("the snapshot %s of %s", r.Snapshot, r.snapshots[at].Taken.UTC().Format(time.DateTime+" MST"))
		}
	default:
		restore.Node = r.mostAdvanced(s, staying)
		restore.Detail = "what " + cmp.Or(restore.Node, "the best member") + " has"
	}
	if r.Backup == nil && restore.Node == "" && !prelude {
		return errors.New("no control-plane node that is left has that data; name a backup with --from")
	}
	in.Restore, in.State, in.Members, in.Leaving, in.UpgradeFrom = restore, nil, nil, nil, nil
	return nil
}

// readRevisions finds how far each member got, if there is a choice to make. It warns of data that cannot be read.
func (r *restoration) readRevisions(ctx context.Context, s *survey) (warnings []string) {
	holders := slices.DeleteFunc(s.controlPlane(), func(l *kube.Link) bool { return !l.State.HasData() })
	if r.Backup != nil || r.Snapshot != "" || len(holders) < 2 {
		return nil
	}
	r.revisions = map[string]int64{}
	for _, link := range holders {
		name := link.Machine.Name
		if member, answers := s.etcd[name]; answers {
			r.revisions[name] = member.Revision
			continue
		}
		var err error
		image := artifacts.ImageNamed(s.record.Components, s.cluster.Spec.Artifacts.ImageRepository, artifacts.Etcd)
		if r.revisions[name], err = link.StoredRevision(ctx, image); err != nil {
			warnings = append(warnings, fmt.Sprintf("the data of %s may be newer than the others', but cannot be read: %v", name, err))
		}
	}
	return warnings
}

// mostAdvanced names the node whose data has the latest revision.
func (r *restoration) mostAdvanced(s *survey, nodes []string) (best string) {
	for _, name := range nodes {
		if link := s.links[name]; link != nil && link.State.HasData() && (best == "" || r.revisions[name] > r.revisions[best]) {
			best = name
		}
	}
	return best
}
