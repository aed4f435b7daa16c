// Package cli is the command line of kubestead-sandbox.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"kubestead/sandbox"
	"kubestead/sandbox/images"
)

// The sandbox's own exit codes. Otherwise run and exec exit as their command did.
const (
	exitFailed = 1
	exitUsage  = 2
)

// program collects the outcome of a command.
type program struct {
	// understood is set once the command line has passed all checks.
	understood bool
	exitCode   int
}

// Main runs a command line and returns its exit code.
func Main(args []string) int {
	var p program
	root := &cobra.Command{
		Use:           "kubestead-sandbox",
		Short:         "An OpenStack cloud on this machine, for trying and testing kubestead",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(p.run(), p.up(), p.exec(), p.down(), p.prepare())
	for name, role := range sandbox.Roles() {
		root.AddCommand(&cobra.Command{
			Use: name, Hidden: true, Args: cobra.ExactArgs(1),
			RunE: p.action(func(args []string) error { return role(args[0]) }),
		})
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if err == nil {
		return p.exitCode
	}
	fmt.Fprintln(os.Stderr, "kubestead-sandbox:", err)
	if p.understood {
		return exitFailed
	}
	fmt.Fprintf(os.Stderr, "See %s --help.\n", cmd.CommandPath())
	return exitUsage
}

func (p *program) action(f func(args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		p.understood = true
		return f(args)
	}
}

func (p *program) run() *cobra.Command {
	var o sandbox.Options
	cmd := &cobra.Command{
		Use:   "run [flags] -- CMD [ARG...]",
		Short: "Start a sandbox, run a command in it, remove it, and exit as the command did",
		RunE: p.action(func(command []string) error {
			s, err := start(o)
			if err != nil {
				return err
			}
			p.exitCode, err = sandbox.Exec(o.Name, "", command)
			if logged := s.Stop(); logged != nil {
				fmt.Fprintln(os.Stderr, "kubestead-sandbox:", logged)
			}
			return err
		}),
	}
	takeCommand(cmd)
	startFlags(cmd, &o, sandbox.FreshName())
	cmd.Flag("name").DefValue = "a new one"
	return cmd
}

func (p *program) up() *cobra.Command {
	var o sandbox.Options
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start a sandbox and leave it running",
		Args:  cobra.NoArgs,
		RunE: p.action(func([]string) error {
			s, err := start(o)
			if err != nil {
				return err
			}
			name := ""
			if o.Name != sandbox.DefaultName() {
				name = " --name " + o.Name
			}
			fmt.Fprintf(os.Stderr, "The sandbox is up.\n  Look around: %s exec%s -- bash\n  Remove it:   %[1]s down%[2]s\n", os.Args[0], name)
			return s.Detach()
		}),
	}
	startFlags(cmd, &o, sandbox.DefaultName())
	return cmd
}

func (p *program) exec() *cobra.Command {
	var name, guest string
	cmd := &cobra.Command{
		Use:   "exec [flags] -- CMD [ARG...]",
		Short: "Run a command in a sandbox that is up",
		RunE: p.action(func(command []string) (err error) {
			p.exitCode, err = sandbox.Exec(name, guest, command)
			return err
		}),
	}
	takeCommand(cmd)
	nameFlag(cmd, &name, sandbox.DefaultName())
	cmd.Flags().StringVar(&guest, "guest", "", "run it as root in the server or host with this name or ID, without SSH")
	return cmd
}

func (p *program) down() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "down",
		Short: "Remove a sandbox, and what killed ones have left",
		Args:  cobra.NoArgs,
		RunE: p.action(func([]string) error {
			wasUp, err := sandbox.Down(name)
			if !wasUp {
				fmt.Fprintf(os.Stderr, "The sandbox %q was not up.\n", name)
			}
			return err
		}),
	}
	nameFlag(cmd, &name, sandbox.DefaultName())
	return cmd
}

func (p *program) prepare() *cobra.Command {
	o := sandbox.Options{Name: sandbox.DefaultName()}
	cmd := &cobra.Command{
		Use:     "prepare",
		Short:   "Build the bundle and the images, which run and up otherwise do when they first need them",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return o.Validate() },
		RunE: p.action(func([]string) error {
			ctx, stop := interruptible()
			defer stop()
			_, err := sandbox.Prepare(ctx, o, os.Stderr)
			return err
		}),
	}
	bundleFlags(cmd, &o)
	return cmd
}

func start(o sandbox.Options) (*sandbox.Sandbox, error) {
	ctx, stop := interruptible()
	defer stop()
	return sandbox.Start(ctx, o, os.Stderr)
}

func interruptible() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
}

// takeCommand makes everything from the first argument on the command, flags too.
func takeCommand(cmd *cobra.Command) {
	cmd.Flags().SetInterspersed(false)
	cmd.DisableFlagsInUseLine = true
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("give a command after --, such as: -- bash")
		}
		return nil
	}
}

func startFlags(cmd *cobra.Command, o *sandbox.Options, defaultName string) {
	nameFlag(cmd, &o.Name, defaultName)
	bundleFlags(cmd, o)
	flags := cmd.Flags()
	flags.BoolVar(&o.APIOnly, "api-only", false, "serve only the APIs, on the host's loopback: no root, no guests")
	flags.BoolVar(&o.NoOctavia, "no-octavia", false, "simulate a cloud without load balancers")
	flags.DurationVar(&o.AmphoraTime, "amphora-time", 0, "how long a new amphora balancer takes, such as 180s")
	flags.IntVar(&o.Hosts, "hosts", 0, "boot this many machines that the cloud does not know, on its provider network")
	flags.StringVar(&o.HostImage, "host-image", images.Bare, "what they boot: "+images.Bare+" or "+images.Kube)
	flags.StringVar(&o.Cloud, "cloud", "", "serve the project of this clouds.yaml entry, a cloud on the host's loopback, in place of the simulator")
	flags.StringVar(&o.AdminCloud, "admin-cloud", "", "an administrator's entry for that cloud, used only for reading")
	flags.StringVar(&o.Servers, "servers", "", "boot only the servers whose names match this regular expression")
	cmd.PreRunE = func(*cobra.Command, []string) error { return o.Validate() }
}

func nameFlag(cmd *cobra.Command, name *string, defaultName string) {
	cmd.Flags().StringVar(name, "name", defaultName, "the sandbox's name; several can be up at once")
	cmd.PreRunE = func(*cobra.Command, []string) error { return sandbox.ValidateName(*name) }
}

func bundleFlags(cmd *cobra.Command, o *sandbox.Options) {
	fallback := images.Upstream
	if _, err := exec.LookPath("micromamba"); err == nil {
		fallback = images.Packages
	}
	cmd.Flags().StringVar(&o.Source, "source", fallback, "where the bundle comes from: packages (the default where micromamba is installed) or upstream")
	cmd.Flags().StringSliceVar(&o.Kubernetes, "kubernetes", []string{images.DefaultKubernetes}, "the `VERSIONS` that get a bundle; the first is the default, and is in place in "+images.Kube)
}
