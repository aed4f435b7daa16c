package api

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
)

func TestReferenceIsCurrent(t *testing.T) {
	const file, begin, end = "../docs/file.md", "<!-- begin: go generate ./api -->\n", "<!-- end -->\n"
	page, err := os.ReadFile(file)
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, marked := strings.Cut(rest, end)
	if !marked {
		t.Fatalf("%s has no place for the tables (%v)", file, err)
	}

	spec := kindSchema(t, KindCluster).Properties.Value("spec")
	pool := spec.Properties.Value("pools").Items
	const header = "| Field | Type | Meaning |\n|---|---|---|\n"
	tables := "### Under `spec`\n\n" + header + rows("", spec) + "\n### Under each of `pools` and, without `name`, under `controlPlane`\n\n" + header + rows("", pool)
	current(t, file, []byte(before+begin+tables+end+after))
}

// rows has a line for each field below s, but for those of a pool, which have their own table.
func rows(prefix string, s *jsonschema.Schema) string {
	var out strings.Builder
	for key, field := range s.Properties.FromOldest() {
		kind, isPool := typeName(field), key == "controlPlane" || key == "pools"
		if slices.Contains(s.Required, key) {
			kind += ", required"
		}
		meaning := field.Description
		if rest, ok := strings.CutPrefix(meaning, key+" "); ok {
			rest = strings.TrimPrefix(strings.TrimPrefix(rest, "is "), "are ")
			meaning = strings.ToUpper(rest[:1]) + rest[1:]
		}
		if field.Properties == nil || meaning != "" {
			fmt.Fprintf(&out, "| `%s%s` | %s | %s |\n", prefix, key, kind, meaning)
		}
		switch {
		case isPool:
		case field.Properties != nil:
			out.WriteString(rows(prefix+key+".", field))
		case field.Items != nil && field.Items.Properties != nil:
			out.WriteString(rows(prefix+key+"[].", field.Items))
		}
	}
	return out.String()
}

func typeName(s *jsonschema.Schema) string {
	switch {
	case s.Enum != nil:
		return "`" + strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Enum), "[]"), " ", "`, `") + "`"
	case s.Title != "":
		return s.Title
	case s.Items != nil:
		return typeName(s.Items) + " list"
	case s.Properties != nil:
		return "section"
	case s.Type == "object":
		return "map"
	case s.Type == "boolean":
		return "`true`, `false`"
	case s.Type == "integer":
		return "number"
	}
	return "text"
}
