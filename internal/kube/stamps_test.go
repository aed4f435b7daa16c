package kube

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kubestead/api"
	"kubestead/internal/versions"
)

// The fixture has the stamps that the first release left. If a later one digests the same settings
// otherwise, it restarts those parts on every node of every cluster. Before that release, delete it and use -update.
func TestStampsOfFormat1StillFit(t *testing.T) {
	p, _ := plannerOf(t, func(s *api.Spec) {
		s.Proxy.HTTP, s.Registries = "http://proxy.example.com", []api.Registry{{Name: "docker.io", Mirrors: []string{"https://mirror.example.com"}}}
		s.Kubernetes.APIServer = api.APIServer{ExtraSANs: []string{"api.example.com"}, OIDC: &api.OIDC{IssuerURL: "https://login.example.com", ClientID: "id"}}
		s.Kubernetes.Kubelet.ExtraArgs = map[string]string{"v": "2"}
	})
	// A cluster keeps the releases that it recorded, whatever the table says later.
	p.components = versions.Components{
		Kubernetes: "1.34.3", Etcd: "3.6.5-0", CoreDNS: "1.12.1", Pause: "3.10.1",
		Containerd: "2.2.10", Runc: "1.3.6", CNIPlugins: "1.9.1", Flannel: "0.27.4", Busybox: "1.37.0-1",
	}
	n := p.Nodes[0]
	vip, _ := p.vipPart(n)
	parts := []part{
		p.systemPart(), p.sitePart(), p.toolsPart(), p.packagesPart(n), p.programsPart(n), p.containerdPart(n), p.coreImagesPart(n), p.authorityPart(),
		p.apiServerPart(), p.controllersPart(), p.kubeletPart(n, p.localAPI), p.endpointPart(n), p.snapshotsPart(), vip,
	}
	var today strings.Builder
	for i, pt := range parts {
		if pt.settings == nil {
			parts[i].settings = settings()
		}
		fmt.Fprintf(&today, "%s:%s\n", pt.name, digest(parts[i].settings.Get()))
	}
	const file = "testdata/format-1/stamps.txt"
	if _, err := os.Stat(file); *update && err != nil {
		must(t, os.WriteFile(file, []byte(today.String()), 0o644))
	}
	stamps, err := os.ReadFile(file)
	must(t, err)
	state, err := parseNodeState(map[string]string{
		"applied": string(stamps), "active": strings.Repeat("active\n", len(watchedUnits)), "machine": "x86_64", "time": "0", "addresses": "[]",
	}, time.Unix(0, 0))
	must(t, err)
	for _, pt := range parts {
		if why := pt.outdated(&Link{State: state}); why != "" {
			t.Errorf("%s would be made again: %s", pt.name, why)
		}
	}
}

func TestANodesMarksOfFormat1AreStillRead(t *testing.T) {
	text, err := os.ReadFile("testdata/format-1/node.json")
	must(t, err)
	var node corev1.Node
	must(t, json.Unmarshal(text, &node))
	if entry := HostOf(&node); !IsOurs(&node) || entry == nil || entry.Address != "rack1-a" || entry.NodeIP.String() != "192.0.2.21" {
		t.Fatalf("its host is %+v", entry)
	}
	// What the file no longer has goes, and the user's own label and taint stay.
	patch := marks{}.patchFor(&node)
	if tier, removed := patch.Metadata.Labels["tier"]; !removed || tier != nil || len(patch.Metadata.Labels) != 2 || len(patch.Spec.Taints) != 1 || patch.Spec.Taints[0].Key != "theirs" {
		t.Errorf("the patch is %+v", patch)
	}
}
