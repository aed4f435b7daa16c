package installconfig

import (
	"kubestead/api"
	"kubestead/internal/formats/foreign"
)

func (c *importer) onBareMetal(platform *foreign.Value) {
	c.endpoints(platform)
	const notInstalled = "no operating system is installed on the machines; they must be running, with SSH"
	platform.IgnoreEach(notInstalled, "hosts", "provisioningNetwork", "provisioningNetworkCIDR", "provisioningNetworkInterface",
		"provisioningBridge", "externalBridge", "additionalNTPServers")
	c.onHosts(platform)
}

func (c *importer) onNoPlatform(platform *foreign.Value) {
	base := c.file.Get("baseDomain")
	c.spec.Section("ingress", platform)
	if replicas(c.controlPlane) == 1 {
		c.nameInCertificate()
	} else {
		// The balancer and its DNS record are the user's, as they are for OpenShift.
		c.spec.Set("api.loadBalancer", api.BalancerExternal, platform)
		c.spec.Set("api.hostname", "api."+c.domain, base)
		if c.domain == "" {
			base.Refuse("is required, with metadata.name: your balancer is found as api.NAME.BASEDOMAIN")
		}
	}
	c.onHosts(platform)
}

// onHosts asks for the machines, of which an install-config knows no address.
func (c *importer) onHosts(platform *foreign.Value) {
	c.machineNetwork()
	c.spec.Set("controlPlane.hosts", []string{}, platform)
	c.spec.Need("controlPlane.hosts", platform, "the control plane's machines are required: list their addresses in controlPlane.hosts, with --patch")
	if workers := replicas(c.worker); workers > 0 {
		c.spec.Need("pools", c.worker.Get("replicas"), "the machines of the %d workers are required: list their addresses in the hosts of a pool, with --patch", workers)
	}
	for _, pool := range []*foreign.Value{c.controlPlane, c.worker} {
		if count := pool.Get("replicas"); count.Given() {
			count.Change("the pool has as many nodes as --patch lists hosts")
		}
	}
}
