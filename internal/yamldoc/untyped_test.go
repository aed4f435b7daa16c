package yamldoc

import (
	"encoding/json"
	"testing"

	"sigs.k8s.io/yaml"
)

// Helm reads a values file with sigs.k8s.io/yaml.
func TestUntypedValuesAreHelms(t *testing.T) {
	for _, scalar := range []string{"n", "Y", "no", "On", "oN", "tRUE", "FALSE", `"n"`, "0", "1", "0x1F", "010", "1.5", "1e3", "1.2.3", "~"} {
		text := "v: " + scalar
		var values map[string]any
		Decode(parse(t, text), &values)
		got, _ := json.Marshal(values)
		if want, err := yaml.YAMLToJSON([]byte(text)); err != nil || string(got) != string(want) {
			t.Errorf("%s: got %s, want %s (%v)", scalar, got, want, err)
		}
	}
}
