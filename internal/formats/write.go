package formats

import (
	"encoding/json"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"kubestead/api"
)

// WriteYAML writes one document, with its keys in the order of the reference.
func WriteYAML(w io.Writer, object api.Object) error {
	asJSON, err := json.Marshal(object)
	if err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(asJSON, &document); err != nil {
		return err
	}
	restyle(&document)
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := encoder.Encode(&document); err != nil {
		return err
	}
	return encoder.Close()
}

// restyle drops JSON's braces and quotes. The encoder puts back those that YAML 1.2 needs.
func restyle(n *yaml.Node) {
	switch strings.ToLower(n.Value) {
	case "y", "n", "yes", "no", "on", "off", "<<": // These are not text to YAML 1.1, which Helm and Ansible read.
	default:
		n.Style = 0
	}
	for _, child := range n.Content {
		restyle(child)
	}
}
