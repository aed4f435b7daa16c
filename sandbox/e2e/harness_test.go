//go:build e2e

// Package e2e tests kubestead-sandbox as root, with real guests.
package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"

	"kubestead/sandbox/hypervisor/fabric"
)

// program is the kubestead-sandbox under test. Inside a sandbox it is on the PATH.
var program = "kubestead-sandbox"

func TestMain(m *testing.M) {
	if inside() {
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "sandbox-e2e")
	if err != nil {
		panic(err)
	}
	program = filepath.Join(dir, program)
	code := 1
	if out, err := exec.Command("go", "build", "-o", program, "kubestead/cmd/kubestead-sandbox").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "%v\n%s", err, out)
	} else {
		code = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(code)
}

func inside() bool { return os.Getenv("SANDBOX_DIR") != "" }

// inSandbox runs the test again as the command of a new sandbox, and there calls its body.
func inSandbox(t *testing.T, body func(*cloud), flags ...string) {
	if inside() {
		body(login(t))
		return
	}
	out, err := exec.Command(program, slices.Concat([]string{"run"}, flags, []string{"--", os.Args[0], "-test.v", "-test.run", "^" + t.Name() + "$"})...).CombinedOutput()
	t.Logf("%s", out)
	if err != nil || bytes.Contains(out, []byte("kubestead-sandbox:")) {
		t.Fatalf("the test failed inside the sandbox, or the sandbox logged a failure: %v", err)
	}
}

