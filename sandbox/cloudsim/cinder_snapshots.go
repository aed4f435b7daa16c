package cloudsim

import (
	"net/http"
	"slices"
)

type snapshot struct {
	ID          string            `json:"id"`
	Name        nullable          `json:"name"`
	Description nullable          `json:"description"`
	Status      string            `json:"status"`
	Size        int               `json:"size"`
	VolumeID    string            `json:"volume_id"`
	Metadata    map[string]string `json:"metadata"`
	ProjectID   string            `json:"os-extended-snapshot-attributes:project_id"`
	CreatedAt   string            `json:"created_at"`
}

func (s *snapshot) identity() (id, project string) { return s.ID, s.ProjectID }

func (c *cinder) mountSnapshots(handle func(method, path string, h handler)) {
	list := func(r *request) (reply, error) {
		rows := c.snapshots.where(everything)
		slices.Reverse(rows)
		return listPage(r, "snapshots", rows, func(s *snapshot) bool {
			return r.lists(s.ProjectID) && r.wants("name", string(s.Name)) && r.wants("status", s.Status) && r.wants("volume_id", s.VolumeID)
		}, func(s *snapshot) any { return s })
	}
	handle("POST", "/snapshots", c.createSnapshot)
	handle("GET", "/snapshots", list)
	handle("GET", "/snapshots/detail", list)
	handle("GET", "/snapshots/{id}", with(c.findSnapshot, func(_ *request, s *snapshot) (reply, error) { return ok(object{"snapshot": s}) }))
	handle("DELETE", "/snapshots/{id}", with(c.findSnapshot, c.deleteSnapshot))
}

func (c *cinder) findSnapshot(r *request, id string) (*snapshot, error) {
	if s, found := c.snapshots.owned(r, id); found {
		return s, nil
	}
	return nil, notFound("Snapshot %s could not be found.", id)
}

func (c *cinder) createSnapshot(r *request) (reply, error) {
	in := struct {
		Name        nullable          `json:"name"`
		Description nullable          `json:"description"`
		VolumeID    string            `json:"volume_id"`
		Force       bool              `json:"force"`
		Metadata    map[string]string `json:"metadata"`
	}{Metadata: map[string]string{}}
	if err := r.decode("snapshot", &in); err != nil {
		return reply{}, err
	}
	v, err := c.findVolume(r, in.VolumeID)
	switch {
	case err != nil:
		return reply{}, err
	case v.Status != "available" && (v.Status != "in-use" || !in.Force):
		return reply{}, badRequest("Invalid volume: Volume %s status must be available, but current status is: %s.", v.ID, v.Status)
	case !c.quota.allows(v.ProjectID, "snapshots", c.snapshots.count(v.ProjectID)+1):
		return reply{}, fail(http.StatusRequestEntityTooLarge, "SnapshotLimitExceeded: Maximum number of snapshots allowed (%d) exceeded", c.quota.of(v.ProjectID)["snapshots"])
	}
	s := c.snapshots.add(&snapshot{newID(), in.Name, in.Description, "creating", v.Size, v.ID, in.Metadata, v.ProjectID, c.cloud.clock.stamp(bareMicros)})
	c.cloud.clock.after(c.cloud.opts.Latency.Volume, func() { s.Status = "available" })
	return accepted(object{"snapshot": s})
}

func (c *cinder) deleteSnapshot(_ *request, s *snapshot) (reply, error) {
	if s.Status != "available" {
		return reply{}, badRequest("Invalid snapshot: Snapshot status must be available or error and must not be part of a group.")
	}
	s.Status = "deleting"
	c.cloud.clock.after(c.cloud.opts.Latency.Volume, func() { c.snapshots.remove(s) })
	return accepted(nil)
}

func (c *cinder) hasSnapshots(v *volume) bool {
	return len(c.snapshots.where(func(s *snapshot) bool { return s.VolumeID == v.ID })) > 0
}
