// Package formats turns a user's file, ours or another product's, into our kinds, and knows where in the file
// each field stands. It reads only what it is given, and never the network.
package formats

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/formats/foreign"
	"kubestead/internal/suggest"
	"kubestead/internal/yamldoc"
)

// Source says what to load.
type Source struct {
	// File is a path, or - for Stdin.
	File  string
	Stdin io.Reader
	// Text, if set, is what File holds. File then only names it in messages.
	Text string
	// FS, if set, holds File, Patch and the files of the registries, in place of the machine's own files.
	FS fs.FS
	// Dir is where a SiteConfig's paths start. Default: the working directory, and failing that File's own.
	Dir string
	// Patch, if set, is a file of partial Clusters to lay over it, or - for Stdin.
	Patch string
	// Cluster picks one of several by name.
	Cluster string
}

// stdinName stands for standard input in messages.
const stdinName = "<stdin>"

// File is a parsed file with its patches. Every error of its methods is an api.Problems.
type File struct {
	source  Source
	name    string
	entries []entry
	// named finds the entries of one kind and name, in order.
	named map[identity][]int
	// patches are filed under what they say of their target. Each part may be empty.
	patches map[identity][]patch
}

type identity struct{ kind, name string }

// entry is one object of a file: a document of ours, or a cluster to import.
type entry struct {
	identity
	at      yamldoc.Position
	root    *yamldoc.Node
	foreign *foreign.Entry
}

// Load reads, patches, defaults and validates a cluster.
func Load(s Source) (*Document, error) {
	f, err := Read(s)
	if err != nil {
		return nil, err
	}
	return f.Cluster(s.Cluster)
}

