package formats

import (
	"slices"

	"kubestead/api"
	"kubestead/internal/yamldoc"
)

// patch is a partial object, with its number in the patch file.
type patch struct {
	root  *yamldoc.Node
	order int
}

// mostPatches bounds the copying that each overlay does.
const mostPatches = 32

func patchRules() yamldoc.Rules {
	return yamldoc.Rules{
		MergeBy:   map[string]string{"spec.pools": "name", "spec.pools.hosts": "address", "spec.controlPlane.hosts": "address"},
		Displaces: map[string][]string{"spec.pools.hosts": api.ServerKeys(), "spec.controlPlane.hosts": api.ServerKeys()},
	}
}

// readPatches files each patch under its target. One that fits nothing is refused,
// since a slip that renamed the cluster would build a second one.
func (f *File) readPatches() error {
	documents, err := f.source.parse(f.source.Patch)
	if err != nil {
		return err
	}
	if err := checkKinds(documents, false); err != nil {
		return err
	}
	// A patch without a kind is for the clusters or, in a file that has none, for any kind.
	kindless := ""
	if len(f.Clusters()) > 0 {
		kindless = api.KindCluster
	}
	targets := map[identity]bool{}
	for _, e := range f.entries {
		for _, id := range e.answersTo() {
			targets[id] = true
		}
	}
	only := f.entries[0]
	takesAnyName := len(f.entries) == 1 && (only.name == "" || only.foreign != nil && only.foreign.Template)

	f.patches = map[identity][]patch{}
	for i, d := range documents {
		id := identityOf(d)
		if id.kind == "" {
			id.kind = kindless
		}
		if takesAnyName {
			id.name = ""
		}
		switch {
		case !targets[identity{kind: id.kind}]:
			return api.Problems{d.Get("kind").At.Problem("kind", "this patch is for a %s, which %s does not hold", id.kind, f.name)}
		case !targets[id]:
			return api.Problems{d.Get("metadata", "name").At.Problem("metadata.name",
				"this patch is for %.80q, which %s does not hold; leave the name out to patch what it does hold", id.name, f.name)}
		}
		f.patches[id] = append(f.patches[id], patch{d, i})
	}
	return nil
}

// answersTo lists what a patch for e may say of its target.
func (e entry) answersTo() []identity {
	if e.name == "" {
		return []identity{{}, e.identity}
	}
	return []identity{{}, {kind: e.kind}, {name: e.name}, e.identity}
}

// patchesFor returns e's patches, in order.
func (f *File) patchesFor(e entry) ([]*yamldoc.Node, api.Problems) {
	var patches []patch
	for _, id := range e.answersTo() {
		if patches = append(patches, f.patches[id][:min(len(f.patches[id]), mostPatches+1)]...); len(patches) > mostPatches {
			return nil, api.Problems{patches[mostPatches].root.At.Problem("", "at most %d patches can apply to one cluster", mostPatches)}
		}
	}
	slices.SortFunc(patches, func(a, b patch) int { return a.order - b.order })
	roots := make([]*yamldoc.Node, len(patches))
	for i, p := range patches {
		roots[i] = p.root
	}
	return roots, nil
}
