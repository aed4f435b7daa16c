package yamldoc

import "slices"

// Rules are the exceptions to how Overlay merges. Their paths have no indices, as in spec.pools.hosts.
type Rules struct {
	// MergeBy names, for a list, the field by which its items merge. Items that match none are added.
	MergeBy map[string]string
	// Displaces lists, for a field, the keys that are dropped from beside it in the base when it is given.
	Displaces map[string][]string
}

// Overlay lays over on base. Maps merge, and anything else is replaced, by a null or an empty list too.
func Overlay(base, over *Node, rules Rules) *Node { return rules.overlay(base, over, "") }

func (r Rules) overlay(base, over *Node, path string) *Node {
	if over == nil {
		return base
	}
	if !base.Is(Map) || !over.Is(Map) {
		return over
	}
	merged := &Node{Kind: Map, At: base.At, Fields: slices.Clone(base.Fields)}
	index := indexByKey(base.Fields)
	var displaced []string
	for _, field := range over.Fields {
		fieldPath := child(path, field.Key)
		if !field.Value.Is(Null) {
			displaced = append(displaced, r.Displaces[fieldPath]...)
		}
		i, both := index[field.Key]
		if !both {
			merged.Fields = append(merged.Fields, field)
			continue
		}
		under := merged.Fields[i]
		if id, keyed := r.MergeBy[fieldPath]; keyed && under.Value.Is(List) && len(field.Value.Items) > 0 {
			field = Field{under.Key, under.At, r.overlayItems(under.Value, field.Value, id, fieldPath)}
		} else if under.Value.Is(Map) && field.Value.Is(Map) {
			field = Field{under.Key, under.At, r.overlay(under.Value, field.Value, fieldPath)}
		}
		merged.Fields[i] = field
	}
	dropped := func(f Field) bool { return slices.Contains(displaced, f.Key) && over.Get(f.Key) == nil }
	merged.Fields = slices.DeleteFunc(merged.Fields, dropped)
	merged.Shadowed = slices.DeleteFunc(slices.Concat(base.Shadowed, over.Shadowed), dropped)
	return merged
}

func (r Rules) overlayItems(base, over *Node, id, path string) *Node {
	merged := &Node{Kind: List, At: base.At, Items: slices.Clone(base.Items)}
	index := map[string]int{}
	for i, item := range base.Items {
		index[item.Get(id).String()] = i
	}
	for _, item := range over.Items {
		name := item.Get(id).String()
		if i, both := index[name]; both && name != "" {
			merged.Items[i] = r.overlay(merged.Items[i], item, path)
			delete(index, name) // A second item of this name is added, and so shows as a repeat.
		} else {
			merged.Items = append(merged.Items, item)
		}
	}
	return merged
}
