package siteconfig_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"kubestead/api"
	"kubestead/internal/formats"
	"kubestead/internal/ztp"
)

const site = `apiVersion: ran.openshift.io/v2
kind: SiteConfig
metadata: {name: harbour}
spec:
  baseDomain: example.net
  clusterImageSetNameRef: release-4.18
  clusters:
    - clusterName: quay
      NETWORKING
      machineNetwork: [{cidr: 192.0.2.0/24}]
      clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]
      serviceNetwork: [172.30.0.0/16]
      proxy: {httpsProxy: "http://proxy.example.net:3128", noProxy: "a.example.net, b.example.net"}
      nodes:
        - hostName: crane-1.example.net
          nodeLabels: {rack: a, tall: true}
          nodeNetwork:
            config:
              interfaces:
                - {name: storage, ipv4: {address: [{ip: 198.51.100.1}]}}
                - {name: spare, state: down, ipv4: {address: [{ip: 192.0.2.99}]}}
                - {name: side, ipv4: {address: [{ip: 192.0.2.98}]}}
                - {name: main, ipv4: {address: [{ip: 192.0.2.11/24}]}}
              routes: {config: [{destination: 0.0.0.0/0, next-hop-interface: main}]}
        - {hostName: crane-2, nodeLabels: {rack: b, tall: true}}
        - {hostName: crane-3, nodeLabels: {tall: true}}
        - {hostName: barge-1, role: worker}
        - {hostName: barge-2, role: worker, nodeLabels: {cold: }}
        - {hostName: barge-3, role: worker}
`

const template = `kind: AgentClusterInstall
metadata:
  name: "{{ .Cluster.ClusterName }}"
  namespace: "{{ .Cluster.ClusterName }}"
  annotations: {argocd.argoproj.io/sync-wave: "1"}
spec:
  networking: {userManagedNetworking: true}
  provisionRequirements: {controlPlaneAgents: "{{ .Cluster.NumMasters }}"}
`

const (
	byVIPs      = "apiVIP: 192.0.2.5\n      ingressVIPs: [192.0.2.6]"
	byOverrides = `installConfigOverrides: '{"networking":{"UserManagedNetworking":"true"}}'`
	byTemplate  = "crTemplates: {AgentClusterInstall: install.yaml}"
)

func siteWith(networking string) string { return strings.Replace(site, "NETWORKING", networking, 1) }

func load(text string) (*formats.Document, error) {
	return formats.Load(formats.Source{File: "sites/a.yaml", FS: fstest.MapFS{"sites/a.yaml": {Data: []byte(text)}, "sites/install.yaml": {Data: []byte(template)}}})
}

