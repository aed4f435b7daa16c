//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
)

// TestOwnAddons completes a cluster with the user's pod network, and then adds, changes and removes more.
func TestOwnAddons(t *testing.T) {
	longTest(t)
	if !inSandbox(t) {
		return
	}
	dir, err := filepath.Abs("testdata/addons")
	must(t, err)
	c := newCluster(t, "own", `
openstack: {image: debian-12-kube, externalNetwork: public}
api: {loadBalancer: vip}
network: {plugin: none}
ingress: {}
controlPlane: {count: 1, flavor: m1.xlarge}
addons:
  manifests: []
  helm: []`)
	step(t, "without a pod network, apply says what it awaits", func(t *testing.T) {
		c.apply(t)
		contains(t, c.result.Awaited, "network")
	})
	step(t, "a manifest completes the cluster", func(t *testing.T) {
		c.edit(t, "manifests: []", "manifests: ["+dir+"/network.yaml]")
		c.apply(t)
		equal(t, "awaited", c.result.Awaited, "")
		c.checkIngress(t, c.checkTraffic(t, 1)[0])
		c.settled(t)
	})
	extras, release := ", "+dir+"/extras.yaml", "{name: greeter, chart: "+dir+"/chart, namespace: greetings, values: {greeting: 'no: #1'}}"
	step(t, "manifests and a chart are installed", func(t *testing.T) {
		c.edit(t, "network.yaml", "network.yaml"+extras)
		c.edit(t, "helm: []", "helm: ["+release+"]")
		c.apply(t)
		c.kubectl("get", "-n", "notes", "note", "first").ok(t)
		equal(t, "the chart's data", c.get(t, "{.data.greeting} {.data.dns}", "-n", "greetings", "configmap", "greeter"), "no: #1 10.96.0.10")
		equal(t, "the hook's log", c.kubectl("logs", "-n", "greetings", "job/announce").ok(t), "no: #1, upgrade: false")
		c.settled(t)
	})
	t.Run("a deleted object comes back", func(t *testing.T) {
		c.kubectl("delete", "-n", "notes", "note", "first").ok(t)
		c.run("plan", "--check").expect(t, 4, "Note first is missing")
		c.apply(t)
		c.kubectl("get", "-n", "notes", "note", "first").ok(t)
	})
	step(t, "a hook that fails stops the upgrade, though it asks to be cleared away", func(t *testing.T) {
		c.edit(t, "'no: #1'", "broken")
		c.run("apply", "--yes").expect(t, 1, "the hook Job migrate: it failed")
		equal(t, "the chart's data", c.get(t, "{.data.greeting}", "-n", "greetings", "configmap", "greeter"), "no: #1")
		c.kubectl("get", "-n", "greetings", "job", "migrate").ok(t)
	})
	step(t, "what is no longer wanted is pruned, but for what holds data", func(t *testing.T) {
		c.edit(t, extras, "")
		c.edit(t, "broken", "bye, spare: false")
		contains(t, fmt.Sprint(c.plan(t)), "without Note first")
		c.apply(t)
		equal(t, "the hook's log", c.kubectl("logs", "-n", "greetings", "job/announce").ok(t), "bye, upgrade: true")
		c.kubectl("wait", "-n", "greetings", "--for=delete", "job/migrate").ok(t)
		c.kubectl("get", "-n", "greetings", "configmap", "spare").expect(t, 1, "NotFound")
		c.kubectl("get", "-n", "notes", "note", "first").expect(t, 1, "NotFound")
		c.kubectl("get", "namespace/notes", "crd/notes.e2e.test").ok(t)
		c.settled(t)
	})
	step(t, "a chart and the ingress controller are removed", func(t *testing.T) {
		c.edit(t, "helm: [", "helm: [] # ")
		c.edit(t, "ingress: {}", "ingress: {controller: none}")
		c.apply(t)
		c.kubectl("get", "-n", "greetings", "configmap", "greeter").expect(t, 1, "NotFound")
		c.kubectl("get", "-n", "traefik", "daemonset", "traefik").expect(t, 1, "NotFound")
		c.settled(t)
	})
}
