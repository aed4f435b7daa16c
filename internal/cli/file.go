package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"kubestead/internal/cluster"
	"kubestead/internal/formats"
)

const defaultFile = "cluster.yaml"

// withFile gives a command the flags that choose a cluster's file.
func (a *app) withFile(command *cobra.Command) *cobra.Command {
	flags := command.Flags()
	flags.StringVarP(&a.source.File, "file", "f", defaultFile, "the cluster's `FILE`; - is standard input")
	flags.StringVar(&a.source.Patch, "patch", "", "a `FILE` with a partial Cluster to lay over it")
	flags.StringVar(&a.source.Cluster, "cluster", "", "the `NAME` of one of several clusters in the file")
	return command
}

// asksForFile tells whether a command that can do without a file is to read one.
func asksForFile(command *cobra.Command) bool {
	return command.Flags().Changed("file") || command.Flags().Changed("patch")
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
func (a *app) onCluster(run func(context.Context, *cluster.Cluster) error) runFunc {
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
