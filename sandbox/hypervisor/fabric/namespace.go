package fabric

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Namespace is a network namespace with no name: the kernel frees it when its last user is gone.
type Namespace struct {
	file *os.File
}

// CurrentNamespace returns the namespace of the calling thread.
func CurrentNamespace() (*Namespace, error) {
	file, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return nil, err
	}
	return &Namespace{file}, nil
}

// NamespaceOf wraps an open /proc/PID/ns/net.
func NamespaceOf(file *os.File) *Namespace { return &Namespace{file} }

func newNamespace() (ns *Namespace, err error) {
	err = onThread(func() error { return unix.Unshare(unix.CLONE_NEWNET) }, func() error {
		ns, err = CurrentNamespace()
		return err
	})
	return ns, err
}

// Do runs f inside the namespace. The sockets that f opens and the processes that it starts stay there;
// its goroutines do not.
func (n *Namespace) Do(f func() error) error {
	return onThread(func() error {
		raw, err := n.file.SyscallConn() // Unlike Fd, this is safe against a concurrent Close.
		if err != nil {
			return err
		}
		closed := raw.Control(func(fd uintptr) { err = unix.Setns(int(fd), unix.CLONE_NEWNET) })
		return errors.Join(closed, err)
	}, f)
}

// Dial connects from inside the namespace. The source may be the zero address.
func (n *Namespace) Dial(ctx context.Context, from netip.Addr, to netip.AddrPort) (conn *net.TCPConn, err error) {
	err = n.Do(func() error {
		conn, err = new(net.Dialer).DialTCP(ctx, "tcp", netip.AddrPortFrom(from, 0), to)
		return err
	})
	return conn, err
}

// LoadRules replaces the namespace's nftables ruleset in one transaction.
func (n *Namespace) LoadRules(rules string) error {
	return n.Do(func() error {
		nft := exec.Command("nft", "-f", "-")
		nft.Stdin = strings.NewReader("flush ruleset\n" + rules)
		if out, err := nft.CombinedOutput(); err != nil {
			return fmt.Errorf("nft: %w: %s", err, bytes.TrimSpace(out))
		}
		return nil
	})
}

// setSysctls takes settings such as "ipv4/ip_forward=1", below /proc/sys/net.
func (n *Namespace) setSysctls(settings []string) error {
	return n.Do(func() error {
		for _, setting := range settings {
			key, value, _ := strings.Cut(setting, "=")
			if err := os.WriteFile("/proc/sys/net/"+key, []byte(value), 0); err != nil {
				return err
			}
		}
		return nil
	})
}

// openNetlink avoids netlink.NewHandleAt, which finds its way back by PID: where /proc is that of another PID
// namespace, it leaves the thread in a stranger's network.
func (n *Namespace) openNetlink() (handle *netlink.Handle, err error) {
	err = n.Do(func() error {
		handle, err = netlink.NewHandle(unix.NETLINK_ROUTE, unix.NETLINK_NETFILTER)
		return err
	})
	return handle, err
}

// onThread calls enter and then f on one thread, and puts that thread back where it was.
func onThread(enter, f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, err := CurrentNamespace()
	if err != nil {
		return err
	}
	defer home.file.Close()
	if err := enter(); err != nil {
		return fmt.Errorf("entering a network namespace: %w", err)
	}
	defer func() {
		if err := unix.Setns(int(home.file.Fd()), unix.CLONE_NEWNET); err != nil {
			panic(err) // Any goroutine might run on this thread next, in the wrong network.
		}
	}()
	return f()
}
