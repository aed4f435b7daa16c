package magnum

import (
	"strings"

	"kubestead/api"
	"kubestead/internal/formats/foreign"
)

// WorkerPool is the name of the one pool of workers.
const WorkerPool = "worker"

// importer converts a cluster with its template. Either may be absent.
type importer struct {
	root, spec        foreign.Section
	cluster, template *foreign.Value
	// labels are the maps in which a label is looked for, in turn.
	labels []*foreign.Value
}

// get returns a field, by any of its spellings, from the cluster or else from the template.
func (c *importer) get(keys ...string) *foreign.Value {
	own, inherited := c.cluster.Either(keys...), c.template.Either(keys...)
	if own.Given() || !c.template.Given() {
		inherited.IfUnread("the cluster has its own")
		return own
	}
	return inherited
}

// flag is get for a switch, which Ansible's modules spell with is_ before it.
func (c *importer) flag(key string) *foreign.Value { return c.get(key, "is_"+key) }

func (c *importer) convert() {
	c.identity()
	c.readLabels()
	c.login()
	c.machines()
	c.network()
	c.access()
	c.kubernetes()
	c.cloudProvider()
	c.spec.Proxies(c.get("http_proxy"), c.get("https_proxy"), c.get("no_proxy"))
	c.unsupported()
}

func (c *importer) identity() {
	name := c.get("name")
	if text := name.Text(); text != clusterName(text) {
		name.Change("becomes %q, since it starts the nodes' host names", clusterName(text))
	}
	c.root.Set("metadata.name", clusterName(name.Node().String()), name)
	c.root.Need("metadata.name", name, "is required: give it here, or in metadata.name with --patch")

	if id := c.cluster.Get("cluster_template_id"); c.template.Given() {
		id.Ignore("the template is the one on line %d", c.template.Node().At.Line)
	} else {
		id.Ignore("the file does not hold this template; add it as a second document")
	}
	coe := c.get("coe")
	if engine := strings.ToLower(strings.TrimSpace(coe.Text())); engine != "" && engine != "kubernetes" {
		coe.Refuse("only kubernetes can be built, not %.80q", engine)
	}
	if tls := c.flag("tls_disabled"); tls.Bool(false) {
		tls.Refuse("Kubernetes no longer serves its API without TLS; remove this")
	}
	for _, object := range []*foreign.Value{c.cluster, c.template} {
		if state := object.Get("state"); state.OneOf("present", "absent") == "absent" {
			state.Refuse("absent describes no cluster; `kubestead destroy` removes one")
		}
	}
}

func (c *importer) login() {
	const useCloudsYAML = "the login comes from clouds.yaml or an openrc file"
	if cloud := c.get("cloud"); cloud.Node().String() == "" && cloud.Given() {
		cloud.Ignore(useCloudsYAML)
	} else {
		c.spec.Copy("openstack.cloud", cloud)
	}
	c.spec.Copy("openstack.region", c.get("region_name"))
	c.ignore(useCloudsYAML, "auth", "auth_type", "validate_certs", "verify", "ca_cert", "cacert", "client_cert", "cert", "client_key", "key",
		"interface", "endpoint_type", "api_timeout")
}

func (c *importer) machines() {
	c.spec.Image(c.get("image_id"))
	flavor, masterFlavor := c.get("flavor_id"), c.get("master_flavor_id")
	if !masterFlavor.Given() && flavor.Given() && c.spec.Patched("controlPlane.flavor") == "" {
		masterFlavor.Change("left out, so the control plane has the workers' flavor")
		masterFlavor = flavor
	}
	masters, nodes := c.cluster.Get("master_count"), c.cluster.Get("node_count")
	c.pool(c.spec.Section("controlPlane", masters), masters, masterFlavor)
	workers := c.spec.Add("pools", nodes)
	workers.Set("name", WorkerPool, nodes)
	c.pool(workers, nodes, flavor)
	if !c.cluster.Given() && c.spec.Patched("controlPlane.count") == "" {
		c.template.Change("a template has no size, so the cluster has Magnum's default: 1 control plane and 1 worker; "+
			"set the count of controlPlane and of the pool %s with --patch", WorkerPool)
	}
	if kind := c.get("server_type"); kind.OneOf("vm", "bm") == "bm" {
		kind.Ignore("the flavor decides whether a server is bare metal")
	}
}

func (c *importer) pool(out foreign.Section, count, flavor *foreign.Value) {
	out.Set("count", count.Int(1), count)
	out.Copy("flavor", flavor)
	out.Copy("zones", c.label("availability_zone"))
	out.Copy("serverGroupPolicy", c.label("server_group_policies"))
	size, kind := c.label("boot_volume_size"), c.label("boot_volume_type")
	kind.IfUnread("without boot_volume_size, servers boot from their flavor's disk")
	if gib := size.Int(0); gib != 0 {
		out.Set("rootVolume.size", gib, size)
		out.Copy("rootVolume.types", kind)
	}
}

