package cloudsim

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// columns are the fields of a row type by their JSON names. Neutron, Octavia and Glance filter and sort by them.
type columns[T any] map[string][]int

// columnsOf takes a pointer to a struct.
func columnsOf[T any]() columns[T] {
	cols := columns[T]{}
	for _, f := range reflect.VisibleFields(reflect.TypeFor[T]().Elem()) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch f.Type.Kind() {
		case reflect.String, reflect.Int, reflect.Bool:
			if name != "" {
				cols[name] = f.Index
			}
		}
	}
	return cols
}

func (c columns[T]) value(row T, name string) reflect.Value {
	return reflect.ValueOf(row).Elem().FieldByIndex(c[name])
}

// equals reports whether the column has any of the values.
func (c columns[T]) equals(row T, name string, values []string) bool {
	v := c.value(row, name)
	if v.Kind() == reflect.String {
		return slices.Contains(values, v.String())
	}
	text := fmt.Sprint(v.Interface())
	return slices.ContainsFunc(values, func(want string) bool { return strings.EqualFold(want, text) })
}

// A filter reports whether a row passes a query parameter that is more than a column's value.
type filter[T any] func(row T, values []string) bool

var listParameters = []string{"fields", "limit", "marker", "sort_key", "sort_dir", "tags", "tags-any", "not-tags", "not-tags-any"}

// selection returns the test that the query's filters make, and the parameters that it does not know.
func (c columns[T]) selection(r *request, special map[string]filter[T]) (keep func(T) bool, unknown []string) {
	var tests []func(T) bool
	for name, values := range r.query {
		switch {
		case special[name] != nil:
			tests = append(tests, func(row T) bool { return special[name](row, values) })
		case c[name] != nil:
			tests = append(tests, func(row T) bool { return c.equals(row, name, values) })
		case !slices.Contains(listParameters, name):
			unknown = append(unknown, name)
		}
	}
	return func(row T) bool {
		return !slices.ContainsFunc(tests, func(test func(T) bool) bool { return !test(row) })
	}, unknown
}

// sort orders rows as the query asks, and otherwise leaves them as they are.
func (c columns[T]) sort(r *request, rows []T) error {
	key := r.query.Get("sort_key")
	if key == "" {
		return nil
	}
	if c[key] == nil {
		return badRequest("%s is invalid attribute for sort_keys", key)
	}
	slices.SortStableFunc(rows, func(a, b T) int {
		x, y := c.value(a, key), c.value(b, key)
		if x.CanInt() {
			return int(x.Int() - y.Int())
		}
		return strings.Compare(fmt.Sprint(x.Interface()), fmt.Sprint(y.Interface()))
	})
	if r.query.Get("sort_dir") == "desc" {
		slices.Reverse(rows)
	}
	return nil
}

// tagFilter returns the test of the four tag parameters that the services share.
func tagFilter(r *request) func(tags []string) bool {
	wanted := func(name string) []string {
		return strings.FieldsFunc(strings.Join(r.query[name], ","), func(c rune) bool { return c == ',' })
	}
	all, some, notAll, none := wanted("tags"), wanted("tags-any"), wanted("not-tags"), wanted("not-tags-any")
	return func(tags []string) bool {
		has := func(tag string) bool { return slices.Contains(tags, tag) }
		lacks := func(tag string) bool { return !has(tag) }
		return !slices.ContainsFunc(all, lacks) && !slices.ContainsFunc(none, has) &&
			(len(some) == 0 || slices.ContainsFunc(some, has)) && (len(notAll) == 0 || slices.ContainsFunc(notAll, lacks))
	}
}

// page returns the rows that the query's marker and limit ask for, of those that keep accepts. The marker may be
// any of the rows. As in the real services, a full page has a next one, which may be empty.
func page[T row](r *request, rows []T, keep func(T) bool) (kept []T, next string, err error) {
	limit := r.pageSize
	if text := r.query.Get("limit"); text != "" {
		n, err := strconv.Atoi(text)
		if err != nil || n < 0 {
			return nil, "", badRequest("Limit must be an integer 0 or greater and not '%s'", text)
		}
		if n > 0 {
			limit = min(limit, n)
		}
	}
	if marker := r.query.Get("marker"); marker != "" {
		i := slices.IndexFunc(rows, func(v T) bool { id, _ := v.identity(); return id == marker })
		if i < 0 {
			return nil, "", badRequest("marker [%s] not found", marker)
		}
		rows = rows[i+1:]
	}
	for _, v := range rows {
		if !keep(v) {
			continue
		}
		if kept = append(kept, v); len(kept) == limit {
			query := maps.Clone(r.query)
			id, _ := v.identity()
			query.Set("marker", id)
			query.Set("limit", strconv.Itoa(limit))
			return kept, r.root + r.URL.Path + "?" + query.Encode(), nil
		}
	}
	return kept, "", nil
}

// listPage answers with one page, in the form that Nova, Neutron, Cinder and Octavia share.
func listPage[T row, View any](r *request, key string, rows []T, keep func(T) bool, view func(T) View) (reply, error) {
	kept, next, err := page(r, rows, keep)
	if err != nil {
		return reply{}, err
	}
	body := object{key: mapped(kept, view)}
	if next != "" {
		body[key+"_links"] = []link{{"next", next}}
	}
	return ok(body)
}

// onlyFields cuts a view down to the query's fields, if it names any.
func onlyFields(r *request, view any) any {
	if !r.query.Has("fields") {
		return view
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(encode(view), &fields); err != nil {
		panic(err) // Every view is an object.
	}
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return !slices.Contains(r.query["fields"], name) })
	return fields
}

func everything[T any](T) bool { return true }

// flag reads a boolean of the query, where a bare name means true.
func (r *request) flag(name string) bool {
	return r.query.Has(name) && slices.Contains([]string{"", "1", "true", "yes"}, strings.ToLower(r.query.Get(name)))
}

// wants reports whether a value passes the query's filter of this name, if it has one.
func (r *request) wants(filter, value string) bool {
	return !r.query.Has(filter) || slices.Contains(r.query[filter], value)
}

// lists reports whether a Nova or Cinder list covers the project. Even an administrator must ask for other projects.
func (r *request) lists(project string) bool {
	if r.admin() && r.flag("all_tenants") {
		return r.wants("project_id", project) && r.wants("tenant_id", project)
	}
	return project == r.project()
}

func without[T comparable](list []T, v T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == v })
}

func hasDuplicates[T comparable](list []T) bool {
	seen := map[T]bool{}
	for _, v := range list {
		seen[v] = true
	}
	return len(seen) != len(list)
}
