package suggest

import "testing"

func TestHint(t *testing.T) {
	known := []string{"m1.small", "m1.large", "m1.xlarge", "count", "ubuntu-24.04-minimal", "ubuntu-24.04", "vip", "externalNetwork"}
	for word, want := range map[string]string{
		"m1.larg":          "m1.large",
		"cuont":            "count",
		"VIP":              "vip",
		"vpi":              "vip",
		"external_network": "externalNetwork",
		"ubuntu":           "ubuntu-24.04",
		"replicas":         "",
		"u":                "",
		"":                 "",
	} {
		if want != "" {
			want = `; did you mean "` + want + `"?`
		}
		if got := Hint(word, known); got != want {
			t.Errorf("Hint(%q) = %q, want %q", word, got, want)
		}
	}
}
