package rest

// Volume is a disk. Size is in GiB.
type Volume struct {
	Header
	Size        int          `json:"size"`
	Status      string       `json:"status,omitempty"`
	Type        string       `json:"volume_type,omitempty"`
	Zone        string       `json:"availability_zone,omitempty"`
	ImageID     string       `json:"imageRef,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Owner is hidden from members on some clouds.
	Owner          string            `json:"os-vol-tenant-attr:tenant_id,omitempty"`
	SnapshotID     string            `json:"snapshot_id,omitempty"`
	SourceVolumeID string            `json:"source_volid,omitempty"`
	Metadata       map[string]string `json:"metadata,omitempty"`
}

// Head describes the volume. A copy can inherit the description of its source,
// but is not the same thing, so it is given none.
func (v Volume) Head() Header {
	v.ProjectID = v.Owner
	if v.SnapshotID != "" || v.SourceVolumeID != "" || v.Metadata["src_backup_id"] != "" {
		v.Description = ""
	}
	return v.Header
}

// Attachment joins a volume to a server.
type Attachment struct {
	ServerID string `json:"server_id"`
}

// Snapshot is a volume as it once was.
type Snapshot struct {
	Header
	VolumeID string            `json:"volume_id"`
	Status   string            `json:"status,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
}

// VolumeType is a class of storage.
type VolumeType struct {
	Header
}
