package ztp

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"kubestead/api"
	"kubestead/internal/yamldoc"
)

// Options are those of Render and Convert.
type Options struct {
	// Stdin is read for the file named -.
	Stdin io.Reader
	// ManifestPath is the directory of the built-in manifests. Default: extra-manifest.
	ManifestPath string
	// NoBuiltinManifests does without the default directory, and makes a warning of each field that needed it.
	NoBuiltinManifests bool
	// ExtraManifestOnly gives the manifests in place of the resources.
	ExtraManifestOnly bool
	// StopOnError reads no further than the first file with an error.
	StopOnError bool
	// JSON writes each resource as one line of JSON.
	JSON bool

	// programDirs are where a relative ManifestPath is looked for after the working directory.
	programDirs []string
}

// Opener opens a file that a SiteConfig names, and returns its name for messages.
type Opener func(path string) (file io.ReadCloser, name string, err error)

func openFile(path string) (io.ReadCloser, string, error) {
	file, err := os.Open(path)
	return file, path, err
}

// session is one run over some files. Whatever sites share is read once.
type session struct {
	report
	Options
	open  Opener
	kinds []kind
	// unusable is the severity of a fault in a template, a manifest or what only they use. It stops no conversion.
	unusable Severity

	documents map[string]loaded[[]*yamldoc.Node]
	library   library
	// clusters and hosts say where each name was first seen.
	clusters, hosts map[string]sighting
	encoder         encoder
	output          Output
}

type loaded[T any] struct {
	value T
	err   error
}

// once returns what load gave for key the first time.
func once[T any](cache *map[string]loaded[T], key string, load func() (T, error)) (T, error) {
	l, known := (*cache)[key]
	if !known {
		if *cache == nil {
			*cache = map[string]loaded[T]{}
		}
		l.value, l.err = load()
		(*cache)[key] = l
	}
	return l.value, l.err
}

func newSession(o Options) *session {
	return &session{Options: o, open: openFile, kinds: kinds(), unusable: Error, clusters: map[string]sighting{}, hosts: map[string]sighting{}}
}

// Render turns SiteConfig files into a hub's resources. With an error among the findings there is no output.
func Render(files []string, o Options) (Output, Findings) {
	return newSession(o).run(files, renderCluster)
}

func renderCluster(j *job) []object {
	if j.render(); j.ExtraManifestOnly {
		return j.manifestsAsResources()
	}
	if userManaged := j.cluster.userManaged; userManaged != nil {
		j.note(j.cluster.place.field("installConfigOverrides"), "user-managed networking is no override, and the installer would refuse it "+
			"as one; it is left out of the annotation, and spec.networking.%s: %t is set on the %s", userManagedKey, *userManaged, kindInstall)
	}
	return j.resources
}

func (j *job) render() {
	j.checkFields()
	gathered := j.gatherManifests()
	j.buildResources()
	j.checkManifestFields(gathered)
	j.checkValues()
	j.checkInstall()
}

func (s *session) run(files []string, produce func(*job) []object) (Output, Findings) {
	for _, file := range files {
		if s.StopOnError && s.failures > 0 {
			break
		}
		s.readFile(file, func(document *yamldoc.Node) { s.produceSite(document, produce) })
	}
	if s.failures > 0 {
		return nil, s.sorted()
	}
	return s.output, s.sorted()
}

func (s *session) produceSite(document *yamldoc.Node, produce func(*job) []object) {
	site := s.readSite(document)
	s.checkSite(site)
	for i := range site.Spec.Clusters {
		c := &site.Spec.Clusters[i]
		// Where these have the wrong shape that has been said, and all else would follow from it.
		if !c.place.node.Is(yamldoc.Map) || c.place.field("nodes").node.Is(yamldoc.Map) {
			continue
		}
		// These outlive the file, whose text they would keep in memory.
		siteName, clusterName := strings.Clone(site.name()), strings.Clone(c.ClusterName)
		for _, resource := range produce(s.newJob(site, c)) {
			if s.failures == 0 {
				s.output = append(s.output, s.encode(siteName, clusterName, resource))
			}
		}
	}
}

func (s *session) readFile(file string, visit func(*yamldoc.Node)) {
	r := s.Stdin
	if file == "-" {
		file = "<stdin>"
	} else {
		opened, err := os.Open(file)
		if err != nil {
			s.add(Error, api.Problem{File: file, Message: "cannot be read: " + cause(err)})
			return
		}
		defer opened.Close()
		r = opened
	}
	var others []*place
	found := false
	for document, problems := range yamldoc.Stream(file, r) {
		switch {
		case problems != nil:
			s.add(Error, problems...)
		case IsSiteConfig(document):
			visit(document)
		default:
			others = append(others, &place{at: document.At, node: document.Get("kind")})
			continue
		}
		found = true
	}
	if !found && len(others) == 0 {
		s.add(Error, api.Problem{File: file, Message: "is empty"})
	}
	for _, other := range others {
		switch kind := other.text(); {
		case kind == "":
			s.fail(other, "this is not a SiteConfig, which has the keys apiVersion, kind, metadata and spec")
		case found:
			s.warn(other, "this %.80s is not a SiteConfig, and is left out", kind)
		default:
			s.fail(other, "this is a %.80s, not a SiteConfig", kind)
		}
	}
}

func cause(err error) string {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err.Error()
	}
	return err.Error()
}

// cannotUse reports a file that entry names: at its own faults if it could be read, else at entry.
func (s *session) cannotUse(entry *place, path string, err error) {
	if problems, ok := errors.AsType[api.Problems](err); ok {
		s.add(s.unusable, problems...)
	} else if errors.Is(err, fs.ErrNotExist) {
		s.say(s.unusable, entry, "there is no %.200q; a relative path starts from the working directory, or from the kustomization's", path)
	} else {
		s.say(s.unusable, entry, "%.200q cannot be read: %s", path, cause(err))
	}
}

// soleDocument reads the file that entry names. It returns nil after saying why it cannot.
func (s *session) soleDocument(entry *place) *place {
	documents, err := once(&s.documents, entry.text(), func() ([]*yamldoc.Node, error) {
		file, name, err := s.open(entry.text())
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return yamldoc.Parse(name, file)
	})
	switch {
	case err != nil:
		s.cannotUse(entry, entry.text(), err)
		return nil
	case len(documents) == 0:
		s.say(s.unusable, entry, "%.200q is empty", entry.text())
		return nil
	case len(documents) > 1:
		s.warn(rootOf(documents[1]), "a template or a BIOS file is one document; this one and any after it are left out")
	}
	return rootOf(documents[0])
}
