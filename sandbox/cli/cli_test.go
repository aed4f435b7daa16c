package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// asProgram makes the test binary act as kubestead-sandbox, which starts copies of itself.
const asProgram = "TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

// newCache returns a directory whose path is too long for a socket's.
func newCache(t *testing.T) string {
	cache := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	t.Setenv("KUBESTEAD_SANDBOX_CACHE", cache)
	t.Setenv("SANDBOX_DIR", "")
	return cache
}

func expect(t *testing.T, wantCode int, wantOutput string, args ...string) {
	t.Helper()
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), asProgram+"=1")
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantCode || !strings.Contains(string(output), wantOutput) {
		t.Errorf("%q: %v\n%s\nwant exit code %d and %q", args, err, output, wantCode, wantOutput)
	}
}

func expectNothingLeft(t *testing.T, cache string) {
	t.Helper()
	if left, _ := filepath.Glob(cache + "/run/*"); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestRunExitsAsItsCommandDid(t *testing.T) {
	cache := newCache(t)
	t.Setenv("OS_AUTH_URL", "https://production.test")
	expect(t, 7, "sandbox,,a b", "run", "--api-only", "--", "sh", "-c",
		`grep -q auth_url "$OS_CLIENT_CONFIG_FILE" && test -s "$KUBESTEAD_SSH_KEY" && echo "$OS_CLOUD,$OS_AUTH_URL,$0"; exit 7`, "a b")
	expect(t, 128+9, "", "run", "--api-only", "sh", "-c", "kill -9 $$")
	expect(t, 127, "/no/such/program", "run", "--api-only", "--", "/no/such/program")
	expectNothingLeft(t, cache)
}

func TestUpExecDown(t *testing.T) {
	cache := newCache(t)
	expect(t, 1, "kubestead-sandbox up --name default", "exec", "--", "true")
	for _, name := range []string{"default", "second"} {
		expect(t, 0, "The sandbox is up", "up", "--api-only", "--name", name)
		defer expect(t, 0, "was not up", "down", "--name", name)
	}
	expect(t, 1, "already up", "up", "--api-only")
	expect(t, 1, "has no guests", "exec", "--guest", "a", "--", "true")
	expect(t, 0, "", "down")
	expect(t, 0, "/run/second", "exec", "--name", "second", "--", "kubestead-sandbox", "exec", "--", "printenv", "SANDBOX_DIR")
	expect(t, 0, "", "down", "--name", "second")
	expectNothingLeft(t, cache)
}

func TestBadUsage(t *testing.T) {
	cache := newCache(t)
	for line, want := range map[string]string{
		"run --api-only":                          "give a command",
		"down --name ../images":                   "letters, digits",
		"up --api-only --name a/b":                "letters, digits",
		"prepare --source docker":                 "packages or upstream",
		"prepare --kubernetes 1.34,1.2":           "--kubernetes: this release of kubestead does not support",
		"up --cloud a":                            "go together",
		"up --cloud a --admin-cloud b --api-only": "leave one or the other out",
		"up --api-only --servers (":               "--servers",
	} {
		expect(t, 2, want, strings.Fields(line)...)
	}
	expectNothingLeft(t, cache)
}
