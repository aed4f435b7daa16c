package cloudsim

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
)

type octavia struct {
	cloud     *Cloud
	quota     quota
	balancers table[*balancer]
	listeners table[*listener]
	pools     table[*pool]
	members   table[*member]
	monitors  table[*monitor]
}

// part is what a balancer and everything in it have.
type part struct {
	ID           string        `json:"id"`
	Name         string        `json:"name"`
	ProjectID    string        `json:"project_id"`
	Provisioning string        `json:"provisioning_status"`
	Operating    string        `json:"operating_status"`
	AdminStateUp bool          `json:"admin_state_up"`
	Tags         array[string] `json:"tags"`
	CreatedAt    string        `json:"created_at"`
	UpdatedAt    nullable      `json:"updated_at"`

	balancer *balancer
	// pool is set in a member and a monitor.
	pool *pool
	// forgotten keeps the part in PENDING_CREATE until an update touches it.
	forgotten bool
}

func (p *part) identity() (id, project string) { return p.ID, p.ProjectID }
func (p *part) base() *part                    { return p }

type octaviaRow interface {
	row
	base() *part
}

type partFields struct {
	Name         optional[string]        `json:"name"`
	AdminStateUp optional[bool]          `json:"admin_state_up"`
	Tags         optional[array[string]] `json:"tags"`
	ProjectID    string                  `json:"project_id"`
}

func (f partFields) assign(p *part) error {
	f.Name.assign(&p.Name)
	f.AdminStateUp.assign(&p.AdminStateUp)
	f.Tags.assign(&p.Tags)
	return checkLength("name", p.Name)
}

// refs are written as their IDs alone.
type refs[T octaviaRow] []T

func (r refs[T]) MarshalJSON() ([]byte, error) {
	return json.Marshal(mapped(r, func(v T) idRef { return idRef{v.base().ID} }))
}

func newOctavia(c *Cloud) *octavia {
	return &octavia{cloud: c, quota: newQuota(map[string]int{
		"load_balancer": 10, "listener": unlimited, "pool": unlimited, "member": unlimited, "health_monitor": unlimited,
	})}
}

func (o *octavia) newPart(lb *balancer) part {
	return part{
		ID: newID(), ProjectID: lb.ProjectID, Provisioning: "PENDING_CREATE", Operating: "OFFLINE", AdminStateUp: true,
		CreatedAt: o.cloud.clock.stamp(bareSeconds), balancer: lb,
	}
}

const newestOctavia = 26

func (o *octavia) service() *service {
	s := &service{name: LoadBalancer, codeName: "octavia", catalogType: "load-balancer", envelope: func(e *apiError) any {
		blame := "Client"
		if e.status >= http.StatusInternalServerError {
			blame = "Server"
		}
		return object{"faultcode": blame, "faultstring": e.message, "debuginfo": nil}
	}}
	s.handlePublic("GET /{$}", func(r *request) (reply, error) {
		versions := make([]apiVersion, newestOctavia+1)
		for minor := range versions {
			versions[minor] = apiVersion{ID: "v2." + strconv.Itoa(minor), Status: "SUPPORTED", Links: []link{{"self", r.root + "/v2"}}}
		}
		versions[newestOctavia].Status = "CURRENT"
		return ok(object{"versions": versions})
	})
	handle := func(method, path string, h handler) {
		s.handle(method+" /v2/lbaas"+path, h)
		s.handle(method+" /v2.0/lbaas"+path, h)
	}
	handle("GET", "/providers", func(*request) (reply, error) {
		return ok(object{"providers": mapped(o.cloud.opts.OctaviaProviders, func(name string) object {
			return object{"name": name, "description": "The Octavia " + name + " driver."}
		})})
	})
	handle("GET", "/quotas/{id}", o.quota.show("quota"))
	handle("PUT", "/quotas/{id}", o.quota.update("quota", http.StatusAccepted))
	handle("DELETE", "/quotas/{id}", o.quota.reset(http.StatusAccepted))

	o.balancerKind().mount(o, handle, "/loadbalancers")
	o.listenerKind().mount(o, handle, "/listeners")
	o.poolKind().mount(o, handle, "/pools")
	o.memberKind().mount(o, handle, "/pools/{pool}/members")
	o.monitorKind().mount(o, handle, "/healthmonitors")
	handle("PUT", "/pools/{pool}/members", o.replaceMembers)
	return s
}

// partKind serves one kind of Octavia object. A function that returns an error has changed nothing.
type partKind[T octaviaRow] struct {
	rows *table[T]
	// key is the kind's name in bodies, and title its name in errors.
	key, title string
	filters    map[string]filter[T]
	// within, if set, confines a call to the parent in its path.
	within func(*request) (func(T) bool, error)
	create func(*request) (T, error)
	update func(*request, T) error
	// inUse, if set, says why the object cannot be deleted.
	inUse   func(*request, T) error
	destroy func(T)
}

