package cloudsim

import (
	"net/http"
	"slices"
	"strings"
)

// glance serves images, and keeps none of their content.
type glance struct {
	cloud  *Cloud
	images table[*image]
}

type image struct {
	ID              string        `json:"id"`
	Name            string        `json:"name"`
	Status          string        `json:"status"`
	Visibility      string        `json:"visibility"`
	Owner           string        `json:"owner"`
	DiskFormat      string        `json:"disk_format"`
	ContainerFormat string        `json:"container_format"`
	Size            int           `json:"size"`
	MinDisk         int           `json:"min_disk"`
	MinRAM          int           `json:"min_ram"`
	Protected       bool          `json:"protected"`
	Hidden          bool          `json:"os_hidden"`
	Distro          string        `json:"os_distro"`
	Version         string        `json:"os_version"`
	Tags            array[string] `json:"tags"`
	CreatedAt       string        `json:"created_at"`
	UpdatedAt       string        `json:"updated_at"`
}

func (i *image) identity() (id, project string) { return i.ID, i.Owner }

func newGlance(c *Cloud) *glance {
	g := &glance{cloud: c}
	for _, name := range []string{"debian-12", "debian-12-kube"} {
		g.publish(name, c.clock.stamp(zuluSeconds))
	}
	return g
}

func (g *glance) publish(name, now string) *image {
	return g.images.add(&image{
		ID: newID(), Name: name, Status: "active", Visibility: "public", Owner: serviceProject, DiskFormat: "raw",
		ContainerFormat: "bare", Size: 1 << 20, Distro: "debian", Version: "12", CreatedAt: now, UpdatedAt: now,
	})
}

// AddImage publishes an image, as the operator would, and returns its ID. Names may repeat.
func (c *Cloud) AddImage(name string) (id string) {
	c.locked(func() { id = c.glance.publish(name, c.clock.stamp(zuluSeconds)).ID })
	return id
}

// DeleteImages withdraws the images of this name or ID. Their servers keep running.
func (c *Cloud) DeleteImages(nameOrID string) {
	c.locked(func() {
		for i := range c.glance.images.all() {
			if i.ID == nameOrID || i.Name == nameOrID {
				c.glance.images.remove(i)
			}
		}
	})
}

func (g *glance) service() *service {
	s := &service{name: Image, codeName: "glance", catalogType: "image", envelope: func(e *apiError) any {
		return object{"message": e.message, "code": http.StatusText(e.status), "title": http.StatusText(e.status)}
	}}
	s.handlePublic("GET /{$}", func(r *request) (reply, error) {
		versions := []apiVersion{{ID: "v2.15", Status: "CURRENT", Links: []link{{"self", r.root + "/v2/"}}}}
		return reply{http.StatusMultipleChoices, object{"versions": versions}}, nil
	})
	s.handle("GET /v2/images", g.list)
	s.handle("POST /v2/images", g.create)
	onImage := func(method, path string, h func(*request, *image) (reply, error)) {
		s.handle(method+" /v2/images/{id}"+path, func(r *request) (reply, error) {
			switch i, found := g.images.get(r.id()); {
			case !found || !i.visibleTo(r):
				return reply{}, notFound("No image found with ID %s", r.id())
			case method != http.MethodGet && !r.owns(i.Owner):
				return reply{}, forbidden("You are not authorized to complete this action.")
			default:
				return h(r, i)
			}
		})
	}
	onImage("GET", "", func(_ *request, i *image) (reply, error) { return ok(i) })
	onImage("PUT", "/file", upload)
	onImage("DELETE", "", func(_ *request, i *image) (reply, error) {
		g.images.remove(i)
		return noContent()
	})
	return s
}

func (i *image) visibleTo(r *request) bool { return i.Visibility == "public" || r.owns(i.Owner) }

func (g *glance) create(r *request) (reply, error) {
	now := g.cloud.clock.stamp(zuluSeconds)
	i := &image{ID: newID(), Status: "queued", Visibility: "shared", Owner: r.project(), CreatedAt: now, UpdatedAt: now}
	if err := decodeStrict(r.body, i); err != nil {
		return reply{}, err
	}
	if i.Visibility == "public" && !r.admin() {
		return reply{}, forbidden("You are not authorized to complete publicize_image action.")
	}
	return created(g.images.add(i))
}

func upload(r *request, i *image) (reply, error) {
	switch {
	case r.Header.Get("Content-Type") != "application/octet-stream":
		return reply{}, fail(http.StatusUnsupportedMediaType, "The request media type %s is not supported by this server.", r.Header.Get("Content-Type"))
	case i.Status != "queued":
		return reply{}, conflict("Image status transition from %s to saving is not allowed", i.Status)
	case i.DiskFormat == "" || i.ContainerFormat == "":
		return reply{}, badRequest("Properties disk_format, container_format must be set prior to saving data.")
	}
	i.Status, i.Size = "active", len(r.body)
	return noContent()
}

func (g *glance) list(r *request) (reply, error) {
	cols := columnsOf[*image]()
	selected, unknown := cols.selection(r, map[string]filter[*image]{
		"visibility":    func(i *image, values []string) bool { return values[0] == "all" || values[0] == i.Visibility },
		"member_status": func(*image, []string) bool { return true },
	})
	// Any other parameter asks for a property or a tag, and the images have none.
	keep := func(i *image) bool {
		return len(without(slices.Clone(unknown), "sort")) == 0 && i.visibleTo(r) && selected(i)
	}
	rows := g.images.where(everything)
	slices.Reverse(rows)
	if err := cols.sort(r, rows); err != nil {
		return reply{}, err
	}
	images, next, err := page(r, rows, keep)
	if err != nil {
		return reply{}, err
	}
	body := object{"images": array[*image](images), "first": "/v2/images", "schema": "/v2/schemas/images"}
	if next != "" {
		body["next"] = strings.TrimPrefix(next, r.root) // Glance's links are relative.
	}
	return ok(body)
}
