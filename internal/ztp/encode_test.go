package ztp

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	kubeyaml "sigs.k8s.io/yaml"
)

// TestEncodedDataReadsBack has awkward data read by YAML 1.2, and by the YAML 1.1 of kubectl.
func TestEncodedDataReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := append(strings.Fields(`a y No off null ~ true 0 1 07 0x1f 1e3 1_0 . .inf - -- --- : , # ' " \ / { } [ ] | > * & ! % @ = << ? é 2001-01-01 T`),
		" ", "\n", "\n", "\t", "\r", "\x00", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "\U0001f600", strings.Repeat("long", 300))
	text := func() string {
		var b strings.Builder
		for range random.IntN(6) {
			b.WriteString(parts[random.IntN(len(parts))])
		}
		return b.String()
	}
	var value func(depth int) any
	value = func(depth int) any {
		switch n := random.IntN(8); {
		case n == 0 && depth < 4:
			return []any{value(depth + 1), value(depth + 1)}[:random.IntN(3)]
		case n == 1 && depth < 4:
			return object{"k" + text(): value(depth + 1), strings.Replace(text(), "<<", "", 1): value(depth + 1)}
		case n == 2:
			return []any{nil, true, int64(-7), 0.25, object{}}[random.IntN(5)]
		}
		return text()
	}
	for range 3000 {
		data := object{"a": value(0), "z": value(0)}
		encoded := bytes.Join(new(encoder).document(data), nil)
		var old object
		if err := kubeyaml.Unmarshal(encoded, &old); err != nil || toJSON(old) != toJSON(data) || toJSON(documentsOf(t, string(encoded))[0]) != toJSON(data) {
			t.Fatalf("%s\nwas written as\n%s\nand read as %s (%v)", toJSON(data), encoded, toJSON(old), err)
		}
	}
}
