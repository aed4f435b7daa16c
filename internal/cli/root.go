// Package cli is the command line. It parses, asks and prints; internal/cluster does the work.
package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"kubestead/internal/cluster"
	"kubestead/internal/formats"
	"kubestead/internal/trace"
)

const defaultFile = "cluster.yaml"

// app is one run of the program: its streams and its shared flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	source            formats.Source
	output            string
	acceptNewHostKeys bool
	// file is the source once it has been parsed. A pipe can be read only once.
	file *formats.File
	// document is the file once it has been read. Errors are located in it.
	document *formats.Document
	// log is the file that has the events of a run, if one has begun.
	log string
	// recorder has that run's times.
	recorder *trace.Recorder
	// started says that the command line was accepted.
	started bool
	// tellsNotes says that the command is one where it matters what became of a foreign file's fields.
	tellsNotes bool
}

// Main runs the program and returns its exit code.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	klog.SetLogger(logr.Discard()) // client-go's failures reach us as errors too
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, output: "text"}
	a.source.Stdin = stdin
	root := newRootCommand(a)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	return a.finish(ctx, command, err)
}

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "kubestead",
		Short: "One file to a highly available Kubernetes cluster, on OpenStack or on your own machines",
		Long: `One file to a highly available Kubernetes cluster, on OpenStack or on your own machines.

The exit code is 0 when done, 1 after a failure on the way, 2 for a bad file or command line,
3 when refused before any change, and 4 when plan --check finds changes.`,
		Example: `  kubestead init   # write cluster.yaml
  kubestead apply  # make it so
  kubestead kubeconfig --merge`,
		Args:          knownCommand,
		RunE:          func(command *cobra.Command, _ []string) error { return command.Help() },
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			// cobra checks these only after this hook.
			err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
			a.started = err == nil
			a.tellsNotes = command.Name() == "plan" || command.Name() == "apply"
			return err
		},
	}
	a.addOutputFlag(root.PersistentFlags(), "text", "json")
	root.PersistentFlags().BoolVar(&a.acceptNewHostKeys, "accept-new-host-keys", false, "add hosts that are not in known_hosts to it, without asking")
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetHelpFunc(showHelp)
	addSection(root, "Making a cluster", newInitCommand(a), newValidateCommand(a), newPlanCommand(a), newApplyCommand(a), newDestroyCommand(a))
	addSection(root, "Using it", newKubeconfigCommand(a), newStatusCommand(a), newSSHCommand(a), newListCommand(a))
	addSection(root, "Keeping it", newNodeCommand(a), newBackupCommand(a), newRestoreCommand(a), newCertsCommand(a), newCredentialsCommand(a))
	addSection(root, "Other products' files, and fleets", newConvertCommand(a), newSiteCommand(a), newSyncCommand(a), newAnsibleCommand(a))
	addSection(root, "The rest", newBundleCommand(a), newSchemaCommand(a), newCompletionCommand(a), newVersionCommand(a))
	checkArguments(root)
	root.SetFlagErrorFunc(suggestFlag)
	return root
}

// withFile gives a command the flags that choose a cluster's file.
func (a *app) withFile(command *cobra.Command) *cobra.Command {
	flags := command.Flags()
	flags.StringVarP(&a.source.File, "file", "f", defaultFile, "the cluster's `FILE`; - is standard input")
	flags.StringVar(&a.source.Patch, "patch", "", "a `FILE` with a partial Cluster to lay over it")
	flags.StringVar(&a.source.Cluster, "cluster", "", "the `NAME` of one of several clusters in the file")
	return command
}

func (a *app) read() (_ *formats.File, err error) {
	if a.file == nil {
		a.file, err = formats.Read(a.source)
	}
	return a.file, err
}

func (a *app) load() error {
	file, err := a.read()
	if err != nil {
		return err
	}
	a.document, err = file.Cluster(a.source.Cluster)
	a.showNotes()
	return err
}

// onCluster is the body of a command that works on the file's cluster.
func (a *app) onCluster(run func(context.Context, *cluster.Cluster) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) error {
		if err := a.load(); err != nil {
			return err
		}
		return a.inCluster(command.Context(), run)
	}
}

// inCluster opens the cluster of the file that has been loaded.
func (a *app) inCluster(ctx context.Context, run func(context.Context, *cluster.Cluster) error) error {
	c, err := cluster.Open(ctx, a.document.Cluster)
	if err != nil {
		return err
	}
	defer c.Close()
	c.TrustNewHostKeys(a.trustHostKey)
	return run(ctx, c)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
