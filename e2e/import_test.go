//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kubestead/internal/artifacts"
	"kubestead/internal/openstack/login"
)

const uninitialized = "node.cloudprovider.kubernetes.io/uninitialized"

// bmctlCluster is a bmctl file's header and Cluster. The rest of its spec is indented by two.
func bmctlCluster(name string, externalProvider bool, spec string) string {
	return fmt.Sprintf(`sshPrivateKeyPath: %s
gcrKeyPath: gcr.json
---
apiVersion: baremetal.cluster.gke.io/v1
kind: Cluster
metadata:
  name: %s
  annotations: {baremetal.cluster.gke.io/external-cloud-provider: "%t"}
spec:
  type: standalone
  clusterNetwork: {pods: {cidrBlocks: [10.32.0.0/16]}, services: {cidrBlocks: [10.33.0.0/20]}}
  nodeAccess: {loginUser: debian}%s
`, os.Getenv("KUBESTEAD_SSH_KEY"), name, externalProvider, spec)
}

// kubeletFlags are those of the kubelet that runs on a machine.
func kubeletFlags(t *testing.T, machine string) string {
	t.Helper()
	return onGuest(machine, `tr '\0' ' ' </proc/$(systemctl show --property MainPID --value kubelet)/cmdline`).ok(t)
}

func TestBmctlFile(t *testing.T) {
	if !inSandbox(t, "--hosts", "2", "--host-image", "debian-12-kube") {
		return
	}
	hosts, vip, pool := strings.Fields(os.Getenv("SANDBOX_HOSTS")), os.Getenv("SANDBOX_VIP"), os.Getenv("SANDBOX_POOL")
	ingressVIP, lastOfPool, _ := strings.Cut(pool, "-")
	spec := `
  controlPlane: {nodePoolSpec: {nodes: [{address: ` + hosts[0] + `}]}}
  nodeConfig: {podDensity: {maxPodsPerNode: 200}}
  loadBalancer:
    mode: bundled
    ports: {controlPlaneLBPort: 443}
    vips: {controlPlaneVIP: ` + vip + `, ingressVIP: ` + ingressVIP + `}
    addressPools: [{name: shop, addresses: [` + pool + `]}]`

	step(t, "without the annotation, MetalLB answers", func(t *testing.T) {
		c := clusterFromText(t, "depot", bmctlCluster("depot", false, spec)+`---
apiVersion: baremetal.cluster.gke.io/v1
kind: NodePool
metadata: {name: scanners}
spec:
  clusterName: depot
  labels: {line: north}
  taints: [{key: scanner, value: attached, effect: PreferNoSchedule}]
  nodes: [{address: `+hosts[1]+`, providerID: "rack://7"}]
`)
		contains(t, c.apply(t, "--accept-new-host-keys").stderr, "gcrKeyPath: ignored")
		contains(t, readFile(t, c.kubeconfig), "https://"+vip+":443")
		equal(t, "the default provider ID", c.get(t, "{.spec.providerID}", "node", "host-1"), "baremetal://"+hosts[0])
		equal(t, "the worker", c.get(t, "{.spec.providerID} {.metadata.labels.line} {.status.capacity.pods} {.spec.taints}", "node", "host-2"),
			`rack://7 north 200 [{"effect":"PreferNoSchedule","key":"scanner","value":"attached"}]`)
		contains(t, c.get(t, "{.spec.podCIDR}", "node", "host-2"), "10.32.", "/23")
		equal(t, "the kubelet names a cloud provider", strings.Contains(kubeletFlags(t, "host-2"), "cloud-provider"), false)

		web := c.deployWeb(t, 1)[0]
		if address := c.expose(t, web); address <= ingressVIP || address > lastOfPool {
			t.Errorf("the Service has %s, which is the ingress's or outside %s", address, pool)
		}
		c.kubectl("create", "ingress", "web", "--rule", "web.test/*=web:8080").ok(t)
		awaitPage(t, web, "--resolve", "web.test:80:"+ingressVIP, "http://web.test")
		converted := clusterFromText(t, "depot", c.run("convert").ok(t))
		converted.env = c.env // for its known_hosts
		converted.run("plan", "--check").expect(t, 0, "No changes.")
		c.run("destroy", "--yes").ok(t)
	})
	step(t, "with it, nodes wait for a controller", func(t *testing.T) {
		c := clusterFromText(t, "waiting", bmctlCluster("waiting", true, spec))
		contains(t, c.apply(t, "--accept-new-host-keys").stderr, "addressPools: ignored")
		contains(t, kubeletFlags(t, "host-1"), "--cloud-provider=external")
		contains(t, c.get(t, `{.spec.taints[?(@.effect=="NoSchedule")].key}`, "node", "host-1"), uninitialized)
		equal(t, "the provider ID", c.get(t, "{.spec.providerID}", "node", "host-1"), "")
		equal(t, "MetalLB is installed", strings.Contains(c.kubectl("get", "daemonsets,deployments,crds", "-A").ok(t), "metallb"), false)
		c.run("plan", "--check").expect(t, 0, "No changes.")
	})
}

