package openstack

import (
	"cmp"
	"net/netip"
	"slices"

	"kubestead/api"
	"kubestead/internal/openstack/rest"
)

// The sizes of a node's disk, in GiB, below which it is refused and warned about.
const (
	leastDisk       = 25
	comfortableDisk = 100
)

// kubeadm's least control plane.
const (
	leastControlPlaneVCPUs = 2
	leastControlPlaneRAM   = 1700
)

// pool is one of the file's, with its names resolved and its nodes.
type pool struct {
	api.Pool
	path     string
	segment  *segment
	networks []rest.Network
	groups   []rest.SecurityGroup
	domains  []domain
	// removed is a pool that only the cloud knows, and that wants no servers.
	removed bool
	// nodes stay in this round, and leaving go.
	nodes, leaving []*node
	// later are the rounds to come.
	later []round
	// surges says that the pool has more servers than its count for a while.
	surges bool
	// abandoned says that the pool is a control plane whose founding begins again.
	abandoned bool
	// unused are the fixed addresses that no node has.
	unused []netip.Addr

	// These are for new servers, and are resolved only if there are any.
	flavor rest.Flavor
	image  rest.Image
}

// domain is a failure domain: where a server and its root volume go. Empty fields are the cloud's choice.
type domain struct{ zone, volumeZone, volumeType string }

func (pl *pool) isControlPlane() bool { return pl.Name == api.ControlPlanePool }

func (pl *pool) field(name string) string { return pl.path + "." + name }

// describe says what a new server is made of.
func (pl *pool) describe(domain int) string {
	return joined(nonEmpty(pl.flavor.Name, pl.image.Name, pl.domains[domain].zone))
}

// resolvePools looks up the names in each pool, and settles its nodes. A pool of hosts, or one that the file no longer has, wants no servers.
func (p *planner) resolvePools() {
	for i, settings := range p.spec.AllPools() {
		p.pools = append(p.pools, &pool{Pool: settings, path: api.PoolPath(i), segment: p.home})
	}
	for _, id := range p.o.nodeIDs {
		if !slices.ContainsFunc(p.pools, func(pl *pool) bool { return pl.Name == id.pool }) {
			p.pools = append(p.pools, &pool{Name: id.pool, path: "pools", segment: p.home, removed: true})
		}
	}
	for _, pl := range p.pools {
		p.resolveNetworking(pl)
		p.resolveDomains(pl)
		p.enrol(pl)
		growsLater := slices.ContainsFunc(pl.later, func(r round) bool { return len(r.added) > 0 })
		if growsLater || slices.ContainsFunc(pl.nodes, (*node).isNew) {
			p.checkDomains(pl)
			p.resolveImage(pl)
			p.resolveFlavor(pl)
		}
		if growsLater {
			p.checkUnused(pl)
		}
	}
}

// checkUnused checks the fixed addresses that successors take in later rounds, before any node goes to make way for them.
func (p *planner) checkUnused(pl *pool) {
	var waiting []netip.Addr
	for _, id := range p.idsIn(pl) {
		port, _ := p.o.ports.get(id.resource())
		waiting = append(waiting, addressesIn(nil, port)...)
	}
	p.checkAddresses(&port{name: pl.path, path: pl.field("addresses"), segment: pl.segment, addresses: without(pl.unused, waiting)})
}

// frontPools are those that take the traffic of the ingress and of MetalLB: the workers, or else the control plane.
func (p *planner) frontPools() []*pool {
	if workers := filter(p.pools[1:], func(pl *pool) bool { return pl.Count > 0 }); len(workers) > 0 {
		return workers
	}
	return p.pools[:1]
}

// subnets are those that the pool's nodes are on, or will be.
func (pl *pool) subnets() []rest.Subnet {
	subnets := pl.segment.subnets
	for _, n := range slices.Concat(pl.nodes, pl.leaving) {
		if n.segment != pl.segment {
			subnets = slices.Concat(subnets, n.segment.subnets)
		}
	}
	return subnets
}

// nodes lists those of all pools, the control plane first.
func (p *planner) nodes() []*node {
	return slices.Concat(each(p.pools, func(pl *pool) []*node { return pl.nodes })...)
}

func (p *planner) resolveNetworking(pl *pool) {
	if pl.Subnet != "" {
		if subnet, ok := p.resolve(pl.field("subnet"), "subnet", pl.Subnet, p.o.project.subnets); ok {
			pl.segment = p.segmentAround(pl.field("subnet"), subnet)
		}
	}
	for i, ref := range pl.AdditionalNetworks {
		path := api.ItemPath(pl.field("additionalNetworks"), i)
		network, ok := p.resolve(path, "network", ref, p.o.project.networks)
		switch {
		case !ok:
		case slices.Contains(idsOf(pl.networks), network.ID),
			slices.ContainsFunc(pl.segment.subnets, func(s rest.Subnet) bool { return s.NetworkID == network.ID }):
			p.refuse(path, "the pool's servers are on the network %s already", called(network))
		default:
			pl.networks = append(pl.networks, network)
		}
	}
	for i, ref := range pl.AdditionalSecurityGroups {
		path := api.ItemPath(pl.field("additionalSecurityGroups"), i)
		if group, ok := p.resolve(path, "security group", ref, slices.Concat(p.o.project.groups, p.o.sharedGroups)); ok {
			pl.groups = append(pl.groups, group)
		}
	}
}

