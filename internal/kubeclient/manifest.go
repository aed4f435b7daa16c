package kubeclient

import (
	"context"
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// ApplyManifest applies each document of one of kubestead's own manifests, in order.
func (c *Client) ApplyManifest(ctx context.Context, manifest string) error {
	for document := range strings.SplitSeq(manifest, "\n---\n") {
		at, err := pathOf(document)
		if err != nil {
			return err
		}
		if err := c.Apply(ctx, at, []byte(document)); err != nil {
			return fmt.Errorf("applying %s: %w", at, err)
		}
	}
	return nil
}

// pathOf needs no discovery, since built-in kinds have regular plurals.
func pathOf(document string) (string, error) {
	var object struct {
		APIVersion string
		Kind       string
		Metadata   struct{ Name, Namespace string }
	}
	if err := yaml.Unmarshal([]byte(document), &object); err != nil {
		return "", err
	}
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(object.APIVersion, object.Kind))
	at := path.Join("/apis", object.APIVersion)
	if resource.Group == "" {
		at = path.Join("/api", object.APIVersion)
	}
	if object.Metadata.Namespace != "" {
		at = path.Join(at, "namespaces", object.Metadata.Namespace)
	}
	return path.Join(at, resource.Resource, object.Metadata.Name), nil
}
