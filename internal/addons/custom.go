package addons

import (
	"context"
	"fmt"
	"os"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/kubeclient"
)

// manifestsName is that of one add-on for all the user's files, so that objects can move between them.
const manifestsName = "manifests"

// customs reads the user's manifests and local charts.
func (p *planner) customs() (all []*addon, problems api.Problems) {
	if files := p.spec.Addons.Manifests; len(files) > 0 {
		all = append(all, readManifests(files, &problems))
	}
	for i, chart := range p.spec.Addons.Helm {
		a, err := p.chart(chart)
		if err != nil {
			problems.Add(api.ItemPath("addons.helm", i), "%v", err)
		}
		all = append(all, a)
	}
	return all, problems
}

func readManifests(files []string, problems *api.Problems) *addon {
	var objects []*kubeclient.Object
	// The settings are the objects, so a new comment or file name changes nothing.
	var content []map[string]any
	sources := map[kubeclient.Ref]string{}
	for i, file := range files {
		path := api.ItemPath("addons.manifests", i)
		found, err := readManifest(file)
		if err != nil {
			problems.Add(path, "%v", err)
		}
		for _, o := range found {
			ref := kubeclient.RefOf(o)
			if first, twice := sources[ref]; twice {
				problems.Add(path, "%s: %s is also in %s; keep one", file, ref, first)
			}
			sources[ref] = file
			objects, content = append(objects, o), append(content, o.Object)
		}
	}
	return &addon{
		name: manifestsName, role: custom, settings: engine.Known[any](content),
		render: func(context.Context, *kubeclient.Client, bool) (*release, error) {
			return &release{objects: objects}, nil
		},
	}
}

func readManifest(file string) ([]*kubeclient.Object, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return parseInto("default", file, string(text))
}

// parseInto gives a namespace to the objects that name none.
func parseInto(namespace, source, text string) ([]*kubeclient.Object, error) {
	objects, err := kubeclient.ParseObjects(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	for _, o := range objects {
		if o.GetNamespace() == "" {
			o.SetNamespace(namespace)
		}
	}
	return objects, nil
}
