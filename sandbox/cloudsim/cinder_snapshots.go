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
	onSnapshot := func(h func(*snapshot) (reply, error)) handler {
		return func(r *request) (reply, error) {
			if s, found := c.snapshots.owned(r, r.id()); found {
				return h(s)
			}
			return reply{}, notFound("Snapshot %s could not be found.", r.id())
		}
	}
	handle("POST", "/snapshots", c.createSnapshot)
	handle("GET", "/snapshots", list)
	handle("GET", "/snapshots/detail", list)
	handle("GET", "/snapshots/{id}", onSnapshot(func(s *snapshot) (reply, error) { return ok(object{"snapshot": s}) }))
	handle("DELETE", "/snapshots/{id}", onSnapshot(c.deleteSnapshot))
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
	v, found := c.volumes.owned(r, in.VolumeID)
	switch {
	case !found:
		return reply{}, notFound("Volume %s could not be found.", in.VolumeID)
	case v.Status != "available" && (v.Status != "in-use" || !in.Force):
		return reply{}, badRequest("Invalid volume: Volume %s status must be available, but current status is: %s.", v.ID, v.Status)
	case !c.quota.allows(v.ProjectID, "snapshots", c.snapshots.count(v.ProjectID)+1):
		return reply{}, fail(http.StatusRequestEntityTooLarge, "SnapshotLimitExceeded: Maximum number of snapshots allowed (%d) exceeded", c.quota.of(v.ProjectID)["snapshots"])
	}
	s := c.snapshots.add(&snapshot{newID(), in.Name, in.Description, "creating", v.Size, v.ID, in.Metadata, v.ProjectID, c.cloud.clock.stamp(bareMicros)})
	c.cloud.clock.after(c.cloud.opts.Latency.Volume, func() { s.Status = "available" })
	return accepted(object{"snapshot": s})
}

func (c *cinder) deleteSnapshot(s *snapshot) (reply, error) {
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

// extendVolume is the only action on a volume. One that is attached takes microversion 3.42.
func (c *cinder) extendVolume(r *request, v *volume) (reply, error) {
	var in struct {
		Size int `json:"new_size"`
	}
	if err := r.decode("os-extend", &in); err != nil {
		return reply{}, err
	}
	switch more := in.Size - v.Size; {
	case v.Status != "available" && (v.Status != "in-use" || r.micro < 42):
		return reply{}, badRequest("Invalid volume: Volume %s status must be 'available' to extend, currently %s.", v.ID, v.Status)
	case more <= 0:
		return reply{}, badRequest("Invalid input received: New size for extend must be greater than current size. (current: %d, extended: %d).", v.Size, in.Size)
	case !c.quota.allows(v.ProjectID, "gigabytes", c.gigabytes[v.ProjectID]+more):
		return reply{}, fail(http.StatusRequestEntityTooLarge, "VolumeSizeExceedsAvailableQuota: Requested volume or snapshot exceeds allowed gigabytes quota.")
	default:
		c.gigabytes[v.ProjectID] += more
		v.Size = in.Size
	}
	return accepted(nil)
}
