package cloudsim

import (
	"maps"
	"net/http"
)

const unlimited = -1

// quota holds one service's limits.
type quota struct {
	defaults  map[string]int
	byProject map[string]map[string]int
}

func newQuota(defaults map[string]int) quota {
	return quota{defaults, map[string]map[string]int{}}
}

// of returns a project's limits, which the caller must not change.
func (q quota) of(project string) map[string]int {
	if limits := q.byProject[project]; limits != nil {
		return limits
	}
	return q.defaults
}

func (q quota) allows(project, resource string, total int) bool {
	limit := q.of(project)[resource]
	return limit == unlimited || total <= limit
}

// quotaAccess lets members read their own limits, and administrators read and change any.
func quotaAccess(r *request) error {
	if r.admin() || r.Method == http.MethodGet && r.id() == r.project() {
		return nil
	}
	return forbidden("Policy doesn't allow this operation on quotas to be performed.")
}

// show answers with the limits of the project in the path.
func (q quota) show(key string) handler {
	return func(r *request) (reply, error) {
		if err := quotaAccess(r); err != nil {
			return reply{}, err
		}
		return ok(object{key: q.of(r.id())})
	}
}

// update sets the limits that the body names, even below what is in use.
func (q quota) update(key string, status int) handler {
	return func(r *request) (reply, error) {
		if err := quotaAccess(r); err != nil {
			return reply{}, err
		}
		var in map[string]any
		if err := r.decode(key, &in); err != nil {
			return reply{}, err
		}
		delete(in, "force")
		limits := maps.Clone(q.of(r.id()))
		for resource, value := range in {
			limit, isNumber := value.(float64)
			if _, known := limits[resource]; !known || !isNumber || limit < unlimited {
				return reply{}, badRequest("Invalid input for quota %s: %v", resource, value)
			}
			limits[resource] = int(limit)
		}
		q.byProject[r.id()] = limits
		return reply{status, object{key: limits}}, nil
	}
}

// reset returns a project to the default limits.
func (q quota) reset(status int) handler {
	return func(r *request) (reply, error) {
		if err := quotaAccess(r); err != nil {
			return reply{}, err
		}
		delete(q.byProject, r.id())
		return reply{status: status}, nil
	}
}

// details answers with each limit and its use, under the name that the service has for that.
func (q quota) details(key, usedName string, usage func(project string) map[string]int) handler {
	return func(r *request) (reply, error) {
		if err := quotaAccess(r); err != nil {
			return reply{}, err
		}
		details, used := object{}, usage(r.id())
		for resource, limit := range q.of(r.id()) {
			details[resource] = map[string]int{"limit": limit, usedName: used[resource], "reserved": 0}
		}
		if key == "quota_set" {
			details["id"] = r.id()
		}
		return ok(object{key: details})
	}
}
