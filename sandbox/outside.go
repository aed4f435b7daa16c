package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"regexp"

	"golang.org/x/sys/unix"

	"kubestead/sandbox/hypervisor"
	"kubestead/sandbox/hypervisor/guest"
)

// outsideNamespaces are those of the daemon and of commands: the world outside the cloud, which is not the host.
const outsideNamespaces = unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWNET

// mountOutside gives the sandbox's mount namespace its own /proc, and a resolver that is not the host's.
func mountOutside(d dir) error {
	if os.Getppid() != 1 {
		return errors.New("the daemon runs only under a sandbox's init")
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("keeping mounts from the host: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mounting /proc: %w", err)
	}
	// systemd-resolved, Avahi and nscd answer on sockets in the file system, which a network namespace does not hide.
	nsswitch, _ := os.ReadFile("/etc/nsswitch.conf") // A host without one gets none.
	for name, content := range map[string][]byte{
		"resolv.conf":   guest.ResolvConf([]netip.Addr{hypervisor.ServiceIPv4}),
		"nsswitch.conf": regexp.MustCompile(`(?m)^hosts:.*$`).ReplaceAll(nsswitch, []byte("hosts: files dns")),
	} {
		if err := os.WriteFile(d.path(name), content, 0o644); err != nil {
			return err
		}
		if err := unix.Mount(d.path(name), "/etc/"+name, "", unix.MS_BIND, ""); err != nil && len(content) > 0 {
			return fmt.Errorf("covering /etc/%s: %w", name, err)
		}
	}
	if err := unix.Mount("tmpfs", "/run/nscd", "tmpfs", unix.MS_RDONLY, ""); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("covering /run/nscd: %w", err)
	}
	return nil
}
