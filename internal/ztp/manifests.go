package ztp

import (
	"maps"
	"slices"
	"strings"
)

// The fields that take effect only through a manifest, by their Go names.
const (
	fieldEncryption = "DiskEncryption"
	fieldPartition  = "DiskPartition"
	fieldCpuset     = "Cpuset"
)

// gathering is a cluster's manifests while they are collected.
type gathering struct {
	*job
	// mergeable are the names of those that mergeDefaultMachineConfigs may fold.
	mergeable map[string]bool
	// fields lists, by a manifest's name, the fields that it puts into effect.
	fields map[string][]string
}

// gatherManifests fills j.manifests.
func (j *job) gatherManifests() *gathering {
	g := &gathering{job: j, mergeable: map[string]bool{}, fields: map[string][]string{}}
	j.manifests = map[string]*manifest{}
	c := j.cluster
	own := c.place.field("extraManifestPath")
	if c.ExtraManifests.SearchPaths != nil {
		for _, entry := range c.place.field("extraManifests", "searchPaths").items() {
			g.addDirectory(entry, entry.text())
		}
		if c.ExtraManifestPath != "" {
			j.warn(own, "is ignored beside extraManifests.searchPaths; list the directory there")
		}
	} else {
		g.addBuiltIn()
		if c.ExtraManifestPath != "" {
			g.addOwn(own)
		}
	}
	g.filter()
	if c.MergeDefaultMachineConfigs {
		g.merge()
	}
	return g
}

// lacking is the severity of what follows from a manifest that is not there.
func (j *job) lacking() Severity {
	if j.NoBuiltinManifests || slices.Contains(j.cluster.CrSuppression, kindConfigMap) && !j.ExtraManifestOnly {
		return Warning
	}
	return j.unusable
}

func (g *gathering) addBuiltIn() {
	if dir := g.builtInDir(); dir != "" {
		g.addDirectory(g.cluster.place, dir)
	} else if !g.NoBuiltinManifests {
		g.say(g.lacking(), g.cluster.place, "has no extraManifests.searchPaths, and the built-in manifests are not in %s; "+
			"name their directory with -manifestPath, or do without them with --no-builtin-manifests", strings.Join(g.builtInCandidates(), " or "))
	}
}

func (g *gathering) usable(entry *place, path string, err error) bool {
	if err != nil {
		g.incomplete = true
		g.cannotUse(entry, path, err)
	}
	return err == nil
}

func (g *gathering) put(name string, m *manifest, mergeable bool, fields ...string) {
	if m != nil {
		g.manifests[name], g.mergeable[name], g.fields[name] = m, mergeable, fields
	}
}

func (g *gathering) addDirectory(entry *place, path string) {
	d, err := g.library.directory(path, true)
	if !g.usable(entry, path, err) {
		return
	}
	if len(d.files) == 0 && !d.hasWorkload {
		g.warn(entry, "%.200q has no manifests; its subdirectories are not searched", path)
	}
	roles := map[string]bool{}
	for i := range g.cluster.Nodes {
		roles[g.cluster.Nodes[i].Role] = true
	}
	for _, f := range d.files {
		if !g.usable(entry, f.path, f.err) || f.template == nil {
			g.put(f.name, f.manifest, true)
			continue
		}
		fields := slices.DeleteFunc([]string{fieldEncryption, fieldPartition, fieldCpuset}, func(field string) bool {
			return !strings.Contains(f.source, "."+field)
		})
		for _, role := range slices.Sorted(maps.Keys(roles)) {
			if m, err := g.library.execute(f, role, g.cluster); g.usable(entry, f.path, err) {
				g.put(role+"-"+strings.TrimSuffix(f.name, templateSuffix), m, false, fields...)
			}
		}
	}
	for i := range g.cluster.Nodes {
		if n := &g.cluster.Nodes[i]; n.Cpuset != "" && d.hasWorkload && g.cluster.isSingleNode() {
			if m, err := g.library.workload(d, n.Role, n.Cpuset); g.usable(entry, path, err) {
				g.put("03-"+n.Role+"-workload-partitioning.yaml", m, false, fieldCpuset)
			}
		}
	}
}

