package ztp

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kubestead/internal/yamldoc"
	"kubestead/internal/ztp/kustomize"
)

// noManifestsMark is a file beside the plugin that lets it do without built-in manifests, as kustomize passes no flags.
const noManifestsMark = "no-builtin-manifests"

// Plugin says how to install the kustomize plugin.
type Plugin struct {
	// Home is kustomize's directory of plugins, and Program this one.
	Home, Program string
	// ManifestPath, if set, is linked beside the plugin as its built-in manifests.
	ManifestPath       string
	NoBuiltinManifests bool
	// Force replaces a program that is there, such as the generator itself.
	Force bool
}

// Install links the program into place for each version of SiteConfig, and returns the links.
func (p Plugin) Install() ([]string, error) {
	links := []string{kustomize.PluginPath(p.Home, v1, Kind), kustomize.PluginPath(p.Home, v2, Kind)}
	if p.ManifestPath != "" {
		if entries, err := os.ReadDir(p.ManifestPath); err != nil {
			return nil, err
		} else if len(entries) == 0 {
			return nil, fmt.Errorf("%s has no manifests", p.ManifestPath)
		}
	}
	for _, link := range links {
		if isOwnFile(link) && !p.Force {
			return nil, fmt.Errorf("%s is another program; move it away, or replace it with --force", link)
		}
		if manifests := filepath.Join(filepath.Dir(link), ManifestDir); isOwnFile(manifests) && p.ManifestPath != "" {
			return nil, fmt.Errorf("%s has built-in manifests already; leave out --manifestPath to use them, or move them away", manifests)
		}
	}
	for _, link := range links {
		if err := p.installAt(link); err != nil {
			return nil, err
		}
	}
	return links, nil
}

func isOwnFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink == 0
}

func (p Plugin) installAt(link string) error {
	dir := filepath.Dir(link)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := relink(p.Program, link); err != nil {
		return err
	}
	switch mark := filepath.Join(dir, noManifestsMark); {
	case p.NoBuiltinManifests:
		return os.WriteFile(mark, nil, 0o666)
	case p.ManifestPath != "":
		return errors.Join(removeIfThere(mark), relink(p.ManifestPath, filepath.Join(dir, ManifestDir)))
	}
	return nil
}

func relink(target, link string) error {
	target, err := filepath.Abs(target)
	if err == nil {
		err = removeIfThere(link)
	}
	if err != nil {
		return err
	}
	return os.Symlink(target, link)
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Beside sets what the options take from the program's place: that of the name it was called by, then its own.
func (o *Options) Beside(paths ...string) {
	for _, path := range paths {
		if dir := filepath.Dir(path); path != "" && dir != "." && !slices.Contains(o.programDirs, dir) {
			o.programDirs = append(o.programDirs, dir)
			// Unlike the flag, the mark hides no manifests that a repository has.
			if isOwnFile(filepath.Join(dir, noManifestsMark)) && !o.NoBuiltinManifests && o.ManifestPath == "" {
				o.NoBuiltinManifests, o.ManifestPath = true, ManifestDir
			}
		}
	}
}

// RenderCopy is Render for the temporary copy that kustomize hands to a plugin. Errors are given at the original's
// lines. Warnings only name the site, as a search for each of a thousand originals would cost more than the rest.
func RenderCopy(file string, o Options) (Output, Findings) {
	output, findings := Render([]string{file}, o)
	if len(findings) == 0 {
		return output, nil
	}
	var name string
	newSession(o).readFile(file, func(document *yamldoc.Node) { name = nameOf(document) })
	if findings.Err() != nil {
		if located := renderOriginal(name, o); located.Err() != nil {
			return nil, located
		}
	}
	for i, f := range findings {
		if f.File == file {
			findings[i].File, findings[i].Line, findings[i].Column = Kind+" "+name, 0, 0
		}
	}
	return output, findings
}

// renderOriginal renders the site of that name among the generators of the working directory's kustomization.
func renderOriginal(name string, o Options) Findings {
	k, _ := kustomize.Read(os.DirFS("."), ".") // Without it, the copy's findings stand.
	if k == nil {
		return nil
	}
	s := newSession(o)
	for _, entry := range k.Generators {
		newSession(o).readFile(entry.Text, func(document *yamldoc.Node) {
			if nameOf(document) == name {
				s.produceSite(document, renderCluster)
			}
		})
	}
	return s.sorted()
}
