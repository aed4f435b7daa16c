package rest

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"kubestead/internal/engine"
)

// Collection is all objects of one kind. The With methods return changed copies.
type Collection[T any] struct {
	service
	path string
	// one and many are the keys that wrap an object and a list. Glance wraps no object.
	one, many string
	// detail says that full objects are listed under path/detail.
	detail bool
	// byOffset marks a list that is cut short without a link to the next page.
	byOffset bool
	// query goes with each list, and onDelete with each deletion.
	query    url.Values
	onDelete url.Values
	headers  map[string]string
}

// With adds a query parameter. A service may ignore a filter, so check the results too.
func (c Collection[T]) With(key string, values ...string) Collection[T] {
	query := url.Values{}
	maps.Copy(query, c.query)
	query[key] = values
	c.query = query
	return c
}

// WithOtherProjects lists whatever the login may see.
func (c Collection[T]) WithOtherProjects() Collection[T] { return c.With("project_id") }

// WithoutDetails lists only IDs and names, where the service has such a list.
func (c Collection[T]) WithoutDetails() Collection[T] {
	c.detail = false
	return c
}

// WithRevision makes Neutron answer 412 to a change if the object has another revision.
func (c Collection[T]) WithRevision(revision int) Collection[T] {
	c.headers = map[string]string{"If-Match": "revision_number=" + strconv.Itoa(revision)}
	return c
}

// WithOwnQueue does not wait behind the service's other calls, nor for a pause that one of them was asked for.
func (c Collection[T]) WithOwnQueue() Collection[T] {
	c.gate = newGate()
	return c
}

// List reads every page.
func (c Collection[T]) List(ctx context.Context) ([]T, error) {
	all, _, err := c.ListAt(ctx)
	return all, err
}

// ListAt is List with the time of the first page by the cloud's clock, or the zero time if it gave none.
func (c Collection[T]) ListAt(ctx context.Context) (all []T, at time.Time, _ error) {
	path := c.path
	if c.detail {
		path += "/detail"
	}
	for {
		var page map[string]json.RawMessage
		header, err := c.do(ctx, request{method: http.MethodGet, path: path, query: c.query, result: &page})
		if c.query.Has("marker") && (Is(err, http.StatusNotFound) || Is(err, http.StatusBadRequest)) {
			err = engine.Passing(err) // the last page's last object has been deleted meanwhile
		}
		if err != nil {
			return nil, at, err
		}
		var items []T
		if err := c.unwrap(page, c.many, &items); err != nil {
			return nil, at, err
		}
		if all == nil {
			at, _ = http.ParseTime(header.Get("Date"))
		}
		all = append(all, items...)
		switch marker := c.nextMarker(page); {
		case len(items) > 0 && c.byOffset:
			c = c.With("offset", strconv.Itoa(len(all)))
		case len(items) > 0 && marker != "":
			c = c.With("marker", marker)
		default:
			return all, at, nil
		}
	}
}

// nextMarker takes only the marker from the link to the next page. Behind a
// proxy, the link's host is often one that clients cannot reach.
func (c Collection[T]) nextMarker(page map[string]json.RawMessage) string {
	var next string
	var links []struct{ Rel, Href string }
	_ = json.Unmarshal(page["next"], &next) // Glance's way; both are absent from a last page
	_ = json.Unmarshal(page[c.many+"_links"], &links)
	for _, link := range links {
		if link.Rel == "next" {
			next = link.Href
		}
	}
	u, err := url.Parse(next)
	if err != nil {
		return ""
	}
	return u.Query().Get("marker")
}

// Get reads one object.
func (c Collection[T]) Get(ctx context.Context, id string) (T, error) {
	return c.exchange(ctx, request{method: http.MethodGet, path: c.pathOf(id)})
}

// Create makes one object from a T, or from Fields.
func (c Collection[T]) Create(ctx context.Context, fields any) (T, error) {
	return c.exchange(ctx, request{method: http.MethodPost, path: c.path, body: map[string]any{c.one: fields}})
}

// CreateAll makes all the objects or none.
func (c Collection[T]) CreateAll(ctx context.Context, objects []T) error {
	_, err := c.do(ctx, request{method: http.MethodPost, path: c.path, body: map[string]any{c.many: objects}})
	return err
}

// ReplaceAll makes the collection exactly these objects.
func (c Collection[T]) ReplaceAll(ctx context.Context, objects []T) error {
	_, err := c.do(ctx, request{method: http.MethodPut, path: c.path, body: map[string]any{c.many: append([]T{}, objects...)}})
	return err
}

// Fields are the attributes that an update sets. A nil value clears one.
type Fields map[string]any

// Update changes an object and returns the result.
func (c Collection[T]) Update(ctx context.Context, id string, fields Fields) (T, error) {
	return c.exchange(ctx, request{method: http.MethodPut, path: c.pathOf(id), headers: maps.Clone(c.headers), body: map[string]any{c.one: fields}})
}

// Delete asks for an object's deletion.
func (c Collection[T]) Delete(ctx context.Context, id string) error {
	_, err := c.do(ctx, request{method: http.MethodDelete, path: c.pathOf(id), query: c.onDelete, headers: maps.Clone(c.headers)})
	return err
}

func (c Collection[T]) pathOf(id string) string { return c.path + "/" + url.PathEscape(id) }

func (c Collection[T]) exchange(ctx context.Context, r request) (object T, err error) {
	if c.one == "" {
		r.result = &object
		_, err = c.do(ctx, r)
		return object, err
	}
	var answer map[string]json.RawMessage
	r.result = &answer
	if _, err = c.do(ctx, r); err == nil {
		err = c.unwrap(answer, c.one, &object)
	}
	return object, err
}
