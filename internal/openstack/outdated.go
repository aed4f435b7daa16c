package openstack

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"kubestead/internal/openstack/rest"
)

// difference says how a server differs from what its pool makes now, or nothing.
func (p *planner) difference(pl *pool, id nodeID, server rest.Server) string {
	if pl.Count == 0 {
		return ""
	}
	made, wanted := server.Metadata, shapeOf(pl.Machines)
	if p.hasImage(pl, server) {
		wanted[keyImage] = made[keyImage]
	}
	// A name and an ID are the same if they mean the same. So is the flavor that a server was resized to.
	if flavor, err := lookUp("flavor", pl.Flavor, p.o.flavors); err == nil && (flavor.ID == made[keyFlavorID] || flavor.Name == server.Flavor.Name) {
		wanted[keyFlavor] = made[keyFlavor]
	}
	var found []string
	for _, f := range []struct{ key, what string }{
		{keyFlavor, "flavor"}, {keyImage, "image"}, {keyZones, "zones"}, {keyPolicy, "server group policy"}, {keyRootVolume, "root volume"},
	} {
		if made[f.key] != wanted[f.key] {
			found = append(found, fmt.Sprintf("%s %s in place of %s", f.what, cmp.Or(wanted[f.key], "none"), cmp.Or(made[f.key], "none")))
		}
	}
	if p.opts.Refresh && made[keyImage] == pl.Image {
		if image, ok := p.resolve(p.imagePath(pl), "active image", pl.Image, filter(p.o.images, isBootable)); ok && image.ID != made[keyImageID] {
			found = append(found, "the image "+pl.Image+" was republished")
		}
	}
	if !sameSet(each(p.o.additionalPorts(id), func(port rest.Port) string { return port.NetworkID }), idsOf(pl.networks)) {
		found = append(found, "other additional networks")
	}
	if port, ok := p.o.ports.get(id.resource()); ok && pl.misfit(port) != "" {
		found = append(found, pl.misfit(port))
	}
	return strings.Join(found, "; ")
}

// hasImage reports whether the file's word for a server's image is the same as ever, or another for the same image.
func (p *planner) hasImage(pl *pool, server rest.Server) bool {
	image, err := lookUp("image", pl.Image, p.o.images)
	return server.Metadata[keyImage] == shapeOf(pl.Machines)[keyImage] || err == nil && image.ID == server.Metadata[keyImageID]
}

// misfit says why a port cannot be the primary one of a new node of the pool, or nothing.
func (pl *pool) misfit(port rest.Port) string {
	has := addressesIn(nil, port)
	switch {
	case !pl.segment.holds(port):
		return "another subnet"
	case len(pl.Addresses) > 0 && len(without(has, pl.Addresses)) == len(has):
		return "the pool's addresses lack " + joined(has)
	}
	return ""
}

// segmentUnder returns the segment that a running node of the pool is on.
func (p *planner) segmentUnder(pl *pool, port rest.Port) *segment {
	if port.ID == "" || pl.segment.holds(port) {
		return pl.segment
	}
	var subnets []rest.Subnet
	for _, address := range p.o.addressesOf(port) {
		ip, _ := first(port.FixedIPs, func(ip rest.FixedIP) bool { return ip.Address == address })
		subnet, _ := byID(p.o.project.subnets, ip.SubnetID)
		subnets = append(subnets, subnet)
		// Old and new nodes must reach each other meanwhile.
		if slices.ContainsFunc(rangesOf(pl.segment.subnets), func(r netip.Prefix) bool { return r.Contains(address) }) {
			path := "openstack.subnets"
			if pl.Subnet != "" {
				path = pl.field("subnet")
			}
			p.refuse(path, "%s has the address %s on another subnet of the same range, and cannot move", port.Name, address)
		}
	}
	return existingSegment(subnets...)
}

// domainOf returns the place of a server among the pool's failure domains, or -1.
func (pl *pool) domainOf(server rest.Server) int {
	i, err := strconv.Atoi(server.Metadata[keyDomain])
	if err == nil && 0 <= i && i < len(pl.domains) && server.Metadata[keyZones] == shapeOf(pl.Machines)[keyZones] {
		return i
	}
	return slices.IndexFunc(pl.domains, func(d domain) bool { return d.zone == server.Zone })
}
