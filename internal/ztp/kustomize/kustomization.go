// Package kustomize knows what kustomize expects: the lists in a kustomization, and the place of an exec plugin.
package kustomize

import (
	"errors"
	"io/fs"
	"path"

	"kubestead/api"
	"kubestead/internal/suggest"
	"kubestead/internal/yamldoc"
)

// Kustomization is the part of one that says which files count.
type Kustomization struct {
	// Generators and Resources are paths from its directory, or URLs, each with its position.
	Generators, Resources []*yamldoc.Node
	// Edits are its fields that change what those files say.
	Edits []yamldoc.Field
}

// Read returns the kustomization of a directory, or nil if it has none. Its error is an api.Problems.
func Read(files fs.FS, dir string) (*Kustomization, error) {
	var found string
	for _, name := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		if _, err := fs.Stat(files, path.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if found != "" {
			return nil, api.Problems{{File: found, Message: "has " + name + " beside it; keep one"}}
		}
		found = path.Join(dir, name)
	}
	if found == "" {
		return nil, nil
	}
	file, err := files.Open(found)
	if err != nil {
		return nil, yamldoc.Unreadable(found, err)
	}
	defer file.Close()
	documents, err := yamldoc.Parse(found, file)
	switch {
	case err != nil:
		return nil, err
	case len(documents) == 0:
		return nil, api.Problems{{File: found, Message: "is empty; to list no site, write generators: []"}}
	case len(documents) > 1:
		return nil, api.Problems{documents[1].At.Problem("", "a kustomization is one document; remove the --- above")}
	case !documents[0].Is(yamldoc.Map):
		return nil, api.Problems{documents[0].At.Problem("", "this is not a kustomization, which has keys such as generators")}
	}
	return decode(documents[0])
}

func decode(document *yamldoc.Node) (*Kustomization, error) {
	k := &Kustomization{}
	var problems api.Problems
	for _, f := range document.Shadowed {
		problems = append(problems, f.At.Problem(f.Key, "this key is given again further down; keep one"))
	}
	paths := func(f yamldoc.Field) []*yamldoc.Node {
		if f.Value.Is(yamldoc.Map) {
			problems = append(problems, f.At.Problem(f.Key, "takes a list of files"))
		}
		var entries []*yamldoc.Node
		for _, entry := range f.Value.Elements() {
			if entry.Text != "" {
				entries = append(entries, entry)
			} else if !entry.Is(yamldoc.Null) {
				problems = append(problems, entry.At.Problem(f.Key, "this entry is not the name of a file"))
			}
		}
		return entries
	}
	for _, f := range document.Fields {
		switch f.Key {
		case "generators":
			k.Generators = paths(f)
		case "resources", "bases", "components":
			k.Resources = append(k.Resources, paths(f)...)
		case "patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "transformers", "namePrefix", "nameSuffix":
			if len(f.Value.Elements()) > 0 {
				k.Edits = append(k.Edits, f)
			}
		default:
			// A slip here would leave every site out.
			if near, ok := suggest.Nearest(f.Key, []string{"generators", "resources"}); ok {
				problems = append(problems, f.At.Problem("", "unknown key %.80q; did you mean %q?", f.Key, near))
			}
		}
	}
	return k, problems.Err()
}
