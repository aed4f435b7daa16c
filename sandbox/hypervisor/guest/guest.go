// Package guest runs a machine as a system container: systemd as PID 1, in namespaces and cgroups of its own,
// on an overlay of an image. It is no security boundary, for the guest's root is the host's.
package guest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// Namespaces are those that a process must enter to be inside a guest.
const Namespaces = unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC | unix.CLONE_NEWNET

// Site is what all guests of a sandbox share.
type Site struct {
	// Dir gets a directory for each guest. It is on the images' file system, since seeds are hard links.
	Dir    string
	Cgroup Cgroup
	// BootArgs make this executable call Boot.
	BootArgs    []string
	Nameservers []netip.Addr
	// CACert is trusted by every guest.
	CACert []byte
}

// Guest is one machine, running or not.
type Guest struct {
	site    Site
	disk    Disk
	dir     string
	cgroup  Cgroup
	hasDisk bool
	pid     atomic.Int64
	bay     bay
}

// New describes a guest. Its disk is made at the first boot.
func (s Site) New(disk Disk) *Guest {
	id := disk.MetaData.UUID
	return &Guest{site: s, disk: disk, dir: filepath.Join(s.Dir, id), cgroup: s.Cgroup.child(id), bay: bay{dir: s.volumeDir()}}
}

// ConsoleLog is the file that holds the console output of all its boots.
func (g *Guest) ConsoleLog() string { return filepath.Join(g.dir, consoleFile) }

// PID is that of the guest's init, or 0 while it is off.
func (g *Guest) PID() int { return int(g.pid.Load()) }

// Run boots the guest and returns when it is off again, saying whether it asked to be rebooted. The end of ctx
// is a power cut. inNetwork runs a function in the guest's network namespace.
func (g *Guest) Run(ctx context.Context, inNetwork func(func() error) error) (reboot bool, err error) {
	if !g.hasDisk {
		if err := g.disk.create(g.dir); err != nil {
			return false, fmt.Errorf("making the disk: %w", err)
		}
		g.hasDisk = true
	}
	log, err := os.OpenFile(g.ConsoleLog(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return false, err
	}
	defer log.Close()
	console, err := openConsole(log)
	if err != nil {
		return false, err
	}
	defer console.close()
	defer func() { err = errors.Join(err, g.cgroup.Remove()) }()
	if err := g.cgroup.create(); err != nil {
		return false, err
	}
	plan, err := json.Marshal(bootPlan{
		Dir: g.dir, Layers: g.disk.Layers, Cgroup: g.cgroup, Console: console.terminal.Name(),
		Nameservers: g.site.Nameservers, CACert: g.site.CACert,
	})
	if err != nil {
		return false, err
	}

	machine := exec.CommandContext(ctx, "/proc/self/exe", g.site.BootArgs...)
	machine.Stdin, machine.Stdout, machine.Stderr = bytes.NewReader(plan), console.terminal, console.terminal
	machine.SysProcAttr = &syscall.SysProcAttr{Cloneflags: Namespaces &^ unix.CLONE_NEWNET, Setsid: true}
	machine.Cancel = func() error {
		defer g.cgroup.thaw()
		return machine.Process.Kill() // The kernel kills the rest of its PID namespace.
	}
	built, builtByGuest, err := os.Pipe()
	if err != nil {
		return false, err
	}
	defer built.Close()
	machine.ExtraFiles = []*os.File{builtByGuest}
	err = inNetwork(machine.Start)
	builtByGuest.Close()
	if err == nil {
		// Until the guest says so its root is the host's, and nobody may enter it.
		if n, _ := built.Read(make([]byte, 1)); n > 0 {
			if err := g.bay.powerOn(machine.Process.Pid); err != nil && ctx.Err() == nil {
				slog.Error("plugging in the volumes of "+g.disk.MetaData.Name, "error", err)
			}
			defer g.bay.powerOff()
			g.pid.Store(int64(machine.Process.Pid))
		}
		err = machine.Wait()
		g.pid.Store(0)
	}
	if ctx.Err() != nil {
		return false, nil
	}
	// This is how the kernel reports reboot(2) in a PID namespace.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		switch exit.Sys().(syscall.WaitStatus).Signal() {
		case syscall.SIGHUP:
			return true, nil
		case syscall.SIGINT:
			return false, nil
		}
	}
	return false, err
}

// Delete removes the disk of a guest that is off.
func (g *Guest) Delete() error { return os.RemoveAll(g.dir) }
