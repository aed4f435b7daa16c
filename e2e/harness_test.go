//go:build e2e

// Package e2e drives the built programs as a user would, against real clusters in the sandbox.
package e2e

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"kubestead/internal/engine"
	"kubestead/sandbox/images"
)

// inSandbox runs the calling test again inside a sandbox of its own, and is true only there.
// The programs come from KUBESTEAD_E2E_BIN, or else from bin/.
func inSandbox(t *testing.T, flags ...string) bool {
	t.Helper()
	if os.Getenv("SANDBOX_DIR") != "" {
		return true
	}
	bin, err := filepath.Abs(cmp.Or(os.Getenv("KUBESTEAD_E2E_BIN"), "../bin"))
	must(t, err)
	if version := os.Getenv("KUBESTEAD_E2E_KUBERNETES"); version != "" && !slices.Contains(flags, "--kubernetes") {
		flags = append(flags, "--kubernetes", version)
	}
	args := append(append([]string{"run"}, flags...), "--", os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$"+subtestPattern())
	sandbox := exec.Command(filepath.Join(bin, "kubestead-sandbox"), args...)
	// Indented, the inner run's verdicts are not counted a second time.
	output := &indenter{prefix: "    | "}
	sandbox.Stdout, sandbox.Stderr = output, output
	// A test that times out runs no cleanup, and its cluster would go on using the cores.
	runtime.LockOSThread() // Pdeathsig follows the thread.
	defer runtime.UnlockOSThread()
	sandbox.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	if err := sandbox.Run(); err != nil {
		t.Fatalf("in the sandbox: %v", err)
	}
	return false
}

// servedVersion is the one that the sandbox's mirror has, for tests that use no bundle.
func servedVersion() string {
	return cmp.Or(os.Getenv("KUBESTEAD_E2E_KUBERNETES"), images.DefaultKubernetes)
}

func subtestPattern() string {
	if _, sub, ok := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); ok {
		return "/" + sub
	}
	return ""
}

type indenter struct {
	prefix string
	rest   []byte
}

func (w *indenter) Write(p []byte) (int, error) {
	w.rest = append(w.rest, p...)
	for {
		line, rest, whole := bytes.Cut(w.rest, []byte("\n"))
		if !whole {
			return len(p), nil
		}
		fmt.Printf("%s%s\n", w.prefix, line)
		w.rest = rest
	}
}

// longTest skips the calling test unless `make e2e-full` asked for it.
func longTest(t *testing.T) {
	t.Helper()
	if os.Getenv("KUBESTEAD_E2E_FULL") == "" {
		t.Skip("a long test: run make e2e-full")
	}
}

// step runs a subtest that the later ones build on.
func step(t *testing.T, name string, run func(t *testing.T)) {
	t.Helper()
	if !t.Run(name, run) {
		t.FailNow()
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// outcome is how a command ended.
type outcome struct {
	command        string
	stdout, stderr string
	code           int
}

func execute(env []string, stdin string, args ...string) outcome {
	command := exec.Command(args[0], args[1:]...)
	var stdout, stderr strings.Builder
	command.Env, command.Stdin, command.Stdout, command.Stderr = append(os.Environ(), env...), strings.NewReader(stdin), &stdout, &stderr
	err := command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		stderr.WriteString(err.Error())
	}
	return outcome{strings.Join(args, " "), strings.TrimSpace(stdout.String()), stderr.String(), command.ProcessState.ExitCode()}
}

func (o outcome) String() string {
	return fmt.Sprintf("%s: exit %d\n%s\n%s", o.command, o.code, o.stdout, o.stderr)
}

func (o outcome) err() error {
	if o.code == 0 {
		return nil
	}
	return errors.New(o.String())
}

// ok returns the standard output of a command that had to succeed.
func (o outcome) ok(t *testing.T) string {
	t.Helper()
	must(t, o.err())
	return o.stdout
}

// expect checks the exit code, and that each text was printed.
func (o outcome) expect(t *testing.T, code int, texts ...string) {
	t.Helper()
	if o.code != code {
		t.Fatalf("want exit %d, got %s", code, o)
	}
	contains(t, o.stdout+"\n"+o.stderr, texts...)
}

func contains(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Fatalf("want %q in:\n%s", text, got)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// eventually waits for a condition, with patience enough for a busy machine.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	must(t, engine.Await(t.Context(), 3*time.Minute, func(context.Context) error { return engine.Passing(check()) }))
}

// onGuest runs a shell command as root on a machine, without SSH or the product.
func onGuest(machine, command string) outcome {
	return execute(nil, "", "kubestead-sandbox", "exec", "--guest", machine, "--", "sh", "-c", command)
}
