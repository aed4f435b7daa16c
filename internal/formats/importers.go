package formats

import (
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/formats/bmctl"
	"kubestead/internal/formats/foreign"
	"kubestead/internal/formats/installconfig"
	"kubestead/internal/formats/magnum"
	"kubestead/internal/formats/siteconfig"
	"kubestead/internal/yamldoc"
)

// foreignNames says in an error what foreignFormats read.
const foreignNames = "an install-config, a bmctl file, a SiteConfig or a Magnum template"

// foreignFormats are tried in turn on a file in which no document has our apiVersion.
func foreignFormats() []foreign.Format {
	return []foreign.Format{bmctl.Read, installconfig.Read, siteconfig.Read, magnum.Read}
}

// Recognises reports whether a file is meant as one that Read takes, valid or not. Another project's kind: Cluster is not.
func Recognises(documents []*yamldoc.Node) bool {
	product, _, _ := strings.Cut(api.Version, "/")
	return slices.ContainsFunc(documents, func(d *yamldoc.Node) bool {
		version := d.Get("apiVersion").String()
		return strings.HasPrefix(strings.ToLower(version), product) ||
			version == "" && d.Get("spec") != nil && api.NewObject(d.Get("kind").String()) != nil
	}) || len(documents) > 0 && slices.ContainsFunc(foreignFormats(), func(format foreign.Format) bool {
		entries, err := format(documents)
		return err != nil || len(entries) > 0
	})
}
