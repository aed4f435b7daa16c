package yamldoc

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

const tooDeep = "is nested deeper than the limit of %d levels"

// builder turns the parser's nodes into ours. An alias shares its anchor's Node but is
// charged in full, so that whoever walks the result does a bounded amount of work.
type builder struct {
	file     string
	anchored map[*yaml.Node]*built
	spent    cost
	deepest  int
}

type cost struct{ values, bytes int }

// built is an anchor's value, and what it adds wherever it is used.
type built struct {
	node   *Node
	cost   cost
	height int
}

func (b *builder) at(y *yaml.Node) Position { return Position{b.file, y.Line, y.Column} }

func (b *builder) charge(y *yaml.Node, c cost, depth int) error {
	b.spent = cost{b.spent.values + c.values, b.spent.bytes + c.bytes}
	b.deepest = max(b.deepest, depth)
	switch {
	case depth > maxDepth:
		return b.at(y).fail(tooDeep, maxDepth)
	case b.spent.values > MaxValues || b.spent.bytes > maxBytes:
		return b.at(y).fail("with its aliases written out, the file passes the limit of %d values or %d MiB", MaxValues, maxBytes>>20)
	}
	return nil
}

func (b *builder) build(y *yaml.Node, depth int) (*Node, error) {
	if y.Kind == yaml.AliasNode {
		target := b.anchored[y.Alias]
		if target == nil {
			return nil, b.at(y).fail("this alias is inside the value that it stands for")
		}
		return target.node, b.charge(y, target.cost, depth+target.height)
	}
	before, deepest := b.spent, b.deepest
	b.deepest = depth
	n, err := b.value(y, depth)
	if y.Anchor != "" {
		b.anchored[y] = &built{n, cost{b.spent.values - before.values, b.spent.bytes - before.bytes}, b.deepest - depth}
	}
	b.deepest = max(b.deepest, deepest)
	return n, err
}

func (b *builder) value(y *yaml.Node, depth int) (*Node, error) {
	if err := b.charge(y, cost{1, len(y.Value)}, depth); err != nil {
		return nil, err
	}
	n := &Node{At: b.at(y)}
	if y.Style&yaml.TaggedStyle != 0 && (!strings.HasPrefix(y.ShortTag(), "!!") || y.ShortTag() == "!!binary") {
		return nil, n.At.fail("this YAML tag is not supported; put quotes around a value that starts with !")
	}
	if y.Kind == yaml.ScalarNode && y.Style == 0 && strings.TrimSpace(y.Value) != y.Value {
		odd, _ := utf8.DecodeRuneInString(strings.Replace(y.Value, strings.TrimSpace(y.Value), "", 1))
		return nil, n.At.fail("this has the unusual space %U beside it, as text from a web page may; type a plain one", odd)
	}
	switch {
	case y.Kind == yaml.SequenceNode:
		n.Kind, n.Items = List, make([]*Node, len(y.Content))
		for i, item := range y.Content {
			var err error
			if n.Items[i], err = b.build(item, depth+1); err != nil {
				return nil, err
			}
		}
	case isTemplate(y):
		n.Kind, n.Text = Scalar, "{{ "+y.Content[0].Content[0].Value+" }}"
	case y.Kind == yaml.MappingNode:
		n.Kind = Map
		return n, b.fields(n, y, depth)
	case y.ShortTag() != "!!null":
		n.Kind, n.Text, n.Plain = Scalar, y.Value, y.Style == 0
	}
	return n, nil
}

// isTemplate recognises {{ name }}, which to YAML is a map whose key is a map.
func isTemplate(y *yaml.Node) bool {
	isFlowMap := func(y *yaml.Node) bool {
		return y.Kind == yaml.MappingNode && y.Style&yaml.FlowStyle != 0 && len(y.Content) == 2
	}
	return isFlowMap(y) && isFlowMap(y.Content[0])
}

func (b *builder) fields(n *Node, y *yaml.Node, depth int) error {
	index := map[string]int{}
	var merged []*Node
	for i := 0; i < len(y.Content); i += 2 {
		key, err := b.build(y.Content[i], depth+1)
		if err != nil {
			return err
		}
		value, err := b.build(y.Content[i+1], depth+1)
		if err != nil {
			return err
		}
		field := Field{key.Text, b.at(y.Content[i]), value}
		earlier, repeated := index[key.Text]
		switch {
		case !key.Is(Scalar):
			return field.At.fail("a key must be text")
		case key.Plain && key.Text == "<<" && value.Is(List):
			merged = append(merged, value.Items...)
		case key.Plain && key.Text == "<<":
			merged = append(merged, value)
		case repeated:
			n.Shadowed = append(n.Shadowed, n.Fields[earlier])
			n.Fields[earlier] = field
		default:
			index[key.Text] = len(n.Fields)
			n.Fields = append(n.Fields, field)
		}
	}
	// A map's own keys win over merged ones, and an earlier source over a later.
	for _, source := range merged {
		if !source.Is(Map) {
			return n.At.fail("<< merges only a map, or a list of maps")
		}
		for _, field := range source.Fields {
			if _, taken := index[field.Key]; !taken {
				index[field.Key] = len(n.Fields)
				n.Fields = append(n.Fields, field)
			}
		}
		n.Shadowed = append(n.Shadowed, source.Shadowed...)
	}
	return nil
}
