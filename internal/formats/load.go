// Package formats turns a user's file into an api.Cluster, and knows where in the file each field stands.
// It reads only what it is given, and never the network.
package formats

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/home"
	"kubestead/internal/suggest"
	"kubestead/internal/yamldoc"
)

// Source says what to load.
type Source struct {
	// File is a path, or - for Stdin.
	File  string
	Stdin io.Reader
	// Patch, if set, is a file of partial Clusters to lay over it, or - for Stdin.
	Patch string
	// Cluster picks one of several by name.
	Cluster string
}

// stdinName stands for standard input in messages.
const stdinName = "<stdin>"

// Load reads, patches, defaults and validates a cluster. Every error is an api.Problems.
func Load(s Source) (*Document, error) {
	if s.File == "-" && s.Patch == "-" {
		return nil, api.Problems{{Message: "the file and the patch cannot both be standard input"}}
	}
	documents, err := s.read(s.File)
	if err != nil {
		return nil, err
	}
	root, err := choose(documents, s.Cluster)
	if err != nil {
		return nil, err
	}
	if s.Patch != "" {
		patches, err := s.read(s.Patch)
		if err != nil {
			return nil, err
		}
		if root, err = patch(root, patches, namesOf(documents)); err != nil {
			return nil, err
		}
	}
	return decode(root)
}

// read returns the documents of a file, of which there is at least one.
func (s Source) read(file string) ([]*yamldoc.Node, error) {
	name, r := stdinName, s.Stdin
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return nil, yamldoc.Unreadable(file, err)
		}
		defer opened.Close()
		name, r = file, opened
	}
	documents, err := yamldoc.Parse(name, r)
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, api.Problems{{File: name, Message: "is empty"}}
	}
	var problems api.Problems
	for _, d := range documents {
		switch kind := d.Get("kind"); {
		case !d.Is(yamldoc.Map):
			problems = append(problems, d.At.Problem("", "this is not a Cluster, which has the keys apiVersion, kind, metadata and spec"))
		case kind.Is(yamldoc.Scalar) && kind.Text != api.KindCluster:
			problems = append(problems, kind.At.Problem("kind", "%.80q is not a kind that can be read; it must be %s", kind.Text, api.KindCluster))
		}
	}
	return documents, tidy(problems).Err()
}

func nameOf(document *yamldoc.Node) string { return document.Get("metadata", "name").String() }

func namesOf(documents []*yamldoc.Node) []string {
	names := make([]string, len(documents))
	for i, d := range documents {
		names[i] = nameOf(d)
	}
	return names
}

func choose(documents []*yamldoc.Node, name string) (*yamldoc.Node, error) {
	if name == "" && len(documents) == 1 {
		return documents[0], nil
	}
	names, whole := namesOf(documents), yamldoc.Position{File: documents[0].At.File}
	i := slices.Index(names, name)
	switch nameless := slices.Index(names, ""); {
	case nameless >= 0 && (name == "" || i < 0):
		return nil, api.Problems{documents[nameless].At.Problem("metadata.name", "is required; if this is the rest of the document above, remove the --- between them")}
	case name == "":
		return nil, api.Problems{whole.Problem("", "holds %d clusters, %.400q; pick one with --cluster", len(names), firstFew(names))}
	case i < 0:
		return nil, api.Problems{whole.Problem("", "has no cluster %q, only %.400q%s", name, firstFew(names), suggest.Hint(name, names))}
	}
	if twin := slices.Index(names[i+1:], name); twin >= 0 {
		at := documents[i+1+twin].Get("metadata", "name").At
		return nil, api.Problems{at.Problem("metadata.name", "%q is also the name of the cluster on line %d", name, documents[i].At.Line)}
	}
	return documents[i], nil
}

func firstFew(names []string) []string { return names[:min(len(names), 20)] }

func patchRules() yamldoc.Rules {
	return yamldoc.Rules{
		MergeBy:   map[string]string{"spec.pools": "name", "spec.pools.hosts": "address", "spec.controlPlane.hosts": "address"},
		Displaces: map[string][]string{"spec.pools.hosts": api.ServerKeys(), "spec.controlPlane.hosts": api.ServerKeys()},
	}
}

// mostPatches bounds the copying that each overlay does.
const mostPatches = 32

// patch lays each patch over root in turn, but for those that name another cluster of the file.
// Any other name is refused, since a slip that renamed the cluster would build a second one.
func patch(root *yamldoc.Node, patches []*yamldoc.Node, clusters []string) (*yamldoc.Node, error) {
	own, applied := nameOf(root), 0
	known := map[string]bool{}
	for _, name := range clusters {
		known[name] = true
	}
	for _, p := range patches {
		switch name := nameOf(p); {
		case name == "" || name == own || own == "":
			if applied++; applied > mostPatches {
				return nil, api.Problems{p.At.Problem("", "at most %d patches can apply to one cluster", mostPatches)}
			}
			root = yamldoc.Overlay(root, p, patchRules())
		case !known[name]:
			return nil, api.Problems{p.Get("metadata", "name").At.Problem("metadata.name",
				"this patch is for %.80q, which %s does not hold; leave the name out to patch %q", name, root.At.File, own)}
		}
	}
	return root, nil
}

func decode(root *yamldoc.Node) (*Document, error) {
	d := &Document{Cluster: &api.Cluster{}}
	d.report = yamldoc.Decode(root, d.Cluster)
	d.Cluster.Default()

	var found api.Problems
	for i, pool := range d.Cluster.Spec.Pools {
		// Only the file can tell a count of 0 from a forgotten one, which would empty the pool.
		if path := api.PoolPath(i+1) + ".count"; pool.Hosts == nil && !d.Cluster.Spec.OnHosts() && !d.report.Has(fullPath(path)) {
			found.Add(path, "is required")
		}
	}
	found = slices.DeleteFunc(append(found, d.Cluster.Validate()...), func(p api.Problem) bool { return d.report.Spoiled(fullPath(p.Path)) })
	problems := slices.Concat(d.report.Problems, d.report.Unknown)
	for i := range problems {
		problems[i].Path = strings.TrimPrefix(problems[i].Path, "spec.")
	}
	if problems = append(problems, d.Locate(found)...); len(problems) > 0 {
		slices.SortStableFunc(problems, func(a, b api.Problem) int {
			return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
		})
		return nil, tidy(problems)
	}
	d.anchor("ssh.privateKey", &d.Cluster.Spec.SSH.PrivateKey)
	d.anchor("artifacts.bundle", &d.Cluster.Spec.Artifacts.Bundle)
	addons := d.Cluster.Spec.Addons
	for i := range addons.Manifests {
		d.anchor(api.ItemPath("addons.manifests", i), &addons.Manifests[i])
	}
	for i, chart := range addons.Helm {
		if chart.IsLocal() {
			d.anchor(api.ItemPath("addons.helm", i)+".chart", &addons.Helm[i].Chart)
		}
	}
	return d, nil
}

// mostProblems is more than anyone reads.
const mostProblems = 100

func tidy(problems api.Problems) api.Problems {
	if more := len(problems) - mostProblems; more > 0 {
		problems = problems[:mostProblems]
		problems.Add("", "and %d more", more)
	}
	return problems
}

// anchor expands ~ in a field that names a file, and makes it relative to the file that gave it.
func (d *Document) anchor(field string, path *string) {
	dir, _ := os.UserHomeDir() // Without one, the path stays as typed and fails when it is opened.
	if *path = home.Expand(*path, dir); *path != "" && !filepath.IsAbs(*path) {
		*path = filepath.Join(filepath.Dir(d.report.Position(fullPath(field)).File), *path)
	}
}
