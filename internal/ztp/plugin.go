package ztp

import (
	"os"
	"path/filepath"
	"slices"

	"kubestead/internal/yamldoc"
	"kubestead/internal/ztp/kustomize"
)

// Beside sets what the options take from the program's place: that of the name it was called by, then its own.
func (o *Options) Beside(paths ...string) {
	for _, path := range paths {
		if dir := filepath.Dir(path); path != "" && dir != "." && !slices.Contains(o.programDirs, dir) {
			o.programDirs = append(o.programDirs, dir)
			// Unlike the flag, the mark hides no manifests that a repository has.
			if existsAndIsNoLink(filepath.Join(dir, noManifestsMark)) && !o.NoBuiltinManifests && o.ManifestPath == "" {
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
