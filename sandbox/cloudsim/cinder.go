package cloudsim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

type cinder struct {
	cloud     *Cloud
	quota     quota
	types     []named
	volumes   table[*volume]
	snapshots table[*snapshot]
	// gigabytes are in use, by project.
	gigabytes map[string]int
}

type volume struct {
	ID            string            `json:"id"`
	Name          *string           `json:"name"`
	Description   nullable          `json:"description"`
	Status        string            `json:"status"`
	Size          int               `json:"size"`
	Zone          string            `json:"availability_zone"`
	Type          string            `json:"volume_type"`
	Bootable      string            `json:"bootable"`
	Metadata      map[string]string `json:"metadata"`
	ImageMetadata map[string]string `json:"volume_image_metadata,omitempty"`
	Attachments   array[attachment] `json:"attachments"`
	SnapshotID    nullable          `json:"snapshot_id"`
	SourceID      nullable          `json:"source_volid"`
	Encrypted     bool              `json:"encrypted"`
	Multiattach   bool              `json:"multiattach"`
	ProjectID     string            `json:"os-vol-tenant-attr:tenant_id"`
	UserID        string            `json:"user_id"`
	CreatedAt     string            `json:"created_at"`
	UpdatedAt     string            `json:"updated_at"`
}

func (v *volume) identity() (id, project string) { return v.ID, v.ProjectID }

type attachment struct {
	ID           string `json:"id"`
	AttachmentID string `json:"attachment_id"`
	VolumeID     string `json:"volume_id"`
	ServerID     string `json:"server_id"`
	Device       string `json:"device"`
	AttachedAt   string `json:"attached_at"`
}

func (v *volume) attach(serverID, device, now string) {
	v.Status, v.Attachments = "in-use", []attachment{{v.ID, newID(), v.ID, serverID, device, now}}
}

func newCinder(c *Cloud) *cinder {
	ci := &cinder{cloud: c, gigabytes: map[string]int{}, quota: newQuota(map[string]int{
		"volumes": 100, "gigabytes": 5000, "snapshots": 20, "per_volume_gigabytes": unlimited, "backups": 10, "backup_gigabytes": 1000,
	})}
	ci.types = []named{{newID(), "__DEFAULT__"}}
	return ci
}

func (c *cinder) service() *service {
	versions := microversions{service: "volume", path: "/v3", major: 3, newest: 70}
	s := &service{name: Volume, codeName: "cinder", catalogType: "volumev3", endpoint: "/v3/{project}", envelope: faultEnvelope}
	s.admit = func(r *request) error {
		if project := r.PathValue("project"); project != "" && project != r.project() {
			return badRequest("Malformed request url")
		}
		return versions.negotiate(r)
	}
	describe := func(status int) handler {
		return func(r *request) (reply, error) {
			return reply{status, object{"versions": []apiVersion{versions.describe(r)}}}, nil
		}
	}
	s.handlePublic("GET /{$}", describe(http.StatusMultipleChoices))
	s.handlePublic("GET /v3", describe(http.StatusOK))
	handle := func(method, path string, h handler) { s.handle(method+" /v3/{project}"+path, h) }
	handle("GET", "/os-availability-zone", listZones)
	handle("GET", "/types", func(*request) (reply, error) { return ok(object{"volume_types": mapped(c.types, viewVolumeType)}) })
	handle("GET", "/types/{id}", c.showType)

	handle("GET", "/limits", c.showLimits)
	handle("GET", "/os-quota-sets/{id}", func(r *request) (reply, error) {
		if r.flag("usage") {
			return c.quota.details("quota_set", "in_use", c.usage)(r)
		}
		return c.quota.show("quota_set")(r)
	})
	handle("PUT", "/os-quota-sets/{id}", c.quota.update("quota_set", http.StatusOK))
	handle("DELETE", "/os-quota-sets/{id}", c.quota.reset(http.StatusOK))

	handle("POST", "/volumes", c.createVolume)
	handle("GET", "/volumes", c.listVolumes(func(v *volume) any { return object{"id": v.ID, "name": v.Name} }))
	handle("GET", "/volumes/detail", c.listVolumes(func(v *volume) any { return v }))
	handle("GET", "/volumes/{id}", with(c.findVolume, func(_ *request, v *volume) (reply, error) { return ok(object{"volume": v}) }))
	handle("PUT", "/volumes/{id}", with(c.findVolume, c.updateVolume))
	handle("DELETE", "/volumes/{id}", with(c.findVolume, c.deleteVolume))
	handle("POST", "/volumes/{id}/action", with(c.findVolume, c.extendVolume))
	c.mountSnapshots(handle)
	return s
}

