package cli

import (
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"kubestead/internal/ansible"
)

func newAnsibleCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "ansible MODULE FILE",
		Short:  "Run a task of the collection kubestead.cloud, whose arguments are in FILE",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			arguments, err := os.ReadFile(args[1])
			if err != nil {
				return err
			}
			result := ansible.Run(command.Context(), args[0], arguments, mergeKubeconfig)
			if err := json.NewEncoder(a.stdout).Encode(result); err != nil || !result.Failed() {
				return err
			}
			return exitCode(exitFailed)
		},
	}
}
