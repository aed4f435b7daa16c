package drawing

import (
	"encoding/xml"
	"strings"
	"testing"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
)

func TestNamesFromTheCloudStayTextAndNoChangeIsLost(t *testing.T) {
	const name = `</text><script a="&">` + "\x00\x1b\uFFFF"
	node := facts.Placement{Name: "cp-1", Pool: name, Zone: name, Size: name, Parts: []facts.Part{{Kind: "server", Name: "cp-1"}, {Kind: "node", Name: "cp-1"}}}
	svg := SVG(facts.Layout{
		Cluster: name, Outside: name, Gateways: []facts.Gateway{{Title: name, Details: []string{name}, Pools: []string{name}}},
		Networks: []facts.Network{{Name: name, Nodes: []facts.Placement{node}}},
	}, []engine.Change{
		{Action: engine.Update, Kind: "node", Name: "cp-1", Disruption: engine.Drains, Detail: name},
		{Action: engine.Delete, Kind: "addon", Name: "a", Disruption: engine.Restarts},
		{Action: engine.Delete, Kind: "addon", Name: "b", Disruption: engine.Restarts},
	})
	if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil || strings.Contains(svg, "<script") {
		t.Fatalf("%v in:\n%s", err, svg)
	}
	for _, want := range []string{">~ cp-1<", ">[drains the node]<", ">- delete addon [restarts] ×2<"} {
		if !strings.Contains(svg, want) {
			t.Errorf("no %q in:\n%s", want, svg)
		}
	}
}
