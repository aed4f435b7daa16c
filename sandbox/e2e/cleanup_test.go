//go:build e2e

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"kubestead/sandbox"
	"kubestead/sandbox/images"
)

func TestNothingIsLeftAfterAKill(t *testing.T) {
	if inside() {
		c := login(t)
		network, _ := c.routedNetwork("10.0.0.0/24")
		a := c.boot("a", fromImage, c.port(network, c.create("security_group", `"name": "g"`).ID, "10.0.0.11"))
		a.plug(c.volume())
		a.sh("sleep 3600 < /dev/vdb > /dev/null 2>&1 &")
		a.sh("until test -S /run/systemd/private; do sleep 0.1; done; systemctl start systemd-journald")
		fmt.Println("booted")
		time.Sleep(time.Hour) // until it is killed
	}
	hostBefore := hostSettings(t)
	everyone := []string{"internal-keeper", "internal-daemon", "internal-init", "run"}
	for _, victims := range [][]string{{"run"}, {"internal-keeper"}, {"internal-init"}, {"internal-daemon"}, everyone} {
		t.Run(strings.Join(victims, ","), func(t *testing.T) {
			name := sandbox.FreshName()
			output := filepath.Join(t.TempDir(), "output")
			cmd := exec.Command("sh", "-c", `exec "$@" > "$0" 2>&1`, output,
				program, "run", "--name", name, "--", os.Args[0], "-test.run", "^TestNothingIsLeftAfterAKill$")
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			go func() { _ = cmd.Wait() }()
			t.Cleanup(func() { _ = cmd.Process.Kill() })
			eventually(t, "a guest runs", "booted\n", func() string {
				content, _ := os.ReadFile(output)
				return string(content)
			})

			roles := map[string]int{}
			family := descendants(cmd.Process.Pid)
			for _, pid := range family {
				if args := strings.Split(procFile(pid, "cmdline"), "\x00"); len(args) > 1 {
					roles[args[1]] = pid
				}
			}
			if got, want := leftovers(name, family), "processes cgroups mounts loops directory"; got != want {
				t.Fatalf("a live sandbox shows %q, want %q", got, want)
			}
			// Stopped first, so that none cleans up after another.
			for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
				for _, victim := range victims {
					if roles[victim] == 0 {
						t.Fatalf("no process is %s", victim)
					}
					_ = syscall.Kill(roles[victim], signal)
				}
			}
			if slices.Equal(victims, everyone) {
				eventually(t, "the kernel ends what runs", "false", func() string {
					left := leftovers(name, family)
					return fmt.Sprint(strings.Contains(left, "processes") || strings.Contains(left, "mounts"))
				})
				run(t, program, "run", "--api-only", "--", "true")
			}
			eventually(t, "nothing is left", "", func() string { return leftovers(name, family) })
		})
	}
	if after := hostSettings(t); after != hostBefore {
		t.Errorf("the host has changed from\n%s\nto\n%s", hostBefore, after)
	}
}

func hostSettings(t *testing.T) string {
	return run(t, "sh", "-c", `ip -o link; ip route; nft list ruleset; cat /etc/resolv.conf; cd /proc/sys
		grep . kernel/hostname kernel/panic* kernel/core_pattern vm/overcommit_memory fs/file-max fs/nr_open net/ipv4/ip_forward net/bridge/*`)
}

func procFile(pid int, name string) string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(content)
}

// status returns a process's state and its parent. The state is empty when it is gone.
func status(pid int) (state string, parent int) {
	stat := procFile(pid, "stat")
	_, _ = fmt.Sscan(stat[strings.LastIndex(stat, ")")+1:], &state, &parent)
	return state, parent
}

func allProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func descendants(root int) []int {
	children := map[int][]int{}
	for _, pid := range allProcesses() {
		_, parent := status(pid)
		children[parent] = append(children[parent], pid)
	}
	family := []int{root}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i]]...)
	}
	return family
}

// leftovers names the kinds of things that a sandbox has on the host.
func leftovers(name string, family []int) string {
	var kinds strings.Builder
	if slices.ContainsFunc(family, func(pid int) bool { state, _ := status(pid); return state != "" && state != "Z" }) {
		kinds.WriteString(" processes")
	}
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, _ fs.DirEntry, _ error) error {
		if strings.Contains(path, name) {
			kinds.WriteString(" cgroups")
			return fs.SkipAll
		}
		return nil
	})
	if slices.ContainsFunc(allProcesses(), func(pid int) bool { return strings.Contains(procFile(pid, "mountinfo"), name) }) {
		kinds.WriteString(" mounts")
	}
	files, _ := filepath.Glob("/sys/block/loop*/loop/backing_file")
	if slices.ContainsFunc(files, func(file string) bool { path, _ := os.ReadFile(file); return strings.Contains(string(path), name) }) {
		kinds.WriteString(" loops")
	}
	if _, err := os.Stat(filepath.Join(images.DefaultCacheDir(), "run", name)); err == nil {
		kinds.WriteString(" directory")
	}
	return strings.TrimSpace(kinds.String())
}
