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
