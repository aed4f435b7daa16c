package formats

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kubestead/api"
	"kubestead/internal/home"
	"kubestead/internal/yamldoc"
)

// Paths returns the fields that name a file on this machine, by their own paths.
func (d *Document) Paths() map[string]*string {
	paths := map[string]*string{}
	if d.Cluster == nil {
		return paths
	}
	add := func(field string, path *string) {
		if *path != "" {
			paths[field] = path
		}
	}
	s := &d.Cluster.Spec
	add("ssh.privateKey", &s.SSH.PrivateKey)
	add("artifacts.bundle", &s.Artifacts.Bundle)
	for i := range s.Registries {
		add(api.ItemPath("registries", i)+".caFile", &s.Registries[i].CAFile)
		add(api.ItemPath("registries", i)+".loginFile", &s.Registries[i].LoginFile)
	}
	for i := range s.Addons.Manifests {
		add(api.ItemPath("addons.manifests", i), &s.Addons.Manifests[i])
	}
	for i, chart := range s.Addons.Helm {
		if chart.IsLocal() {
			add(api.ItemPath("addons.helm", i)+".chart", &s.Addons.Helm[i].Chart)
		}
	}
	return paths
}

// IsRelative reports whether a path of Paths starts at the working directory.
func IsRelative(path string) bool { return !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") }

// anchorPaths starts each relative path at the file that gave it. Other products start theirs at the working directory.
func (d *Document) anchorPaths() {
	for field, path := range d.Paths() {
		if _, imported := d.origin(field); IsRelative(*path) && !imported {
			*path = filepath.Join(filepath.Dir(d.report.Position(fullPath(field)).File), *path)
		}
	}
}

// readFiles expands ~, and puts what the registries' files hold in the place of their names.
func (d *Document) readFiles(s Source) (problems api.Problems) {
	dir, _ := os.UserHomeDir() // Without one, the path stays as typed and fails when it is opened.
	for _, path := range d.Paths() {
		*path = home.Expand(*path, dir)
	}
	use := func(field, file string, take func([]byte) error) {
		if file == "" {
			return
		}
		content, err := s.readSideFile(file)
		if err == nil {
			err = take(content)
		}
		if err != nil {
			problems.Add(field, "%v", err)
		}
	}
	for i := range d.Cluster.Spec.Registries {
		r, path := &d.Cluster.Spec.Registries[i], api.ItemPath("registries", i)
		use(path+".caFile", r.CAFile, r.TakeCA)
		use(path+".loginFile", r.LoginFile, r.TakeLogin)
	}
	return problems
}

// openNamed opens a file that an importer needs.
func (s Source) openNamed(path string) (io.ReadCloser, string, error) {
	if filepath.IsAbs(path) {
		file, err := s.open(path)
		return file, path, err
	}
	name := filepath.Join(s.Dir, path)
	file, err := s.open(name)
	if s.Dir == "" && errors.Is(err, fs.ErrNotExist) {
		name = filepath.Join(filepath.Dir(s.File), path)
		file, err = s.open(name)
	}
	return file, name, err
}

func (s Source) readSideFile(file string) ([]byte, error) {
	opened, err := s.open(file)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return yamldoc.ReadText(file, opened)
}
