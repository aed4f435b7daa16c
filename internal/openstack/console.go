package openstack

import (
	"context"
	"strings"
	"time"

	"kubestead/internal/redact"
)

const consoleTime = 15 * time.Second

// Console is the end of a server's console log. It is asked for once: it only explains another failure.
func (c *Cloud) Console(ctx context.Context, serverID string, lines int) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, consoleTime)
	defer cancel()
	log, err := c.api.Console(ctx, serverID, lines)
	return strings.TrimSpace(redact.Text(log)), err
}