// resolveDomains pairs zones, volume zones and volume types by position. A list of one applies to all.
func (p *planner) resolveDomains(pl *pool) {
	volume := *cmp.Or(pl.RootVolume, &api.RootVolume{})
	at := func(list []string, i int) string {
		if len(list) == 0 {
			return ""
		}
		return list[i%len(list)]
	}
	for i := range max(1, len(pl.Zones), len(volume.Zones), len(volume.Types)) {
		d := domain{zone: at(pl.Zones, i), volumeZone: at(volume.Zones, i), volumeType: at(volume.Types, i)}
		if d.volumeZone == "" && slices.Contains(availableZones(p.o.volumeZones), d.zone) {
			d.volumeZone = d.zone
		}
		pl.domains = append(pl.domains, d)
	}
}

func (p *planner) checkDomains(pl *pool) {
	p.checkNames(pl.field("zones"), "available zone", pl.Zones, availableZones(p.o.zones))
	volume := pl.RootVolume
	if volume == nil {
		return
	}
	if err := p.o.project.noCinder; err != nil {
		p.refuse(pl.field("rootVolume"), "needs Cinder, which this login cannot use (%v); choose a flavor with a disk instead", err)
		return
	}
	p.checkNames(pl.field("rootVolume.zones"), "available volume zone", volume.Zones, availableZones(p.o.volumeZones))
	for i, ref := range volume.Types {
		p.resolve(api.ItemPath(pl.field("rootVolume.types"), i), "volume type", ref, p.o.volumeTypes)
	}
	for _, d := range pl.domains {
		if d.zone != "" && d.volumeZone == "" {
			p.warn("%s: Cinder has no zone %q, so its servers get volumes in Cinder's default zone; set rootVolume.zones if the cloud cannot attach those",
				pl.field("rootVolume"), d.zone)
		}
	}
}

func (p *planner) checkNames(path, kind string, names, known []string) {
	for i, name := range names {
		if !slices.Contains(known, name) {
			p.refuse(api.ItemPath(path, i), "%v", missing(kind, name, known))
		}
	}
}

// imagePath is the field that the pool's image comes from.
func (p *planner) imagePath(pl *pool) string {
	if pl.Image == p.spec.OpenStack.Image {
		return "openstack.image"
	}
	return pl.field("image")
}

// resolveImage lets a pool grow with the image of its newest server, whatever that image's name means by now.
func (p *planner) resolveImage(pl *pool) {
	bootable := filter(p.o.images, isBootable)
	kept := filter(slices.Concat(pl.leaving, pl.nodes), func(n *node) bool { return n.kept && p.hasImage(pl, n.server) })
	if len(kept) == 0 || p.opts.Refresh {
		pl.image, _ = p.resolve(p.imagePath(pl), "active image", pl.Image, bootable)
		return
	}
	id := kept[len(kept)-1].server.Metadata[keyImageID]
	var ok bool
	if pl.image, ok = byID(bootable, id); !ok {
		p.refuse(p.imagePath(pl), "the image that %s runs (%s) is no longer available; with --refresh, its servers are replaced by what %q means now", pl.path, id, pl.Image)
	}
}

func (p *planner) resolveFlavor(pl *pool) {
	path := pl.field("flavor")
	flavor, ok := p.resolve(path, "flavor", pl.Flavor, p.o.flavors)
	if pl.flavor = flavor; !ok || isBareMetal(flavor) {
		return
	}
	if flavor.RAM < pl.image.MinRAM {
		p.refuse(path, "the flavor %s has %d MiB of memory, and the image %s needs %d", called(flavor), flavor.RAM, called(pl.image), pl.image.MinRAM)
	}
	if pl.isControlPlane() && (flavor.VCPUs < leastControlPlaneVCPUs || flavor.RAM < leastControlPlaneRAM) {
		p.warn("%s: %s has %d vCPUs and %d MiB, and kubeadm asks for %d and %d on a control plane",
			path, called(flavor), flavor.VCPUs, flavor.RAM, leastControlPlaneVCPUs, leastControlPlaneRAM)
	}
	disk, what, remedy := flavor.Disk, "the disk of "+called(flavor), "choose a larger flavor, or set rootVolume"
	if pl.RootVolume != nil {
		path, disk, what, remedy = pl.field("rootVolume.size"), pl.RootVolume.Size, "the root volume", "make it larger"
	}
	switch least := max(leastDisk, pl.image.MinDisk); {
	case disk < least:
		p.refuse(path, "%s has %d GiB, and a node needs %d; %s", what, disk, least, remedy)
	case disk < comfortableDisk:
		p.warn("%s: %s has %d GiB; under %d, images and logs can fill it", path, what, disk, comfortableDisk)
	}
}

// isBareMetal spots the flavors whose sizes are only labels: by OpenShift's extra spec, or by Ironic's.
func isBareMetal(f rest.Flavor) bool {
	return f.ExtraSpecs["baremetal"] == "true" || f.ExtraSpecs["resources:VCPU"] == "0"
}