// bootOwnServer makes a server on the provider network as a user would, with no help from the product. It returns its ID and address.
func bootOwnServer(t *testing.T, project cloud, name string) (id, address string) {
	t.Helper()
	group := project.create(t, groups, fields{"name": name})
	project.create(t, rules, fields{"security_group_id": group.ID, "direction": "ingress", "remote_ip_prefix": "0.0.0.0/0"})
	port := project.create(t, ports, fields{"network_id": project.named(t, networks, "provider").ID, "security_groups": []string{group.ID}})
	var shown struct {
		Port struct {
			FixedIPs []map[string]string `json:"fixed_ips"`
		}
	}
	project.call(t, login.Network, http.MethodGet, "ports/"+port.ID, nil, &shown)
	address = shown.Port.FixedIPs[0]["ip_address"]
	userData := "#cloud-config\nssh_authorized_keys:\n  - " + readFile(t, os.Getenv("KUBESTEAD_SSH_KEY")+".pub")
	var made struct{ Server object }
	project.call(t, login.Compute, http.MethodPost, "servers", fields{"server": fields{
		"name": name, "networks": []fields{{"port": port.ID}}, "user_data": base64.StdEncoding.EncodeToString([]byte(userData)),
		"imageRef":  project.named(t, collection{login.Image, "images", "images"}, "debian-12-kube").ID,
		"flavorRef": project.named(t, collection{login.Compute, "flavors", "flavors"}, "m1.xlarge").ID,
	}}, &made)
	eventually(t, func() error { return onGuest(name, "test -e /var/lib/cloud/instance/boot-finished").err() })
	return made.Server.ID, address
}

// installController runs OpenStack's own cloud controller, with the user's clouds.yaml.
func (c *testCluster) installController(t *testing.T, subnetID string) {
	t.Helper()
	bundle, err := artifacts.Open(os.Getenv("KUBESTEAD_BUNDLE"))
	must(t, err)
	defer bundle.Close()
	conf := "[Global]\nuse-clouds=true\nclouds-file=/etc/cloud/clouds.yaml\ncloud=sandbox\n[LoadBalancer]\ninternal-lb=true\nsubnet-id=" + subnetID
	c.kubectl("create", "secret", "generic", "cloud", "--from-literal", "cloud.conf="+conf, "--from-file", "clouds.yaml="+os.Getenv("OS_CLIENT_CONFIG_FILE")).ok(t)
	c.kubectl("create", "serviceaccount", "controller").ok(t)
	c.kubectl("create", "clusterrolebinding", "controller", "--clusterrole", "cluster-admin", "--serviceaccount", "default:controller").ok(t)
	c.kubectlWith(`apiVersion: v1
kind: Pod
metadata: {name: controller}
spec:
  serviceAccountName: controller
  hostNetwork: true
  tolerations: [{operator: Exists}]
  containers:
    - name: controller
      image: `+artifacts.ImageNamed(bundle.Components, "", artifacts.CloudController).Ref+`
      command: [/bin/openstack-cloud-controller-manager, --cloud-provider=openstack, --cloud-config=/etc/cloud/cloud.conf, --leader-elect=false]
      volumeMounts: [{name: cloud, mountPath: /etc/cloud}]
  volumes: [{name: cloud, secret: {secretName: cloud}}]
`, "apply", "-f", "-").ok(t)
}

