package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kubestead/api"
	"kubestead/internal/facts"
	"kubestead/internal/redact"
)

// mostReported machines have their logs in a report, which so stays small enough to read and to attach.
const mostReported = 12

// Report is the evidence for a bug report: plain text under headings, without secrets.
type Report struct {
	secrets []string
	text    strings.Builder
}

// NewReport starts one with the cluster's file.
func NewReport(file *api.Cluster) *Report {
	r := &Report{secrets: file.Spec.Secrets()}
	r.addJSON("the file, with its defaults", withoutSecrets(*file))
	return r
}

// withoutSecrets drops a chart's values whole, since nothing tells which of them are secret.
func withoutSecrets(file api.Cluster) api.Cluster {
	spec := &file.Spec
	spec.Registries, spec.Addons.Helm = slices.Clone(spec.Registries), slices.Clone(spec.Addons.Helm)
	for i, registry := range spec.Registries {
		if registry.Password != "" {
			spec.Registries[i].Password = redact.Hidden
		}
	}
	for i, chart := range spec.Addons.Helm {
		spec.Addons.Helm[i].Values = maps.Clone(chart.Values)
		for key := range chart.Values {
			spec.Addons.Helm[i].Values[key] = redact.Hidden
		}
	}
	return file
}

// Add appends a section, unless it is empty.
func (r *Report) Add(heading, text string) {
	if text = strings.TrimSpace(text); text != "" {
		fmt.Fprintf(&r.text, "==> %s\n%s\n\n", heading, redact.Text(text, r.secrets...))
	}
}

func (r *Report) String() string { return r.text.String() }

func (r *Report) addJSON(heading string, value any) {
	text, _ := json.MarshalIndent(value, "", "  ") // plain data
	r.Add(heading, string(text))
}

// addEvidence notes a failure in place of what could not be had: a report matters most when things are broken.
func (r *Report) addEvidence(source string, evidence map[string]string, failure error) {
	for _, topic := range slices.Sorted(maps.Keys(evidence)) {
		r.Add(source+": "+topic, evidence[topic])
	}
	if failure != nil {
		r.Add(source+": not gathered", failure.Error())
	}
}

// StatusWithEvidence is Status, and adds to a report that and all that the cluster can tell.
func (c *Cluster) StatusWithEvidence(ctx context.Context, r *Report) (*Status, error) {
	s, err := c.locate(ctx)
	if err != nil {
		return nil, err
	}
	status, err := c.statusOf(ctx, s)
	if err == nil {
		r.addJSON("status", status)
	}
	r.addJSON("the record", s.record)
	if s.state != nil {
		evidence, err := s.state.Evidence(ctx, s.client)
		r.addEvidence("Kubernetes", evidence, err)
	}

	machines := s.mostTelling()
	evidence, failures := make([]map[string]string, len(machines)), make([]error, len(machines))
	var wg sync.WaitGroup
	for i, m := range machines {
		wg.Go(func() { evidence[i], failures[i] = c.evidenceOf(ctx, s, m) })
	}
	wg.Wait()
	for i, m := range machines {
		r.addEvidence(m.Name, evidence[i], failures[i])
	}
	if more := len(s.machines) - len(machines); more > 0 {
		r.Add("left out", fmt.Sprintf("the logs of %d more machines", more))
	}
	return status, err
}

// mostTelling takes the control plane first, and then the workers that are in trouble.
func (s *survey) mostTelling() []facts.Machine {
	rank := func(m facts.Machine) int {
		switch {
		case m.Pool == api.ControlPlanePool:
			return 0
		case s.nodeStatus(m).State != "Ready":
			return 1
		}
		return 2
	}
	machines := slices.SortedStableFunc(slices.Values(s.machines), func(a, b facts.Machine) int { return rank(a) - rank(b) })
	return machines[:min(len(machines), mostReported)]
}

// evidenceOf makes do with the console of a server that cannot be logged in to.
func (c *Cluster) evidenceOf(ctx context.Context, s *survey, m facts.Machine) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, lookTime)
	defer cancel()
	if link := s.links[m.Name]; link != nil {
		return link.Evidence(ctx)
	}
	if _, isServer := s.server(m.Name); !isServer {
		return nil, s.unknown[m.Name]
	}
	log, err := c.cloud.Console(ctx, m.ID, consoleLines)
	if err != nil {
		log = "It could not be read: " + err.Error()
	}
	return map[string]string{"console": cmp.Or(log, "It is empty.")}, s.unknown[m.Name]
}
