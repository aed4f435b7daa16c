package guest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"uuid"

	"golang.org/x/sys/unix"
)

// bootPlan is what Run tells Boot.
type bootPlan struct {
	Dir         string
	Layers      []string
	Cgroup      Cgroup
	Console     string
	Nameservers []netip.Addr
	CACert      []byte
}

// Boot is a guest's first process. It reads its plan, builds the machine around itself, and becomes systemd.
// It returns only on failure.
func Boot(plan io.Reader) error {
	if os.Getpid() != 1 {
		return errors.New("only the hypervisor boots a guest")
	}
	var p bootPlan
	if err := json.NewDecoder(plan).Decode(&p); err != nil {
		return err
	}
	runtime.LockOSThread() // The cgroup namespace and the capabilities belong to the thread that calls exec.
	unix.Umask(0o022)
	for _, step := range []func() error{
		p.Cgroup.join,
		func() error { return unix.Unshare(unix.CLONE_NEWCGROUP) },
		p.mountDisk, p.mountDev, mountProc, p.mountSys, pivot, p.firstBoot, dropCapabilities, reportBuilt,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return syscall.Exec("/sbin/init", []string{"/sbin/init"}, []string{"container=other", "SYSTEMD_COLORS=0"})
}

// mountDisk leaves the working directory at the new root, to which the later steps' paths are relative.
func (p bootPlan) mountDisk() error {
	if err := errors.Join(unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""), os.Chdir(p.Dir)); err != nil {
		return err
	}
	// A volatile overlay never syncs, which spares the host's disk. Its work directory serves only once.
	if err := errors.Join(os.RemoveAll(workDir), os.Mkdir(workDir, 0o755)); err != nil {
		return err
	}
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,volatile", strings.Join(p.Layers, ":"), upperDir, workDir)
	if err := mountFS("overlay", rootDir, 0, options); err != nil {
		return err
	}
	if err := os.Chdir(rootDir); err != nil {
		return err
	}
	return errors.Join(
		bindDir("../"+containerdDir, "var/lib/containerd"),
		bindDir("../"+kubeletDir, "var/lib/kubelet"),
		bindDir("../"+driveDir, "config-drive"),
		readOnly("config-drive"),
		mountFS("tmpfs", "run", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"),
	)
}

func (p bootPlan) mountDev() error {
	if err := mountFS("tmpfs", "dev", unix.MS_NOSUID, "mode=755"); err != nil {
		return err
	}
	errs := []error{
		mountFS("devpts", "dev/pts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666,mode=620,gid=5"),
		mountFS("tmpfs", "dev/shm", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777"),
		os.Symlink("pts/ptmx", "dev/ptmx"),
		os.Symlink("null", "dev/kmsg"), // A kubelet insists on opening it.
		os.WriteFile("dev/console", nil, 0o600),
		bind(p.Console, "dev/console"),
		// A directory stands in for the device, since the kernel may have neither iso9660 nor vfat.
		bindDir("config-drive", "dev/disk/by-label/config-2"),
	}
	for name, device := range map[string][2]uint32{
		"null": {1, 3}, "zero": {1, 5}, "full": {1, 7}, "random": {1, 8}, "urandom": {1, 9}, "tty": {5, 0},
	} {
		path := "dev/" + name
		errs = append(errs, unix.Mknod(path, unix.S_IFCHR, int(unix.Mkdev(device[0], device[1]))), os.Chmod(path, 0o666))
	}
	return errors.Join(errs...)
}

// mountProc leaves writable only the sysctls that belong to the guest's own network namespace.
func mountProc() error {
	const fakeDir = "run/proc"
	if err := errors.Join(mountFS("proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""), os.Mkdir(fakeDir, 0o755)); err != nil {
		return err
	}
	if err := errors.Join(bind("proc/sys", "proc/sys"), bind("proc/sys/net", "proc/sys/net"), readOnly("proc/sys")); err != nil {
		return err
	}
	for path, content := range map[string]string{
		// A kubelet sets these unless they are so already.
		"sys/vm/overcommit_memory": "1", "sys/vm/panic_on_oom": "0", "sys/kernel/panic": "10", "sys/kernel/panic_on_oops": "1",
		"sys/kernel/keys/root_maxkeys": "1000000", "sys/kernel/keys/root_maxbytes": "25000000",
		"sys/kernel/random/boot_id": uuid.NewV4().String(),
		// The host's swap is not the guest's to see or to turn off, nor is the host its to reboot.
		"swaps": "Filename\tType\tSize\tUsed\tPriority", "sysrq-trigger": "",
	} {
		if fake := filepath.Join(fakeDir, filepath.Base(path)); exists("proc/" + path) {
			if err := errors.Join(os.WriteFile(fake, []byte(content+"\n"), 0o644), bind(fake, "proc/"+path)); err != nil {
				return err
			}
		}
	}
	return nil
}

// mountSys lays the cgroup hierarchies out as the host has them, each showing only the guest's own group.
func (p bootPlan) mountSys() error {
	const flags = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	root := "." + cgroupRoot
	if err := mountFS("sysfs", "sys", flags|unix.MS_RDONLY, ""); err != nil {
		return err
	}
	if p.Cgroup.unified() {
		return mountFS("cgroup2", root, flags, "")
	}
	errs := []error{mountFS("tmpfs", root, flags, "mode=755")}
	for _, h := range p.Cgroup {
		kind := "cgroup"
		if h.Controllers == "" {
			kind = "cgroup2"
		}
		errs = append(errs, mountFS(kind, "."+h.Mount, flags, h.Controllers))
		if name := filepath.Base(h.Mount); strings.Contains(name, ",") {
			for controller := range strings.SplitSeq(name, ",") {
				errs = append(errs, os.Symlink(name, filepath.Join(root, controller)))
			}
		}
	}
	return errors.Join(append(errs, readOnly(root))...)
}

func pivot() error {
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("pivot_root: %w", err)
	}
	if err := errors.Join(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/")); err != nil {
		return fmt.Errorf("detaching the host's root: %w", err)
	}
	return errors.Join(unix.Mount("", "/", "", unix.MS_REC|unix.MS_SHARED, ""), unix.Sethostname([]byte("localhost")))
}

// firstBoot does what DHCP and a site's image would. It runs after pivot, so that no symbolic link leads to the host.
func (p bootPlan) firstBoot() error {
	const caFile = "/usr/local/share/ca-certificates/kubestead-sandbox.crt"
	if exists(caFile) {
		return nil
	}
	if err := os.Remove("/etc/resolv.conf"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	bundle, err := os.OpenFile("/etc/ssl/certs/ca-certificates.crt", os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = bundle.Write(p.CACert)
	return errors.Join(err, bundle.Close(),
		os.WriteFile("/etc/resolv.conf", ResolvConf(p.Nameservers), 0o644),
		os.MkdirAll(filepath.Dir(caFile), 0o755),
		os.WriteFile(caFile, p.CACert, 0o644),
	)
}

// ResolvConf returns a resolv.conf that names these servers.
func ResolvConf(nameservers []netip.Addr) (content []byte) {
	for _, address := range nameservers {
		content = fmt.Appendf(content, "nameserver %s\n", address)
	}
	return content
}

// dropCapabilities keeps a guest's ordinary work away from the host's clock, modules, devices and logs.
func dropCapabilities() error {
	for _, capability := range []uintptr{
		unix.CAP_SYS_TIME, unix.CAP_SYS_MODULE, unix.CAP_SYS_RAWIO, unix.CAP_SYSLOG,
		unix.CAP_WAKE_ALARM, unix.CAP_AUDIT_CONTROL, unix.CAP_AUDIT_READ,
	} {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); err != nil {
			return fmt.Errorf("dropping capability %d: %w", capability, err)
		}
	}
	return nil
}

// reportBuilt writes to the pipe on which Run waits.
func reportBuilt() error {
	pipe := os.NewFile(3, "the pipe to the hypervisor")
	_, err := pipe.WriteString("built")
	return errors.Join(err, pipe.Close())
}

func mountFS(kind, dir string, flags uintptr, options string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return mount(kind, dir, kind, flags, options)
}

func bindDir(source, dir string) error {
	return errors.Join(os.MkdirAll(dir, 0o755), bind(source, dir))
}

func bind(source, target string) error { return mount(source, target, "", unix.MS_BIND, "") }

func readOnly(target string) error {
	return mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return fmt.Errorf("mounting %s on %s: %w", source, target, err)
	}
	return nil
}
