package ansible

import (
	"context"

	"kubestead/api"
	"kubestead/internal/magnum"
)

// toggle is a switch that has its alias without the is_.
func toggle(alias, key string) parameter {
	return parameter{name: "is_" + alias, aliases: []string{alias}, key: key, read: boolean}
}

func templateModule() *module {
	return &module{logLevel: "INFO", defaultInterface: "public", run: runTemplate, parameters: withCommon([]parameter{
		{name: "coe", key: "coe"},
		{name: "image_id", key: "imageID"},
		{name: "flavor_id", key: "flavorID"},
		{name: "master_flavor_id", key: "masterFlavorID"},
		{name: "keypair_id", key: "keypairID"},
		{name: "external_network_id", key: "externalNetworkID"},
		{name: "fixed_network", key: "fixedNetwork"},
		{name: "fixed_subnet", key: "fixedSubnet"},
		{name: "dns_nameserver", key: "dnsNameserver"},
		{name: "network_driver", key: "networkDriver"},
		{name: "volume_driver", key: "volumeDriver"},
		{name: "docker_storage_driver", key: "dockerStorageDriver"},
		{name: "docker_volume_size", key: "dockerVolumeSize"},
		{name: "server_type", key: "serverType"},
		{name: "http_proxy", key: "httpProxy"},
		{name: "https_proxy", key: "httpsProxy"},
		{name: "no_proxy", key: "noProxy"},
		{name: "insecure_registry", key: "insecureRegistry"},
		{name: "labels", key: "labels", read: labels},
		toggle("floating_ip_enabled", "isFloatingIPEnabled"),
		toggle("master_lb_enabled", "isMasterLBEnabled"),
		toggle("public", "isPublic"),
		toggle("registry_enabled", "isRegistryEnabled"),
		toggle("tls_disabled", "isTLSDisabled"),
	}...)}
}

func runTemplate(ctx context.Context, t *task) error {
	r := &api.MagnumTemplate{APIVersion: api.Version, Kind: api.KindMagnumTemplate, Metadata: api.ManagedMetadata{Name: t.Name}}
	o, err := t.reconcileResource[*magnum.Template](ctx, r, &r.Spec)
	if err == nil {
		t.report("cluster_template", o, func(template *magnum.Template) map[string]any {
			return inSDKNames(template.WithoutSecrets(), "project_id")
		})
	}
	return err
}

func magnumClusterModule() *module {
	return &module{logLevel: "INFO", defaultInterface: "public", run: runMagnumCluster, parameters: withCommon([]parameter{
		{name: "cluster_template_id", key: "clusterTemplateID"},
		{name: "master_count", key: "masterCount"},
		{name: "node_count", key: "nodeCount"},
		{name: "flavor_id", key: "flavorID"},
		{name: "master_flavor_id", key: "masterFlavorID"},
		{name: "keypair", key: "keypair"},
		{name: "discovery_url", key: "discoveryURL"},
		{name: "labels", key: "labels", read: labels},
		toggle("floating_ip_enabled", "isFloatingIPEnabled"),
	}...)}
}

func runMagnumCluster(ctx context.Context, t *task) error {
	r := &api.MagnumCluster{APIVersion: api.Version, Kind: api.KindMagnumCluster, Metadata: api.ManagedMetadata{Name: t.Name}}
	o, err := t.reconcileResource[*magnum.Cluster](ctx, r, &r.Spec)
	if err == nil {
		t.report("cluster", o, func(k *magnum.Cluster) map[string]any { return inSDKNames(k.WithoutSecrets(), "faults") })
	}
	return err
}

// report puts a template or a cluster into the result and the diff.
func (t *task) report[T any](key string, o outcome[*T], view func(*T) map[string]any) {
	if o.final != nil {
		t.result[key] = view(o.final)
	}
	side := func(object *T) map[string]any {
		if object == nil {
			return map[string]any{}
		}
		return compact(view(object))
	}
	t.showDiff(side(o.before), side(o.planned))
}

// inSDKNames writes an object as openstacksdk does, less one key.
func inSDKNames(object any, without string) map[string]any {
	fields := asMap(object)
	delete(fields, without)
	for _, name := range []string{"floating_ip_enabled", "master_lb_enabled", "public", "registry_enabled", "tls_disabled", "hidden"} {
		if value, found := fields[name]; found {
			fields["is_"+name] = value
			delete(fields, name)
		}
	}
	if fields["uuid"] == "" { // Check mode has made none.
		fields["uuid"] = nil
	}
	fields["id"] = fields["uuid"]
	return fields
}
