package ztp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	roleLabel    = "machineconfiguration.openshift.io/role"
	mergedPrefix = "predefined-extra-manifests-"
)

// merge folds the static MachineConfigs of each role into one, as the machine config operator would on the cluster.
func (g *gathering) merge() {
	at := g.cluster.place.field("mergeDefaultMachineConfigs")
	byRole := map[string][]*manifest{}
	for _, name := range slices.Sorted(maps.Keys(g.manifests)) {
		m := g.manifests[name]
		if !g.mergeable[name] || len(m.documents) > 1 || m.documents[0]["kind"] != "MachineConfig" {
			continue
		}
		role := get[string](m.documents[0], "metadata", "labels", roleLabel)
		if role == "" || !isMergeable(get[object](m.documents[0], "spec", "config")) {
			g.note(at, "%s stays apart: it names no role, or uses parts of Ignition 2 that have no plain equal in 3", name)
			continue
		}
		byRole[role] = append(byRole[role], m)
		delete(g.manifests, name)
	}
	for role, parts := range byRole {
		name := mergedPrefix + role + ".yaml"
		if g.manifests[name] != nil {
			g.fail(at, "would overwrite the manifest %s; rename that file", name)
		}
		// Manifests are shared, so their addresses tell one set from another.
		key := []byte(name)
		for _, m := range parts {
			key = fmt.Appendf(key, " %p", m)
		}
		merged, err := once(&g.library.made, string(key), func() (*manifest, error) { return newManifest(mergeMachineConfigs(role, parts)) })
		if g.usable(at, name, err) {
			g.manifests[name] = merged
		}
	}
}

func mergeMachineConfigs(role string, parts []*manifest) object {
	slices.SortStableFunc(parts, func(a, b *manifest) int {
		return strings.Compare(get[string](a.documents[0], "metadata", "name"), get[string](b.documents[0], "metadata", "name"))
	})
	spec, config, version := object{"kernelType": "default"}, object{}, "3.2.0"
	for _, part := range parts {
		own, _ := withoutEmpty(part.documents[0]["spec"]).(object)
		for key, value := range own {
			switch key {
			case "config":
				version = max(version, get[string](own, key, "ignition", "version"))
				mergeIgnition(config, toIgnition3(get[object](own, key)))
			case "kernelArguments", "extensions":
				spec[key] = slices.Concat(get[[]any](spec, key), get[[]any](own, key))
			default:
				if value != "" && value != false && value != "default" {
					spec[key] = value
				}
			}
		}
	}
	for _, file := range objectsAt(config, "storage", "files") {
		// The operator overwrites files unless told not to; Ignition alone would not.
		if file["overwrite"] == nil && get[any](file, "contents", "source") != nil {
			file["overwrite"] = true
		}
	}
	mapAt(config, "ignition")["version"] = version
	spec["config"] = config
	return object{
		"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "MachineConfig",
		"metadata": object{"name": mergedPrefix + role, "labels": object{roleLabel: role}}, "spec": spec,
	}
}

// withoutEmpty copies data, less the maps and lists with nothing in them. False and 0 mean something, and stay.
func withoutEmpty(value any) any {
	switch v := value.(type) {
	case object:
		kept := object{}
		for key, inner := range v {
			if inner = withoutEmpty(inner); inner != nil {
				kept[key] = inner
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	case []any:
		var kept []any
		for _, inner := range v {
			if inner = withoutEmpty(inner); inner != nil {
				kept = append(kept, inner)
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	}
	return value
}

func isIgnition2(config object) bool {
	return strings.HasPrefix(get[string](config, "ignition", "version"), "2.")
}

// isMergeable accepts all of Ignition 3, and of 2 the plain files and the units.
func isMergeable(config object) bool {
	if !isIgnition2(config) {
		return true
	}
	rest := withoutEmpty(config).(object) // It has a version.
	for _, file := range objectsAt(rest, "storage", "files") {
		if file["filesystem"] != "root" || file["append"] == true || file["contents"] == nil {
			return false
		}
	}
	delete(mapAt(rest, "ignition"), "version")
	delete(mapAt(rest, "storage"), "files")
	delete(rest, "systemd")
	return withoutEmpty(rest) == nil
}

func toIgnition3(config object) object {
	if !isIgnition2(config) {
		return config
	}
	for _, file := range objectsAt(config, "storage", "files") {
		delete(file, "filesystem")
		delete(file, "append")
	}
	for _, unit := range objectsAt(config, "systemd", "units") {
		if unit["enable"] == true && unit["enabled"] == nil {
			unit["enabled"] = true
		}
		delete(unit, "enable")
	}
	// The operator reads these from the end, and keeps the first of each name that it meets.
	for _, path := range [][2]string{{"storage", "files"}, {"systemd", "units"}} {
		if items := get[[]any](config, path[:]...); items != nil {
			slices.Reverse(items)
			seen := map[string]bool{}
			mapAt(config, path[0])[path[1]] = slices.DeleteFunc(items, func(item any) bool {
				id := identity(path[1], item)
				repeated := seen[id]
				seen[id] = true
				return repeated
			})
		}
	}
	return config
}

// mergeIgnition lays later over earlier by Ignition's rules: maps merge, and so do the items of lists, by identity.
func mergeIgnition(earlier, later object) {
	// A path is a file, a directory or a link, whichever came last.
	pathLists := []string{"files", "directories", "links"}
	listOf := map[string]string{}
	for _, list := range pathLists {
		for _, item := range get[[]any](later, list) {
			listOf[identity(list, item)] = list
		}
	}
	for _, list := range pathLists {
		if items := get[[]any](earlier, list); items != nil {
			earlier[list] = slices.DeleteFunc(items, func(item any) bool { return cmp.Or(listOf[identity(list, item)], list) != list })
		}
	}
	for key, value := range later {
		switch v := value.(type) {
		case object:
			mergeIgnition(mapAt(earlier, key), v)
		case []any:
			earlier[key] = mergeLists(key, get[[]any](earlier, key), v)
		default:
			earlier[key] = value
		}
	}
}

func mergeLists(list string, earlier, later []any) []any {
	if list == "options" || list == "mountOptions" || list == "append" {
		return append(earlier, later...) // Here a repeat counts.
	}
	index := map[string]int{}
	for i, item := range earlier {
		index[identity(list, item)] = i
	}
	for _, item := range later {
		i, both := index[identity(list, item)]
		if !both {
			earlier = append(earlier, item)
			continue
		}
		under, _ := earlier[i].(object)
		if over, ok := item.(object); ok && under != nil {
			mergeIgnition(under, over)
		}
	}
	return earlier
}

// identity is what makes two items of an Ignition list the same one.
func identity(list string, item any) string {
	o, ok := item.(object)
	if !ok {
		return textOf(item)
	}
	keys := []string{"path", "name", "url", "source"}
	switch list {
	case "disks", "filesystems":
		keys = []string{"device"}
	case "partitions":
		keys = []string{"number", "label"}
	}
	for _, key := range keys {
		if id := textOf(o[key]); id != "" && id != "0" {
			return key + "=" + id
		}
	}
	return fmt.Sprint(o)
}
