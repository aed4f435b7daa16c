package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
