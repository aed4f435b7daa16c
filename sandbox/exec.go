package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Exec runs a command on this process's standard streams, outside the sandbox's cloud or, as root, in one of its
// guests. It returns the exit code as a shell would.
func Exec(name, guest string, command []string) (exitCode int, err error) {
	d := dirOf(name)
	answer, process, err := d.ask(request{Guest: guest})
	if err != nil {
		return 0, err
	}
	// env looks the command up inside, on the PATH that it gets.
	cmd := exec.Command("/usr/bin/env", append([]string{"--"}, command...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if guest != "" {
		cmd.Env = append(answer.Env, "TERM="+os.Getenv("TERM"))
	} else {
		cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), leadsElsewhere), answer.Env,
			[]string{"PATH=" + d.path(binDir) + ":" + os.Getenv("PATH")})
		if cmd.Dir, err = os.Getwd(); err != nil {
			return 0, err
		}
	}

	signals := make(chan os.Signal, 4)
	signal.Notify(signals, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP)
	defer signal.Stop(signals)
	started, ended := make(chan error), make(chan error)
	go func() {
		runtime.LockOSThread() // For good: this thread does not come back from the namespaces.
		err := enter(process, answer.Namespaces)
		if err == nil {
			err = cmd.Start()
		}
		if started <- err; err == nil {
			ended <- cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return 0, err
	}
	for {
		select {
		case s := <-signals:
			// A terminal sends its signals to the command too, and a second Ctrl-C means something else than a first.
			if s != unix.SIGINT && s != unix.SIGQUIT || !inForeground() {
				_ = cmd.Process.Signal(s) // It may just have ended.
			}
		case err := <-ended:
			exit, ok := errors.AsType[*exec.ExitError](err)
			if !ok {
				return 0, err
			}
			if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return exit.ExitCode(), nil
		}
	}
}

// enter moves the calling thread into a process's namespaces.
func enter(process *os.File, namespaces int) error {
	if process == nil {
		return nil
	}
	defer process.Close()
	// A thread that shares its root directory with others cannot change its mount namespace.
	if err := errors.Join(unix.Unshare(unix.CLONE_FS), unix.Setns(int(process.Fd()), namespaces)); err != nil {
		return fmt.Errorf("entering the sandbox: %w", err)
	}
	return nil
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// leadsElsewhere picks the variables that would send a client to a real cloud or to a proxy that it cannot reach,
// and those that curl prefers to SSL_CERT_FILE.
func leadsElsewhere(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return strings.HasPrefix(name, "OS_") ||
		slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "CURL_CA_BUNDLE", "SSL_CERT_DIR"}, strings.ToUpper(name))
}
