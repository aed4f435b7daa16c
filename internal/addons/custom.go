package addons

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/kubeclient"
	"kubestead/internal/yamldoc"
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
		name: manifestsName, role: custom, settings: engine.Known[any](content), foreseen: slices.Collect(maps.Keys(sources)),
		render: func(context.Context, *kubeclient.Client, *ledger) (*release, error) {
			return &release{objects: objects}, nil
		},
	}
}

func readManifest(file string) ([]*kubeclient.Object, error) {
	content, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	text, err := yamldoc.ReadText(file, content)
	if err != nil {
		return nil, err
	}
	objects, err := parseInto("default", file, string(text))
	// What a failed download leaves must not pass for a wish to delete everything.
	if err == nil && len(objects) == 0 {
		return nil, fmt.Errorf("%s holds no objects; to remove those that it had, take it off the list", file)
	}
	return objects, err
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
