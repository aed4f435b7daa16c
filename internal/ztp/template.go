package ztp

import (
	"reflect"
	"slices"
	"strings"

	"kubestead/internal/yamldoc"
)

// fromTemplate returns the resource that an entry of crTemplates makes, or builtIn if the template is not used.
func (s scope) fromTemplate(k kind, entry *place, builtIn object) object {
	template := s.soleDocument(entry)
	if template == nil {
		return builtIn
	}
	if kind := template.field("kind"); kind.text() != k.name {
		s.say(s.unusable, kind, "is %.80q, but crTemplates names this file for %s", kind.text(), k.name)
		return builtIn
	}
	metadata := template.field("metadata")
	if !metadata.node.Is(yamldoc.Map) {
		s.say(s.unusable, metadata, "is required, with a name and annotations")
		return builtIn
	}
	f := filler{s, k, builtIn}
	for _, key := range []string{"name", "namespace"} {
		value, _ := f.fill(metadata.field(key))
		if got, want := textOf(value), get[string](builtIn, "metadata", key); got != want {
			if !s.suitsOtherConfigMap(f, metadata) {
				s.warn(metadata.field(key), "gives %.80q and not %q, so this template is dropped and the built-in %s is used", got, want, k.name)
			}
			return builtIn
		}
	}

	filled, _ := f.fill(template)
	resource := filled.(object) // It has a kind, so it is a map.
	if wave := textOf(get[any](resource, "metadata", "annotations", waveKey)); wave != k.wave {
		s.say(s.unusable, metadata.field("annotations", waveKey), "must be %q, as in the built-in %s, and is %q", k.wave, k.name, wave)
	}
	// Kubernetes takes only text in these. They are copied, as a placeholder's map is the model's own.
	for _, key := range []string{"annotations", "labels"} {
		if entries := get[object](resource, "metadata", key); entries != nil {
			mapAt(resource, "metadata")[key] = asTexts(entries)
		}
	}
	if k.name == kindInstall {
		s.installTemplate = template
	}
	return resource
}

// suitsOtherConfigMap tells a dropped template from one that is meant for the other of a cluster's two ConfigMaps.
func (s scope) suitsOtherConfigMap(f filler, metadata *place) bool {
	name, _ := f.fill(metadata.field("name"))
	namespace, _ := f.fill(metadata.field("namespace"))
	return f.kind.name == kindConfigMap && slices.ContainsFunc(s.kinds, func(k kind) bool {
		if k.name != kindConfigMap {
			return false
		}
		other := get[object](s.builtIn(k), "metadata")
		return other != nil && other["name"] == textOf(name) && other["namespace"] == textOf(namespace)
	})
}

// filler replaces the placeholders of one template.
type filler struct {
	scope
	kind    kind
	builtIn object
}

// fill returns a value of the template, or false if its key is to be left out.
func (f filler) fill(p *place) (any, bool) {
	switch n := p.node; {
	case n.Is(yamldoc.Map):
		f.checkKeys(p)
		values := make(object, len(n.Fields))
		for _, field := range n.Fields {
			if value, ok := f.fill(p.child(field)); ok {
				values[field.Key] = value
			}
		}
		return values, true
	case n.Is(yamldoc.List):
		values := make([]any, len(n.Items))
		for i := range values {
			values[i], _ = f.fill(p.item(i))
		}
		return values, true
	case p.key != "" && strings.HasPrefix(p.text(), "{{") && strings.HasSuffix(p.text(), "}}"):
		return f.placeholder(p)
	case strings.Contains(p.text(), "{{") && mentionsField(p.text()):
		f.say(errorIf(f.isNeeded(p)), p, "stays as it is written: a placeholder must be the whole value of a key, and not a list's item")
	}
	f.checkEncoding(p)
	return scalar(p.node), true
}

func mentionsField(text string) bool {
	return strings.Contains(text, ".Site.") || strings.Contains(text, ".Cluster.") || strings.Contains(text, ".Node.")
}

func (f filler) placeholder(p *place) (any, bool) {
	name := strings.Trim(p.text(), "{ }")
	steps := strings.Split(name, ".")
	roots := map[string]any{"Site": &f.site.Spec, "Cluster": f.cluster, "Node": f.node}
	if len(steps) < 3 || steps[0] != "" || roots[steps[1]] == nil {
		f.say(f.unusable, p, "the placeholder %.80q must start with .Site., .Cluster. or .Node.", name)
		return nil, false
	}
	lost := func(why string) (any, bool) {
		if f.isNeeded(p) {
			f.say(f.unusable, p, "nothing installs without this key, but the placeholder %.80q %s", name, why)
		} else {
			f.warn(p, "this key is left out, since the placeholder %.80q %s", name, why)
		}
		return nil, false
	}
	if strings.Contains(name, "{{") {
		return lost("is really two; a value takes only one")
	}
	value := reflect.ValueOf(roots[steps[1]])
	for _, step := range steps[2:] {
		// Through a list of clusters or nodes, the way leads to the one in hand.
		switch value.Type() {
		case reflect.TypeFor[[]cluster]():
			value = reflect.ValueOf(f.cluster)
		case reflect.TypeFor[[]node]():
			value = reflect.ValueOf(f.node)
		}
		if value = reflect.Indirect(value); !value.IsValid() {
			return lost("needs a node, and a " + f.kind.name + " has none")
		}
		if step == "ProxySettings" {
			step = "Proxy"
		}
		var next reflect.Value
		if value.Kind() == reflect.Struct {
			next = value.FieldByName(step)
		}
		if !next.IsValid() || !next.CanInterface() {
			return lost("is unknown" + f.hint(step, fieldNames(value.Type())))
		}
		value, f.placeholders[step] = next, true
	}
	if isEmpty(value) {
		return nil, false
	}
	return dataOf(value), true
}

func fieldNames(t reflect.Type) []string {
	var names []string
	if t.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(t) {
			if field.IsExported() {
				names = append(names, field.Name)
			}
		}
	}
	return names
}

// isNeeded reports whether p is or holds a field that the install needs, and that the built-in resource has.
func (f filler) isNeeded(p *place) bool {
	var keys []string
	for at := p; at.parent != nil; at = at.parent {
		keys = slices.Insert(keys, 0, at.key)
	}
	path := p.path()
	return get[any](f.builtIn, keys...) != nil && slices.ContainsFunc(f.kind.needs, func(needed string) bool {
		return needed == path || strings.HasPrefix(needed, path+".") || strings.HasPrefix(needed, path+"[")
	})
}
