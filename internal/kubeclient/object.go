package kubeclient

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"kubestead/internal/engine"
)

// Object is one of any kind.
type Object = unstructured.Unstructured

// ParseObjects reads YAML documents as kubectl does: empty ones are skipped, and a List gives its items.
func ParseObjects(text string) ([]*Object, error) {
	var objects []*Object
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for n := 1; ; n++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err == nil {
			objects, err = appendDocument(objects, document)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", n, err)
		}
	}
}

func appendDocument(objects []*Object, document []byte) ([]*Object, error) {
	text, err := yaml.YAMLToJSON(document)
	if err != nil {
		return nil, err
	}
	parsed := new(Object)
	if utilyaml.Unmarshal(text, &parsed.Object) != nil {
		return nil, errors.New("it is not a Kubernetes object")
	}
	add := func(item runtime.Object) error {
		o := item.(*Object)
		if o.GetAPIVersion() == "" || o.GetKind() == "" || o.GetName() == "" {
			return errors.New("an object needs apiVersion, kind and metadata.name")
		}
		// In a path, such a name would lead to something else.
		for _, name := range []string{o.GetNamespace(), o.GetName()} {
			if name == "." || name == ".." || strings.ContainsAny(name, "/%") {
				return fmt.Errorf("%q is not a name for an object", name)
			}
		}
		if _, _, err := unstructured.NestedNullCoercingStringMap(o.Object, "metadata", "annotations"); err != nil && hasAnnotations(o) {
			return fmt.Errorf("%s: the values of annotations are text; put numbers, true and false in quotes", RefOf(o))
		}
		objects = append(objects, o)
		return nil
	}
	switch {
	case len(parsed.Object) == 0:
	case strings.HasSuffix(parsed.GetKind(), "List") && parsed.IsList():
		err = parsed.EachListItem(add)
	default:
		err = add(parsed)
	}
	return objects, err
}

func hasAnnotations(o *Object) bool {
	annotations, _, _ := unstructured.NestedFieldNoCopy(o.Object, "metadata", "annotations")
	return annotations != nil
}

// Ref names an object. Namespace is ignored for a kind that has none.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// RefOf names o.
func RefOf(o *Object) Ref { return Ref{o.GetAPIVersion(), o.GetKind(), o.GetNamespace(), o.GetName()} }

func (r Ref) String() string { return r.Kind + " " + r.Name }

// GroupKind is the kind in the form "Deployment.apps", which is the same for all its versions.
func (r Ref) GroupKind() string {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind().String()
}

// Same reports whether both name one object, in whichever versions of its kind.
func (r Ref) Same(other Ref) bool {
	return r.Name == other.Name && r.Namespace == other.Namespace && r.GroupKind() == other.GroupKind()
}

// ErrUnknownKind is wrapped in a Passing error if a definition may be on its way.
var ErrUnknownKind = errors.New("the cluster has no such kind")

// Locate returns an object's path, and whether its kind has namespaces.
func (c *Client) Locate(ctx context.Context, r Ref) (at string, namespaced bool, err error) {
	at = path.Join("/apis", r.APIVersion)
	if !strings.Contains(r.APIVersion, "/") {
		at = path.Join("/api", r.APIVersion)
	}
	resource, err := c.resource(ctx, at, r.Kind)
	if err != nil {
		return "", false, fmt.Errorf("%s of %s: %w", r.Kind, r.APIVersion, err)
	}
	if resource.Namespaced {
		at = path.Join(at, "namespaces", r.Namespace)
	}
	return path.Join(at, resource.Name, r.Name), resource.Namespaced, nil
}

// resource asks about an API group only if what it last heard lacks the kind.
func (c *Client) resource(ctx context.Context, group, kind string) (metav1.APIResource, error) {
	c.discovering.Lock()
	defer c.discovering.Unlock()
	matches := func(r metav1.APIResource) bool { return r.Kind == kind && !strings.Contains(r.Name, "/") }
	if !slices.ContainsFunc(c.resources[group], matches) {
		list, err := c.Get[metav1.APIResourceList](ctx, group)
		if err != nil && !apierrors.IsNotFound(err) {
			return metav1.APIResource{}, err
		}
		c.resources[group] = list.APIResources
	}
	if i := slices.IndexFunc(c.resources[group], matches); i >= 0 {
		return c.resources[group][i], nil
	}
	if !strings.Contains(group, ".") { // no definition can add to such a group
		return metav1.APIResource{}, ErrUnknownKind
	}
	return metav1.APIResource{}, engine.Passing(ErrUnknownKind)
}
