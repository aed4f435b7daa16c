package contract

import (
	"fmt"
	"slices"
)

// first skips the test when the list is empty.
func (a api) first(path, key string) value {
	a.t.Helper()
	items := a.get(path).is(200).list(key)
	if len(items) == 0 {
		a.t.Skipf("the cloud has nothing at %s", path)
	}
	return items[0]
}

func (c *cloud) externalNetwork() string {
	return c.neutron().first("/networks?router:external=true&shared=false", "networks").text("id")
}

func (c *cloud) image() value {
	return c.glance().first("/images?status=active&visibility=public&sort_key=size&sort_dir=asc", "images")
}

// flavor is the smallest with a disk that the image fits.
func (c *cloud) flavor() value {
	image := c.image()
	flavors := slices.DeleteFunc(c.nova("2.1").get("/flavors/detail").is(200).list("flavors"), func(f value) bool {
		return f.number("disk") < max(1, image.number("min_disk")) || f.number("ram") < image.number("min_ram")
	})
	return slices.MinFunc(flavors, func(a, b value) int { return a.number("ram") - b.number("ram") })
}

func (c *cloud) network() resource {
	return c.neutron().create("/networks", "network", `"name": %q`, newName())
}

// more is further fields, each after a comma.
func (c *cloud) subnet(network resource, cidr, more string) resource {
	return c.neutron().create("/subnets", "subnet", `"name": %q, "network_id": %q, "cidr": %q, "ip_version": 4 %s`, newName(), network.id, cidr, more)
}

func (c *cloud) slaacSubnet(network resource) resource {
	return c.neutron().create("/subnets", "subnet", `"name": %q, "network_id": %q, "cidr": "fd00:c0::/64", "ip_version": 6,
		"ipv6_ra_mode": "slaac", "ipv6_address_mode": "slaac"`, newName(), network.id)
}

// lan is a network with the subnet 10.77.0.0/24.
func (c *cloud) lan() (network, subnet resource) {
	network = c.network()
	return network, c.subnet(network, "10.77.0.0/24", "")
}

func (c *cloud) port(network resource, more string, args ...any) resource {
	c.t.Helper()
	return c.neutron().create("/ports", "port", `"name": %q, "network_id": %q %s`, newName(), network.id, fmt.Sprintf(more, args...))
}

// sweepPorts deletes, when the test ends, whatever ports are left on its own network.
func (c *cloud) sweepPorts(network resource) {
	c.t.Cleanup(func() {
		for _, id := range c.neutron().get("/ports?network_id="+network.id).column("ports", "id") {
			c.neutron().delete("/ports/" + id)
		}
	})
}

func (c *cloud) securityGroup() resource {
	return c.neutron().create("/security-groups", "security_group", `"name": %q`, newName())
}

func (c *cloud) router() resource {
	return c.neutron().create("/routers", "router", `"name": %q, "external_gateway_info": {"network_id": %q}`, newName(), c.externalNetwork())
}

func (c *cloud) addInterface(router, subnet resource) answer {
	c.t.Cleanup(func() { c.removeInterface(router, subnet) })
	return c.neutron().put(router.path+"/add_router_interface", `{"subnet_id": %q}`, subnet.id)
}

func (c *cloud) removeInterface(router, subnet resource) answer {
	return c.neutron().put(router.path+"/remove_router_interface", `{"subnet_id": %q}`, subnet.id)
}

// serverFields are the least that a server needs, but for its networks.
func (c *cloud) serverFields(name string) string {
	return fmt.Sprintf(`"name": %q, "flavorRef": %q, "imageRef": %q`, name, c.flavor().text("id"), c.image().text("id"))
}
