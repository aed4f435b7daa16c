//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"kubestead/internal/openstack/login"
)

const busybox = "registry.k8s.io/e2e-test-images/busybox:1.37.0-1"

// TestAddons uses all that a cluster has by default, beside a neighbour whose name starts like its own.
func TestAddons(t *testing.T) {
	if !inSandbox(t) {
		return
	}
	project := openCloud(t, "")
	empty := project.inventory(t)
	neighbour := newCluster(t, "shop-2", `
openstack: {image: debian-12-kube, externalNetwork: public, cloudConfig: {LoadBalancer: {lb-provider: ovn}}}
api: {loadBalancer: vip}
ingress: {}
controlPlane: {count: 1, flavor: m1.xlarge}`)
	var next webPod
	var nextAddress string
	step(t, "with no workers, an Ingress and a Service on OVN answer", func(t *testing.T) {
		neighbour.apply(t)
		next = neighbour.deployWeb(t, 1)[0]
		nextAddress = neighbour.expose(t, next)
		neighbour.checkIngress(t, next)
		contains(t, project.inventory(t), "lb-sg-")
	})
	before := project.inventory(t)

	shop := newCluster(t, "shop", `
openstack:
  image: debian-12-kube
  externalNetwork: public
  cloudConfig: {LoadBalancer: {monitor-delay: 7s}}
ingress: {}
controlPlane: {count: 1, flavor: m1.xlarge, zones: [az2]}
pools: [{name: workers, count: 1, flavor: m1.large, zones: [az2]}]`)
	var web webPod
	step(t, "nodes get their zone, type and addresses", func(t *testing.T) {
		shop.apply(t)
		const facts = `{.spec.providerID} {.metadata.labels.topology\.kubernetes\.io/zone} {.metadata.labels.node\.kubernetes\.io/instance-type} ` +
			`{.status.addresses[?(@.type=="InternalIP")].address} {.spec.taints[*].key}`
		equal(t, "the worker", shop.get(t, facts, "node", "shop-workers-1"),
			fmt.Sprintf("openstack:///%s az2 m1.large %s", project.named(t, servers, "shop-workers-1").ID, shop.result.Nodes[1].Addresses[0]))
		// Only the cloud knows of the floating IP.
		external := shop.get(t, `{.status.addresses[?(@.type=="ExternalIP")].address}`, "node", "shop-cp-1")
		equal(t, external+" is a floating IP", slices.ContainsFunc(project.list(t, floatingIPs), func(ip object) bool { return ip.FloatingIP == external }), true)
		web = shop.deployWeb(t, 1)[0]
	})
	t.Run("the cluster has a credential of its own, and no password", func(t *testing.T) {
		conf := shop.cloudConf(t)
		contains(t, conf, "application-credential-secret", `search-order = "configDrive"`)
		equal(t, "a password", strings.Contains(conf, "password"), false)
		id := strings.Split(strings.SplitAfter(conf, "application-credential-id")[1], `"`)[1]
		contains(t, project.inventory(t), "application_credentials "+id)
		equal(t, "the neighbour has it too", strings.Contains(neighbour.cloudConf(t), id), false)
	})
	step(t, "a Service and an Ingress answer on their floating IPs", func(t *testing.T) {
		shop.expose(t, web)
		shop.checkIngress(t, web)
	})
	t.Run("a changed option reaches the controller", func(t *testing.T) {
		equal(t, "the monitor's delay", project.monitorDelay(t, "outside"), 7)
		shop.edit(t, "monitor-delay: 7s", "monitor-dealy: 9s")
		shop.run("apply", "--yes").expect(t, 2, `did you mean "monitor-delay"`)
		shop.edit(t, "monitor-dealy", "monitor-delay")
		shop.run("plan", "--check").expect(t, 4, "cloud-controller", "new settings")
		shop.apply(t)
		shop.addressOfNew(t, "later")
		equal(t, "the monitor's delay", project.monitorDelay(t, "later"), 9)
		shop.settled(t)
	})
	t.Run("policies block traffic and let it through", func(t *testing.T) { shop.checkPolicies(t, web) })
	var volume object
	step(t, "a claim follows its pod to another node", func(t *testing.T) {
		volume = shop.claim(t, project, "shop-workers-1", "echo kept >/data/file")
		equal(t, "the volume's zone", project.volume(t, volume.ID).Zone, "az2")
		shop.kubectl("delete", "pod", "holder").ok(t)
		shop.claim(t, project, "shop-cp-1", "true")
		equal(t, "the file", shop.kubectl("exec", "holder", "--", "cat", "/data/file").ok(t), "kept")
	})
	t.Run("a claim grows", func(t *testing.T) {
		shop.kubectl("patch", "pvc", "data", "-p", `{"spec": {"resources": {"requests": {"storage": "2Gi"}}}}`).ok(t)
		shop.kubectl("wait", "pv", "--all", "--for", "jsonpath={.spec.capacity.storage}=2Gi", "--timeout", "2m").ok(t)
		equal(t, "the volume's size", project.volume(t, volume.ID).Size, 2)
	})

	// withoutVolume is the inventory, which must have the claim's volume, less that.
	withoutVolume := func(t *testing.T) string {
		line, all := fmt.Sprintln("volumes", volume.ID, volume.Name, volume.Description), project.inventory(t)
		contains(t, all, line)
		return strings.Replace(all, line, "", 1)
	}
	step(t, "destroying a dead cluster leaves its volume, and the neighbour serving", func(t *testing.T) {
		project.act(t, "shop-cp-1", "os-stop")
		eventually(t, func() error { return fails(onGuest("shop-cp-1", "true")) })
		shop.run("destroy", "--yes").expect(t, 0, volume.Name+" "+volume.ID+" is kept")
		equal(t, "inventory", withoutVolume(t), before)
		awaitPage(t, next, "http://"+nextAddress)
	})
	step(t, "--delete-volumes deletes a cluster's own", func(t *testing.T) {
		neighbour.claim(t, project, "shop-2-cp-1", "true")
		neighbour.kubectl("annotate", "service", "outside", "loadbalancer.openstack.org/keep-floatingip=true").ok(t)
		neighbour.run("destroy", "--yes", "--delete-volumes").expect(t, 0, "default/outside asks for that")
		left := project.list(t, floatingIPs)
		equal(t, "the floating IP that is kept", fmt.Sprint(len(left), " ", left[0].FloatingIP), "1 "+nextAddress)
		project.call(t, login.Network, http.MethodDelete, "floatingips/"+left[0].ID, nil, nil)
		equal(t, "inventory", withoutVolume(t), empty)
	})
}

