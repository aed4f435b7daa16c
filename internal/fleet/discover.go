package fleet

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/formats"
	"kubestead/internal/yamldoc"
	"kubestead/internal/ztp"
	"kubestead/internal/ztp/kustomize"
)

const patchSuffix = ".patch.yaml"

// extensions are those of the files that are looked into.
var extensions = []string{".yaml", ".yml", ".json"}

// search finds the sites of a checkout.
type search struct {
	*checkout
	sites []*Site
	notes []string
	// visited are the directories and files that have been taken, as a kustomization may name one twice.
	visited map[string]bool
	// patches says of each patch that was seen whether it belongs to a file.
	patches map[string]bool
}

// discover lists the sites at a path, the faulty ones too, and says what it passed over.
func discover(c *checkout, start string) ([]*Site, []string, error) {
	s := &search{checkout: c, visited: map[string]bool{}, patches: map[string]bool{}}
	info, err := fs.Stat(c, start)
	if err != nil {
		return nil, nil, fmt.Errorf("the commit %.12s has no %s: %w", c.commit, start, errors.Unwrap(err))
	}
	if info.IsDir() {
		s.directory(start)
	} else {
		s.file(start, path.Dir(start))
	}
	for patch, belongs := range s.patches {
		if !belongs {
			s.note("%s is the patch of no file that is applied", patch)
		}
	}
	for _, name := range c.submodules {
		s.note("%s is a submodule, and is not fetched", name)
	}
	s.refuseTwins()
	slices.Sort(s.notes)
	return s.sites, s.notes, nil
}

func (s *search) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *search) fail(file string, err error) { s.sites = append(s.sites, &Site{File: file, err: err}) }

// firstVisit also ends the loops that links and kustomizations can make.
func (s *search) firstVisit(name string) bool {
	if resolved, err := s.resolve(name); err == nil {
		name = resolved
	}
	seen := s.visited[name]
	s.visited[name] = true
	return !seen
}

// directory takes what its kustomization lists, or else all that it holds.
func (s *search) directory(dir string) {
	if !s.firstVisit(dir) {
		return
	}
	entries, err := fs.ReadDir(s, dir)
	if err != nil {
		s.fail(dir, yamldoc.Unreadable(dir, err))
		return
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "Chart.yaml" }) {
		return
	}
	for _, entry := range entries {
		if name := path.Join(dir, entry.Name()); strings.HasSuffix(strings.Replace(name, ".patch.yml", patchSuffix, 1), patchSuffix) && !s.patches[name] {
			s.patches[name] = false
		}
	}
	if s.kustomization(dir, "") {
		return
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		_, isPatch := s.patches[name]
		switch info, err := fs.Stat(s, name); {
		case strings.HasPrefix(entry.Name(), "."), isPatch:
		case err == nil && info.IsDir():
			s.directory(name)
		case !slices.Contains(extensions, strings.ToLower(path.Ext(name))):
			if err != nil {
				s.note("%s is passed over: %v", name, errors.Unwrap(err))
			}
		case s.isKnown(name):
			s.file(name, dir)
		}
	}
}

// kustomization takes the files that a directory's lists, and reports whether it has one. With a base, the directory
// is itself an entry of generators in that one, so its resources are the generators.
func (s *search) kustomization(dir, base string) bool {
	k, err := kustomize.Read(s, dir)
	if err != nil {
		s.fail(dir, err)
	}
	if k == nil || err != nil {
		return err != nil
	}
	for _, edit := range k.Edits {
		s.note("%s", edit.At.Problem(edit.Key, "is not applied to the clusters; use NAME%s", patchSuffix))
	}
	for _, entry := range k.Generators {
		s.generator(entry, dir, dir)
	}
	for _, entry := range k.Resources {
		if base != "" {
			s.generator(entry, dir, base)
			continue
		}
		// Resources are for a hub. Of those, only a ClusterInstance says what a cluster is.
		switch name, info, err := s.find(entry, dir); {
		case err != nil:
			s.note("%v", err)
		case info.IsDir():
			s.directory(name)
		case s.holdsInstance(name):
			s.file(name, dir)
		case s.isKnown(name):
			s.note("%s is passed over: it is under resources, and not under generators", name)
		}
	}
	return true
}

func (s *search) generator(entry *yamldoc.Node, dir, base string) {
	switch name, info, err := s.find(entry, dir); {
	case err != nil:
		s.fail(entry.At.File, err)
	case !info.IsDir() && s.isOthers(name):
		s.note("%s is passed over: it is for another generator", name)
	case !info.IsDir():
		s.file(name, base)
	case s.firstVisit(name) && !s.kustomization(name, base):
		s.fail(name, api.Problems{entry.At.Problem("generators", "the directory %s has no kustomization", name)})
	}
}

// find returns what an entry of a kustomization names.
func (s *search) find(entry *yamldoc.Node, dir string) (string, fs.FileInfo, error) {
	name := path.Join(dir, entry.Text)
	info, err := fs.Stat(s, name)
	switch {
	case strings.Contains(entry.Text, "\n"):
		err = errors.New("it is written in place; move it to a file")
	case path.IsAbs(entry.Text), err != nil && strings.Contains(entry.Text, ":"):
		err = errOutside
	case err != nil:
		err = errors.Unwrap(err)
	}
	if err != nil {
		first, _, _ := strings.Cut(entry.Text, "\n")
		return "", nil, api.Problems{entry.At.Problem("", "%.200q cannot be read: %v", first, err)}
	}
	return name, info, nil
}

func (s *search) parse(name string) ([]*yamldoc.Node, error) {
	file, err := s.Open(name)
	if err != nil {
		return nil, yamldoc.Unreadable(name, err)
	}
	defer file.Close()
	return yamldoc.Parse(name, file)
}

// isKnown reports whether a file is of a kind that can be applied, or is broken and may be meant as one.
func (s *search) isKnown(name string) bool {
	documents, err := s.parse(name)
	if err == nil {
		return formats.Recognises(documents)
	}
	if s.check(name) != nil || s.mentionsKind(name) {
		return true
	}
	s.note("passed over: %v", err)
	return false
}

func (s *search) mentionsKind(name string) bool {
	file, err := s.Open(name)
	if err != nil {
		return true
	}
	defer file.Close()
	text, err := yamldoc.ReadText(name, file)
	return slices.ContainsFunc([]string{api.Version, ztp.Kind, ztp.InstanceKind, "baseDomain", "controlPlane"}, func(word string) bool {
		return err == nil && strings.Contains(string(text), word)
	})
}

func (s *search) holdsInstance(name string) bool {
	documents, err := s.parse(name)
	return slices.ContainsFunc(documents, ztp.IsInstance) || err != nil && s.isKnown(name)
}

// isOthers recognises a generator's file of another kind, such as a PolicyGenTemplate.
func (s *search) isOthers(name string) bool {
	documents, err := s.parse(name)
	return err == nil && len(documents) > 0 && documents[0].Get("kind").String() != "" && !formats.Recognises(documents)
}

// refuseTwins fails sites of one name, which would take turns at changing one cluster.
func (s *search) refuseTwins() {
	first := map[string]*Site{}
	for _, site := range s.sites {
		twin := first[site.key()]
		if twin == nil || site.Name == "" {
			first[site.key()] = site
			continue
		}
		site.err = errors.Join(site.err, fmt.Errorf("%s also has a cluster named %s; keep one", twin.File, site.Name))
		twin.err = errors.Join(twin.err, fmt.Errorf("%s also has a cluster named %s; keep one", site.File, site.Name))
	}
}
