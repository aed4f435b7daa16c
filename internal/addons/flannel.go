package addons

import (
	"net/netip"

	"kubestead/internal/artifacts"
)

// flannel allows for VXLAN in IPv4, and an IPv6 header is longer by this much.
const ipv6HeaderExtra = 20

type flannelSettings struct {
	Image   string
	API     apiAddress
	Network flannelNetwork
}

// flannelNetwork is flanneld's net-conf.json.
type flannelNetwork struct {
	EnableIPv4, EnableIPv6 bool
	Network, IPv6Network   netip.Prefix `json:",omitzero"`
	Backend                struct {
		Type string
		MTU  int
	}
}

// flannel names no images: a node has its image before it joins, like those of Kubernetes itself.
func (p *planner) flannel() *addon {
	return builtIn(flannelName, foundation, nil, func() flannelSettings {
		f := flannelSettings{Image: p.image(artifacts.Flannel), API: apiAddressOf(p.API.Get())}
		f.Network.Backend.Type, f.Network.Backend.MTU = "vxlan", p.MTU.Get()
		for _, pods := range p.spec.Network.Pods {
			if pods.Addr().Is4() {
				f.Network.EnableIPv4, f.Network.Network = true, pods
			} else {
				f.Network.EnableIPv6, f.Network.IPv6Network = true, pods
				f.Network.Backend.MTU -= ipv6HeaderExtra
			}
		}
		return f
	}, p.API, p.MTU)
}