func viewVolumeType(t named) object {
	return object{"id": t.ID, "name": t.Name, "is_public": true, "os-volume-type-access:is_public": true, "description": "", "extra_specs": object{}}
}

// findType takes a name, an ID, or "" for the default.
func (c *cinder) findType(ref string) (named, error) {
	i := slices.IndexFunc(c.types, func(t named) bool { return ref == "" || ref == t.ID || ref == t.Name })
	if i < 0 {
		return named{}, notFound("Volume type with name %s could not be found.", ref)
	}
	return c.types[i], nil
}

func (c *cinder) showType(r *request) (reply, error) {
	t, err := c.findType(strings.TrimPrefix(r.id(), "default"))
	return reply{http.StatusOK, object{"volume_type": viewVolumeType(t)}}, err
}

func (c *cinder) usage(project string) map[string]int {
	return map[string]int{"volumes": c.volumes.count(project), "gigabytes": c.gigabytes[project], "snapshots": c.snapshots.count(project)}
}

func (c *cinder) showLimits(r *request) (reply, error) {
	limit, used := c.quota.of(r.project()), c.usage(r.project())
	return ok(object{"limits": object{"rate": []object{}, "absolute": map[string]int{
		"maxTotalVolumes": limit["volumes"], "totalVolumesUsed": used["volumes"],
		"maxTotalVolumeGigabytes": limit["gigabytes"], "totalGigabytesUsed": used["gigabytes"],
		"maxTotalSnapshots": limit["snapshots"], "totalSnapshotsUsed": used["snapshots"],
	}}})
}

type volumeLabels struct {
	Name        optional[*string]           `json:"name"`
	Description optional[nullable]          `json:"description"`
	Metadata    optional[map[string]string] `json:"metadata"`
}

func (l volumeLabels) assign(v *volume) {
	l.Name.assign(&v.Name)
	l.Description.assign(&v.Description)
	if l.Metadata.value != nil {
		v.Metadata = l.Metadata.value
	}
}

type volumeRequest struct {
	volumeLabels
	Size       int      `json:"size"`
	Zone       string   `json:"availability_zone"`
	Type       string   `json:"volume_type"`
	ImageID    string   `json:"imageRef"`
	SnapshotID nullable `json:"snapshot_id"`
	SourceID   nullable `json:"source_volid"`
}

func (c *cinder) createVolume(r *request) (reply, error) {
	var in volumeRequest
	if err := r.decode("volume", &in); err != nil {
		return reply{}, err
	}
	if _, err := c.findSnapshot(r, string(in.SnapshotID)); in.SnapshotID != "" && err != nil {
		return reply{}, err
	}
	if _, err := c.findVolume(r, string(in.SourceID)); in.SourceID != "" && err != nil {
		return reply{}, err
	}
	v, err := c.addVolume(r.project(), r.token.user.ID, in)
	if err != nil {
		return reply{}, err
	}
	return accepted(object{"volume": v})
}

func (c *cinder) addVolume(project, user string, in volumeRequest) (*volume, error) {
	volumeType, err := c.findType(in.Type)
	source, hasImage := c.cloud.glance.images.get(in.ImageID)
	switch {
	case err != nil:
		return nil, err
	case in.Size < 1:
		return nil, badRequest("Invalid input for field/attribute size. Value: %d. It is less than the minimum of 1", in.Size)
	case in.Zone != "" && !slices.Contains(zones, in.Zone):
		return nil, badRequest("Availability zone '%s' is invalid.", in.Zone)
	case in.ImageID != "" && !hasImage:
		return nil, badRequest("Invalid image identifier or unable to access requested image.")
	}
	if err := cmp.Or(checkMetadataLengths(in.Metadata.value), c.checkQuota(project, in.Size)); err != nil {
		return nil, err
	}
	now := c.cloud.clock.stamp(bareMicros)
	v := &volume{
		ID: newID(), Status: "creating", Size: in.Size, Zone: cmp.Or(in.Zone, zones[0]), Type: volumeType.Name, Bootable: "false",
		Metadata: map[string]string{}, ProjectID: project, UserID: user, CreatedAt: now, UpdatedAt: now, SnapshotID: in.SnapshotID, SourceID: in.SourceID,
	}
	in.assign(v)
	c.gigabytes[project] += v.Size
	c.cloud.clock.after(c.cloud.opts.Latency.Volume, func() {
		if v.Status == "creating" {
			v.Status = "available"
		}
		if hasImage {
			v.Bootable, v.ImageMetadata = "true", map[string]string{"image_id": source.ID, "image_name": source.Name}
		}
	})
	return c.volumes.add(v), nil
}

