package cloudsim

import (
	"cmp"
	"slices"
)

// zones are those of Nova and of Cinder.
var zones = []string{"az1", "az2", "az3"}

func listZones(*request) (reply, error) {
	return ok(object{"availabilityZoneInfo": mapped(zones, func(zone string) object {
		return object{"zoneName": zone, "zoneState": object{"available": true}, "hosts": nil}
	})})
}

type host struct {
	name, zone string
	servers    int
}

// pickHost returns nil when no host of the zone ("" for any) meets the group's policy. The group and avoid may be nil.
func (n *nova) pickHost(zone string, g *serverGroup, avoid *host) *host {
	if g == nil {
		g = &serverGroup{}
	}
	candidates := slices.DeleteFunc(slices.Clone(n.hosts), func(h *host) bool {
		return h == avoid || zone != "" && h.zone != zone ||
			g.policy == "anti-affinity" && g.placed[h] > 0 ||
			g.policy == "affinity" && len(g.placed) > 0 && g.placed[h] == 0
	})
	if len(candidates) == 0 {
		return nil
	}
	return slices.MinFunc(candidates, func(a, b *host) int {
		crowding := g.placed[a] - g.placed[b]
		if g.policy == "soft-affinity" {
			crowding = -crowding
		}
		return cmp.Or(crowding, a.servers-b.servers)
	})
}

const noValidHost = "No valid host was found. There are not enough hosts available."

// occupy counts the server on its host, for pickHost.
func (s *server) occupy() {
	s.host.servers++
	if s.group != nil {
		s.group.placed[s.host]++
	}
}

// vacate undoes occupy, if the server ever had a host.
func (s *server) vacate() {
	if s.host == nil {
		return
	}
	s.host.servers--
	if g := s.group; g != nil {
		if g.placed[s.host]--; g.placed[s.host] <= 0 {
			delete(g.placed, s.host)
		}
	}
}
