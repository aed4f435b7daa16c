package scaffold

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/formats"
	"kubestead/internal/formats/foreign"
	importer "kubestead/internal/formats/magnum"
	"kubestead/internal/magnum"
	"kubestead/internal/openstack"
)

// Template is one of Magnum's, to start a file from. It answers some questions, and gives what none asks.
type Template struct {
	source formats.Source
	// alone is the template's cluster before any answer.
	alone *api.Cluster
}

// ImportTemplate refuses a template that no cluster can be made of.
func ImportTemplate(found *magnum.Template) (*Template, error) {
	text, err := json.Marshal(found)
	if err != nil {
		return nil, err
	}
	t := &Template{source: formats.Source{File: fmt.Sprintf("Magnum template %q", found.Name), Text: string(text)}}
	draft, err := draftOf(t.source)
	if err != nil {
		return nil, err
	}
	t.alone = draft.Cluster
	return t, nil
}

// draftOf drops the lines and columns, which are those of a text that the user has never seen.
func draftOf(source formats.Source) (*formats.Document, error) {
	file, err := formats.Read(source)
	var drafts []*formats.Document
	if err == nil {
		drafts, err = file.Drafts()
	}
	if problems, failed := errors.AsType[api.Problems](err); failed {
		return nil, unplaced(problems, source.File)
	} else if err != nil {
		return nil, err
	}
	for i := range drafts[0].Notes {
		drafts[0].Notes[i].Line = 0
	}
	drafts[0].Needs = unplaced(drafts[0].Needs, source.File)
	return drafts[0], nil
}

func unplaced(problems api.Problems, file string) api.Problems {
	for i := range problems {
		problems[i].File, problems[i].Line = file, 0
	}
	return problems
}

// Answer fills in what no flag gave. A value that the cloud does not offer, or that cannot work, stays open.
func (t *Template) Answer(offer openstack.Offer, a *Answers) {
	s := t.alone.Spec
	if a.Flavor == "" {
		// A --flavor that was given is for all nodes, so only without one do the workers get the template's.
		defer offerAnswer(offer, a, &a.WorkerFlavor, s.Pools[0].Flavor)
	}
	a.Subnets = cmp.Or(a.Subnets, strings.Join(s.OpenStack.Subnets, ","))
	unfit := func(image openstack.Image) bool {
		return (image.ID == s.OpenStack.Image || image.Name == s.OpenStack.Image) && foreign.LacksCloudInit(image.Distro)
	}
	if !slices.ContainsFunc(offer.Images, unfit) {
		offerAnswer(offer, a, &a.Image, s.OpenStack.Image)
	}
	offerAnswer(offer, a, &a.AllowAPI, strings.Join(texts(s.API.AllowedCIDRs), ","))
	offerAnswer(offer, a, &a.Name, t.alone.Metadata.Name)
	offerAnswer(offer, a, &a.ExternalNetwork, s.OpenStack.ExternalNetwork)
	offerAnswer(offer, a, &a.Flavor, s.ControlPlane.Flavor)
}

// offerAnswer sets answer, a field of a, to value if it is still open and its question takes that value.
func offerAnswer(offer openstack.Offer, a *Answers, answer *string, value string) {
	for _, q := range Questions(offer, a) {
		if q.Answer == answer && *answer == "" && q.Check(value) == nil {
			*answer = value
		}
	}
}

// Render returns the template's cluster with the answers laid over it, and what became of the template's fields.
func (t *Template) Render(f File) ([]byte, []formats.Note, error) {
	v, err := f.view()
	if err != nil {
		return nil, nil, err
	}
	patch, err := json.Marshal(t.patch(v))
	if err != nil {
		return nil, nil, err
	}
	source := t.source
	source.Patch, source.Stdin = "-", bytes.NewReader(patch)
	draft, err := draftOf(source)
	if err == nil {
		err = draft.Needs.Err()
	}
	if err != nil {
		return nil, nil, err
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, "# A Kubernetes cluster in the shape of the %s. Magnum has no part in it.\n", t.source.File)
	out.WriteString("# `kubestead plan` shows what it needs, and `kubestead apply` builds it.\n")
	draft.Cluster.Spec.ShareImage()
	err = formats.WriteYAML(&out, draft.Cluster)
	return out.Bytes(), draft.Notes, err
}

// fields are a part of a patch, where a null takes the template's value away.
type fields = map[string]any

func (t *Template) patch(v *view) fields {
	machines := func(s servers) fields {
		m := fields{"count": s.Count, "flavor": s.Flavor}
		if s.VolumeSize > 0 && t.alone.Spec.ControlPlane.RootVolume == nil {
			m["rootVolume"] = fields{"size": s.VolumeSize}
		}
		return m
	}
	workers := machines(v.Workers)
	workers["name"] = importer.WorkerPool
	cloud := fields{
		"cloud": v.Cloud, "region": v.Offer.Region, "projectID": v.Offer.ProjectID,
		"image": v.Image, "externalNetwork": v.ExternalNetwork, "subnets": v.Subnets,
	}
	allowAPI := v.AllowAPI
	if allowAPI == nil {
		allowAPI = []string{"0.0.0.0/0", "::/0"} // Said outright, since a private template asks for a list.
	}
	spec := fields{
		"openstack": cloud, "controlPlane": machines(v.ControlPlane), "pools": []fields{workers},
		"api": fields{"allowedCIDRs": allowAPI},
		"ssh": fields{"allowedCIDRs": v.AllowSSH, "privateKey": v.Key.File, "authorizedKeys": []string{v.Key.Public}},
	}
	if len(v.Subnets) > 0 {
		cloud["dnsServers"], spec["network"] = nil, fields{"machines": nil}
	}
	return fields{"metadata": fields{"name": v.Name}, "spec": spec}
}
