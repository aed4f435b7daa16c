package ansible

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/formats/magnum"
	"kubestead/internal/suggest"
	"kubestead/internal/yamldoc"
)

// Ansible checks and converts the arguments of Python modules only. This does the same for ours, by its rules.

// parameter is one of a module's.
type parameter struct {
	name    string
	aliases []string
	// key is the field of the kind's spec that it fills, if any.
	key string
	// read converts the forms that Ansible allows for the parameter's type. Numbers and text need none.
	read reader
}

// A reader may return nil, for a value that means that the parameter was left out.
type reader func(*yamldoc.Node) (*yamldoc.Node, error)

// fromTask is where each value stands, in messages about logins.
var fromTask = yamldoc.Position{File: "the task"}

func text(value string) *yamldoc.Node {
	return &yamldoc.Node{Kind: yamldoc.Scalar, Text: value, At: fromTask}
}

func newMap() *yamldoc.Node { return &yamldoc.Node{Kind: yamldoc.Map, At: fromTask} }

// put adds an entry to a map that is being built, unless the value is nil.
func put(to *yamldoc.Node, key string, value *yamldoc.Node) {
	if value != nil {
		to.Fields = append(to.Fields, yamldoc.Field{Key: key, At: fromTask, Value: value})
	}
}

// nodeOf gives each scalar the text that Python would, since that is what the modules that ours replace sent to the services.
func nodeOf(value any) *yamldoc.Node {
	switch value := value.(type) {
	case nil:
		return nil
	case bool:
		return text(map[bool]string{true: "True", false: "False"}[value])
	case map[string]any:
		n := newMap()
		for _, key := range slices.Sorted(maps.Keys(value)) {
			put(n, key, nodeOf(value[key]))
		}
		return n
	case []any:
		n := &yamldoc.Node{Kind: yamldoc.List, At: fromTask}
		for _, item := range value {
			if item != nil {
				n.Items = append(n.Items, nodeOf(item))
			}
		}
		return n
	}
	return text(fmt.Sprint(value))
}

// readArguments reads the file that Ansible wrote.
func readArguments(data []byte) (arguments map[string]any, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if decoder.Decode(&arguments) != nil {
		// The decoder's error would quote the file.
		return nil, errors.New("the file of arguments is not a JSON object; this command is for the modules of kubestead.cloud")
	}
	return arguments, nil
}

// bind files the arguments under their main names, and leaves out those that are null.
func (t *task) bind(arguments map[string]any) error {
	var known, unknown []string
	var problems api.Problems
	t.values = newMap()
	for _, p := range t.module.parameters {
		known = append(append(known, p.name), p.aliases...)
		value := nodeOf(arguments[p.name])
		for _, alias := range p.aliases {
			if arguments[alias] == nil {
				continue
			}
			if value != nil {
				t.warn(fmt.Sprintf("Both option %s and its alias %s are set.", p.name, alias))
			}
			value = nodeOf(arguments[alias])
		}
		if value != nil && p.read != nil {
			var err error
			if value, err = p.read(value); err != nil {
				problems.Add(p.name, "%v", err)
			}
		}
		put(t.values, p.name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if !slices.Contains(known, name) && !strings.HasPrefix(name, "_ansible_") {
			unknown = append(unknown, name+suggest.Hint(name, known))
		}
	}
	if len(unknown) > 0 {
		slices.Sort(known)
		problems.Add("", "Unsupported parameters for (%s.%s) module: %s. Supported parameters include: %s.",
			collection, t.name, strings.Join(unknown, ", "), strings.Join(known, ", "))
	}
	return problems.Err()
}

// decode fills a struct, and returns what is wrong with the values.
func decode(n *yamldoc.Node, out any, unknownMatters bool) (problems api.Problems, report *yamldoc.Report) {
	report = yamldoc.Decode(n, out)
	if problems = report.Problems; unknownMatters {
		problems = append(problems, report.Unknown...)
	}
	for i := range problems {
		problems[i].File = ""
	}
	return problems, report
}

// inParameterNames rewrites a message that names the fields of a kind.
func (m *module) inParameterNames(message string) string {
	names := map[string]string{"metadata.name": "name", "cmkID": "cmk_id"}
	for _, p := range m.parameters {
		if p.key != "" {
			names[p.key] = p.name
		}
	}
	return regexp.MustCompile(`"(\\.|[^"\\])*"|metadata\.name|\w+`).ReplaceAllStringFunc(message, func(word string) string {
		if name, found := names[word]; found {
			return name
		}
		return word
	})
}

func boolean(n *yamldoc.Node) (*yamldoc.Node, error) {
	switch strings.ToLower(strings.TrimSpace(n.Text)) {
	case "y", "t", "1.0":
		return text("true"), nil
	case "n", "f", "0.0":
		return text("false"), nil
	}
	return n, nil
}

// dict takes a map, or text that holds one as JSON, as Python prints it, or as k=v pairs. It never quotes the text.
func dict(n *yamldoc.Node) (*yamldoc.Node, error) {
	body := strings.TrimSpace(n.Text)
	switch {
	case n.Is(yamldoc.Map):
		return n, nil
	case strings.HasPrefix(body, "{"):
		if documents, err := yamldoc.Parse(fromTask.File, strings.NewReader(body)); err == nil && len(documents) == 1 && documents[0].Is(yamldoc.Map) {
			return documents[0], nil
		}
	case strings.Contains(body, "="):
		pair, pairs := regexp.MustCompile(`([^\s,=]+)=(?:'([^']*)'|"([^"]*)"|([^\s,]*))`), newMap()
		for _, found := range pair.FindAllStringSubmatch(body, -1) {
			put(pairs, found[1], text(found[2]+found[3]+found[4]))
		}
		if strings.Trim(pair.ReplaceAllString(body, ""), ", \t\n") == "" {
			return pairs, nil
		}
	}
	return nil, errors.New("must be a dictionary")
}

// labels takes a map, or text that holds one as JSON or as pairs.
func labels(n *yamldoc.Node) (*yamldoc.Node, error) {
	body := strings.TrimSpace(n.Text)
	switch {
	case !n.Is(yamldoc.Scalar) || strings.HasPrefix(body, "{"):
		return dict(n)
	case body == "":
		return nil, nil
	}
	return magnum.SplitLabels(n)
}

// listOf reads each item of a list.
func listOf(read reader) reader {
	return func(n *yamldoc.Node) (*yamldoc.Node, error) {
		if n.Is(yamldoc.Map) {
			return nil, errors.New("must be a list")
		}
		list := &yamldoc.Node{Kind: yamldoc.List, At: fromTask}
		for i, item := range n.Elements() {
			item, err := read(item)
			if err != nil {
				return nil, fmt.Errorf("item %d %w", i+1, err)
			}
			list.Items = append(list.Items, item)
		}
		return list, nil
	}
}
