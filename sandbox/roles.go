package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"kubestead/sandbox/hypervisor/guest"
)

const (
	roleKeeper = "internal-keeper"
	roleInit   = "internal-init"
	roleDaemon = "internal-daemon"
	roleGuest  = "internal-guest"
)

// Each role's standard input is a lifeline, which ends when the process above it does. On its standard output,
// readyLine travels up. These descriptors are inherited besides.
const (
	lockFD = 3 + iota
	hostNetworkFD
)

const readyLine = "ready\n"

// Roles are the hidden commands by which a sandbox starts its own processes. Each takes the sandbox's directory.
func Roles() map[string]func(directory string) error {
	return map[string]func(string) error{
		roleKeeper: func(d string) error { return runKeeper(dir(d)) },
		roleInit:   func(d string) error { return runInit(dir(d)) },
		roleDaemon: func(d string) error { return runDaemon(dir(d)) },
		roleGuest:  func(string) error { return guest.Boot(os.Stdin) },
	}
}

// self is this executable, even after a build has replaced the file.
func self(role string, d dir) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", role, string(d))
	cmd.Args[0] = "kubestead-sandbox"
	return cmd
}

func startPiped(cmd *exec.Cmd) (stdin io.WriteCloser, stdout io.Reader, err error) {
	if stdin, err = cmd.StdinPipe(); err != nil {
		return nil, nil, err
	}
	if stdout, err = cmd.StdoutPipe(); err != nil {
		return nil, nil, err
	}
	return stdin, stdout, cmd.Start()
}

// inherited takes over a descriptor, and keeps it from the processes that this one starts.
func inherited(fd int) *os.File {
	unix.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), fmt.Sprint("descriptor ", fd))
}

func runKeeper(d dir) (err error) {
	c, err := d.config()
	if err != nil {
		return err
	}
	lock := inherited(lockFD)
	defer lock.Close()
	hostNetwork, err := os.Open("/proc/self/ns/net")
	if err != nil {
		return err
	}
	first := self(roleInit, d)
	first.Stderr, first.ExtraFiles = os.Stderr, []*os.File{lock, hostNetwork}
	if !c.APIOnly {
		first.SysProcAttr = &syscall.SysProcAttr{Cloneflags: outsideNamespaces}
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGPIPE)
	_, output, err := startPiped(first)
	if err != nil {
		return errors.Join(fmt.Errorf("making the sandbox's namespaces: %w", err), d.erase())
	}
	go func() {
		if detached, _ := os.Stdin.Read(make([]byte, 1)); detached == 0 {
			stop <- unix.SIGHUP
		}
	}()
	go func() {
		<-stop
		_ = first.Process.Kill() // It may have ended by itself.
	}()
	// The output ends as init dies. Waiting for the process could take for ever: a frozen container holds it
	// back until erase thaws that.
	_, _ = io.Copy(os.Stdout, output)
	_, _ = io.Copy(io.Discard, output) // In case whoever started the sandbox has left.
	err = d.erase()
	_ = first.Wait() // It has logged any failure of its own.
	if err != nil {
		return d.erase() // A dying process was still writing.
	}
	return nil
}

// runInit reaps the namespace's orphans, which the daemon could not tell from its own children.
func runInit(d dir) error {
	runtime.LockOSThread() // Pdeathsig follows the thread.
	daemon := self(roleDaemon, d)
	daemon.Stdin, daemon.Stdout, daemon.Stderr = os.Stdin, os.Stdout, os.Stderr
	daemon.ExtraFiles = []*os.File{inherited(lockFD), inherited(hostNetworkFD)}
	daemon.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL}
	if err := daemon.Start(); err != nil {
		return err
	}
	for {
		pid, err := unix.Wait4(-1, nil, 0, nil)
		if pid == daemon.Process.Pid || err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
