package ztp

import (
	"strings"

	"kubestead/api"
	"kubestead/internal/yamldoc"
)

// place is a value of a file and the way to it. One that the file leaves out has its parent's position.
// The path is put together only for a finding.
type place struct {
	node   *yamldoc.Node
	at     yamldoc.Position
	parent *place
	// key is empty for a list's item.
	key   string
	index int
}

func rootOf(document *yamldoc.Node) *place { return &place{node: document, at: document.At} }

func (p *place) child(f yamldoc.Field) *place {
	return &place{node: f.Value, at: f.At, parent: p, key: f.Key}
}

func (p *place) field(keys ...string) *place {
	for _, key := range keys {
		found := yamldoc.Field{Key: key, At: p.at}
		for i := 0; p.node != nil && i < len(p.node.Fields); i++ {
			if p.node.Fields[i].Key == key {
				found = p.node.Fields[i]
				break
			}
		}
		p = p.child(found)
	}
	return p
}

func (p *place) item(i int) *place {
	if items := p.node.Elements(); i < len(items) {
		return &place{node: items[i], at: items[i].At, parent: p, index: i}
	}
	return &place{at: p.at, parent: p, index: i}
}

func (p *place) items() []*place {
	items := make([]*place, len(p.node.Elements()))
	for i := range items {
		items[i] = p.item(i)
	}
	return items
}

func (p *place) children() []*place {
	if p.node == nil {
		return nil
	}
	children := make([]*place, len(p.node.Fields))
	for i, f := range p.node.Fields {
		children[i] = p.child(f)
	}
	return children
}

func (p *place) text() string { return p.node.String() }

func (p *place) isGiven() bool { return !p.node.Is(yamldoc.Null) }

func (p *place) path() string {
	switch {
	case p.parent == nil:
		return ""
	case p.key == "":
		return api.ItemPath(p.parent.path(), p.index)
	case strings.ContainsAny(p.key, "./ \n"):
		return api.KeyPath(p.parent.path(), p.key)
	}
	return strings.TrimPrefix(p.parent.path()+"."+p.key, ".")
}
