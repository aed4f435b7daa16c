package ztp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kubestead/internal/yamldoc"
)

// The type of a ClusterInstance.
const (
	InstanceGroup = "siteconfig.open-cluster-management.io"
	InstanceKind  = "ClusterInstance"
)

// IsInstance reports whether a document is a ClusterInstance.
func IsInstance(document *yamldoc.Node) bool { return document.Get("kind").String() == InstanceKind }

// The templates that the hub's operator brings, as NAMESPACE/NAME.
const (
	DefaultClusterTemplates = "open-cluster-management/ai-cluster-templates-v1"
	DefaultNodeTemplates    = "open-cluster-management/ai-node-templates-v1"
)

// TemplateRefs name the ConfigMaps from which the hub renders a ClusterInstance, each as NAMESPACE/NAME.
type TemplateRefs struct{ Cluster, Node []string }

// Validate checks the form of each name.
func (t TemplateRefs) Validate() error {
	if len(t.Cluster) == 0 || len(t.Node) == 0 {
		return errors.New("a ClusterInstance needs templates for the cluster and for its nodes")
	}
	for _, both := range slices.Concat(t.Cluster, t.Node) {
		if namespace, name, _ := strings.Cut(both, "/"); isNamespace(namespace) != "" || isResourceName(name) != "" {
			return fmt.Errorf("%q does not name templates as NAMESPACE/NAME", both)
		}
	}
	return nil
}

// Convert turns each cluster of SiteConfig files into a ClusterInstance. Before it come the resources that the hub no
// longer makes, and that a GitOps tool would otherwise delete: the namespace, BIOS settings and the ConfigMaps.
func Convert(files []string, o Options, templates TemplateRefs) (Output, Findings) {
	s := newSession(o)
	s.unusable = Warning
	return s.run(files, func(j *job) []object {
		j.render()
		j.noteLosses()
		var resources []object
		hasManifests := j.awaitsManifests()
		for _, resource := range j.resources {
			switch kind := resource["kind"]; {
			case kind == kindConfigMap && get[string](resource, "metadata", "annotations", waveKey) == manifestsWave:
				// Where they could not all be read, the hub must wait for them and not install with a part.
				if len(get[object](resource, "data")) > 0 && !j.incomplete {
					resources, hasManifests = append(resources, resource), true
				}
			case kind == kindNamespace, kind == kindConfigMap, kind == kindFirmware && len(get[object](resource, "spec", "settings")) > 0:
				resources = append(resources, resource)
			}
		}
		for _, resource := range resources {
			// The ClusterInstance is in wave 0, and the hub refuses it without its ConfigMap.
			delete(mapAt(resource, "metadata", "annotations"), waveKey)
		}
		return append(resources, j.instance(templates, hasManifests))
	})
}

// awaitsManifests reports whether the ClusterInstance must name a ConfigMap that cannot be written, and warns of it.
func (j *job) awaitsManifests() bool {
	if !j.incomplete || slices.Contains(j.cluster.CrSuppression, kindConfigMap) {
		return false
	}
	j.warn(j.cluster.place.field("extraManifests"), "not all manifests could be read, so their ConfigMap is not written; the hub waits until you make %q", j.cluster.ClusterName)
	return true
}

func (j *job) instance(templates TemplateRefs, hasManifests bool) object {
	c, site := j.cluster, j.site.Spec
	spec := object{
		"clusterName":            c.ClusterName,
		"baseDomain":             site.BaseDomain,
		"pullSecretRef":          named(site.PullSecretRef.Name),
		"clusterImageSetNameRef": c.ClusterImageSetNameRef,
		"sshPublicKey":           site.SshPublicKey,
		"clusterType":            "HighlyAvailable",
		"holdInstallation":       c.HoldInstallation,
		"networkType":            c.networkPlugin,
		"clusterNetwork":         c.ClusterNetwork,
		"machineNetwork":         c.MachineNetwork,
		"additionalNTPSources":   c.AdditionalNTPSources,
		"proxy":                  c.Proxy,
		"cpuPartitioningMode":    c.CPUPartitioning,
		"ignitionConfigOverride": c.IgnitionConfigOverride,
		"templateRefs":           templateRefs(templates.Cluster),
	}
	overrides, _ := j.parseOverrides(c.place.field("installConfigOverrides"))
	spec["installConfigOverrides"] = overrides.text
	if c.isSingleNode() {
		spec["clusterType"] = "SNO"
	}
	var services, nodes []object
	for _, cidr := range c.ServiceNetwork {
		services = append(services, object{"cidr": cidr})
	}
	for i := range c.Nodes {
		nodes = append(nodes, scope{j, &c.Nodes[i]}.instanceNode(templates))
	}
	spec["serviceNetwork"], spec["nodes"] = services, nodes
	if len(c.ClusterLabels) > 0 {
		spec["extraLabels"] = given(object{kindManaged: c.ClusterLabels})
	}
	if c.DiskEncryption.isOn() {
		spec["diskEncryption"] = given(object{"type": c.DiskEncryption.Type, "tang": c.DiskEncryption.Tang})
	}
	if spec["extraManifestsRefs"] = c.ManifestsConfigMapRefs; !hasManifests {
		spec["extraManifestsRefs"] = c.ManifestsConfigMapRefs[1:]
	}
	j.convertNetworking(spec)
	scope{job: j}.convertExtras(spec, c.CrSuppression)

	metadata := object{"name": c.ClusterName, "namespace": c.ClusterName}
	for _, key := range []string{"labels", "annotations"} {
		if entries := get[object](j.site.Metadata, key); len(entries) > 0 {
			metadata[key] = asTexts(entries)
		}
	}
	return object{"apiVersion": InstanceGroup + "/v1alpha1", "kind": InstanceKind, "metadata": metadata, "spec": given(spec)}
}

