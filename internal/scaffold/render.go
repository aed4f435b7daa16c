package scaffold

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"kubestead/internal/formats"
	"kubestead/internal/openstack"
	"kubestead/internal/versions"
)

//go:embed cluster.yaml.tmpl
var fileTemplate string

// volumeSize is the least that preflight takes without a warning, in GiB.
const volumeSize = 100

// File is what a new file says.
type File struct {
	// Cloud is written if set. Without it, whatever found the login this time finds it again.
	Cloud   string
	Offer   openstack.Offer
	Answers Answers
	Key     Key
}

// view is a File as the template wants it.
type view struct {
	File
	Name, Image, ExternalNetwork, Version string
	Subnets, AllowAPI, AllowSSH           []string
	ControlPlane, Workers                 servers
}

type servers struct {
	Count, VolumeSize int
	Flavor            string
}

// Render returns the commented file, which is valid. Every question must have an answer that passed its Check.
func (f File) Render() ([]byte, error) {
	v, err := f.view()
	if err != nil {
		return nil, err
	}
	// Go's escapes are all YAML's too, so quoted text stays text, in comments as well.
	functions := template.FuncMap{"q": strconv.Quote, "qs": func(values []string) string {
		quoted := make([]string, len(values))
		for i, value := range values {
			quoted[i] = strconv.Quote(value)
		}
		return "[" + strings.Join(quoted, ", ") + "]"
	}}
	var out bytes.Buffer
	if err := template.Must(template.New("").Funcs(functions).Parse(fileTemplate)).Execute(&out, v); err != nil {
		return nil, err
	}
	if _, err := formats.Load(formats.Source{File: "-", Stdin: bytes.NewReader(out.Bytes())}); err != nil {
		return nil, fmt.Errorf("these answers make no valid file: %w", err)
	}
	return out.Bytes(), nil
}

func (f File) view() (*view, error) {
	a := f.Answers
	if a.WorkerFlavor == "" || a.WorkerFlavor == sameFlavor {
		a.WorkerFlavor = a.Flavor
	}
	for _, q := range Questions(f.Offer, &a) {
		if *q.Answer != "" && len(q.Choices) > 0 {
			choice, err := q.choose(*q.Answer)
			if err != nil {
				return nil, err
			}
			*q.Answer = choice.Value
		}
	}
	v := &view{
		File: f, Name: a.Name, Image: a.Image, ExternalNetwork: a.ExternalNetwork,
		Version: fmt.Sprintf("1.%d", versions.Newest().Minor()),
	}
	for subnet := range strings.SplitSeq(a.Subnets, ",") {
		if subnet = strings.TrimSpace(subnet); subnet != "" {
			v.Subnets = append(v.Subnets, subnet)
		}
	}
	var err error
	if v.ControlPlane, err = f.servers(a.ControlPlanes, a.Flavor); err != nil {
		return nil, err
	}
	if v.Workers, err = f.servers(a.Workers, a.WorkerFlavor); err != nil {
		return nil, err
	}
	toAPI, errAPI := allowed(a.AllowAPI)
	toSSH, errSSH := allowed(a.AllowSSH)
	v.AllowAPI, v.AllowSSH = texts(toAPI), texts(toSSH)
	return v, cmp.Or(errAPI, errSSH)
}

func (f File) servers(count, flavor string) (servers, error) {
	n, err := strconv.Atoi(count)
	s := servers{Count: n, Flavor: flavor}
	if slices.ContainsFunc(f.Offer.Flavors, func(o openstack.Flavor) bool { return o.NeedsVolume && (o.ID == flavor || o.Name == flavor) }) {
		s.VolumeSize = volumeSize
	}
	return s, err
}

func texts(ranges []netip.Prefix) []string {
	var all []string
	for _, r := range ranges {
		all = append(all, r.String())
	}
	return all
}
