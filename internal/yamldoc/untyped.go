package yamldoc

import (
	"math"
	"strconv"
	"strings"
)

// untyped is n as Helm would read it, for data that is passed through. Nulls stay, and nothing is a placeholder.
func (d *decoder) untyped(n *Node, path string) any {
	switch {
	case n.Is(Map):
		d.Problems = append(d.Problems, n.RepeatedKeys(path)...)
		values := make(map[string]any, len(n.Fields))
		for _, f := range n.Fields {
			values[f.Key] = d.untyped(f.Value, path)
		}
		return values
	case n.Is(List):
		values := make([]any, len(n.Items))
		for i, item := range n.Items {
			values[i] = d.untyped(item, path)
		}
		return values
	case n.Is(Null):
		return nil
	case n.Plain:
		return resolve(n.Text)
	}
	return n.Text
}

// resolve gives a scalar without quotes its type in YAML 1.1.
func resolve(text string) any {
	if whole, err := strconv.ParseInt(text, 0, 64); err == nil {
		return whole
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(number, 0) && !math.IsNaN(number) && !strings.ContainsAny(text, "xX") {
		return number
	}
	switch text {
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE":
		return true
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE":
		return false
	}
	return text
}
