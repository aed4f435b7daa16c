// Package addons installs what runs inside a cluster: kubestead's own manifests, and the
// user's manifests and charts. All are an addon, and go the same way: Observe reads the
// ledgers of what was applied, and Plan adds steps that apply, prune and wait.
package addons

import (
	"context"
	"embed"
	"encoding/json"
	"strings"
	"text/template"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kubeclient"
)

// addon is a set of objects that are applied, and later removed, together.
type addon struct {
	// name is also that of its ledger and of its stamps on nodes, so it is kept for life.
	name string
	// settings are what it is made from. It is applied again when their JSON changes, not when a
	// newer kubestead words a manifest differently. A field that is added later must be omitzero.
	settings *engine.Value[any]
	// render gives the objects. old is what earlier runs left, and is empty before the first.
	render func(ctx context.Context, c *kubeclient.Client, old *ledger) (*release, error)
	// foreseen are its objects, if they are known while planning.
	foreseen []kubeclient.Ref
	// images are the names of those that kubestead brings to the nodes.
	images []string
	role   role
	// needs are what it needs beside its settings.
	needs []engine.Need
}

// role says when an add-on starts.
type role int

const (
	// A foundation is something that no other pod can run without. It starts at once.
	foundation role = iota
	// A hostService needs no pod network, so it starts once the foundations have made the nodes Ready. Sooner, it
	// would only slow them down: each new node and pod makes the policy controller write all its rules again.
	hostService
	// A service starts once cluster DNS runs. Sooner, its first call to the API could come before
	// kube-proxy's rules, and hang for half a minute.
	service
	// A custom add-on is the user's. It is a service, unless the user has foundations to bring.
	custom
)

// release is an add-on's objects, with the Helm hooks that run before and after they are applied.
type release struct {
	// namespace, if set, is made first, and is never changed or removed.
	namespace              string
	definitions            []*kubeclient.Object
	before, objects, after []*kubeclient.Object
	chart                  chartPin
}

//go:embed manifests/*.yaml
var manifests embed.FS

// builtIn describes the add-on that is manifests/NAME.yaml, filled in with what settings returns.
func builtIn[T any](name string, r role, images []string, settings func() T, from ...engine.Need) *addon {
	return &addon{
		name: name, role: r, images: images,
		settings: engine.Derive(func() any { return settings() }, from...),
		render: func(context.Context, *kubeclient.Client, *ledger) (*release, error) {
			text, err := fill(name, settings())
			if err != nil {
				return nil, err
			}
			objects, err := kubeclient.ParseObjects(text)
			return &release{objects: objects}, err
		},
	}
}

// fill puts every value in as JSON, which YAML reads back as the same text.
func fill(name string, settings any) (string, error) {
	manifest, err := template.New(name+".yaml").Funcs(template.FuncMap{
		"json":   toJSON,
		"digest": func(v any) string { return toJSON(facts.Digest(v)) },
	}).ParseFS(manifests, "manifests/"+name+".yaml", "manifests/shared.yaml")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = manifest.Execute(&text, settings)
	return text.String(), err
}

func toJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err) // settings are plain data
	}
	return string(text)
}
