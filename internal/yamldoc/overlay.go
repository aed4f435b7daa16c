package yamldoc

import "slices"

// Overlay lays over on base. Maps merge, and anything else is replaced, by a null too. The exception is a list
// under a key of mergeBy: its items merge with those that have the same value of the field named there, and the
// others are added. An empty list still replaces.
func Overlay(base, over *Node, mergeBy map[string]string) *Node {
	if over == nil {
		return base
	}
	if !base.Is(Map) || !over.Is(Map) {
		return over
	}
	merged := &Node{Kind: Map, At: base.At, Fields: slices.Clone(base.Fields), Shadowed: slices.Concat(base.Shadowed, over.Shadowed)}
	index := indexByKey(base.Fields)
	for _, field := range over.Fields {
		i, both := index[field.Key]
		if !both {
			merged.Fields = append(merged.Fields, field)
			continue
		}
		under := merged.Fields[i]
		if id, keyed := mergeBy[field.Key]; keyed && under.Value.Is(List) && len(field.Value.Items) > 0 {
			field = Field{under.Key, under.At, overlayItems(under.Value, field.Value, id, mergeBy)}
		} else if under.Value.Is(Map) && field.Value.Is(Map) {
			field = Field{under.Key, under.At, Overlay(under.Value, field.Value, mergeBy)}
		}
		merged.Fields[i] = field
	}
	return merged
}

func overlayItems(base, over *Node, id string, mergeBy map[string]string) *Node {
	merged := &Node{Kind: List, At: base.At, Items: slices.Clone(base.Items)}
	index := map[string]int{}
	for i, item := range base.Items {
		index[item.Get(id).String()] = i
	}
	for _, item := range over.Items {
		name := item.Get(id).String()
		if i, both := index[name]; both && name != "" {
			merged.Items[i] = Overlay(merged.Items[i], item, mergeBy)
			delete(index, name) // A second item of this name is added, and so shows as a repeat.
		} else {
			merged.Items = append(merged.Items, item)
		}
	}
	return merged
}
