package ansible_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"kubestead/internal/cli"
	"kubestead/sandbox/cloudsim"
)

// asKubestead makes the test binary the program, which saves building one for the modules to run.
const asKubestead = "RUN_AS_KUBESTEAD"

func TestMain(m *testing.M) {
	if os.Getenv(asKubestead) != "" {
		os.Exit(cli.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

type world struct {
	*testing.T
	// sim is nil on a real cloud.
	sim      *cloudsim.Cloud
	url, dir string
	// cloud is the entry of clouds.yaml to use.
	cloud string
	env   []string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{T: t, sim: cloudsim.New(cloudsim.Options{}), dir: t.TempDir(), cloud: "sandbox"}
	server := httptest.NewServer(w.sim)
	t.Cleanup(server.Close)
	w.url = server.URL
	w.sim.AddImage("fedora-coreos")
	w.env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OS_") })
	w.env = append(w.env, "OS_CLIENT_CONFIG_FILE="+w.write("clouds.yaml", string(w.sim.CloudsYAML(server.URL))), "OS_CLOUD=sandbox")
	return w
}

// anyWorld is the cloud that KUBESTEAD_TEST_CLOUD names, if it is set.
func anyWorld(t *testing.T) *world {
	if cloud := os.Getenv("KUBESTEAD_TEST_CLOUD"); cloud != "" {
		return &world{T: t, dir: t.TempDir(), cloud: cloud, env: append(os.Environ(), "OS_CLOUD="+cloud)}
	}
	return newWorld(t)
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(name, content string) string {
	path := filepath.Join(w.dir, name)
	w.check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (w *world) self() string {
	path, err := os.Executable()
	w.check(err)
	return path
}

func (w *world) exec(program string, args ...string) (stdout, stderr string, code int) {
	w.Helper()
	var out, notes bytes.Buffer
	command := exec.Command(program, args...)
	command.Dir, command.Stdout, command.Stderr = w.dir, &out, &notes
	command.Env = append(slices.Clone(w.env), asKubestead+"=1", "XDG_CACHE_HOME="+w.dir, "LC_ALL=C.UTF-8")
	if err := command.Run(); command.ProcessState == nil {
		w.Fatal(err)
	}
	return out.String(), notes.String(), command.ProcessState.ExitCode()
}

func (w *world) must(program string, args ...string) string {
	w.Helper()
	stdout, stderr, code := w.exec(program, args...)
	if code != 0 {
		w.Fatalf("%s %v: exit code %d\n%s%s", filepath.Base(program), args, code, stdout, stderr)
	}
	return stdout + stderr
}

type result struct {
	*world
	text   string
	fields map[string]any
}

// task runs a module as Ansible would, on the inside of a YAML flow map.
func (w *world) task(module, arguments string) result {
	w.Helper()
	data, err := yaml.YAMLToJSON([]byte("{" + arguments + "}"))
	w.check(err)
	stdout, stderr, code := w.exec(w.self(), "ansible", module, w.write("args", string(data)))
	r := result{world: w, text: stdout + stderr}
	if err := json.Unmarshal([]byte(stdout), &r.fields); err != nil || (code != 0) != (r.fields["failed"] == true) {
		w.Fatalf("exit code %d with: %s", code, r.text)
	}
	return r
}

// at follows keys and indexes between dots; # is a list's length.
func (r result) at(path string) string {
	var value any = r.fields
	for step := range strings.SplitSeq(path, ".") {
		switch inner := value.(type) {
		case map[string]any:
			value = inner[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i < len(inner) {
				value = inner[i]
			} else {
				value = len(inner)
			}
		}
	}
	return fmt.Sprint(value)
}

// gives wants success, and takes PATH=VALUE.
func (r result) gives(pairs ...string) result {
	r.Helper()
	for _, pair := range append(pairs, "failed=<nil>") {
		if path, want, _ := strings.Cut(pair, "="); r.at(path) != want {
			r.Errorf("%s is %s, want %s, in %s", path, r.at(path), want, r.text)
		}
	}
	return r
}

func (r result) fails(words ...string) result {
	r.Helper()
	for _, word := range words {
		if !strings.Contains(r.at("msg"), word) {
			r.Errorf("want a failure with %q, got %s", word, r.text)
		}
	}
	return r
}

func (w *world) hides(text string, secrets ...string) {
	w.Helper()
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			w.Errorf("%q is in:\n%s", secret, text)
		}
	}
}

// quietly wants no call but reads and logins.
func (w *world) quietly(work func()) {
	w.Helper()
	before := len(w.sim.Calls())
	work()
	for _, c := range w.sim.Calls()[before:] {
		if c.Method != http.MethodGet && c.Path != "/v3/auth/tokens" {
			w.Errorf("it sent %v", c)
		}
	}
}

// auth is the sandbox's login as a flow map, and its password.
func (w *world) auth(url string) (auth, password string) {
	var file struct {
		Clouds map[string]struct{ Auth map[string]string }
	}
	w.check(yaml.Unmarshal(w.sim.CloudsYAML(cmp.Or(url, w.url)), &file))
	data, _ := json.Marshal(file.Clouds["sandbox"].Auth)
	return string(data), file.Clouds["sandbox"].Auth["password"]
}

// withAnsible puts the collection's sources on Ansible's path, or skips the test.
func (w *world) withAnsible() *world {
	if _, err := exec.LookPath("ansible-playbook"); err != nil {
		w.Skip("ansible-playbook is not on PATH")
	}
	w.check(os.CopyFS(filepath.Join(w.dir, "ansible_collections/kubestead/cloud"), os.DirFS("../../ansible")))
	w.env = append(w.env, "KUBESTEAD_BINARY="+w.self(), "ANSIBLE_COLLECTIONS_PATH="+w.dir, "ANSIBLE_HOME="+w.dir, "ANSIBLE_REMOTE_TMP="+w.dir, "ANSIBLE_NOCOLOR=1")
	return w
}

// play runs a play on this machine. Its assert tasks are the test.
func (w *world) play(body string, flags ...string) string {
	w.Helper()
	play := "- hosts: localhost\n  gather_facts: false" + strings.ReplaceAll(body, "\n", "\n  ")
	return w.must("ansible-playbook", append(flags, w.write("play.yml", play))...)
}
