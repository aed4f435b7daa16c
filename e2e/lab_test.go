//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/login"
)

// These tests need a real control plane with the sandbox's names for flavors, zones, images and networks,
// and a project in which nothing else changes meanwhile.

// inventoryByCLI asks the `openstack` command, or KUBESTEAD_TEST_OPENSTACK, for all that the project holds.
func inventoryByCLI(t *testing.T, cloudName string) string {
	t.Helper()
	command := strings.Fields(cmp.Or(os.Getenv("KUBESTEAD_TEST_OPENSTACK"), "openstack"))
	var lines []string
	for _, kind := range []string{
		"server", "server group", "volume", "network", "subnet", "router", "port", "floating ip",
		"security group", "security group rule", "loadbalancer", "application credential",
	} {
		listed := execute([]string{"OS_CLOUD=" + cloudName}, "", slices.Concat(command, strings.Fields(kind), []string{"list", "-f", "json"})...).ok(t)
		for _, object := range decode[[]json.RawMessage](t, listed) {
			lines = append(lines, kind+" "+strings.Join(strings.Fields(string(object)), " ")+"\n")
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

// borrow makes one of Neutron's objects for the user, until the test ends.
func (c cloud) borrow(t *testing.T, in collection, with fields) object {
	t.Helper()
	made := c.create(t, in, with)
	t.Cleanup(func() { c.undo(t, http.MethodDelete, in.path+"/"+made.ID, nil) })
	return made
}

// undo is a call to Neutron from a clean-up, by when the test's context has ended.
func (c cloud) undo(t *testing.T, method, path string, body any) {
	t.Helper()
	client, err := c.session.Client(login.Network)
	must(t, err)
	_, err = client.Request(context.WithoutCancel(t.Context()), method, client.ServiceURL(path), //nolint:bodyclose // Request closes it
		&gophercloud.RequestOpts{JSONBody: body, OkCodes: []int{http.StatusOK, http.StatusNoContent}})
	must(t, err)
}

// TestShapesOnRealCloud takes each shape through the command line, without a sandbox: no server need boot.
func TestShapesOnRealCloud(t *testing.T) {
	name := os.Getenv("KUBESTEAD_TEST_CLOUD")
	if name == "" {
		t.Skip("set KUBESTEAD_TEST_CLOUD to an entry of clouds.yaml")
	}
	bin, err := filepath.Abs(cmp.Or(os.Getenv("KUBESTEAD_E2E_BIN"), "../bin"))
	must(t, err)
	key := filepath.Join(t.TempDir(), "key")
	execute(nil, "", "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).ok(t)
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))

	project := openCloud(t, name)
	public := project.named(t, networks, "public").ID
	provider := project.list(t, collection{login.Network, "subnets?network_id=" + project.named(t, networks, "provider").ID, "subnets"})[0].ID
	router := project.borrow(t, collection{login.Network, "routers", "routers"}, fields{"name": "e2e-users", "external_gateway_info": fields{"network_id": public}})
	for i, use := range []string{"home", "edge", "storage"} {
		network := project.borrow(t, networks, fields{"name": "e2e-" + use})
		subnet := project.borrow(t, subnets, fields{"name": "e2e-" + use, "network_id": network.ID, "ip_version": 4, "cidr": fmt.Sprintf("172.31.%d.0/24", i)})
		project.call(t, login.Network, http.MethodPut, "routers/"+router.ID+"/add_router_interface", fields{"subnet_id": subnet.ID}, nil)
		t.Cleanup(func() {
			project.undo(t, http.MethodPut, "routers/"+router.ID+"/remove_router_interface", fields{"subnet_id": subnet.ID})
		})
	}
	project.borrow(t, groups, fields{"name": "e2e-extra"})
	forAPI, forIngress := project.borrow(t, floatingIPs, fields{"floating_network_id": public}), project.borrow(t, floatingIPs, fields{"floating_network_id": public})

	const (
		own     = "openstack: {image: debian-12, externalNetwork: public}\n"
		vip     = "api: {loadBalancer: vip}\n"
		oneNode = "controlPlane: {count: 1, flavor: m1.medium}\n"
	)
	shapes := map[string]string{
		"amphora":  own + oneNode + "api: {loadBalancer: octavia, allowedCIDRs: [192.0.2.0/24]}",
		"vip":      own + vip + oneNode + "ingress: {}\nserviceLoadBalancer: {addressPools: [{name: main, addresses: [10.0.9.1-10.0.9.2]}]}",
		"external": own + "api: {loadBalancer: external, hostname: api.example.com}\ncontrolPlane: {count: 1, flavor: m1.medium, addresses: [10.0.0.11]}",
		"existing": "openstack: {image: debian-12, externalNetwork: public, subnets: [e2e-home]}\n" + oneNode +
			"api: {loadBalancer: vip, floatingIP: " + forAPI.FloatingIP + "}\ningress: {floatingIP: " + forIngress.FloatingIP + "}",
		"provider": "openstack: {image: debian-12, subnets: [" + provider + "]}\n" + oneNode,
		"pools": "openstack: {image: debian-12, subnets: [e2e-home]}\n" + vip + oneNode +
			"pools: [{name: edge, count: 1, flavor: m1.medium, subnet: e2e-edge, additionalNetworks: [e2e-storage], additionalSecurityGroups: [e2e-extra]}]",
		"dual": own + vip + oneNode + `network: {machines: [10.1.0.0/24, "fd00:1::/64"]}`,
		"six":  own + vip + oneNode + `network: {machines: ["fd00:6::/64"]}`,
		"zones": own + vip + "controlPlane: {count: 3, flavor: m1.medium, zones: [az1, az2, az3], serverGroupPolicy: anti-affinity}\n" +
			"pools: [{name: workers, count: 2, flavor: m1.medium, zones: [az1, az2], rootVolume: {size: 25, zones: [az2, az3]}}]",
	}
	before := inventoryByCLI(t, name)
	contains(t, before, "e2e-home", forAPI.FloatingIP)
	t.Run("shapes", func(t *testing.T) {
		for shape, spec := range shapes {
			t.Run(shape, func(t *testing.T) {
				t.Parallel()
				c := newCluster(t, "e2e-"+shape, spec)
				c.env = append(c.env, "OS_CLOUD="+name, "KUBESTEAD_SSH_KEY="+key, "HOME="+os.Getenv("HOME"))
				t.Cleanup(func() { c.run("destroy", "--yes").ok(t) })
				applied := decode[struct{ Changes []engine.Change }](t, c.run("apply", "--until", "infrastructure", "--yes", "-o", "json").ok(t))
				contains(t, fmt.Sprint(applied.Changes), "create server "+c.name+"-cp-1")
				c.run("plan", "--until", "infrastructure", "--check").expect(t, 0, "No changes.")
			})
		}
	})
	equal(t, "inventory", inventoryByCLI(t, name), before)
}

// TestServiceOnRealCloud has the real cloud controller make a real Octavia balancer, and destroys the cluster when it is dead.
func TestServiceOnRealCloud(t *testing.T) {
	member, admin := os.Getenv("KUBESTEAD_TEST_CLOUD"), os.Getenv("KUBESTEAD_TEST_ADMIN_CLOUD")
	if member == "" || admin == "" {
		t.Skip("set KUBESTEAD_TEST_CLOUD and KUBESTEAD_TEST_ADMIN_CLOUD to a cloud on this machine")
	}
	if !inSandbox(t, "--cloud", member, "--admin-cloud", admin, "--servers", "^e2e-service-") {
		return
	}
	project := openCloud(t, "")
	before := project.inventory(t)
	c := newCluster(t, "e2e-service", `
openstack: {image: debian-12, externalNetwork: public}
api: {loadBalancer: vip}
controlPlane: {count: 1, flavor: m1.xlarge}`)
	t.Cleanup(func() { c.run("destroy", "--yes").ok(t) })
	c.apply(t)
	pod := c.deployWeb(t, 1)[0]
	c.kubectl("expose", "deployment", "web", "--name", "outside", "--type", "LoadBalancer", "--port", "80", "--target-port", "8080").ok(t)
	c.kubectl("wait", "service/outside", "--for", "jsonpath={.status.loadBalancer.ingress}", "--timeout", "5m").ok(t)
	address := c.get(t, "{.status.loadBalancer.ingress[0].ip}", "service", "outside")
	contains(t, project.inventory(t), "kube_service_e2e-service-", "Floating IP for Kubernetes external service default/outside")
	fetch := func() outcome { return execute(nil, "", "curl", "-sf", "--max-time", "2", "http://"+address) }
	eventually(t, func() error { return fetch().err() })
	contains(t, fetch().ok(t), pod.name)

	project.act(t, "e2e-service-cp-1", "os-stop")
	eventually(t, func() error { return fails(onGuest("e2e-service-cp-1", "true")) })
	c.run("destroy", "--yes").ok(t)
	equal(t, "inventory", project.inventory(t), before)
}