func (c *importer) network() {
	network, subnet, dns, cidr := c.get("fixed_network"), c.get("fixed_subnet"), c.get("dns_nameserver"), c.label("fixed_subnet_cidr")
	if c.spec.Copy("openstack.subnets", subnet) || network.Given() {
		c.spec.Need("openstack.subnets", subnet, "is required beside fixed_network: name the nodes' subnet here, or in openstack.subnets with --patch")
		network.Ignore("the network is that of the subnet")
		dns.Ignore("an existing subnet keeps its DNS servers")
		cidr.Ignore("an existing subnet keeps its range")
	} else {
		c.spec.Set("openstack.dnsServers", dns.Texts(), dns)
		c.ranges("network.machines", cidr, "10.0.0.0/24")
	}

	driver := c.get("network_driver")
	pods, other := c.label("flannel_network_cidr"), c.label("calico_ipv4pool")
	name := driver.OneOf("flannel", "calico", "cilium", "docker")
	if name == "calico" {
		pods, other = other, pods
	}
	if name != "flannel" {
		driver.Change("the pod network is flannel, with NetworkPolicy enforced; to install %s yourself, set network.plugin: none with --patch", name)
	}
	other.Ignore("is for another network_driver")
	c.ranges("network.pods", pods, "10.100.0.0/16")
	c.ranges("network.services", c.label("service_cluster_ip_range"), "10.254.0.0/16")
}

func (c *importer) ranges(path string, label *foreign.Value, magnumsDefault string) {
	if c.spec.Set(path, label.Texts(), label); !label.Given() {
		c.spec.Append(path, magnumsDefault, label)
	}
}

func (c *importer) access() {
	balanced, balancer := c.flag("master_lb_enabled"), api.BalancerVIP
	if balanced.Bool(false) {
		balancer = api.BalancerOctavia
	}
	c.spec.Set("api.loadBalancer", balancer, balanced)
	c.spec.Copy("api.port", c.get("apiserver_port"))
	allowed := c.label("master_lb_allowed_cidrs", "api_master_lb_allowed_cidrs")
	c.spec.Set("api.allowedCIDRs", allowed.Texts(), allowed)

	floating, access := c.flag("floating_ip_enabled"), api.AccessDirect
	if floating.Bool(true) {
		access = api.AccessFloatingIP
	}
	if c.spec.Patched("ssh.jumpHost") == "" {
		c.spec.Set("ssh.access", access, floating)
	}
	publicAPI := foreign.First(c.label("master_lb_floating_ip_enabled"), floating)
	external := c.get("external_network_id")
	switch private := !publicAPI.Bool(true); {
	case private && access == api.AccessDirect && c.get("fixed_subnet").Given():
		external.Ignore("the subnet exists, and nothing gets a floating IP")
		return
	case private:
		publicAPI.Change("the API has a floating IP, which only api.allowedCIDRs may reach")
		c.spec.Need("api.allowedCIDRs", publicAPI, "with an external network the API always has a floating IP, "+
			"so a list of who may reach it is required: give api.allowedCIDRs, with --patch")
	}
	c.spec.Copy("openstack.externalNetwork", external)
	if access == api.AccessFloatingIP && c.get("fixed_subnet").Given() && !external.Given() && c.spec.Patched("openstack.externalNetwork") == "" {
		c.spec.Set("ssh.access", api.AccessDirect, floating)
		c.spec.Need("openstack.externalNetwork", external, "is required for floating IPs; or set floating_ip_enabled: false")
	}
}

func (c *importer) ignore(reason string, keys ...string) {
	c.cluster.IgnoreEach(reason, keys...)
	c.template.IgnoreEach(reason, keys...)
}

func (c *importer) unsupported() {
	c.ignore("Nova's key pairs are not used: your own key is authorised, or those in ssh.authorizedKeys", "keypair", "keypair_id")
	c.ignore(oneDisk, "docker_volume_size", "docker_storage_driver")
	c.ignore("registries are always verified; give this one's CA in registries, with --patch", "insecure_registry")
	c.ignore("no registry is installed", "registry_enabled", "is_registry_enabled")
	c.ignore("is about the record in Magnum, not the cluster", "public", "is_public", "hidden", "is_hidden", "tags", "driver", "cluster_distro",
		"uuid", "id", "links", "created_at", "updated_at", "project_id", "user_id", "create_timeout", "discovery_url", "wait", "timeout")
	c.ignore("describes the running cluster, and a new one is built", "status", "status_reason", "health_status", "api_address",
		"master_addresses", "node_addresses", "coe_version", "stack_id", "faults")
}
