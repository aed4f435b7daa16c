// Package sandbox starts, enters and removes sandboxes: clouds on one Linux machine.
//
// A sandbox is three processes, all of them this executable (see Roles):
//
//	keeper     stays in the host's namespaces, and removes the cgroups and the directory when the others are gone
//	└ init     is PID 1 of the sandbox's PID, mount and network namespaces; with it the kernel ends all that is in them
//	  └ daemon serves the APIs, the mirror, DNS and the control socket, and runs the hypervisor
//
// If the keeper dies, the daemon cleans up instead. If all die at once, the next Start or Down does.
package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"kubestead/sandbox/hypervisor"
	"kubestead/sandbox/hypervisor/guest"
	"kubestead/sandbox/images"
)

// Options shape a sandbox.
type Options struct {
	Name string
	// APIOnly serves the simulated APIs on the host's loopback, and nothing else. It needs no root.
	APIOnly   bool
	NoOctavia bool
	// AmphoraTime is how long the simulator takes to make an amphora balancer.
	AmphoraTime time.Duration
	// Source is that of the bundle, as package images names them.
	Source string
	// Kubernetes lists the versions that get a bundle. The first is the one that commands and images get.
	Kubernetes []string
	// Cloud and AdminCloud are clouds.yaml entries for a cloud on the host's loopback, to serve in place of the simulator.
	Cloud, AdminCloud string
	// Servers is a regular expression; only servers whose names match are booted.
	Servers string
	// Hosts counts the machines that stand outside the cloud's APIs, and HostImage is what they boot.
	Hosts     int
	HostImage string
}

// Validate checks what can be checked without touching anything.
func (o Options) Validate() error {
	if _, err := regexp.Compile(o.Servers); err != nil {
		return fmt.Errorf("--servers: %w", err)
	}
	if _, err := images.Releases(o.Kubernetes); err != nil {
		return fmt.Errorf("--kubernetes: %w", err)
	}
	switch {
	case o.Source != images.Packages && o.Source != images.Upstream:
		return fmt.Errorf("--source is %s or %s, not %q", images.Packages, images.Upstream, o.Source)
	case o.Hosts < 0 || o.Hosts > hypervisor.MostHosts:
		return fmt.Errorf("--hosts is from 0 to %d, not %d", hypervisor.MostHosts, o.Hosts)
	case o.Hosts > 0 && o.APIOnly:
		return errors.New("--api-only has no guests, so no --hosts; leave one or the other out")
	case o.Hosts > 0 && o.HostImage != images.Bare && o.HostImage != images.Kube:
		return fmt.Errorf("--host-image is %s or %s, not %q", images.Bare, images.Kube, o.HostImage)
	case (o.Cloud == "") != (o.AdminCloud == ""):
		return errors.New("--cloud and --admin-cloud go together: only an administrator can read a server's user data")
	case o.Cloud != "" && (o.APIOnly || o.NoOctavia || o.AmphoraTime != 0):
		return errors.New("--api-only, --no-octavia and --amphora-time shape the simulator, which --cloud replaces; leave one or the other out")
	case o.AmphoraTime < 0:
		return fmt.Errorf("--amphora-time is a length of time, such as 180s, not %s", o.AmphoraTime)
	}
	return ValidateName(o.Name)
}

// Prepare builds whatever the cache lacks of the bundle and the images.
func Prepare(ctx context.Context, o Options, progress io.Writer) (*images.Set, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("guests and their images need root; use sudo, or --api-only for the APIs alone")
	}
	return images.Prepare(ctx, images.Options{CacheDir: images.DefaultCacheDir(), Source: o.Source, Kubernetes: o.Kubernetes, Progress: progress})
}

// Sandbox is one that this process has started.
type Sandbox struct {
	keeper   *exec.Cmd
	lifeline io.WriteCloser
	log      *os.File
}

// Start returns when the sandbox is ready. It ends with this process, unless Detach is called.
func Start(ctx context.Context, o Options, progress io.Writer) (*Sandbox, error) {
	config := config{Options: o}
	if !o.APIOnly {
		if _, err := Prepare(ctx, o, progress); err != nil {
			return nil, err
		}
		if err := checkHost(); err != nil {
			return nil, err
		}
		var err error
		if config.Cgroup, err = guest.PlanCgroup(uniqueName("kubestead-sandbox-" + o.Name)); err != nil {
			return nil, err
		}
		if warning := config.Cgroup.Warning(); warning != "" {
			fmt.Fprintln(progress, "warning:", warning)
		}
	}
	dir := dirOf(o.Name)
	lock, err := dir.claim(config)
	if err != nil {
		return nil, err
	}
	defer lock.Close()

	s := &Sandbox{keeper: self(roleKeeper, dir)}
	if s.log, err = os.OpenFile(dir.path(logFile), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return nil, err
	}
	s.keeper.Stderr, s.keeper.ExtraFiles = s.log, []*os.File{lock}
	s.keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if o.Cloud == "" {
		s.keeper.Env = slices.DeleteFunc(os.Environ(), leadsElsewhere)
	}
	var output io.Reader
	if s.lifeline, output, err = startPiped(s.keeper); err != nil {
		return nil, errors.Join(err, dir.erase())
	}
	defer context.AfterFunc(ctx, func() { s.lifeline.Close() })()
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != readyLine {
		return nil, errors.Join(errors.New("the sandbox did not start"), ctx.Err(), s.Stop())
	}
	return s, nil
}

// Detach lets the sandbox outlive this process.
func (s *Sandbox) Detach() error {
	_, err := io.WriteString(s.lifeline, "detach")
	return err
}

// Stop removes the sandbox, and returns the failures that it logged.
func (s *Sandbox) Stop() error {
	defer s.log.Close()
	s.lifeline.Close()
	errs := []error{s.keeper.Wait()}
	log, err := io.ReadAll(io.NewSectionReader(s.log, 0, 1<<20))
	for line := range strings.Lines(string(log)) {
		if !strings.Contains(line, " INFO ") {
			errs = append(errs, errors.New(strings.TrimSpace(line)))
		}
	}
	return errors.Join(append(errs, err)...)
}

// Down removes the sandbox of this name, and says whether it was running.
func Down(name string) (wasUp bool, err error) {
	dir := dirOf(name)
	_, _, err = dir.ask(request{Stop: true})
	if wasUp = !errors.Is(err, errNotRunning); wasUp && err != nil {
		return true, err
	}
	return wasUp, dir.awaitEnd()
}

// checkHost looks for what the sandbox needs and may not set up itself, since it changes no host setting.
func checkHost() error {
	if _, err := exec.LookPath("nft"); err != nil {
		return errors.New("nft is not on the PATH; install the package nftables")
	}
	if _, err := os.Stat("/proc/sys/net/bridge"); err != nil {
		return errors.New("the kernel's bridge netfilter is not loaded; run: modprobe br_netfilter")
	}
	return nil
}