// TestMetalLB runs in a cloud without Octavia, under a login that cannot make another.
func TestMetalLB(t *testing.T) {
	longTest(t)
	if !inSandbox(t, "--no-octavia") {
		return
	}
	project := openCloud(t, "")
	before := fmt.Sprint(project.list(t, ports), project.list(t, groups))
	c := newCluster(t, "metal", `
openstack: {image: debian-12-kube, externalNetwork: public, cloud: robot}
serviceLoadBalancer:
  addressPools: [{name: main, addresses: [10.0.9.1]}]
ingress: {}
controlPlane: {count: 1, flavor: m1.xlarge}
pools: [{name: workers, count: 1, flavor: m1.xlarge}]`)
	credential := c.addRestrictedLogin(t, project)
	c.apply(t)
	contains(t, c.cloudConf(t), `enabled = "false"`, credential)
	web := c.deployWeb(t, 1)[0]
	c.checkIngress(t, web)

	// reach gives a new Service's address a floating IP, as its user would.
	reach := func(service, address string) {
		equal(t, "the Service's address", c.addressOfNew(t, service), address)
		ip := project.create(t, floatingIPs, fields{
			"floating_network_id": project.named(t, networks, "public").ID, "port_id": project.named(t, ports, "metal-service-"+address).ID,
		})
		awaitPage(t, web, "http://"+ip.FloatingIP)
	}
	reach("first", "10.0.9.1")
	c.edit(t, "[10.0.9.1]", "[10.0.9.1-10.0.9.2]")
	c.apply(t)
	reach("second", "10.0.9.2")
	c.settled(t)

	c.edit(t, "addressPools:", "type: none #")
	c.run("apply", "--yes").expect(t, 3, "serviceLoadBalancer.type", "cannot change")

	c.run("destroy", "--yes").ok(t)
	equal(t, "ports and groups", fmt.Sprint(project.list(t, ports), project.list(t, groups)), before)
	equal(t, "the user's floating IPs", len(project.list(t, floatingIPs)), 2)
}

func (c *testCluster) cloudConf(t *testing.T) string {
	t.Helper()
	conf, err := base64.StdEncoding.DecodeString(c.get(t, `{.data.cloud\.conf}`, "-n", "kube-system", "secret", "cloud-config"))
	must(t, err)
	return string(conf)
}

// awaitPage fetches a web pod's page from outside the cloud.
func awaitPage(t *testing.T, from webPod, curlArgs ...string) {
	t.Helper()
	var page outcome
	eventually(t, func() error {
		page = execute(nil, "", append([]string{"curl", "-sSf", "--max-time", "2"}, curlArgs...)...)
		return page.err()
	})
	contains(t, page.stdout, from.name)
}

