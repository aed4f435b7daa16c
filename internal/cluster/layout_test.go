package cluster

import (
	"net/netip"
	"strings"
	"testing"

	"kubestead/api"
	"kubestead/internal/drawing"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/hosts"
)

func TestThePictureOfHostsMarksWhoComesAndWhoGoes(t *testing.T) {
	c := &api.Cluster{Metadata: api.Metadata{Name: "metal"}}
	c.Spec.API.Addresses = []netip.Addr{netip.MustParseAddr("192.0.2.100")}
	c.Spec.Ingress = &api.Ingress{Addresses: []netip.Addr{netip.MustParseAddr("192.0.2.101")}}
	c.Spec.ControlPlane.Hosts = []api.Host{{Address: "192.0.2.11", Name: "a"}, {Address: "192.0.2.12", Name: "b"}, {Address: "192.0.2.13", Name: "c"}}
	c.Spec.Pools = []api.Pool{{Name: "workers", Hosts: []api.Host{{Address: "192.0.2.21", Name: "new"}}}}
	c.Default()
	s := &survey{cluster: c, hosts: hosts.InFile(&c.Spec)}
	s.hosts = append(s.hosts, &hosts.Host{Entry: api.Host{Address: "192.0.2.22"}, Machine: facts.Machine{Name: "old"}})
	for _, h := range s.hosts {
		h.Machine.Joined = h.Machine.Name != "new"
	}
	svg := drawing.SVG((&Plan{survey: s}).Layout(), []engine.Change{
		{Action: engine.Update, Kind: kindHost, Name: "192.0.2.21"},
		{Action: engine.Create, Kind: "node", Name: "new"},
		{Action: engine.Update, Kind: "node", Name: "b", Disruption: engine.Restarts},
		{Action: engine.Update, Kind: "node", Name: "old", Disruption: engine.Drains},
		{Action: engine.Delete, Kind: kindHost, Name: "old", Disruption: engine.Deletes},
	})
	for _, want := range []string{">a<", ">~ b<", ">+ new<", ">- old<", ">[deletes the node]<", ">192.0.2.100<", ">192.0.2.101<"} {
		if !strings.Contains(svg, want) {
			t.Errorf("no %q in:\n%s", want, svg)
		}
	}
}
