package sandbox

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"golang.org/x/crypto/ssh"

	"kubestead/sandbox/cloudsim"
	"kubestead/sandbox/hypervisor"
	"kubestead/sandbox/hypervisor/fabric"
	"kubestead/sandbox/hypervisor/guest"
	"kubestead/sandbox/mirror"
)

const (
	binDir        = "bin"
	publicKeyFile = "id_ed25519.pub"
	simulatorPort = 5000
)

// daemon is the process that does a sandbox's work.
type daemon struct {
	config
	dir dir
	// env is what commands get.
	env []string
	// hypervisor is nil with APIOnly.
	hypervisor *hypervisor.Hypervisor
}

func runDaemon(directory dir) error {
	defer inherited(lockFD).Close()
	syscall.Umask(0o022) // The modes of guests' files are not the caller's to choose.
	host := fabric.NamespaceOf(inherited(hostNetworkFD))
	c, err := directory.config()
	if err != nil {
		return err
	}
	d := &daemon{config: c, dir: directory, env: []string{dirVariable + "=" + string(directory)}}
	ctx, keeperDied := context.WithCancel(context.Background())
	defer keeperDied()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		keeperDied()
	}()
	err = d.serve(ctx, host)
	if ctx.Err() != nil {
		if d.hypervisor != nil {
			d.hypervisor.Wait()
		}
		return directory.erase()
	}
	return err
}

func (d *daemon) serve(ctx context.Context, host *fabric.Namespace) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	err = errors.Join(os.Mkdir(d.dir.path(binDir), 0o755), d.addProgram("kubestead-sandbox", executable),
		d.addProgram("kubestead", filepath.Join(filepath.Dir(executable), "kubestead")), d.makeSSHKey())
	if err != nil {
		return err
	}
	if d.APIOnly {
		_, err = d.startSimulator("127.0.0.1:0", func() {})
	} else {
		err = d.startHypervisor(ctx, host)
	}
	if err != nil {
		return err
	}
	control, err := d.dir.listen()
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { control.Close() })
	if ctx.Err() == nil {
		fmt.Print(readyLine)
	}
	return serveControl(control, d.enter)
}

func (d *daemon) startHypervisor(ctx context.Context, host *fabric.Namespace) error {
	if err := mountOutside(d.dir); err != nil {
		return err
	}
	set, err := Prepare(ctx, d.Options, io.Discard) // Start has filled the cache.
	if err != nil {
		return err
	}
	internet, err := mirror.New(set)
	if err != nil {
		return err
	}
	d.hypervisor, err = hypervisor.New(guest.Site{
		Dir: d.dir.path("guests"), Cgroup: d.Cgroup, BootArgs: []string{roleGuest, string(d.dir)},
		Nameservers: []netip.Addr{hypervisor.ServiceIPv4, hypervisor.ServiceIPv6}, CACert: internet.CACert(),
	}, set)
	if err != nil {
		return err
	}
	d.env = append(d.env, "KUBESTEAD_BUNDLE="+set.Bundles[0].Path)
	for _, bundle := range set.Bundles {
		d.env = append(d.env, fmt.Sprintf("SANDBOX_BUNDLE_1_%d=%s", bundle.Minor, bundle.Path))
	}
	err = errors.Join(serveInternet(ctx, internet), d.addProgram("kubectl", set.Kubectl),
		d.addFile("SSL_CERT_FILE", "ca.crt", internet.CACert()))
	if err != nil {
		return err
	}

	var login hypervisor.Login
	if d.Cloud == "" {
		login, err = d.startSimulator(netip.AddrPortFrom(hypervisor.ServiceIPv4, simulatorPort).String(), d.hypervisor.Nudge)
	} else {
		login, err = d.loginOnHost(host)
	}
	if err != nil {
		return err
	}
	if login.Servers, err = regexp.Compile(d.Servers); err != nil {
		return err
	}
	if login.Hosts, err = d.describeHosts(); err != nil {
		return err
	}
	cloud, err := hypervisor.Connect(ctx, login)
	if err != nil {
		return err
	}
	if d.Cloud != "" {
		if err := forwardEndpoints(ctx, cloud.Endpoints, host, d.hypervisor.Nudge); err != nil {
			return err
		}
	}
	if d.Cloud != "" && login.File != "" {
		if err := d.shareEndpoints(cloud.Endpoints, login); err != nil {
			return err
		}
	}
	if err := d.hypervisor.Start(ctx, cloud); err != nil {
		return err
	}
	return awaitHosts(ctx, login.Hosts)
}

// startSimulator calls changed after each request that may have changed the cloud.
func (d *daemon) startSimulator(address string, changed func()) (hypervisor.Login, error) {
	login := hypervisor.Login{File: d.dir.path("clouds.yaml"), Member: "sandbox", Admin: "sandbox-admin"}
	socket, err := net.Listen("tcp", address)
	if err != nil {
		return login, err
	}
	cloud := cloudsim.New(cloudsim.Options{
		NoOctavia: d.NoOctavia, Latency: cloudsim.Latency{Amphora: d.AmphoraTime}, MembersMigrate: cloudsim.Migration{Live: true, Cold: true},
	})
	background("the simulator", func() error {
		return http.Serve(socket, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				defer changed()
			}
			cloud.ServeHTTP(w, r)
		}))
	})
	d.env = append(d.env, "OS_CLOUD="+login.Member)
	return login, d.addFile("OS_CLIENT_CONFIG_FILE", filepath.Base(login.File), cloud.CloudsYAML("http://"+socket.Addr().String()))
}

func (d *daemon) makeSSHKey() error {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return err
	}
	key, err := ssh.NewPublicKey(public)
	if err != nil {
		return err
	}
	return errors.Join(d.addFile("KUBESTEAD_SSH_KEY", "id_ed25519", pem.EncodeToMemory(block)),
		os.WriteFile(d.dir.path(publicKeyFile), ssh.MarshalAuthorizedKey(key), 0o644))
}

// addFile writes a file, and names it to commands in a variable.
func (d *daemon) addFile(variable, name string, content []byte) error {
	d.env = append(d.env, variable+"="+d.dir.path(name))
	return os.WriteFile(d.dir.path(name), content, 0o600)
}

// addProgram puts a program on the commands' PATH.
func (d *daemon) addProgram(name, path string) error {
	return os.Symlink(path, filepath.Join(d.dir.path(binDir), name))
}

// enter says how to run a command in a guest, or outside.
func (d *daemon) enter(name string) (answer reply, pid int, err error) {
	switch {
	case d.APIOnly && name != "":
		return answer, 0, errors.New("a sandbox started with --api-only has no guests")
	case d.APIOnly:
		return reply{Env: d.env}, 0, nil
	case name == "":
		return reply{Env: d.env, Namespaces: outsideNamespaces}, 1, nil
	}
	g, err := d.hypervisor.Guest(name)
	if err != nil {
		return answer, 0, err
	}
	if pid = g.PID(); pid == 0 {
		return answer, 0, fmt.Errorf("%s is not running; its console output is in %s", name, g.ConsoleLog())
	}
	env := []string{"HOME=/root", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	return reply{Env: env, Namespaces: guest.Namespaces}, pid, nil
}

// background runs a server for as long as the daemon lives.
func background(name string, serve func() error) {
	go func() {
		if err := serve(); err != nil {
			slog.Error(name+" has stopped", "error", err)
		}
	}()
}
