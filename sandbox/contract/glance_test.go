package contract

import (
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestImages(t *testing.T) {
	c := connect(t)
	glance, image := c.glance(), c.image()
	glance.get("/images/"+image.text("id")).is(200).has("name", image.text("name"), "status", "active").hasTime("created_at", time.RFC3339)
	glance.get("/images/" + url.PathEscape(image.text("name"))).is(404)
	glance.get("/images?name="+url.QueryEscape(image.text("name"))).is(200).has("images.0.name", image.text("name"))
	glance.get("/images?name="+newName()).is(200).has("images", "[]")
	if next := glance.get("/images?limit=1").is(200).text("next"); !strings.HasPrefix(next, "/v2/images?") {
		t.Errorf("the next page is at %s, want a relative link", next)
	}
}

func TestPublishingAnImage(t *testing.T) {
	c := connect(t)
	glance, name := c.glance(), newName()
	const fields = `{"name": %q, "disk_format": "raw", "container_format": "bare", "visibility": %q}`
	glance.post("/images", fields, name, "public").is(403)
	path := "/images/" + glance.post("/images", fields, name, "private").is(201).has("status", "queued", "owner", c.project).text("id")
	t.Cleanup(func() { glance.delete(path) })
	glance.put(path+"/file", "data").is(415)
	uploading := glance.with("Content-Type", "application/octet-stream")
	uploading.put(path+"/file", "data").is(204)
	glance.get(path).is(200).has("status", "active", "size", "4")
	uploading.put(path+"/file", "data").is(409)
	glance.delete(path).is(204)
	glance.get(path).is(404)
}
