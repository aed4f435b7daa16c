package cloudsim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// standard is what every Neutron object has.
type standard struct {
	ID          string        `json:"id"`
	ProjectID   string        `json:"project_id"`
	TenantID    string        `json:"tenant_id"`
	Description string        `json:"description"`
	Tags        array[string] `json:"tags"`
	CreatedAt   string        `json:"created_at"`
	UpdatedAt   string        `json:"updated_at"`
	Revision    int           `json:"revision_number"`
}

func (s *standard) identity() (id, project string) { return s.ID, s.ProjectID }
func (s *standard) std() *standard                 { return s }

type neutronRow interface {
	row
	std() *standard
}

func (n *neutron) newStandard(project string) standard {
	now := n.cloud.clock.stamp(zuluSeconds)
	return standard{ID: newID(), ProjectID: project, TenantID: project, CreatedAt: now, UpdatedAt: now, Revision: 1}
}

// touch records a change.
func (n *neutron) touch(v neutronRow) {
	v.std().Revision++
	v.std().UpdatedAt = n.cloud.clock.stamp(zuluSeconds)
}

// collection serves one kind of Neutron object: scoping, filters, paging, bulk creation, quota, revisions and tags.
// The functions hold what is particular to the kind. One that returns an error has changed nothing.
type collection[T neutronRow] struct {
	table[T]
	// key is the kind's name in bodies and quotas, and title its name in errors.
	key, title string
	// shown, if set, lets a caller see an object of another project.
	shown   func(*request, T) bool
	filters map[string]filter[T]
	// checkBulk, if set, sees the bodies of a bulk creation first.
	checkBulk func([]json.RawMessage) error
	// create adds the object to the table. The bodies lack the standard fields.
	create func(r *request, base standard, body []byte) (T, error)
	// update is nil for a kind that cannot change.
	update func(r *request, v T, body []byte) error
	// inUse, if set, says why the object cannot be deleted.
	inUse   func(T) error
	destroy func(T)

	neutron *neutron
	columns columns[T]
}

func (c *collection[T]) mount(n *neutron, s *service) {
	c.neutron, c.columns = n, columnsOf[T]()
	path := " /v2.0/" + strings.ReplaceAll(c.key, "_", "-") + "s"
	s.handle("GET"+path, c.serveList)
	s.handle("POST"+path, c.serveCreate)
	s.handle("GET"+path+"/{id}", c.serveShow)
	s.handle("PUT"+path+"/{id}", c.changing(c.serveUpdate))
	s.handle("DELETE"+path+"/{id}", c.changing(c.serveDelete))
	if c.update != nil { // Rules take no tags either.
		c.mountTags(s, path+"/{id}/tags")
	}
}

func (c *collection[T]) visible(r *request, v T) bool {
	return r.owns(v.std().ProjectID) || c.shown != nil && c.shown(r, v)
}

func (c *collection[T]) find(r *request, id string) (T, error) {
	v, found := c.get(id)
	if !found || !c.visible(r, v) {
		var none T
		return none, notFound("%s %s could not be found.", c.title, id).as(c.title + "NotFound")
	}
	return v, nil
}

func (c *collection[T]) serveShow(r *request) (reply, error) {
	v, err := c.find(r, r.id())
	if err != nil {
		return reply{}, err
	}
	return ok(object{c.key: onlyFields(r, v)})
}

func (c *collection[T]) serveList(r *request) (reply, error) {
	selected, unknown := c.columns.selection(r, c.filters)
	if unknown != nil {
		return reply{}, badRequest("['%s'] is invalid attribute for filtering", strings.Join(unknown, "', '"))
	}
	marker, tagged := r.query.Get("marker"), tagFilter(r)
	if marker != "" {
		if _, err := c.find(r, marker); err != nil {
			return reply{}, err
		}
	}
	rows := c.where(func(v T) bool {
		return v.std().ID == marker || c.visible(r, v) && selected(v) && tagged(v.std().Tags)
	})
	// The order is that of the random IDs, not of creation.
	slices.SortFunc(rows, func(a, b T) int { return strings.Compare(a.std().ID, b.std().ID) })
	if err := c.columns.sort(r, rows); err != nil {
		return reply{}, err
	}
	return listPage(r, c.key+"s", rows, everything, func(v T) any { return onlyFields(r, v) })
}

func (c *collection[T]) serveCreate(r *request) (reply, error) {
	if r.member(c.key+"s") == nil {
		var body json.RawMessage
		if err := r.decode(c.key, &body); err != nil {
			return reply{}, err
		}
		v, err := c.createOne(r, body)
		if err != nil {
			return reply{}, err
		}
		return created(object{c.key: v})
	}

	var bodies []json.RawMessage
	if err := r.decode(c.key+"s", &bodies); err != nil {
		return reply{}, err
	}
	if len(bodies) == 0 {
		return reply{}, badRequest("Resources required")
	}
	if c.checkBulk != nil {
		if err := c.checkBulk(bodies); err != nil {
			return reply{}, err
		}
	}
	var made []T
	for _, body := range bodies {
		v, err := c.createOne(r, body)
		if err != nil {
			for _, v := range made {
				c.destroy(v)
			}
			return reply{}, err
		}
		made = append(made, v)
	}
	return created(object{c.key + "s": made})
}

