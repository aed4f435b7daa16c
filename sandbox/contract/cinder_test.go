package contract

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func TestVolumes(t *testing.T) {
	c := connect(t)
	cinder, name := c.cinder(), newName()
	zone := cinder.first("/os-availability-zone", "availabilityZoneInfo").text("zoneName")
	kind := cinder.first("/types", "volume_types")
	volume := cinder.create("/volumes", "volume", `"name": %q, "size": 1, "availability_zone": %q, "volume_type": %q, "metadata": {"mark": %[1]q}`,
		name, zone, kind.text("id"))
	volume.has("status", "creating")
	volume.reaches("status", "available").
		has("volume_type", kind.text("name"), "availability_zone", zone, "bootable", "false", "attachments", "[]",
			"snapshot_id", "null", "source_volid", "null", "os-vol-tenant-attr:tenant_id", c.project).
		hasTime("created_at", "2006-01-02T15:04:05.000000")
	cinder.get("/volumes/detail?name="+name).is(200).holds("volumes", "id", volume.id)
	cinder.get("/volumes/detail?metadata="+url.QueryEscape("{'mark':'"+name+"'}")).is(200).holds("volumes", "id", volume.id)
	volume.update(`"metadata": {"a": "1"}`).is(200).has("volume.metadata", `{"a":"1"}`)
	cinder.refuses(400, "/volumes", "volume", `"name": %q, "size": 1, "availability_zone": %[1]q`, name)
	cinder.refuses(404, "/volumes", "volume", `"name": %q, "size": 1, "volume_type": %[1]q`, name)
	volume.delete().is(202)
}

func TestRootVolumeThatNovaMakes(t *testing.T) {
	c := connect(t)
	cinder, image := c.cinder(), c.image()
	fields := fmt.Sprintf(`"name": %q, "flavorRef": %q, "imageRef": "", "networks": "none", "block_device_mapping_v2": [{"boot_index": 0,
		"source_type": "image", "destination_type": "volume", "uuid": %q, "volume_size": %d, "delete_on_termination": true`,
		newName(), c.flavor().text("id"), image.text("id"), c.flavor().number("disk"))
	const typed = `%s, "volume_type": %q}]`
	kind := cinder.first("/types", "volume_types").text("name")
	c.nova("2.66").refuses(400, "/servers", "server", typed, fields, kind)
	c.nova("2.67").refuses(400, "/servers", "server", typed, fields, newName())
	server := c.nova("2.67").create("/servers", "server", typed, fields, kind)
	active := server.reaches("status", "ACTIVE", "ERROR").has("status", "ACTIVE", "image", "")

	path := "/volumes/" + active.text("os-extended-volumes:volumes_attached.0.id")
	cinder.get(path).is(200).at("volume").has("status", "in-use", "name", "", "bootable", "true", "volume_type", kind,
		"attachments.0.server_id", server.id, "volume_image_metadata.image_name", image.text("name"))
	cinder.delete(path).is(400)
	server.remove()
	c.until("the root volume to go", func() bool { return cinder.get(path).status == 404 })
}

func TestRootVolumeMadeBeforehand(t *testing.T) {
	c := connect(t)
	volume := c.cinder().create("/volumes", "volume", `"name": %q, "size": %d, "imageRef": %q`, newName(), c.flavor().number("disk"), c.image().text("id"))
	volume.reaches("status", "available").has("bootable", "true")
	fields := fmt.Sprintf(`"name": %q, "flavorRef": %q, "networks": "none", "block_device_mapping_v2":
		[{"boot_index": 0, "source_type": "volume", "destination_type": "volume", "uuid": %q}]`, newName(), c.flavor().text("id"), volume.id)
	server := c.nova("2.67").create("/servers", "server", "%s", fields)
	server.reaches("status", "ACTIVE", "ERROR").has("status", "ACTIVE", "os-extended-volumes:volumes_attached.0.id", volume.id)
	c.nova("2.67").refuses(400, "/servers", "server", "%s", fields)
	server.remove()
	volume.reaches("status", "available").has("attachments", "[]")

	c.nova("2.67").create("/servers", "server", "%s", strings.Replace(fields, `"boot_index"`, `"delete_on_termination": true, "boot_index"`, 1)).
		reaches("status", "ACTIVE", "ERROR").has("status", "ACTIVE", "os-extended-volumes:volumes_attached.0.delete_on_termination", "true")
}