// addressOfNew makes a LoadBalancer Service for the web pods.
func (c *testCluster) addressOfNew(t *testing.T, service string) string {
	t.Helper()
	c.kubectl("expose", "deployment", "web", "--name", service, "--type", "LoadBalancer", "--port", "80", "--target-port", "8080").ok(t)
	if waited := c.kubectl("wait", "service/"+service, "--for", "jsonpath={.status.loadBalancer.ingress}", "--timeout", "90s"); waited.code != 0 {
		t.Fatal(waited, c.kubectl("describe", "service", service))
	}
	return c.get(t, "{.status.loadBalancer.ingress[0].ip}", "service", service)
}

// expose makes the Service "outside", and returns its address once that answers.
func (c *testCluster) expose(t *testing.T, web webPod) string {
	t.Helper()
	address := c.addressOfNew(t, "outside")
	awaitPage(t, web, "http://"+address)
	return address
}

func (c *testCluster) checkIngress(t *testing.T, web webPod) {
	t.Helper()
	address := c.result.Ingress.Public.String()
	c.kubectl("create", "ingress", "web", "--rule", "web.test/*=web:8080").ok(t)
	awaitPage(t, web, "--resolve", "web.test:80:"+address, "http://web.test")
	awaitPage(t, web, "--resolve", "web.test:443:"+address, "--insecure", "https://web.test")
	c.kubectl("wait", "ingress/web", "--for", "jsonpath={.status.loadBalancer.ingress[0].ip}="+address, "--timeout", "1m").ok(t)
}

// checkPolicies calls the web pod from its own node and from the control plane.
func (c *testCluster) checkPolicies(t *testing.T, web webPod) {
	near, far := webPod{name: "near"}, webPod{name: "far"}
	for name, node := range map[string]string{near.name: web.node, far.name: c.name + "-cp-1"} {
		c.kubectl("run", name, "--image", busybox, "--overrides", `{"spec": {"nodeName": "`+node+`", "terminationGracePeriodSeconds": 0}}`, "--", "sleep", "1d").ok(t)
	}
	await := func(open, closed []webPod) {
		t.Helper()
		for _, from := range open {
			eventually(t, func() error { return c.fetch(from, "web").err() })
		}
		for _, from := range closed {
			eventually(t, func() error { return fails(c.fetch(from, "web")) })
		}
	}
	const policy = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: %s}, spec: {podSelector: {matchLabels: {app: web}}, ingress: [%s]}}`
	await([]webPod{near, far}, nil)
	c.kubectlWith("---\n"+fmt.Sprintf(policy, "deny", ""), "apply", "-f", "-").ok(t)
	await(nil, []webPod{near, far})
	c.kubectlWith("---\n"+fmt.Sprintf(policy, "allow", "{from: [{podSelector: {matchLabels: {run: far}}}]}"), "apply", "-f", "-").ok(t)
	await([]webPod{far}, []webPod{near})
}

// claim starts the pod "holder" on a node with the claim "data", runs a command in it, and returns the claim's volume.
func (c *testCluster) claim(t *testing.T, project cloud, node, command string) object {
	t.Helper()
	c.kubectlWith(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: holder}
spec:
  nodeSelector: {kubernetes.io/hostname: `+node+`}
  tolerations: [{operator: Exists}]
  terminationGracePeriodSeconds: 0
  containers: [{name: main, image: "`+busybox+`", command: [sleep, 1d], volumeMounts: [{name: data, mountPath: /data}]}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]`, "apply", "-f", "-").ok(t)
	if waited := c.kubectl("wait", "pod/holder", "--for", "condition=Ready", "--timeout", "2m"); waited.code != 0 {
		t.Fatal(waited, c.kubectl("get", "events"), c.kubectl("-n", "kube-system", "logs", "-l", "k8s-app in (cinder-csi-controller, cinder-csi-node)", "--all-containers", "--prefix"))
	}
	c.kubectl("exec", "holder", "--", "sh", "-c", command).ok(t)
	return project.named(t, volumes, c.get(t, "{.spec.volumeName}", "pvc", "data"))
}

type volumeDetail struct {
	Size int
	Zone string `json:"availability_zone"`
}

func (c cloud) volume(t *testing.T, id string) volumeDetail {
	t.Helper()
	var found struct{ Volume volumeDetail }
	c.call(t, login.Volume, http.MethodGet, "volumes/"+id, nil, &found)
	return found.Volume
}

// monitorDelay is that of the newest health monitor of a Service with this name.
func (c cloud) monitorDelay(t *testing.T, service string) (seconds int) {
	t.Helper()
	var found struct {
		HealthMonitors []struct {
			Name  string
			Delay int
		}
	}
	c.call(t, login.LoadBalancer, http.MethodGet, "lbaas/healthmonitors", nil, &found)
	for _, monitor := range found.HealthMonitors {
		if strings.HasSuffix(monitor.Name, "_default_"+service) {
			seconds = monitor.Delay
		}
	}
	return seconds
}
