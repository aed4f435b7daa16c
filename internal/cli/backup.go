package cli

import (
	"context"
	"errors"
	"io"

	"filippo.io/age"
	"github.com/spf13/cobra"

	"kubestead/internal/backup"
	"kubestead/internal/cluster"
	"kubestead/internal/wholefile"
)

func newBackupCommand(a *app) *cobra.Command {
	var file string
	var recipients []age.Recipient
	command := &cobra.Command{
		Use:     "backup --to FILE --recipient KEY",
		Short:   "Save etcd's data, the CAs, the encryption key and the spec in one encrypted file",
		Long:    "Save etcd's data, the CAs, the encryption key and the spec in one file, encrypted with age.\nWhat is on volumes is not in it.",
		Example: "  kubestead backup --to demo.age --recipient ~/.ssh/id_ed25519.pub",
		Args:    cobra.NoArgs,
		RunE: a.onCluster(func(ctx context.Context, c *cluster.Cluster) error {
			if err := c.Backup(ctx, file, recipients); err != nil {
				return err
			}
			return a.result(map[string]string{"name": c.Name(), "file": file}, func(w io.Writer) { sayf(w, "%s is saved in %s.", c.Name(), file) })
		}),
	}
	command.Flags().StringVar(&file, "to", "", "the `FILE` to write")
	var keys []string
	command.Flags().StringArrayVar(&keys, "recipient", nil, "an age or SSH public `KEY`, or a file of them; may be repeated")
	command.PreRunE = func(*cobra.Command, []string) error {
		if err := wholefile.Check(file); err != nil {
			return usagef("--to: %v", err)
		}
		for _, key := range keys {
			more, err := backup.ParseRecipients(key)
			if err != nil {
				return usageError{err}
			}
			recipients = append(recipients, more...)
		}
		return nil
	}
	_ = errors.Join(command.MarkFlagRequired("to"), command.MarkFlagRequired("recipient")) // both exist
	return a.withFile(command)
}
