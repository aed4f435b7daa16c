package ztp

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// BenchmarkRender reads a file for each site. Time and memory for a site should not depend on their number.
func BenchmarkRender(b *testing.B) {
	inWorkspace(b)
	for i := range 17 {
		write(b, fmt.Sprintf("seventeen/%d.yaml", i), "kind: MachineConfig\nspec: |\n"+strings.Repeat("  a line of a script that is installed\n", 90))
	}
	var files []string
	for i := range 10_000 {
		name := fmt.Sprintf("site-%d", i)
		files = append(files, write(b, name+".yaml", edits{"harbour", name, "quay", name}.apply(b)))
	}
	for _, o := range []Options{{NoBuiltinManifests: true}, {ManifestPath: "seventeen"}} {
		for _, sites := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("manifests=%t/sites=%d", !o.NoBuiltinManifests, sites), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					output, findings := Render(files[:sites], o)
					must(b, findings.Err())
					must(b, output.Write(io.Discard))
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*sites), "µs/site")
			})
		}
	}
}