func (g *gathering) addOwn(entry *place) {
	d, err := g.library.directory(entry.text(), false)
	if !g.usable(entry, entry.text(), err) {
		return
	}
	for _, f := range d.files {
		if g.manifests[f.name] != nil {
			g.say(g.unusable, entry, "%s is the name of a built-in manifest; rename the file, or use extraManifests.searchPaths to replace it", f.name)
		} else if g.usable(entry, f.path, f.err) {
			g.put(f.name, f.manifest, false)
		}
	}
}

func (g *gathering) filter() {
	at := g.cluster.place.field("extraManifests", "filter")
	usual, exceptions := "include", "exclude"
	switch mode := g.cluster.ExtraManifests.Filter.InclusionDefault; strings.ToLower(mode) {
	case "", "include":
	case "exclude":
		usual, exceptions = exceptions, usual
	default:
		g.fail(at.field("inclusionDefault"), "must be include or exclude, not %.80q", mode)
		return
	}
	if list := at.field(usual); len(list.node.Elements()) > 0 {
		g.fail(list, "must be empty while inclusionDefault is %s; only %s may be filled", usual, exceptions)
	}
	severity := g.unusable
	if g.cluster.ExtraManifests.SearchPaths == nil && g.builtInDir() == "" {
		severity = g.lacking()
	}
	listed := map[string]bool{}
	for _, entry := range at.field(exceptions).items() {
		if listed[entry.text()] = true; g.manifests[entry.text()] == nil && !g.incomplete {
			g.say(severity, entry, "there is no manifest %.200q%s", entry.text(), g.hint(entry.text(), slices.Sorted(maps.Keys(g.manifests))))
		}
	}
	maps.DeleteFunc(g.manifests, func(name string, _ *manifest) bool { return listed[name] != (usual == "exclude") })
}

// checkManifestFields reports each field that no manifest, and no template, has put into effect.
func (j *job) checkManifestFields(g *gathering) {
	if g.incomplete {
		return
	}
	excluded := j.cluster.ExtraManifests.Filter.Exclude
	check := func(at *place, field, through string) {
		severity, why := j.lacking(), "takes effect only through "+through+", which this cluster does not get"
		for _, name := range slices.Sorted(maps.Keys(g.fields)) {
			switch {
			case !slices.Contains(g.fields[name], field):
			case j.manifests[name] != nil:
				return
			case slices.Contains(excluded, name):
				severity, why = Warning, "has no effect, since the filter excludes "+name
			}
		}
		if !j.placeholders[field] {
			j.say(severity, at, "%s", why)
		}
	}
	if j.cluster.DiskEncryption.isOn() {
		check(j.cluster.place.field("diskEncryption"), fieldEncryption, "a manifest such as the built-in disk-encryption.yaml.tmpl")
	}
	for i := range j.cluster.Nodes {
		n := &j.cluster.Nodes[i]
		if len(n.DiskPartition) > 0 {
			check(n.place.field("diskPartition"), fieldPartition, "a manifest such as the built-in image-registry-partition-mc.yaml.tmpl")
		}
		if n.Cpuset != "" && j.cluster.isSingleNode() {
			check(n.place.field("cpuset"), fieldCpuset, "the built-in manifests' workload directory")
		} else if n.Cpuset != "" && !j.placeholders[fieldCpuset] {
			j.warn(n.place.field("cpuset"), "is ignored with more than one master; use cpuPartitioningMode")
		}
	}
}

func (j *job) manifestsAsResources() []object {
	var resources []object
	for _, name := range slices.Sorted(maps.Keys(j.manifests)) {
		resources = append(resources, j.manifests[name].documents...)
	}
	return resources
}
