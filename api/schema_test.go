package api

import (
	"bytes"
	"encoding/json"
	"flag"
	"net/netip"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
)

var update = flag.Bool("update", false, "rewrite the generated files")

// current fails unless file holds want, or makes it so under -update.
func current(t *testing.T, file string, want []byte) {
	t.Helper()
	if *update {
		if err := os.WriteFile(file, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(file); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is out of date (%v); run go generate ./api", file, err)
	}
}

func TestSchemaIsCurrent(t *testing.T) {
	text, err := json.MarshalIndent(fileSchema(t), "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	current(t, "schema.json", append(text, '\n'))
}

// fileSchema picks each document's schema by its kind, so that an editor's errors are about that kind alone.
func fileSchema(t *testing.T) *jsonschema.Schema {
	file := withKind(&jsonschema.Schema{Type: "string"})
	file.Version, file.Title = jsonschema.Version, "kubestead"
	for _, kind := range Kinds() {
		s := kindSchema(t, kind)
		file.Properties.Value("kind").Enum = append(file.Properties.Value("kind").Enum, kind)
		file.AllOf = append(file.AllOf, &jsonschema.Schema{If: withKind(&jsonschema.Schema{Const: kind}), Then: s})
	}
	return file
}

func withKind(kind *jsonschema.Schema) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties(), Required: []string{"kind"}}
	s.Properties.Set("kind", kind)
	return s
}

func kindSchema(t *testing.T, kind string) *jsonschema.Schema {
	var source jsonschema.Reflector
	if err := source.AddGoComments("kubestead/api", "."); err != nil {
		t.Fatal(err)
	}
	r := &jsonschema.Reflector{Anonymous: true, DoNotReference: true, Mapper: scalarSchema}
	r.LookupComment = func(owner reflect.Type, fieldName string) string {
		if fieldName == "" {
			return ""
		}
		field, _ := owner.FieldByName(fieldName)
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		comment := strings.Join(strings.Fields(source.CommentMap[owner.PkgPath()+"."+owner.Name()+"."+fieldName]), " ")
		// A Go comment starts with the field's name in Go; users know it by its key.
		if rest, ok := strings.CutPrefix(comment, fieldName+" "); ok {
			return key + " " + rest
		}
		return comment
	}
	s := r.Reflect(NewObject(kind))
	s.Version, s.Title = "", kind
	s.Properties.Value("apiVersion").Const = Version
	s.Properties.Value("kind").Const = kind
	if kind != KindCluster {
		return s
	}
	spec := s.Properties.Value("spec").Properties
	spec.Value("controlPlane").Properties.Value("count").Enum = []any{1, 3, 5, 7}
	spec.Value("controlPlane").Description = "controlPlane runs etcd and the API servers."
	// An editor reads an unquoted 1.34 as a number.
	version := spec.Value("kubernetes").Properties.Value("version")
	version.Type, version.AnyOf = "", []*jsonschema.Schema{{Type: "string"}, {Type: "number"}}
	// An option takes one scalar or several.
	spec.Value("openstack").Properties.Value("cloudConfig").AdditionalProperties.AdditionalProperties = jsonschema.TrueSchema
	return s
}

func scalarSchema(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[netip.Addr]():
		return &jsonschema.Schema{Type: "string", Title: "address", Pattern: `^[0-9a-fA-F:.]+$`}
	case reflect.TypeFor[netip.Prefix]():
		return &jsonschema.Schema{Type: "string", Title: "CIDR", Pattern: `^[0-9a-fA-F:.]+/[0-9]+$`}
	}
	values, ok := reflect.Zero(t).Interface().(interface{ Values() []string })
	if !ok {
		return nil
	}
	s := &jsonschema.Schema{Type: "string"}
	for _, value := range values.Values() {
		s.Enum = append(s.Enum, value)
	}
	return s
}
