package cluster

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kubestead/internal/facts"
)

const (
	consoleLines = 400
	// An error has the console's last lines, and before them the latest that tell of trouble.
	lastLinesShown, troubleShown = 8, 6
)

// withConsole adds to the failure to log in to a server what its console says.
func (c *Cluster) withConsole(ctx context.Context, m facts.Machine, failure error) error {
	if ctx.Err() != nil {
		return failure
	}
	switch log, err := c.cloud.Console(ctx, m.ID, consoleLines); {
	case err != nil:
		return fmt.Errorf("%w\n  Its console log could not be read: %s", failure, err.Error())
	case log == "":
		return fmt.Errorf("%w\n  Its console log is empty", failure)
	default:
		return fmt.Errorf("%w\n  From its console; `openstack console log show %s` has all:\n    %s", failure, m.ID, strings.Join(gistOf(log), "\n    "))
	}
}

// gistOf looks further back for trouble, since cloud-init ends even a bad boot with a screen of host keys.
func gistOf(log string) []string {
	trouble := regexp.MustCompile(`(?i)\b(error|failed|failure|fatal|panic|warning|timed out|unreachable)\b`)
	lines := slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	split := max(0, len(lines)-lastLinesShown)
	gist := slices.DeleteFunc(slices.Clone(lines[:split]), func(line string) bool { return !trouble.MatchString(line) })
	if gist = gist[max(0, len(gist)-troubleShown):]; len(gist) > 0 {
		gist = append(gist, "…")
	}
	return append(gist, lines[split:]...)
}
