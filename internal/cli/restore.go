package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"kubestead/internal/backup"
	"kubestead/internal/cluster"
	"kubestead/internal/ui"
)

func newRestoreCommand(a *app) *cobra.Command {
	var source cluster.RestoreSource
	var scope cluster.Scope
	var consent consentFlags
	var from, identity string
	var list bool
	command := a.operation(&cobra.Command{
		Use:   "restore [--from FILE --identity FILE | --snapshot NAME]",
		Short: "Replace etcd's data: from a backup, a snapshot, or the member that is left",
		Long: `Replace etcd's data, make whatever machines are missing, and then go on as apply.
The data comes from a backup, or from a snapshot that the control plane keeps. With neither
it is that of the best member that is left, which is the way back after a lost quorum.
Where there is no cluster.yaml and no -f, the spec in the backup is used.`,
		Example: "  kubestead restore --from demo.age --identity ~/.ssh/id_ed25519\n  kubestead restore --list\n  kubestead restore --snapshot before-upgrade\n  kubestead restore",
		Args:    cobra.NoArgs,
		PreRunE: func(command *cobra.Command, _ []string) error {
			if from == "" {
				return nil
			}
			identities, err := backup.ReadIdentities(identity, func() ([]byte, error) { return a.askPassphrase(identity) })
			if err == nil {
				source.Backup, err = backup.Open(from, identities)
			}
			if err != nil {
				return usageError{err}
			}
			if !exists(a.source.File) && !command.Flags().Changed("file") {
				a.source.File, a.source.Stdin = "-", bytes.NewReader(source.Backup.Spec)
			}
			return nil
		},
	}, &consent, "%s is restored%s.", func(ctx context.Context, c *cluster.Cluster, _ []string, consent cluster.Consent) (*cluster.Result, error) {
		return c.Restore(ctx, source, scope, consent)
	})
	restore := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if list {
			return a.onCluster(a.listSnapshots)(command, args)
		}
		return restore(command, args)
	}
	flags := command.Flags()
	flags.StringVar(&from, "from", "", "a backup's `FILE`")
	flags.StringVar(&identity, "identity", "", "the `FILE` with the age identity or the private SSH key that opens it")
	flags.StringVar(&source.Snapshot, "snapshot", "", "the `NAME` of a snapshot on the control plane")
	flags.BoolVar(&list, "list", false, "list those snapshots, and change nothing")
	command.MarkFlagsRequiredTogether("from", "identity")
	command.MarkFlagsMutuallyExclusive("from", "snapshot", "list")
	consent.addAllowDelete(command)
	addDrainFlags(command, &scope.Drain)
	return command
}

func (a *app) listSnapshots(ctx context.Context, c *cluster.Cluster) error {
	snapshots, err := c.Snapshots(ctx)
	if err != nil {
		return err
	}
	return a.result(snapshots, func(w io.Writer) {
		var rows [][]string
		for _, s := range snapshots {
			rows = append(rows, []string{s.Name, s.Node, s.Taken.Format(time.DateTime), fmt.Sprintf("%.1f MiB", float64(s.Bytes)/(1<<20))})
		}
		ui.Table(w, []string{"SNAPSHOT", "NODE", "TAKEN", "SIZE"}, rows)
	})
}

func (a *app) askPassphrase(file string) ([]byte, error) {
	terminal, ok := a.stdin.(*os.File)
	if !ok || !ui.IsTerminal(terminal) {
		return nil, fmt.Errorf("%s has a passphrase, and there is no terminal to ask on", file)
	}
	fmt.Fprintf(a.stderr, "Passphrase for %s: ", file)
	defer a.note("")
	return term.ReadPassword(int(terminal.Fd()))
}
