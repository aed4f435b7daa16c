package cli

import (
	"context"

	"kubestead/internal/ui"
)

// trustHostKey asks even under --yes, which is consent to a plan and not to a stranger.
func (a *app) trustHostKey(ctx context.Context, name, fingerprint string) (bool, error) {
	if a.acceptNewHostKeys || !ui.IsTerminal(a.stdin) {
		return a.trustHostKeyUnasked(ctx, name, fingerprint)
	}
	a.note("%s is not in known_hosts. Its key is\n  %s", name, fingerprint)
	return ui.Confirm(ctx, a.stdin, a.stderr, "Trust it?")
}

// trustHostKeyUnasked is for runs that nobody attends. It tells of each key that it accepts.
func (a *app) trustHostKeyUnasked(_ context.Context, name, fingerprint string) (bool, error) {
	if a.acceptNewHostKeys {
		a.note("%s is new, and is now known by its key %s", name, fingerprint)
	}
	return a.acceptNewHostKeys, nil
}
