// Package foreign is what an importer writes with: it reads another product's file through Values,
// and builds our Cluster through Sections.
//
// Two things follow by construction. Every value of the Cluster knows the place in the user's file that it came
// from, so that errors point there. And every field of that file that no importer read is listed as ignored.
package foreign

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/yamldoc"
)

// Format recognises one product's files. Given all documents of a file, it returns nothing if they are not its own.
type Format func(documents []*yamldoc.Node) ([]Entry, error)

// Entry is one cluster of a file.
type Entry struct {
	// Name is the cluster's, and At is where it starts.
	Name string
	At   yamldoc.Position
	// Template says that the file describes no one cluster, so that a patch may name it.
	Template bool
	// Convert opens all that belongs to this cluster, and writes the Cluster.
	Convert func(*Import)
}

// WithStrays adds to the first entry the documents that belong to no cluster, so that each gets a note, once.
func WithStrays(entries []Entry, strays []*yamldoc.Node) []Entry {
	return AfterFirst(entries, func(im *Import) {
		for _, stray := range strays {
			im.Open(stray, "")
		}
	})
}

// AfterFirst makes the conversion of the first entry, if there is one, end with more.
func AfterFirst(entries []Entry, more func(*Import)) []Entry {
	if len(entries) > 0 {
		convert := entries[0].Convert
		entries[0].Convert = func(im *Import) {
			convert(im)
			more(im)
		}
	}
	return entries
}

// Import is the conversion of one cluster.
type Import struct {
	// Root and Spec are the Cluster's. Root already has apiVersion and kind.
	Root, Spec Section
	// FoldCase makes Get ignore the case of keys, as Go's JSON decoder does.
	FoldCase bool
	// OpenFile opens a file that the user's names, and returns its name for messages.
	OpenFile Opener

	patches []*yamldoc.Node
	opened  []*Value
	hints   int
	result  Result
}

// Opener opens a file by the path that another gives for it.
type Opener = func(path string) (file io.ReadCloser, name string, err error)

// Result is a converted cluster, yet to be patched, decoded and validated.
type Result struct {
	Tree *yamldoc.Node
	// Notes are what was ignored or changed, in the order of the file.
	Notes []Note
	// Needs are what the file cannot say. A patch may.
	Needs []Need
	// Problems are what no patch can mend.
	Problems api.Problems

	origins map[string]origin
}

// Need is a field of the Cluster that must not stay empty.
type Need struct {
	// Path starts at the Cluster's root, as in spec.openstack.image.
	Path string
	// Problem says so, at the place in the user's file that comes nearest.
	Problem api.Problem
}

// origin is where a value of the Cluster came from. A verbatim one has the same shape below it.
type origin struct {
	value    *Value
	verbatim bool
}

// Run converts the entry. The patches are those that will be laid over the result, in order.
func (e Entry) Run(open Opener, patches ...*yamldoc.Node) *Result {
	im := &Import{OpenFile: open, patches: patches, result: Result{Tree: &yamldoc.Node{Kind: yamldoc.Map, At: e.At}, origins: map[string]origin{}}}
	whole := &Value{im: im, at: e.At}
	im.Root = Section{im: im, node: im.result.Tree}
	im.Root.Set("apiVersion", api.Version, whole)
	im.Root.Set("kind", api.KindCluster, whole)
	im.Spec = im.Root.Section("spec", whole)
	e.Convert(im)
	for _, v := range im.opened {
		v.listUnread()
	}
	slices.SortStableFunc(im.result.Notes, func(a, b Note) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return &im.result
}

// Open starts to read a document, or a part of one that stands at path. Whatever stays unread in it gets a note.
func (im *Import) Open(n *yamldoc.Node, path string) *Value {
	v := &Value{im: im, node: n, at: im.result.Tree.At, root: path}
	if n != nil {
		v.at = n.At
	}
	im.opened = append(im.opened, v)
	return v
}

// Origin turns a path from the Cluster's root into the path in the user's file that gave its value.
// Exact is false if that is only the origin of a section above it.
func (r *Result) Origin(path string) (theirs string, exact bool) {
	for above := path; above != ""; above = yamldoc.Parent(above) {
		o, known := r.origins[above]
		switch rest := strings.TrimPrefix(path, above); {
		case !known:
		case o.verbatim && !o.value.node.Is(yamldoc.Scalar):
			return o.value.Path() + rest, true
		default:
			return o.value.Path(), o.value.Path() != "" && (rest == "" || o.verbatim)
		}
	}
	return "", false
}