func checkMetadataLengths(metadata map[string]string) error {
	for key, value := range metadata {
		if err := cmp.Or(checkLength("metadata", key), checkLength("metadata", value)); err != nil {
			return err
		}
	}
	return nil
}

func (c *cinder) checkQuota(project string, size int) error {
	const status = http.StatusRequestEntityTooLarge
	limit := c.quota.of(project)
	switch {
	case !c.quota.allows(project, "per_volume_gigabytes", size):
		return fail(status, "VolumeSizeExceedsLimit: Requested volume size %dG is larger than maximum allowed limit %dG.", size, limit["per_volume_gigabytes"])
	case !c.quota.allows(project, "gigabytes", c.gigabytes[project]+size):
		return fail(status, "VolumeSizeExceedsAvailableQuota: Requested volume or snapshot exceeds allowed gigabytes quota. "+
			"Requested %dG, quota is %dG and %dG has been consumed.", size, limit["gigabytes"], c.gigabytes[project])
	case !c.quota.allows(project, "volumes", c.volumes.count(project)+1):
		return fail(status, "VolumeLimitExceeded: Maximum number of volumes allowed (%d) exceeded for quota 'volumes'.", limit["volumes"])
	}
	return nil
}

// listVolumes gives the newest first.
func (c *cinder) listVolumes(view func(*volume) any) handler {
	return func(r *request) (reply, error) {
		var metadata map[string]string
		if text := r.query.Get("metadata"); text != "" {
			// It is a Python literal.
			if err := json.Unmarshal([]byte(strings.ReplaceAll(text, "'", `"`)), &metadata); err != nil {
				return reply{}, badRequest("Invalid filter for metadata.")
			}
		}
		rows := c.volumes.where(everything)
		slices.Reverse(rows)
		return listPage(r, "volumes", rows, func(v *volume) bool {
			for key, value := range metadata {
				if have, found := v.Metadata[key]; !found || have != value {
					return false
				}
			}
			return r.lists(v.ProjectID) && r.wants("name", *cmp.Or(v.Name, new(""))) && r.wants("status", v.Status) && r.wants("availability_zone", v.Zone)
		}, view)
	}
}

func (c *cinder) findVolume(r *request, id string) (*volume, error) {
	if v, found := c.volumes.owned(r, id); found {
		return v, nil
	}
	return nil, notFound("Volume %s could not be found.", id)
}

func (c *cinder) updateVolume(r *request, v *volume) (reply, error) {
	var in volumeLabels
	if err := cmp.Or(r.decode("volume", &in), checkMetadataLengths(in.Metadata.value)); err != nil {
		return reply{}, err
	}
	in.assign(v)
	v.UpdatedAt = c.cloud.clock.stamp(bareMicros)
	return ok(object{"volume": v})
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

func (c *cinder) deleteVolume(_ *request, v *volume) (reply, error) {
	if v.Status != "available" || c.hasSnapshots(v) {
		return reply{}, badRequest("Invalid volume: Volume status must be available or error or error_restoring or error_extending or error_managing " +
			"and must not be migrating, attached, belong to a group, have snapshots, awaiting a transfer, or be disassociated from snapshots after volume transfer.")
	}
	c.startDeleting(v)
	return accepted(nil)
}

func (c *cinder) startDeleting(v *volume) {
	v.Status = "deleting"
	c.cloud.clock.after(c.cloud.opts.Latency.Volume, func() {
		c.gigabytes[v.ProjectID] -= v.Size
		c.volumes.remove(v)
	})
}
