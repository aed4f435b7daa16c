package formats

import (
	"strings"
	"testing"

	"kubestead/api"
)

func TestInstallConfig(t *testing.T) {
	full := readFile(t, "testdata/install-config.yaml")
	d := draftOf(t, full)
	wantFields(t, d, `
		openstack = {"cloud": "mine", "image": "debian", "externalNetwork": "public", "subnets": ["six", "four"]}
		api = {"loadBalancer": "vip", "addresses": ["10.20.0.15", "fd20::15"], "floatingIP": "203.0.113.5", "port": 6443, "backendPort": 6443}
		ingress = {"addresses": ["10.20.0.17", "fd20::17"], "floatingIP": "203.0.113.7", "controller": "traefik"}
		network = {"machines": ["10.20.0.0/24", "fd20::/64"], "pods": ["10.32.0.0/16", "fd32::/48"], "services": ["10.33.0.0/16", "fd33::/112"], "nodePrefix": 25, "plugin": "flannel"}
		kubernetes.apiServer.extraSANs = ["api.full.example.com"]
		controlPlane = {"count": 5, "flavor": "large", "image": "debian", "zones": ["a", "b"], "serverGroupPolicy": "anti-affinity", "rootVolume": {"size": 200, "types": ["ssd"], "zones": ["va", "vb"]}, "additionalSecurityGroups": ["shared-group"], "maxUnavailable": 1}
		pools = [{"name": "worker", "count": 4, "flavor": "small", "image": "debian", "zones": ["c"], "serverGroupPolicy": "soft-anti-affinity", "rootVolume": {"size": 50, "types": ["ssd"]}, "additionalNetworks": ["storage"], "additionalSecurityGroups": ["own-group"], "maxUnavailable": 1}]
		proxy.noProxy = [".example.com", "10.9.0.0/16"]
		registries = [{"name": "docker.io", "mirrors": ["https://mirror.example.com:5000/v2/hub"]}, {"name": "quay.io", "mirrors": ["https://mirror.example.com"]}]
		ssh.authorizedKeys.1 = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEC bob"`)
	wantNotes(t, d, "networking.networkType: changed", "pullSecret: ignored", "imageDigestSources[1].mirrors[1]: ignored")

	d = draftOf(t, changed(t, full, "OpenShiftManagedDefault", "UserManaged", "fips: false", "fips: true", "OpenShiftSDN", "Calico"))
	wantFields(t, d, `
		api = {"loadBalancer": "external", "addresses": ["10.20.0.15", "fd20::15"], "port": 6443, "backendPort": 6443}
		network.plugin = "none"`)
	wantNotes(t, d, "platform.openstack.apiFloatingIP: ignored", "fips: ignored")

	ca := certificate(t)
	wantFields(t, draftOf(t, full+"additionalTrustBundle: "+asJSON(ca)), "trustBundle = "+asJSON(ca))
}

const leastInstallConfig = `apiVersion: v1
baseDomain: example.com
metadata: {name: least}
platform:
  openstack: {externalNetwork: public, defaultMachinePlatform: {type: small}}
`

