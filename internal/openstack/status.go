package openstack

import (
	"context"

	"kubestead/internal/openstack/rest"
)

// The statuses of servers and balancers that we act on.
const (
	statusActive      = "ACTIVE"
	statusBuild       = "BUILD"
	statusError       = "ERROR"
	statusShutOff     = "SHUTOFF"
	statusSoftDeleted = "SOFT_DELETED"
	// statusUnconfirmed follows a cold migration or a resize.
	statusUnconfirmed = "VERIFY_RESIZE"
)

func isPlaced(s rest.Server) bool { return s.HostID != "" || isActive(s) }
func isActive(s rest.Server) bool { return s.Status == statusActive }

// withFault asks for the reason of an ERROR where a list has left it out, as Nova's do for all but one of its cells.
func (c *Cloud) withFault(ctx context.Context, s rest.Server) rest.Server {
	if s.Status == statusError && s.Fault.Message == "" {
		if alone, err := c.api.Servers.Get(ctx, s.ID); err == nil { // the ERROR matters more than its reason
			s.Fault = alone.Fault
		}
	}
	return s
}

// faultOf is Nova's reason for a server's ERROR.
func faultOf(s rest.Server) string {
	if s.Fault.Message == "" {
		return "Nova gives no reason"
	}
	return rest.Redact(s.Fault.Message)
}
