package contract

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/config"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"

	"kubestead/sandbox/cloudsim"
)

// cloud is one test's connection. Calls are written as they go over the wire, so that no client library can mend them.
type cloud struct {
	t         *testing.T
	provider  *gophercloud.ProviderClient
	login     gophercloud.AuthOptions
	endpoints gophercloud.EndpointOpts
	// pause lets a moment pass on the cloud's clock.
	pause         func()
	user, project string
}

func connect(t *testing.T) *cloud {
	t.Helper()
	t.Parallel()
	c := &cloud{t: t, pause: func() { time.Sleep(time.Second) }}
	source := []clouds.ParseOption{clouds.WithCloudName(os.Getenv("KUBESTEAD_TEST_CLOUD"))}
	if os.Getenv("KUBESTEAD_TEST_CLOUD") == "" {
		source = c.simulate()
	}
	login, endpoints, tlsConfig, err := clouds.Parse(source...)
	c.check(err)
	c.login, c.endpoints = login, endpoints
	c.provider, err = config.NewProviderClient(t.Context(), login, config.WithTLSConfig(tlsConfig))
	c.check(err)
	token := c.keystone().with("X-Subject-Token", c.provider.Token()).get("/auth/tokens").is(200).at("token")
	c.user, c.project = token.text("user.id"), token.text("project.id")
	return c
}

// simulate starts a cloud whose transitions take their typical time, on a clock that only pause moves.
func (c *cloud) simulate() []clouds.ParseOption {
	var seconds atomic.Int64
	start, latency := time.Now(), cloudsim.TypicalLatency()
	latency.Read, latency.Write, latency.Port, latency.Router = 0, 0, 0, 0
	sim := cloudsim.New(cloudsim.Options{Latency: latency, Now: func() time.Time { return start.Add(time.Duration(seconds.Load()) * time.Second) }})
	server := httptest.NewServer(sim)
	c.t.Cleanup(server.Close)
	c.pause = func() { seconds.Add(1) }
	return []clouds.ParseOption{
		clouds.WithCloudsYAML(bytes.NewReader(sim.CloudsYAML(server.URL))), clouds.WithCloudName("sandbox"),
		clouds.WithRegion(cloudsim.Region), clouds.WithEndpointType("public"),
	}
}

func (c *cloud) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cloud) until(what string, done func() bool) {
	c.t.Helper()
	for range 300 {
		if done() {
			return
		}
		c.pause()
	}
	c.t.Fatalf("gave up waiting for %s", what)
}

func newName() string { return "contract-" + strings.ToLower(rand.Text()[:10]) }

const noSuchID = "00000000-0000-4000-8000-000000000000"

// api is one service, with the headers to send.
type api struct {
	*cloud
	base   string
	header http.Header
}

func (c *cloud) service(kind, path string) api {
	c.t.Helper()
	opts := c.endpoints
	opts.ApplyDefaults(kind)
	url, err := c.provider.EndpointLocator(opts)
	if err != nil {
		c.t.Skipf("the cloud has no %s service: %v", kind, err)
	}
	return api{c, strings.TrimSuffix(url, "/") + path, http.Header{"X-Auth-Token": {c.provider.Token()}}}
}

func (c *cloud) keystone() api {
	return api{c, c.provider.IdentityBase + "v3", http.Header{"X-Auth-Token": {c.provider.Token()}}}
}

func (c *cloud) glance() api  { return c.service("image", "/v2") }
func (c *cloud) neutron() api { return c.service("network", "/v2.0") }
func (c *cloud) cinder() api  { return c.service("block-storage", "") }
func (c *cloud) octavia() api { return c.service("load-balancer", "/v2.0/lbaas") }

func (c *cloud) nova(microversion string) api {
	return c.service("compute", "").with("X-OpenStack-Nova-API-Version", microversion)
}

func (a api) with(header, value string) api {
	a.header = a.header.Clone()
	a.header.Set(header, value)
	return a
}

// A body is a format, as for fmt.Sprintf.
func (a api) post(path, body string, args ...any) answer {
	return a.call(http.MethodPost, path, fmt.Sprintf(body, args...))
}

func (a api) put(path, body string, args ...any) answer {
	return a.call(http.MethodPut, path, fmt.Sprintf(body, args...))
}

func (a api) get(path string) answer    { return a.call(http.MethodGet, path, "") }
func (a api) delete(path string) answer { return a.call(http.MethodDelete, path, "") }

// call also takes a whole URL. It has no context, since a test's own ends before its clean-up.
func (a api) call(method, path, body string) answer {
	url := path
	if !strings.Contains(path, "://") {
		url = a.base + path
	}
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	a.check(err)
	request.Header = a.with("Content-Type", cmp.Or(a.header.Get("Content-Type"), "application/json")).with("Accept", "application/json").header
	response, err := a.provider.HTTPClient.Do(request)
	a.check(err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	a.check(err)
	got := answer{value{t: a.t, origin: method + " " + path}, response.StatusCode, response.Header, string(data)}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&got.data) // Not every answer is JSON.
	return got
}

