package managed

import (
	"kubestead/api"
	"kubestead/internal/formats"
)

// FromFile returns the file's resources of the managed kinds, of which there may be none.
func FromFile(f *formats.File) ([]Resource, error) {
	documents, err := f.Resources()
	resources := make([]Resource, len(documents))
	for i, d := range documents {
		resources[i] = Resource{d.Object.(api.Managed), d.Locate}
	}
	return resources, err
}
