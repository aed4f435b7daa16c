package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"kubestead/internal/cluster"
	"kubestead/internal/engine"
	"kubestead/internal/ui"
)

// consentFlags are those of the commands that change things.
type consentFlags struct {
	yes, allowDelete, waitForLock bool
	given                         time.Time
}

func (f *consentFlags) add(command *cobra.Command) {
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	command.Flags().BoolVar(&f.waitForLock, "wait-for-lock", false, "wait for another run on this cluster to end")
}

func (f *consentFlags) addAllowDelete(command *cobra.Command) {
	command.Flags().BoolVar(&f.allowDelete, "allow-delete", false, "let --yes delete or replace nodes that have joined")
}

func (f *consentFlags) ask(ctx context.Context, a *app, question string) cluster.Consent {
	return cluster.Consent{WaitForLock: f.waitForLock, Approve: func(plan *cluster.Plan) error {
		a.showPlan(a.stderr, plan)
		return f.approve(ctx, a, question, plan.Changes)
	}}
}

// approve returns an error unless the changes, which have been shown, may be made.
func (f *consentFlags) approve(ctx context.Context, a *app, question string, changes []engine.Change) error {
	defer func() { f.given = time.Now() }()
	switch {
	case f.yes && f.allowDelete:
		return nil
	case f.yes:
		return cluster.RefuseLoss(changes, "--yes")
	case !ui.IsTerminal(a.stdin):
		return errors.New("there is no terminal to ask on; use --yes to go ahead")
	}
	agreed, err := ui.Confirm(ctx, a.stdin, a.stderr, question)
	if err == nil && !agreed {
		return errors.New("the plan was declined")
	}
	return err
}

// elapsed words the time since consent, or is empty if none was needed.
func (f *consentFlags) elapsed() string {
	if f.given.IsZero() {
		return ""
	}
	return " after " + time.Since(f.given).Round(100*time.Millisecond).String()
}