// create posts an object and has it deleted when the test ends.
func (a api) create(collection, key, fields string, args ...any) resource {
	a.t.Helper()
	return a.adopt(collection, key, a.post(collection, `{%q: {%s}}`, key, fmt.Sprintf(fields, args...)))
}

// refuses posts an object that must not be made. If it is, it is deleted all the same.
func (a api) refuses(status int, collection, key, fields string, args ...any) answer {
	a.t.Helper()
	got := a.post(collection, `{%q: {%s}}`, key, fmt.Sprintf(fields, args...))
	if got.status < 300 {
		a.adopt(collection, key, got)
	}
	return got.is(status)
}

func (a api) adopt(collection, key string, got answer) resource {
	a.t.Helper()
	if got.status >= 300 {
		a.t.Fatalf("%s: %d %.500s", got.origin, got.status, got.body)
	}
	r := resource{value: got.at(key), api: a, key: key, id: got.text(key + ".id")}
	r.path = collection + "/" + r.id
	a.t.Cleanup(r.remove)
	return r
}

// resource is an object, with the answer that created it.
type resource struct {
	value
	api           api
	key, id, path string
}

func (r resource) read() value {
	r.t.Helper()
	return r.api.get(r.path).is(200).at(r.key)
}

func (r resource) update(fields string, args ...any) answer {
	return r.api.put(r.path, `{%q: {%s}}`, r.key, fmt.Sprintf(fields, args...))
}

func (r resource) delete() answer { return r.api.delete(r.path) }

// reaches waits for a field to have one of the values.
func (r resource) reaches(field string, values ...string) (last value) {
	r.t.Helper()
	r.api.until(fmt.Sprint(r.path, " to have ", field, values), func() bool {
		last = r.read()
		return slices.Contains(values, last.text(field))
	})
	return last
}

// remove deletes the object, once the cloud lets it, and waits until it is gone.
func (r resource) remove() {
	r.t.Helper()
	path, deleted := r.path, false
	if r.key == "loadbalancer" {
		path += "?cascade=true"
	}
	r.api.until(r.path+" to go", func() bool {
		deleted = deleted || r.api.delete(path).status < 300
		return r.api.get(r.path).status == http.StatusNotFound
	})
}

type answer struct {
	value
	status int
	header http.Header
	body   string
}

func (a answer) is(status int) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Errorf("%s: got %d, want %d: %.400s", a.origin, a.status, status, a.body)
	}
	return a
}

func (a answer) says(text string) answer {
	a.t.Helper()
	if !strings.Contains(a.body, text) {
		a.t.Errorf("%s: the answer lacks %.80q: %.400s", a.origin, text, a.body)
	}
	return a
}

// value is a piece of JSON. A path into it has keys and indexes between dots.
type value struct {
	t      *testing.T
	origin string
	data   any
}

// absent is the text of a field that is not there.
const absent = "(absent)"

func (v value) at(path string) value {
	v.origin += " " + path
	for step := range strings.SplitSeq(path, ".") {
		var found bool
		switch data := v.data.(type) {
		case map[string]any:
			v.data, found = data[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i < len(data) {
				v.data, found = data[i], true
			}
		}
		if !found {
			v.data = absent
		}
	}
	return v
}

// String gives a string as it is, and anything else as compact JSON.
func (v value) String() string {
	if text, isText := v.data.(string); isText {
		return text
	}
	data, _ := json.Marshal(v.data) // It came from JSON.
	return string(data)
}

func (v value) text(path string) string { return v.at(path).String() }

func (v value) number(path string) int {
	v.t.Helper()
	n, err := strconv.Atoi(v.text(path))
	if err != nil {
		v.t.Errorf("%s %s: %v", v.origin, path, err)
	}
	return n
}

func (v value) list(path string) (items []value) {
	v.t.Helper()
	data, isList := v.at(path).data.([]any)
	if !isList {
		v.t.Errorf("%s %s: got %.200s, want a list", v.origin, path, v.text(path))
	}
	for _, item := range data {
		items = append(items, value{v.t, v.origin + " " + path, item})
	}
	return items
}

// column gives one field of each item of a list, sorted.
func (v value) column(path, field string) (texts []string) {
	v.t.Helper()
	for _, item := range v.list(path) {
		texts = append(texts, item.text(field))
	}
	slices.Sort(texts)
	return texts
}

// has takes pairs of a path and the text that must be there.
func (v value) has(pairs ...string) value {
	v.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := v.text(pair[0]); got != pair[1] {
			v.t.Errorf("%s %s: got %.300s, want %s", v.origin, pair[0], cmp.Or(got, `""`), cmp.Or(pair[1], `""`))
		}
	}
	return v
}

// holds checks one field of all the items of a list, in any order.
func (v value) holds(path, field string, want ...string) {
	v.t.Helper()
	if got := v.column(path, field); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		v.t.Errorf("%s %s: got %s %q, want %q", v.origin, path, field, got, want)
	}
}

func (v value) hasTime(path, layout string) {
	v.t.Helper()
	if _, err := time.Parse(layout, v.text(path)); err != nil {
		v.t.Errorf("%s %s: %v", v.origin, path, err)
	}
}