// Read parses a file and its patch, and tells the file's format by its content.
func Read(s Source) (*File, error) {
	if s.File == "-" && s.Patch == "-" {
		return nil, api.Problems{{Message: "the file and the patch cannot both be standard input"}}
	}
	documents, err := s.parse(s.File)
	if err != nil {
		return nil, err
	}
	f := &File{source: s, name: documents[0].At.File, named: map[identity][]int{}}
	if f.entries, err = entriesOf(documents); err != nil {
		return nil, err
	}
	for i, e := range f.entries {
		f.named[e.identity] = append(f.named[e.identity], i)
	}
	if s.Patch != "" {
		if err := f.readPatches(); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (s Source) open(file string) (io.ReadCloser, error) {
	if s.Text != "" && file == s.File {
		return io.NopCloser(strings.NewReader(s.Text)), nil
	}
	if s.FS != nil {
		return s.FS.Open(file)
	}
	return os.Open(file)
}

// parse returns the documents of a file, of which there is at least one.
func (s Source) parse(file string) ([]*yamldoc.Node, error) {
	name, r := stdinName, s.Stdin
	if file != "-" {
		opened, err := s.open(file)
		if err != nil {
			return nil, yamldoc.Unreadable(file, err)
		}
		defer opened.Close()
		name, r = file, opened
	}
	documents, err := yamldoc.Parse(name, r)
	if err == nil && len(documents) == 0 {
		return nil, api.Problems{{File: name, Message: "is empty"}}
	}
	return documents, err
}

func entriesOf(documents []*yamldoc.Node) ([]entry, error) {
	if !slices.ContainsFunc(documents, saysItIsOurs) {
		for _, format := range foreignFormats() {
			if found, err := format(documents); err != nil || len(found) > 0 {
				entries := make([]entry, len(found))
				for i, e := range found {
					entries[i] = entry{identity: identity{api.KindCluster, e.Name}, at: e.At, foreign: &found[i]}
				}
				return entries, err
			}
		}
	}
	entries := make([]entry, len(documents))
	for i, d := range documents {
		entries[i] = entry{identity: identityOf(d), at: d.At, root: d}
		entries[i].kind = cmp.Or(entries[i].kind, api.KindCluster)
	}
	return entries, checkKinds(documents, true)
}

func saysItIsOurs(document *yamldoc.Node) bool {
	return document.Get("apiVersion").String() == api.Version
}

func identityOf(document *yamldoc.Node) identity {
	return identity{document.Get("kind").String(), document.Get("metadata", "name").String()}
}

// checkKinds refuses the documents that cannot be ours. Only a partial one may lack all of our keys.
func checkKinds(documents []*yamldoc.Node, whole bool) error {
	var problems api.Problems
	for _, d := range documents {
		switch kind := d.Get("kind"); {
		case !d.Is(yamldoc.Map), whole && kind == nil && d.Get("metadata") == nil && d.Get("spec") == nil:
			problem := d.At.Problem("", "this is not a Cluster, which has the keys apiVersion, kind, metadata and spec")
			if whole && len(documents) == 1 {
				problem.Message += "; nor is it " + foreignNames
			}
			problems = append(problems, problem)
		case kind.Is(yamldoc.Scalar) && api.NewObject(kind.Text) == nil:
			problems = append(problems, kind.At.Problem("kind", "%.80q is not a kind that can be read here; ours are %s%s",
				kind.Text, strings.Join(api.Kinds(), ", "), suggest.Hint(kind.Text, api.Kinds())))
		}
	}
	return tidy(problems).Err()
}

// Clusters lists the names of the file's clusters, in order. One that has none is listed as "".
func (f *File) Clusters() []string {
	var names []string
	for _, e := range f.entries {
		if e.kind == api.KindCluster {
			names = append(names, e.name)
		}
	}
	return names
}

// Cluster returns one that is ready to apply. The name may be empty if the file has only one.
func (f *File) Cluster(name string) (*Document, error) {
	e, err := f.choose(name)
	if err != nil {
		return nil, err
	}
	d, problems := f.load(e)
	if problems = append(problems, d.Needs...); len(problems) == 0 {
		problems = d.Locate(d.readFiles(f.source))
	}
	if len(problems) > 0 {
		return nil, tidy(problems)
	}
	return d, nil
}

// Resources returns the valid objects of every kind but Cluster, in order: all, or those that Source.Cluster names.
func (f *File) Resources() ([]*Document, error) {
	return f.loadAll(func(e entry) bool { return e.kind != api.KindCluster }, true)
}

// Drafts returns the objects of every kind, in order: all, or those that Source.Cluster names.
// They are valid but for their Needs, and the files that they name have not been opened.
func (f *File) Drafts() ([]*Document, error) {
	documents, err := f.loadAll(func(entry) bool { return true }, false)
	if err == nil && len(documents) == 0 {
		_, err = f.choose(f.source.Cluster)
	}
	return documents, err
}

func (f *File) loadAll(wanted func(entry) bool, complete bool) ([]*Document, error) {
	var documents []*Document
	var problems, needs api.Problems
	first, fields := map[api.ManagedID]entry{}, 0
	for _, e := range f.entries {
		if !wanted(e) || f.source.Cluster != "" && e.name != f.source.Cluster {
			continue
		}
		d, found := f.load(e)
		// What the clusters share, such as a header or a patch, costs once for each.
		if fields += d.report.Len() + len(d.Notes) + len(found); fields > yamldoc.MaxValues {
			return nil, api.Problems{{File: f.name, Message: fmt.Sprintf(
				"with all that its clusters share written out, passes the limit of %d values; pick one with --cluster", yamldoc.MaxValues)}}
		}
		id := api.ManagedID{Kind: d.Kind, Name: d.Name}
		if resource, managed := d.Object.(api.Managed); managed {
			id = resource.ID()
		}
		if twin, repeated := first[id]; repeated || d.Name == "" && len(f.entries) > 1 {
			problems = append(problems, ambiguous(e, twin))
			continue
		}
		first[id] = e
		documents, problems, needs = append(documents, d), append(problems, found...), append(needs, d.Needs...)
	}
	if len(problems) > 0 || complete && len(needs) > 0 {
		return nil, tidy(append(problems, needs...))
	}
	return documents, nil
}

func (f *File) choose(name string) (entry, error) {
	if same := f.named[identity{api.KindCluster, name}]; name != "" && len(same) == 1 {
		return f.entries[same[0]], nil
	} else if name != "" && len(same) > 1 {
		return entry{}, api.Problems{ambiguous(f.entries[same[1]], f.entries[same[0]])}
	}
	names, whole := f.Clusters(), yamldoc.Position{File: f.name}
	switch nameless := f.named[identity{api.KindCluster, ""}]; {
	case name == "" && len(names) == 1:
		return f.entries[f.named[identity{api.KindCluster, names[0]}][0]], nil
	case len(nameless) > 0 && len(names) > 1:
		return entry{}, api.Problems{ambiguous(f.entries[nameless[0]], entry{})}
	case len(names) == 0 && name == "":
		return entry{}, api.Problems{whole.Problem("", "holds no %s, which this command needs", api.KindCluster)}
	case len(names) == 0:
		return entry{}, api.Problems{whole.Problem("", "has no cluster %q", name)}
	case name == "":
		return entry{}, api.Problems{whole.Problem("", "holds %d clusters, %.400q; pick one with --cluster", len(names), firstFew(names))}
	}
	return entry{}, api.Problems{whole.Problem("", "has no cluster %q, only %.400q%s", name, firstFew(names), suggest.Hint(name, names))}
}

// ambiguous is the problem of an entry that cannot be told from the others: it has no name, or that of its twin.
func ambiguous(e, twin entry) api.Problem {
	switch name := e.root.Get("metadata", "name"); {
	case e.name == "" && e.root != nil:
		return e.at.Problem("metadata.name", "is required; if this is the rest of the document above, remove the --- between them")
	case e.name == "":
		return e.at.Problem("", "this cluster needs a name, since the file has several")
	case name != nil:
		return name.At.Problem("metadata.name", "%.80q is also the name of the %s on line %d", e.name, e.kind, twin.at.Line)
	}
	return e.at.Problem("", "%.80q is also the name of the cluster on line %d", e.name, twin.at.Line)
}

func firstFew(names []string) []string { return names[:min(len(names), 20)] }
