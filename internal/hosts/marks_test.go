package hosts

import (
	"encoding/json"
	"os"
	"path"
	"strings"
	"testing"
)

// The fixtures are as the first release writes them, and every later one must read them.
func TestMarksOfFormat1AreStillRead(t *testing.T) {
	found := map[string]string{}
	for _, file := range []string{claimFile, recordFile} {
		text, err := os.ReadFile("testdata/format-1/" + path.Base(file))
		if err != nil {
			t.Fatal(err)
		}
		found[file] = string(text)
	}
	h := new(Host)
	if err := h.takeMarks(found); err != nil {
		t.Fatal(err)
	}
	if record, exists := (Hosts{h}).Record("metal"); !exists || !h.BelongsTo(record) || !record.Served || record.Components.Kubernetes != "1.34.3" {
		t.Errorf("the record is %+v", record)
	}
	// A key that was renamed would be dropped without a word.
	for file, into := range map[string]any{claimFile: new(claim), recordFile: new(storedRecord)} {
		strict := json.NewDecoder(strings.NewReader(found[file]))
		strict.DisallowUnknownFields()
		if err := strict.Decode(into); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}

	found[claimFile] = strings.Replace(found[claimFile], `"format": 1`, `"format": 99`, 1)
	if err := new(Host).takeMarks(found); err == nil || !strings.Contains(err.Error(), "use a newer kubestead") {
		t.Errorf("a later format: %v", err)
	}
}
