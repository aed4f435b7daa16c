package foreign

import "kubestead/internal/yamldoc"

// WithStrays adds to the first entry the documents that belong to no cluster, so that each gets a note, once.
func WithStrays(entries []Entry, strays []*yamldoc.Node) []Entry {
	if len(entries) > 0 {
		convert := entries[0].Convert
		entries[0].Convert = func(im *Import) {
			convert(im)
			for _, stray := range strays {
				im.Open(stray, "")
			}
		}
	}
	return entries
}
