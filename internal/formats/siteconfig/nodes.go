package siteconfig

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"kubestead/internal/formats/foreign"
	"kubestead/internal/yamldoc"
	"kubestead/internal/ztp"
)

// nodes writes the pools. Labels belong to a pool, so workers have one for each set of labels.
func (c importer) nodes(machines []netip.Prefix) {
	list := c.cluster.Get("nodes")
	var masters []*foreign.Value
	pools := map[string]foreign.Section{}
	for _, node := range list.Items() {
		switch role := node.Get("role"); role.OneOf(ztp.Master, ztp.Worker, "arbiter") {
		case "arbiter":
			role.Change("an arbiter becomes a full member of the control plane")
			fallthrough
		case ztp.Master:
			masters = append(masters, node)
			host(c.spec.Add("controlPlane.hosts", node), node, machines)
			continue
		}
		labels := labelsOf(node)
		key := fmt.Sprintf("%q", labels)
		pool, known := pools[key]
		if !known {
			pool = c.spec.Add("pools", node)
			pools[key] = pool
			pool.Set("name", strings.TrimSuffix(fmt.Sprintf("workers-%d", len(pools)), "-1"), node)
			setLabels(pool, "labels", node, labels)
		}
		node.Get("nodeLabels").Skip()
		host(pool.Add("hosts", node), node, machines)
	}
	if len(masters) == 0 {
		c.spec.Set("controlPlane.hosts", []string{}, list)
		list.Refuse("has no master; at least one node needs that role, or none")
		return
	}
	shared := labelsOf(masters[0])
	for _, master := range masters[1:] {
		own := labelsOf(master)
		maps.DeleteFunc(shared, func(key, value string) bool {
			other, has := own[key]
			return !has || other != value
		})
	}
	for _, master := range masters {
		for _, label := range master.Get("nodeLabels").Fields() {
			if _, isShared := shared[label.Key()]; !isShared {
				label.Change("is not set, since the control plane's nodes have only the labels that all of them share")
			}
			label.Skip()
		}
	}
	setLabels(c.spec, "controlPlane.labels", masters[0], shared)
}

func labelsOf(node *foreign.Value) map[string]string {
	labels := map[string]string{}
	for _, label := range node.Get("nodeLabels").Fields() {
		labels[label.Key()] = label.Text()
	}
	return labels
}

func setLabels(s foreign.Section, path string, node *foreign.Value, labels map[string]string) {
	for _, label := range node.Get("nodeLabels").Fields() {
		if value, wanted := labels[label.Key()]; wanted {
			s.SetKey(path, label.Key(), value, label)
		}
	}
}

func host(s foreign.Section, node *foreign.Value, machines []netip.Prefix) {
	name := node.Get("hostName")
	if !name.Given() {
		name.Refuse("is required")
	}
	s.Set("name", strings.ToLower(name.Text()), name)
	network := node.Get("nodeNetwork")
	if address := addressOf(network.Get("config"), machines); address.from != nil {
		s.Set("address", address.ip, address.from)
		network.Ignore("the node must have this network already; nothing is read but its address, %s", address.ip)
	} else {
		s.Copy("address", name)
		network.Ignore("the node must have this network already; it has no fixed address, so the node is reached by its host name")
	}
	ifUnread(node, "the node must be running Linux and SSH, and keeps that system", "bmcAddress", "bmcCredentialsName", "bootMACAddress",
		"bootMode", "automatedCleaningMode", "ironicInspect", "rootDeviceHints", "userData", "installerArgs", "ignitionConfigOverride",
		"diskPartition", "biosConfigRef", "cpuArchitecture", "cpuset")
	ifUnread(node, "there is no hub", "crTemplates", "crAnnotations", "crSuppression", "extraAnnotations", "extraLabels",
		"suppressedManifests", "pruneManifests", "templateRefs", "hostRef")
}

// candidate is a fixed address of a node. The lowest rank is the best.
type candidate struct {
	ip   netip.Addr
	from *foreign.Value
	rank int
}

// addressOf picks from an NMState configuration: an address in the first of the machines' ranges, else in the
// other, and among equals one on an interface with a default route, else the first.
func addressOf(config *foreign.Value, machines []netip.Prefix) (best candidate) {
	routed := map[string]bool{}
	for _, route := range config.Node().Get("routes", "config").Elements() {
		if strings.HasSuffix(route.Get("destination").String(), "/0") {
			routed[route.Get("next-hop-interface").String()] = true
		}
	}
	for _, nic := range config.Get("interfaces").Items() {
		state := nic.Node().Get("state").String()
		for _, family := range []string{"ipv4", "ipv6"} {
			if state == "down" || state == "absent" || isOff(nic.Node().Get(family, "enabled")) {
				continue
			}
			for _, entry := range nic.Get(family, "address").Items() {
				c := candidate{from: entry.Get("ip")}
				if c.ip = readAddress(c.from); !c.ip.IsGlobalUnicast() {
					continue
				}
				if c.rank = slices.IndexFunc(machines, func(m netip.Prefix) bool { return m.Contains(c.ip) }); c.rank < 0 {
					c.rank = len(machines)
				}
				if c.rank *= 2; !routed[nic.Node().Get("name").String()] {
					c.rank++
				}
				if best.from == nil || c.rank < best.rank {
					best = c
				}
			}
		}
	}
	return best
}

func isOff(enabled *yamldoc.Node) bool {
	on, err := enabled.Bool()
	return err == nil && !on
}

// readAddress takes an address with its prefix's length too, as NMState does.
func readAddress(v *foreign.Value) (address netip.Addr) {
	if prefix, err := netip.ParsePrefix(v.Node().String()); err == nil {
		return prefix.Addr()
	}
	v.Scan(&address)
	return address
}
