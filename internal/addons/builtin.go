package addons

import (
	"net"
	"net/netip"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/facts"
)

// The names of kubestead's own add-ons.
const (
	flannelName         = "flannel"
	policyName          = "network-policy"
	cloudControllerName = "cloud-controller"
	cinderName          = "cinder-csi"
	metalLBName         = "metallb"
	traefikName         = "traefik"
)

// builtIns lists those that the file asks for.
func (p *planner) builtIns() []*addon {
	var all []*addon
	if p.spec.Network.Plugin == api.PluginFlannel {
		all = append(all, p.flannel(), p.policy())
	}
	if p.Cloud != nil {
		all = append(all, p.cloudController())
		if p.Cloud.Cinder {
			all = append(all, p.cinder())
		} else {
			p.Warnings = append(p.Warnings, "the cloud has no Cinder, so "+lossWithout(cinderName))
		}
	}
	if p.spec.ServiceLoadBalancer.Type == api.ServicesMetalLB {
		all = append(all, p.metalLB())
	}
	if p.spec.Ingress != nil && p.spec.Ingress.Controller == api.IngressTraefik {
		all = append(all, p.traefik())
	}
	return all
}

func lossWithout(name string) string {
	return map[string]string{
		policyName:  "NetworkPolicy is not enforced",
		cinderName:  "claims get no volumes",
		metalLBName: "Services get no addresses",
		traefikName: "nothing serves Ingresses",
	}[name]
}

func (p *planner) imageNamed(name string) artifacts.Image {
	return artifacts.ImageNamed(p.Record.Components, p.spec.Artifacts.ImageRepository, name)
}

func (p *planner) image(name string) string { return p.imageNamed(name).Ref }

// apiAddress leads pods on the hosts' network to the endpoint, so that they need not wait for kube-proxy.
type apiAddress struct{ Host, Port string }

func apiAddressOf(endpoint facts.Endpoint) (a apiAddress) {
	a.Host, a.Port, _ = net.SplitHostPort(endpoint.ForNodes())
	return a
}

// front says which nodes take traffic from outside, as the cloud's balancers and address pairs have it.
type front struct{ Workers, ServersOnly bool }

func (p *planner) front() front { return front{!p.spec.IngressOnControlPlane(), !p.spec.OnHosts()} }

type policySettings struct {
	Image      string
	API        apiAddress
	Services   []netip.Prefix
	IPv4, IPv6 bool
}

func (p *planner) policy() *addon {
	return builtIn(policyName, hostService, []string{artifacts.KubeRouter}, func() policySettings {
		s := policySettings{Image: p.image(artifacts.KubeRouter), API: apiAddressOf(p.API.Get()), Services: p.spec.Network.Services}
		for _, pods := range p.spec.Network.Pods {
			s.IPv4, s.IPv6 = s.IPv4 || pods.Addr().Is4(), s.IPv6 || pods.Addr().Is6()
		}
		return s
	}, p.API)
}

type traefikSettings struct {
	Image string
	// Address is what an Ingress's status shows, if there is any.
	Address netip.Addr `json:",omitzero"`
	Front   front
	// HostNetwork is for the user's own pod network, which may not forward host ports.
	HostNetwork bool
}

func (p *planner) traefik() *addon {
	return builtIn(traefikName, service, []string{artifacts.Traefik}, func() traefikSettings {
		s := traefikSettings{Image: p.image(artifacts.Traefik), Front: p.front(), HostNetwork: p.spec.Network.Plugin == api.PluginNone}
		if p.Ingress != nil {
			endpoint := p.Ingress.Get()
			if s.Address = endpoint.Public; !s.Address.IsValid() && len(endpoint.Private) > 0 {
				s.Address = endpoint.Private[0]
			}
		}
		return s
	}, p.Ingress)
}

type metalLBSettings struct {
	Controller, Speaker string
	Pools               []api.AddressPool
	Front               front
}

func (p *planner) metalLB() *addon {
	return builtIn(metalLBName, service, []string{artifacts.MetalLBController, artifacts.MetalLBSpeaker}, func() metalLBSettings {
		s := metalLBSettings{Controller: p.image(artifacts.MetalLBController), Speaker: p.image(artifacts.MetalLBSpeaker), Front: p.front()}
		var taken []netip.Addr
		if p.spec.Ingress != nil {
			taken = p.spec.Ingress.Addresses
		}
		for _, pool := range p.spec.ServiceLoadBalancer.AddressPools {
			ranges, _ := pool.Ranges(taken...) // the file is valid
			pool.Addresses = nil
			for _, r := range ranges {
				pool.Addresses = append(pool.Addresses, r.String())
			}
			// MetalLB would refuse all pools for one that is empty.
			if len(ranges) > 0 {
				s.Pools = append(s.Pools, pool)
			}
		}
		return s
	})
}

// metalLBKind is one of MetalLB's custom resources. Its first version is the stored one.
type metalLBKind struct {
	Kind, Plural string
	Versions     []string
}

// Kinds lists them all.
func (metalLBSettings) Kinds() []metalLBKind {
	first := []string{"v1beta1"}
	return []metalLBKind{
		{"IPAddressPool", "ipaddresspools", first},
		{"L2Advertisement", "l2advertisements", first},
		{"ServiceL2Status", "servicel2statuses", first},
		{"BFDProfile", "bfdprofiles", first},
		{"BGPAdvertisement", "bgpadvertisements", first},
		{"BGPPeer", "bgppeers", []string{"v1beta2", "v1beta1"}},
		{"Community", "communities", first},
		{"ServiceBGPStatus", "servicebgpstatuses", first},
	}
}
