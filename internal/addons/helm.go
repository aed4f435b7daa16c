package addons

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	values "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	templates "helm.sh/helm/v4/pkg/engine"
	"k8s.io/client-go/discovery"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kubeclient"
)

// chartSettings name a remote chart, which is fetched only when they change, or hold the digest of a local one.
type chartSettings struct {
	Chart, Repository, Version, Content string         `json:",omitempty"`
	Values                              map[string]any `json:",omitempty"`
}

// chart describes a release. Helm's own engine renders it, and it is then applied like any add-on.
func (p *planner) chart(c api.Chart) (*addon, error) {
	settings := chartSettings{Chart: c.Chart, Repository: c.Repository, Version: c.Version, Values: c.Values}
	if c.IsLocal() {
		local, err := loader.Load(c.Chart)
		if err != nil {
			return nil, fmt.Errorf("%w; a chart's name needs a repository", err)
		}
		settings = chartSettings{Content: facts.Digest(contentOf(local)), Values: c.Values}
		if _, err := p.valuesFor(local, c, nil, false); err != nil {
			return nil, err
		}
	}
	return &addon{
		name: "helm." + c.Namespace + "." + c.Name, role: custom, settings: engine.Known[any](settings),
		render: func(ctx context.Context, client *kubeclient.Client, old *ledger) (*release, error) {
			// Rendering changes a chart, so each try loads its own.
			loaded, pin, err := loadChart(ctx, c, old.Chart)
			if err != nil {
				return nil, err
			}
			r, err := p.renderChart(ctx, client, loaded, c, old.Installed)
			if err == nil {
				r.chart = pin
			}
			return r, err
		},
	}, nil
}

func loadChart(ctx context.Context, c api.Chart, old chartPin) (*chart.Chart, chartPin, error) {
	if c.IsLocal() {
		loaded, err := loader.Load(c.Chart)
		return loaded, chartPin{}, err
	}
	pin := chartPin{Asked: facts.Digest([]string{c.Chart, c.Version})}
	if pin.Asked == old.Asked {
		c.Version = old.Version
	}
	loaded, err := fetchChart(ctx, c)
	if err == nil {
		pin.Version = loaded.Metadata.Version
	}
	return loaded, pin, err
}

// contentOf leaves out the files' times, which differ between two checkouts.
func contentOf(c *chart.Chart) map[string][]byte {
	content := map[string][]byte{}
	for _, file := range c.Raw {
		content[file.Name] = file.Data
	}
	return content
}

// valuesFor checks that a chart can be installed, and returns what its templates see.
func (p *planner) valuesFor(loaded *chart.Chart, c api.Chart, served []string, installed bool) (common.Values, error) {
	capabilities := common.DefaultCapabilities.Copy()
	version, err := common.ParseKubeVersion(p.Record.Components.Kubernetes)
	if err != nil {
		return nil, err
	}
	capabilities.KubeVersion, capabilities.APIVersions = *version, served
	if needed := loaded.Metadata.KubeVersion; needed != "" && !chartutil.IsCompatibleRange(needed, version.String()) {
		return nil, fmt.Errorf("the chart %s needs Kubernetes %s, not %s", loaded.Name(), needed, version)
	}
	for _, wanted := range loaded.Metadata.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(d *chart.Chart) bool { return d.Name() == wanted.Name }) {
			return nil, fmt.Errorf("the chart %s lacks its dependency %s; run `helm dependency build`", loaded.Name(), wanted.Name)
		}
	}
	// Read as a values file is, so that numbers have the type that charts expect.
	given, err := loader.LoadValues(bytes.NewBufferString(toJSON(c.Values)))
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(loaded, given); err != nil {
		return nil, err
	}
	options := common.ReleaseOptions{Name: c.Name, Namespace: c.Namespace, Revision: 1, IsInstall: !installed, IsUpgrade: installed}
	return values.ToRenderValues(loaded, given, options, capabilities)
}

func (p *planner) renderChart(ctx context.Context, client *kubeclient.Client, loaded *chart.Chart, c api.Chart, installed bool) (*release, error) {
	served, err := servedAPIs(client)
	if err != nil {
		return nil, engine.Passing(err)
	}
	// This drops the dependencies that are switched off, and so comes before their definitions are read.
	seen, err := p.valuesFor(loaded, c, served, installed)
	if err != nil {
		return nil, err
	}
	r := &release{namespace: c.Namespace}
	for _, file := range loaded.CRDObjects() {
		objects, err := parseInto(c.Namespace, file.Filename, string(file.File.Data))
		if err != nil {
			return nil, err
		}
		r.definitions = append(r.definitions, objects...)
	}
	capabilities := seen["Capabilities"].(*common.Capabilities)
	capabilities.APIVersions = append(capabilities.APIVersions, definedAPIs(r.definitions)...)

	rendered, err := templates.New(client.Config()).RenderWithContext(ctx, loaded, seen)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		if path.Base(name) == "NOTES.txt" {
			continue
		}
		objects, err := parseInto(c.Namespace, name, rendered[name])
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			r.add(o, installed)
		}
	}
	return r, nil
}

// servedAPIs lists "GROUP/VERSION" and "GROUP/VERSION/KIND", as charts ask for either.
func servedAPIs(c *kubeclient.Client) ([]string, error) {
	client, err := discovery.NewDiscoveryClientForConfig(c.Config())
	if err != nil {
		return nil, err
	}
	_, lists, err := client.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	var served []string
	for _, list := range lists {
		served = append(served, list.GroupVersion)
		for _, resource := range list.APIResources {
			served = append(served, list.GroupVersion+"/"+resource.Kind)
		}
	}
	return served, nil
}

// definedAPIs is what servedAPIs will gain from a chart's crds/, which Helm installs before it renders.
func definedAPIs(definitions []*kubeclient.Object) (defined []string) {
	for _, o := range definitions {
		var definition struct {
			Spec struct {
				Group    string
				Names    struct{ Kind string }
				Versions []struct{ Name string }
			}
		}
		_ = json.Unmarshal([]byte(toJSON(o.Object)), &definition) // the API server judges it
		for _, version := range definition.Spec.Versions {
			groupVersion := definition.Spec.Group + "/" + version.Name
			defined = append(defined, groupVersion, groupVersion+"/"+definition.Spec.Names.Kind)
		}
	}
	return defined
}
