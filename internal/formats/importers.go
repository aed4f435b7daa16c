package formats

import (
	"kubestead/internal/formats/bmctl"
	"kubestead/internal/formats/foreign"
	"kubestead/internal/formats/installconfig"
	"kubestead/internal/formats/magnum"
	"kubestead/internal/formats/siteconfig"
)

// foreignNames says in an error what foreignFormats read.
const foreignNames = "an install-config, a bmctl file, a SiteConfig or a Magnum template"

// foreignFormats are tried in turn on a file in which no document has our apiVersion.
func foreignFormats() []foreign.Format {
	return []foreign.Format{bmctl.Read, installconfig.Read, siteconfig.Read, magnum.Read}
}
