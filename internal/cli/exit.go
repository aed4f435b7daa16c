package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"kubestead/api"
	"kubestead/internal/cluster"
	"kubestead/internal/engine"
	"kubestead/internal/openstack/login"
)

// The exit codes.
const (
	exitFailed  = 1 // on the way; it is safe to run again
	exitUsage   = 2 // a bad file or command line
	exitRefused = 3 // before any change
	exitPending = 4 // plan --check found changes
)

// exitCode ends the program with a code, after all has been said.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// usageError is a mistake on the command line that cobra cannot see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// finish prints a command's error, and is the one place where errors become exit codes.
func (a *app) finish(ctx context.Context, command *cobra.Command, err error) int {
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	problems, aboutFile := errors.AsType[api.Problems](err)
	switch {
	case ctx.Err() != nil:
		a.note("Interrupted. It is safe to run this again.")
		return exitFailed
	case aboutFile && a.document != nil:
		a.note("%v", a.document.Locate(problems))
	default:
		a.note("%v", err)
	}

	switch {
	case !a.started || is[usageError](err):
		a.note("See `%s --help`.", command.CommandPath())
		return exitUsage
	case is[engine.Refusal](err):
		a.note("Nothing was changed.")
		return exitRefused
	case is[login.UnnamedError](err):
		if command.Flags().Lookup("cloud") != nil {
			a.note("Here, `--cloud NAME` does that too.")
		}
		return exitUsage
	case errors.Is(err, cluster.ErrNoSuchNode):
		a.note("`%s` lists the nodes.", a.commandLine("status"))
		return exitUsage
	case aboutFile:
		if problems[0].File == defaultFile && !exists(defaultFile) {
			a.note("`kubestead init` writes one, and -f names another.")
		}
		return exitUsage
	}
	if a.log != "" {
		a.note("Run `%s` again to go on from here. This run's log is %s", command.CommandPath(), a.log)
	}
	return exitFailed
}
