// Package magnum imports Magnum's cluster templates and clusters, as its API or Ansible's modules spell them.
package magnum

import (
	"cmp"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/formats/foreign"
	"kubestead/internal/yamldoc"
)

// object is a template or a cluster, which stands at path in its document.
type object struct {
	node *yamldoc.Node
	path string
}

func (o object) text(key string) string { return o.node.Get(key).String() }

// found is what a file holds. Around are the documents and tasks that hold the objects, or are something else.
type found struct {
	templates, clusters []object
	around              []wrapper
}

// wrapper is a map of which all is ignored but the key that holds objects, if there is one.
type wrapper struct {
	object
	key string
}

// Read is a foreign.Format. Each cluster is an entry, with its template, and so is each template that none uses.
func Read(documents []*yamldoc.Node) ([]foreign.Entry, error) {
	var f found
	for _, d := range documents {
		f.search(object{node: d})
	}
	named := map[string]int{}
	for i, t := range f.templates {
		named[t.text("name")], named[t.text("uuid")], named[t.text("id")] = i, i, i
	}
	delete(named, "")

	var entries []foreign.Entry
	used := map[int]bool{}
	for _, cluster := range f.clusters {
		i, known := named[cluster.text("cluster_template_id")]
		var template object
		// A playbook passes the ID that it has just registered.
		if known || len(f.templates) == 1 {
			template, used[i] = f.templates[i], true
		}
		entries = append(entries, entry(cluster, template))
	}
	for i, template := range f.templates {
		if !used[i] {
			entries = append(entries, entry(object{}, template))
		}
	}
	return foreign.AfterFirst(entries, func(im *foreign.Import) {
		for _, w := range f.around {
			if v := im.Open(w.node, w.path); w.key != "" {
				v.Get(w.key).Skip()
			}
		}
	}), nil
}

// search finds the objects in a document, a list, an answer of the API, a play or a task.
func (f *found) search(o object) {
	keys := o.node.Keys()
	holder := slices.IndexFunc(keys, holdsObjects)
	switch {
	case o.node.Is(yamldoc.List):
		for i, item := range o.node.Items {
			f.search(object{item, api.ItemPath(o.path, i)})
		}
	case slices.Contains(keys, "apiVersion"), slices.Contains(keys, "kind"):
		f.around = append(f.around, wrapper{object: o})
	case slices.Contains(keys, "cluster_template_id"):
		f.clusters = append(f.clusters, o)
	case slices.Contains(keys, "coe"), slices.Contains(keys, "image_id"):
		f.templates = append(f.templates, o)
	case holder >= 0:
		key := keys[holder]
		f.around = append(f.around, wrapper{o, key})
		f.search(object{o.node.Get(key), strings.TrimPrefix(o.path+"."+key, ".")})
	default:
		f.around = append(f.around, wrapper{object: o})
	}
}

func holdsObjects(key string) bool {
	module := key
	for _, prefix := range []string{"openstack.cloud.", "kubestead.cloud.", "os_"} {
		module = strings.TrimPrefix(module, prefix)
	}
	return module == "coe_cluster_template" || module == "coe_cluster" || key == "tasks" || key == "clustertemplates"
}

func entry(cluster, template object) foreign.Entry {
	first := cmp.Or(cluster, template)
	return foreign.Entry{
		Name: clusterName(first.text("name")), At: first.node.At, Template: cluster.node == nil,
		Convert: func(im *foreign.Import) {
			c := &importer{root: im.Root, spec: im.Spec, template: im.Open(template.node, template.path)}
			if c.cluster = c.template.Absent(); cluster.node != nil {
				c.cluster = im.Open(cluster.node, cluster.path)
			}
			c.convert()
		},
	}
}

// clusterName makes one of Magnum's names fit for the host names that it starts.
func clusterName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	name = strings.Join(words, "-")
	return strings.TrimSuffix(name[:min(len(name), api.MaxClusterName)], "-")
}
