package kube

import (
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"kubestead/internal/engine"
)

func TestOnlyOurMembersWithoutAMachineAreStale(t *testing.T) {
	own, other := netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("10.0.0.2")
	ours := &corev1.Node{Annotations: map[string]string{marksAnnotation: "{}"}}
	p := &planner{
		controlPlane: []*Node{{Name: "staying"}},
		Leaving:      []*Leaver{{Name: "leaving"}},
		State:        &State{Nodes: map[string]*corev1.Node{"gone": ours, "foreign": {}}},
	}
	isStale := p.staleness(engine.Known([][]netip.Addr{{own}}))
	for member, stale := range map[Member]bool{
		{Name: "gone"}:                true,
		{Name: "without a Node"}:      true,
		{PeerURL: peerURL(other)}:     true,
		{Name: "gone", Healthy: true}: false,
		{Name: "foreign"}:             false,
		{Name: "staying"}:             false,
		{Name: "leaving"}:             false,
		{PeerURL: peerURL(own)}:       false,
	} {
		if isStale(member) != stale {
			t.Errorf("%+v: stale is %t", member, !stale)
		}
	}
}

func TestOnlyOurNodesWithoutAMachineHaveDeparted(t *testing.T) {
	registered := &corev1.Node{Labels: map[string]string{ownLabel: "true"}}
	p := &planner{Nodes: []*Node{{Name: "staying"}}}
	got := p.departed(&State{Nodes: map[string]*corev1.Node{
		"staying":  registered,
		"unmarked": registered,
		"marked":   {Annotations: map[string]string{marksAnnotation: "{}"}},
		"foreign":  {Labels: map[string]string{machineLabel: "server"}}, // as Cinder's plugin needs
	}})
	if want := []string{"marked", "unmarked"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