func (k partKind[T]) mount(o *octavia, handle func(method, path string, h handler), path string) {
	on := func(h func(*request, T) (reply, error)) handler {
		return func(r *request) (reply, error) {
			v, err := findPart(r, k.rows, k.title, r.id())
			deletable := err == nil && r.Method == http.MethodDelete && v.base().Provisioning == "ERROR"
			if err == nil && r.Method != http.MethodGet && !deletable {
				err = v.base().checkMutable()
			}
			if err != nil {
				return reply{}, err
			}
			return h(r, v)
		}
	}
	handle("GET", path, k.list)
	handle("POST", path, func(r *request) (reply, error) {
		v, err := k.create(r)
		return reply{http.StatusCreated, object{k.key: v}}, err
	})
	handle("GET", path+"/{id}", on(func(r *request, v T) (reply, error) { return ok(object{k.key: onlyFields(r, v)}) }))
	handle("PUT", path+"/{id}", on(func(r *request, v T) (reply, error) {
		if err := k.update(r, v); err != nil {
			return reply{}, err
		}
		o.provision(v.base(), "PENDING_UPDATE", nil)
		return ok(object{k.key: v})
	}))
	handle("DELETE", path+"/{id}", on(func(r *request, v T) (reply, error) {
		if k.inUse != nil {
			if err := k.inUse(r, v); err != nil {
				return reply{}, err
			}
		}
		o.provision(v.base(), "PENDING_DELETE", func() { k.destroy(v) })
		return noContent()
	}))
}

func (k partKind[T]) list(r *request) (reply, error) {
	cols := columnsOf[T]()
	selected, unknown := cols.selection(r, k.filters)
	if unknown != nil {
		return reply{}, badRequest("Supplied filter key '%s' is not valid.", unknown[0])
	}
	if project := r.query.Get("project_id"); project != "" && !r.owns(project) {
		return reply{}, errOctaviaPolicy()
	}
	inParent := everything[T]
	if k.within != nil {
		var err error
		if inParent, err = k.within(r); err != nil {
			return reply{}, err
		}
	}
	rows, tagged := k.rows.where(inParent), tagFilter(r)
	if err := cols.sort(r, rows); err != nil {
		return reply{}, err
	}
	return listPage(r, k.key+"s", rows, func(v T) bool {
		return r.owns(v.base().ProjectID) && selected(v) && tagged(v.base().Tags)
	}, func(v T) any { return onlyFields(r, v) })
}

// byBalancer filters by either spelling of the balancer's ID.
func byBalancer[T octaviaRow]() map[string]filter[T] {
	f := func(v T, values []string) bool { return slices.Contains(values, v.base().balancer.ID) }
	return map[string]filter[T]{"loadbalancer_id": f, "load_balancer_id": f}
}

// findPart, unlike the other services, admits that another project's object exists.
func findPart[T octaviaRow](r *request, rows *table[T], title, id string) (T, error) {
	v, found := rows.get(id)
	if !found {
		return v, notFound("%s %s not found.", title, id)
	}
	if !r.owns(v.base().ProjectID) {
		return v, errOctaviaPolicy()
	}
	return v, nil
}

// findParent finds what a new object is to belong to.
func findParent[T octaviaRow](r *request, rows *table[T], title, id string) (T, error) {
	v, err := findPart(r, rows, title, id)
	if err != nil {
		return v, err
	}
	return v, v.base().checkMutable()
}

func (p *part) checkMutable() error {
	if p.pool != nil && p.pool.Provisioning != "ACTIVE" {
		return conflict("Pool %s is immutable and cannot be updated.", p.pool.ID)
	}
	if p.balancer.Provisioning != "ACTIVE" {
		return conflict("Load Balancer %s is immutable and cannot be updated.", p.balancer.ID)
	}
	return nil
}

func errOctaviaPolicy() error {
	return forbidden("Policy does not allow this request to be performed.")
}

func errUnsupported(lb *balancer, what string) error {
	return fail(http.StatusNotImplemented, "Provider '%s' does not support a requested option: %s", lb.Provider, what)
}

func checkChoice(field, value string, choices ...string) error {
	if !slices.Contains(choices, value) {
		return badRequest("Invalid input for field/attribute %s. Value: '%s'. Value should be one of: %v", field, value, choices)
	}
	return nil
}

func checkBetween(field string, value, lowest, highest int) error {
	if value < lowest || value > highest {
		return badRequest("Invalid input for field/attribute %s. Value: '%d'. Value should be from %d to %d", field, value, lowest, highest)
	}
	return nil
}

// checkQuota takes how many more there are to be of each resource.
func (o *octavia) checkQuota(project string, more map[string]int) error {
	used := map[string]int{
		"load_balancer": o.balancers.count(project), "listener": o.listeners.count(project), "pool": o.pools.count(project),
		"member": o.members.count(project), "health_monitor": o.monitors.count(project),
	}
	for resource, n := range more {
		if n > 0 && !o.quota.allows(project, resource, used[resource]+n) {
			return forbidden("Quota has been met for resources: %s", resource)
		}
	}
	return nil
}

// provision holds the part's whole balancer in a pending state for a while, and then runs finish, if there is one.
func (o *octavia) provision(p *part, status string, finish func()) {
	lb, takes := p.balancer, o.cloud.opts.Latency.Balancer
	lb.Provisioning = "PENDING_UPDATE"
	p.Provisioning = status
	if lb.Provisioning == "PENDING_CREATE" && lb.Provider == amphora {
		takes = o.cloud.opts.Latency.Amphora
	}
	o.cloud.clock.after(takes, func() {
		if finish != nil {
			finish()
		}
		if lb.Provisioning == "ERROR" {
			return
		}
		for _, p := range lb.parts() {
			if p.Provisioning != "ACTIVE" && (p.Provisioning != "PENDING_CREATE" || !p.forgotten) {
				p.Provisioning, p.UpdatedAt = "ACTIVE", nullable(o.cloud.clock.stamp(bareSeconds))
			}
			switch {
			case !p.AdminStateUp:
				p.Operating = "OFFLINE"
			case p.pool != nil && p.pool.monitor == nil:
				p.Operating = "NO_MONITOR"
			default:
				p.Operating = "ONLINE" // No member is ever probed.
			}
		}
	})
}
