package main

import (
	"bufio"
	"cmp"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
	"kubestead/sandbox/cloudsim"
)

const (
	apply = "apply --until infrastructure --yes"
	plan  = "plan --until infrastructure"
)

// clusterFile sends nothing beyond this machine: SSH ends at the jump host, and downloads at a closed port.
const clusterFile = `apiVersion: kubestead/v1
kind: Cluster
metadata: {name: demo}
spec:
  openstack: {cloud: sandbox, image: debian-12, externalNetwork: public}
  ssh: {access: jumpHost, jumpHost: "JUMP"}
  api: {loadBalancer: vip}
  artifacts: {baseURL: "http://127.0.0.1:1/"}
  controlPlane: {count: 1, flavor: m1.large}
  pools: [{name: workers, count: 2, flavor: m1.large}]
`

// desk is a user's directory, with the program and the login to a simulated cloud. It has no terminal.
type desk struct {
	*testing.T
	dir, jumpHost string
	sim           *cloudsim.Cloud
	// ahead is how far the cloud's clock is set forward.
	ahead atomic.Int64
	// onCall, if set, sees each call before the cloud does.
	onCall atomic.Pointer[func(*http.Request)]
	admin  *login.Session
}

func newDesk(t *testing.T, latency cloudsim.Latency) *desk {
	t.Parallel()
	d := &desk{T: t, dir: t.TempDir()}
	d.sim = cloudsim.New(cloudsim.Options{Latency: latency, Now: func() time.Time { return time.Now().Add(time.Duration(d.ahead.Load())) }})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if see := d.onCall.Load(); see != nil {
			(*see)(r)
		}
		d.sim.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	write(t, filepath.Join(d.dir, "clouds.yaml"), string(d.sim.CloudsYAML(server.URL)))
	self, err := os.Executable()
	d.check(err)
	d.check(os.Symlink(self, filepath.Join(d.dir, "kubestead")))
	d.run("init --cloud sandbox --name demo --image debian-12 --flavor m1.large --allow-api everyone --allow-ssh everyone", 0) // for its key
	d.startJumpHost()
	d.edit()

	config, err := login.Resolve(login.Request{Cloud: "sandbox-admin", Environ: []string{}, Dirs: []string{d.dir}})
	d.check(err)
	d.admin, err = config.Connect(t.Context())
	d.check(err)
	return d
}