// TestBmctlFileOnNovaServers is Google's recipe for OpenStack: the annotation, a balancer of the user's, and the controller afterwards.
func TestBmctlFileOnNovaServers(t *testing.T) {
	longTest(t)
	if !inSandbox(t, "--hosts", "1") {
		return
	}
	project, balancer := openCloud(t, ""), os.Getenv("SANDBOX_HOSTS")
	id, address := bootOwnServer(t, project, "nova-1")
	startHAProxy(t, "host-1", 443, address+":6444")
	file := bmctlCluster("nova", true, `
  controlPlane: {nodePoolSpec: {nodes: [{address: `+address+`}]}}
  loadBalancer: {mode: manual, ports: {controlPlaneLBPort: 443}, vips: {controlPlaneVIP: `+balancer+`}}`)
	checkInitialised := func(t *testing.T, c *testCluster) {
		equal(t, "the provider ID", c.get(t, "{.spec.providerID}", "node", "nova-1"), "openstack:///"+id)
		equal(t, "the taints", c.get(t, "{.spec.taints}", "node", "nova-1"), "")
		c.expose(t, c.deployWeb(t, 1)[0])
		contains(t, project.inventory(t), "_default_outside")
		c.settled(t)
		c.kubectl("delete", "service", "outside").ok(t)
	}

	step(t, "the user's controller lifts the taint", func(t *testing.T) {
		c := clusterFromText(t, "nova", file)
		c.apply(t, "--accept-new-host-keys")
		contains(t, c.get(t, "{.spec.taints[*].key}", "node", "nova-1"), uninitialized)
		all := project.list(t, subnets)
		c.installController(t, all[slices.IndexFunc(all, func(s object) bool { return strings.HasPrefix(s.Name, "provider") })].ID)
		eventually(t, func() error {
			if taints := c.get(t, "{.spec.taints}", "node", "nova-1"); taints != "" {
				return fmt.Errorf("the node has %s; %s", taints, c.kubectl("logs", "controller", "--tail", "20"))
			}
			return nil
		})
		checkInitialised(t, c)
		c.run("destroy", "--yes").ok(t)
	})
	step(t, "with a patch, the controller is ours", func(t *testing.T) {
		c := clusterFromText(t, "nova", file)
		patch := filepath.Join(t.TempDir(), "patch.yaml")
		must(t, os.WriteFile(patch, []byte("spec: {cloudProvider: openstack}"), 0o600))
		c.args = []string{"--patch", patch}
		c.apply(t, "--accept-new-host-keys")
		checkInitialised(t, c)
	})
}

func TestInstallConfigFile(t *testing.T) {
	longTest(t)
	if !inSandbox(t) {
		return
	}
	project := openCloud(t, "")
	before := project.inventory(t)
	c := clusterFromText(t, "shift", readFile(t, "../examples/import/install-config.yaml"))
	c.edit(t, "replicas: 3", "replicas: 1")
	c.edit(t, "replicas: 2", "replicas: 1")
	c.run("apply", "--yes").expect(t, 2, "clusterOSImage")
	c.args = []string{"--patch", "../examples/import/install-config.patch.yaml"}

	contains(t, c.apply(t).stderr, "networking.networkType: changed")
	equal(t, "the API's address", c.result.API.ForNodes(), "10.20.0.5:6443")
	contains(t, c.get(t, "{.spec.podCIDR} {.spec.providerID}", "node", "shift-worker-1"), "10.128.", "/23 openstack://")
	equal(t, "the first Service address", c.get(t, "{.spec.clusterIP}", "service", "kubernetes"), "172.30.0.1")
	c.kubectl("get", "nodes", "--tls-server-name", "api.shift.example.com").ok(t)
	c.checkIngress(t, c.checkTraffic(t, 1)[0])
	c.settled(t)
	c.run("destroy", "--yes").ok(t)
	equal(t, "inventory", project.inventory(t), before)
}
