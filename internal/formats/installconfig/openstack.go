package installconfig

import (
	"net/netip"
	"slices"
	"strings"

	"kubestead/internal/formats/foreign"
	"kubestead/internal/yamldoc"
)

// The installer's default VIPs are these addresses of the machines' range.
const (
	apiVIPOffset     = 5
	ingressVIPOffset = 7
)

func (c *importer) onOpenStack(platform *foreign.Value) {
	c.spec.Copy("openstack.cloud", platform.Get("cloud"))
	c.spec.Copy("openstack.dnsServers", platform.Get("externalDNS"))
	external := c.spec.Copy("openstack.externalNetwork", platform.Get("externalNetwork"))
	platform.IgnoreEach("OpenShift's installer does not use it either", "region", "trunkSupport", "octaviaSupport")
	c.image(platform)

	var machines netip.Prefix
	if list := c.networking.Either("machineNetwork", "machineCIDR"); !list.Given() {
		machines = netip.MustParsePrefix("10.0.0.0/16")
		c.subnets(platform)
		c.spec.Append("network.machines", machines, list)
	} else if c.subnets(platform) {
		machines = c.machineNetwork()
	} else if kept := c.spec.Ranges("network.machines", foreign.CIDRs(list)); len(kept) > 0 {
		machines = kept[0]
	}

	apiVIPs, ingressVIPs, userManaged := c.endpoints(platform)
	for _, e := range []struct {
		section          string
		vips, floatingIP *foreign.Value
		offset           int
	}{
		{"api", apiVIPs, renamed(platform.Get("apiFloatingIP"), platform.Get("lbFloatingIP")), apiVIPOffset},
		{"ingress", ingressVIPs, platform.Get("ingressFloatingIP"), ingressVIPOffset},
	} {
		if userManaged {
			e.floatingIP.Ignore("nothing is attached to a UserManaged balancer")
			continue
		}
		if !e.vips.Given() && machines.IsValid() {
			c.spec.Append(e.section+".addresses", nthAddress(machines, e.offset), e.vips)
		}
		if !c.spec.Copy(e.section+".floatingIP", e.floatingIP) && external {
			e.floatingIP.Change("left out, so a new floating IP is made, where OpenShift would make none")
		}
	}
	c.servers(platform)
}

func nthAddress(r netip.Prefix, n int) netip.Addr {
	address := r.Masked().Addr()
	for range n {
		address = address.Next()
	}
	return address
}

// machineNetwork writes the ranges of a network that exists, and returns the first. If the file lists more than
// one of a family, such as that of a balancer too, it does not tell which the nodes are in.
func (c *importer) machineNetwork() (first netip.Prefix) {
	list := c.networking.Either("machineNetwork", "machineCIDR")
	cidrs := foreign.CIDRs(list)
	ranges := make([]netip.Prefix, len(cidrs))
	for i, cidr := range cidrs {
		cidr.Scan(&ranges[i])
	}
	switch {
	case len(ranges) == 0:
		return first
	case len(ranges) > 2 || len(ranges) == 2 && ranges[0].Addr().Is4() == ranges[1].Addr().Is4():
		list.Change("has several ranges of one family, so none is kept: the nodes' range is that of their subnet")
	default:
		c.spec.Ranges("network.machines", cidrs)
	}
	return ranges[0]
}

func (c *importer) image(platform *foreign.Value) {
	image := platform.Get("clusterOSImage")
	platform.Get("clusterOSImageProperties").Ignore("no image is uploaded")
	if strings.Contains(image.Node().String(), "://") {
		image.Ignore("OpenShift's own system is not used, so no image is uploaded")
	} else {
		c.spec.Image(image)
	}
	c.spec.Need("openstack.image", image, "a Linux image with cloud-init is required: name one of the cloud's here, or in openstack.image with --patch")
}

