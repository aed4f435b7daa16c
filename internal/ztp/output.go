package ztp

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"

	"kubestead/api"
)

// Output is the resources of a run, in order. It is held back until every file is known to be good, since
// a GitOps tool deletes whatever is missing from it.
type Output []Resource

// Resource is one document of the output.
type Resource struct {
	Site, Cluster, Kind, Name string

	// One of these is set.
	yaml [][]byte
	json object
}

func (s *session) encode(site, cluster string, o object) Resource {
	r := Resource{Site: site, Cluster: cluster, Kind: textOf(o["kind"]), Name: strings.Clone(textOf(get[any](o, "metadata", "name")))}
	if s.JSON {
		r.json = o
	} else {
		r.yaml = s.encoder.document(o)
	}
	return r
}

func (r Resource) write(w io.Writer) error {
	if r.json != nil {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r.json)
	}
	for _, piece := range r.yaml {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// Write prints the resources: each after ---, or each on a line if they are JSON.
func (o Output) Write(w io.Writer) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	for _, r := range o {
		if r.json == nil {
			_, _ = buffer.WriteString("---\n") // The next write fails too.
		}
		if err := r.write(buffer); err != nil {
			return err
		}
	}
	return buffer.Flush()
}

func (r Resource) fileName() string {
	extension := ".yaml"
	if r.json != nil {
		extension = ".json"
	}
	return r.Cluster + "_" + strings.ToLower(r.Kind) + "_" + r.Name + extension
}

// WriteFiles writes each resource to dir/SITE/CLUSTER_KIND_NAME.yaml.
func (o Output) WriteFiles(dir string) error {
	var problems api.Problems
	taken := make(map[string]bool, len(o))
	for _, r := range o {
		switch path := filepath.Join(r.Site, r.fileName()); {
		case r.Site == ".." || strings.ContainsAny(r.Site+r.fileName(), `/\`):
			problems.Add("", "the %s %q of the site %q cannot be written: these names make no name of a file", r.Kind, r.Name, r.Site)
		case taken[path]:
			problems.Add("", "two resources would both be written to %s", filepath.Join(dir, path))
		default:
			taken[path] = true
		}
	}
	if len(problems) > 0 {
		return problems
	}
	for _, r := range o {
		var text strings.Builder
		if err := r.write(&text); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Join(dir, r.Site), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, r.Site, r.fileName()), []byte(text.String()), 0o666); err != nil {
			return err
		}
	}
	return nil
}
