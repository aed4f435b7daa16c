package ztp

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// job is the rendering of one cluster.
type job struct {
	*session
	site    *siteConfig
	cluster *cluster

	manifests map[string]*manifest
	// incomplete says that a directory or a file of manifests was missing or faulty, which has been reported.
	incomplete bool
	resources  []object
	// placeholders are the fields that templates have asked for, by their Go names.
	placeholders map[string]bool
	// installTemplate is the template that the AgentClusterInstall came from, if any.
	installTemplate *place
	// texts are all those in resources. It is filled when first needed.
	texts map[string]bool
}

func (s *session) newJob(site *siteConfig, c *cluster) *job {
	return &job{session: s, site: site, cluster: c, placeholders: map[string]bool{}}
}

// scope is a cluster, or one of its nodes.
type scope struct {
	*job
	node *node
}

// levels lists those that have a say, the nearest first.
func (s scope) levels() []*level {
	if s.node == nil {
		return []*level{&s.cluster.level, &s.site.Spec.level}
	}
	return []*level{&s.node.level, &s.cluster.level, &s.site.Spec.level}
}

// templateFor returns the nearest entry of crTemplates for a kind, or nil.
func (s scope) templateFor(kind string) *place {
	for _, l := range s.levels() {
		if _, ok := l.CrTemplates[kind]; ok {
			return l.place.field("crTemplates", kind)
		}
	}
	return nil
}

func (s scope) addedAnnotations(kind string) map[string]string {
	for _, l := range s.levels() {
		if added, ok := l.CrAnnotations.Add[kind]; ok {
			return added
		}
	}
	return nil
}

func (s scope) suppresses(kind string) bool {
	if s.node == nil {
		return slices.Contains(s.cluster.CrSuppression, kind)
	}
	return slices.Contains(s.node.CrSuppression, kind)
}

func (j *job) buildResources() {
	for _, k := range j.kinds {
		if !k.perNode {
			scope{job: j}.add(k)
			continue
		}
		for i := range j.cluster.Nodes {
			scope{j, &j.cluster.Nodes[i]}.add(k)
		}
	}
}

func (s scope) add(k kind) {
	if s.suppresses(k.name) {
		return
	}
	resource := s.builtIn(k)
	if resource == nil {
		return
	}
	if entry := s.templateFor(k.name); entry != nil {
		resource = s.fromTemplate(k, entry, resource)
	}
	annotations := mapAt(resource, "metadata", "annotations")
	for key, value := range s.addedAnnotations(k.name) {
		if _, taken := annotations[key]; !taken {
			annotations[key] = value
		}
	}
	annotations[generatedKey] = "{}"
	if k.finish == nil || k.finish(s, resource) {
		s.resources = append(s.resources, resource)
	}
}

func (s scope) builtIn(k kind) object {
	resource := k.build(s)
	if resource == nil {
		return nil
	}
	resource["apiVersion"], resource["kind"] = k.apiVersion, k.name
	metadata := mapAt(resource, "metadata")
	mapAt(metadata, "annotations")[waveKey] = k.wave
	if metadata["name"] != nil {
		return resource
	}
	if metadata["name"] = s.cluster.ClusterName; k.perNode {
		metadata["name"] = s.node.HostName
	}
	if !k.global {
		metadata["namespace"] = s.cluster.ClusterName
	}
	return resource
}

// find returns the first resource of a kind, or nil.
func (j *job) find(kind string) object {
	for _, resource := range j.resources {
		if resource["kind"] == kind {
			return resource
		}
	}
	return nil
}

func (s scope) finishInstall(install object) bool {
	c := s.cluster
	if s.site.APIVersion == v1 && c.isAccelerated() {
		spec := mapAt(install, "spec")
		delete(spec, "manifestsConfigMapRef")
		spec["manifestsConfigMapRefs"] = dataOf(reflect.ValueOf(c.ManifestsConfigMapRefs))
	}
	if slices.ContainsFunc(c.Nodes, func(n node) bool { return n.Cpuset != "" }) {
		deprecate(install, "cpuset", "cpuPartitioningMode")
	}
	if c.userManaged != nil {
		networking := mapAt(install, "spec", "networking")
		if templated, ok := networking[userManagedKey].(bool); ok && templated != *c.userManaged {
			s.fail(c.place.field("installConfigOverrides"), "sets user-managed networking to %t, and the template %s to %t; keep one",
				*c.userManaged, s.installTemplate.at.File, templated)
		}
		networking[userManagedKey] = *c.userManaged
	}
	return true
}

// deprecate writes the generator's own wording, so that a hub sees no change.
func deprecate(resource object, field, successor string) {
	mapAt(resource, "metadata", "annotations")[deprecatedKey+field] =
		fmt.Sprintf("%s will be deprecated after OCP 4.15, please use %s for OCP versions >= 4.14", field, successor)
}

// finishNMState drops an empty one, which would stall the discovery image.
func (s scope) finishNMState(object) bool {
	network := s.node.NodeNetwork
	return len(network.Config) > 0 || len(network.Interfaces) > 0 || s.templateFor(kindNMState) != nil
}

func (s scope) finishHost(host object) bool {
	annotations := mapAt(host, "metadata", "annotations")
	if annotations[inspectKey] != "disabled" {
		delete(annotations, inspectKey)
	}
	if labels, ok := annotations[nodeLabelKey].(object); ok {
		delete(annotations, nodeLabelKey)
		for key, value := range labels {
			annotations[nodeLabelKey+"."+key] = value
		}
	}
	return true
}

func (s scope) finishFirmware(firmware object) bool {
	for _, l := range s.levels() {
		if l.BiosConfigRef.FilePath != "" {
			firmware["spec"] = object{"settings": s.biosSettings(l.place.field("biosConfigRef", "filePath"))}
			return true
		}
	}
	if entry := s.templateFor(kindFirmware); entry != nil {
		s.warn(entry, "this template is dropped for each node that has no biosConfigRef")
	}
	return false
}

func (s *session) biosSettings(entry *place) any {
	var settings map[string]string
	if file := s.soleDocument(entry); file != nil {
		s.decode(file, reflect.ValueOf(&settings).Elem())
	}
	return dataOf(reflect.ValueOf(settings))
}

// mostInConfigMap is the API server's limit.
const mostInConfigMap = 1 << 20

func (s scope) finishManifests(configMap object) bool {
	data, size := make(object, len(s.manifests)), 0
	for name, m := range s.manifests {
		data[name], size = m, size+len(m.text)
	}
	if size > mostInConfigMap {
		s.fail(s.cluster.place.field("extraManifests"), "the manifests have %d bytes, and a ConfigMap holds at most %d", size, mostInConfigMap)
	}
	maps.Copy(data, get[object](configMap, "data"))
	configMap["data"] = data
	return s.finishConfigMap(configMap)
}

func (s scope) finishConfigMap(configMap object) bool {
	if s.cluster.ExtraManifestPath != "" {
		deprecate(configMap, "extraManifestPath", "ExtraManifests.SearchPaths")
	}
	return true
}

func (s scope) finishManagedCluster(managed object) bool {
	labels := mapAt(managed, "metadata", "labels")
	for _, key := range []string{"vendor", "cloud"} {
		if _, ok := labels[key]; !ok {
			labels[key] = "auto-detect"
		}
	}
	return true
}
