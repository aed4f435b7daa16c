package openstack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// A live migration copies all of a server's memory and disk.
const migrationTimeout = 2 * time.Hour

// MigrationDoubt says why Migrate may be forbidden, or nothing. Nova has no call that tells without moving the server.
func (c *Cloud) MigrationDoubt() string {
	if slices.Contains(c.Session.Roles, "admin") {
		return ""
	}
	return "by default only an administrator may migrate a server, and this login has the roles " + joined(c.Session.Roles)
}

// Migrate moves a server to another hypervisor: live if Nova can, and else cold, which restarts it.
// It finishes a cold migration that an earlier run left unconfirmed.
func (c *Cloud) Migrate(ctx context.Context, serverID string) error {
	server, err := c.awaitAtRest(ctx, serverID)
	if err != nil {
		return err
	}
	if server.Status == statusUnconfirmed {
		last, err := retried(ctx, func(ctx context.Context) (rest.Action, error) { return c.api.LastAction(ctx, serverID) })
		if err != nil {
			return err
		}
		if last.Name != rest.ActionMigrate {
			return fmt.Errorf("the server %s awaits the confirmation of a resize; confirm or revert that first", serverID)
		}
		return c.confirmMove(ctx, serverID)
	}
	live := c.move(ctx, server, c.api.MigrateLive)
	if _, declined := errors.AsType[declinedMove](live); !declined {
		return live
	}
	engine.Report(ctx, "no live migration (%v), so the server is restarted elsewhere", live)
	cold := c.move(ctx, server, func(ctx context.Context, id string) error { return c.api.ServerAction(ctx, id, rest.ActionMigrate) })
	switch _, declined := errors.AsType[declinedMove](cold); {
	case !declined:
		return cold
	case rest.Is(live, http.StatusForbidden) && rest.Is(cold, http.StatusForbidden):
		return fmt.Errorf("this login lacks the right to migrate servers; use an administrator's, or `kubestead node replace`: %w", cold)
	}
	return fmt.Errorf("the server stays where it is. Live migration: %w. Cold migration: %w", live, cold)
}

// declinedMove is a migration that left the server as it was.
type declinedMove struct{ error }

func (d declinedMove) Unwrap() error { return d.error }

func (c *Cloud) move(ctx context.Context, from rest.Server, start func(context.Context, string) error) error {
	err := engine.Retry(ctx, func(ctx context.Context) error {
		if engine.Retried(ctx) { // the last call may have started it
			if now, err := c.api.Servers.Get(ctx, from.ID); err != nil || now.Task != "" || now.HostID != from.HostID {
				return err
			}
		}
		return start(ctx, from.ID)
	})
	if refusal, ok := errors.AsType[*rest.Error](err); ok && refusal.Status < http.StatusInternalServerError {
		return declinedMove{err}
	} else if err != nil {
		return err
	}
	switch now, err := c.awaitAtRest(ctx, from.ID); {
	case err != nil:
		return err
	case now.Status == statusUnconfirmed:
		return c.confirmMove(ctx, from.ID)
	case now.HostID != from.HostID:
		return nil
	}
	// Nova accepts the call before it looks for a host, and tells of failure only in the server's history.
	reason := "Nova left the server on its host, and gives this login no reason; most often no other host has room, or fits the server's group"
	if last, err := c.api.LastAction(ctx, from.ID); err == nil && last.Reason != "" {
		reason = rest.Redact(last.Reason)
	}
	return declinedMove{errors.New(reason)}
}

func (c *Cloud) confirmMove(ctx context.Context, id string) error {
	return engine.Await(ctx, migrationTimeout, func(ctx context.Context) error {
		server, err := c.awaitAtRest(ctx, id)
		if err != nil || server.Status != statusUnconfirmed {
			return err
		}
		// Nova shows no task while it confirms, and refuses to do so twice.
		if err := c.api.ServerAction(ctx, id, "confirmResize"); err != nil && !rest.Is(err, http.StatusBadRequest) && !rest.Is(err, http.StatusConflict) {
			return err
		}
		return engine.NotYet("the migration is being confirmed")
	})
}

// awaitAtRest returns a server once Nova is doing nothing to it.
func (c *Cloud) awaitAtRest(ctx context.Context, id string) (server rest.Server, _ error) {
	err := engine.Await(ctx, migrationTimeout, func(ctx context.Context) (err error) {
		switch server, err = c.api.Servers.Get(ctx, id); {
		case err != nil:
			return err
		case server.Status == statusError:
			return fmt.Errorf("the server is in ERROR: %s", faultOf(server))
		case server.Task != "":
			return engine.NotYet("the server is %s", server.Status)
		}
		return nil
	})
	return server, err
}
