package cloudsim_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"kubestead/sandbox/cloudsim"
)

const balancers = "/load-balancer/v2/lbaas/loadbalancers"

func TestTimeline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := login(t, cloudsim.New(cloudsim.Options{
			TokenLifetime: time.Minute,
			Latency:       cloudsim.Latency{ServerPlace: 2 * time.Second, ServerBoot: 5 * time.Second, Port: 3 * time.Second},
		}), "sandbox")
		server := c.server("a", noNetworks)
		c.want(200, "GET "+server).has("server.status", "BUILD").has("server.hostId", "")

		network, _ := c.subnet("10.0.0.0/24")
		c.port(network) // This takes the server past its placement.
		c.want(200, "GET "+server).has("server.status", "BUILD").has("server.OS-EXT-AZ:availability_zone", "az1")

		// Looking late changes nothing about when it happened.
		time.Sleep(30 * time.Second)
		c.want(200, "GET "+server).has("server.status", "ACTIVE").has("server.updated", "2000-01-01T00:00:07Z")
		time.Sleep(30 * time.Second)
		c.want(401, "GET "+server)
	})
}

func TestDeletingCancelsTheBuild(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := login(t, cloudsim.New(cloudsim.Options{Latency: cloudsim.Latency{ServerPlace: time.Second}}), "sandbox")
		network, _ := c.subnet("10.0.0.0/24")
		c.want(204, "DELETE "+c.server("a", `"networks": [{"uuid": "`+network+`"}]`))
		time.Sleep(time.Minute)
		c.want(200, "GET /network/v2.0/ports").has("ports.#", "0")
		c.want(200, "GET /compute/v2.1/limits").has("limits.absolute.totalCoresUsed", "0")
	})
}

func TestSoftDelete(t *testing.T) {
	c := login(t, cloudsim.New(cloudsim.Options{SoftDelete: true}), "sandbox")
	network, _ := c.subnet("10.0.0.0/24")
	server := c.server("a", `"networks": [{"uuid": "`+network+`"}]`)
	c.want(204, "DELETE "+server)
	c.want(200, "GET "+server).has("server.status", "SOFT_DELETED")
	c.want(200, "GET /compute/v2.1/servers").has("servers.#", "0")
	c.want(409, "DELETE "+networks+"/"+network)
	c.want(202, "POST "+server+"/action", `{"forceDelete": null}`)
	c.want(404, "GET "+server)
	c.want(204, "DELETE "+networks+"/"+network)
}

func TestPageSize(t *testing.T) {
	c := login(t, cloudsim.New(cloudsim.Options{PageSize: 2}), "sandbox")
	var sizes []string
	for next := "/compute/v2.1/flavors?limit=100"; next != "<nil>"; {
		page := c.want(200, "GET "+next)
		sizes, next = append(sizes, page.text("flavors.#")), page.text("flavors_links.0.href")
	}
	if got := strings.Join(sizes, " "); got != "2 2 1" {
		t.Errorf("pages of %s", got)
	}
}

func TestALesserCloud(t *testing.T) {
	c := login(t, cloudsim.New(cloudsim.Options{NoOctavia: true, NoCinder: true, MaxNovaMicroversion: 60}), "sandbox")
	c.want(200, "GET /identity/v3/auth/catalog").has("catalog.#", "8")
	c.want(404, "GET "+balancers)
	c.want(200, "GET /compute/v2.1").has("version.version", "2.60")
	c.want(406, "GET /compute/v2.1/flavors")

	c = login(t, cloudsim.New(cloudsim.Options{OctaviaProviders: []string{"ovn"}}), "sandbox")
	_, subnet := c.subnet("10.0.0.0/24")
	c.want(400, "POST "+balancers, `{"loadbalancer": {"provider": "amphora", "vip_subnet_id": %q}}`, subnet)
	c.want(201, "POST "+balancers, `{"loadbalancer": {"vip_subnet_id": %q}}`, subnet).has("loadbalancer.provider", "ovn")
}
