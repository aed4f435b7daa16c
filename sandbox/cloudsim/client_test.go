package cloudsim_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"

	"kubestead/sandbox/cloudsim"
)

// These tests cover what package contract cannot do as a member of a real cloud: options, faults and other projects.

// client calls the cloud's handler directly, so that it also works on synctest's clock.
type client struct {
	t     testing.TB
	cloud *cloudsim.Cloud
	token string
}

func login(t testing.TB, cloud *cloudsim.Cloud, entry string) client {
	t.Helper()
	auth, _, _, err := clouds.Parse(clouds.WithCloudsYAML(bytes.NewReader(cloud.CloudsYAML("http://cloud.test"))), clouds.WithCloudName(entry))
	if err != nil {
		t.Fatal(err)
	}
	c := client{t: t, cloud: cloud}
	c.token = c.send("POST", "/identity/v3/auth/tokens", fmt.Sprintf(`{"auth": {"scope": {"project": {"id": %q}}, "identity": {"methods": ["password"],
		"password": {"user": {"name": %q, "domain": {"name": %q}, "password": %q}}}}}`,
		cloud.ProjectID(entry), auth.Username, auth.DomainName, auth.Password)).Header().Get("X-Subject-Token")
	if c.token == "" {
		t.Fatalf("%s cannot log in", entry)
	}
	return c
}

func (c client) send(method, path, body string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, "http://cloud.test"+strings.TrimPrefix(path, "http://cloud.test"), strings.NewReader(body))
	request.Header.Set("X-Auth-Token", c.token)
	request.Header.Set("X-OpenStack-Nova-API-Version", "2.67")
	response := httptest.NewRecorder()
	c.cloud.ServeHTTP(response, request)
	return response
}

// want takes a method and a path, then a format for the body.
func (c client) want(status int, call string, body ...any) document {
	c.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	text := ""
	if len(body) > 0 {
		text = fmt.Sprintf(body[0].(string), body[1:]...)
	}
	response := c.send(method, path, text)
	if response.Code != status {
		c.t.Fatalf("%s: got %d, want %d: %s", call, response.Code, status, response.Body)
	}
	doc := document{t: c.t}
	_ = json.Unmarshal(response.Body.Bytes(), &doc.data) // Not every answer has a body.
	return doc
}

type document struct {
	t    testing.TB
	data any
}

// text follows keys and indexes between dots; "#" is a list's length.
func (d document) text(path string) string {
	at := d.data
	for step := range strings.SplitSeq(path, ".") {
		switch data := at.(type) {
		case map[string]any:
			at = data[step]
		case []any:
			if at = len(data); step != "#" {
				i, _ := strconv.Atoi(step)
				at = data[i]
			}
		}
	}
	return fmt.Sprint(at)
}

func (d document) has(path, want string) document {
	d.t.Helper()
	if got := d.text(path); got != want {
		d.t.Errorf("%s: got %q, want %q", path, got, want)
	}
	return d
}

// subnet makes a network too, and returns both IDs.
func (c client) subnet(cidr string) (network, subnet string) {
	network = c.want(http.StatusCreated, "POST /network/v2.0/networks", `{"network": {"name": "net"}}`).text("network.id")
	return network, c.want(http.StatusCreated, "POST /network/v2.0/subnets", `{"subnet": {"network_id": %q, "ip_version": 4, "cidr": %q}}`, network, cidr).text("subnet.id")
}

func (c client) port(network string) string {
	return c.want(http.StatusCreated, "POST /network/v2.0/ports", `{"port": {"network_id": %q}}`, network).text("port.id")
}

// serverBody has a tiny flavor and the further fields.
func (c client) serverBody(name, fields string) string {
	return fmt.Sprintf(`{"server": {"name": %q, "flavorRef": %q, "imageRef": %q, %s}}`, name,
		c.want(200, "GET /compute/v2.1/flavors").text("flavors.0.id"), c.want(200, "GET /image/v2/images").text("images.0.id"), fields)
}

// server returns the new server's path.
func (c client) server(name, fields string) string {
	return "/compute/v2.1/servers/" + c.want(http.StatusAccepted, "POST /compute/v2.1/servers", "%s", c.serverBody(name, fields)).text("server.id")
}

const noNetworks = `"networks": "none"`