// standardFields are those that any kind's request may have.
type standardFields struct {
	Name        string           `json:"name"`
	Description optional[string] `json:"description"`
	ProjectID   string           `json:"project_id"`
	TenantID    string           `json:"tenant_id"`
}

// splitBody takes the standard fields out of a body, all but the name, which not every kind has.
func splitBody(body []byte) (common standardFields, rest []byte, err error) {
	var fields map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal(body, &fields), json.Unmarshal(body, &common)); err != nil {
		return common, nil, badRequest("Invalid input: %v", err)
	}
	delete(fields, "description")
	delete(fields, "project_id")
	delete(fields, "tenant_id")
	return common, encode(fields), cmp.Or(checkLength("name", common.Name), checkLength("description", common.Description.value))
}

func (c *collection[T]) createOne(r *request, body []byte) (none T, err error) {
	common, rest, err := splitBody(body)
	if err != nil {
		return none, err
	}
	project := cmp.Or(common.ProjectID, common.TenantID, r.project())
	if !r.owns(project) {
		return none, badRequest("Specifying 'project_id' or 'tenant_id' other than the authenticated project in request requires admin privileges")
	}
	if err := c.neutron.checkQuota(project, c.key, 1); err != nil {
		return none, err
	}
	base := c.neutron.newStandard(project)
	base.Description = common.Description.value
	return c.create(r, base, rest)
}

// changing wraps a handler that needs the object to be the caller's, at the revision that If-Match names.
func (c *collection[T]) changing(h func(*request, T) (reply, error)) handler {
	return func(r *request) (reply, error) {
		v, err := c.find(r, r.id())
		if err != nil {
			return reply{}, err
		}
		if !r.owns(v.std().ProjectID) {
			return reply{}, errPolicy("update_" + c.key)
		}
		if text, given := strings.CutPrefix(r.Header.Get("If-Match"), "revision_number="); given {
			want, err := strconv.Atoi(text)
			if err != nil {
				return reply{}, badRequest("Revision number etag must be in the format of revision_number=<int>")
			}
			if have := v.std().Revision; want != have {
				return reply{}, fail(http.StatusPreconditionFailed, "Constrained to %d, but current revision is %d", want, have).
					as("RevisionNumberConstraintFailed")
			}
		}
		return h(r, v)
	}
}

func (c *collection[T]) serveUpdate(r *request, v T) (reply, error) {
	var body json.RawMessage
	if err := r.decode(c.key, &body); err != nil {
		return reply{}, err
	}
	common, rest, err := splitBody(body)
	if err != nil {
		return reply{}, err
	}
	if c.update == nil || common.ProjectID != "" || common.TenantID != "" {
		return reply{}, badRequest("Cannot update read-only attribute")
	}
	if err := c.update(r, v, rest); err != nil {
		return reply{}, err
	}
	common.Description.assign(&v.std().Description)
	c.neutron.touch(v)
	return ok(object{c.key: v})
}

func (c *collection[T]) serveDelete(_ *request, v T) (reply, error) {
	if c.inUse != nil {
		if err := c.inUse(v); err != nil {
			return reply{}, err
		}
	}
	c.destroy(v)
	return noContent()
}

func (c *collection[T]) mountTags(s *service, path string) {
	set := func(v T, tags []string) error {
		for _, tag := range tags {
			if err := checkLength("tag", tag); err != nil {
				return err
			}
		}
		if tags = slices.Compact(slices.Sorted(slices.Values(tags))); !slices.Equal(tags, v.std().Tags) {
			v.std().Tags = tags
			c.neutron.touch(v)
		}
		return nil
	}
	has := func(r *request, v T) error {
		if !slices.Contains(v.std().Tags, r.PathValue("tag")) {
			return notFound("Tag %s could not be found.", r.PathValue("tag")).as("TagNotFound")
		}
		return nil
	}
	handle := func(pattern string, h func(*request, T) (reply, error)) { s.handle(pattern, c.changing(h)) }
	handle("GET"+path, func(_ *request, v T) (reply, error) { return ok(object{"tags": v.std().Tags}) })
	handle("PUT"+path, func(r *request, v T) (reply, error) {
		var tags array[string]
		if err := r.decode("tags", &tags); err != nil {
			return reply{}, err
		}
		if hasDuplicates(tags) {
			return reply{}, errInvalidInput("Duplicate items in the list")
		}
		return reply{http.StatusOK, object{"tags": tags}}, set(v, tags)
	})
	handle("DELETE"+path, func(_ *request, v T) (reply, error) { return reply{status: http.StatusNoContent}, set(v, nil) })
	handle("GET"+path+"/{tag}", func(r *request, v T) (reply, error) { return reply{status: http.StatusNoContent}, has(r, v) })
	handle("PUT"+path+"/{tag}", func(r *request, v T) (reply, error) {
		return reply{status: http.StatusCreated}, set(v, append(slices.Clone(v.std().Tags), r.PathValue("tag")))
	})
	handle("DELETE"+path+"/{tag}", func(r *request, v T) (reply, error) {
		if err := has(r, v); err != nil {
			return reply{}, err
		}
		return reply{status: http.StatusNoContent}, set(v, without(slices.Clone(v.std().Tags), r.PathValue("tag")))
	})
}
