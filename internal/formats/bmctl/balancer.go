package bmctl

import (
	"kubestead/api"
	"kubestead/internal/formats/foreign"
)

const (
	bundled, manual = "bundled", "manual"

	defaultPort = 443
	// manualBackendPort is where a balancer that was built for bmctl forwards to.
	manualBackendPort = 6444
)

func (c *importer) loadBalancer() {
	balancer := c.in.Get("loadBalancer")
	modeField := balancer.Get("mode")
	mode := modeField.OneOf(bundled, manual)
	apiMode := mode
	if own := c.in.Get("controlPlane", "loadBalancer", "mode"); own.Given() {
		apiMode, modeField = own.OneOf(bundled, manual), own
	}
	kind := balancer.Get("type")
	kind.IfUnread("the balancer is yours")
	if (mode == bundled || apiMode == bundled) && kind.OneOf("layer2", "bgp") == "bgp" {
		kind.Refuse("addresses are announced only on the nodes' own network, not by BGP; use layer2 with addresses there, or mode: manual")
	}
	balancer.IgnoreEach("BGP is not spoken", "localASN", "bgpPeers")

	vip, portField := balancer.Get("vips", "controlPlaneVIP"), balancer.Get("ports", "controlPlaneLBPort")
	port := portField.Int(defaultPort)
	c.out.Set("api.port", port, portField)
	c.out.Copy("api.addresses", vip)
	switch {
	case apiMode == bundled:
		c.out.Set("api.loadBalancer", api.BalancerVIP, modeField)
	case !vip.Given():
		vip.Refuse("is required, to say where your balancer is")
	default:
		c.out.Set("api.loadBalancer", api.BalancerExternal, modeField)
		c.out.Set("api.backendPort", manualBackendPort, modeField)
	}

	switch address := balancer.Get("vips", "ingressVIP"); {
	case !address.Given():
	case !c.in.Get("clusterNetwork", "bundledIngress").Bool(true):
		address.Ignore("bundledIngress is off")
	case mode != apiMode:
		address.Ignore("the ingress is balanced like the API, and here the two modes differ; no ingress controller is installed")
	case mode == bundled && !c.hasWorkers && (port == 80 || port == 443):
		address.Ignore("without workers the API has port %d of every node, so no ingress controller is installed; "+
			"add a NodePool, or choose controlPlaneLBPort: 6443", port)
	default:
		c.out.Copy("ingress.addresses", address)
		address.Change("leads to Traefik in place of Istio, on ports 80 and 443 of the nodes")
	}
	c.in.Get("clusterNetwork", "bundledIngress").IfUnread("there is no ingressVIP")
	c.services(balancer.Get("addressPools"), mode)
}

func (c *importer) services(pools *foreign.Value, mode string) {
	switch annotation := c.annotation(); {
	case annotation.Bool(false) && c.provider != api.ProviderNone:
		if c.provider == api.ProviderExternal {
			c.out.Set("serviceLoadBalancer.type", api.ServicesNone, annotation)
			annotation.Change("nodes stay tainted until you install a cloud controller, whose balancers take MetalLB's place for good")
		}
		pools.Ignore("the cloud's balancers take MetalLB's place")
	case !pools.Given():
	case mode == manual:
		pools.Ignore("MetalLB is installed only in mode: bundled")
	default:
		c.out.Set("serviceLoadBalancer.type", api.ServicesMetalLB, pools)
		for _, pool := range pools.Items() {
			out := c.out.Add("serviceLoadBalancer.addressPools", pool)
			for _, key := range []string{"name", "addresses", "avoidBuggyIPs", "manualAssign"} {
				out.Copy(key, pool.Get(key))
			}
		}
	}
}
