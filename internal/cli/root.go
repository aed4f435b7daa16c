// Package cli is the command line. It parses, asks and prints; internal/cluster does the work.
package cli

import (
	"context"
	"errors"
	"io"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"kubestead/internal/formats"
	"kubestead/internal/trace"
)

// app is one run of the program: its streams and its shared flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// outlastReaders makes a write to a closed pipe fail, where it would kill a run that holds a cluster's lock.
	outlastReaders func()

	source            formats.Source
	output            string
	acceptNewHostKeys bool
	// file is the source once it has been parsed. A pipe can be read only once.
	file *formats.File
	// document is the file's chosen cluster, once it has been loaded. Errors are located in it.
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

// runFunc is the body of a command.
type runFunc = func(*cobra.Command, []string) error

// Main runs the program and returns its exit code.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return newApp(stdin, stdout, stderr).execute(ctx, args)
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	return &app{stdin: stdin, stdout: stdout, stderr: stderr, outlastReaders: func() {}, source: formats.Source{Stdin: stdin}, output: "text"}
}

func (a *app) execute(ctx context.Context, args []string) int {
	klog.SetLogger(logr.Discard()) // client-go's failures reach us as errors too
	root := newRootCommand(a)
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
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
