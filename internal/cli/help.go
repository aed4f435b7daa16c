package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kubestead/internal/suggest"
	"kubestead/internal/ui"
)

func init() { cobra.EnableCommandSorting = false }

// Commands is the tree of commands, for man pages and completions.
func Commands() *cobra.Command { return newRootCommand(&app{}) }

// addSection lists commands under a title, in the order in which one would need them.
func addSection(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
}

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

func newCompletionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Print the script that completes commands and flags in a shell",
		Example: `  source <(kubestead completion bash)
  kubestead completion zsh > "${fpath[1]}/_kubestead"
  kubestead completion fish | source`,
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(command *cobra.Command, args []string) error {
			switch root := command.Root(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(a.stdout, true)
			case "zsh":
				return root.GenZshCompletion(a.stdout)
			case "fish":
				return root.GenFishCompletion(a.stdout, true)
			default:
				return root.GenPowerShellCompletionWithDesc(a.stdout)
			}
		},
	}
}

// showHelp fits the window, and has the examples before the flags.
func showHelp(command *cobra.Command, _ []string) {
	page := ui.NewPage(command.OutOrStdout())
	page.Paragraphs(cmp.Or(command.Long, command.Short+"."))
	if command.HasAvailableSubCommands() {
		page.Verbatim("Usage", "  "+command.CommandPath()+" COMMAND [flags]")
	} else {
		page.Verbatim("Usage", "  "+command.UseLine())
	}
	page.Verbatim("Examples", command.Example)
	for _, group := range append(slices.Clone(command.Groups()), &cobra.Group{Title: "Commands"}) {
		var terms []ui.Term
		for _, sub := range command.Commands() {
			if sub.GroupID == group.ID && sub.IsAvailableCommand() {
				terms = append(terms, ui.Term{Name: sub.Name(), Meaning: sub.Short})
			}
		}
		page.Terms(group.Title, terms)
	}
	page.Terms("Flags", append(flagTerms(command.LocalFlags()), flagTerms(command.InheritedFlags())...))
}

func flagTerms(flags *pflag.FlagSet) (terms []ui.Term) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		value, meaning := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + strings.ToUpper(value))
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if usual := strings.Trim(flag.DefValue, "[]"); !slices.Contains([]string{"", "false", "0", "0s"}, usual) {
			meaning += " (default " + usual + ")"
		}
		terms = append(terms, ui.Term{Name: name, Meaning: meaning})
	})
	return terms
}
