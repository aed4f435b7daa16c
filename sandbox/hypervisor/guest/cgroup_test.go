package guest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOwnCgroup(t *testing.T) {
	for name, c := range map[string]struct {
		own, mounts, want string
		unified           bool
	}{
		"v2": {
			own:    "0::/user.slice/a:b.scope\n",
			mounts: "cgroup2 /run/cilium/cgroupv2 cgroup2 rw 0 0\ncgroup2 /sys/fs/cgroup cgroup2 rw,nsdelegate 0 0\n",
			want:   "[{/sys/fs/cgroup  /sys/fs/cgroup/user.slice/a:b.scope}]", unified: true,
		},
		"hybrid, with one hierarchy not mounted": {
			own: "4:rdma:/\n3:cpuset:/\n2:cpu,cpuacct:/job\n1:name=systemd:/init.scope\n0::/\n",
			mounts: `tmpfs /sys/fs/cgroup tmpfs ro 0 0
cgroup2 /sys/fs/cgroup/unified cgroup2 rw 0 0
cgroup /sys/fs/cgroup/systemd cgroup rw,xattr,name=systemd 0 0
cgroup /sys/fs/cgroup/cpuset cgroup rw,cpuset 0 0
cgroup /sys/fs/cgroup/cpu,cpuacct cgroup rw,cpu,cpuacct 0 0
`,
			want: "[{/sys/fs/cgroup/cpuset cpuset /sys/fs/cgroup/cpuset} {/sys/fs/cgroup/cpu,cpuacct cpu,cpuacct /sys/fs/cgroup/cpu,cpuacct/job} " +
				"{/sys/fs/cgroup/systemd name=systemd /sys/fs/cgroup/systemd/init.scope} {/sys/fs/cgroup/unified  /sys/fs/cgroup/unified}]",
		},
	} {
		if got := ownCgroup(c.own, c.mounts); fmt.Sprint(got) != c.want || got.unified() != c.unified {
			t.Errorf("%s:\n got %v, unified %v\nwant %s", name, got, got.unified(), c.want)
		}
	}
}

func TestWarningNamesTheMissingControllers(t *testing.T) {
	parent := t.TempDir()
	group := Cgroup{{Mount: cgroupRoot, Dir: filepath.Join(parent, "sandbox")}}
	for enabled, want := range map[string]string{"cpuset cpu io memory pids\n": "", "cpu memory pids\n": "echo +cpuset > " + parent} {
		if err := os.WriteFile(filepath.Join(parent, "cgroup.subtree_control"), []byte(enabled), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := group.Warning(); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("with %q: got %q, want %q", enabled, got, want)
		}
	}
}
