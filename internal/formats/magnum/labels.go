package magnum

import (
	"strconv"
	"strings"

	"kubestead/api"
	"kubestead/internal/formats/foreign"
	"kubestead/internal/versions"
	"kubestead/internal/yamldoc"
)

const oneDisk = "a node has one disk, for the system, containerd and etcd; the label boot_volume_size sets its size"

// readLabels follows Magnum: a cluster's labels replace its template's, unless it asks for a merge.
func (c *importer) readLabels() {
	own, inherited := c.cluster.Get("labels"), c.template.Get("labels")
	if merge := c.cluster.Get("merge_labels").Bool(false); own.Given() && !merge {
		inherited.Ignore("the cluster has labels of its own, and no merge_labels")
		c.labels = []*foreign.Value{asMap(own)}
		return
	}
	c.labels = []*foreign.Value{asMap(own), asMap(inherited)}
	c.labels[1].IfUnread("the cluster has its own")
}

// asMap expands labels that are one text.
func asMap(labels *foreign.Value) *foreign.Value {
	if labels.Node().String() == "" {
		return labels
	}
	if len(labels.Texts()) == 0 { // It is blank, or has been refused as a placeholder.
		return labels.Expand(&yamldoc.Node{Kind: yamldoc.Map})
	}
	tree, err := SplitLabels(labels.Node())
	if err != nil {
		labels.Refuse("%v", err)
		return labels
	}
	return labels.Expand(tree)
}

func (c *importer) label(keys ...string) *foreign.Value {
	found := make([]*foreign.Value, len(c.labels))
	for i, labels := range c.labels {
		found[i] = labels.Either(keys...)
	}
	return foreign.First(found...)
}

func (c *importer) ignoreLabels(reason string, keys ...string) {
	for _, labels := range c.labels {
		labels.IgnoreEach(reason, keys...)
	}
}

func (c *importer) kubernetes() {
	tag := c.label("kube_tag")
	version, suffix, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(tag.Text()), "v"), "-")
	if _, err := versions.For(version); err == nil {
		if c.spec.Set("kubernetes.version", version, tag); suffix != "" {
			tag.Change("upstream's %s is installed, not a vendor's build", version)
		}
	} else if tag.Given() {
		tag.Change("%.200v. Unless --patch sets kubernetes.version, the default is installed", err)
	}
	sans := c.label("api_server_cert_sans")
	c.spec.Set("kubernetes.apiServer.extraSANs", sans.Texts(), sans)
	for _, pair := range [][2]string{
		{"issuerURL", "oidc_issuer_url"}, {"clientID", "oidc_client_id"}, {"usernameClaim", "oidc_username_claim"},
		{"usernamePrefix", "oidc_username_prefix"}, {"groupsClaim", "oidc_groups_claim"}, {"groupsPrefix", "oidc_groups_prefix"},
	} {
		c.spec.Copy("kubernetes.apiServer.oidc."+pair[0], c.label(pair[1]))
	}
	if controller := c.label("ingress_controller"); controller.Given() {
		c.spec.Set("ingress.controller", api.IngressTraefik, controller)
		if controller.Text() != string(api.IngressTraefik) {
			controller.Change("the ingress controller is Traefik")
		}
	}
	c.ignoreLabels(oneDisk, "docker_volume_size", "docker_volume_type", "etcd_volume_size", "etcd_volume_type")
	c.ignoreLabels("flags differ between releases, so none is carried over; see extraArgs under kubernetes", "kubelet_options", "kubeapi_options")
	c.ignoreLabels("the images differ from Magnum's; see artifacts.imageRepository", "container_infra_prefix")
	c.ignoreLabels("the cluster changes only when apply runs", "auto_scaling_enabled", "auto_healing_enabled", "min_node_count", "max_node_count")
	c.ignoreLabels("each component's version follows from that of Kubernetes", "cloud_provider_tag", "cinder_csi_plugin_tag", "calico_tag",
		"flannel_tag", "etcd_tag", "coredns_tag", "containerd_version")
}

func (c *importer) cloudProvider() {
	enabled, driver, csi := c.label("cloud_provider_enabled"), c.get("volume_driver"), c.label("cinder_csi_enabled")
	if !enabled.Bool(true) {
		c.spec.Set("cloudProvider", api.ProviderNone, enabled)
		driver.Ignore("cloud_provider_enabled is false")
		c.ignoreLabels("cloud_provider_enabled is false", "octavia_provider", "octavia_lb_algorithm", "octavia_lb_healthcheck", "cinder_csi_enabled")
		return
	}
	c.spec.Set("cloudProvider", api.ProviderOpenStack, enabled)
	if driver.OneOf("cinder", "rexray") != "cinder" {
		driver.Change("volumes come from Cinder's own driver")
	}
	if !csi.Bool(true) {
		csi.Ignore("Cinder's driver comes with the cloud controller")
	}

	provider, method, monitor := c.label("octavia_provider"), c.label("octavia_lb_algorithm"), c.label("octavia_lb_healthcheck")
	set := func(key, value string, from *foreign.Value) {
		if value != "" {
			c.spec.SetKey("openstack.cloudConfig.LoadBalancer", key, value, from)
		}
	}
	set("lb-provider", provider.Text(), provider)
	set("lb-method", method.Text(), method)
	if monitor.Given() {
		set("create-monitor", strconv.FormatBool(monitor.Bool(true)), monitor)
	}
}
