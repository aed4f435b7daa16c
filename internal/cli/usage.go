package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kubestead/internal/suggest"
)

// parentOf completes a command that only holds others. Left to itself, cobra answers a misspelt one with help and exit 0.
func parentOf(parent *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	var examples []string
	for _, command := range commands {
		first, _, _ := strings.Cut(command.Example, "\n")
		examples = append(examples, first)
	}
	parent.Example, parent.Args = strings.Join(examples, "\n"), knownCommand
	parent.RunE = func(*cobra.Command, []string) error {
		return usagef("%s needs a command: %s", parent.Name(), strings.Join(commandsOf(parent), ", "))
	}
	parent.AddCommand(commands...)
	return parent
}

func commandsOf(parent *cobra.Command) (names []string) {
	for _, command := range parent.Commands() {
		if command.IsAvailableCommand() {
			names = append(names, command.Name())
		}
	}
	return names
}

// knownCommand sees only the words that named none.
func knownCommand(parent *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return fmt.Errorf("%s has no command %q%s", parent.CommandPath(), args[0], suggest.Hint(args[0], commandsOf(parent)))
}

func suggestFlag(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	// A flag after a misspelt command is not the mistake.
	if command.HasSubCommands() && knownCommand(command, command.Flags().Args()) != nil {
		return knownCommand(command, command.Flags().Args())
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return fmt.Errorf("%w%s", err, suggest.Hint("--"+unknown.GetSpecifiedName(), names))
}

// checkArguments says what a command takes in the words of its usage line, where cobra would count.
func checkArguments(command *cobra.Command) {
	if check := command.Args; check != nil && !command.HasSubCommands() {
		command.Args = func(command *cobra.Command, args []string) error {
			_, wanted, _ := strings.Cut(command.Use, " ")
			switch {
			case check(command, args) == nil:
				return nil
			case check(command, nil) != nil:
				return fmt.Errorf("%s takes %s", command.Name(), wanted)
			case command.Flags().Lookup("file") != nil:
				return fmt.Errorf("%s takes no argument such as %q; a file goes after -f, and a cluster's name after --cluster", command.Name(), args[0])
			}
			return fmt.Errorf("%s takes no argument such as %q", command.Name(), args[0])
		}
	}
	for _, sub := range command.Commands() {
		checkArguments(sub)
	}
}