func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// eventually waits until get returns what is wanted.
func eventually(t *testing.T, what, want string, get func() string) {
	t.Helper()
	start := time.Now()
	for got := get(); got != want; got = get() {
		if time.Since(start) > time.Minute {
			t.Fatalf("%s: got %q, want %q", what, got, want)
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Logf("%5.1f s  %s", time.Since(start).Seconds(), what)
}

// cloud calls the APIs as a member, with bodies written out.
type cloud struct {
	*testing.T
	nova, neutron, glance, octavia, cinder *gophercloud.ServiceClient
}

func login(t *testing.T) *cloud {
	auth, where, _, err := clouds.Parse()
	if err != nil {
		t.Fatal(err)
	}
	provider, err := config.NewProviderClient(t.Context(), auth)
	if err != nil {
		t.Fatal(err)
	}
	open := func(f func(*gophercloud.ProviderClient, gophercloud.EndpointOpts) (*gophercloud.ServiceClient, error)) *gophercloud.ServiceClient {
		client, err := f(provider, where)
		if err != nil {
			t.Fatal(err)
		}
		return client
	}
	c := &cloud{t, open(openstack.NewComputeV2), open(openstack.NewNetworkV2), open(openstack.NewImageV2), open(openstack.NewLoadBalancerV2), open(openstack.NewBlockStorageV3)}
	c.nova.Microversion = "2.67"
	return c
}

// thing has the fields that the tests read, of any kind of object.
type thing struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Floating  string `json:"floating_ip_address"`
	VIPPortID string `json:"vip_port_id"`
	FixedIPs  []struct {
		Address string `json:"ip_address"`
	} `json:"fixed_ips"`
}

// call returns the objects in the answer.
func (c *cloud) call(client *gophercloud.ServiceClient, method, path, body string, args ...any) []thing {
	c.Helper()
	options := &gophercloud.RequestOpts{OkCodes: []int{200, 201, 202, 204}, KeepResponseBody: true}
	if body != "" {
		options.JSONBody = json.RawMessage(fmt.Sprintf(body, args...))
	}
	response, err := client.Request(c.Context(), method, client.ServiceURL(path), options)
	if err != nil {
		c.Fatal(err)
	}
	defer response.Body.Close()
	var envelope map[string]json.RawMessage
	_ = json.NewDecoder(response.Body).Decode(&envelope) // Some answers have no body.
	var things []thing
	for _, value := range envelope {
		var one thing
		var many []thing
		if json.Unmarshal(value, &one) == nil && one.ID != "" {
			things = append(things, one)
		} else if json.Unmarshal(value, &many) == nil {
			things = append(things, many...)
		}
	}
	return things
}

func (c *cloud) named(client *gophercloud.ServiceClient, path, name string) string {
	c.Helper()
	for _, found := range c.call(client, http.MethodGet, path, "") {
		if found.Name == name {
			return found.ID
		}
	}
	c.Fatalf("no %s in %s", name, path)
	return ""
}

// create makes a Neutron object.
func (c *cloud) create(kind, fields string, args ...any) thing {
	c.Helper()
	return c.call(c.neutron, http.MethodPost, strings.ReplaceAll(kind, "_", "-")+"s", `{"`+kind+`": {`+fields+`}}`, args...)[0]
}

func (c *cloud) update(kind, id, fields string, args ...any) {
	c.Helper()
	c.call(c.neutron, http.MethodPut, kind+"s/"+id, `{"`+kind+`": {`+fields+`}}`, args...)
}

// routedNetwork makes a network with a router to the outside, and returns its ID and that of its first subnet.
func (c *cloud) routedNetwork(cidrs ...string) (network, firstSubnet string) {
	network = c.create("network", `"mtu": 1400`).ID
	router := c.create("router", `"external_gateway_info": {"network_id": %q}`, c.named(c.neutron, "networks", "public")).ID
	for i, cidr := range cidrs {
		version := 4
		if strings.Contains(cidr, ":") {
			version = 6
		}
		subnet := c.create("subnet", `"network_id": %q, "cidr": %q, "ip_version": %d`, network, cidr, version).ID
		c.call(c.neutron, http.MethodPut, "routers/"+router+"/add_router_interface", `{"subnet_id": %q}`, subnet)
		if i == 0 {
			firstSubnet = subnet
		}
	}
	return network, firstSubnet
}

func (c *cloud) port(network, group string, addresses ...string) string {
	c.Helper()
	fixed := `{"ip_address": "` + strings.Join(addresses, `"}, {"ip_address": "`) + `"}`
	return c.create("port", `"network_id": %q, "security_groups": [%q], "fixed_ips": [%s]`, network, group, fixed).ID
}

// allow adds an ingress rule, and returns what removes it.
func (c *cloud) allow(group, fields string, args ...any) (revoke func()) {
	c.Helper()
	id := c.create("security_group_rule", `"security_group_id": "`+group+`", "direction": "ingress", `+fields, args...).ID
	return func() { c.call(c.neutron, http.MethodDelete, "security-group-rules/"+id, "") }
}

func (c *cloud) float(port string) thing {
	c.Helper()
	return c.create("floatingip", `"floating_network_id": %q, "port_id": %q`, c.named(c.neutron, "networks", "public"), port)
}

// host is a place from which to connect: a guest, or the outside.
type host struct {
	*cloud
	name, id string
	network  *fabric.Namespace
}

func (c *cloud) outside() *host {
	network, err := fabric.CurrentNamespace()
	if err != nil {
		c.Fatal(err)
	}
	return &host{cloud: c, name: "outside", network: network}
}

// boot makes a server. The fields follow its name; "IMAGE" among them becomes the ID of the bare image.
func (c *cloud) boot(name, fields string, ports ...string) *host {
	c.Helper()
	fields = strings.ReplaceAll(fields, "IMAGE", c.named(c.glance, "images", "debian-12"))
	id := c.call(c.nova, http.MethodPost, "servers", `{"server": {"name": %q, %s, "flavorRef": %q, "config_drive": true, "networks": [{"port": "%s"}]}}`,
		name, fields, c.named(c.nova, "flavors", "m1.small"), strings.Join(ports, `"}, {"port": "`))[0].ID
	h := &host{cloud: c, name: name, id: id}
	h.attach()
	return h
}

const (
	fromImage = `"imageRef": "IMAGE"`
	// greeterPort is where each guest tells a client its own name and the client's address, and then echoes.
	greeterPort = 7000
	greeterRule = `"protocol": "tcp", "port_range_min": 7000, "port_range_max": 7000`
)

var isInit = regexp.MustCompile(`(?m)^NSpid:.*\t1$`)

// attach finds the guest's network namespace, and starts a greeter there.
func (h *host) attach() {
	h.Helper()
	var process string
	eventually(h.T, h.name+" boots", h.id, func() string {
		if exec.Command(program, "exec", "--guest", h.id, "--", "true").Run() != nil {
			return ""
		}
		drives, _ := filepath.Glob("/proc/[0-9]*/root/config-drive/openstack/latest/meta_data.json")
		for _, drive := range drives {
			// Only the guest's init is sure to last, and to be in the guest's own network namespace.
			process, _, _ = strings.Cut(drive, "/root/")
			status, _ := os.ReadFile(process + "/status")
			if content, _ := os.ReadFile(drive); bytes.Contains(content, []byte(h.id)) && isInit.Match(status) {
				return h.id
			}
		}
		return ""
	})
	file, err := os.Open(process + "/ns/net")
	if err != nil {
		h.Fatal(err)
	}
	h.network = fabric.NamespaceOf(file)
	var socket net.Listener
	if err := h.network.Do(func() error { socket, err = net.Listen("tcp", fmt.Sprint(":", greeterPort)); return err }); err != nil {
		h.Fatal(err)
	}
	go func() {
		for conn, err := socket.Accept(); err == nil; conn, err = socket.Accept() {
			go func() {
				defer conn.Close()
				fmt.Fprintf(conn, "%s sees %s\n", h.name, conn.RemoteAddr().(*net.TCPAddr).IP)
				_, _ = io.Copy(conn, conn)
			}()
		}
	}()
}

func (h *host) sh(script string) string {
	h.Helper()
	return run(h.T, program, "exec", "--guest", h.name, "--", "sh", "-ec", script)
}

func (h *host) power(action string) {
	h.call(h.nova, http.MethodPost, "servers/"+h.id+"/action", `{%q: null}`, action)
}

const noAnswer = "no answer"

// greet connects to a greeter from an address, which may be empty. The connection is nil with noAnswer.
func (h *host) greet(from, to string) (string, net.Conn) {
	source, _ := netip.ParseAddr(from)
	ctx, cancel := context.WithTimeout(h.Context(), 700*time.Millisecond)
	defer cancel()
	conn, err := h.network.Dial(ctx, source, netip.AddrPortFrom(netip.MustParseAddr(to), greeterPort))
	if err != nil {
		return noAnswer, nil
	}
	line := readLine(conn)
	if line == noAnswer {
		conn.Close()
		return line, nil
	}
	return line, conn
}

// hears waits for a greeting, and returns its connection.
func (h *host) hears(from, to, want string) (conn net.Conn) {
	h.Helper()
	eventually(h.T, fmt.Sprintf("%s %s -> %s: %s", h.name, from, to, want), want, func() (got string) {
		got, conn = h.greet(from, to)
		return got
	})
	return conn
}

// isBlocked checks at once, for what must never have worked.
func (h *host) isBlocked(from, to string) {
	h.Helper()
	if got, _ := h.greet(from, to); got != noAnswer {
		h.Fatalf("%s %s -> %s should be blocked, but: %s", h.name, from, to, got)
	}
}

func echo(conn net.Conn) string {
	fmt.Fprintln(conn, "echo")
	return readLine(conn)
}

func readLine(conn net.Conn) string {
	_ = conn.SetReadDeadline(time.Now().Add(700 * time.Millisecond))
	line, err := bufio.NewReader(conn).ReadString('\n')
	if err != nil {
		return noAnswer
	}
	return strings.TrimSpace(line)
}