// subnets writes the existing ones that the nodes use, and reports whether there are any.
func (c *importer) subnets(platform *foreign.Value) bool {
	port, old := platform.Get("controlPlanePort"), platform.Get("machinesSubnet")
	port.Get("network").Ignore("the network is that of the subnets")
	fixedIPs := port.Get("fixedIPs").Items()
	switch {
	case len(fixedIPs) == 0:
		if port.Given() && !old.Given() {
			port.Get("fixedIPs").Refuse("is required, with a subnet for each address family")
		}
		return c.spec.Copy("openstack.subnets", old)
	case old.Given() && (len(fixedIPs) > 1 || old.Text() != fixedIPs[0].Get("subnet", "id").Node().String()):
		old.Refuse("is the old form of controlPlanePort, which says otherwise; keep one")
	}
	for _, fixedIP := range fixedIPs {
		subnet := fixedIP.Get("subnet").Either("id", "name")
		if c.spec.Append("openstack.subnets", subnet.Text(), subnet); !subnet.Given() {
			fixedIP.Refuse("needs a subnet, with an id or a name")
		}
	}
	return true
}

func (c *importer) servers(platform *foreign.Value) {
	defaults := platform.Get("defaultMachinePlatform")
	flavor := renamed(defaults.Get("type"), platform.Get("computeFlavor"))
	const overridden = "every pool has its own"
	defaults.IfUnread(overridden)
	flavor.IfUnread(overridden)

	settings := func(pool *foreign.Value) machinePool {
		return machinePool{own: pool.Get("platform", "openstack"), defaults: defaults, defaultFlavor: flavor}
	}
	controlPlane := c.spec.Section("controlPlane", c.controlPlane)
	controlPlane.Set("count", replicas(c.controlPlane), c.controlPlane.Get("replicas"))
	settings(c.controlPlane).write(controlPlane)

	workers := settings(c.worker)
	if replicas(c.worker) == 0 && !workers.flavor().Given() {
		workers.own.IfUnread("the pool has neither nodes nor a flavor")
		return
	}
	pool := c.spec.Add("pools", c.worker)
	pool.Set("name", "worker", c.worker.Get("name"))
	pool.Set("count", replicas(c.worker), c.worker.Get("replicas"))
	workers.write(pool)
}

// machinePool is a pool's settings, laid over those of defaultMachinePlatform by the installer's rules.
type machinePool struct{ own, defaults, defaultFlavor *foreign.Value }

func (m machinePool) flavor() *foreign.Value {
	return foreign.First(m.own.Get("type"), m.defaultFlavor)
}

func (m machinePool) get(key string) *foreign.Value {
	return foreign.First(m.own.Get(key), m.defaults.Get(key))
}

// clearable is get for the lists where a pool's [] takes the default away.
func (m machinePool) clearable(key string) *foreign.Value {
	if own := m.own.Get(key); own.Node().Is(yamldoc.List) {
		return own
	}
	return m.get(key)
}

func (m machinePool) write(pool foreign.Section) {
	pool.Copy("flavor", m.flavor())
	// The installer's word for Nova's choice is a list of one empty zone.
	if zones := m.get("zones"); slices.ContainsFunc(zones.Items(), (*foreign.Value).Given) {
		pool.Copy("zones", zones)
	}
	pool.Copy("serverGroupPolicy", m.get("serverGroupPolicy"))
	pool.Copy("additionalNetworks", m.clearable("additionalNetworkIDs"))
	pool.Copy("additionalSecurityGroups", m.clearable("additionalSecurityGroupIDs"))

	own, inherited := m.own.Get("rootVolume"), m.defaults.Get("rootVolume")
	if volume := m.get("rootVolume"); volume.Given() {
		out := pool.Section("rootVolume", volume)
		out.Copy("size", volume.Get("size"))
		out.Copy("types", foreign.First(volumeTypes(own), volumeTypes(inherited)))
		out.Copy("zones", foreign.First(own.Get("zones"), inherited.Get("zones")))
	}
}

func volumeTypes(volume *foreign.Value) *foreign.Value {
	if old := volume.Get("type"); old.Given() && volume.Get("types").Given() {
		old.Refuse("is the old form of types, which is given too; keep one")
	}
	return volume.Either("types", "type")
}
