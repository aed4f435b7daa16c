package openstack

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

const deleteTimeout = 15 * time.Minute

// remove deletes an object. A 404 can come from a broken proxy, so it counts only once a list agrees.
func remove[T rest.Object](ctx context.Context, from rest.Collection[T], id string) error {
	refusal := from.Delete(ctx, id)
	if !rest.Is(refusal, http.StatusNotFound) {
		return refusal
	}
	all, err := from.List(ctx)
	if _, listed := byID(all, id); listed {
		return engine.Passing(fmt.Errorf("%w, yet it is still listed", refusal))
	}
	return err
}

func (s *sweeper) removeServer(ctx context.Context, server rest.Server) error {
	refusal := s.api.DeleteServer(ctx, server.ID)
	if refusal != nil && !rest.Is(refusal, http.StatusNotFound) {
		return refusal
	}
	poll := s.servers.follow(server)
	return engine.Await(ctx, deleteTimeout, func(ctx context.Context) error {
		current, listed, err := poll(ctx)
		if !listed {
			return err
		}
		if refusal != nil { // a false 404
			refusal = s.api.DeleteServer(ctx, server.ID)
		}
		if current.Status == statusError {
			return engine.NotYet("the server is still there, in ERROR: %s", faultOf(current))
		}
		return engine.NotYet("the server is still there")
	})
}

func (s *sweeper) removeBalancer(ctx context.Context, b rest.Balancer) error {
	asked := false
	return s.balancers.awaitGone(ctx, b.ID, func(ctx context.Context, current rest.Balancer) error {
		switch {
		case strings.HasPrefix(current.Status, "PENDING_"), current.Status == "DELETED":
		case asked && current.Status == statusError:
			return fmt.Errorf("deleting the load balancer %s left it in ERROR; try again, or ask the cloud's operator", b.ID)
		default:
			if err := remove(ctx, s.api.Balancers, b.ID); err != nil {
				return err
			}
			asked = true
		}
		return engine.NotYet("the load balancer is %s", current.Status)
	})
}

// strangerWith returns the ID of a server that has a volume, and is not the cluster's.
func (s *sweeper) strangerWith(v rest.Volume) (string, bool) {
	a, ok := first(v.Attachments, func(a rest.Attachment) bool {
		_, own := s.inv.ownServers[a.ServerID]
		return a.ServerID != "" && !own
	})
	return a.ServerID, ok
}

func (s *sweeper) removeVolume(ctx context.Context, v rest.Volume) error {
	return s.volumes.awaitGone(ctx, v.ID, func(ctx context.Context, current rest.Volume) error {
		if server, taken := s.strangerWith(current); taken && !s.onHosts {
			return fmt.Errorf("the volume %s is attached to the server %s, which is not the cluster's; detach it first", v.ID, server)
		}
		if current.Status == "available" || current.Status == "error" {
			// If Nova's own request got in first, Cinder refuses ours.
			if err := remove(ctx, s.api.Volumes, v.ID); err != nil && !strings.Contains(err.Error(), "status must be") {
				return err
			}
		}
		return engine.NotYet("the volume is %s", current.Status)
	})
}

func (s *sweeper) removeGroup(ctx context.Context, group rest.SecurityGroup) error {
	refusal := remove(ctx, s.api.Groups, group.ID)
	if !rest.Is(refusal, http.StatusConflict) {
		return refusal
	}
	ports, err := s.api.Ports.List(ctx)
	users := filter(ports, func(port rest.Port) bool { return slices.Contains(port.Groups, group.ID) })
	return cmp.Or(err, s.inTheWay("the security group is used by", users), refusal)
}

// removeRouter takes the router off the cluster's subnets, unless it serves others too.
func (s *sweeper) removeRouter(ctx context.Context, router rest.Router) error {
	ports, err := s.api.Ports.WithOtherProjects().With("device_id", router.ID).List(ctx)
	if err != nil {
		return err
	}
	ports = filter(ports, func(port rest.Port) bool { return port.DeviceID == router.ID && port.IsRouterInterface() })
	if err := s.inTheWay("the router also has", filter(ports, func(port rest.Port) bool { return !s.inv.networks.has(port.NetworkID) })); err != nil {
		return err
	}
	// The cloud controller adds routes if it is told to, and each holds on to an interface.
	if len(router.Routes) > 0 {
		if _, err := s.api.Routers.Update(ctx, router.ID, rest.Fields{"routes": []rest.Route{}}); err != nil && !rest.Is(err, http.StatusNotFound) {
			return err
		}
	}
	for _, ip := range merged(ports).FixedIPs {
		if err := s.api.RemoveInterface(ctx, router.ID, ip.SubnetID); rest.Is(err, http.StatusNotFound) {
			return engine.Passing(err) // the next try's list decides
		} else if err != nil {
			return err
		}
	}
	return remove(ctx, s.api.Routers, router.ID)
}

// checkVacant names what deleting a network would take along, or be stopped by.
func (s *sweeper) checkVacant(ctx context.Context, network rest.Network) error {
	for _, subnet := range s.inv.project.subnetsOn(network.ID) {
		if !s.inv.subnets.has(subnet.ID) {
			return fmt.Errorf("the network has the subnet %s (%s), which is not the cluster's; delete it, and run this again", called(subnet), subnet.ID)
		}
	}
	ports, err := s.api.Ports.WithOtherProjects().With("network_id", network.ID).List(ctx)
	return cmp.Or(err, s.inTheWay("the network still has", filter(ports, func(port rest.Port) bool {
		neutrons := port.DeviceOwner == "network:dhcp" || port.DeviceOwner == "network:distributed"
		return port.NetworkID == network.ID && !neutrons && !s.inv.routers.has(port.DeviceID)
	})))
}

// inTheWay is the error for other people's ports, and nil if there are none.
func (s *sweeper) inTheWay(where string, ports []rest.Port) error {
	if len(ports) == 0 {
		return nil
	}
	return fmt.Errorf("%s %s; what is not the cluster's is never deleted, so move or delete that, and run this again", where, joined(each(ports, func(port rest.Port) string {
		text := "the port " + describePort(port)
		if server, ok := byID(s.inv.project.servers, port.DeviceID); ok {
			return fmt.Sprintf("%s of the server %s", text, called(server))
		}
		if port.DeviceOwner != "" {
			return fmt.Sprintf("%s of %s %s", text, port.DeviceOwner, port.DeviceID)
		}
		return text
	})))
}
