package managed_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"kubestead/api"
	"kubestead/internal/cli"
	"kubestead/internal/managed"
	"kubestead/internal/openstack"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
	"kubestead/sandbox/cloudsim"
)

// These tests run the commands against the simulator, in memory and on synctest's clock, so the services can take their minutes.

const baseURL = "http://cloud.test"

type world struct {
	*testing.T
	sim *cloudsim.Cloud
	ctx context.Context
	dir string
}

func inWorld(t *testing.T, test func(*world)) {
	dir := t.TempDir()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("OS_CLIENT_CONFIG_FILE", filepath.Join(dir, "clouds.yaml"))
	t.Setenv("OS_CLOUD", "sandbox")
	t.Setenv("XDG_CACHE_HOME", dir)
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, dir: dir, sim: cloudsim.New(cloudsim.Options{
			PageSize: 3, TokenLifetime: 20 * time.Minute,
			Latency: cloudsim.Latency{ServerPlace: 3 * time.Second, ServerBoot: 2 * time.Minute, ServerDelete: time.Minute},
		})}
		w.ctx = login.WithCaller(t.Context(), login.Caller{Wrap: func(http.RoundTripper) http.RoundTripper { return w }})
		w.write("clouds.yaml", string(w.sim.CloudsYAML(baseURL)))
		test(w)
	})
}

func (w *world) RoundTrip(r *http.Request) (_ *http.Response, err error) {
	defer func() {
		if p := recover(); p == http.ErrAbortHandler { //nolint:errorlint // It is a panic's value.
			err = io.ErrUnexpectedEOF
		} else if p != nil {
			panic(p)
		}
	}()
	if r = r.Clone(r.Context()); r.Body == nil {
		r.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	w.sim.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(name, content string) {
	w.check(os.WriteFile(filepath.Join(w.dir, name), []byte(content), 0o600))
}

// doc writes a document whose spec is the inside of a flow map.
func doc(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: kubestead/v1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", kind, name, spec)
}

type output struct {
	*world
	stdout, stderr string
}

// run gives the command the file on standard input, if there is one, and wants that exit code.
func (w *world) run(code int, file, command string) output {
	w.Helper()
	args := strings.Fields(command)
	if file != "" {
		args = append(args, "-f", "-")
	}
	var stdout, stderr bytes.Buffer
	if got := cli.Main(w.ctx, args, strings.NewReader(file), &stdout, &stderr); got != code {
		w.Fatalf("%s: exit code %d, want %d\n%s%s", command, got, code, &stdout, &stderr)
	}
	return output{w, stdout.String(), stderr.String()}
}

func (w *world) apply(file string) output {
	w.Helper()
	return w.run(0, file, "apply --yes")
}

// quiet runs a command that must send nothing but reads and logins.
func (w *world) quiet(code int, file, command string) output {
	w.Helper()
	before := w.writes()
	out := w.run(code, file, command)
	if sent := w.writes()[len(before):]; len(sent) > 0 {
		w.Errorf("%s sent %v", command, sent)
	}
	return out
}

func (w *world) settled(file string) {
	w.Helper()
	w.quiet(0, file, "apply --yes").says("No changes.")
}

func (w *world) refuses(file string, words ...string) {
	w.Helper()
	w.quiet(3, file, "apply --yes --allow-delete").says(words...)
}

func (w *world) writes() []cloudsim.Call {
	return slices.DeleteFunc(w.sim.Calls(), func(c cloudsim.Call) bool { return c.Method == http.MethodGet || c.Service == cloudsim.Identity })
}

func (o output) says(words ...string) output {
	o.Helper()
	for _, word := range words {
		if !strings.Contains(o.stdout+o.stderr, word) {
			o.Errorf("%q is not in:\n%s%s", word, o.stdout, o.stderr)
		}
	}
	return o
}

func (o output) hides(words ...string) {
	o.Helper()
	for _, word := range words {
		if strings.Contains(o.stdout+o.stderr, word) {
			o.Errorf("%q is in:\n%s%s", word, o.stdout, o.stderr)
		}
	}
}

func (w *world) list(kind string) (found []managed.Summary) {
	w.Helper()
	w.check(json.Unmarshal([]byte(w.run(0, "", "list -o json --kind "+kind).stdout), &found))
	return found
}

// has compares the project's resources of a kind, each as NAME:STATE.
func (w *world) has(kind string, want ...string) {
	w.Helper()
	var got []string
	for _, s := range w.list(kind) {
		got = append(got, s.Name+":"+s.State)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		w.Errorf("the project has the %ss %v, want %v", kind, got, want)
	}
}

// call goes around the product's planners, as another tool would.
func (w *world) call(entry string, service login.Service, method, path, body string) (answer map[string]any) {
	w.Helper()
	session, err := openstack.LogIn(w.ctx, api.OpenStack{Cloud: entry})
	w.check(err)
	var request any
	if body != "" {
		request = json.RawMessage(body)
	}
	headers := map[string]string{"OpenStack-API-Version": "container-infra latest", "Content-Type": "application/json"}
	w.check(rest.Open(session, service, rest.Dialect{Headers: headers}).Call(w.ctx, method, path, request, &answer))
	return answer
}

// holds checks that an answer has at least what the JSON says.
func (w *world) holds(got any, want string) {
	w.Helper()
	var wanted any
	w.check(json.Unmarshal([]byte(want), &wanted))
	encode := func(value any) []byte { data, _ := json.Marshal(value); return data }
	var compare func(path string, got, want any)
	compare = func(path string, got, want any) {
		w.Helper()
		if fields, ok := want.(map[string]any); ok && len(fields) > 0 {
			inner, _ := got.(map[string]any)
			for key, value := range fields {
				compare(path+"."+key, inner[key], value)
			}
		} else if !bytes.Equal(encode(got), encode(want)) {
			w.Errorf("%s is %v, want %v", path, got, want)
		}
	}
	compare("", got, wanted)
}