func templateRefs(names []string) []object {
	refs := make([]object, len(names))
	for i, both := range names {
		namespace, name, _ := strings.Cut(both, "/")
		refs[i] = object{"namespace": namespace, "name": name}
	}
	return refs
}

func (j *job) convertNetworking(spec object) {
	c, i := j.cluster, j.installSpec()
	spec["platformType"] = i.platform()
	if i.wantsOwnBalancer() {
		spec["platformType"] = cmp.Or(i.platform(), "None")
		at := i.source("installConfigOverrides", "networking", userManagedKey)
		if spec["platformType"] == "VSphere" {
			j.warn(at, "a ClusterInstance has no field for user-managed networking on VSphere; set it in a template of your own")
		} else {
			j.note(at, "user-managed networking becomes platformType: %s, which implies it", spec["platformType"])
		}
		return
	}
	// What the hub was given counts, since a template may have its own.
	if i.spec == nil {
		i.spec = get[object](scope{job: j}.install(), "spec")
	}
	if !c.isSingleNode() {
		spec["apiVIPs"], _ = i.vips("apiVIP")
		spec["ingressVIPs"], _ = i.vips("ingressVIP")
	}
}

// convertExtras carries over annotations and suppression, for the kinds that they had an effect on.
func (s scope) convertExtras(spec object, suppression []string) {
	annotations := object{}
	var suppressed []string
	for _, kind := range kindNames(s.node != nil) {
		if kind == kindNamespace || kind == kindConfigMap || kind == kindFirmware {
			continue // These are written beside the ClusterInstance.
		}
		if annotations[kind] = s.addedAnnotations(kind); slices.Contains(suppression, kind) {
			suppressed = append(suppressed, kind)
		}
	}
	if spec["suppressedManifests"] = suppressed; len(given(annotations)) > 0 {
		spec["extraAnnotations"] = annotations
	}
}

func (s scope) instanceNode(templates TemplateRefs) object {
	n := s.node
	spec := object{
		"hostName":               n.HostName,
		"role":                   n.Role,
		"bmcAddress":             n.BmcAddress,
		"bmcCredentialsName":     n.BmcCredentialsName,
		"bootMACAddress":         n.BootMACAddress,
		"bootMode":               n.BootMode,
		"automatedCleaningMode":  n.AutomatedCleaningMode,
		"rootDeviceHints":        n.RootDeviceHints,
		"nodeNetwork":            n.NodeNetwork,
		"nodeLabels":             n.NodeLabels,
		"installerArgs":          n.InstallerArgs,
		"ignitionConfigOverride": n.IgnitionConfigOverride,
		"templateRefs":           templateRefs(templates.Node),
	}
	if n.Role != Master && n.Role != "arbiter" {
		spec["role"] = Worker
	}
	if n.IronicInspect == "disabled" {
		spec["ironicInspect"] = n.IronicInspect
	}
	for _, key := range []string{"bmcAddress", "bmcCredentialsName", "bootMACAddress"} {
		if at := n.place.field(key); !at.isGiven() {
			s.warn(at, "is missing, and a ClusterInstance requires it")
		}
	}
	s.convertExtras(spec, n.CrSuppression)
	return given(spec)
}

// noteLosses says what became of each field that a ClusterInstance does not have.
func (j *job) noteLosses() {
	const (
		dropped    = "has no equivalent in a ClusterInstance, and is left out"
		inManifest = "has no equivalent in a ClusterInstance; it lasts only as far as it went into the manifests' ConfigMap"
		gathered   = "has no equivalent in a ClusterInstance; the manifests as they are today go into a ConfigMap, named in extraManifestsRefs"
	)
	lose := func(at *place, what string) {
		if at.isGiven() {
			j.note(at, "%s", what)
		}
	}
	levels := []*place{j.site.Spec.place, j.cluster.place}
	lose(j.site.Spec.place.field("sshPrivateKeySecretRef"), dropped)
	c := j.cluster.place
	for _, key := range []string{"extraManifests", "extraManifestPath", "mergeDefaultMachineConfigs"} {
		lose(c.field(key), gathered)
	}
	lose(c.field("diskEncryption", "tpm2"), inManifest)
	if lose(c.field("siteConfigMap"), "has no equivalent in a ClusterInstance; if it gave a ConfigMap, that is written beside it"); j.cluster.DiskEncryption.isOn() {
		lose(c.field("diskEncryption"), "is carried over, but the hub's own templates ignore it; only the manifests' ConfigMap can encrypt the disks")
	}
	for i := range j.cluster.Nodes {
		n := j.cluster.Nodes[i].place
		levels = append(levels, n)
		lose(n.field("cpuset"), inManifest)
		lose(n.field("diskPartition"), inManifest)
		lose(n.field("userData"), dropped)
	}
	for _, l := range levels {
		lose(l.field("biosConfigRef"), "has no equivalent in a ClusterInstance; the settings are written beside it, as HostFirmwareSettings")
		for _, entry := range l.field("crTemplates").children() {
			lose(entry, "has no equivalent in a ClusterInstance; rewrite it as a Go template in a ConfigMap, and name that in templateRefs")
		}
	}
}
