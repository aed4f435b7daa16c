package openstack

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"kubestead/internal/openstack/rest"
)

// Offer is what a new cluster can be made of.
type Offer struct {
	ProjectID, ProjectName, Region string
	// Images are the active ones, by name.
	Images []Image
	// Flavors are sorted from small to large.
	Flavors          []Flavor
	ExternalNetworks []Network
	Zones            []string
	Octavia          bool
}

// Image is one of the cloud's.
type Image struct {
	ID, Name string
	// Distro is the image's os_distro, if it has one.
	Distro string
}

// Flavor is a size of server.
type Flavor struct {
	ID, Name               string
	VCPUs, RAMMiB, DiskGiB int
	// NeedsVolume says that preflight refuses this flavor without a root volume.
	NeedsVolume bool
}

// Network is one of the cloud's.
type Network struct {
	ID, Name string
	Ranges   []netip.Prefix
}

// Offer reads what the cloud has.
func (c *Cloud) Offer(ctx context.Context) (Offer, error) {
	var (
		p      project
		images []rest.Image
		sizes  []rest.Flavor
		zones  []rest.Zone
	)
	r := startReading(ctx)
	r.read(&images, c.api.Images.List)
	r.read(&sizes, c.api.Flavors.List)
	r.read(&zones, c.api.Zones.List)
	r.read(&p.networks, c.api.Networks.List)
	r.read(&p.subnets, c.api.Subnets.List)
	r.read(&p.balancers, ifOffered(c.api.Balancers, &p.noOctavia))
	if err := r.Wait(); err != nil {
		return Offer{}, err
	}
	offer := Offer{
		ProjectID: c.Session.ProjectID, ProjectName: c.Session.ProjectName, Region: c.Session.Region,
		Zones: availableZones(zones), Octavia: p.noOctavia == nil,
	}
	for _, i := range filter(images, isBootable) {
		offer.Images = append(offer.Images, Image{ID: i.ID, Name: i.Name, Distro: i.Distro})
	}
	for _, f := range sizes {
		offer.Flavors = append(offer.Flavors, Flavor{
			ID: f.ID, Name: f.Name, VCPUs: f.VCPUs, RAMMiB: f.RAM, DiskGiB: f.Disk, NeedsVolume: f.Disk < leastDisk && !isBareMetal(f),
		})
	}
	for _, n := range filter(p.networks, isExternal) {
		offer.ExternalNetworks = append(offer.ExternalNetworks, Network{ID: n.ID, Name: n.Name, Ranges: rangesOf(p.subnetsOn(n.ID))})
	}
	slices.SortFunc(offer.Images, func(a, b Image) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(offer.Flavors, func(a, b Flavor) int {
		return cmp.Or(a.VCPUs-b.VCPUs, a.RAMMiB-b.RAMMiB, a.DiskGiB-b.DiskGiB, cmp.Compare(a.Name, b.Name))
	})
	slices.SortFunc(offer.ExternalNetworks, func(a, b Network) int { return cmp.Compare(a.Name, b.Name) })
	return offer, nil
}

func isBootable(i rest.Image) bool   { return i.Status == "active" }
func isExternal(n rest.Network) bool { return n.External }

func availableZones(zones []rest.Zone) []string {
	names := each(filter(zones, func(z rest.Zone) bool { return z.State.Available }), func(z rest.Zone) string { return z.Name })
	slices.Sort(names)
	return names
}