func mustLoad(t *testing.T, text string) *formats.Document {
	t.Helper()
	d, err := load(text)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func check(t *testing.T, value any, want string) {
	t.Helper()
	if got, _ := json.Marshal(value); string(got) != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestNodesAndNetworks(t *testing.T) {
	d := mustLoad(t, siteWith(byVIPs))
	s := d.Cluster.Spec
	check(t, s.ControlPlane.Hosts, `[{"address":"192.0.2.11","name":"crane-1.example.net"},{"address":"crane-2","name":"crane-2"},{"address":"crane-3","name":"crane-3"}]`)
	check(t, s.ControlPlane.Labels, `{"tall":"true"}`)
	var pools []string
	for _, p := range s.Pools {
		pools = append(pools, fmt.Sprint(p.Name, " ", len(p.Hosts), p.Labels))
	}
	check(t, pools, `["workers 2 map[]","workers-2 1 map[cold:]"]`)
	check(t, s.Network, `{"machines":["192.0.2.0/24"],"pods":["10.128.0.0/14"],"services":["172.30.0.0/16"],"nodePrefix":23,"plugin":"flannel"}`)
	check(t, s.API, `{"loadBalancer":"vip","addresses":["192.0.2.5"],"port":6443,"backendPort":6443}`)
	check(t, s.Ingress.Addresses, `["192.0.2.6"]`)
	check(t, s.Kubernetes.APIServer.ExtraSANs, `["api.quay.example.net"]`)
	check(t, s.Proxy, `{"https":"http://proxy.example.net:3128","noProxy":["a.example.net","b.example.net"]}`)
	if notes := fmt.Sprint(d.Notes); !strings.Contains(notes, "nodes[1].nodeLabels.rack: changed: is not set") {
		t.Errorf("a label was dropped in silence: %s", notes)
	}
}

func TestUserManagedNetworking(t *testing.T) {
	for _, networking := range []string{byOverrides, byTemplate, byTemplate + "\n      " + byVIPs} {
		s := mustLoad(t, siteWith(networking)).Cluster.Spec
		check(t, s.API, `{"loadBalancer":"external","hostname":"api.quay.example.net","port":6443,"backendPort":6443}`)
		check(t, s.Ingress.Addresses, "null")
	}
}

func TestSingleMasterNeedsNoBalancerUnlessItAsks(t *testing.T) {
	single := strings.NewReplacer("crane-2,", "crane-2, role: worker,", "crane-3,", "crane-3, role: worker,")
	check(t, mustLoad(t, single.Replace(siteWith(""))).Cluster.Spec.API.LoadBalancer, `""`)
	check(t, mustLoad(t, single.Replace(siteWith(byOverrides))).Cluster.Spec.API.LoadBalancer, `"external"`)
}

// TestClusterInstanceIsTheSameCluster goes through site convert, whose output has other documents too.
func TestClusterInstanceIsTheSameCluster(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("install.yaml", []byte(template), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, networking := range []string{byVIPs, byOverrides, byTemplate} {
		text := siteWith(networking)
		output, findings := ztp.Convert([]string{"-"}, ztp.Options{Stdin: strings.NewReader(text)}, ztp.TemplateRefs{})
		var converted bytes.Buffer
		if err := output.Write(&converted); err != nil || findings.Err() != nil {
			t.Fatal(err, findings.Err())
		}
		want, _ := json.Marshal(mustLoad(t, text).Cluster)
		check(t, mustLoad(t, converted.String()).Cluster, string(want))
	}
}

func TestErrorsPointAtTheUsersLine(t *testing.T) {
	for want, text := range map[string]string{
		"a.yaml:9:":                   siteWith("crTemplates: {AgentClusterInstall: missing.yaml}"),
		"neither true nor false":      siteWith(strings.Replace(byOverrides, "true", "perhaps", 1)),
		"must be the first":           siteWith(byVIPs + "\n      apiVIPs: [192.0.2.7]"),
		"nodes[4].hostName":           strings.Replace(siteWith(byVIPs), "barge-2", "barge-1", 1),
		"a.yaml:24:":                  strings.Replace(siteWith(byVIPs), "192.0.2.11/24", "192.0.2", 1),
		"spec.baseDomain: is require": strings.Replace(siteWith(byOverrides), "example.net", "", 1),
		"must be a list":              "apiVersion: ran.openshift.io/v1\nkind: SiteConfig\nspec: {clusters: {}}",
		"has no master":               "apiVersion: ran.openshift.io/v1\nkind: SiteConfig\nspec: {clusters: [{clusterName: a}, ]}",
	} {
		if _, err := load(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCorpus(t *testing.T) {
	corpus := os.Getenv("KUBESTEAD_CORPUS")
	if corpus == "" {
		t.Skip("set KUBESTEAD_CORPUS")
	}
	refused := map[string]string{
		"upstream-malformed.yaml": "must be a list", "user-flexran-sno.yaml": "placeholder", "upstream-sno-expansion.yaml": "10.16.231.3 is also",
	}
	files, _ := filepath.Glob(filepath.Join(corpus, "siteconfig", "*.yaml"))
	for _, file := range files {
		d, err := formats.Load(formats.Source{File: file})
		switch why := refused[filepath.Base(file)]; {
		case why == "" && err != nil, why != "" && (err == nil || !strings.Contains(err.Error(), why)):
			t.Errorf("%s: %v", file, err)
		case strings.Contains(file, "user-managed") && d.Cluster.Spec.API.LoadBalancer != api.BalancerExternal:
			t.Errorf("%s has no balancer of its own", file)
		}
	}
}
