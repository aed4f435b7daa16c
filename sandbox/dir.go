package sandbox

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"kubestead/sandbox/hypervisor/guest"
	"kubestead/sandbox/images"
)

// dirVariable gives a command its sandbox's directory.
const dirVariable = "SANDBOX_DIR"

// The files of a sandbox's directory that more than one process knows.
const (
	configFile  = "config.json"
	logFile     = "sandbox.log"
	controlFile = "control"
)

// dir holds all of one sandbox's files. It is locked for as long as the sandbox lives.
type dir string

// config is written before anything else is made, so that whoever finds the sandbox dead knows what to remove.
type config struct {
	Options
	Cgroup guest.Cgroup
}

// ValidateName checks the name of a sandbox, which becomes that of a directory and of a cgroup.
func ValidateName(name string) error {
	if !regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_-]{0,63}$`).MatchString(name) {
		return fmt.Errorf("--name %q: use up to 64 letters, digits, - and _, starting with a letter or a digit", name)
	}
	return nil
}

// DefaultName is that of the sandbox in which the caller runs, if it runs in one.
func DefaultName() string {
	if inside := os.Getenv(dirVariable); inside != "" {
		return filepath.Base(inside)
	}
	return "default"
}

// FreshName returns a name that no sandbox has.
func FreshName() string { return uniqueName("run") }

func uniqueName(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:8]) }

// dirOf is in the images' cache, because guests' disks are hard links into it.
func dirOf(name string) dir {
	// A command may have changed HOME since it entered the sandbox.
	if inside := os.Getenv(dirVariable); filepath.Base(inside) == name {
		return dir(inside)
	}
	path := filepath.Join(images.DefaultCacheDir(), "run", name)
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return dir(path)
}

func (d dir) path(name string) string { return filepath.Join(string(d), name) }

func (d dir) name() string { return filepath.Base(string(d)) }

func (d dir) config() (c config, err error) {
	content, err := os.ReadFile(d.path(configFile))
	if err != nil {
		return c, err
	}
	return c, json.Unmarshal(content, &c)
}

// claim makes the directory and returns its lock.
func (d dir) claim(c config) (lock *os.File, err error) {
	content, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	err = d.afterSweep(func() error {
		if err := os.Mkdir(string(d), 0o700); errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("the sandbox %q is already up; give another --name, or run: kubestead-sandbox down --name %[1]s", d.name())
		} else if err != nil {
			return err
		}
		if err := os.WriteFile(d.path(configFile), content, 0o600); err != nil {
			return err
		}
		lock, err = lockDir(string(d), unix.LOCK_EX)
		return err
	})
	return lock, err
}

// afterSweep erases the dead sandboxes beside this one and calls f, while nobody else does either.
func (d dir) afterSweep(f func() error) error {
	parent := filepath.Dir(string(d))
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return err
	}
	turn, err := lockDir(parent, unix.LOCK_EX)
	if err != nil {
		return err
	}
	defer turn.Close()
	names, err := turn.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, name := range names {
		other := dir(filepath.Join(parent, name))
		if lock, err := lockDir(string(other), unix.LOCK_EX|unix.LOCK_NB); err == nil { // A live one holds its lock.
			if err := errors.Join(other.erase(), lock.Close()); err != nil {
				return fmt.Errorf("removing the dead sandbox %q: %w", name, err)
			}
		}
	}
	return f()
}

// awaitEnd returns when the sandbox's processes and all that they made are gone.
func (d dir) awaitEnd() error {
	if lock, err := lockDir(string(d), unix.LOCK_SH); err == nil {
		lock.Close()
	}
	return d.afterSweep(func() error { return nil })
}

// erase removes the cgroups first: that waits for the guests to be gone, and the directory is the record of them.
func (d dir) erase() error {
	if c, err := d.config(); err == nil {
		if err := c.Cgroup.Remove(); err != nil {
			return err
		}
	}
	return os.RemoveAll(string(d))
}

func lockDir(path string, how int) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), how); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