func TestInstallConfigDefaults(t *testing.T) {
	d := draftOf(t, leastInstallConfig)
	wantFields(t, d, `
		network = {"machines": ["10.0.0.0/16"], "pods": ["10.128.0.0/14"], "services": ["172.30.0.0/16"], "nodePrefix": 23, "plugin": "flannel"}
		api.addresses = ["10.0.0.5"]
		ingress.addresses = ["10.0.0.7"]
		controlPlane.count = 3
		pools.0.count = 3`)
	wantProblems(t, d.Needs, "in:5:3: platform.openstack.clusterOSImage: a Linux image with cloud-init is required")
	_, err := Load(Source{File: "in", Text: leastInstallConfig})
	wantProblems(t, err, d.Needs[0].String())

	d = draftOf(t, leastInstallConfig, "spec: {openstack: {image: debian}, pools: [{name: worker, flavor: big}]}")
	wantProblems(t, d.Needs)
	var found api.Problems
	for _, path := range []string{"controlPlane.flavor", "pools[0].flavor", "network.mtu"} {
		found.Add(path, "no")
	}
	wantProblems(t, d.Locate(found), "in:5:71: platform.openstack.defaultMachinePlatform.type: no", "<stdin>:1:67: pools[0].flavor: no",
		"in:1:1: network.mtu: no (this is kubestead's own field; set it with --patch)")

	wantFields(t, draftOf(t, leastInstallConfig+"compute: [{name: worker, replicas: 600}]"), "network.nodePrefix = 24")
	wantFields(t, draftOf(t, leastInstallConfig+"networking: {clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 26}]}"), "kubernetes.kubelet.maxPods = 61")
	const dual = `networking: {machineNetwork: ["fd20::/64", 10.20.0.0/24], serviceNetwork: ["fd33::/112", 10.33.0.0/16],
  clusterNetwork: ["fd32::/48", {cidr: 10.128.0.0/14, hostPrefix: 22}]}`
	wantFields(t, draftOf(t, leastInstallConfig+dual), "network.nodePrefix = 22")
}

