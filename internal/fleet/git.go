package fleet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// repository is a private, bare copy of the newest commit of a remote one. It runs the git program, so that the user's
// keys, credential helpers and proxies work as they do for any other clone.
type repository struct {
	source, ref string
	dir         string
}

// fetchPatience ends a fetch from a server that has gone quiet, so that the next round can try again.
const fetchPatience = 10 * time.Minute

func newRepository(ctx context.Context, source, ref, dir string) (*repository, error) {
	r := &repository{source: source, ref: cmp.Or(ref, "HEAD"), dir: filepath.Join(dir, "git")}
	_, err := r.git(ctx, "init", "--quiet", "--bare", "--template=")
	return r, err
}

// fetch returns the ID of the commit that the ref now names.
func (r *repository) fetch(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchPatience)
	defer cancel()
	if _, err := r.git(ctx, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", r.source, "+"+r.ref+":refs/fetched"); err != nil {
		return "", fmt.Errorf("cannot fetch %s of %s: %w", r.ref, r.redacted(r.source), err)
	}
	commit, err := r.git(ctx, "rev-parse", "--verify", "refs/fetched^{commit}")
	return strings.TrimSpace(string(commit)), err
}

func (r *repository) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "git", append([]string{"--git-dir", r.dir, "-c", "gc.autoDetach=false"}, args...)...)
	// In a Git hook, these would lead into the hook's own repository.
	local := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_QUARANTINE_PATH"}
	command.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(local, name)
	}), "GIT_TERMINAL_PROMPT=0")
	// Asked this way, git removes its lock files.
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = 5 * time.Second
	return command
}

func (r *repository) git(ctx context.Context, args ...string) ([]byte, error) {
	output, err := r.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(r.redacted(string(bytes.TrimSpace(exit.Stderr))))
	} else if errors.Is(err, exec.ErrNotFound) {
		err = errors.New("sync needs the git program, which is not on PATH")
	}
	return output, err
}

// redacted takes the login out of the source's URL, wherever text has it. A token may stand for the user too.
func (r *repository) redacted(text string) string {
	scheme, rest, isURL := strings.Cut(r.source, "://")
	login, _, hasLogin := strings.CutLast(rest, "@")
	if !isURL || !hasLogin || login == "" || !strings.HasPrefix(scheme, "http") && !strings.Contains(login, ":") {
		return text
	}
	secrets := []string{login}
	if decoded, err := url.PathUnescape(login); err == nil {
		user, _, _ := strings.Cut(decoded, ":")
		secrets = append(secrets, decoded, user)
	}
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret+"@", "***@")
	}
	return text
}
