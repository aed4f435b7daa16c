package ztp

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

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
		if existsAndIsNoLink(link) && !p.Force {
			return nil, fmt.Errorf("%s is another program; move it away, or replace it with --force", link)
		}
		if manifests := filepath.Join(filepath.Dir(link), ManifestDir); existsAndIsNoLink(manifests) && p.ManifestPath != "" {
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

func existsAndIsNoLink(path string) bool {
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
	if err == nil && !leadsTo(link, target) {
		err = errors.Join(removeIfThere(link), os.Symlink(target, link))
	}
	return err
}

// leadsTo is also true of a link that is given as its own target.
func leadsTo(link, target string) bool {
	linked, _ := os.Stat(link)
	wanted, _ := os.Stat(target)
	return os.SameFile(linked, wanted)
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