func TestInstallConfigOldSpellings(t *testing.T) {
	const current = `apiVersion: v1
baseDomain: example.com
metadata: {name: old}
networking: {networkType: Other, machineNetwork: [{cidr: 10.20.0.0/24}], serviceNetwork: [10.33.0.0/16], clusterNetwork: [{cidr: 10.32.0.0/16, hostPrefix: 25}]}
controlPlane: {platform: {openstack: {rootVolume: {size: 50, types: [ssd]}}}}
imageDigestSources: [{source: docker.io, mirrors: [mirror.example.com]}]
platform:
  openstack:
    apiFloatingIP: 203.0.113.5
    defaultMachinePlatform: {type: small}
    apiVIPs: [10.20.0.15]
    ingressVIPs: [10.20.0.17]
    controlPlanePort: {fixedIPs: [{subnet: {id: four}}]}
`
	old := changed(t, current, "v1", "v1beta4", "baseDomain", "basedomain", "networkType", "type",
		"machineNetwork: [{cidr: 10.20.0.0/24}]", "machineCIDR: 10.20.0.0/24", "serviceNetwork: [10.33.0.0/16]", "serviceCIDR: 10.33.0.0/16",
		"clusterNetwork", "clusterNetworks", "hostPrefix: 25", "hostSubnetLength: 7", "types: [ssd]", "type: ssd",
		"imageDigestSources", "imageContentSources", "apiFloatingIP", "lbFloatingIP", "defaultMachinePlatform: {type: small}", "computeFlavor: small",
		"apiVIPs: [10.20.0.15]", "apiVIP: 10.20.0.15", "ingressVIPs: [10.20.0.17]", "ingressVIP: 10.20.0.17",
		"controlPlanePort: {fixedIPs: [{subnet: {id: four}}]}", "machinesSubnet: four")
	both := current + "    lbFloatingIP: 203.0.113.5\n    computeFlavor: small\n    apiVIP: 10.20.0.15\n    machinesSubnet: four\n"
	for _, text := range []string{old, both} {
		if got, want := asJSON(draftOf(t, text).Cluster), asJSON(draftOf(t, current).Cluster); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	for field, want := range map[string]string{
		"lbFloatingIP: 203.0.113.6": "platform.openstack.apiFloatingIP", "computeFlavor: big": "platform.openstack.defaultMachinePlatform.type",
		"apiVIP: 10.20.0.16": "apiVIPs", "machinesSubnet: five": "controlPlanePort",
	} {
		if _, err := draftsOf(current + "    " + field); err == nil || !strings.Contains(err.Error(), " of "+want+", which") {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

func TestInstallConfigRefusals(t *testing.T) {
	refusals{
		"OpenShiftSDN => OVNKubernets":                   `in:23:16: networking.networkType: "OVNKubernets" is not the name of a pod network; did you mean`,
		"OpenShiftSDN => Kuryr":                          "in:23:16: networking.networkType: Kuryr, which gave each pod a Neutron port, is retired",
		"replicas: 5 => replicas: 4":                     "in:7:13: controlPlane.replicas: must be odd",
		"replicas: 4 => replicas: four":                  `in:17:15: compute[0].replicas: "four" is not a whole number`,
		"name: worker => name: edge":                     "in:16:11: compute[0].name: must be worker",
		"[10.33.0.0/16 => [10.32.0.0/20":                 "in:26:20: networking.serviceNetwork[0]: 10.32.0.0/20 overlaps 10.32.0.0/16 of networking.clusterNetwork",
		"[10.20.0.15 => [10.21.0.15":                     "in:34:15: platform.openstack.apiVIPs[0]: 10.21.0.15 is outside 10.20.0.0/24 of networking.machineNetwork",
		"hostPrefix: 64 => hostPrefix: 56":               "in:25:90: networking.clusterNetwork[1].hostPrefix: must give each node a /64",
		"types: [ssd] => types: [ssd], type: ssd":        "in:44:50: platform.openstack.defaultMachinePlatform.rootVolume.type: is the old form of types",
		"cloud: mine => cloud: ${OS_CLOUD}":              "in:29:12: platform.openstack.cloud: ${OS_CLOUD} is a placeholder",
		"publish: External => publish: Internal":         "in:55:10: publish: only External",
		"apiVersion: v1 => apiVersion: v2":               `in:2:13: apiVersion: "v2" is not one of`,
		"\nplatform:\n  openstack => \nplatform:\n  aws": "in:28:3: platform.aws: cannot be built on",
	}.check(t, readFile(t, "testdata/install-config.yaml"))
	_, err := draftsOf(leastInstallConfig + "compute: [{name: worker, replicas: 4998}]\nnetworking: {clusterNetwork: [{cidr: 10.128.0.0/9}]}")
	wantProblems(t, err, "in:6:11: compute[0]: the cluster has 5001 nodes", "in:5:3: platform.openstack.clusterOSImage")
}

func TestInstallConfigOnHosts(t *testing.T) {
	const head = "apiVersion: v1\nbaseDomain: example.com\nmetadata: {name: metal}\n"
	const hosts = `spec:
  controlPlane: {hosts: [{address: 192.0.2.11}, {address: 192.0.2.12}, {address: 192.0.2.13}]}
  pools: [{name: any, hosts: [{address: 192.0.2.21}]}]`

	none := head + "platform: {none: {}}"
	wantProblems(t, draftOf(t, none).Needs, "in:4:12: platform.none: the control plane's machines are required", "in:1:1: compute.replicas: the machines of the 3 workers")
	d := draftOf(t, none, hosts)
	wantProblems(t, d.Needs)
	wantFields(t, d, `
		api = {"loadBalancer": "external", "hostname": "api.metal.example.com", "port": 6443, "backendPort": 6443}
		network.machines = null
		pools.0.hosts = [{"address": "192.0.2.21"}]`)

	single := none + "\ncontrolPlane: {replicas: 1}\ncompute: [{name: worker, replicas: 0}]"
	d = draftOf(t, single, "spec: {controlPlane: {hosts: [{address: 192.0.2.11}]}}")
	wantProblems(t, d.Needs)
	wantFields(t, d, "api.loadBalancer = null\npools = null")

	d = draftOf(t, head+`platform: {baremetal: {apiVIPs: [192.0.2.5], ingressVIP: 192.0.2.7, hosts: [{bmc: {password: SECRET}}]}}`, hosts)
	wantFields(t, d, "api.loadBalancer = \"vip\"\napi.addresses = [\"192.0.2.5\"]\ningress.addresses = [\"192.0.2.7\"]")
	wantNotes(t, d, "platform.baremetal.hosts: ignored")
}
