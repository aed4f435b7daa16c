package cloudsim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// service is one API: its routes, its catalog entry and its way of putting things.
type service struct {
	name string
	// codeName and catalogType name it in the catalog, and endpoint follows its prefix there.
	codeName, catalogType, endpoint string
	// envelope wraps an error as this service does.
	envelope func(*apiError) any
	// admit, if set, runs before each authenticated call.
	admit func(*request) error
	mux   http.ServeMux
}

// A handler runs under the cloud's lock.
type handler func(*request) (reply, error)

// with finds the object that the path names, for h.
func with[T any](find func(*request, string) (T, error), h func(*request, T) (reply, error)) handler {
	return func(r *request) (reply, error) {
		v, err := find(r, r.id())
		if err != nil {
			return reply{}, err
		}
		return h(r, v)
	}
}

type route struct {
	handler handler
	public  bool
}

// routeFinder stands in for the response while the mux matches a path, to learn the route.
type routeFinder struct {
	http.ResponseWriter
	route  *route
	status int
}

func (f *routeFinder) Header() http.Header         { return http.Header{} }
func (f *routeFinder) Write(b []byte) (int, error) { return len(b), nil }
func (f *routeFinder) WriteHeader(status int)      { f.status = status }

func (rt *route) ServeHTTP(w http.ResponseWriter, _ *http.Request) { w.(*routeFinder).route = rt }

// handle adds a route that needs a project's token.
func (s *service) handle(pattern string, h handler) { s.mux.Handle(pattern, &route{handler: h}) }

// handlePublic adds a route that needs no token.
func (s *service) handlePublic(pattern string, h handler) {
	s.mux.Handle(pattern, &route{handler: h, public: true})
}

const maxBodyBytes = 1 << 20

func (c *Cloud) serve(w http.ResponseWriter, hr *http.Request, s *service, path string) {
	call := Call{Method: hr.Method, Service: s.name, Path: path, Query: hr.URL.RawQuery}
	var fault Fault
	var latency time.Duration
	if !c.isOperator(hr) {
		fault, latency = c.faults.decide(call), c.opts.Latency.of(call)
		defer func() { c.calls.add(call) }()
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, hr.Body, maxBodyBytes))
	if err != nil {
		call.Status = http.StatusRequestEntityTooLarge
		http.Error(w, "Request is too large.", call.Status)
		return
	}
	r := newRequest(hr, s, path, body, w.Header())
	r.pageSize = c.opts.PageSize

	var status int
	var answer []byte
	if !fault.strikes() || fault.AfterEffect {
		// A real cloud finishes a call whose client has left, so this wait cannot be cancelled.
		time.Sleep(latency + fault.Delay)
		c.locked(func() { status, answer = c.answer(s, r) })
	} else if fault.LateEffect > 0 {
		r.replyHeader = http.Header{}
		c.locked(func() { c.clock.after(fault.LateEffect, func() { c.answer(s, r) }) })
	}
	if fault.Hang {
		<-hr.Context().Done()
	}
	if fault.Hang || fault.Drop {
		panic(http.ErrAbortHandler)
	}
	if fault.Status != 0 {
		clear(w.Header())
		status, answer = fault.Status, encode(s.envelope(fail(fault.Status, "%s", cmp.Or(fault.Message, http.StatusText(fault.Status)))))
		if fault.RetryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(fault.RetryAfter.Seconds()))))
		}
	}
	call.Status = status
	w.Header().Set("Date", c.opts.Now().UTC().Format(http.TimeFormat))
	w.Header().Set("X-Openstack-Request-Id", "req-"+newID())
	if answer != nil {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(status)
	_, _ = w.Write(answer) // The client may have left.
}

func (c *Cloud) isOperator(r *http.Request) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.keystone.tokens[r.Header.Get("X-Auth-Token")]
	return t != nil && t.user.admin
}

func (c *Cloud) answer(s *service, r *request) (status int, body []byte) {
	rep, err := c.dispatch(s, r)
	if err != nil {
		refusal, ok := errors.AsType[*apiError](err)
		if !ok {
			refusal = fail(http.StatusInternalServerError, "%v", err)
		}
		if refusal.status == http.StatusUnauthorized {
			r.replyHeader.Set("WWW-Authenticate", `Keystone uri="`+r.origin+`/identity"`)
			return refusal.status, encode(keystoneEnvelope(refusal))
		}
		return refusal.status, encode(s.envelope(refusal))
	}
	if rep.body == nil {
		return rep.status, nil
	}
	return rep.status, encode(rep.body)
}

func (c *Cloud) dispatch(s *service, r *request) (reply, error) {
	var finder routeFinder
	s.mux.ServeHTTP(&finder, r.Request)
	if finder.route == nil || !finder.route.public {
		var err error
		if r.token, err = c.authenticate(r); err != nil {
			return reply{}, err
		}
		if r.token.project == nil && s.name != Identity {
			return reply{}, forbidden("The token is not scoped to a project.")
		}
		if s.admit != nil {
			if err := s.admit(r); err != nil {
				return reply{}, err
			}
		}
	}
	switch {
	case finder.route != nil:
		return finder.route.handler(r)
	case finder.status == http.StatusMethodNotAllowed:
		return reply{}, fail(finder.status, "The method %s is not allowed for this resource.", r.Method)
	}
	return reply{}, errNoRoute()
}

func newRequest(hr *http.Request, s *service, path string, body []byte, replyHeader http.Header) *request {
	origin := "http://" + hr.Host
	if hr.TLS != nil {
		origin = "https://" + hr.Host
	}
	routed := hr.WithContext(hr.Context())
	routed.URL = &url.URL{Path: path, RawQuery: hr.URL.RawQuery}
	return &request{
		Request: routed, body: body, query: hr.URL.Query(),
		origin: origin, root: origin + "/" + s.name, replyHeader: replyHeader,
	}
}

func (l Latency) of(call Call) time.Duration {
	switch {
	case call.Method == http.MethodGet || call.Method == http.MethodHead:
		return l.Read
	case call.Service != Network || strings.Contains(call.Path, "/tags"):
		return l.Write
	case strings.HasPrefix(call.Path, "/v2.0/ports"):
		return l.Port
	case strings.HasPrefix(call.Path, "/v2.0/routers"), strings.HasPrefix(call.Path, "/v2.0/floatingips"):
		return l.Router
	}
	return l.Write
}

func encode(v any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err) // Every reply is plain data.
	}
	return out.Bytes()
}