// startJumpHost serves one that lets anyone in, and leads nowhere.
func (d *desk) startJumpHost() {
	_, private, err := ed25519.GenerateKey(nil)
	d.check(err)
	key, err := ssh.NewSignerFromKey(private)
	d.check(err)
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(key)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	d.check(err)
	d.Cleanup(func() { listener.Close() })
	d.jumpHost = listener.Addr().String()
	write(d.T, filepath.Join(d.dir, ".ssh", "known_hosts"), knownhosts.Line([]string{d.jumpHost}, key.PublicKey())+"\n")
	serve := func(conn net.Conn) {
		if _, channels, requests, err := ssh.NewServerConn(conn, config); err == nil {
			go ssh.DiscardRequests(requests)
			for channel := range channels {
				_ = channel.Reject(ssh.ConnectionFailed, "No route to host") // the client may have left
			}
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
}

func (d *desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

// edit writes the usual file, with each odd text replaced by the next.
func (d *desk) edit(oldAndNew ...string) {
	write(d.T, filepath.Join(d.dir, "cluster.yaml"), strings.NewReplacer(append(oldAndNew, "JUMP", d.jumpHost)...).Replace(clusterFile))
}

// running is the program at work.
type running struct {
	*desk
	command *exec.Cmd
	stdout  strings.Builder
	pipe    io.Closer
	stderr  *bufio.Scanner
	said    string
}

func (d *desk) start(line string) *running {
	r := &running{desk: d, command: exec.CommandContext(d.Context(), filepath.Join(d.dir, "kubestead"), strings.Fields(line)...)}
	r.command.Dir, r.command.Stdout = d.dir, &r.stdout
	r.command.Env = []string{"HOME=" + d.dir, "OS_CLIENT_CONFIG_FILE=" + filepath.Join(d.dir, "clouds.yaml")}
	stderr, err := r.command.StderrPipe()
	d.check(err)
	r.pipe, r.stderr = stderr, bufio.NewScanner(stderr)
	d.check(r.command.Start())
	return r
}

// await reads standard error until a line has the text.
func (r *running) await(text string) {
	r.Helper()
	for r.stderr.Scan() {
		if r.said += r.stderr.Text() + "\n"; strings.Contains(r.stderr.Text(), text) {
			return
		}
	}
	r.Fatalf("%v ended without %q:\n%s", r.command.Args, text, r.said)
}

// finish checks the exit code and that each text was printed, and returns standard output.
func (r *running) finish(code int, texts ...string) string {
	r.Helper()
	for r.stderr.Scan() {
		r.said += r.stderr.Text() + "\n"
	}
	err := r.command.Wait()
	all := r.said + r.stdout.String()
	if r.command.ProcessState.ExitCode() != code || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(all, text) }) {
		r.Fatalf("%v: want exit %d and %q, got %v\n%s", r.command.Args[1:], code, texts, err, all)
	}
	return r.stdout.String()
}

func (d *desk) run(line string, code int, texts ...string) string {
	d.Helper()
	return d.start(line).finish(code, texts...)
}

// object is anything in the cloud, and all that the cloud says of it.
type object struct{ kind, name, text string }

// objects lists those of all projects, by ID.
func (d *desk) objects() map[string]object {
	all := map[string]object{}
	for _, in := range []struct {
		service         login.Service
		kind, path, key string
	}{
		{login.Compute, "server", "servers/detail?all_tenants=1", "servers"},
		{login.Compute, "server-group", "os-server-groups?all_projects=1", "server_groups"},
		{login.Network, "network", "networks", "networks"},
		{login.Network, "subnet", "subnets", "subnets"},
		{login.Network, "router", "routers", "routers"},
		{login.Network, "port", "ports", "ports"},
		{login.Network, "floating-ip", "floatingips", "floatingips"},
		{login.Network, "security-group", "security-groups", "security_groups"},
		{login.LoadBalancer, "load-balancer", "lbaas/loadbalancers", "loadbalancers"},
	} {
		listed, err := rest.Open(d.admin, in.service, rest.Dialect{}).List[json.RawMessage](d.Context(), in.path, in.key, nil)
		d.check(err)
		for _, text := range listed {
			var head rest.Header
			d.check(json.Unmarshal(text, &head))
			// Neutron makes one for each project at the first look.
			if head.Name != "default" {
				all[head.ID] = object{in.kind, cmp.Or(head.Name, head.Description), string(text)}
			}
		}
	}
	return all
}

// touched names the objects that have changed or gone since before.
func (d *desk) touched(before map[string]object) (names []string) {
	now := d.objects()
	for id, o := range before {
		if now[id] != o {
			names = append(names, o.kind+" "+o.name)
		}
	}
	slices.Sort(names)
	return names
}

func (d *desk) untouched(before map[string]object) {
	d.Helper()
	if names := d.touched(before); len(names) > 0 {
		d.Errorf("these were changed or deleted: %q", names)
	}
}

func (d *desk) unchanged(before map[string]object) {
	d.Helper()
	if now := d.objects(); !maps.Equal(now, before) {
		d.Errorf("the cloud had %d objects and has %d; changed or deleted: %q", len(before), len(now), d.touched(before))
	}
}

// named lists the names of the objects of one kind.
func (d *desk) named(kind string) string {
	var names []string
	for _, o := range d.objects() {
		if o.kind == kind {
			names = append(names, o.name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func (d *desk) equal(what string, got, want any) {
	d.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		d.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}
