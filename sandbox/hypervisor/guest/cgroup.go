package guest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const cgroupRoot = "/sys/fs/cgroup"

// Cgroup is one group, in each of the host's hierarchies.
type Cgroup []Hierarchy

// Hierarchy is a group's directory in one hierarchy.
type Hierarchy struct {
	// Mount is where the hierarchy is mounted, on the host and in guests alike.
	Mount string
	// Controllers is empty for cgroup v2.
	Controllers string
	Dir         string
}

// kubeletControllers are those without which a kubelet does not start on cgroup v2.
var kubeletControllers = []string{"cpu", "cpuset", "memory", "pids"}

// PlanCgroup says where a group of this name would go, and makes nothing.
//
// On cgroup v1 that is below the caller's own group. On v2 a group with processes cannot hand controllers down,
// so it is below the nearest ancestor that already hands down what a kubelet needs, or else below the root.
func PlanCgroup(name string) (Cgroup, error) {
	own, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	mounts, err := os.ReadFile("/proc/self/mounts")
	if err != nil {
		return nil, err
	}
	group := ownCgroup(string(own), string(mounts))
	if len(group) == 0 {
		return nil, fmt.Errorf("no cgroup hierarchy is mounted under %s", cgroupRoot)
	}
	if group.unified() {
		for h := &group[0]; h.Dir != h.Mount && len(missingControllers(h.Dir)) > 0; {
			h.Dir = filepath.Dir(h.Dir)
		}
	}
	return group.child(name), nil
}

// ownCgroup joins the contents of /proc/self/cgroup and /proc/self/mounts.
func ownCgroup(own, mounts string) Cgroup {
	var group Cgroup
	for line := range strings.Lines(own) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		controllers, path := fields[1], fields[2]
		first, _, _ := strings.Cut(controllers, ",")
		for mount := range strings.Lines(mounts) {
			m := strings.Fields(mount)
			at, kind, options := m[1], m[2], strings.Split(m[3], ",")
			matches := kind == "cgroup2" && controllers == "" || kind == "cgroup" && slices.Contains(options, first)
			if !matches || at != cgroupRoot && filepath.Dir(at) != cgroupRoot {
				continue
			}
			h := Hierarchy{Mount: at, Controllers: controllers, Dir: filepath.Join(at, path)}
			if at == cgroupRoot {
				return Cgroup{h}
			}
			group = append(group, h)
			break
		}
	}
	return group
}

func (c Cgroup) unified() bool { return len(c) == 1 && c[0].Mount == cgroupRoot }

// Warning says what would keep Kubernetes from running in this group, or is empty.
func (c Cgroup) Warning() string {
	if !c.unified() {
		return ""
	}
	parent := filepath.Dir(c[0].Dir)
	missing := missingControllers(parent)
	if len(missing) == 0 {
		return ""
	}
	return fmt.Sprintf("guests will boot, but a kubelet needs more cgroup controllers; enable them with: echo +%s > %s/cgroup.subtree_control",
		strings.Join(missing, " +"), parent)
}

func missingControllers(dir string) []string {
	enabled, _ := os.ReadFile(filepath.Join(dir, "cgroup.subtree_control")) // What cannot be read hands nothing down.
	return slices.DeleteFunc(slices.Clone(kubeletControllers), func(name string) bool {
		return slices.Contains(strings.Fields(string(enabled)), name)
	})
}

func (c Cgroup) child(name string) Cgroup {
	child := slices.Clone(c)
	for i := range child {
		child[i].Dir = filepath.Join(child[i].Dir, name)
	}
	return child
}

// CreateParent makes the group that holds all guests.
func (c Cgroup) CreateParent() error {
	if err := c.create(); err != nil {
		return err
	}
	for _, h := range c {
		// All guests together would weigh as much as one process, and starve beside a build.
		settings := map[string]string{"cpu.shares": "4096", "cpu.weight": "400"}
		if offered, _ := os.ReadFile(filepath.Join(h.Dir, "cgroup.controllers")); c.unified() && len(offered) > 1 {
			settings["cgroup.subtree_control"] = "+" + strings.Join(strings.Fields(string(offered)), " +")
		}
		for file, value := range settings {
			if path := filepath.Join(h.Dir, file); exists(path) {
				if err := os.WriteFile(path, []byte(value), 0); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (c Cgroup) create() error {
	for _, h := range c {
		if err := os.Mkdir(h.Dir, 0o755); err != nil {
			return err
		}
		if !slices.Contains(strings.Split(h.Controllers, ","), "cpuset") {
			continue
		}
		// A new v1 cpuset has no processors and no memory.
		for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
			value, err := os.ReadFile(filepath.Join(filepath.Dir(h.Dir), file))
			if err != nil {
				return err
			}
			if err := os.WriteFile(filepath.Join(h.Dir, file), value, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c Cgroup) join() error {
	for _, h := range c {
		if err := os.WriteFile(filepath.Join(h.Dir, "cgroup.procs"), []byte("0"), 0); err != nil {
			return err
		}
	}
	return nil
}

// thaw lets paused containers run: on cgroup v1 a frozen process cannot even be killed.
func (c Cgroup) thaw() {
	for _, h := range c {
		if h.Controllers == "freezer" {
			for _, dir := range subgroups(h.Dir) {
				_ = os.WriteFile(filepath.Join(dir, "freezer.state"), []byte("THAWED"), 0) // The group may just have gone.
			}
		}
	}
}

// Remove deletes the group and all below it, waiting for killed processes to leave. It kills none itself.
func (c Cgroup) Remove() error {
	c.thaw()
	deadline := time.Now().Add(30 * time.Second)
	for _, h := range c {
		for _, dir := range slices.Backward(subgroups(h.Dir)) {
			err := unix.Rmdir(dir)
			for errors.Is(err, unix.EBUSY) && time.Now().Before(deadline) {
				time.Sleep(20 * time.Millisecond)
				err = unix.Rmdir(dir)
			}
			if err != nil && !errors.Is(err, unix.ENOENT) {
				return fmt.Errorf("removing the cgroup %s: %w", dir, err)
			}
		}
	}
	return nil
}

// subgroups lists a group and those below it, parents first.
func subgroups(root string) (dirs []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, path)
		}
		return nil // A group that has gone needs no removing.
	})
	return dirs
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
