package contract

import "testing"

func (c *cloud) activeServer() resource {
	server := c.nova("2.61").create("/servers", "server", `%s, "networks": "none"`, c.serverFields(newName()))
	server.reaches("status", "ACTIVE", "ERROR").has("status", "ACTIVE")
	return server
}

func TestVolumeAttachments(t *testing.T) {
	c := connect(t)
	server, nova := c.activeServer(), c.nova("2.1")
	volume := c.cinder().create("/volumes", "volume", `"name": %q, "size": 1, "availability_zone": %q`, newName(), server.read().text("OS-EXT-AZ:availability_zone"))
	t.Cleanup(server.remove) // which frees the volume
	volume.reaches("status", "available")
	path := server.path + "/os-volume_attachments"
	const attachment = `{"volumeAttachment": {"volumeId": %q}}`

	nova.post(path, attachment, noSuchID).is(404)
	device := nova.post(path, attachment, volume.id).is(200).at("volumeAttachment").has("volumeId", volume.id, "serverId", server.id).text("device")
	volume.reaches("status", "in-use").has("attachments.0.server_id", server.id, "attachments.0.device", device)
	nova.post(path, attachment, volume.id).is(400)
	nova.get(path).is(200).holds("volumeAttachments", "volumeId", volume.id)
	volume.delete().is(400)
	c.cinder().post(volume.path+"/action", `{"os-extend": {"new_size": 2}}`).is(400)

	nova.delete(path + "/" + volume.id).is(202)
	volume.reaches("status", "available").has("attachments", "[]")
	c.until("Nova to let go", func() bool { return nova.get(path+"/"+volume.id).status == 404 })
	c.cinder().post(volume.path+"/action", `{"os-extend": {"new_size": 1}}`).is(400)
	c.cinder().post(volume.path+"/action", `{"os-extend": {"new_size": 2}}`).is(202)
	volume.reaches("size", "2")
}

func TestSnapshots(t *testing.T) {
	c := connect(t)
	cinder, name := c.cinder(), newName()
	volume := cinder.create("/volumes", "volume", `"name": %q, "size": 1`, name)
	volume.reaches("status", "available")
	cinder.refuses(404, "/snapshots", "snapshot", `"name": %q, "volume_id": %q`, name, noSuchID)
	snapshot := cinder.create("/snapshots", "snapshot", `"name": %q, "volume_id": %q, "metadata": {"mark": %[1]q}`, name, volume.id)
	snapshot.has("status", "creating")
	snapshot.reaches("status", "available").has("size", "1", "volume_id", volume.id)
	cinder.get("/snapshots/detail?name="+name).is(200).holds("snapshots", "metadata.mark", name)
	volume.delete().is(400)
	snapshot.remove()
	volume.delete().is(202)
}

func TestMembersCannotMigrate(t *testing.T) {
	c := connect(t)
	server := c.activeServer()
	act := func(body string) answer { return c.nova("2.61").post(server.path+"/action", "%s", body) }
	act(`{"os-migrateLive": {"host": null}}`).is(400)
	act(`{"os-migrateLive": {"host": null, "block_migration": "auto"}}`).is(403).says("migrate_live")
	act(`{"migrate": null}`).is(403)
	act(`{"confirmResize": null}`).is(409)
}
