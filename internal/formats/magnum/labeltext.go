package magnum

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"kubestead/internal/yamldoc"
)

// SplitLabels reads labels that are one text: k:v,k:v as for Ansible, or k=v,k=v as for the openstack command.
// A value may hold colons and commas. All of the map that it returns stands at the text's place.
func SplitLabels(text *yamldoc.Node) (*yamldoc.Node, error) {
	pair := regexp.MustCompile(`(?s)^\s*([A-Za-z][\w.-]*)\s*([:=])(.*)$`)
	var separator string
	var keys []string
	var values [][]string
	for piece := range strings.SplitSeq(strings.Trim(text.Text, ", \t\n"), ",") {
		switch found := pair.FindStringSubmatch(piece); {
		case found != nil && !strings.HasPrefix(found[3], "//") && !isAddress(piece):
			if separator = cmp.Or(separator, found[2]); found[2] != separator {
				return nil, fmt.Errorf("has keys that end in : and in =, so %.80q may be a label or part of the value before it; give a dictionary", found[1])
			}
			keys, values = append(keys, found[1]), append(values, []string{found[3]})
		case len(keys) == 0:
			return nil, errors.New("must be a dictionary, or text of the form key:value,key:value")
		default:
			values[len(values)-1] = append(values[len(values)-1], piece)
		}
	}
	labels := &yamldoc.Node{Kind: yamldoc.Map, At: text.At}
	for i, key := range keys {
		value := &yamldoc.Node{Kind: yamldoc.Scalar, At: text.At, Text: strings.TrimSpace(strings.Join(values[i], ","))}
		labels.Fields = append(labels.Fields, yamldoc.Field{Key: key, At: text.At, Value: value})
	}
	return labels, nil
}

// isAddress tells an IPv6 address or range in a list from a key and a value.
func isAddress(piece string) bool {
	address, _, _ := strings.Cut(strings.TrimSpace(piece), "/")
	_, err := netip.ParseAddr(address)
	return err == nil
}
