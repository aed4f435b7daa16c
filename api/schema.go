package api

import _ "embed"

// The generator lives in a test, so that the binary does not link it.
//
//go:generate go test -run TestSchemaIsCurrent . -update
//go:embed schema.json
var schema string

// Schema returns the JSON schema of a Cluster.
func Schema() []byte { return []byte(schema) }
