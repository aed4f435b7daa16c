package cloudsim

import (
	"fmt"
	"slices"
	"time"
)

func (n *nova) mountAttachments(onServer func(method, path string, h serverHandler)) {
	const path = "/os-volume_attachments"
	onServer("POST", path, n.attachVolume)
	onServer("GET", path, func(_ *request, s *server) (reply, error) {
		return ok(object{"volumeAttachments": mapped(s.volumes, s.viewAttachment)})
	})
	onServer("GET", path+"/{volume}", func(r *request, s *server) (reply, error) {
		held, err := s.holding(r.PathValue("volume"))
		if err != nil {
			return reply{}, err
		}
		return ok(object{"volumeAttachment": s.viewAttachment(held)})
	})
	onServer("DELETE", path+"/{volume}", n.detachVolume)
}

func (s *server) viewAttachment(held attachedVolume) object {
	return object{"id": held.ID, "volumeId": held.ID, "serverId": s.id, "device": held.device}
}

func (s *server) holding(volumeID string) (attachedVolume, error) {
	if i := slices.IndexFunc(s.volumes, func(held attachedVolume) bool { return held.ID == volumeID }); i >= 0 {
		return s.volumes[i], nil
	}
	return attachedVolume{}, notFound("Instance %s is not attached to volume %s", s.id, volumeID)
}

func deviceName(position int) string { return fmt.Sprintf("/dev/vd%c", 'a'+position) }

// attachVolume ignores the device that is asked for, as libvirt does.
func (n *nova) attachVolume(r *request, s *server) (reply, error) {
	var in struct {
		VolumeID string   `json:"volumeId"`
		Device   nullable `json:"device"`
	}
	if err := r.decode("volumeAttachment", &in); err != nil {
		return reply{}, err
	}
	v, err := n.cloud.cinder.findVolume(r, in.VolumeID)
	if err != nil {
		return reply{}, err
	}
	if err := s.allow("attach_volume", "active", "stopped", "resized"); err != nil {
		return reply{}, err
	}
	if v.Status != "available" {
		return reply{}, badRequest("Invalid volume: volume %s is already attached, or its status is not available", v.ID)
	}
	position := 1
	for slices.ContainsFunc(s.volumes, func(held attachedVolume) bool { return held.device == deviceName(position) }) {
		position++
	}
	if position >= 26 {
		return reply{}, forbidden("The maximum allowed number of disk devices (26) to attach to a single instance has been exceeded.")
	}
	held := attachedVolume{ID: v.ID, device: deviceName(position)}
	s.volumes, v.Status = append(s.volumes, held), "reserved"
	n.whileHeld(s, v, n.cloud.opts.Latency.Volume, func() { v.attach(s.id, held.device, n.cloud.clock.stamp(bareMicros)) })
	return ok(object{"volumeAttachment": s.viewAttachment(held)})
}

func (n *nova) detachVolume(r *request, s *server) (reply, error) {
	held, err := s.holding(r.PathValue("volume"))
	v, _ := n.cloud.cinder.volumes.get(held.ID)
	switch {
	case err != nil:
		return reply{}, err
	case held.device == deviceName(0):
		return reply{}, badRequest("Cannot detach a root device volume")
	case v.Status != "in-use":
		return reply{}, badRequest("Invalid volume: Unable to detach volume. Volume status must be 'in-use' and attach_status must be 'attached' to detach.")
	}
	if err := s.allow("detach_volume", "active", "stopped", "resized"); err != nil {
		return reply{}, err
	}
	v.Status = "detaching"
	n.whileHeld(s, v, n.cloud.opts.Latency.Volume, func() {
		s.volumes, v.Status, v.Attachments = without(s.volumes, held), "available", nil
	})
	return accepted(nil)
}

// whileHeld does something later, unless the server has been deleted by then.
func (n *nova) whileHeld(s *server, v *volume, after time.Duration, do func()) {
	n.cloud.clock.after(after, func() {
		if _, err := s.holding(v.ID); err == nil {
			do()
		}
	})
}
