package openstack

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// Cinder CSI's marks, in the metadata of volumes and snapshots.
const (
	keyClaimCluster   = "cinder.csi.openstack.org/cluster"
	keyClaimNamespace = "csi.storage.k8s.io/pvc/namespace"
	keyClaimName      = "csi.storage.k8s.io/pvc/name"
)

const kindSnapshot = "snapshot"

func describeClaim(v rest.Volume) string {
	if name := v.Metadata[keyClaimName]; name != "" {
		return fmt.Sprintf("%d GiB of the claim %s/%s", v.Size, v.Metadata[keyClaimNamespace], name)
	}
	return fmt.Sprintf("%d GiB of a claim", v.Size)
}

// sweepClaims lists the volumes and snapshots that Cinder CSI made for a cluster, or deletes them if asked to.
// These hold users' data, so only those that the plan shows are ever deleted.
func (s *sweeper) sweepClaims(cluster string, opts TeardownOptions, stopped engine.Need) (engine.Need, []Kept) {
	p := s.inv.project
	snapshots := filter(p.snapshots, func(snapshot rest.Snapshot) bool { return snapshot.Metadata[keyClaimCluster] == cluster })
	var kept []Kept
	var doomed []rest.Volume
	for _, v := range filter(p.volumes, func(v rest.Volume) bool { return v.Metadata[keyClaimCluster] == cluster }) {
		var why string
		foreign, hasForeign := first(p.snapshots, func(snapshot rest.Snapshot) bool {
			return snapshot.VolumeID == v.ID && snapshot.Metadata[keyClaimCluster] != cluster
		})
		switch stranger, taken := s.strangerWith(v); {
		case !opts.DeleteVolumes:
			why = "it holds " + describeClaim(v)
		case hasForeign:
			why = fmt.Sprintf("it has the snapshot %s, which is not the cluster's", foreign.ID)
		case taken && !s.onHosts:
			why = fmt.Sprintf("it is attached to the server %s, which is not the cluster's", stranger)
		default:
			doomed = append(doomed, v)
			continue
		}
		kept = append(kept, Kept{Kind: kindVolume, Name: v.Name, ID: v.ID, Why: why})
	}
	if !opts.DeleteVolumes {
		for _, snapshot := range snapshots {
			kept = append(kept, Kept{Kind: kindSnapshot, Name: snapshot.Name, ID: snapshot.ID, Why: "it holds a claim's data"})
		}
		return nil, kept
	}

	// A snapshot goes before its volume and, as Ceph demands, after the volumes made from it: so the newest go first.
	losing := func(kind, name, detail string, needs []engine.Need) engine.Step {
		step := slow(stepTo(engine.Delete, kind, name, detail, append(needs, stopped)...), true)
		step.Changes[0].Disruption = engine.Deletes
		return step
	}
	var planVolume func(rest.Volume) engine.Need
	planSnapshot := func(snapshot rest.Snapshot) engine.Need {
		children := each(filter(doomed, func(v rest.Volume) bool { return v.SnapshotID == snapshot.ID }), planVolume)
		return s.g.Do(losing(kindSnapshot, snapshot.Name, "", children), func(ctx context.Context) error { return s.removeSnapshot(ctx, snapshot) })
	}
	planVolume = func(v rest.Volume) engine.Need {
		children := each(filter(snapshots, func(snapshot rest.Snapshot) bool { return snapshot.VolumeID == v.ID }), planSnapshot)
		return s.g.Do(losing(kindVolume, v.Name, describeClaim(v), children), func(ctx context.Context) error { return s.removeClaim(ctx, v) })
	}
	oldestVolumes := filter(doomed, func(v rest.Volume) bool { return !slices.Contains(idsOf(snapshots), v.SnapshotID) })
	oldestSnapshots := filter(snapshots, func(snapshot rest.Snapshot) bool { return !slices.Contains(idsOf(doomed), snapshot.VolumeID) })
	return engine.All(append(each(oldestVolumes, planVolume), each(oldestSnapshots, planSnapshot)...)...), kept
}

// removeClaim first takes a volume off the hosts, which outlive their cluster.
func (s *sweeper) removeClaim(ctx context.Context, v rest.Volume) error {
	if s.onHosts {
		current, err := s.api.Volumes.Get(ctx, v.ID)
		if err != nil && !rest.Is(err, http.StatusNotFound) {
			return err
		}
		for _, a := range current.Attachments {
			if current.Status == "in-use" {
				if err := s.api.DetachVolume(ctx, a.ServerID, v.ID); err != nil && !rest.Is(err, http.StatusNotFound) {
					return err
				}
			}
		}
	}
	return s.removeVolume(ctx, v)
}

func (s *sweeper) removeSnapshot(ctx context.Context, snapshot rest.Snapshot) error {
	return s.snapshots.awaitGone(ctx, snapshot.ID, func(ctx context.Context, current rest.Snapshot) error {
		switch {
		case current.Status == "available" || current.Status == "error":
			if err := remove(ctx, s.api.Snapshots, snapshot.ID); err != nil {
				return err
			}
		case strings.HasPrefix(current.Status, "error"):
			return fmt.Errorf("the snapshot %s is in %s; ask the cloud's operator", snapshot.ID, current.Status)
		}
		return engine.NotYet("the snapshot is %s", current.Status)
	})
}
