package api

import _ "embed"

// The generators of this and of the tables in docs/file.md live in tests, so that the binary does not link it.
//
//go:generate go test -run IsCurrent . -update
//go:embed schema.json
var schema string

// Schema returns the JSON schema of every kind.
func Schema() []byte { return []byte(schema) }
