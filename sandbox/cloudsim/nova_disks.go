package cloudsim

import (
	"cmp"
	"encoding/json"
	"fmt"
)

type blockDevice struct {
	Source              string      `json:"source_type"`
	Destination         string      `json:"destination_type"`
	UUID                string      `json:"uuid"`
	BootIndex           json.Number `json:"boot_index"`
	Size                int         `json:"volume_size"`
	VolumeType          string      `json:"volume_type"`
	DeleteOnTermination bool        `json:"delete_on_termination"`
	DeviceName          string      `json:"device_name"`
	DeviceType          string      `json:"device_type"`
	DiskBus             string      `json:"disk_bus"`
}

// attachedVolume is a server's hold on a volume.
type attachedVolume struct {
	ID                  string `json:"id"`
	DeleteOnTermination bool   `json:"delete_on_termination"`

	device string
}

func (n *nova) resolveDisks(r *request, s *server, in *serverRequest) error {
	bootDisks := 0
	if in.ImageRef != "" {
		if _, found := n.cloud.glance.images.get(in.ImageRef); !found {
			return badRequest("Image %s could not be found.", in.ImageRef)
		}
		bootDisks++
	}
	s.imageID = in.ImageRef
	for _, d := range in.Devices {
		if d.Source == "image" && d.Destination == "local" && d.UUID == in.ImageRef {
			continue // It only repeats imageRef.
		}
		if err := cmp.Or(r.needs(67, "volume_type", d.VolumeType != ""), n.checkDevice(r, d)); err != nil {
			return err
		}
		if d.BootIndex == "0" {
			bootDisks++
		}
		s.devices = append(s.devices, d)
	}
	switch {
	case bootDisks == 0 && len(in.Devices) == 0:
		return badRequest("Missing imageRef attribute")
	case bootDisks != 1:
		return badRequest("Block Device Mapping is Invalid: Boot sequence for the instance and image/block device mapping combination is not valid.")
	}
	return nil
}

func (n *nova) checkDevice(r *request, d blockDevice) error {
	const invalid = "Block Device Mapping is Invalid: "
	if d.Destination != "volume" || n.cloud.opts.NoCinder {
		return badRequest(invalid+"destination_type %q is not supported.", d.Destination)
	}
	switch d.Source {
	case "volume":
		v, found := n.cloud.cinder.volumes.owned(r, d.UUID)
		switch {
		case !found:
			return badRequest(invalid+"failed to get volume %s.", d.UUID)
		case v.Status != "available":
			return badRequest("Invalid volume: volume %s status must be available, but current status is: %s", v.ID, v.Status)
		case d.BootIndex == "0" && v.Bootable != "true":
			return badRequest("Block Device %s is not bootable.", v.ID)
		}
		return nil
	case "image":
		if _, found := n.cloud.glance.images.get(d.UUID); !found {
			return badRequest(invalid+"failed to get image %s.", d.UUID)
		}
	case "blank":
	default:
		return badRequest(invalid+"source_type %q is not supported.", d.Source)
	}
	if d.Size < 1 {
		return badRequest(invalid + "a new volume needs to have a non-zero size specified.")
	}
	if _, err := n.cloud.cinder.findType(d.VolumeType); err != nil {
		return badRequest("Volume type %s could not be found.", d.VolumeType)
	}
	return nil
}

// attachDisks runs on the host, so Cinder's quota shows only as the server's fault. Nova names no zone
// for the volumes that it makes: they land in Cinder's default one.
func (n *nova) attachDisks(s *server) error {
	cinder := n.cloud.cinder
	for i, d := range s.devices {
		v, found := cinder.volumes.get(d.UUID)
		if d.Source != "volume" {
			want := volumeRequest{Name: given(new("")), Size: d.Size, Type: d.VolumeType, ImageID: d.UUID}
			var err error
			if v, err = cinder.addVolume(s.project, s.user, want); err != nil {
				return err
			}
		} else if !found || v.Status != "reserved" {
			return fmt.Errorf("volume %s is not available", d.UUID)
		}
		v.attach(s.id, s.deviceOf(i), n.cloud.clock.stamp(bareMicros))
		if d.Source != "volume" {
			s.volumes = append(s.volumes, attachedVolume{v.ID, d.DeleteOnTermination, s.deviceOf(i)})
		}
	}
	return nil
}

// deviceOf names one of the disks that a server was created with. An image's comes first.
func (s *server) deviceOf(i int) string {
	if s.imageID != "" {
		i++
	}
	return deviceName(i)
}

// reserveDisks takes the existing volumes as soon as the server is accepted.
func (n *nova) reserveDisks(s *server) {
	for i, d := range s.devices {
		if v, found := n.cloud.cinder.volumes.get(d.UUID); found {
			v.Status = "reserved"
			s.volumes = append(s.volumes, attachedVolume{v.ID, d.DeleteOnTermination, s.deviceOf(i)})
		}
	}
}

func (n *nova) releaseDisks(s *server) {
	for _, held := range s.volumes {
		if v, found := n.cloud.cinder.volumes.get(held.ID); found {
			v.Status, v.Attachments = "available", nil
			if held.DeleteOnTermination && !n.cloud.cinder.hasSnapshots(v) {
				n.cloud.cinder.startDeleting(v)
			}
		}
	}
	s.volumes = nil
}
